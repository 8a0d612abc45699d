"""The log density and the score grid, against scipy's distributions and finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import invgamma, norm

from btlasso.goals import kernels
from btlasso.goals.coordinates import Coordinates
from btlasso.goals.grids import forecast

from .leagues import LIKELIHOOD, SHRUNK, chance, estimates, league, log_likelihood, read, slopes

FRAME = league(4, 3, extra_draws=0.15)


def somewhere(model, seed=0):
    density = model._matches(read(FRAME)).density
    rng = np.random.default_rng(seed)
    return density, rng.normal(density.layout.spread("start") / 2, 0.2)


def labelled(layout, beta):
    table = layout.table(estimate=beta * layout.spread("sign"))
    return table.set_index(["term", "item"])["estimate"].sort_index()


@pytest.mark.parametrize("model", SHRUNK, ids=repr)
def test_the_likelihood_is_that_of_the_textbook_distribution(model):
    density, beta = somewhere(model)
    if model.family == "dixon_coles":
        beta[-1] = -0.1
    expected = log_likelihood(labelled(density.layout, beta), FRAME)
    assert density.at(beta, np.ones(len(beta))).loglik == pytest.approx(expected, abs=1e-7)


def test_the_likelihood_of_high_shared_scores_does_not_overflow():
    frame = FRAME.assign(x=FRAME.x + 200, y=FRAME.y + 200)
    density = SHRUNK[2]._matches(read(frame)).density
    beta = np.append(np.zeros(density.layout.size - 1), np.log(200))
    point = density.at(beta, np.zeros(len(beta)))
    assert point.loglik == pytest.approx(log_likelihood(labelled(density.layout, beta), frame))
    assert_allclose(point.gradient, slopes(lambda b: density.at(b, 0 * b).value, beta), atol=1e-4)


@pytest.mark.parametrize(
    ("model", "dependence"),
    [(model, None) for model in SHRUNK] + [(SHRUNK[1], rho) for rho in (-0.8, 0.0, 0.8)],
    ids=repr,
)
def test_the_derivatives_match_finite_differences(model, dependence):
    density, beta = somewhere(model)
    if dependence is not None:
        beta[-1] = dependence
    precisions = np.linspace(0.5, 2, len(beta))
    point = density.at(beta, precisions, curved=True)
    gradient = slopes(lambda b: density.at(b, precisions).value, beta)
    hessian = slopes(lambda b: density.at(b, precisions).gradient, beta)
    assert_allclose(point.gradient, gradient, rtol=1e-6, atol=1e-6)
    assert_allclose(point.information, -hessian, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("model", SHRUNK, ids=repr)
def test_the_sampler_sees_the_stated_posterior_times_its_jacobian(model):
    density, _ = somewhere(model)
    layout, coordinates = density.layout, Coordinates(density)
    fixed = {"Dependence": (0, 0.25), "Inflation": (-4, 1.5), "DrawGoals": (0, 1)}

    def plain(position):
        beta, sigmas = coordinates.parameters(position)
        priors = fixed | {name: (0, s) for name, s in zip(layout.team_blocks, sigmas, strict=True)}
        value = log_likelihood(labelled(layout, beta), FRAME) + invgamma.logpdf(sigmas, 1).sum()
        for name, block in layout.blocks.items():
            value += norm.logpdf(beta[block], *priors.get(name, (0, 10))).sum()
        jacobian = slopes(lambda p: np.concatenate(coordinates.parameters(p)), position)
        return value + np.linalg.slogdet(jacobian)[1]

    size = layout.size + len(layout.team_blocks)
    spread = 0.05 if model.family == "dixon_coles" else 0.5
    positions = np.random.default_rng(1).normal(0, spread, (3, size))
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


@pytest.mark.parametrize("dependence", [-5, -0.4, 0.4, 5])
def test_dixon_coles_stays_a_distribution_where_the_plain_factor_turns_negative(dependence):
    eta = np.zeros((3, 1, kernels.N_PREDICTORS))
    eta[:, 0, :2], eta[:, 0, 2] = np.log([[6, 0.2], [0.2, 6], [3, 3]]), dependence
    predicted = forecast(kernels.DIXON_COLES, eta, np.ones(1), 10)
    assert predicted.scores.min() >= 0
    assert_allclose(predicted.goals, np.exp(eta[:, 0, :2]), rtol=1e-6)
