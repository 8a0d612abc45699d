"""From a model and data to a checked `Design`."""

import math

import numpy as np

from ..arrays import Bools, Floats, Ints, sum_by
from ..data import Comparisons
from ..errors import DataError, counted, listing
from ..parallel import one_blas_thread
from ..solvers.problem import FIXED, Penalty, Problem, Rows, Solution
from . import notes as say
from .checks import (
    DEFAULT_RIDGE,
    WEAK_PRIOR,
    check_identified,
    check_order,
    find_absorbed,
    find_unbounded,
    name_coefficients,
)
from .design import Design, solve_unpenalised, start_thresholds
from .encoding import Encoding, encode
from .penalties import build_penalty, build_ridge, tie_all, tie_groups
from .spec import Spec


@one_blas_thread()
def prepare(
    spec: Spec, given: Comparisons, *, penalised: bool, groups_of: Floats | None = None
) -> Design:
    """Encode the usable rows, check that they support the model, and choose the ridge.

    With ``penalised=False`` every coefficient is free, or tied to its group in `groups_of`.
    """
    used, data, weight, notes = _usable_rows(spec, given)
    check_order(spec, data)
    encoding, position = encode(spec, data, weight)
    rows, row_of = _build_rows(encoding, data, position, weight)

    size = encoding.size
    magnitude = _magnitudes(encoding, spec, rows)
    information = magnitude**2 * weight.sum() / (2 * len(encoding.items))
    ridge = build_ridge(encoding, DEFAULT_RIDGE if spec.ridge is None else spec.ridge, information)
    penalty = build_penalty(spec, encoding) if penalised else Penalty.none(size)
    tie = tie_groups(encoding, groups_of)
    problem = Problem(rows, encoding.family, penalty, ridge, tie, np.maximum(magnitude, 1.0))
    problem, start = start_thresholds(problem, np.zeros(size))

    limit = problem.unpenalised()
    if penalised:
        n = encoding.family.n_thresholds
        limit = limit._replace(tie=np.concatenate([problem.tie[:n], tie_all(encoding)[n:]]))
    check_identified(encoding, limit)
    if penalised and (absorbed := find_absorbed(encoding, limit)):
        for block in absorbed:  # else a λ as small as the ridge would share the effect out
            rows.value[(block.start <= rows.column) & (rows.column < block.stop)] = 0.0
            problem.tie[block.span] = FIXED
        notes += say.about_absorbed(absorbed)
    base = solve_unpenalised(encoding, limit, start)
    unbounded: tuple[str, ...] = ()
    if spec.ridge is None:
        base, unbounded = _bound(encoding, limit, base, start, penalised)
    notes += say.about_mirrors(data) + say.about_fit(encoding, limit, unbounded)
    return Design(
        spec, encoding, given, used, data, row_of, problem, limit, base, tuple(notes), unbounded
    )


def _usable_rows(spec: Spec, data: Comparisons) -> tuple[Bools, Comparisons, Floats, list[str]]:
    """Which rows the model can use, those rows, their weights, and notes on the others."""
    if not isinstance(data, Comparisons):
        raise DataError(
            f"a model is fitted to Comparisons, not to a {type(data).__name__}; "
            "build them first, such as with Comparisons.from_matches"
        )
    complete = data.complete(spec.covariates, time=spec.half_life is not None)
    notes = say.about_missing(data, complete, spec.covariates)
    if not complete.any():
        needs = listing(["an outcome", *map(repr, spec.covariates)])
        raise DataError(f"no row has all that the model needs ({needs}); check the missing values")
    if not complete.all():
        data = data[complete]
    weight = data.weights(spec.half_life)
    if not weight.all():
        if not weight.any():
            raise DataError("every row has a count or weight of zero")
        notes.append(f"Left out {counted((weight == 0).sum(), 'row')} with a weight of zero.")
        complete[complete] = weight > 0
        data = data[weight > 0]
        weight = data.weights(spec.half_life)  # the latest row may have gone
    return complete, data, weight, notes


def _build_rows(
    encoding: Encoding, data: Comparisons, position: Ints, weight: Floats
) -> tuple[Rows, Ints]:
    """The design's rows. Without covariates, repeats of a pairing and its result share one."""
    row_of = np.arange(len(data), dtype=np.int32)
    keys: list[tuple[Ints | Bools, int]]
    keys = [(data.second, len(data.items)), (data.outcome, len(data.levels))]
    keys += [] if data.neutral is None else [(data.neutral, 2)]
    n_cells = len(data.items) * math.prod(size for _, size in keys)
    if n_cells <= min(32 * len(data), 2**25) and not any(b.scaling for b in encoding.blocks):
        cell = data.first.astype(np.intp)
        for key, size in keys:  # in place, since fresh memory is the main cost on millions of rows
            cell *= size
            cell += key
        weight, table = sum_by(cell, weight, n_cells), np.empty(n_cells, np.int32)
        table[cell] = row_of
        filled = np.flatnonzero(weight)
        data, weight = data[table[filled]], weight[filled]
        table[filled] = np.arange(len(filled))
        table.take(cell, out=row_of, mode="clip")
    level = encoding.family.merge_levels(data.outcome, len(data.levels))
    column, value = encoding.entries(data, position)
    return Rows(column, value, level.astype(np.uint32), np.array(weight, float)), row_of


def _magnitudes(encoding: Encoding, spec: Spec, rows: Rows) -> Floats:
    """The typical size of the values that multiply each coefficient."""
    magnitude, at = np.ones(encoding.size), 0
    for block in () if spec.scale else encoding.blocks:
        if block.scaling:
            values = rows.value[:, at : at + block.term.width]
            magnitude[block.span] = np.sqrt(np.mean(values**2)) or 1.0
        at += block.term.width
    return magnitude


def _bound(
    encoding: Encoding, limit: Problem, base: Solution, start: Floats, penalised: bool
) -> tuple[Solution, tuple[str, ...]]:
    """Where the data leaves estimates unbounded, raise the ridge in place and fit again."""
    marked = find_unbounded(encoding, limit, base.beta[0]) & (limit.tie != FIXED)
    if not marked.any():
        return base, ()
    for block in encoding.blocks:
        # No penalty holds the common value of a block that is only fused.
        if not (penalised and block.term.penalised) or marked[block.span].any():
            limit.ridge.strength[block.span] = WEAK_PRIOR
    names = name_coefficients(encoding, marked, limit.tie)
    return solve_unpenalised(encoding, limit, start), names
