"""A large problem's Hessian, by conjugate gradients and a factor for each item.

Each item's own coefficients are treated exactly: its *knots*, whose precision is tridiagonal, and
its few *constant* effects, which border them. Between items, a row passes on only what it tells of
one side given the uncertainty of the other (Gaussian belief propagation; Herbrich, Minka and
Graepel 2006). That gives variances in time linear in the rows, and preconditions the exact solves.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array, diags_array

from ..arrays import Floats, Ints, sum_by
from ..compiling import inlined, kernel
from ..problem import kernels
from ..problem.axes import turned_curvature
from ..problem.prior import rotated
from ..problem.smooth import SHARED, SmoothProblem
from ..solvers.conjugate import conjugate_gradients
from .banded import Band

_NOT_CONSTANT = -1
_N_PROBES = 8


class _Parts(NamedTuple):
    """A *part* is one slot of one predictor of a row. They are in the order of the predictors."""

    entries: Ints  # of a row, part by part
    starts: Ints  # of each part among those
    predictor: Ints  # of each part
    first: Ints  # the first part of each predictor

    @classmethod
    def of(cls, problem: SmoothProblem) -> "_Parts":
        n_slots = problem.side.max() + 2
        key = problem.side + 1 + n_slots * problem.predictor
        entries = np.argsort(key, kind="stable")
        parts, starts = np.unique(key[entries], return_index=True)
        first = np.searchsorted(parts // n_slots, range(problem.family.n_predictors + 1))
        found = entries, np.append(starts, len(key)), parts // n_slots, first
        return cls._make(each.astype(np.uint32) for each in found)


class _Layout(NamedTuple):
    """Where the items' coefficients lie."""

    slot: Ints  # each variable's place among its item's constants
    constants: Ints  # (item, slot): the variable, or the anchor where there is none
    owner: csr_array | None  # (item, variable): marks the knots, if there are constants too
    parts: _Parts
    steps: Ints  # the links that join two knots
    traits: Ints  # the pooled variables that several items have in common, such as their club
    band: Band

    @classmethod
    def of(cls, problem: SmoothProblem) -> "_Layout":
        item, n_items = problem.item, problem.item.max() + 1
        constant = np.flatnonzero((item != SHARED) & ~problem.is_knot)
        constant = constant[np.argsort(item[constant], kind="stable")]
        slot = np.full(problem.size, _NOT_CONSTANT)
        slot[constant] = np.arange(len(constant)) - np.searchsorted(item[constant], item[constant])
        constants = np.full((n_items, slot.max() + 1), problem.size - 1)
        constants[item[constant], slot[constant]] = constant
        knots, owner = np.flatnonzero(problem.is_knot), None
        if len(knots) and len(constant):
            owner = csr_array((np.ones(len(knots)), (item[knots], knots)), (n_items, problem.size))
        pooled = problem.prior.one[problem.prior.is_learnt]
        traits = pooled[item[pooled] == SHARED]
        if len(traits):
            traits = np.intersect1d(traits, problem.column[:, problem.side != SHARED])
        return cls(slot, constants, owner, _Parts.of(problem), problem.steps, traits, Band(problem))


class _Rows(NamedTuple):
    """What the kernels need of a problem and its `_Layout`."""

    column: Ints
    value: Floats
    weight: Floats
    curvature: Floats
    parts: _Parts
    item: Ints
    slot: Ints
    has_border: bool  # whether any item has a constant beside another, or beside knots
    cavities: Floats  # (row, part), from the previous Hessian; without one it has no columns


class _Blocks(NamedTuple):
    """A symmetric matrix that only links variables of the same item."""

    diagonal: Floats
    next: Floats  # between a knot and the following one
    border: Floats  # (variable, slot): between it and each other constant of its item


class ItemwiseHessian:
    """The Hessian for given curvatures of the rows and precisions of the links.

    Without a `previous` one of the same problem, its blocks are those of the Hessian itself. With
    each further one, their variances come closer to the posterior's. The blocks are in the rotated
    variables, in which an item's walks are nearly independent.
    """

    def __init__(
        self,
        problem: SmoothProblem,
        curvature: Floats,
        precision: Floats,
        previous: "ItemwiseHessian | None" = None,
    ) -> None:
        self.pairs, problem = problem.rotated_pairs, problem.in_rotated_variables
        if self.pairs.size and problem.family.has_unit:
            problem, curvature = problem.on_axes, turned_curvature(curvature)
        self.problem, self.curvature, self.precision = problem, curvature, precision
        self._plain_precision = problem.prior.plain_part(precision)
        self.layout: _Layout = previous.layout if previous else _Layout.of(problem)
        layout = self.layout
        own = problem.own_curvature(curvature)
        if previous and problem.chain:
            own = _among_rivals(problem.chain.contest, problem.weight, own, previous._cavities)
        self._rows = _Rows(
            *(problem.column, problem.value, problem.weight, own),
            *(layout.parts, problem.item, layout.slot),
            has_border=layout.owner is not None or layout.constants.shape[1] > 1,
            cavities=previous._cavities if previous else np.zeros((len(curvature), 0)),
        )
        self._blocks = self._own_blocks(are_exact=previous is None)
        self._factorise(self._blocks)

    def _own_blocks(self, are_exact: bool) -> _Blocks:
        problem, layout, precision = self.problem, self.layout, self.precision.copy()
        prior, size = problem.prior, problem.size
        if prior.opponents and are_exact:  # otherwise the opponents are too uncertain to add much
            precision[prior.leaning] = prior.opponents.diagonal(precision[prior.leaning])
        diagonal = problem.ridge + 1e-12
        diagonal += sum_by(prior.one, precision, size) + sum_by(prior.other, precision, size)
        following = -sum_by(prior.other[layout.steps], precision[layout.steps], size)
        border = np.zeros((size, layout.constants.shape[1]))
        of_rows = problem.across_thresholds(self.curvature)
        _add_messages(self._rows, of_rows, border)
        return _Blocks(diagonal + np.maximum(of_rows, 0), following, border)

    def _factorise(self, blocks: _Blocks) -> None:
        """Eliminate the knots, and invert what that leaves of each item's constants."""
        layout = self.layout
        self.pivots, self.multipliers, _ = lapack.dpttrf(blocks.diagonal, blocks.next[:-1])
        left = blocks.border[layout.constants]
        slots = np.arange(left.shape[1])
        left[:, slots, slots] = blocks.diagonal[layout.constants] * (1 + 1e-10)
        if layout.owner is not None:
            self.bordering = self._solve_knots(blocks.border * self.problem.is_knot[:, None])
            for slot in slots:
                left[:, slot] -= layout.owner @ (blocks.border[:, [slot]] * self.bordering)
        self.among_constants = np.linalg.inv(left) if len(slots) > 1 else 1 / left

    def _solve_knots(self, vectors: Floats) -> Floats:
        answer = np.array(vectors, float, order="C")
        _solve_tridiagonal(self.pivots, self.multipliers, answer)
        return answer

    @property
    def diagonal(self) -> Floats:
        """The diagonal of the blocks."""
        return self._blocks.diagonal

    def solve_roughly(self, vectors: Floats) -> Floats:
        """The solution within each item, for a vector or for each column."""
        layout, columns = self.layout, vectors.reshape(len(vectors), -1)
        if not len(layout.steps):
            answer = columns / self.pivots[:, None]
        else:
            answer = self._solve_knots(columns)
        if self._rows.has_border:
            left = columns[layout.constants]
            if layout.owner is not None:
                for slot in range(left.shape[1]):
                    left[:, slot] -= layout.owner @ (self.bordering[:, [slot]] * columns)
            constants = self.among_constants @ left
            if layout.owner is not None:
                answer -= np.einsum("js,jsc->jc", self.bordering, constants[self.problem.item])
            answer[layout.constants] = constants
        answer[-1] = 0.0
        return answer.reshape(vectors.shape)

    def multiply_roughly(self, columns: Floats) -> Floats:
        """The tridiagonal part of the blocks times each column."""
        product, following = self.diagonal[:, None] * columns, self._blocks.next[:-1, None]
        product[:-1] += following * columns[1:]
        product[1:] += following * columns[:-1]
        return product

    def roughly_along(self, vectors: Floats) -> Floats:
        """vᵀ H⁻¹ v for each row v, within each item."""
        columns = rotated(vectors.T, self.pairs)
        return np.einsum("jc,jc->c", columns, self.solve_roughly(columns))

    def solve(self, vector: Floats, accuracy: float = 1e-8) -> Floats:
        """H⁻¹ times a vector. Conjugate gradients stop once the residual has shrunk so much."""
        vector = rotated(vector, self.pairs)
        answer = conjugate_gradients(
            self._multiply, self.precondition, vector, accuracy, self.factorise_chain
        )
        return rotated(answer, self.pairs)

    def precondition(self, vectors: Floats) -> Floats:
        """`solve_roughly`, or better where the items have been found to form a long chain."""
        return self.layout.band.solve(vectors, otherwise=self.solve_roughly)

    def factorise_chain(self) -> bool:
        """Improve `precondition` if there is such a chain, and say whether there is."""
        return self.layout.band.factorise(self.problem, self.curvature, self.precision)

    def _multiply(self, vector: Floats) -> Floats:
        problem, prior = self.problem, self.problem.prior
        product, column = problem.ridge * vector, problem.column
        if problem.chain:  # the kernel then gets no rows
            product += problem.gather(self.curvature[:, 0] * problem.eta(vector))
            column = column[:0]
        rows = column, problem.value, problem.predictor, problem.weight, self.curvature
        kernels.add_product(*rows, prior.one, prior.other, self._plain_precision, vector, product)
        prior.add_leaning(self.precision, vector, product)
        product[-1] = 0.0
        return product

    @cached_property
    def _inverse(self) -> _Blocks:
        layout, size = self.layout, self.problem.size
        diagonal, following = np.empty(size), np.zeros(size)
        _invert_tridiagonal(self.pivots, self.multipliers, diagonal, following)
        border = np.zeros((size, layout.constants.shape[1]))
        if layout.owner is not None:
            for slot in range(border.shape[1]):
                of_item = self.among_constants[self.problem.item, slot]
                border -= self.bordering[:, [slot]] * of_item
            diagonal -= np.einsum("js,js->j", self.bordering, border)
            is_followed = self.multipliers != 0
            following[:-1] -= is_followed * np.einsum("js,js->j", self.bordering[1:], border[:-1])
        border[layout.constants] = self.among_constants
        diagonal[layout.constants] = self.among_constants.diagonal(axis1=1, axis2=2)
        diagonal[-1] = border[-1] = 0.0
        return _Blocks(diagonal, following, border)

    @cached_property
    def _cavities(self) -> Floats:
        """The variance of each part of each row, were that row left out."""
        cavities = np.zeros((len(self.curvature), len(self.layout.parts.predictor)))
        _fill_cavities(self._rows, self._inverse.diagonal, self._inverse.border, cavities)
        return cavities

    @cached_property
    def _variances(self) -> Floats:
        """The posterior variance of each variable.

        A trait competes with its members' own effects, which only a full solve shows. Traits are
        nearly independent of each other, so each solve serves several, with alternating signs.
        """
        variance, traits = self._inverse.diagonal.copy(), self.layout.traits
        for start in range(min(_N_PROBES, len(traits))):
            probe, probed = np.zeros(len(variance)), traits[start::_N_PROBES]
            probe[probed] = (-1) ** np.arange(len(probed))
            variance[probed] = np.maximum(
                (probe * self.solve(probe, 1e-2))[probed], variance[probed]
            )
        return variance

    def link_variances(self) -> Floats:
        """The posterior variance of each link's gap."""
        prior, inverse, steps = self.problem.prior, self._inverse, self.layout.steps
        variance = self._variances[prior.one]  # a common mean is taken as known
        earlier = prior.other[steps]
        variance[steps] += inverse.diagonal[earlier] - 2 * inverse.next[earlier]
        return variance

    def row_variances(self) -> Floats:
        """The posterior variance of each row's predictors."""
        n_predictors = self.curvature.shape[1]
        cavity: Floats = self._cavities @ np.eye(n_predictors)[self.layout.parts.predictor]
        if chain := self.problem.chain:
            cavity = chain.of_odds(cavity, squared=True)
        own = self.problem.weight[:, None] * self.curvature.diagonal(axis1=1, axis2=2)
        return cavity / (1 + np.maximum(own, 0) * cavity)

    @property
    def covariance(self) -> csr_array:
        """The covariance within each item, as a sparse matrix."""
        problem, layout, inverse = self.problem, self.layout, self._inverse
        bands = inverse.next[:-1], inverse.diagonal, inverse.next[:-1]
        covariance = diags_array(bands, offsets=[-1, 0, 1], format="csr")
        if self._rows.has_border:
            own, slot = np.nonzero(inverse.border)
            constant = layout.constants[problem.item[own], slot]
            once = (problem.is_knot[own] | (own < constant)) & (constant < problem.size - 1)
            places = own[once], constant[once]
            half = csr_array((inverse.border[own, slot][once], places), covariance.shape)
            covariance = covariance + half + half.T
        if self.pairs.size:
            rotation = _rotation(self.pairs, problem.size)
            covariance = rotation @ covariance @ rotation
        return csr_array(covariance)


def _rotation(pairs: Ints, size: int) -> csr_array:
    diagonal, half = np.ones(size), 0.5**0.5
    diagonal[pairs[0]], diagonal[pairs[1]] = half, -half
    across = csr_array((np.full(pairs.shape[1], half), tuple(pairs)), (size, size))
    return csr_array(diags_array(diagonal) + across + across.T)


def _among_rivals(contest: Ints, weight: Floats, curvature: Floats, cavities: Floats) -> Floats:
    """Each entrant's curvature, less what the doubt about the mean of its rivals blurs."""
    own = curvature[:, 0, 0] + 1e-12
    squares = own**2 * cavities.sum(axis=1)
    rivals = np.maximum(sum_by(contest, own)[contest] - own, own)
    blur = np.maximum(sum_by(contest, squares)[contest] - squares, 0) / rivals**2
    return curvature / (1 + weight * own * blur)[:, None, None]


@inlined
def _message(rows: _Rows, i: int, part: int) -> float:
    """The precision that row i gives one of its parts, less what the other parts blur."""
    k, blur = rows.parts.predictor[part], 0.0
    if rows.cavities.shape[1]:
        for other in range(rows.parts.first[k], rows.parts.first[k + 1]):
            if other != part:
                blur += rows.cavities[i, other]
    precision = max(rows.weight[i] * rows.curvature[i, k, k], 0.0)
    return precision / (1 + precision * blur) if blur else precision


@inlined
def _borders(rows: _Rows, i: int, a: int, b: int) -> bool:
    """Whether entry b of row i is another constant of entry a's item."""
    j, k = rows.column[i, a], rows.column[i, b]
    return a != b and rows.slot[k] >= 0 and rows.item[j] == rows.item[k]


@kernel
def _add_messages(rows: _Rows, diagonal: Floats, border: Floats) -> None:
    column, value, (entries, starts, predictor, _) = rows.column, rows.value, rows.parts
    for i in range(len(column)):
        for part in range(len(predictor)):
            message, low, high = _message(rows, i, part), starts[part], starts[part + 1]
            for one in range(low, high):
                a = entries[one]
                diagonal[column[i, a]] += message * value[i, a] ** 2
                for other in range(low, high if rows.has_border else low):
                    b = entries[other]
                    if _borders(rows, i, a, b):
                        slot = np.uint64(rows.slot[column[i, b]])
                        border[column[i, a], slot] += message * value[i, a] * value[i, b]


@kernel
def _fill_cavities(rows: _Rows, diagonal: Floats, border: Floats, cavities: Floats) -> None:
    """Sum each part's variance under the inverse's blocks, and take the row's own message out."""
    column, value, (entries, starts, predictor, _) = rows.column, rows.value, rows.parts
    for i in range(len(column)):
        for part in range(len(predictor)):
            variance, low, high = 0.0, starts[part], starts[part + 1]
            for one in range(low, high):
                a = entries[one]
                j = column[i, a]
                variance += value[i, a] ** 2 * diagonal[j]
                for other in range(low, high if rows.has_border else low):
                    b = entries[other]
                    if _borders(rows, i, a, b):
                        # A pair of constants comes up twice, and a knot with a constant only once.
                        times, slot = 1 if rows.slot[j] >= 0 else 2, rows.slot[column[i, b]]
                        variance += times * value[i, a] * value[i, b] * border[j, np.uint64(slot)]
            cavities[i, part] = variance / max(1 - _message(rows, i, part) * variance, 1e-6)


@kernel
def _solve_tridiagonal(pivots: Floats, multipliers: Floats, columns: Floats) -> None:
    """Overwrite each column with (L D Lᵀ)⁻¹ times it. LAPACK's dpttrs takes thrice as long."""
    n, width = columns.shape
    if width == 1:  # the running value stays in a register
        last = columns[0, 0]
        for j in range(1, n):
            columns[j, 0] = last = columns[j, 0] - multipliers[j - 1] * last
        columns[-1, 0] = last = last / pivots[-1]
        for j in range(n - 2, -1, -1):
            columns[j, 0] = last = columns[j, 0] / pivots[j] - multipliers[j] * last
        return
    for j in range(1, n):
        for c in range(width):
            columns[j, c] -= multipliers[j - 1] * columns[j - 1, c]
    for c in range(width):
        columns[-1, c] /= pivots[-1]
    for j in range(n - 2, -1, -1):
        inverse = 1 / pivots[j]
        for c in range(width):
            columns[j, c] = columns[j, c] * inverse - multipliers[j] * columns[j + 1, c]


@kernel
def _invert_tridiagonal(
    pivots: Floats, multipliers: Floats, diagonal: Floats, following: Floats
) -> None:
    """The tridiagonal part of the inverse of L D Lᵀ (Takahashi's recursion)."""
    diagonal[-1] = 1 / pivots[-1]
    for j in range(len(pivots) - 2, -1, -1):
        following[j] = -multipliers[j] * diagonal[j + 1]
        diagonal[j] = 1 / pivots[j] - multipliers[j] * following[j]
