"""Forecasts of normal margins and scores: expectations, outcomes, handicaps and totals."""

from typing import cast

import numpy as np
import pandas as pd
import scipy

from ...arrays import Floats
from ...errors import ModelError, Option
from ...families.gaussian import GaussianFamily
from .bounds import with_bounds
from .lines import COLUMNS, Lines, read_lines
from .paired import as_table
from .prediction import Predictors


def normal_table(
    linear: Predictors, kind: str, line: Lines | None, level: float | None
) -> pd.DataFrame:
    """One `kind` of forecast for some matches, with bounds at a `level`.

    Chances follow Student's t, and count the doubt about the expectation, as the prediction
    intervals of least squares do.
    """
    if kind in ("scores", "both_score"):
        raise ModelError(
            "normal scores give no chance of an exact score; forecast with ",
            Option("kind", "goals"),
            ", a total or a handicap",
        )
    if kind == "total" and line is None:
        raise ModelError("a total of normal scores has no usual line; pass ", Option("line"))
    family, index = cast(GaussianFamily, linear.fit.info.encoding.family), linear.index
    lines = read_lines(0.0 if line is None else line, index)
    axis = int(kind == "total")
    along, eta = family.axes[axis], linear.eta()
    is_expectation = kind in ("margin", "goals")

    def table_at(move: Floats | float, doubt: Floats | float = 0.0) -> pd.DataFrame:
        if kind == "goals":
            return pd.DataFrame(eta + move, index, COLUMNS[kind])
        mean = (eta + move) @ along
        if kind == "margin":
            return pd.DataFrame({"margin": mean}, index)
        deviation = np.sqrt(family.deviations[axis] ** 2 + doubt)
        cuts = _cuts(family, lines if axis else -lines, is_margin=not axis)
        above = scipy.special.stdtr(family.dof, (mean - cuts[1]) / deviation).mean(axis=0)
        below = scipy.special.stdtr(family.dof, (cuts[0] - mean) / deviation).mean(axis=0)
        can_push = cuts[1] > cuts[0]
        chances = np.column_stack([above, (1 - above - below).clip(0) * can_push.any(0), below])
        if kind not in ("total", "handicap"):
            return as_table(chances, kind, index, COLUMNS["outcomes"])
        table = pd.DataFrame(chances, index, COLUMNS[kind])
        is_on_grain = ~np.isnan(_steps(family, lines))
        return table if can_push.any() or is_on_grain.any() else table.drop(columns="push")

    covariance, estimate = linear.unseen_covariance(), linear.fit.estimate
    if not is_expectation and (gaussian := estimate.predictive() or estimate.evidence.posterior()):
        covariance = covariance + linear.covariance(gaussian)
    table = table_at(0.0, np.maximum(covariance @ along @ along, 0))
    return with_bounds(linear, table, table_at, "number" if is_expectation else "chance", level)


def _steps(family: GaussianFamily, lines: Floats) -> Floats:
    """How many grains each line is, or NaN where no result can land on it."""
    if not (grain := family.noise.grain):
        return np.full(lines.shape, np.nan)
    steps = np.round(lines / grain)
    return np.where(np.abs(lines / grain - steps) < 1e-6, steps, np.nan)


def _cuts(family: GaussianFamily, lines: Floats, *, is_margin: bool) -> Floats:
    """Where a normal value ends below each line and above it, as (below or above, half, row).

    A result is that value rounded to the grain, but a margin within the draws' band is zero. With
    whole points, a quarter line is half a stake on each neighbouring line.
    """
    grain, band = family.noise.grain, family.noise.draw_band
    is_quarter = (grain == 1) & (np.abs(lines) % 0.5 == 0.25)
    lines = lines + np.array([[-0.25], [0.25]]) * is_quarter
    cuts = np.array([lines, lines])
    if grain:
        steps = _steps(family, lines)
        between = np.floor(lines / grain) + 0.5
        cuts = grain * np.where(np.isnan(steps), between, [steps - 0.5, steps + 0.5])
    if not is_margin:
        return cuts
    side = np.where(cuts == 0, np.array([-1, 1])[:, None, None], np.sign(cuts))
    return side * np.where(np.abs(cuts) < grain, band, np.maximum(np.abs(cuts), band))
