"""Covariance of unpenalised estimates, and degrees of freedom."""

import numpy as np
import scipy.linalg

from ..arrays import Floats
from ..solvers.hessian import Hessian, number_ties
from ..solvers.problem import FIXED, Problem, Rows
from .components import label_components
from .design import Design
from .encoding import Block, Encoding
from .sandwich import needs_sandwich, score_variance, unseen_weights

MAX_COEFFICIENTS_WITH_ERRORS = 5_000


def covariance(design: Design, beta: Floats) -> Floats:
    """The covariance of β, with no reference item.

    It is the inverse Hessian on the constraints, or a sandwich of it where there are subjects or
    importance weights.
    """
    hessian = Hessian(design.problem.unpenalised(), beta)
    matrix = _constrained_inverse(hessian.dense(), design.encoding, hessian)
    spread = _score_spread(design, beta, hessian)
    if spread is not None:
        matrix = matrix @ spread @ matrix
    return np.pad(matrix, (0, 1))[np.ix_(hessian.variable, hessian.variable)]


def count_free(encoding: Encoding, problem: Problem) -> int:
    """The distinct free coefficients, less the directions along which no η changes."""
    tie = problem.tie
    count = number_ties(tie)[1] - np.count_nonzero(tie[problem.ridge.sum_zero[:, 0]] != FIXED)
    for blocks in _complete_indicators(encoding):
        # Items that any of the blocks ties can only shift together, and not at all if one is fixed.
        size = blocks[0].stop - blocks[0].start
        ties = [np.where(tie[b.span] == FIXED, size, tie[b.span] - b.start) for b in blocks]
        joint = label_components(np.tile(np.arange(size), len(ties)), np.ravel(ties), size + 1)
        count -= joint.max()
        if blocks[0].term.sum_zero:  # the shift of a whole component has been taken off already
            count += np.count_nonzero(joint[encoding.component_edges[:-1]] != joint[size])
    return int(count)


def _complete_indicators(encoding: Encoding) -> list[list[Block]]:
    """The blocks of each categorical covariate whose centred indicators add up to zero."""
    by_covariate: dict[str, list[Block]] = {}
    for block in encoding.blocks:
        if block.scaling and len(block.scaling.labels) > 2 and block.scaling.centre.any():
            by_covariate.setdefault(block.source, []).append(block)
    return list(by_covariate.values())


def smoother_trace(design: Design, beta: Floats, lam: float) -> float:
    """The degrees of freedom of a fit with a squared penalty."""
    problem = design.piloted
    likelihood = Hessian(problem._replace(ridge=problem.ridge.removed()), beta).dense()
    return float(np.trace(np.linalg.solve(Hessian(problem, beta).dense(lam), likelihood)))


def _constrained_inverse(matrix: Floats, encoding: Encoding, hessian: Hessian) -> Floats:
    """The inverse of a Hessian among the values that are orthogonal to every redundancy."""
    directions = _redundancies(encoding, hessian.problem)
    constraints = np.zeros((hessian.size + 1, directions.shape[1]))
    np.add.at(constraints, hessian.variable, directions)
    # In units of the diagonal, no covariate's scale can upset the inversion.
    unit = 1 / np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1.0))
    basis = np.linalg.qr(unit[:, None] * constraints[:-1])[0]
    inverse = np.linalg.inv(
        matrix * np.outer(unit, unit) + basis @ basis.T + 1e-14 * np.eye(len(unit))
    )
    leak = inverse @ basis
    inverse -= leak @ np.linalg.solve(basis.T @ leak, leak.T)
    return inverse * np.outer(unit, unit)


def _redundancies(encoding: Encoding, problem: Problem) -> Floats:
    """Directions, as columns, along which no η changes, whatever the data.

    They are the shifts of a sum-zero block, and of all the centred indicators of a covariate.
    """
    directions = []
    for low, high in problem.ridge.sum_zero:
        directions.append(np.zeros(encoding.size))
        directions[-1][low:high] = 1.0
    indicators = []
    for blocks in _complete_indicators(encoding):
        size = blocks[0].stop - blocks[0].start
        indicators.append(np.zeros((size, encoding.size)))
        for block in blocks:
            assert block.scaling is not None
            indicators[-1][:, block.span] = block.scaling.scale * np.eye(size)
    matrix = np.vstack([np.zeros((0, encoding.size)), *directions, *indicators]).T
    if not matrix.size:
        return matrix
    untied = matrix - np.column_stack([problem.tied(direction) for direction in matrix.T])
    if indicators or untied.any():
        # Keep the combinations that the ties allow.
        values, vectors = np.linalg.eigh(untied.T @ untied)
        matrix = scipy.linalg.orth(matrix @ vectors[:, values < 1e-12], 1e-9)
    return matrix


def unseen_rows(design: Design, problem: Problem) -> Rows:
    """The rows of a design's problem under their `unseen_weights`, given that problem's ties."""
    variable, size = number_ties(problem.tie)
    rows, importance = problem.rows, design.data.importance(design.spec.half_life)
    variable = variable[rows.column]
    used = (rows.value != 0) & (variable < size)
    return rows.reweighted(unseen_weights(design.data, importance, design.row_of, variable, used))


def _score_spread(design: Design, beta: Floats, hessian: Hessian) -> Floats | None:
    """The variance of the score, from independent subjects or comparisons, plus the ridge."""
    problem, importance = hessian.problem, design.data.importance(design.spec.half_life)
    if not needs_sandwich(design.data, importance):
        return None
    rows, family = problem.rows, problem.family
    # Each row's score at unit weight, by variable.
    slopes = family.sign[rows.level] * family.threshold_slopes(beta, rows.eta(beta), rows.level)
    scores = rows._replace(
        column=hessian.variable[np.hstack([rows.column, family.slot[rows.level]])],
        value=np.hstack([rows.value * (hessian.local.slope / rows.weight)[:, None], slopes]),
    ).matrix(hessian.size + 1)
    seen = score_variance(design.data, importance, design.row_of, scores)[:-1, :-1]
    ridge = problem.ridge._replace(stiffness=np.zeros_like(problem.ridge.stiffness))
    unseen = problem._replace(rows=unseen_rows(design, problem), ridge=ridge)
    return seen + Hessian(unseen, beta).dense()
