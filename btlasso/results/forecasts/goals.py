"""A goal model's forecasts: outcomes, scores, and the markets that are sums of scores."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias, cast

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ...arrays import Floats
from ...choices import SEED, GoalKind
from ...errors import ModelError, check_number
from ...families import MOST_GOALS, Forecast, GoalFamily
from ...inference.propagation import normal_nodes
from .bounds import with_bounds
from .lines import COLUMNS, Lines, read_lines
from .prediction import Predictors

Nodes: TypeAlias = Iterable[tuple[Floats, Floats]]

_USUAL_LINES = {"total": 2.5, "handicap": 0.0, "both_score": 0.5}
# What the line of each market is held against, from the goals of the two sides.
_SETTLED_BY: dict[str, np.ufunc] = {
    "total": np.add,
    "handicap": np.subtract,
    "both_score": np.minimum,
}
_NUMBERS_AT_ONCE = 1_000_000
_NEGLIGIBLE = 1e-10
# Gauss-Hermite nodes for the two log scoring rates, as (node, side), and their weights.
_POINTS, _WEIGHTS = normal_nodes(5)
_NODES = np.stack(np.meshgrid(_POINTS, _POINTS), axis=-1).reshape(-1, 2)
_SHARES = np.outer(_WEIGHTS, _WEIGHTS).ravel()


def goal_table(
    linear: Predictors, kind: GoalKind, line: Lines | None, max_goals: int, level: float | None
) -> pd.DataFrame:
    """One `kind` of forecast for some matches, with bounds at a `level`."""
    family, index = cast(GoalFamily, linear.fit.info.encoding.family), linear.index

    def averaged(nodes: Nodes) -> pd.DataFrame:
        if kind in _USUAL_LINES:
            lines = _read_lines(_USUAL_LINES[kind] if line is None else line, index)
            table = pd.DataFrame(_stakes(family, nodes, kind, lines), index, COLUMNS[kind])
            can_push = (abs(lines % 1 - 0.5) > 0).any()  # no score lands on a line such as 2.5
            return table if can_push else table.drop(columns="push")
        if kind != "scores":
            return pd.DataFrame(getattr(_forecast(family, nodes, 1), kind), index, COLUMNS[kind])
        grids, goals = _forecast(family, nodes, max_goals).scores, goal_labels(max_goals)
        scores = [f"{x}-{y}" for x in goals for y in goals]
        return pd.DataFrame(grids.reshape(-1, len(scores)), index, scores)

    def moved(move: Floats) -> pd.DataFrame:
        eta = linear.eta()
        eta[:, :2] += move
        return averaged([(eta[:, None], np.ones(1))])

    table = averaged(_nodes(linear))
    return with_bounds(
        linear.of_rates(), table, moved, "rate" if kind == "goals" else "chance", level
    )


def goal_labels(max_goals: int) -> list[str]:
    """The names of the rows of a grid of scores, such as "0", "1" and "2+"."""
    return [*map(str, range(max_goals)), f"{max_goals}+"]


def _forecast(family: GoalFamily, nodes: Nodes, max_goals: int) -> Forecast:
    check_number("max_goals", max_goals, 1, whole=True)
    if max_goals > MOST_GOALS:
        raise ModelError(f"max_goals must be at most {MOST_GOALS}, not {max_goals}")
    parts = [family.forecast(eta, shares, max_goals) for eta, shares in nodes]
    return Forecast(*map(np.concatenate, zip(*parts, strict=True)))


def _nodes(linear: Predictors) -> Iterator[tuple[Floats, Floats]]:
    """What forecasts average over, for some matches at a time: a sampler's draws, or normal nodes.

    It yields the predictors as (match, node, predictor), and each node's share.
    """
    sampled = linear.fit.sampled
    n_nodes = len(sampled[0] if sampled else _NODES)
    step = 1 + _NUMBERS_AT_ONCE // (n_nodes * linear.column.shape[1])
    for low in range(0, len(linear.column) or 1, step):
        rows = slice(low, low + step)
        yield _at_draws(linear, rows, *sampled) if sampled else _at_nodes(linear, rows)


def _at_draws(
    linear: Predictors, rows: slice, betas: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    # A new team's effects are drawn from the prior, the same way in every call.
    noise = np.random.default_rng(SEED).standard_normal((len(betas), 1, 1, 2))
    eta = linear.eta(rows, betas)
    if linear.unseen:
        root = _root(linear.of_rates().unseen_covariance(rows, variances))
        eta[..., :2] += (noise @ root)[..., 0, :]
    return eta.swapaxes(0, 1), np.full(len(betas), 1 / len(betas))


def _at_nodes(linear: Predictors, rows: slice) -> tuple[Floats, Floats]:
    """Nodes of the normal approximation, in which only the scoring rates vary.

    The shared rate's posterior is far too skewed: its upper tail would forecast dozens of goals.
    """
    eta, rates = linear.eta(rows)[:, None], linear.of_rates()
    if (gaussian := linear.fit.estimate.predictive()) is None:
        return eta, np.ones(1)
    covariance = np.nan_to_num(rates.covariance(gaussian, rows))
    # The mode of a log rate is the log of the rate's posterior mean, as for a gamma law.
    eta[:, 0, :2] -= covariance.diagonal(axis1=1, axis2=2) / 2
    eta = eta.repeat(len(_NODES), axis=1)
    eta[..., :2] += _NODES @ _root(covariance + rates.unseen_covariance(rows))
    return eta, _SHARES


def _root(covariance: Floats) -> Floats:
    """The symmetric root, with which swapping the sides mirrors the forecast."""
    values, vectors = np.linalg.eigh(np.nan_to_num(covariance))
    return vectors * np.sqrt(np.maximum(values, 0))[..., None, :] @ vectors.swapaxes(-1, -2)


def _stakes(family: GoalFamily, nodes: Nodes, kind: str, lines: Floats) -> Floats:
    """The expected share of a stake that is won, returned and lost."""
    shares, done = np.empty((len(lines), 3)), 0
    for grids in _whole_grids(family, nodes):
        rows, done = slice(done, done + len(grids)), done + len(grids)
        result = _SETTLED_BY[kind](*np.indices(grids.shape[1:])).ravel()
        values, position = np.unique(result, return_inverse=True)
        by_value = csr_array((np.ones(len(result)), (position, np.arange(len(result)))))
        chances = by_value @ grids.reshape(len(grids), -1).T
        margin = values[:, None] + (lines[rows] if kind == "handicap" else -lines[rows])
        # A margin of a quarter settles half of the stake, and returns the other half.
        won, lost = np.clip(2 * margin, 0, 1), np.clip(-2 * margin, 0, 1)
        shares[rows] = np.einsum("vi,kvi->ik", chances, [won, 1 - won - lost, lost])
    return shares


def _read_lines(line: Lines, index: pd.Index) -> Floats:
    lines = read_lines(line, index)
    is_wrong = np.abs(np.modf(4 * lines)[0]) > 0  # a missing line is allowed
    if is_wrong.any():
        wrong = lines[is_wrong][0]
        raise ModelError(f"line must be a multiple of 0.25, such as 2.5 or -0.75, not {wrong:g}")
    return lines


def _whole_grids(family: GoalFamily, nodes: Nodes) -> Iterator[Floats]:
    """The chance of each score, a few matches at a time, in grids whose edges hold nothing."""
    size = 16
    for eta, shares in nodes:
        while len(eta):
            grids = family.forecast(eta[: 1 + _NUMBERS_AT_ONCE // size**2], shares, size).scores
            if ((grids[:, -1] + grids[:, :, -1]).sum(axis=1) > _NEGLIGIBLE).any():
                size += size // 2
            else:
                yield grids
                eta = eta[len(grids) :]
