"""One suite for every family: scipy's distributions, finite differences and the far tails."""

import pickle
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from scipy.special import gammaln

from btlasso import GoalModel, ModelError
from btlasso.families import MOST_GOALS, goal_family, paired_family

from .common import GOALS, PAIRED, log_probabilities, rows_of

every_family = pytest.mark.parametrize("family", PAIRED + GOALS, ids=repr)


def check_finite_differences(family, observed, eta, step=1e-6, **tolerance):
    at = family.derivatives(observed, eta)
    for k, move in enumerate(step * np.eye(family.n_predictors)):
        up, down = (family.derivatives(observed, eta + side * move) for side in (1, -1))
        assert at.slope[:, k] == pytest.approx((up.loss - down.loss) / (2 * step), **tolerance)
        bend = (up.slope - down.slope) / (2 * step)
        assert at.curvature[:, k] == pytest.approx(bend, **tolerance)


@every_family
def test_the_loss_is_that_of_scipy(family):
    observed, eta = rows_of(family)
    expected = -log_probabilities(family, observed, eta)
    assert family.derivatives(observed, eta).loss == pytest.approx(expected, rel=1e-11)


@every_family
def test_derivatives_match_finite_differences(family):
    check_finite_differences(family, *rows_of(family), abs=1e-7, rel=1e-7)


@every_family
def test_no_predictor_up_to_a_thousand_breaks_a_row(family):
    observed, eta = rows_of(family, 16)
    free = 1 if family.name == "cumulative" else family.n_predictors
    for far in product([-1e3, -40, 0.1, 1e3], repeat=free):
        eta[:, :free] = far
        found = family.derivatives(observed, eta)
        assert all(np.isfinite(part).all() for part in found), far
        assert (found.loss > -1e-12).all(), far


@pytest.mark.parametrize("family", PAIRED, ids=repr)
@pytest.mark.parametrize("far", [-1e3, -45, -10.2, 9.9, 30, 1e3])
def test_paired_families_stay_exact_in_the_far_tails(family, far):
    observed, eta = rows_of(family, 8)
    eta[:, 0] = far
    expected = -log_probabilities(family, observed, eta)
    assert family.derivatives(observed, eta).loss == pytest.approx(expected, rel=1e-11)
    check_finite_differences(family, observed, eta, step=1e-4, abs=1e-6, rel=1e-6)


@pytest.mark.parametrize("family", [f for f in GOALS if f.name != "dixon_coles"], ids=repr)
def test_high_scores_and_tiny_rates_stay_exact(family):
    observed = np.array([[MOST_GOALS, MOST_GOALS], [120, 95], [3, 3], [4, 2]], float)
    eta = [[0, 0, 4, -2, 1], [4, 4, 3, 0, 0], [-1e3, -900, 0, -3, 0], [-1e3, 0, 1, 1e3, 0]]
    eta = np.array(eta)[:, : family.n_predictors].copy()
    expected = -log_probabilities(family, observed, eta)
    assert family.derivatives(observed, eta).loss == pytest.approx(expected, rel=1e-11)
    check_finite_differences(family, observed, eta, step=1e-4, abs=1e-6, rel=1e-6)


def test_the_dependence_levels_off_smoothly_past_its_valid_range():
    family = goal_family("dixon_coles")
    observed, eta = rows_of(family)
    eta[:, 2] = np.linspace(-2, 2, len(eta))
    check_finite_differences(family, observed, eta, step=1e-7, abs=1e-4, rel=1e-4)


def test_poisson_counts_need_not_be_whole():
    observed, eta = np.array([[0.37, 2.5], [1000.0, 0.0]]), np.array([[0.1, -0.3], [6.0, 0.2]])
    expected = (np.exp(eta) - observed * eta + gammaln(observed + 1)).sum(axis=1)
    assert goal_family("poisson").derivatives(observed, eta).loss == pytest.approx(expected)


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_thresholds_out_of_order_give_an_infinite_loss(link):
    eta = np.array([[0.3, -0.1, 0.1], [0.3, 0.0, 0.0], [0.3, 1e-9, -1e-9]])
    loss = paired_family("cumulative", 3, link).derivatives(np.ones((3, 1)), eta).loss
    assert np.isposinf(loss).tolist() == [True, True, False]


@every_family
def test_a_family_survives_pickling_and_checks_shapes(family):
    copy = pickle.loads(pickle.dumps(family))
    assert copy == family and hash(copy) == hash(family) and copy.title == family.title
    observed, eta = rows_of(family)
    k = family.n_predictors
    assert copy.derivatives(observed[:0], eta[:0]).curvature.shape == (0, k, k)
    with pytest.raises(ValueError, match="must have the shape"):
        family.derivatives(observed, eta[:, 1:])


def test_choices_that_do_not_exist_are_refused():
    with pytest.raises(ModelError, match="family='cumulative'"):
        paired_family("davidson", 3, "probit")
    with pytest.raises(ModelError, match="link='cloglog' is not one of"):
        paired_family("binary", 3, "cloglog")
    with pytest.raises(ModelError, match="needs family='bivariate'"):
        GoalModel("poisson", inflate_draws=True)


def test_the_names_load_without_numpy():
    script = "import sys; from btlasso.choices import Link; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
