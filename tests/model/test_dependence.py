"""Errors, tests, folds and draws where rows depend on a judge, a prompt or their pair."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import special

import btlasso as bt
from benchmarks import simulations as sim
from benchmarks import sweep

SEEDS = range(5000, 5060)
PLAIN = bt.Model(bt.Abilities())
CROSSED = sim.DEPENDENT["150 judges, 13 prompts"]


@pytest.mark.parametrize(
    "name", ["150 judges of 5 of 40 items", "150 judges, 13 prompts", "Pairs", "All three"]
)
def test_intervals_cover_and_equal_items_seldom_differ(name):
    fits = [PLAIN.fit(sim.votes(seed, spread=0, **sim.DEPENDENT[name])[0]) for seed in SEEDS]
    assert 0.92 < np.mean([(fit.tidy()["p_value"] > 0.05).mean() for fit in fits]) < 0.985
    assert sum(fit.tests()["p_value"].item() < 0.05 for fit in fits) <= 7
    unequal = PLAIN.fit(sim.votes(SEEDS[0], spread=1.5, **sim.DEPENDENT[name])[0])
    assert unequal.tests()["p_value"].item() < 0.001


def test_judges_that_share_nothing_cost_little():
    def width(data):
        return PLAIN.fit(data).intervals().eval("upper - lower").median()

    ratios = []
    for seed in SEEDS[:10]:
        data, _ = sim.votes(seed, judges=(150, 0), few=5)
        alone = bt.Comparisons.from_matches(data.to_frame(), outcome="outcome", levels=data.levels)
        ratios.append(width(data) / width(alone))
    assert 0.95 < np.mean(ratios) < 1.1


def test_two_groupings_add_up_as_in_a_direct_sum():
    data, _ = sim.votes(0, n_items=4, n_rows=6000, judges=(300, 0.3), prompts=(200, 0.3))
    frame, fit = data.to_frame(), bt.Model(bt.Abilities(), pair_effects=False).fit(data)
    rows = (np.eye(4)[data.first] - np.eye(4)[data.second])[:, :3]
    chance = special.expit(fit.predict(data, "eta")["eta"].to_numpy())
    scores = pd.DataFrame(rows * (1 - data.outcome - chance)[:, None])
    bread = np.linalg.inv(rows.T * chance * (1 - chance) @ rows)

    def variance(*names):
        totals = scores.groupby([frame[name] for name in names]).sum().to_numpy()
        return (bread @ totals.T @ totals @ bread).diagonal()

    expected = variance("subject") + variance("prompt") - variance("subject", "prompt")
    found = fit.contrasts(reference="3")["std_error"].to_numpy()
    assert found == approx(np.sqrt(expected), rel=0.02)  # leverage adds about a hundredth
    assert (expected > 1.2 * variance("subject")).all()


def test_a_grouping_within_another_changes_nothing():
    frame = sim.votes(0, n_items=5, judges=(60, 0.3))[0].to_frame()
    frame["village"] = frame["subject"].astype(int) // 4
    options = {"outcome": "outcome", "levels": ["True", "False"]}
    outer, both = (
        PLAIN.fit(bt.Comparisons.from_matches(frame, subject=names, **options))
        for names in ("village", ["subject", "village"])
    )
    assert both.tidy()["std_error"].tolist() == approx(outer.tidy()["std_error"], rel=1e-4)


def test_a_fold_shares_neither_judge_nor_prompt_with_its_training_rows():
    data, _ = sim.votes(0, **CROSSED)
    splits = bt.Folds(5).split(data)
    assert sorted(np.concatenate([split.test.rows for split in splits])) == list(range(len(data)))
    for split in splits:
        for group in data.groupings:
            assert set(group[split.train.rows]).isdisjoint(group[split.test.rows])
    assert bt.Model(bt.Abilities(fuse=True)).cv(data, bt.Grid(3), 5, n_jobs=1).n_folds == 9


@pytest.mark.parametrize("design", [CROSSED, {"judges": (150, 0), "prompts": (40, 0)}])
def test_draws_of_two_groupings_vary_as_much_as_the_errors_say(design, tmp_path):
    data, _ = sim.votes(1, **design)
    PLAIN.fit(data).save(tmp_path / "fit.json")
    fit = bt.load(tmp_path / "fit.json")
    drawn = fit.bootstrap(150, data=data, n_jobs=1).tidy()["std_error"]
    assert (drawn / fit.tidy()["std_error"]).median() == approx(1, abs=0.12)
    assert f"and by prompt ({design['prompts'][0]})" in fit.summary()


def round_robin(spread):
    """Twelve items, and 300 votes a pair."""
    rng = np.random.default_rng(2)
    frame = pd.DataFrame(combinations(range(12), 2), columns=["first", "second"])
    eta = (frame["first"] - frame["second"]) / 10 + rng.normal(0, spread, len(frame))
    frame["win"] = rng.binomial(300, special.expit(eta))
    return bt.Comparisons.from_counts(frame.assign(loss=300 - frame["win"]), counts=["win", "loss"])


def test_pairs_widen_the_errors_as_a_quasi_likelihood_does(tmp_path):
    data = round_robin(0.3)
    PLAIN.fit(data).save(tmp_path / "fit.json")
    fit, plain = (
        bt.load(tmp_path / "fit.json"),
        bt.Model(bt.Abilities(), pair_effects=False).fit(data),
    )
    goodness, ratio = plain.goodness(), fit.tidy()["std_error"] / plain.tidy()["std_error"]
    assert ratio.mean() == approx(np.sqrt(goodness["deviance"] / goodness["df"]), rel=0.03)
    assert fit.tidy()["estimate"].equals(plain.tidy()["estimate"])
    assert "pairs' own effects" in fit.summary() and "pairs'" not in plain.summary()
    assert "pairs'" not in PLAIN.fit(round_robin(0)).summary()


def test_the_slight_misfit_of_thousands_of_pairs_is_no_effect(monkeypatch):
    data = sweep.scheduled(sweep.repeated, n_items=4900)
    assert "pairs'" not in PLAIN.fit(data).summary()
    monkeypatch.setattr("btlasso.defaults.SMALL_SHARE", 0)
    assert PLAIN.fit(data).fitter.model.units.pairs.variance < 0.15**2


def test_pair_effects_do_not_pass_for_groups():
    model = bt.Model(bt.Abilities(fuse=True))
    runs = (sim.votes(seed, spread=0, **sim.DEPENDENT["Pairs"])[0] for seed in SEEDS[:10])
    fits = (model.cv(data, bt.Grid(6), 3, n_jobs=1).best for data in runs)
    assert sum(len(fit.effects()) > 1 for fit in fits) <= 1


def test_errors_stay_finite_where_a_family_is_not_concave():
    frame = bt.datasets.simulate_league(8, n_rounds=6)[0].to_frame()
    frame["judge"] = np.random.default_rng(0).integers(9, size=len(frame))
    model, scores = bt.GoalModel("bivariate", prior=None), ("score_first", "score_second")
    plain, robust = (
        model.fit(bt.Comparisons.from_matches(frame, scores=scores, subject=who)).ranking()
        for who in (None, "judge")
    )
    assert robust["std_error"].mean() == approx(plain["std_error"].mean(), rel=0.3)
