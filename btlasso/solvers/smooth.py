"""The smooth part of the objective, likelihood plus ridge, and its derivatives."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..compiling import inlined, inner, kernel
from ..families.likelihood import BY_AA, N_COLUMNS, Likelihood, start_levels, sum_rows
from .flat import Flat, Ridge, Rows

# The rows of `Local.derivatives`. Those in η and each of the two thresholds follow.
_SLOPE, _CURVATURE, _MIXED = range(3)
_Span = tuple[int, int]  # where a run of rows starts and stops


class Local(NamedTuple):
    """The rows' derivatives at the last point evaluated, as `sum_rows` defines them."""

    derivatives: Floats
    level_totals: Floats
    row_variables: Ints  # scratch for one row
    row_values: Floats

    @classmethod
    def blank(cls, flat: Flat) -> "Local":
        """Room for a problem's derivatives."""
        n, width = flat.rows.column.shape
        level_totals = np.zeros((len(flat.likelihood.slot), N_COLUMNS))
        return cls(np.empty((4, n)), level_totals, np.empty(width, np.int64), np.empty(width))


@kernel
def evaluate(
    rows: Rows, likelihood: Likelihood, ridge: Ridge, beta: Floats, local: Local, gradient: Floats
) -> tuple[float, float]:
    """Fill `local` and `gradient`. Return the loss, and the loss with the ridge."""
    derivatives, totals = local.derivatives, local.level_totals
    of_ridge = apply_ridge(ridge, beta, gradient)
    loss = rows.constant + _add_image(rows.hessian, beta, gradient) / 2
    for j in range(len(rows.linear)):
        loss += rows.linear[j] * beta[j]
        gradient[j] += rows.linear[j]
    start_levels(likelihood, beta, totals)
    for run in range(len(rows.level)):
        k, span = rows.level[run], (rows.start[run], rows.start[run + 1])
        _fill_eta(rows, span, beta, derivatives[_SLOPE])
        loss += sum_rows(likelihood, k, span, rows.weight, derivatives, totals[k])
        _add_gradient(rows, span, derivatives[_SLOPE], gradient)
    for k in range(len(totals)):
        for side in range(2):
            gradient[likelihood.slot[k, side]] += likelihood.sign[k, side] * totals[k, side]
    return loss, loss + of_ridge


@inlined
def _fill_eta(rows: Rows, span: _Span, beta: Floats, eta: Floats) -> None:
    """Set a run's entries of `eta` to its design times `beta`."""
    column, value = rows.column, rows.value
    if len(rows.alike):
        for i in range(*span):
            eta[i] = 0.0
        for c in range(column.shape[1]):
            own = beta[column[span[0], c]]
            for i in range(*span):
                eta[i] += rows.alike[c, i] * own
    else:
        for i in range(*span):
            total = 0.0
            for c in range(column.shape[1]):
                total += value[i, c] * beta[column[i, c]]
            eta[i] = total


@inlined
def _add_gradient(rows: Rows, span: _Span, slope: Floats, gradient: Floats) -> None:
    """Add a run's transposed design times its slopes to `gradient`."""
    column, value = rows.column, rows.value
    if len(rows.alike):
        for c in range(column.shape[1]):
            total = 0.0
            for i in range(*span):
                total += rows.alike[c, i] * slope[i]
            gradient[column[span[0], c]] += total
    else:
        for i in range(*span):
            own = slope[i]
            for c in range(column.shape[1]):
                gradient[column[i, c]] += value[i, c] * own


@inner
def _add_image(hessian: Floats, vector: Floats, out: Floats) -> float:
    """Add a dense Hessian times a vector to `out`, and return that times the vector again."""
    total = 0.0
    for j in range(len(hessian)):
        image = 0.0
        for k in range(len(hessian)):
            image += hessian[j, k] * vector[k]
        out[j] += image
        total += image * vector[j]
    return total


@inner
def apply_ridge(ridge: Ridge, vector: Floats, out: Floats) -> float:
    """Set `out` to the ridge's gradient at `vector`, and return its value there."""
    twice = 0.0
    for j in range(len(vector)):
        out[j] = ridge.strength[j] * vector[j]
        twice += out[j] * vector[j]
    for s in range(len(ridge.sum_precision)):
        total = 0.0
        for j in range(ridge.sum_zero[s, 0], ridge.sum_zero[s, 1]):
            total += vector[j]
        for j in range(ridge.sum_zero[s, 0], ridge.sum_zero[s, 1]):
            out[j] += ridge.sum_precision[s] * total
        twice += ridge.sum_precision[s] * total * total
    for link in range(len(ridge.link_start) - 1):
        gap = 0.0
        for entry in range(ridge.link_start[link], ridge.link_start[link + 1]):
            gap += ridge.link_value[entry] * vector[ridge.link_column[entry]]
        for entry in range(ridge.link_start[link], ridge.link_start[link + 1]):
            out[ridge.link_column[entry]] += ridge.link_value[entry] * gap
        twice += gap * gap
    return twice / 2


@kernel
def diagonal(rows: Rows, likelihood: Likelihood, ridge: Ridge, local: Local, out: Floats) -> None:
    """The Hessian's diagonal, kept positive, without the sum-zero terms."""
    for j in range(len(out)):
        out[j] = ridge.strength[j] + 1e-100
    for j in range(len(rows.hessian)):
        out[j] += rows.hessian[j, j]
    for entry in range(len(ridge.link_value)):
        out[ridge.link_column[entry]] += ridge.link_value[entry] * ridge.link_value[entry]
    for i in range(len(rows.weight)):
        curvature = local.derivatives[_CURVATURE, i]
        for c in range(rows.column.shape[1]):
            out[rows.column[i, c]] += curvature * rows.value[i, c] * rows.value[i, c]
    for k in range(len(likelihood.slot)):
        for side in range(2):
            out[likelihood.slot[k, side]] += (
                abs(likelihood.sign[k, side]) * local.level_totals[k, BY_AA + 2 * side]
            )


@kernel
def multiply(
    rows: Rows, likelihood: Likelihood, ridge: Ridge, local: Local, vector: Floats, out: Floats
) -> None:
    """The Hessian times a vector, without forming the Hessian."""
    column, value, derivatives = rows.column, rows.value, local.derivatives
    slot, sign = likelihood.slot, likelihood.sign
    apply_ridge(ridge, vector, out)
    _add_image(rows.hessian, vector, out)
    for run in range(len(rows.level)):
        k, by_a, by_b = rows.level[run], 0.0, 0.0
        a, b = sign[k, 0] * vector[slot[k, 0]], sign[k, 1] * vector[slot[k, 1]]
        for i in range(rows.start[run], rows.start[run + 1]):
            eta, with_a, with_b = 0.0, derivatives[_MIXED, i], derivatives[_MIXED + 1, i]
            for c in range(column.shape[1]):
                eta += value[i, c] * vector[column[i, c]]
            slope = derivatives[_CURVATURE, i] * eta + with_a * a + with_b * b
            for c in range(column.shape[1]):
                out[column[i, c]] += value[i, c] * slope
            by_a, by_b = by_a + with_a * eta, by_b + with_b * eta
        out[slot[k, 0]] += sign[k, 0] * by_a
        out[slot[k, 1]] += sign[k, 1] * by_b
    for k in range(len(slot)):
        for one in range(2):
            for other in range(2):
                second = sign[k, one] * sign[k, other] * local.level_totals[k, BY_AA + one + other]
                out[slot[k, one]] += second * vector[slot[k, other]]


@inner
def assemble(
    rows: Rows, likelihood: Likelihood, local: Local, variable: Ints, size: int, matrix: Floats
) -> None:
    """The likelihood's Hessian in `size` variables, as the lower triangle of a flat matrix.

    Coefficient j equals variable ``variable[j]``, or zero if that is `size`.
    """
    slot, sign = likelihood.slot, likelihood.sign
    for a in range(size * size):
        matrix[a] = 0.0

    # Each pair of a row's entries is added on either side of the diagonal, whichever comes first.
    for run in range(len(rows.level)):
        k, span = rows.level[run], (rows.start[run], rows.start[run + 1])
        upper, lower = variable[slot[k, 0]], variable[slot[k, 1]]
        signs = sign[k, 0] * (upper < size), sign[k, 1] * (lower < size)
        thresholds = min(upper, size - 1), min(lower, size - 1)
        if len(rows.alike):
            _add_alike_rows(rows, span, local, variable, size, thresholds, signs, matrix)
        else:
            _add_each_row(rows, span, local, variable, size, thresholds, signs, matrix)
    for a in range(size):
        for b in range(a + 1):
            matrix[np.uint64(a * size + b)] += matrix[np.uint64(b * size + a)]
    for j in range(len(rows.hessian)):
        for other in range(len(rows.hessian)):
            if variable[other] <= variable[j] < size:
                matrix[variable[j] * size + variable[other]] += rows.hessian[j, other]

    for k in range(len(slot)):
        for side in range(2):
            for other in range(2):
                a, b = variable[slot[k, side]], variable[slot[k, other]]
                if b <= a < size:
                    second = local.level_totals[k, BY_AA + side + other]
                    matrix[a * size + b] += sign[k, side] * sign[k, other] * second


@inlined
def _add_each_row(
    rows: Rows,
    span: _Span,
    local: Local,
    variable: Ints,
    size: int,
    thresholds: tuple[int, int],
    signs: tuple[float, float],
    matrix: Floats,
) -> None:
    column, value, derivatives = rows.column, rows.value, local.derivatives
    where, amount, one = local.row_variables, local.row_values, np.uint64(1)
    for i in range(*span):
        with_upper = signs[0] * derivatives[_MIXED, i]
        with_lower = signs[1] * derivatives[_MIXED + 1, i]
        used, previous = np.uint64(0), size
        for c in range(column.shape[1]):  # entries that are held at zero are dropped
            v = variable[column[i, c]]
            if v == previous and v < size:  # the two sides are fused
                amount[used - one] += value[i, c]
            elif v < size:
                where[used], amount[used] = v, value[i, c]
                used += one
            previous = v
        for a in range(used):
            line, scaled = where[a] * size, derivatives[_CURVATURE, i] * amount[a]
            matrix[np.uint64(line + thresholds[0])] += with_upper * amount[a]
            matrix[np.uint64(line + thresholds[1])] += with_lower * amount[a]
            matrix[np.uint64(line + where[a])] += scaled * amount[a] / 2
            for b in range(a):
                matrix[np.uint64(line + where[b])] += scaled * amount[b]


@inlined
def _add_alike_rows(
    rows: Rows,
    span: _Span,
    local: Local,
    variable: Ints,
    size: int,
    thresholds: tuple[int, int],
    signs: tuple[float, float],
    matrix: Floats,
) -> None:
    """Sum over a run's rows first, which is vectorised, and then write each sum once."""
    column, alike, derivatives = rows.column[span[0]], rows.alike, local.derivatives
    for a in range(len(column)):
        line = variable[column[a]] * size
        if line == size * size:
            continue
        for side in range(2):
            total = 0.0
            for i in range(*span):
                total += derivatives[_MIXED + side, i] * alike[a, i]
            matrix[line + thresholds[side]] += signs[side] * total
        for b in range(a + 1):
            if variable[column[b]] < size:
                total = 0.0
                for i in range(*span):
                    total += derivatives[_CURVATURE, i] * alike[a, i] * alike[b, i]
                matrix[line + variable[column[b]]] += total / 2 if a == b else total
