"""Estimates of goal models, against plain optimisers, known truths and invariances."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import poisson

import btlasso as bt

from .leagues import (
    LIKELIHOOD,
    SHRUNK,
    estimates,
    league,
    log_likelihood,
    poisson_design,
    poisson_regression,
    read,
)
from .priors import log_prior_of_spreads, team_precision

FRAME = league(extra_draws=0.1)
EVERY = pytest.mark.parametrize("model", LIKELIHOOD + SHRUNK, ids=repr)


@pytest.mark.parametrize("model", LIKELIHOOD, ids=repr)
def test_no_small_move_raises_the_textbook_likelihood(model):
    fit = model.fit(read(FRAME))
    best = estimates(fit)
    assert fit.loglik == pytest.approx(log_likelihood(best, FRAME), abs=1e-5)
    for move in 1e-3 * np.eye(len(best)):
        assert max(log_likelihood(best + sign * move, FRAME) for sign in (-1, 1)) < fit.loglik
    assert_allclose([best["Attack"].sum(), best["Defence"].sum()], 0, atol=1e-5)


@pytest.mark.parametrize("weighted", [False, True])
def test_standard_errors_are_those_of_a_poisson_regression(weighted):
    weights = np.linspace(0.2, 3, len(FRAME)) if weighted else np.ones(len(FRAME))
    data = read(FRAME.assign(w=weights), weight="w" if weighted else None)
    table = bt.GoalModel(prior=None).fit(data).tidy()
    rows, goals = poisson_design(FRAME)
    rates = np.exp(rows @ table["estimate"].to_numpy())
    sum_zero = np.delete(np.eye(14), [7, 13], axis=1)
    sum_zero[7, 2:7] = sum_zero[13, 7:] = -1
    rows = rows @ sum_zero
    covariance = np.linalg.inv(rows.T * np.tile(weights, 2) * rates @ rows)
    if weighted:
        pulls = (rows.T * (goals - rates)).reshape(12, 2, -1).sum(axis=1) * weights
        covariance = covariance @ pulls @ pulls.T @ covariance
    assert_allclose(table["std_error"], np.sqrt(np.diag(sum_zero @ covariance @ sum_zero.T)), 1e-5)


@pytest.mark.parametrize("prior", ["hierarchical", "miller"])
def test_the_fit_maximises_the_laplace_marginal_posterior(prior):
    rows, goals = poisson_design(FRAME)

    def laplace(log_sigmas):
        sigmas = np.exp(log_sigmas)
        precision = block_diag(np.eye(2) / 100, team_precision(sigmas, 6, prior))
        beta = np.zeros(14)
        for _ in range(12):
            rates = np.exp(rows @ beta)
            information = rows.T * rates @ rows + precision
            beta += np.linalg.solve(information, rows.T @ (goals - rates) - precision @ beta)
        value = poisson.logpmf(goals, rates).sum() - beta @ precision @ beta / 2
        value += (np.linalg.slogdet(precision)[1] - np.linalg.slogdet(information)[1]) / 2
        return -value - log_prior_of_spreads(sigmas, prior) - log_sigmas.sum(), beta

    best = minimize(lambda log_sigmas: laplace(log_sigmas)[0], [-1, -1]).x
    fit = bt.GoalModel(prior=prior).fit(read(FRAME))
    # The fit holds the likelihood's curvature fixed while it moves the σs, which costs a little.
    assert_allclose(fit.spreads()["spread"].to_numpy(), np.exp(best), atol=1e-3)
    assert_allclose(
        fit.tidy()["estimate"][:14],
        laplace(np.log(fit.spreads()["spread"].to_numpy()))[1],
        atol=1e-6,
    )


@pytest.mark.parametrize("prior", ["hierarchical", None])
@pytest.mark.parametrize("covariance", [0.0, 0.25, 0.6])
def test_the_bivariate_model_recovers_a_covariance(covariance, prior):
    fit = bt.GoalModel("bivariate", prior=prior).fit(read(league(20, 30, covariance)))
    assert np.exp(estimates(fit)["Shared", ""]) == pytest.approx(covariance, abs=0.03)
    assert estimates(fit)["Home", ""] == pytest.approx(0.3, abs=0.04)


def test_the_sampler_recovers_a_covariance():
    data, model = read(league(6, 30, 0.6)), bt.GoalModel("bivariate")
    fit, posterior = model.fit(data), model.sample(data, draws=200, tune=150, chains=2)
    drawn, laplace = (each.tidy().set_index("term").loc["Shared"] for each in (posterior, fit))
    assert drawn["lower"] < np.log(0.6) < drawn["upper"]
    assert drawn["std_error"] == pytest.approx(laplace["std_error"], rel=0.2)
    assert_allclose(fit.predict(data[:20]), posterior.predict(data[:20]), atol=0.01)


def test_extra_draws_are_recovered():
    data = read(league(20, 30, extra_draws=0.15))
    found = estimates(bt.GoalModel("bivariate", inflate_draws=True).fit(data))
    assert expit(found["Inflation", ""]) == pytest.approx(0.15, abs=0.02)
    assert np.exp(found["DrawGoals", ""]) == pytest.approx(1.2, abs=0.1)


@pytest.mark.parametrize("shared_rate", ["teams", "both"])
def test_a_team_with_a_high_shared_rate_is_found(shared_rate):
    frame = league(8, 20, shared=0.2)
    more = np.random.default_rng(1).poisson(1.0 * (frame[["home", "away"]] == "T03").any(axis=1))
    data = read(frame.assign(x=frame.x + more, y=frame.y + more))
    fit = bt.GoalModel("bivariate", shared_rate).fit(data)
    found = estimates(fit)["TeamShared"]
    assert found["T03"] > found.drop("T03").max() + 1
    assert estimates(fit, "lower")["TeamShared"].isna().all()
    assert fit.contrast(*fit.items[:2], term="TeamShared").drop("estimate").isna().all()
    assert "without sampling" in fit.summary()


@pytest.mark.parametrize("covariance", [0.0, 0.3])
def test_model_2_forecasts_as_its_sampler_does(covariance):
    data, model = read(league(10, 1, covariance, seed=5)), bt.GoalModel("bivariate", "teams")
    posterior = model.sample(data, draws=500, tune=200, chains=2)
    assert_allclose(model.fit(data).predict(data), posterior.predict(data), atol=0.02)
    assert posterior.intervals()["lower"].notna().all()


@pytest.mark.parametrize("covariance", [0.0, 0.5])
def test_model_2_finds_the_share_of_draws_under_drift_too(covariance):
    frame = league(12, 8, covariance)
    fit = bt.GoalModel("bivariate", "teams", drift=True).fit(read(frame, time="day"))
    assert fit.predict(frame)["draw"].mean() == pytest.approx((frame.x == frame.y).mean(), abs=0.03)


@EVERY
def test_a_count_of_two_fits_like_a_repeated_row(model):
    doubled = model.fit(read(FRAME.assign(n=1 + (FRAME.index < 30)), count="n"))
    repeated = model.fit(read(pd.concat([FRAME, FRAME[:30]])))
    assert_allclose(estimates(doubled), estimates(repeated), atol=1e-5)
    assert doubled.loglik == pytest.approx(repeated.loglik)


@EVERY
def test_the_unit_of_a_weight_changes_nothing(model):
    weights = np.linspace(0.2, 3, len(FRAME))
    small, large = (model.fit(read(FRAME.assign(w=weights * c), weight="w")) for c in (1e-3, 50))
    assert_frame_equal(small.tidy(), large.tidy(), atol=1e-5)
    assert not np.allclose(estimates(small), estimates(model.fit(read(FRAME))), atol=0.01)


@EVERY
def test_names_and_the_order_of_rows_change_nothing(model):
    other = FRAME.replace({"T00": "Zenit", "T05": "Ajax"}).sample(frac=1, random_state=0)
    renamed = model.fit(read(other)).predict(other).sort_index()
    assert_frame_equal(renamed, model.fit(read(FRAME)).predict(FRAME), atol=1e-6)


@EVERY
def test_swapping_sides_at_a_neutral_venue_mirrors_the_forecast(model):
    fit = model.fit(read(FRAME))
    there, back = (fit.score_grid(*pair, neutral=True) for pair in [("T00", "T01"), ("T01", "T00")])
    assert_allclose(there, back.T, atol=1e-12)
    assert np.tril(fit.score_grid("T00", "T01"), -1).sum() > np.tril(there, -1).sum() + 0.02


def test_the_side_on_which_a_neutral_match_is_listed_does_not_matter():
    frame = FRAME.assign(venue=FRAME.index % 3 == 0)
    swapped = frame.rename(columns={"home": "away", "away": "home", "x": "y", "y": "x"})
    mixed = pd.concat([frame[~frame.venue], swapped[frame.venue]])
    one, other = (bt.GoalModel().fit(read(rows, neutral="venue")) for rows in (frame, mixed))
    assert_frame_equal(one.tidy(), other.tidy(), atol=1e-8)
    assert_allclose(one.predict(swapped[:1]), one.predict(frame[:1]).iloc[:, ::-1])


def test_without_a_home_side_there_is_no_home_effect():
    fit = bt.GoalModel().fit(read(FRAME.assign(venue=True), neutral="venue"))
    assert "Home" not in estimates(fit)
    assert "no home effect" in fit.notes[0]


@pytest.mark.parametrize(("time", "half_life"), [("day", "30D"), ("round", 30)])
def test_without_a_prior_a_half_life_is_a_weight(time, half_life):
    frame = FRAME.assign(round=FRAME.index, w=0.5 ** (FRAME.index[::-1] / 30))
    decayed = bt.GoalModel(prior=None, half_life=half_life).fit(read(frame, time=time))
    assert_frame_equal(decayed.tidy(), LIKELIHOOD[0].fit(read(frame, weight="w")).tidy())


def test_the_spreads_are_learnt_without_the_decay():
    data, model = read(league(12, 3, 0, spread=0.5), time="day"), bt.GoalModel(half_life="20D")
    fit, spreads = model.fit(data), bt.GoalModel().fit(data).spreads()["spread"]
    assert_allclose(fit.spreads()["spread"], spreads, rtol=1e-4)
    posterior = model.sample(data, draws=300, tune=150, chains=2)
    assert_allclose(posterior.spreads()["spread"], spreads, rtol=0.1)


def test_neutral_applies_to_all_rows_in_place_of_a_column():
    fit = bt.GoalModel().fit(read(FRAME.assign(venue=FRAME.index % 3 == 0), neutral="venue"))
    for neutral in (False, True):
        stated = fit.predict(FRAME.assign(venue=neutral), "goals")
        assert_frame_equal(fit.predict(FRAME, "goals", neutral=neutral), stated)
    at_home = fit.predict(FRAME, "goals", neutral=False)
    assert_allclose(at_home["first"] / stated["first"], np.exp(estimates(fit)["Home", ""]), 1e-4)
    with pytest.raises(bt.DataError, match="neutral=False"):
        fit.predict(FRAME)


def test_a_proxy_need_not_be_whole():
    frame = pd.read_csv(Path(__file__).with_name("xg.csv"))
    frame.columns = ["home", "away", "x", "y", "hx", "ax"]
    data = read(frame, covariates={"xG": ("hx", "ax")})
    rows, proxy = poisson_design(frame)[0], np.r_[frame.hx, frame.ax]
    rates = np.exp(rows @ poisson_regression(rows, proxy))
    # Half a goal is added to both totals.
    rates *= (frame.x.sum() + frame.y.sum() + 0.5) / (proxy.sum() + 0.5)
    goals = bt.GoalModel(prior=None, proxy="xG").fit(data).predict(frame, "goals")
    assert_allclose(goals.to_numpy().T.ravel(), rates, rtol=1e-4)
    assert bt.GoalModel(proxy="xG").fit(data).ranking()["item"][0] == "Ash"


def test_a_proxy_rates_the_teams_and_goals_set_the_level():
    rng = np.random.default_rng(0)
    frame = FRAME.assign(sx=rng.poisson(3 * FRAME.x + 1), sy=rng.poisson(3 * FRAME.y + 1))
    fit = bt.GoalModel(prior=None, proxy="Shots").fit(
        read(frame, covariates={"Shots": ("sx", "sy")})
    )
    of_shots = bt.GoalModel(prior=None).fit(read(frame.assign(x=frame.sx, y=frame.sy)))
    assert_allclose(estimates(fit).drop("Mean"), estimates(of_shots).drop("Mean"))
    expected = fit.predict(FRAME[["home", "away"]], "goals").to_numpy().sum()
    assert expected == pytest.approx(FRAME.x.sum() + FRAME.y.sum(), abs=0.5)


def test_the_errors_of_many_teams_are_near_the_exact_ones(monkeypatch):
    rng = np.random.default_rng(0)
    first = rng.integers(760, size=6000)
    second = (first + rng.integers(1, 760, 6000)) % 760
    attack, defence = rng.normal(0, 0.3, (2, 760))
    x, y = rng.poisson(np.exp([attack[first] - defence[second], attack[second] - defence[first]]))
    frame = {"first": first, "second": second, "x": x, "y": y}
    data = bt.Comparisons.from_matches(frame, scores=("x", "y"))
    found = bt.GoalModel().fit(data).tidy()["std_error"]
    monkeypatch.setattr("btlasso.inference.posterior.LARGEST_DENSE", 5000)
    exact = bt.GoalModel().fit(data).tidy()["std_error"]
    assert 0 < (found / exact - 1).abs().max() < 0.03
