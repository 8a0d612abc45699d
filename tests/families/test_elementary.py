"""The exponential and the logarithm of the kernels, against numpy's."""

import numpy as np
import pytest
from numba import njit

from btlasso.families.elementary import exp, log


@njit
def applied(x):
    found = np.empty((2, len(x)))
    for i in range(len(x)):
        found[0, i], found[1, i] = exp(x[i]), log(x[i])
    return found


@pytest.mark.parametrize("reach, error", [(1, 5e-16), (30, 5e-15), (708, 1e-13)])
def test_the_exponential_errs_no_more_than_the_rounding_of_its_argument(reach, error):
    x = np.random.default_rng(reach).uniform(-reach, reach, 100_001)
    np.testing.assert_allclose(applied(x)[0], np.exp(x), rtol=error)


@pytest.mark.parametrize("reach", [1e-12, 1e-4, 1, 700])
def test_the_logarithm_is_that_of_numpy(reach):
    x = np.exp(np.random.default_rng(0).uniform(-reach, reach, 100_001))
    np.testing.assert_allclose(applied(x)[1], np.log(x), rtol=1e-15)


def test_the_ends_of_the_range_keep_their_meaning():
    x = np.array([-np.inf, -1e300, -709.0, 0.0, np.nan])
    np.testing.assert_array_equal(applied(x)[0], [0, 0, 0, 1, np.nan])
    x = np.array([1.0, np.inf, np.nan])
    np.testing.assert_array_equal(applied(x)[1], [0, np.inf, np.nan])
