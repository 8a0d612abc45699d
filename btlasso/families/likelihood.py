"""The compiled loops over the rows of a paired family.

A row's loss depends on its η and on at most two signed thresholds, a and b, which its level picks.
A family states that loss in two scalar kernels, `level` and `row`. The loops here call whichever
pair the class of their `Likelihood` names, so numba compiles and caches them for each family.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from numba.extending import overload

from ..arrays import Floats, Ints
from ..compiling import INNER, inner, kernel

# What a family works out once for all the rows of a level, such as e^(−a).
Shared: TypeAlias = tuple[float, float, float, float]
# The columns of `level_totals`: the derivatives in a, b, aa, ab and bb, and then the `Shared`.
BY_A, BY_B, BY_AA, _SHARED = 0, 1, 2, 5
N_COLUMNS = _SHARED + 4
N_KNOWN = 2 + 4  # the columns of `known`: a level's last a and b, and its `Shared` there


class Row(NamedTuple):
    """One row's loss, which is ``linear + log(factor)``, and its derivatives in η, a and b.

    Logarithms are the slowest step, and with the factor kept apart many rows can share one.
    """

    linear: float
    factor: float
    slope: tuple[float, float, float]
    with_eta: tuple[float, float, float]  # second derivatives: ηη, ηa and ηb
    without_eta: tuple[float, float, float]  # aa, ab and bb


class Likelihood(NamedTuple):
    """A family as kernels take it. Level k has a = sign[k, 0] β[slot[k, 0]], and b likewise.

    Each family has a subclass that sets `family`.
    """

    slot: Ints
    sign: Floats
    n_thresholds: int
    is_probit: bool

    @property
    def family(self) -> Any:
        """The class of the family."""
        raise NotImplementedError


def _level(likelihood: Any, level: int, a: float, b: float) -> Shared:
    return likelihood.family.level(likelihood.is_probit, level, len(likelihood.slot), a, b)


def _row(likelihood: Any, level: int, shared: Shared, eta: float) -> Row:
    return likelihood.family.row(likelihood.is_probit, level, shared, eta)


# `instance_class` is the class behind a named tuple's numba type. The overloads are not strict, as
# numba would then want the annotations on the lambdas too.
@overload(_level, jit_options=INNER, strict=False)
def _compile_level(likelihood: Any, level: Any, a: Any, b: Any) -> Callable[..., Shared]:
    own = likelihood.instance_class.family.level
    return lambda likelihood, level, a, b: own(
        likelihood.is_probit, level, len(likelihood.slot), a, b
    )


@overload(_row, jit_options=INNER, strict=False)
def _compile_row(likelihood: Any, level: Any, shared: Any, eta: Any) -> Callable[..., Row]:
    own = likelihood.instance_class.family.row
    return lambda likelihood, level, shared, eta: own(likelihood.is_probit, level, shared, eta)


@inner
def sum_by_level(
    likelihood: Likelihood,
    beta: Floats,
    level: Ints,
    weight: Floats,
    slope: Floats,
    curvature: Floats,
    level_totals: Floats,
) -> float:
    """The weighted loss, with its derivatives in the short form that the fused solvers take.

    `slope` holds η on entry and ∂/∂η on return. ``curvature[i]`` gets the row's second derivatives
    with η, and ``level_totals[k]`` the level's totals of the others.
    """
    slot, sign = likelihood.slot, likelihood.sign
    for k in range(len(level_totals)):
        shared = _level(likelihood, k, sign[k, 0] * beta[slot[k, 0]], sign[k, 1] * beta[slot[k, 1]])
        for c in range(N_COLUMNS):
            level_totals[k, c] = 0.0 if c < _SHARED else shared[c - _SHARED]

    # A run of rows with equal weights shares one logarithm. Its own sum also keeps rounding small.
    loss, run_weight, linear, product = 0.0, 0.0, 0.0, 1.0
    for i in range(len(level)):
        w, own = weight[i], level_totals[level[i]]
        shared = own[_SHARED], own[_SHARED + 1], own[_SHARED + 2], own[_SHARED + 3]
        row = _row(likelihood, int(level[i]), shared, slope[i])
        if w != run_weight or product > 1e50 or i % 128 == 0:
            loss += run_weight * (linear + math.log(product))
            run_weight, linear, product = w, 0.0, 1.0
        linear += row.linear
        product *= row.factor
        slope[i] = w * row.slope[0]
        own[BY_A] += w * row.slope[1]
        own[BY_B] += w * row.slope[2]
        for c in range(3):
            curvature[i, c] = w * row.with_eta[c]
            own[BY_AA + c] += w * row.without_eta[c]
    return loss + run_weight * (linear + math.log(product))


@kernel
def fill_rows(
    likelihood: Likelihood,
    known: Floats,
    observed: Floats,
    eta: Floats,
    linear: Floats,
    slope: Floats,
    curvature: Floats,
    factor: Floats,
) -> None:
    """Each row's `Row`, as arrays. `known` spares working out a level's `Shared` again."""
    n_predictors = eta.shape[1]
    for i in range(len(eta)):
        level = int(observed[i, 0])
        a = eta[i, 1] if n_predictors > 1 else 0.0
        b = eta[i, 2] if n_predictors > 2 else 0.0
        own = known[level]
        if a != own[0] or b != own[1]:
            own[0], own[1] = a, b
            own[2], own[3], own[4], own[5] = _level(likelihood, level, a, b)
        row = _row(likelihood, level, (own[2], own[3], own[4], own[5]), eta[i, 0])
        linear[i], factor[i] = row.linear, row.factor
        slope[i, 0], curvature[i, 0, 0] = row.slope[0], row.with_eta[0]
        if n_predictors > 1:
            slope[i, 1], curvature[i, 1, 1] = row.slope[1], row.without_eta[0]
            curvature[i, 0, 1] = curvature[i, 1, 0] = row.with_eta[1]
        if n_predictors > 2:
            slope[i, 2], curvature[i, 2, 2] = row.slope[2], row.without_eta[2]
            curvature[i, 0, 2] = curvature[i, 2, 0] = row.with_eta[2]
            curvature[i, 1, 2] = curvature[i, 2, 1] = row.without_eta[1]
