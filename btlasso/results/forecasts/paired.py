"""A paired model's forecasts: η, each side's strength, and the chances of the levels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from ...arrays import Floats
from ...families.paired import as_outcomes
from ...inference.propagation import normal_nodes
from .bounds import with_bounds
from .lines import COLUMNS
from .prediction import Predictors

_MOST_NODES = 15
_TOLERANCE = 1e-10


def nodes_for(deviation: Floats) -> tuple[Floats, Floats]:
    """The normal nodes and weights with which to average chances over η, at these deviations."""
    # With n nodes, the error is below (σ² / 2)ⁿ under either link.
    variance = float(np.nanmax(deviation, initial=0)) ** 2
    errors = min(variance / 2, 1.0) ** np.arange(1, _MOST_NODES)
    return normal_nodes(1 + int(np.sum(errors > _TOLERANCE)))


def eta_table(linear: Predictors, level: float | None) -> pd.DataFrame:
    """η, with bounds at a `level`."""
    table = pd.DataFrame(linear.eta(), linear.index, ["eta"])
    return with_bounds(linear, table, table.add, "number", level)


def strength_table(linear: Predictors, level: float | None) -> pd.DataFrame:
    """Each side's share of η, with bounds at a `level`."""
    signs = (linear.side == [[0], [1]]) * np.array([[1.0], [-1.0]])
    # A gap in one side's covariates must not spoil the other side's strength.
    terms = np.where(signs, linear.terms(linear.fit.estimate.beta)[:, None] * signs, 0)
    table = pd.DataFrame(terms.sum(axis=2), linear.index, ["first", "second"])
    unseen = tuple(part._replace(predictor=part.slot % 2) for part in linear.unseen)
    by_side = replace(linear, routing=signs, unseen=unseen)
    return with_bounds(by_side, table, table.add, "number", level)


def chance_table(linear: Predictors, kind: str, level: float | None) -> pd.DataFrame:
    """The chances of the levels or outcomes, with bounds at a `level`."""
    encoding, eta = linear.fit.info.encoding, linear.eta()[:, 0]
    family, variance = encoding.paired_family, linear.unseen_covariance()[:, 0, 0]
    if gaussian := linear.fit.estimate.predictive():
        variance = variance + linear.covariance(gaussian)[:, 0, 0]
    deviation, cuts = np.sqrt(np.maximum(variance, 0)), linear.thresholds()
    chances = np.zeros((len(eta), len(encoding.levels)))
    for node, weight in zip(*nodes_for(deviation), strict=True):
        chances += weight * family.probabilities(cuts, eta + node * deviation)
    table = as_table(chances, kind, linear.index, encoding.levels)
    if level is None:
        return table

    def moved(move: Floats) -> pd.DataFrame:
        with np.errstate(invalid="ignore"):  # thresholds that cross leave a level no chance
            chances = family.probabilities(linear.thresholds(move[:, 1:]), eta + move[:, 0])
        return as_table(np.fmax(chances, 0), kind, linear.index, encoding.levels)

    # The thresholds follow η as further predictors, and the tie habit follows those.
    n = family.n_thresholds
    column = np.hstack([linear.column, np.tile(np.arange(n), (len(eta), 1))])
    value = np.hstack([linear.value, np.ones((len(eta), n))])
    routing = block_diag(linear.routing, np.eye(n))
    if linear.of_ties is not None:
        routing = np.vstack([routing, np.pad(linear.of_ties, (0, n))])
    longer = replace(linear, column=column, value=value, routing=routing)
    return with_bounds(longer, table, moved, "chance", level)


def as_table(chances: Floats, kind: str, index: pd.Index, levels: Sequence[str]) -> pd.DataFrame:
    """The chances of some levels as "levels", "cumulative" or "outcomes"."""
    if kind == "outcomes":
        return pd.DataFrame(np.column_stack(as_outcomes(chances)), index, COLUMNS[kind])
    if kind == "cumulative":
        chances = np.minimum(chances.cumsum(axis=1), 1.0)
    return pd.DataFrame(chances, index, list(levels))
