"""The compiled loops over the rows of a paired family.

A row's loss depends on its η and on at most two signed thresholds, a and b, which its level picks.
A family states that loss in two scalar kernels, `level` and `row`. The loops here call whichever
pair the class of their `Likelihood` names, so numba compiles and caches them for each family.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba.extending import overload

from ..arrays import Floats, Ints
from ..compiling import INNER, inner, kernel

# What a family works out once for all the rows of a level, such as e^(−a).
Shared: TypeAlias = tuple[float, float, float, float]
# The columns of `level_totals`: the derivatives in a, b, aa, ab and bb, and then the `Shared`.
BY_A, BY_B, BY_AA, _SHARED = 0, 1, 2, 5
N_COLUMNS = _SHARED + 4
N_KNOWN = 2 + 4  # the columns of `known`: a level's last a and b, and its `Shared` there
BATCH, ROW_SIZE = 128, 10  # rows; the numbers in a `Row`


class Row(NamedTuple):
    """One row's loss, and its derivatives in η, a and b."""

    loss: float
    slope: tuple[float, float, float]
    with_eta: tuple[float, float, float]  # second derivatives: ηη, ηa and ηb
    without_eta: tuple[float, float, float]  # aa, ab and bb


class Likelihood(NamedTuple):
    """A family as kernels take it. Level k has a = sign[k, 0] β[slot[k, 0]], and b likewise.

    Each family has a subclass that sets `family`.
    """

    slot: Ints
    sign: Floats
    is_probit: bool

    @property
    def family(self) -> Any:
        """The class of the family."""
        raise NotImplementedError


def _level(likelihood: Any, level: int, a: float, b: float) -> Shared:
    return likelihood.family.level(likelihood.is_probit, level, len(likelihood.slot), a, b)


def _row(likelihood: Any, is_probit: Any, level: int, shared: Shared, eta: float) -> Row:
    return likelihood.family.row(is_probit, level, shared, eta)


# `instance_class` is the class behind a named tuple's numba type. The overloads are not strict, as
# numba would then want the annotations on the lambdas too.
@overload(_level, jit_options=INNER, strict=False)
def _compile_level(likelihood: Any, level: Any, a: Any, b: Any) -> Callable[..., Shared]:
    own = likelihood.instance_class.family.level
    return lambda likelihood, level, a, b: own(
        likelihood.is_probit, level, len(likelihood.slot), a, b
    )


@overload(_row, jit_options=INNER, strict=False)
def _compile_row(
    likelihood: Any, is_probit: Any, level: Any, shared: Any, eta: Any
) -> Callable[..., Row]:
    own = likelihood.instance_class.family.row
    return lambda likelihood, is_probit, level, shared, eta: own(is_probit, level, shared, eta)


@inner
def start_levels(likelihood: Likelihood, beta: Floats, level_totals: Floats) -> None:
    """Set each level's totals to zero, and work out its `Shared`."""
    slot, sign = likelihood.slot, likelihood.sign
    for k in range(len(level_totals)):
        shared = _level(likelihood, k, sign[k, 0] * beta[slot[k, 0]], sign[k, 1] * beta[slot[k, 1]])
        for c in range(N_COLUMNS):
            level_totals[k, c] = 0.0 if c < _SHARED else shared[c - _SHARED]


@inner
def sum_rows(
    likelihood: Likelihood,
    level: int,
    rows: tuple[Any, Any],
    weight: Floats,
    derivatives: Floats,
    totals: Floats,
) -> float:
    """The weighted loss of ``range(*rows)``, which have one level, for the fused solvers.

    ``derivatives[:, i]`` starts with η on entry, and gets the row's derivatives in η, ηη, ηa and
    ηb. The others are added to the level's `totals`.
    """
    # Each link gets a loop of its own, since the probit's calls would slow the logit's down too.
    if likelihood.is_probit:
        return _sum_rows(likelihood, np.bool_(True), level, rows, weight, derivatives, totals)
    return _sum_rows(likelihood, np.bool_(False), level, rows, weight, derivatives, totals)


@inner
def _sum_rows(
    likelihood: Likelihood,
    is_probit: Any,
    level: int,
    rows: tuple[Any, Any],
    weight: Floats,
    derivatives: Floats,
    totals: Floats,
) -> float:
    shared = totals[_SHARED], totals[_SHARED + 1], totals[_SHARED + 2], totals[_SHARED + 3]
    loss = by_a = by_b = by_aa = by_ab = by_bb = 0.0
    for i in range(*rows):
        w, row = weight[i], _row(likelihood, is_probit, level, shared, derivatives[0, i])
        derivatives[0, i], derivatives[1, i] = w * row.slope[0], w * row.with_eta[0]
        derivatives[2, i], derivatives[3, i] = w * row.with_eta[1], w * row.with_eta[2]
        loss += w * row.loss
        by_a += w * row.slope[1]
        by_b += w * row.slope[2]
        by_aa += w * row.without_eta[0]
        by_ab += w * row.without_eta[1]
        by_bb += w * row.without_eta[2]
    for c, total in enumerate((by_a, by_b, by_aa, by_ab, by_bb)):
        totals[c] += total
    return loss


@kernel
def fill_rows(
    likelihood: Likelihood,
    known: Floats,
    batch: Floats,
    observed: Floats,
    eta: Floats,
    loss: Floats,
    slope: Floats,
    curvature: Floats,
) -> None:
    """Each row's `Row`, as arrays. `known` spares working out a level's `Shared` again.

    Rows pass through `batch`, whose fixed layout lets the costly loop be vectorised.
    """
    n_predictors = eta.shape[1]
    for low in range(0, len(eta), BATCH):
        n = min(BATCH, len(eta) - low)
        for r in range(n):
            i = np.uint64(low + r)
            level = int(observed[i, 0])
            a = eta[i, 1] if n_predictors > 1 else 0.0
            b = eta[i, 2] if n_predictors > 2 else 0.0
            own = known[level]
            if a != own[0] or b != own[1]:
                own[0], own[1] = a, b
                own[2], own[3], own[4], own[5] = _level(likelihood, level, a, b)
            _write(batch, r, (observed[i, 0], eta[i, 0], own[2], own[3], own[4], own[5]))
        if likelihood.is_probit:
            _fill_batch(likelihood, np.bool_(True), batch, n)
        else:
            _fill_batch(likelihood, np.bool_(False), batch, n)
        for r in range(n):
            i, found = np.uint64(low + r), batch[r::BATCH]
            loss[i], slope[i, 0], curvature[i, 0, 0] = found[0], found[1], found[4]
            if n_predictors > 1:
                slope[i, 1], curvature[i, 1, 1] = found[2], found[7]
                curvature[i, 0, 1] = curvature[i, 1, 0] = found[5]
            if n_predictors > 2:
                slope[i, 2], curvature[i, 2, 2] = found[3], found[9]
                curvature[i, 0, 2] = curvature[i, 2, 0] = found[6]
                curvature[i, 1, 2] = curvature[i, 2, 1] = found[8]


@inner
def _fill_batch(likelihood: Likelihood, is_probit: Any, batch: Floats, n: int) -> None:
    """Replace each row's level, η and `Shared` with the numbers of its `Row`."""
    for r in range(n):
        level, eta = np.int32(batch[r]), batch[r + BATCH]
        at = r + 2 * BATCH
        shared = batch[at], batch[at + BATCH], batch[at + 2 * BATCH], batch[at + 3 * BATCH]
        row = _row(likelihood, is_probit, int(level), shared, eta)
        _write(batch, r, (row.loss, *row.slope, *row.with_eta, *row.without_eta))


@inner
def _write(batch: Floats, r: int, numbers: tuple[float, ...]) -> None:
    for c in range(len(numbers)):
        batch[np.uint64(r + c * BATCH)] = numbers[c]
