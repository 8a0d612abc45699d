"""Ties between coefficients: ``tie[j]`` is the first one that coefficient j must equal."""

import numpy as np

from .arrays import Floats, Ints, sum_by

FIXED = -1  # in place of a coefficient: held at zero


def number_ties(tie: Ints) -> tuple[Ints, int]:
    """Each coefficient's variable, and the number of variables, which stands for zero."""
    rank = (tie == np.arange(len(tie))).cumsum()
    return np.where(tie == FIXED, rank[-1], rank[tie] - 1), int(rank[-1])


def nearest_variables(variable: Ints, beta: Floats) -> Floats:
    """The mean of each variable's coefficients. The last variable is zero."""
    means = sum_by(variable, beta) / np.bincount(variable)
    means[-1] = 0.0
    return means
