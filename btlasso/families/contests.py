"""Rankings and choices: the Plackett-Luce model, with Efron's approximation for tied places.

A row is an entrant, and a contest's rows are in the order of their places. Entrants with the same
place form a *tier*. The likelihood is then a product of odds, one for each row:

- the last row of a tier has the odds of that tier against all the later ones;
- any other row has those of its entrant against the rest of its tier;
- the last row of a contest has none.

`problem/chain.py` turns the entrants' strengths into those log odds, which are the predictors here.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..compiling import kernel
from .base import Derivatives
from .links import logit_tail
from .paired.binary import Binary

# ``observed[:, 0]`` says what a row closes. ``observed[:, 1]`` is the size of the tier that it
# closes, or else the number of later rows in its tier. It is 0 in the last tier of a contest.
NOTHING, TIER, CONTEST = range(3)


def as_observed(contest: Ints, place: Floats) -> Floats:
    """The rows of entrants that are sorted by contest and then by place."""
    ends_contest = np.append(contest[1:] != contest[:-1], True)
    ends_tier = np.append(place[1:] != place[:-1], True) | ends_contest
    last = np.flatnonzero(ends_tier)
    size = np.diff(last, prepend=-1)
    count = last.repeat(size) - np.arange(len(place))
    count[last] = size
    count[ends_contest[last].repeat(size)] = 0
    return np.column_stack([1.0 * ends_tier + ends_contest, count])


@dataclass(frozen=True)
class PlackettLuce(Binary):
    """Each place goes to one of the remaining entrants, in proportion to e^η.

    Between two entrants it is the binary model, whose forecasts it inherits.
    """

    name = "plackett_luce"
    has_contests = True
    has_kernels = False
    metrics = ("deviance",)

    @property
    def title(self) -> str:
        return "Plackett-Luce model"

    def _fill(self, observed: Floats, eta: Floats, out: Derivatives) -> None:
        _fill_rows(observed, eta, *out)

    def convex_loss(self, observed: Floats, weight: Floats, predictors: list[Any]) -> Any:
        """Here the predictor is each entrant's own η, as cvxpy needs no odds."""
        import cvxpy as cp

        (eta,), (closes, count) = predictors, observed.T.astype(int)
        ends = np.flatnonzero(closes == CONTEST)
        stages: dict[tuple[int, int], list[int]] = {}  # by the tier's size, and the field's
        for row in np.flatnonzero(closes == TIER).tolist():
            first = row + 1 - count[row]
            n_left = ends[np.searchsorted(ends, row)] + 1 - first
            stages.setdefault((count[row], n_left), []).append(first)
        total = -(weight * (count > 0)) @ eta
        for (size, n_left), firsts in stages.items():
            field = cp.vstack([eta[np.add(firsts, k)] for k in range(n_left)])
            for taken in range(size):
                left = np.log(1 - taken / size * (np.arange(n_left) < size))
                left = np.tile(left[:, None], len(firsts))
                total += weight[firsts] @ cp.log_sum_exp(field + left, axis=0)
        return total


@kernel
def _fill_rows(
    observed: Floats, eta: Floats, loss: Floats, slope: Floats, curvature: Floats
) -> None:
    # Ties are left to a second loop, so that the first can be vectorised.
    for i in range(len(eta)):
        loss[i], score, curvature[i, 0, 0] = logit_tail(eta[i, 0])
        slope[i, 0] = -score
    for i in range(len(eta)):
        count, of_win, lose = observed[i, 1], loss[i], -slope[i, 0]
        if count == 0:
            loss[i], slope[i, 0], curvature[i, 0, 0] = 0.0, 0.0, 0.0
        elif observed[i, 0] == NOTHING:  # each of the later ones was ahead of this entrant too
            loss[i] += count * (of_win + eta[i, 0])
            slope[i, 0] += count * (1 - lose)
            curvature[i, 0, 0] *= 1 + count
        else:
            for taken in range(
                1, int(count)
            ):  # each further place, with that much of the tier gone
                left = lose + (1 - lose) * (1 - taken / count)
                loss[i] += of_win + math.log(left)
                slope[i, 0] -= lose / left
                curvature[i, 0, 0] += lose / left * (1 - lose / left)
