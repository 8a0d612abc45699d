"""Compiled passes over the rows of a `SmoothProblem`, whose arrays give the arguments' names."""

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..compiling import kernel


@kernel
def mark_entries(column: Ints, is_marked: Bools, touches: Bools) -> None:
    """Set `touches` for the entries that hold a marked coefficient in any row."""
    for i in range(len(column)):
        for c in range(len(touches)):
            touches[c] |= is_marked[column[i, c]]


@kernel
def add_predictors(column: Ints, value: Floats, predictor: Ints, beta: Floats, eta: Floats) -> None:
    """Add the design times β to `eta`."""
    for i in range(len(column)):
        for c in range(len(predictor)):
            eta[i, predictor[c]] += value[i, c] * beta[column[i, c]]


@kernel
def add_gradient(
    column: Ints, value: Floats, predictor: Ints, weight: Floats, slope: Floats, gradient: Floats
) -> None:
    """Add the transposed design times the weighted slopes to `gradient`."""
    for i in range(len(column)):
        for c in range(len(predictor)):
            gradient[column[i, c]] += weight[i] * value[i, c] * slope[i, predictor[c]]


@kernel
def add_squares(column: Ints, value: Floats, weight: Floats, total: Floats) -> None:
    """Add each coefficient's weighted sum of squared values to `total`."""
    for i in range(len(column)):
        for c in range(column.shape[1]):
            total[column[i, c]] += weight[i] * value[i, c] * value[i, c]


@kernel
def fill_hessian(
    column: Ints,
    value: Floats,
    predictor: Ints,
    weight: Floats,
    curvature: Floats,
    one: Ints,
    other: Ints,
    precision: Floats,
    matrix: Floats,
) -> None:
    """Add the Hessian of the rows and the links to a matrix and its transpose, less the anchor."""
    size = len(matrix)
    # Each pair of entries goes to one side of the diagonal, and the transpose is added at the end.
    for i in range(len(column)):
        for a in range(len(predictor)):
            j, k = column[i, a], predictor[a]
            if j < size:
                scaled = weight[i] * value[i, a]
                matrix[j, j] += scaled * value[i, a] * curvature[i, k, k] / 2
                for b in range(a):
                    if column[i, b] < size:
                        second = curvature[i, k, predictor[b]]
                        matrix[j, column[i, b]] += scaled * value[i, b] * second
    for link in range(len(precision)):
        j, k = min(one[link], other[link]), max(one[link], other[link])
        matrix[j, j] += precision[link] / 2
        if k < size:
            matrix[k, k] += precision[link] / 2
            matrix[j, k] -= precision[link]
    for j in range(size):
        for k in range(j + 1):
            matrix[j, k] = matrix[k, j] = matrix[j, k] + matrix[k, j]


@kernel
def add_product(
    column: Ints,
    value: Floats,
    predictor: Ints,
    weight: Floats,
    curvature: Floats,
    one: Ints,
    other: Ints,
    precision: Floats,
    vector: Floats,
    product: Floats,
) -> None:
    """Add the Hessian of the rows and the links times a vector, without forming the Hessian."""
    last = curvature.shape[1] - 1
    if last == 0:
        for i in range(len(column)):
            move = 0.0
            for c in range(len(predictor)):
                move += value[i, c] * vector[column[i, c]]
            slope = weight[i] * curvature[i, 0, 0] * move
            for c in range(len(predictor)):
                product[column[i, c]] += value[i, c] * slope
    else:
        # Three predictors at a time, whose slopes then stay in registers.
        for k in range(0, last + 1, 3):
            second, third = min(k + 1, last), min(k + 2, last)
            for i in range(len(column)):
                in_first, in_second, in_third = 0.0, 0.0, 0.0
                for c in range(len(predictor)):
                    move = value[i, c] * vector[column[i, c]]
                    in_first += curvature[i, np.uint64(k), predictor[c]] * move
                    in_second += curvature[i, np.uint64(second), predictor[c]] * move
                    in_third += curvature[i, np.uint64(third), predictor[c]] * move
                for c in range(len(predictor)):
                    own = predictor[c]
                    if k <= own <= third:
                        slope = in_first if own == k else in_second if own == second else in_third
                        product[column[i, c]] += value[i, c] * weight[i] * slope
    for link in range(len(precision)):
        slope = precision[link] * (vector[one[link]] - vector[other[link]])
        product[one[link]] += slope
        product[other[link]] -= slope


@kernel
def add_variances(
    column: Ints, value: Floats, predictor: Ints, offset: Ints, covariance: Floats, variance: Floats
) -> None:
    """Add the variance of each row's predictors. Entry k ≤ j of line j is at ``offset[j] + k``."""
    for i in range(len(column)):
        for a in range(len(predictor)):
            total = 0.0
            for b in range(len(predictor)):
                if predictor[a] == predictor[b]:
                    j, k = max(column[i, a], column[i, b]), min(column[i, a], column[i, b])
                    total += value[i, b] * covariance[np.uint64(offset[j] + k)]
            variance[i, predictor[a]] += value[i, a] * total


@kernel
def add_block_products(
    starts: Ints, variable: Ints, values: Floats, matrix: Floats, image: Floats
) -> None:
    """Add `matrix` times each compressed sparse row to `image`, at that row's own entries."""
    for block in range(len(starts) - 1):
        for a in range(starts[block], starts[block + 1]):
            for b in range(starts[block], starts[block + 1]):
                image[a] += matrix[variable[a], variable[b]] * values[b]


@kernel
def rotate(pairs: Ints, values: Floats, out: Floats) -> None:
    """Write each pair of rows (a, b) to `out` as (a + b, a − b)/√2. A pair may come up twice."""
    n_pairs, width = pairs.shape[1], values.shape[1]
    by_row = values.strides[0] >= values.strides[1]  # the inner loop follows the memory
    for outer in range(n_pairs if by_row else width):
        for inner in range(width if by_row else n_pairs):
            pair, c = (outer, inner) if by_row else (inner, outer)
            j, k = pairs[0, pair], pairs[1, pair]
            one, other = values[j, c] * 0.5**0.5, values[k, c] * 0.5**0.5
            out[j, c], out[k, c] = one + other, one - other


@kernel
def add_link_slopes(one: Ints, other: Ints, slopes: Floats, gradient: Floats) -> None:
    """Add each link's row of slopes to the gradient at its one end, and take it from the other."""
    for link in range(len(one)):
        for c in range(slopes.shape[1]):
            gradient[one[link], c] += slopes[link, c]
            gradient[other[link], c] -= slopes[link, c]
