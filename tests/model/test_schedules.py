"""The default prior, where opponents are alike by design or by their results."""

from functools import partial
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import btlasso as bt
from benchmarks import pairings, simulations

from .common import abilities, has_note

DEFAULT, BINARY = bt.Model(bt.Abilities()), pairings.PLAYS["binary"]
DRIFT = bt.Model(bt.Abilities(drift=True))


def games_of(schedule, seed=0, kind="binary"):
    return schedule(np.random.default_rng(seed), pairings.PLAYS[kind])


def opening(fit):
    return fit.summary().split("\n\n")[0]


@pytest.mark.parametrize(
    ("schedule", "kind", "largest_error"),
    [
        (pairings.at_random, "binary", 0.56),
        (pairings.nearby, "binary", 0.5),
        (pairings.divisions, "binary", 0.58),
        (pairings.divisions, "goals", 0.5),
        (partial(pairings.ladder, n_stray=3), "binary", 1.27),
        (pairings.regions, "draws", 0.73),
        (pairings.outside_rating, "binary", 0.64),
        (pairings.swiss, "binary", 0.8),
        (pairings.by_elo, "binary", 0.39),
        (pairings.by_estimate, "binary", 0.55),
        (pairings.arena, "five levels", 0.35),
    ],
)
def test_intervals_cover(schedule, kind, largest_error):
    model, found = bt.GoalModel() if kind == "goals" else DEFAULT, []
    for seed in range(2000, 2016):
        games = games_of(schedule, seed, kind)
        found.append(pairings.judged(model.fit(pairings.comparisons(games, kind)), games))
    coverage, error = np.mean(found, axis=0)
    assert 0.87 < coverage < 0.99 and error < largest_error


def test_adaptively_paired_coin_tosses_are_not_reliable():
    tosses = [games_of(partial(pairings.by_estimate, spread=0), seed) for seed in range(4)]
    assert np.mean([DEFAULT.fit(pairings.comparisons(g)).reliability for g in tosses]) < 0.2


@pytest.mark.parametrize("schedule", [pairings.nearby, pairings.ladder, pairings.divisions])
@pytest.mark.parametrize("key", ["first", "second", "winner", "outcome", "pair"])
def test_sorting_a_fixed_schedule_changes_nothing(schedule, key):
    games = games_of(schedule)
    won, lower = games.result[:, 0] == 0, np.minimum(games.first, games.second)
    keys = {"first": games.first.astype(str), "second": games.second, "outcome": won}
    keys |= {"winner": np.where(won, games.first, games.second), "pair": lower}
    fit = DEFAULT.fit(pairings.comparisons(games, order=np.argsort(keys[key], kind="stable")))
    expected = bt.Model(bt.Abilities(pairing="fixed")).fit(pairings.comparisons(games))
    assert_frame_equal(fit.tidy(), expected.tidy(), atol=1e-6)


@pytest.mark.parametrize(
    ("model", "dated"),
    [(DEFAULT, True), (DRIFT, True), (bt.Model(bt.Abilities(pairing="adaptive")), False)],
)
def test_with_times_or_a_stated_pairing_the_order_of_the_rows_changes_nothing(model, dated):
    games = games_of(partial(pairings.by_estimate, n_rounds=15))
    shuffled = np.random.default_rng(0).permutation(len(games.time))
    fit, other = (
        model.fit(pairings.comparisons(games, dated=dated, order=order))
        for order in (slice(None), shuffled)
    )
    assert "the pairing is adaptive" in opening(fit)
    assert_frame_equal(fit.tidy(), other.tidy(), atol=1e-6)


def test_where_the_order_cannot_tell_the_summary_names_the_option(tmp_path):
    games = games_of(pairings.by_estimate)
    in_order = DEFAULT.fit(pairings.comparisons(games))
    data = pairings.comparisons(games, order=np.random.default_rng(0).permutation(1500))
    DEFAULT.fit(data).save(tmp_path / "fit.json")
    assert "pairing='adaptive'" in opening(bt.load(tmp_path / "fit.json"))
    followed = bt.Model(bt.Abilities(pairing="adaptive")).fit(data)
    assert_frame_equal(followed.tidy(), in_order.tidy(), atol=1e-6)
    assert "pairing=" not in opening(
        DEFAULT.fit(pairings.comparisons(games_of(pairings.at_random)))
    )


def test_knockouts_are_partly_adaptive_even_if_a_whole_cup_has_one_date():
    games = games_of(pairings.knockouts)
    fit = DEFAULT.fit(pairings.comparisons(games._replace(time=games.time // 6), dated=True))
    assert "partly adaptive" in opening(fit)


def test_no_single_row_changes_much_on_the_way_to_maximum_likelihood():
    rng = np.random.default_rng(0)
    games = pairings.fixed(rng, BINARY, rng.normal(0, 0.6, 20), list(permutations(range(20), 2)))
    data = pairings.comparisons(games)
    fits = [DEFAULT.fit(data[:n_rows]) for n_rows in range(90, 230)]
    n_pooled = sum(len(fit.spreads()) for fit in fits)
    assert 50 < n_pooled < 110
    changes = np.abs(np.diff([abilities(fit).std() for fit in fits]))
    assert changes[:n_pooled].max() < 1.2 * changes[n_pooled:].max()


def test_many_unbounded_items_are_pooled_though_all_pairs_have_met():
    table = pd.DataFrame([pair for pair in permutations("ABCDEF", 2) if pair[0] < pair[1]])
    fit = DEFAULT.fit(bt.Comparisons.from_wins(table, 0, 1))
    assert fit.ranking()["item"].tolist() == [*"ABCDEF"]
    assert len(fit.spreads()) == 1 and not fit.unbounded


def test_the_first_round_of_a_league_has_a_fit():
    data = pairings.football(np.random.default_rng(0))[:10]
    assert len(bt.Model(bt.Order(), bt.Abilities()).fit(data).spreads()) == 1


@pytest.mark.parametrize("solver", ["newton", "proximal", "cvxpy"])
def test_the_fused_solvers_have_the_same_prior(solver):
    rng = np.random.default_rng(0)
    apart = [pairings.ladder(rng, BINARY, n_items=n_items) for n_items in (16, 8)]
    first, second = (np.append(apart[0][side], 16 + apart[1][side]) for side in (1, 2))
    z = rng.standard_normal((2, len(first)))
    won = rng.logistic(size=len(first)) < 0.4 * (first - second) + z[0] - z[1]
    table = pd.DataFrame({"first": first, "second": second, "a": won * 1, "b": ~won * 1})
    data = bt.Comparisons.from_matches(
        table.assign(z1=z[0], z2=z[1]), scores=("a", "b"), covariates={"z": ("z1", "z2")}
    )
    terms = bt.Abilities(pairing="fixed"), bt.GlobalEffect("z", select=True)
    path = bt.Model(*terms, solver=solver).path(data, [1e4, 1.0])
    assert path[0].info.schedule.rho == 1
    top = path[0].fitter.design.shown(path[0].fitter.model.beta_at_infinity)
    assert path[0].estimate.beta == pytest.approx(top, abs=2e-3)


@pytest.mark.parametrize("kind", ["binary", "goals"])
def test_under_drift_a_count_is_so_many_rows(kind):
    games = games_of(partial(pairings.at_random, n_items=12, n_each=40), kind=kind)
    count = np.random.default_rng(0).integers(1, 5, len(games.time))
    table = pairings.comparisons(games, "goals", dated=True).to_frame().assign(n=count)
    read = partial(
        bt.Comparisons.from_matches,
        scores=("score_first", "score_second"),
        time="time",
        allow_repeats=True,
    )
    model = bt.GoalModel(drift=True) if kind == "goals" else DRIFT
    counted = model.fit(read(table, count="n"))
    repeated = model.fit(read(table.loc[table.index.repeat(count)]))
    assert_frame_equal(counted.tidy(), repeated.tidy(), atol=1e-6)
    assert len(repeated.residuals()) == count.sum()


def test_a_fit_says_when_expectation_propagation_did_not_settle(monkeypatch):
    data = pairings.comparisons(games_of(pairings.at_random))
    assert not DEFAULT.fit(data).notes
    monkeypatch.setattr("btlasso.inference.approximation._MOST_ROUNDS", 3)
    assert has_note(DEFAULT.fit(data), "did not settle")


def test_a_pairing_is_refused_where_it_has_no_effect():
    with pytest.raises(bt.ModelError, match="leave out pairing='fixed'"):
        bt.Abilities(pool=False, pairing="fixed")
    with pytest.raises(bt.ModelError, match="leave out pairing='fixed'"):
        bt.GoalModel(prior="miller", pairing="fixed")


def test_drifting_goals_learn_a_league_s_share_of_draws():
    league = partial(pairings.football, strength=0.25, n_seasons=5, speed=0.1, extra_draws=0.25)
    data = league(np.random.default_rng(0))
    forecast, independent = (
        bt.GoalModel(family, drift=True).fit(data).predict(data)["draw"].mean()
        for family in (None, "poisson")
    )
    assert independent + 0.03 < forecast == pytest.approx(np.mean(data.outcome == 1), abs=0.015)


def test_national_teams_are_ranked_across_their_divisions(real_data):
    table = bt.read_table(real_data / "international-results" / "results.csv")
    table = table[(table["tournament"] == "UEFA Nations League") & (table["date"] < "2021")]
    data = bt.Comparisons.from_matches(
        table, "home_team", "away_team", scores=("home_score", "away_score"), time="date"
    )
    rank = bt.Model(bt.Order(), bt.Abilities()).fit(data).ranking().set_index("item")["rank"]
    assert rank["Germany"] < 15 < 30 < rank["Georgia"]


@pytest.mark.parametrize("model", [DEFAULT, DRIFT])
def test_a_few_cup_ties_that_all_went_one_way_give_a_modest_gap(model):
    rng, league = np.random.default_rng(0), np.array(list(permutations(range(20), 2)))
    pairs = np.vstack([league, league + 20, [[0, 20], [5, 25], [9, 29]]])
    games = pairings.fixed(rng, BINARY, rng.normal(0, 0.7, 40) + np.repeat([9, 0], 20), pairs)
    strength = (
        abilities(model.fit(pairings.comparisons(games, dated=True))).rename(int).sort_index()
    )
    assert 1 < strength[:20].mean() - strength[20:].mean() < 5


def test_a_large_spread_of_very_thin_data_is_not_left_to_the_mode():
    fit = DEFAULT.fit(simulations.thin(1, 3, 77, 100)[0])
    assert not has_note(fit, "did not settle") and 2 < fit.spreads()["spread"][0] < 4.5


def test_newcomers_who_meet_the_whole_ladder_are_covered():
    held = []
    for seed in range(2000, 2020):
        games = games_of(pairings.with_newcomers, seed)
        fit = DEFAULT.fit(pairings.comparisons(games))
        for item in range(40, 44):
            rival = int(np.abs(games.ability[:40] - games.ability[item]).argmin())
            gap = fit.contrast(str(item), str(rival))
            held.append(gap["lower"] <= games.ability[item] - games.ability[rival] <= gap["upper"])
    assert np.mean(held) > 0.88


def test_a_newcomer_who_loses_to_the_best_does_not_join_them():
    games = games_of(pairings.nearby)
    lost = pairings.Games(None, np.arange(170, 200), np.full(30, 200), np.tile([0, 1], (30, 1)), 0)
    fit = DEFAULT.fit(bt.concat([pairings.comparisons(each) for each in (games, lost)]))
    assert abilities(fit).rank(ascending=False)["200"] > 50


def test_an_unknown_item_may_be_anywhere_on_a_ladder(tmp_path):
    fit = DEFAULT.fit(pairings.comparisons(games_of(pairings.ladder)))
    fit.save(tmp_path / "fit.json")
    for each in (fit, bt.load(tmp_path / "fit.json")):
        gap = each.predict({"first": ["new"], "second": ["20"]}, "eta", "average", level=0.95)
        assert (gap["eta_upper"] - gap["eta_lower"]).item() > 10  # the ladder is 15.6 high


def test_a_half_life_leaves_a_ladder_covered():
    model, found = bt.Model(bt.Abilities(), half_life=100), []
    for seed in range(2000, 2008):
        games = games_of(pairings.ladder, seed)
        found.append(pairings.judged(model.fit(pairings.comparisons(games, dated=True)), games)[0])
    assert np.mean(found) > 0.9


def test_a_file_with_the_newest_row_first_shows_its_pairing_too():
    games = games_of(pairings.by_elo)
    ours, theirs = (
        DEFAULT.fit(pairings.comparisons(games, order=slice(None, None, step))) for step in (1, -1)
    )
    assert theirs.info.schedule.adaptivity == 1
    assert abilities(theirs).to_numpy() == pytest.approx(abilities(ours), abs=1e-3)


def test_a_small_class_of_adaptively_paired_coin_tosses_is_not_reliable():
    tosses = partial(pairings.by_estimate, spread=0, n_items=16, n_rounds=40)
    fits = [DEFAULT.fit(pairings.comparisons(games_of(tosses, seed))) for seed in range(2000, 2010)]
    assert np.mean([fit.reliability for fit in fits]) < 0.35


@pytest.mark.parametrize(("step", "fewest", "most"), [(0.4, 12, 20), (0.0, 0, 3)])
def test_the_items_of_a_ladder_are_found_to_differ_only_if_they_do(step, fewest, most):
    pairs, n_found = [(a, a + gap) for gap in (1, 2) for a in range(40 - gap)] * 6, 0
    for seed in range(2000, 2020):
        games = pairings.fixed(np.random.default_rng(seed), BINARY, step * np.arange(40), pairs)
        n_found += DEFAULT.fit(pairings.comparisons(games)).tests()["p_value"].item() < 0.05
    assert fewest <= n_found <= most


@pytest.mark.parametrize("lam", [None, 1.0])
def test_a_small_group_that_hardly_meets_the_rest_does_not_run_off(real_data, lam):
    table = bt.read_table(real_data / "international-results/results.csv")
    table = table[table["date"].dt.year.isin([2014, 2015])]
    data = bt.Comparisons.from_matches(
        table, "home_team", "away_team", scores=("home_score", "away_score"), neutral="neutral"
    )
    model = bt.Model(bt.Order(select=bool(lam)), bt.Abilities(pairing="fixed"))
    strength = abilities(model.fit(data, lam))
    assert strength["Padania"] < strength["Brazil"] + 1.5
