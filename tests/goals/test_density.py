"""The sampler's density and the score grid, against scipy and finite differences."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, norm

from btlasso.fitting.coordinates import Coordinates

from .leagues import LIKELIHOOD, SHRUNK, chance, estimates, league, log_likelihood, read, slopes
from .priors import log_prior_of_spreads, team_precision

FRAME = league(4, 3, extra_draws=0.15)


@pytest.mark.parametrize("model", SHRUNK, ids=repr)
def test_the_sampler_sees_the_stated_posterior_times_its_jacobian(model):
    fit = model.fit(read(FRAME))
    coordinates = Coordinates(fit.fitter.design, fit.fitter.model.base.fit)
    labels = pd.MultiIndex.from_frame(fit.tidy().query("term != 'Sigma'")[["term", "item"]])
    fixed = {"Dependence": (0, 0.25), "Inflation": (-4, 1.5), "DrawGoals": (0, 1)}

    def parameters(position):
        beta, sigmas = coordinates.parameters(position)
        return np.concatenate([beta[:-1], sigmas])  # the last coefficient is always zero

    def plain(position):
        beta, sigmas = np.split(parameters(position), [len(labels)])
        effects = pd.Series(beta, labels).sort_index()
        priors = fixed | {t: (0, s) for t, s in zip(fit.spreads()["term"], sigmas, strict=True)}
        prior = "hierarchical" if "Pace" in priors else "miller"
        teams = np.concatenate([effects["Attack"], effects["Defence"]])
        covariance = np.linalg.inv(team_precision(sigmas[:2], len(teams) // 2, prior))
        value = log_likelihood(effects, FRAME) + log_prior_of_spreads(sigmas, prior)
        value += multivariate_normal.logpdf(teams, cov=covariance)
        for (term, _), effect in effects.drop(["Attack", "Defence"]).items():
            value += norm.logpdf(effect, *priors.get(term, (0, 10)))
        return value + np.linalg.slogdet(slopes(parameters, position))[1]

    spread = 0.05 if model.family == "dixon_coles" else 0.5
    positions = np.random.default_rng(1).normal(0, spread, (3, len(coordinates.start)))
    gaps = [coordinates.log_density(position)[0] - plain(position) for position in positions]
    assert np.ptp(gaps) < 1e-6
    gradient = slopes(lambda p: coordinates.log_density(p)[0], positions[0])
    assert_allclose(coordinates.log_density(positions[0])[1], gradient, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("model", LIKELIHOOD, ids=repr)
def test_every_kind_of_prediction_sums_the_textbook_grid(model):
    fit = model.fit(read(FRAME))
    x, y = np.ogrid[:30, :30]
    grid = chance(estimates(fit), FRAME.home[0], FRAME.away[0], x, y)
    outcomes = [grid[x > y].sum(), grid[x == y].sum(), grid[x < y].sum()]
    assert_allclose(fit.predict(FRAME).iloc[0], outcomes, atol=1e-7)
    assert_allclose(fit.predict(FRAME, "goals").iloc[0], [(grid * x).sum(), (grid * y).sum()], 1e-6)

    shown = fit.score_grid(FRAME.home[0], FRAME.away[0], max_goals=3)
    assert list(shown.index) == ["0", "1", "2", "3+"]
    assert_allclose(shown.iloc[:3, :3], grid[:3, :3], atol=1e-7)
    scores = fit.predict(FRAME, "scores", max_goals=3).iloc[0]
    assert_allclose(scores[["2-1", "3+-0"]], [grid[2, 1], grid[3:, 0].sum()], atol=1e-7)


@pytest.mark.parametrize("model", LIKELIHOOD, ids=repr)
def test_goal_counts_are_the_margins_of_the_grids(model):
    fit = model.fit(read(FRAME))
    counts = fit.goal_counts().set_index(["side", "goals"])
    most = counts.index[-1][1]
    grid = fit.predict(FRAME, "scores", max_goals=most).mean().to_numpy().reshape(most + 1, -1)
    assert_allclose(counts["expected"], np.r_[grid.sum(axis=1), grid.sum(axis=0)], atol=1e-7)
    assert counts["observed"]["second", 1] == pytest.approx((FRAME.y == 1).mean())
