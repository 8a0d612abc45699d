"""Chosen pairs are the best by a plain computation, and keep their promises on any fit."""

import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import btlasso as bt
from benchmarks import next_pairs as studies
from btlasso.inference.selection import balance_sides
from tests.conftest import ROOT


def wins(n_items, n_rows, seed=0, spread=1.0, prefix="i"):
    rng = np.random.default_rng(seed)
    first = np.arange(n_rows) % n_items
    pairs = np.column_stack([first, (first + rng.integers(1, n_items, n_rows)) % n_items])
    played = studies.play(rng, rng.normal(0, spread, n_items), pairs)
    return prefix + pd.DataFrame(played, columns=["winner", "loser"]).astype(str)


def fit_of(*frames, **options):
    data = bt.Comparisons.from_wins(pd.concat(frames, ignore_index=True))
    return bt.Model(bt.Abilities(**options)).fit(data)


def as_sets(table):
    return [frozenset(pair) for pair in table.to_numpy()]


def assert_varied_and_balanced(table, n):
    assert list(table) == ["first", "second"]
    assert len({pair for pair in as_sets(table) if len(pair) == 2}) == len(table) == n
    lead = table["first"].value_counts().sub(table["second"].value_counts(), fill_value=0)
    assert lead.abs().max() <= 1


def summed_variance(fit):
    """Of the centred abilities once some pairs are compared, by inverting the precision."""
    ability, size = fit.tidy()["estimate"].to_numpy(), len(fit.items)
    centring = np.eye(size) - 1 / size
    before = np.linalg.inv(centring @ fit.covariance().to_numpy() @ centring + 1 / size)

    def after(pairs):
        precision = before.copy()
        for pair in pairs:
            one, other = ends = [fit.items.index(item) for item in pair]
            chance = expit(ability[one] - ability[other])
            precision[np.ix_(ends, ends)] += chance * (1 - chance) * np.array([[1, -1], [-1, 1]])
        return np.trace(np.linalg.inv(precision)) - 1

    return after


@pytest.mark.parametrize("pool", [False, True])
def test_each_pair_cuts_the_variance_most(pool):
    fit = fit_of(wins(9, 150), pool=pool)
    variance = summed_variance(fit)
    left, so_far = set(map(frozenset, combinations(fit.items, 2))), []
    for pair in as_sets(fit.next_pairs(12)):
        assert pair == min(left, key=lambda other: variance([*so_far, other]))
        left.remove(pair)
        so_far.append(pair)


def test_a_shortlist_is_nearly_as_good_as_all_pairs(monkeypatch):
    fit = fit_of(wins(200, 700), wins(100, 700))
    variance = summed_variance(fit)
    before, short = variance([]), variance(as_sets(fit.next_pairs(60)))
    monkeypatch.setattr("btlasso.inference.selection.SHORTLIST", 200)
    best = variance(as_sets(fit.next_pairs(60)))
    assert before - short > 0.9 * (before - best)


MODELS = {
    "likelihood": lambda data: bt.Model(bt.Order(), bt.Abilities(pool=False)).fit(data),
    "davidson": lambda data: bt.Model(bt.Abilities(pool=True), family="davidson").fit(data),
    "all fused": lambda data: bt.Model(bt.Abilities(fuse=True)).fit(data, 1000),
    "drift": lambda data: bt.Model(bt.Abilities(drift=True)).fit(data),
    "no item effects": lambda data: bt.Model(bt.Order()).fit(data),
    "margins": lambda data: bt.Model(bt.Abilities(), family="normal").fit(data),
    "normal scores": lambda data: bt.GoalModel("normal").fit(data),
    "goals": lambda data: bt.GoalModel().fit(data),
    "free goals": lambda data: bt.GoalModel(prior=None).fit(data),
}


@pytest.mark.parametrize("name", MODELS)
def test_any_fit_gives_a_batch_and_the_same_once_saved(name, tmp_path):
    fit = MODELS[name](bt.datasets.simulate_league(10)[0])
    table = fit.next_pairs(20)
    assert_varied_and_balanced(table, 20)
    assert table.stack().nunique() > 8
    assert len(fit.predict(table)) == 20
    fit.save(tmp_path / "fit.json")
    pd.testing.assert_frame_equal(bt.load(tmp_path / "fit.json").next_pairs(20), table)


def test_races_give_pairs_of_single_items():
    rng = np.random.default_rng(0)
    sides = pd.DataFrame([rng.permutation(8)[:4] for _ in range(60)], columns=[*"abcd"])
    races = sides.set_axis(range(1, 5), axis=1).melt(var_name="place", ignore_index=False)
    data = bt.Comparisons.from_rankings(races.reset_index(), "index", "value", "place")
    fit = bt.Model(bt.Abilities()).fit(data)
    assert_varied_and_balanced(earlier := fit.next_pairs(14), 14)
    assert not set(as_sets(earlier)) & set(as_sets(fit.next_pairs(14, exclude=earlier)))
    with pytest.raises(bt.DataError, match="pairs and not contests"):
        fit.next_pairs(1, exclude=data)


def test_the_fits_of_earlier_formats_give_a_batch():
    saved = map(bt.load, sorted((ROOT / "tests/storage").glob("version*/saved/*.json")))
    fits = [fit for fit in saved if isinstance(fit, bt.Fit | bt.GoalFit) and len(fit.items) > 2]
    assert len(fits) > 20
    for fit in fits:
        assert_varied_and_balanced(fit.next_pairs(3, top=1), 3)


@pytest.mark.parametrize("pool", [False, True])
def test_many_items_need_no_table_of_pairs(pool):
    size = 5_200  # without a prior, so many have no errors
    fit = fit_of(wins(size, 15 * size, spread=0.3), wins(size - 50, 15 * size, 1, 0.3), pool=pool)
    fit.ranking()
    tracemalloc.start()
    table = fit.next_pairs(25)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size**2  # a byte for each pair
    assert_varied_and_balanced(table, 25)
    assert (table.stack().str[1:].astype(int) >= size - 50).mean() > 0.8  # the least known


def test_top_asks_about_the_items_near_the_cut():
    fit = fit_of(wins(40, 800, spread=2))
    rank = fit.ranking().set_index("item")["rank"]
    assert (
        rank[fit.next_pairs(10, top=3).stack()].max() <= 12 < rank[fit.next_pairs(10).stack()].max()
    )


@pytest.mark.parametrize("size", [6, 70])
def test_groups_and_new_items_are_joined_first(size):
    frames = [wins(size, 10 * size, seed, prefix=prefix) for seed, prefix in enumerate("abc")]
    table = fit_of(*frames).next_pairs(4, top=2, new=["x", "X", "y", "a0"])
    joined = fit_of(*frames, table.set_axis(["winner", "loser"], axis=1))
    assert len(joined.items) == 3 * size + 2
    assert "component" not in joined.ranking()


def test_a_weak_link_between_regions_gets_the_next_pairs():
    bridge = pd.DataFrame({"winner": ["a0", "b1"], "loser": ["b0", "a1"]})
    fit = fit_of(wins(100, 3000, prefix="a"), wins(100, 3000, 1, prefix="b"), bridge)
    table = fit.next_pairs(10)
    assert (table["first"].str[0] != table["second"].str[0]).all()


@pytest.mark.parametrize("size", [8, 140])
def test_excluded_pairs_never_come(size):
    fit = fit_of(frame := wins(size, 10 * size))
    pairs = list(combinations(fit.items, 2))
    kept = [pairs.pop(index) for index in (20, 11, 3)]
    assert set(as_sets(fit.next_pairs(3, exclude=pairs))) == set(map(frozenset, kept))
    assert set(as_sets(fit.next_pairs(9, exclude=pairs))) <= set(map(frozenset, kept))
    for exclude in (frame[:9], bt.Comparisons.from_wins(frame[:9])):
        assert not set(as_sets(fit.next_pairs(19, exclude=exclude))) & set(as_sets(frame[:9]))


def test_among_keeps_to_some_items_and_the_new_ones():
    table = fit_of(wins(8, 80)).next_pairs(
        6, new=9, among=["I1", "i2", "i3"], exclude=[("i1", "i7")]
    )
    assert set(as_sets(table)) == set(map(frozenset, combinations(["i1", "i2", "i3", "9"], 2)))


def test_sides_balance_in_any_graph():
    rng = np.random.default_rng(0)
    for n_rows in range(1, 60):
        pairs = np.sort([rng.choice(9, 2, replace=False) for _ in range(n_rows)])
        turned = balance_sides(pairs, rng)
        assert (np.sort(turned) == pairs).all()
        first, second = (np.bincount(side, minlength=9) for side in turned.T)
        assert np.abs(first - second).max() <= 1


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"n": 0}, "whole number of at least 1"),
        ({"n": 10**6}, "at most 100,000 pairs"),
        ({"top": 0.5}, "whole number of at least 1"),
        ({"top": 3}, "only 3 items"),
        ({"new": [" "]}, "empty name"),
        ({"among": "i1"}, "at least two items"),
        ({"among": ["i1", "i22"]}, "did you mean 'i2'"),
        ({"exclude": [("i1", "z")]}, r"new=\['z'\]"),
        ({"exclude": ("i1", "i2")}, "pairs such as"),
        ({"exclude": combinations(["i0", "i1", "i2"], 2)}, "leaves no pair"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(bt.BTLassoError, match=words):
        fit_of(wins(3, 30)).next_pairs(**{"n": 2} | options)


def test_a_chosen_study_beats_a_random_one():
    def error(design):
        return np.mean([studies.study(seed, 2, design, [600])[0]["error"] for seed in range(3)])

    assert error(studies.chosen) < 0.92 * error(studies.at_random)
