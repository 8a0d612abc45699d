"""Predictions for new comparisons."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..data import Comparisons, find_items
from ..design.encoding import Encoding
from ..errors import DataError, check_choice

KINDS = ("levels", "cumulative", "outcomes", "eta", "strength")


def predict(encoding: Encoding, beta: Floats, new: Any, kind: str, unknown: str) -> pd.DataFrame:
    """See `Fit.predict`."""
    check_choice("kind", kind, KINDS)
    check_choice("unknown", unknown, ("error", "average"))
    covariates = tuple({block.source: None for block in encoding.blocks if block.scaling})
    data = encoding.schema.read(new, covariates)
    position = find_items(encoding.items, data.items, unknown)
    if unknown == "error":
        _check_connected(encoding, data, position)
    else:
        data = _without_new_labels(encoding, data)
    first, second = encoding.strengths(beta, data, position)
    if kind == "strength":
        return pd.DataFrame({"first": first, "second": second}, data.index)
    if kind == "eta":
        return pd.DataFrame({"eta": first - second}, data.index)

    family = encoding.family
    chances = family.probabilities(beta[: family.n_thresholds], first - second)
    if kind == "outcomes":
        side = np.sign(2 * np.arange(chances.shape[1]) - (chances.shape[1] - 1))
        merged = chances @ (side[:, None] == [-1, 0, 1])
        return pd.DataFrame(merged, data.index, ["win", "draw", "loss"])
    if kind == "cumulative":
        chances = np.minimum(chances.cumsum(axis=1), 1.0)
    return pd.DataFrame(chances, data.index, list(encoding.levels))


def _without_new_labels(encoding: Encoding, data: Comparisons) -> Comparisons:
    """Take a categorical value that the training rows lacked for a missing one."""
    covariates = dict(data.covariates)
    known = {b.source: b.scaling.labels for b in encoding.blocks if b.scaling and b.scaling.labels}
    for name, labels in known.items():
        if (covariate := covariates.get(name)) and covariate.labels:
            is_known = find_items(labels, covariate.labels, "average") >= 0
            kept = np.where(is_known, np.arange(len(is_known)), np.nan)
            sides = [side.spread(kept, np.nan, float) for side in covariate.coded()]
            covariates[name] = covariate.with_sides(sides)
    return replace(data, covariates=covariates)


def _check_connected(encoding: Encoding, data: Comparisons, position: Ints) -> None:
    if not any(block.term.sum_zero for block in encoding.blocks):
        return
    component = encoding.component[position]
    for row in np.flatnonzero(component[data.first] != component[data.second])[:1]:
        raise DataError(
            f"{data.items[data.first[row]]!r} and {data.items[data.second[row]]!r} (row "
            f"{data.index[row]}) belong to unconnected groups, so the data cannot compare them; "
            'pass unknown="average" to take the groups as equally strong on average'
        )
