"""The Premier League of 2018/19, against figures computed outside this package."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import btlasso as bt

from .leagues import estimates


@pytest.fixture(scope="module")
def season(real_data):
    return bt.datasets.load_football_data("E0", "2018/19")


@pytest.mark.parametrize(("family", "loglik"), [("poisson", -1065.077), ("dixon_coles", -1064.943)])
def test_maximum_likelihood(season, family, loglik):
    assert bt.GoalModel(family, prior=None).fit(season).loglik == pytest.approx(loglik, abs=0.01)


def test_davidson(season):
    found = estimates(bt.Model(bt.Order(), bt.Abilities(), family="davidson").fit(season))
    assert_allclose(np.exp([found["Order", ""], found["Threshold", "1"]]), [1.656, 0.615], 0, 0.005)
    teams = ["Man City", "Liverpool", "Huddersfield"]
    assert_allclose(found["Ability"][teams], [2.804, 2.973, -2.340], 0, 0.005)


def test_model_1_has_the_known_posterior_and_fit_agrees_with_it(season):
    posterior = bt.GoalModel(prior="miller").sample(season)
    means = estimates(posterior)[["Mean", "Home", "Sigma"]]
    assert_allclose(means, [0.15, 0.22, 0.33, 0.32], 0, 0.03)
    assert (posterior.divergences, posterior.notes) == (0, ())
    assert posterior.ess > 400
    fit = bt.GoalModel(prior="miller").fit(season)
    assert_allclose(fit.predict(season), posterior.predict(season), 0, 0.01)


def test_a_pace_near_zero_is_sampled_without_divergences(season):
    posterior = bt.GoalModel().sample(season, draws=500, chains=2)
    assert posterior.divergences == 0 and posterior.ess > 100
    assert posterior.spreads().set_index("term")["lower"]["Pace"] < 0.02
    assert_allclose(bt.GoalModel().fit(season).predict(season), posterior.predict(season), 0, 0.015)


@pytest.mark.parametrize("shared_rate", ["teams", "both"])
def test_models_2_and_3_sample_without_divergences(season, shared_rate):
    """benchmarks/forecasts.py runs the full four chains, for several seeds.

    Model 2 diverges at about one seed in six, once, far out in the tail of its Sigma.
    """
    model = bt.GoalModel("bivariate", shared_rate)
    posterior = model.sample(season, seed=3, draws=1200, chains=2)
    assert_allclose(model.fit(season).predict(season), posterior.predict(season), 0, 0.02)
    assert posterior.divergences == 0
    assert posterior.r_hat < 1.05
    assert estimates(posterior)["Home", ""] == pytest.approx(0.23, abs=0.03)
