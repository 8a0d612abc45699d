"""Results that are numbers: goals or a proxy for them, and margins with their unit and grain."""

from dataclasses import replace

import numpy as np

from .. import defaults
from ..arrays import Floats
from ..data import Comparisons
from ..data.usable import Usable
from ..errors import DataError, Option
from ..families import MOST_GOALS, Family
from ..families.gaussian import Noise
from .goal_terms import NORMAL_SCORES
from .spec import Spec

_FINEST_GRAIN = 1e-4  # of the unit; a finer one changes no forecast
_ROUNDING = 1e-6  # of the grain
_UNITS = 1e-15, 1e15  # beyond them, variances could leave the range of single precision


def with_margins(data: Comparisons) -> Comparisons:
    """The data for a model of margins, in which a row without one has no outcome."""
    if data.margin is None:
        raise DataError(
            "a normal model needs the size of each win; read the data with ",
            Option("margin"),
            " or ",
            Option("scores"),
        )
    return replace(data, outcome=np.where(np.isnan(data.margin), -1, data.outcome))


def measures(family: Family, data: Comparisons) -> Floats:
    """Both scores or the margin, as (row, predictor)."""
    values = data.scores if family.reads_scores else data.margin
    assert values is not None
    return np.ascontiguousarray(values.reshape(len(data), -1), float)


def first_noise(family: Family, data: Comparisons, weight: Floats) -> Noise:
    """The results' unit and grain, with the deviations of a model that explains nothing."""
    values, what = measures(family, data), "scores" if family.reads_scores else "margins"
    centre = float(np.average(values.mean(axis=1), weights=weight)) if family.reads_scores else 0.0
    if not (np.ptp(values) if family.reads_scores else values.any()):
        raise DataError(f"all {what} are {values[0, 0]:g}, so there is nothing to fit")
    with np.errstate(over="ignore"):
        unit = float(np.sqrt(np.average(np.square(values - centre).mean(axis=1), weights=weight)))
    if not _UNITS[0] < unit < _UNITS[1]:
        raise DataError(
            f"the {what} must be of a size from {_UNITS[0]:g} to {_UNITS[1]:g}; give them in "
            "another unit"
        )
    deviations = (unit * family.n_rates**0.5,) * family.n_rates
    return Noise(deviations, unit=unit, centre=centre, grain=_grain(values, unit))


def _grain(values: Floats, unit: float) -> float:
    """The greatest common divisor by Euclid's algorithm, or 0 if the values have none."""
    sizes = np.unique(np.abs(values))
    sizes = sizes[sizes > 1e-9 * unit]
    grain = sizes[0]
    while grain >= _FINEST_GRAIN * unit:
        multiples = np.round(sizes / grain)
        left = np.abs(sizes / grain - multiples)
        if not (is_off := left > _ROUNDING * np.maximum(multiples, 1) ** 0.5).any():
            return float(f"{sizes[-1] / multiples[-1]:.12g}")
        grain *= left[is_off.argmax()]
    return 0.0


def goals_per_proxy(spec: Spec, usable: Usable) -> float:
    """The goals that a unit of the proxy is worth; under drift, in the latest matches."""
    data, weight = usable.data, usable.weight
    if spec.drifts and data.time is not None:
        order = np.argsort(data.time)[::-1]
        n_matches = defaults.RECENT_MATCHES * len(data.items) // 2
        recent = order[: np.searchsorted(weight[order].cumsum(), n_matches) + 1]
        weight = weight * (data.time >= data.time[recent].min())
    counts = goal_counts(data, None), goal_counts(data, spec.proxy)
    # Half a goal keeps the ratio finite before anyone has scored.
    goals, tries = (weight @ count.sum(axis=1) + weight.mean() / 2 for count in counts)
    return float(goals / tries)


def goal_counts(data: Comparisons, proxy: str | None) -> Floats:
    """Both sides' goals, or their values of a proxy for goals, which need not be whole."""
    values, what, whole = data.scores, "the score", "" if proxy else "whole "
    if proxy:
        covariate = data.covariates[proxy]
        if covariate.second is None or covariate.labels is not None:
            raise DataError(f"proxy {proxy!r} must be a count for each side, read from two columns")
        values, what = np.column_stack(covariate.sides), repr(proxy)
    assert values is not None
    invalid = (values < 0) | (values > MOST_GOALS) | ((values != np.round(values)) & (not proxy))
    if invalid.any():
        row, side = np.argwhere(invalid)[0]
        raise DataError(
            f"a goal model needs {whole}numbers from 0 to {MOST_GOALS}, but {what} is "
            f"{values[row, side]:g} in row {data.index[row]}; correct it, or fit ",
            NORMAL_SCORES,
            ", which takes any scores",
        )
    return np.ascontiguousarray(values, float)
