"""The covariance of a large problem, with the correlations between its items.

An item varies given all the others, which its own block of the Hessian gives exactly, and with
them. That second part is the variance of its conditional mean. It is solved for along the shared
coefficients and along the directions that the data holds least, such as the gap between two
regions, and the little that is left is averaged over random draws (Hutch++: Meyer, Musco, Musco and
Woodruff 2021). Walks move together only slowly, so several dates can share a *cell* for this.

That split overstates the variance of a sum of partners, so line-ups keep the draws whole.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from ..arrays import Floats, Ints, sum_by
from ..choices import SEED
from ..compiling import kernel
from ..problem.chain import Chain
from ..problem.prior import rotated
from ..problem.smooth import SHARED, SmoothProblem, as_sparse
from ..solvers.conjugate import conjugate_gradients
from .gaussian import RIDGE_SHARE, SMALL_RIDGE, FromCovariance
from .itemwise import ItemwiseHessian

_MOST_SHARED = 40
# The number of weak directions, and of draws: as many as make so many entries, within these bounds.
_ENTRIES, _FEWEST_COLUMNS, _MOST_COLUMNS = 400_000, 12, 48
_MORE_WHOLE = 3  # whole draws are noisier, so there are so many times more
_ALL_DIRECTIONS = 200  # with up to so many cells, nothing is drawn
# Rows are taken in parts, as each needs room for all columns: so many parts, but none smaller.
_N_PARTS, _SMALLEST_PART = 32, 2**16
_SMALLEST_OF_CONTESTS = 2**13  # every product passes over these, so their room should be reused
_ACCURACY = 0.03  # of a solve, in any one direction


def covariance_of_many(
    problem: SmoothProblem, curvature: Floats, precision: Floats, gradients: Floats
) -> FromCovariance:
    """H⁻¹, plus the square of H⁻¹ times the columns of `gradients`."""
    fine, pairs = ItemwiseHessian(problem, curvature, precision), problem.rotated_pairs
    coarse = _in_cells(fine, pairs) if len(fine.layout.steps) else fine
    cell = np.arange(problem.size) if coarse is fine else coarse.problem.variable
    system = _GivenShared(coarse)
    gradients = csr_array((np.ones(len(cell)), (cell, np.arange(len(cell))))) @ rotated(
        gradients, pairs
    )
    shared, moved = _along_shared(system, gradients)
    factor = np.hstack([shared, moved, _conditional_means(system)])

    is_own = diags_array(~np.isin(cell, system.shared) * 1.0)
    local = is_own @ fine.covariance @ is_own
    if problem.has_partners:  # all that the factor lacks is how a walk moves within a cell
        of_cell = system.blocks.covariance.diagonal()[cell]
        local = diags_array(np.maximum(local.diagonal() - of_cell, 0))
    return FromCovariance(csr_array(local), rotated(factor, cell[pairs]), cell)


def shared_variables(problem: SmoothProblem) -> Ints:
    """Those whose covariance with all others is solved for."""
    shared, prior = np.flatnonzero(problem.item[:-1] == SHARED), problem.prior
    if len(shared) > _MOST_SHARED:  # such as hundreds of judges, who then count as items
        shared = np.setdiff1d(shared, prior.one[prior.is_learnt])
    # Beside such judges, a few items vary together too closely to be taken one by one.
    of_items = np.flatnonzero(problem.item != SHARED)
    if len(of_items) <= _MOST_SHARED and not problem.is_knot.any():
        return np.union1d(shared, of_items)
    return shared


def _in_cells(system: ItemwiseHessian, pairs: Ints) -> ItemwiseHessian:
    """The Hessian with a variable for each cell.

    Within a cell, a walk moves by at most half the error with which the cell's rows measure it.
    """
    problem, steps = system.problem, system.layout.steps
    problem = replace(problem, variable=np.arange(problem.size))
    prior, every = problem.prior, np.arange(problem.size)
    movement = sum_by(prior.one[steps], 1 / system.precision[steps], problem.size)
    curvature = np.abs(problem.own_curvature(system.curvature)[:, 0, 0])
    information = problem.squares(problem.weight * curvature) + 1e-9
    starts = movement == 0
    walk = starts.cumsum() - 1
    ratio = np.sqrt((sum_by(walk, movement) + 1e-12) / sum_by(walk, information))[walk]
    progress = (movement / ratio + np.minimum(information * ratio, 1)).cumsum()
    starts[1:] |= np.diff(np.floor(progress - progress[starts][walk])) > 0
    starts[pairs] = starts[pairs].any(axis=0)

    tie = np.maximum.accumulate(every * starts)
    tie[-1] = -1
    coarse = problem.tied(tie)
    cell, precision = coarse.variable, system.precision[tie[prior.one] != tie[prior.other]]
    place = sum_by(cell, information * movement.cumsum()) / sum_by(cell, information)
    precision[coarse.steps] = (
        1 / (place[coarse.prior.one] - place[coarse.prior.other])[coarse.steps]
    )
    return ItemwiseHessian(coarse, system.curvature, precision)


class _GivenShared:
    """The Hessian for many columns at once, solved with the shared coefficients held."""

    def __init__(self, blocks: ItemwiseHessian) -> None:
        self.blocks, self.problem = blocks, blocks.problem
        problem, prior = self.problem, self.problem.prior
        self.shared = shared_variables(problem)
        links = prior._replace(opponents=None).matrix(problem.size)
        plain = links.T @ diags_array(prior.plain_part(blocks.precision)) @ links
        self.matrix = csr_array(plain + diags_array(problem.ridge))
        self.roots = list(_roots(problem, blocks.curvature))
        # Their product would link every two entrants of a contest, or players of a match.
        self.keeps_roots = bool(problem.chain) or problem.has_partners or _fill_up(self.roots)
        if not self.keeps_roots:
            for root in self.roots:
                self.matrix += root.matrix.T.tocsr() @ root.matrix

    def multiply(self, columns: Floats) -> Floats:
        product, matrix = np.zeros(columns.shape), self.matrix
        columns = np.ascontiguousarray(columns)
        _add_product(matrix.indptr, matrix.indices, matrix.data, columns, product)
        if self.keeps_roots:
            for root in self.roots:
                product += root.transposed(root.times(columns))
        self.problem.prior.add_leaning(self.blocks.precision, columns, product)
        return product

    def within_items(self, columns: Floats) -> Floats:
        answer = self.blocks.solve_roughly(columns)
        answer[self.shared] = 0.0
        return answer

    def solve(self, columns: Floats, accuracy: float) -> Floats:
        return conjugate_gradients(
            self.multiply, self._precondition, columns, accuracy, self.blocks.factorise_chain
        )

    def _precondition(self, columns: Floats) -> Floats:
        columns = columns.copy()
        columns[self.shared] = 0.0
        answer = self.blocks.precondition(columns)
        answer[self.shared] = 0.0
        return answer

    def random_scores(self, n_columns: int, rng: np.random.Generator) -> Floats:
        """Columns whose covariance is the Hessian."""
        problem, precision = self.problem, self.blocks.precision

        def signs(n_rows: int) -> Floats:
            return (2 * rng.integers(2, size=(n_rows, n_columns), dtype=np.int8) - 1).astype(float)

        scores = np.zeros((problem.size, n_columns))
        for root in self.roots:
            scores += root.transposed(signs(root.matrix.shape[0]))
        slopes = np.sqrt(precision)[:, None] * signs(len(precision))
        scores += problem.prior.gather(slopes, problem.size)
        return scores + np.sqrt(problem.ridge)[:, None] * signs(problem.size)


class _Root(NamedTuple):
    """R, with RᵀR the Hessian of some rows. For contests it is `scale` × J × `matrix`."""

    matrix: csr_array
    chain: Chain | None = None
    scale: Floats | float = 1.0

    def times(self, columns: Floats) -> Floats:
        moves = self.matrix @ columns
        return self.scale * self.chain.of_odds(moves) if self.chain else moves

    def transposed(self, rows: Floats) -> Floats:
        return self.matrix.T @ (self.chain.of_entrants(self.scale * rows) if self.chain else rows)


def _roots(problem: SmoothProblem, curvature: Floats) -> Iterator[_Root]:
    n_rows, chain = len(curvature), problem.chain
    smallest = _SMALLEST_OF_CONTESTS if chain else _SMALLEST_PART
    starts = np.arange(0, n_rows, max(n_rows // _N_PARTS // 4 * 4, smallest))
    if chain:
        starts = np.unique(np.searchsorted(contest := chain.contest, contest[starts]))
    for low, high in pairwise([*starts, n_rows]):
        column, value = problem.column[low:high], problem.value[low:high]
        weighted = curvature[low:high] * problem.weight[low:high, None, None]
        if chain:
            scale = np.sqrt(np.maximum(weighted[:, 0], 0))
            design = as_sparse(column, value, problem.size)
            yield _Root(design, chain.take(np.arange(low, high)), scale)
        else:
            values, vectors = np.linalg.eigh(weighted)
            roots = vectors * np.sqrt(np.maximum(values, 0))[:, None]  # (row, predictor, part)
            entries = value[:, None] * roots[:, problem.predictor].swapaxes(1, 2)
            matrix = as_sparse(column.repeat(roots.shape[2], axis=0), entries, problem.size)
            matrix.eliminate_zeros()
            yield _Root(matrix.copy())  # which frees the zeros' room


def _fill_up(roots: list[_Root]) -> bool:
    """Whether the Hessian of many rows takes more room than its roots, as with many effects."""
    first = roots[0].matrix
    if len(roots) == 1 or first.shape[1] ** 2 < len(roots) * first.nnz:
        return False
    off_diagonal = (first.T.tocsr() @ first).nnz - first.shape[1]
    return bool(off_diagonal > 1.5 * first.nnz)


def _along_shared(system: _GivenShared, gradients: Floats) -> tuple[Floats, Floats]:
    """A factor of the variance that the shared coefficients explain, and H⁻¹ times `gradients`."""
    shared, size = system.shared, system.problem.size
    unit = np.zeros((size, len(shared)))
    unit[shared, np.arange(len(shared))] = 1.0
    solved = system.solve(np.hstack([system.multiply(unit), gradients]), 1e-4)
    response, moved = unit - solved[:, : len(shared)], solved[:, len(shared) :]
    values, vectors = np.linalg.eigh(response.T @ system.multiply(response))
    # What only the small ridge holds, as the sum of a covariate's indicators, is no error.
    ridge = np.minimum(system.problem.ridge[shared] @ vectors**2, SMALL_RIDGE)
    is_held = ridge < RIDGE_SHARE * values
    factor = response @ (vectors[:, is_held] / np.sqrt(values[is_held]))
    return factor, moved + factor @ (factor.T @ gradients)


def _conditional_means(system: _GivenShared) -> Floats:
    """A factor of the covariance of each item's mean given the others and the shared ones."""
    size = system.problem.size
    if size <= _ALL_DIRECTIONS:
        factor = _orthonormal(system, system.within_items(np.eye(size)))
    else:
        factor = _weak_and_random(system, np.random.default_rng(SEED))
    means = factor - system.within_items(system.multiply(factor))
    if not system.problem.has_partners:
        return means
    # Partners need whole draws for their correlations. The means give variances with less noise.
    variance = system.blocks.covariance.diagonal() + np.square(means).sum(axis=1)
    return factor * np.sqrt(variance / (np.square(factor).sum(axis=1) + 1e-100))[:, None]


def _weak_and_random(system: _GivenShared, rng: np.random.Generator) -> Floats:
    """A factor of the covariance: exact along its weakest directions, and drawn in all others."""
    size = system.problem.size
    n_columns = int(np.clip(_ENTRIES // size, _FEWEST_COLUMNS, _MOST_COLUMNS))
    # Two rounds of inverse iteration turn random columns towards the weakest directions.
    noise = np.sqrt(system.blocks.diagonal[:, None]) * rng.standard_normal((size, n_columns))
    weak = _orthonormal(system, system.solve(noise, size**-0.5 / 3))
    weak = _orthonormal(system, system.solve(system.blocks.multiply_roughly(weak), _ACCURACY))
    n_columns *= _MORE_WHOLE if system.problem.has_partners else 1
    scores = system.random_scores(n_columns, rng)
    scores -= system.multiply(weak) @ (weak.T @ scores)
    draws = system.solve(scores, _ACCURACY * size**-0.5)
    return np.hstack([weak, draws / np.sqrt(n_columns)])


def _orthonormal(system: _GivenShared, columns: Floats) -> Floats:
    """A basis Z of the columns with ZᵀHZ = I, so that ZZᵀ is the variance along them."""
    gram = columns.T @ system.multiply(columns)
    unit = 1 / np.sqrt(gram.diagonal() + 1e-300)
    values, vectors = np.linalg.eigh(gram * unit * unit[:, None])
    is_kept = values > 1e-11
    return (columns * unit) @ (vectors[:, is_kept] / np.sqrt(values[is_kept]))


@kernel
def _add_product(starts: Ints, index: Ints, entry: Floats, columns: Floats, out: Floats) -> None:
    """Add a compressed sparse matrix times some columns. scipy takes twice as long."""
    for i in range(len(out)):
        low, high = starts[i], starts[i + 1]
        in_fours = high - (high - low) % 4  # which saves most of the writing
        for at in range(low, in_fours, 4):
            one, two, three, four = entry[at], entry[at + 1], entry[at + 2], entry[at + 3]
            j, k, m, n = index[at], index[at + 1], index[at + 2], index[at + 3]
            for c in range(out.shape[1]):
                total = one * columns[j, c] + two * columns[k, c]
                out[i, c] += total + three * columns[m, c] + four * columns[n, c]
        for at in range(in_fours, high):
            one, j = entry[at], index[at]
            for c in range(out.shape[1]):
                out[i, c] += one * columns[j, c]
