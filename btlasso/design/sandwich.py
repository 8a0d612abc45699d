"""How much the score varies between independent units: subjects, or else single comparisons.

Comparison i of `data` is row ``row_of[i]`` of a model's arrays.
"""

from typing import Any

import numpy as np

from ..arrays import Bools, Floats, Ints, sum_by
from ..data import Comparisons

_FEW_UNITS = 5


def needs_sandwich(data: Comparisons, importance: Floats | None) -> bool:
    """Whether the inverse Hessian alone would misstate the errors."""
    return data.subject is not None or importance is not None


def score_variance(
    data: Comparisons, importance: Floats | None, row_of: Ints, scores: Any
) -> Floats:
    """Σ g gᵀ over the units, from a sparse matrix of each row's score at unit weight."""
    if data.subject is None:
        squares = sum_by(row_of, _counted(data, importance, 2))
        return (scores.T @ (scores * squares[:, None])).toarray()
    totals = _by_subject(data.subject, row_of, _counted(data, importance, 1)) @ scores
    n_subjects = totals.shape[0]
    correction = n_subjects / (n_subjects - 1) if n_subjects > 1 else np.nan
    return correction * (totals.T @ totals).toarray()


def unseen_weights(
    data: Comparisons, importance: Floats | None, row_of: Ints, variable: Ints, used: Bools
) -> Floats:
    """Row weights under which the information is the variance that the residuals cannot show.

    A variable that rests on n units is fitted to them, and hides 1/n of their variance: all of it
    for an item that one subject judged. Row r depends on ``variable[r, c]`` where ``used[r, c]``.
    """
    from scipy.sparse import csr_array

    row, slot = np.nonzero(used)
    shape = len(used), variable.max() + 1
    touches = csr_array((np.ones(len(row)), (row, variable[row, slot])), shape) > 0
    if data.subject is None:
        n_units = touches.T @ sum_by(row_of, _counted(data, None, 1))
    else:
        n_units = (_by_subject(data.subject, row_of, np.ones(len(data))) @ touches > 0).sum(axis=0)
    fewest = np.where(used, n_units[variable], np.inf).min(axis=1)
    return sum_by(row_of, _counted(data, importance, 2)) * (fewest < _FEW_UNITS) / fewest


def _counted(data: Comparisons, importance: Floats | None, power: int) -> Floats:
    count = np.ones(len(data)) if data.count is None else data.count
    return count if importance is None else count * importance**power


def _by_subject(subject: Ints, row_of: Ints, values: Floats) -> Any:
    from scipy.sparse import csr_array

    return csr_array((values, (np.unique(subject, return_inverse=True)[1], row_of)))
