"""Intervals for predictions, from the doubt about each row's predictors."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd
import scipy

from ...arrays import Floats
from ...errors import check_level
from ..uncertainty import require_posterior
from .prediction import Predictors

_TINY = 1e-15


def with_bounds(
    linear: Predictors,
    table: pd.DataFrame,
    predicted: Callable[[Floats], pd.DataFrame],
    kind: Literal["chance", "rate", "number"],
    level: float | None,
) -> pd.DataFrame:
    """A table of predictions, given a `level` with NAME_lower and NAME_upper after each column.

    `predicted` gives the table if the predictors move by (row, predictor). They move both ways
    along each of their principal axes, and the changes on either side add in squares. That is
    exact where the logit of a chance, or the log of a rate, is linear in them.
    """
    if level is None:
        return table
    check_level(level)
    fit, posterior = linear.fit, require_posterior(linear.fit.estimate)
    column = np.minimum(linear.column, len(posterior.mean) - 1)
    value = np.nan_to_num(linear.value[:, None] * linear.routing)
    covariance = posterior.of_sums(column, value) + np.nan_to_num(linear.unseen_covariance())
    if fit.estimate.is_selected:  # as for any estimate, the distance from the pooled model counts
        distance = np.einsum("ikc,ic->ik", value, (posterior.mean - fit.estimate.beta)[column])
        covariance += distance[:, :, None] * distance[:, None]
    is_known = ~np.isnan(covariance.sum(axis=(1, 2)))
    variances, axes = np.linalg.eigh(np.nan_to_num(covariance))
    dof = posterior.dof_of(column, np.abs(value).sum(axis=1))
    quantile = scipy.special.stdtrit(dof, (1 + level) / 2)
    moves = axes * (np.sqrt(np.maximum(variances, 0)) * np.reshape(quantile, (-1, 1)))[:, None]

    def transformed(move: Floats) -> Floats:
        values = predicted(move).to_numpy()
        if kind == "chance":
            return scipy.special.logit(np.clip(values, _TINY, 1 - _TINY))
        return np.log(values) if kind == "rate" else values

    centre = transformed(0 * moves[..., 0])
    ends = [[transformed(move), transformed(-move)] for move in np.moveaxis(moves, 2, 0)]
    changes = np.array(ends) - centre
    below = np.linalg.norm(changes.min(axis=1, initial=0), axis=0)
    above = np.linalg.norm(changes.max(axis=1, initial=0), axis=0)
    bounds = np.where(is_known[:, None], [centre - below, centre + above], np.nan)
    if kind != "number":
        bounds = scipy.special.expit(bounds) if kind == "chance" else np.exp(bounds)
    columns = {}
    for (name, values), lower, upper in zip(table.items(), *bounds.swapaxes(1, 2), strict=True):
        # An average over the posterior lies a little off the centre, and must stay inside.
        columns[name] = values
        columns[f"{name}_lower"] = np.minimum(lower, values)
        columns[f"{name}_upper"] = np.maximum(upper, values)
    return pd.DataFrame(columns)
