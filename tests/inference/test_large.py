"""The methods for large problems, against the exact ones on a problem that both can do."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import btlasso as bt
from benchmarks import judges, large_groups, pairings, sweep
from btlasso.families import paired_family
from btlasso.inference.newton import evaluate

from ..model.common import read_varied, varied_frame
from ..solvers.problems import problem_from

POOLED = bt.Abilities(pool=True)
CASES = {
    "abilities": (POOLED,),
    "order": (POOLED, bt.Order(per_item=True, pool=True)),
    "judges": (POOLED, bt.Order(), bt.OrderEffect("many", pool=True)),
    "categories": (POOLED, bt.ItemEffect("kit", pool=True)),
    "clubs": (POOLED, bt.GlobalEffect("club", pool=True)),
}


def treat_all_as_large(monkeypatch):
    monkeypatch.setattr("btlasso.inference.newton.LARGEST_DENSE", 0)
    monkeypatch.setattr("btlasso.inference.posterior.LARGEST_EXACT", 0)


@pytest.mark.parametrize("case", CASES)
def test_every_estimate_and_error_is_close_to_the_exact_one(monkeypatch, case):
    model, data = bt.Model(*CASES[case]), read_varied(varied_frame(3, 1500, 60))
    exact = model.fit(data).tidy()
    treat_all_as_large(monkeypatch)
    found = model.fit(data).tidy()
    assert not found.equals(exact)
    assert found["estimate"].to_numpy() == pytest.approx(exact["estimate"], abs=0.03)
    assert ((found["estimate"] - exact["estimate"]).abs() < 0.12 * exact["std_error"]).all()
    ratios = found["std_error"] / exact["std_error"]
    assert ratios[exact["term"] == "Ability"].to_numpy() == pytest.approx(1, abs=0.02)
    assert ratios.between(0.92, 1.02).all()


def test_subjects_who_repeat_each_answer_add_no_information(monkeypatch):
    model, frame = bt.Model(POOLED), varied_frame(3, 6000, 60)
    # Beside so many repeats the prior counts for next to nothing.
    once = bt.Model(bt.Abilities(pool=False)).fit(read_varied(frame)).tidy()
    data = read_varied(pd.concat([frame] * 3, ignore_index=True), subject="who", allow_repeats=True)
    exact = model.fit(data).tidy()
    treat_all_as_large(monkeypatch)
    found = model.fit(data).tidy()
    assert found["estimate"].to_numpy() == pytest.approx(exact["estimate"], abs=1e-3)
    assert (found["std_error"] / once["std_error"]).mean() == pytest.approx(1, abs=0.04)
    assert found["std_error"].to_numpy() == pytest.approx(exact["std_error"], rel=0.025)


def test_weights_cost_what_their_effective_sample_size_says(monkeypatch):
    weight = np.random.default_rng(5).choice([1.0, 1.0, 1.0, 8.0], 6000)
    model, frame = bt.Model(POOLED), varied_frame(3, 6000, 60).assign(weight=weight)
    plain, data = model.fit(read_varied(frame)).tidy(), read_varied(frame, weight="weight")
    exact = model.fit(data).tidy()
    treat_all_as_large(monkeypatch)
    found = model.fit(data).tidy()
    assert found["estimate"].to_numpy() == pytest.approx(exact["estimate"], abs=1e-3)
    by_kish = plain["std_error"] * np.sqrt(np.mean(weight**2)) / weight.mean()
    assert (found["std_error"] / by_kish).mean() == pytest.approx(1, abs=0.04)
    assert found["std_error"].to_numpy() == pytest.approx(exact["std_error"], rel=0.025)


def test_five_subjects_give_the_degrees_of_freedom_of_the_exact_sandwich(monkeypatch):
    data = read_varied(varied_frame(3, 1500, 60).assign(who=np.arange(1500) % 5), subject="who")

    def quantiles():
        table = bt.Model(POOLED).fit(data).tidy()
        return ((table["upper"] - table["estimate"]) / table["std_error"]).to_numpy()

    exact = quantiles()
    treat_all_as_large(monkeypatch)
    found = quantiles()
    assert found == pytest.approx(exact, rel=0.03)
    of_thresholds = found[:2]  # which have no prior
    assert of_thresholds == pytest.approx(stats.t.ppf(0.975, 4), rel=0.03)


def test_intervals_cover_where_each_of_many_items_has_three_judges(monkeypatch):
    """Each judge has a batch of 20 items, and tastes of its own."""
    treat_all_as_large(monkeypatch)
    covered, _ = large_groups.coverage("three judges an item", 800, seed=0)
    assert 0.94 < covered < 0.985


def test_a_covariate_that_follows_the_items_has_the_error_of_the_exact_sandwich(monkeypatch):
    model, data, _ = large_groups.simulate("judges' own slopes", 200, seed=0)
    exact = model.fit(data).tidy().set_index("term").loc["Length", "std_error"]
    treat_all_as_large(monkeypatch)
    found = model.fit(data).tidy().set_index("term").loc["Length", "std_error"]
    assert found == pytest.approx(exact, rel=0.06)


@pytest.mark.parametrize("grouping", [{"subject": "judge"}, {"weight": "weight"}])
def test_attack_and_defence_each_have_the_error_of_the_exact_sandwich(monkeypatch, grouping):
    """The teams hardly differ in pace, whose tight prior must not hide the noise in strength."""
    rng, n = np.random.default_rng(0), 5000
    first, judge = rng.integers(100, size=n), rng.integers(15, size=n)
    second = (first + rng.integers(1, 100, n)) % 100
    strength = rng.normal(0, 0.15, 100) + rng.normal(0, 0.12, (15, 100))
    lead = strength[judge, first] - strength[judge, second]
    x, y = rng.poisson(1.3 * np.exp([lead, -lead]))
    table = {"first": first, "second": second, "x": x, "y": y, "judge": judge}
    frame = pd.DataFrame(table).assign(weight=rng.lognormal(0, 0.5, n))
    data = bt.Comparisons.from_matches(frame, scores=("x", "y"), allow_repeats=True, **grouping)
    exact = bt.GoalModel().fit(data).tidy().query("term in ('Attack', 'Defence')")
    treat_all_as_large(monkeypatch)
    found = bt.GoalModel().fit(data).tidy().loc[exact.index]
    ratios = found["std_error"] / exact["std_error"]
    assert ratios.mean() == pytest.approx(1, abs=0.02) and ratios.between(0.88, 1.12).all()


def test_a_few_items_beside_many_judges_have_their_exact_errors(monkeypatch):
    frame = varied_frame(3, 3000, 5).assign(many=[f"judge {row % 300}" for row in range(3000)])
    model, data = bt.Model(*CASES["judges"]), read_varied(frame, allow_repeats=True)
    exact = model.fit(data).ranking()
    treat_all_as_large(monkeypatch)
    found = model.fit(data).ranking()
    assert found["std_error"].to_numpy() == pytest.approx(exact["std_error"], rel=0.01)


def _exact_error(fit, a, b):
    """The error of a gap under the fit's own Hessian, by a dense solve."""
    base, encoding = fit.fitter.model.base.fit, fit.info.encoding
    hessian = base.problem.information(base.point.curvature, base.precision)
    gap = np.zeros(base.problem.size)
    for block in (block for block in encoding.blocks if block.is_strength):
        gap[base.problem.variable[block.start + np.array([a, b])]] = 1, -1
    hessian += np.diag(base.problem.ridge[:-1])
    return np.sqrt(gap[:-1] @ np.linalg.solve(hessian, gap[:-1]))


@pytest.mark.parametrize("kind", ["binary", "goals"])
def test_the_errors_of_drifting_regions_are_those_of_an_exact_solve(kind):
    games = pairings.regions(np.random.default_rng(0), pairings.PLAYS[kind], 3, 16, 1.0, 20, 9)
    data = pairings.comparisons(games, kind, dated=True)
    model = bt.GoalModel(drift=True) if kind == "goals" else bt.Model(bt.Abilities(drift=True))
    fit = model.fit(data)
    errors = {}
    for a, b in [("0", "1"), ("2", "20"), ("3", "40"), ("21", "41")]:
        errors[a] = fit.contrast(a, b)["std_error"]
        exact = _exact_error(fit, fit.items.index(a), fit.items.index(b))
        assert 0.98 < errors[a] / exact < 1.12  # the doubt about the spreads comes on top
    assert errors["3"] > 1.2 * errors["0"]


def test_many_regions_have_the_errors_and_forecasts_of_an_exact_solve(monkeypatch):
    games = pairings.regions(np.random.default_rng(0), pairings.PLAYS["binary"], 6, 80, 0.5, 16, 40)
    data, model = pairings.comparisons(games), bt.Model(bt.Abilities())
    new = {"first": np.arange(0, 240, 20), "second": np.arange(240, 480, 20)}
    exact = model.fit(data)
    expected = exact.ranking().set_index("item")
    treat_all_as_large(monkeypatch)
    fit = model.fit(data)
    found = fit.ranking().set_index("item").loc[expected.index]
    assert (found["std_error"] / expected["std_error"]).between(0.94, 1.06).all()
    assert ((found["strength"] - expected["strength"]).abs() < 0.3 * found["std_error"]).all()
    column = np.array([[fit.items.index(str(item)) for item in new[side]] for side in new]).T
    found, wanted = (
        each.estimate.predictive().of_sums(column, np.tile([1.0, -1.0], (12, 1, 1)))
        for each in (fit, exact)
    )
    assert found == pytest.approx(wanted, rel=0.15)


@pytest.mark.parametrize(
    "data_of",
    [
        lambda: sweep.teams(760, 7600, 2),
        lambda: sweep.scheduled(pairings.ladder, n_items=2000),
        lambda: sweep.scheduled(pairings.nearby, n_items=2000, reach=3),
    ],
    ids=["doubles", "ladder", "near opponents"],
)
def test_the_errors_of_partners_and_of_long_chains_are_near_the_exact_ones(data_of, monkeypatch):
    model, data = bt.Model(bt.Abilities(), pair_effects=False), data_of()
    found = model.fit(data).tidy()["std_error"]
    monkeypatch.setattr("btlasso.inference.posterior.LARGEST_DENSE", 5000)
    assert 0 < (found / model.fit(data).tidy()["std_error"] - 1).abs().max() < 0.025


@pytest.mark.parametrize("spread", [0.0, 0.5])
def test_the_tie_habits_of_many_judges_have_the_spread_of_the_exact_method(spread, monkeypatch):
    votes, _, _ = judges.panel(0, n_judges=200, n_each=25, bad=0, habits=spread)
    model, data = bt.Model(bt.Abilities(), bt.TieEffect("judge", pool=True)), judges.read(votes)
    exact = model.fit(data).spreads()["spread"]
    treat_all_as_large(monkeypatch)
    assert 0 < (model.fit(data).spreads()["spread"] - exact).abs().max() < 0.01


def test_one_large_race_has_the_errors_of_the_exact_method(monkeypatch):
    model, data = bt.Model(bt.Abilities()), sweep.races(150, 1, 150)
    exact = model.fit(data).tidy()
    treat_all_as_large(monkeypatch)
    found = model.fit(data).tidy()
    assert not found.equals(exact)
    assert found["std_error"].to_numpy() == pytest.approx(exact["std_error"], rel=0.05)


def test_a_vague_spread_has_the_interval_of_the_exact_method(monkeypatch):
    games = pairings.swiss(np.random.default_rng(0), pairings.PLAYS["binary"], n_items=160)
    model, data = bt.Model(bt.Abilities()), pairings.comparisons(games)
    exact = model.fit(data).spreads()
    treat_all_as_large(monkeypatch)
    found = model.fit(data).spreads()
    assert not found.equals(exact)
    for bound in ("lower", "upper"):
        assert found[bound].item() == pytest.approx(exact[bound].item(), abs=0.05)


def test_a_million_equal_losses_add_up_without_error():
    """As in the base of a fused fit, whose line search would otherwise refuse good steps."""
    n, family = 1_000_000, paired_family("cumulative", 2)
    problem = problem_from(family, 2, np.zeros((n, 1)), np.ones((n, 1)), np.zeros(n))
    loss = evaluate(problem, np.array([0.3, 0.0])).loss
    assert loss == pytest.approx(n * np.logaddexp(0, -0.3), rel=5e-15)
