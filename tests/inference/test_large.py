"""The methods for large problems, against the exact ones on a problem that both can do."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import btlasso as bt
from benchmarks import pairings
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
    ratios = found["std_error"] / once["std_error"]
    assert ratios.mean() == pytest.approx(1, abs=0.04) and ratios.between(0.88, 1.15).all()


def test_weights_cost_what_their_effective_sample_size_says(monkeypatch):
    weight = np.random.default_rng(5).choice([1.0, 1.0, 1.0, 8.0], 6000)
    model, frame = bt.Model(POOLED), varied_frame(3, 6000, 60).assign(weight=weight)
    plain, data = model.fit(read_varied(frame)).tidy(), read_varied(frame, weight="weight")
    exact = model.fit(data).tidy()
    treat_all_as_large(monkeypatch)
    found = model.fit(data).tidy()
    assert found["estimate"].to_numpy() == pytest.approx(exact["estimate"], abs=1e-3)
    by_kish = plain["std_error"] * np.sqrt(np.mean(weight**2)) / weight.mean()
    ratios = found["std_error"] / by_kish
    assert ratios.mean() == pytest.approx(1, abs=0.04) and ratios.between(0.8, 1.2).all()


def test_five_equal_subjects_give_four_degrees_of_freedom(monkeypatch):
    treat_all_as_large(monkeypatch)
    frame = varied_frame(3, 1500, 60).assign(who=np.arange(1500) % 5)
    table = bt.Model(POOLED).fit(read_varied(frame, subject="who")).tidy()
    margins = (table["upper"] - table["estimate"]) / table["std_error"]
    assert margins.to_numpy() == pytest.approx(stats.t.ppf(0.975, 4))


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


def test_a_million_equal_losses_add_up_without_error():
    """As in the base of a fused fit, whose line search would otherwise refuse good steps."""
    n, family = 1_000_000, paired_family("cumulative", 2)
    problem = problem_from(family, 2, np.zeros((n, 1)), np.ones((n, 1)), np.zeros(n))
    loss = evaluate(problem, np.array([0.3, 0.0])).loss
    assert loss == pytest.approx(n * np.logaddexp(0, -0.3), rel=5e-15)
