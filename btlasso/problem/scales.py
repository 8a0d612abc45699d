"""Further linear sums of a row, which scale its family's predictors.

The discrimination d multiplies the first sum by 1 + d, and the tie habit t widens the thresholds as
the family says. An order effect stays outside that product, so that a judge who ignores the items
can still favour a side. Near a point, each sum just adds to one of the family's predictors, with a
factor for each row.
"""

from typing import cast

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..families import Family, PairedFamily

# The sums of a row are its family's predictors and then these. t comes twice, for two thresholds.
DISCRIMINATION, TIE, TIE_AGAIN, UNSCALED = 3, 4, 5, 6
N_SUMS = 7
ADDS_TO = np.array([0, 1, 2, 0, 1, 2, 0], np.uint32)  # the family's predictor, for each sum


def with_tie_twice(family: Family, sums: Ints) -> tuple[Ints, Ints]:
    """Entries of these sums, with those of t again if rows have two thresholds, and their sums."""
    again = np.flatnonzero((sums == TIE) & (family.n_predictors > 2))
    entries = np.append(np.arange(len(sums)), again)
    return entries, np.append(sums, np.full(len(again), TIE_AGAIN)).astype(np.uint32)


def are_of_ties(sums: Ints) -> Bools:
    """Which entries belong to t."""
    return np.isin(sums, (TIE, TIE_AGAIN))


def scaled(family: Family, sums: Floats) -> tuple[Floats, Floats]:
    """The family's predictors from the sums (row, sum), and the factor of each sum near there."""
    n = family.n_predictors
    eta, factor = sums[:, :n].copy(), factors_in_eta(sums)
    eta[:, 0] = _eta(sums)
    if isinstance(family, PairedFamily) and n > 1:
        widened = family.widened(sums[:, 1:n], sums[:, [TIE]])
        eta[:, 1:], factor[:, 1:n], factor[:, TIE : TIE + n - 1] = widened
    return eta, factor


def factors_in_eta(sums: Floats) -> Floats:
    """The slope of η in each of the sums (row, sum) that it has, and 1 for the others."""
    factor = np.ones(sums.shape)
    factor[:, 0], factor[:, DISCRIMINATION] = 1 + sums[:, DISCRIMINATION], sums[:, 0]
    return factor


def scaled_chances(family: Family, thresholds: Floats, sums: Floats) -> Floats:
    """The probability of each level, for the sums (..., sum)."""
    family = cast(PairedFamily, family)
    thresholds = family.widened(thresholds, sums[..., [TIE]])[0]
    return family.probabilities(thresholds, _eta(sums))


def _eta(sums: Floats) -> Floats:
    return sums[..., 0] * (1 + sums[..., DISCRIMINATION]) + sums[..., UNSCALED]
