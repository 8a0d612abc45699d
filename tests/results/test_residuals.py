"""Residuals, misfit and the covariates' correlations."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import btlasso as bt
from benchmarks.ranks import random_judge

SEASON, _ = bt.datasets.simulate_league(8, n_rounds=4)
BASIC = bt.Model(bt.Order(), bt.Abilities())


def test_misfit_finds_a_judge_who_answers_at_random():
    result = random_judge(range(20))
    assert result["found"] >= 0.9 and result["its infit"] > 1.4 > 1 > result["the others'"]


@pytest.mark.parametrize("family", ["cumulative", "davidson"])
def test_misfit_follows_from_the_predicted_levels(family):
    fit = bt.Model(bt.Order(), bt.Abilities(), family=family).fit(SEASON)
    chances = fit.predict(SEASON).to_numpy()
    points = np.linspace(1, 0, chances.shape[1])
    observed = points[SEASON.outcome if family == "cumulative" else 1 + np.sign(SEASON.outcome - 2)]
    expected = chances @ points
    variance, squares = chances @ points**2 - expected**2, (observed - expected) ** 2
    assert fit.residuals()["residual"].tolist() == approx((observed - expected) / np.sqrt(variance))
    own = (SEASON.first == 0) | (SEASON.second == 0)
    by_hand = [squares[own].sum() / variance[own].sum(), (squares / variance)[own].mean(), 28]
    assert fit.misfit().set_index("item").loc[SEASON.items[0]].tolist() == approx(by_hand)


def test_half_wins_leave_misfit_near_one():
    season, _ = bt.datasets.simulate_league(n_rounds=10)
    assert np.mean(season.outcome == 2) > 0.15
    fit = bt.Model(bt.Order(), bt.Abilities(), family="binary").fit(season)
    assert fit.misfit()["infit"].mean() == approx(1, abs=0.04)


def test_misfit_by_subject_needs_subjects():
    with pytest.raises(bt.DataError, match="subject="):
        BASIC.fit(SEASON).misfit(by="subject")


def test_goal_models_are_checked_on_the_goal_difference():
    poisson, dixon_coles = (
        bt.GoalModel(family, prior=None).fit(SEASON) for family in ("poisson", "dixon_coles")
    )
    first, second = poisson.predict(SEASON, "goals").to_numpy().T
    by_hand = (SEASON.scores @ [1, -1] - first + second) / np.sqrt(first + second)
    assert poisson.residuals()["residual"].tolist() == approx(by_hand, abs=1e-6)
    test = poisson.likelihood_ratio(dixon_coles)
    assert test[["statistic", "df"]].tolist() == approx(
        [2 * (dixon_coles.loglik - poisson.loglik), 1]
    )


def test_correlations_take_both_sides():
    names = ["Distance", "BallPossession", "Offside"]
    fit = bt.Model(bt.GlobalEffect(*names)).fit(SEASON)
    sides = pd.DataFrame({name: np.concatenate(SEASON.covariates[name].sides) for name in names})
    pd.testing.assert_frame_equal(fit.correlations(), sides.corr())
    assert fit.plot_correlations().axes[0].images[0].get_array().data == approx(sides.corr().values)
    with pytest.raises(bt.ModelError, match="two covariates"):
        BASIC.fit(SEASON).correlations()
