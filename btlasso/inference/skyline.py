"""The Hessian of a few items' walks, exactly and in time linear in the dates.

A few items meet each other so often that they cannot be treated one by one. But in the order of
time, a knot is linked only to those shortly before it. The Cholesky factor keeps that *skyline*,
and the inverse can be had within it (Takahashi, Fagan and Chin 1973). The few variables that are
linked to knots of any time, the *border*, come last.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy
from scipy.sparse import coo_array, csr_array

from ..arrays import Floats, Ints
from ..choices import SEED
from ..compiling import inner, kernel
from ..problem.kernels import add_variances
from ..problem.smooth import SmoothProblem, as_sparse
from .gaussian import RIDGE_SHARE, SMALL_RIDGE

# The columns that the knots share in a factor of the covariance: so many entries, within bounds.
_ENTRIES, _FEWEST_COLUMNS, _MOST_COLUMNS = 2_000_000, 64, 256


class _Sums(NamedTuple):
    """Rows or links, whose entries add up to predictors as those of a `SmoothProblem` do."""

    column: Ints
    value: Floats
    predictor: Ints

    @classmethod
    def single(cls, column: Ints, value: Floats) -> "_Sums":
        """With one predictor."""
        predictor = np.zeros(column.shape[1], np.uint32)
        return cls(column.astype(np.uint32, "C"), np.ascontiguousarray(value), predictor)


class _Layout(NamedTuple):
    """Line j of the lower triangle holds entry k at ``offset[j] + k``, from ``start[j]`` to j."""

    line: Ints  # of each variable
    start: Ints
    offset: Ints

    @classmethod
    def of(cls, problem: SmoothProblem, parts: list[_Sums]) -> "_Layout":
        size, prior = problem.size, problem.prior
        is_inner = np.zeros(size, bool)  # a walk's last knot is in the border, for exact rankings
        is_inner[prior.other[problem.steps]] = True
        is_inner[parts[-1].column] = False
        inner_knots = np.flatnonzero(is_inner)
        graph = csr_array((len(inner_knots),) * 2)
        for column, *_ in parts:
            touches = as_sparse(column, np.ones(column.shape), size)[:, inner_knots]
            graph += touches.T @ touches
        # That finds the order of time, which the problem does not hold.
        in_time = scipy.sparse.csgraph.reverse_cuthill_mckee(csr_array(graph), symmetric_mode=True)
        line = np.argsort(np.append(inner_knots[in_time], np.flatnonzero(~is_inner)))
        start = np.arange(size) * (np.arange(size) < len(inner_knots))
        for column, *_ in parts:
            lowest = line[column].min(axis=1, initial=size)
            np.minimum.at(start, line[column].ravel(), lowest.repeat(column.shape[1]))
        return cls(line, start, np.cumsum(np.arange(size) + 1 - start) - 1 - np.arange(size))

    def in_lines(self, sums: _Sums) -> _Sums:
        """The same sums with each variable's line in its place."""
        return sums._replace(column=self.line.astype(np.uint32).take(sums.column))


def _of_rows(problem: SmoothProblem) -> _Sums:
    """The rows. The log odds of a contest's row are a sum over all of its entrants."""
    if not (chain := problem.chain):
        return _Sums(problem.column, problem.value, problem.predictor)
    contest, n = chain.contest, len(problem.weight)
    first, last = np.searchsorted(contest, contest), np.searchsorted(contest, contest, "right") - 1
    places = np.arange((last - first).max() + 1)
    loading = chain.of_odds(1.0 * ((np.arange(n) - first)[:, None] == places))
    entrant = np.minimum(first[:, None] + places, last[:, None])
    value = problem.value[entrant] * loading[..., None]
    return _Sums.single(problem.column[entrant].reshape(n, -1), value.reshape(n, -1))


def _of_links(problem: SmoothProblem) -> list[_Sums]:
    """The gaps of all links without any mixing, and then the mixed ones that lean on opponents."""
    prior = problem.prior
    column = np.column_stack([prior.one, prior.other])
    value = np.tile([1.0, -1.0], (len(column), 1))
    if prior.pairs.size:
        column, value = np.tile(column, 2), np.pad(value, ((0, 0), (0, 2)))
        column[prior.pairs] = np.hstack([*column[prior.pairs, :2]])
        value[prior.pairs] = 0.5**0.5 * np.array([[[1, -1, 1, -1]], [[1, -1, -1, 1]]])
    n = len(prior.leaning)
    mixing = prior.opponents.mix(np.eye(n)) if prior.opponents else np.eye(n)
    shape = n, n * column.shape[1]
    ends = np.broadcast_to(column[prior.leaning].ravel(), shape)
    mixed = (mixing[..., None] * value[prior.leaning]).reshape(shape)
    return [_Sums.single(column, value), _Sums.single(ends, mixed)]


class SkylineHessian:
    """The Hessian for given curvatures of the rows and precisions of the links.

    A `previous` one of the same problem saves finding the layout.
    """

    def __init__(
        self,
        problem: SmoothProblem,
        curvature: Floats,
        precision: Floats,
        previous: "SkylineHessian | None" = None,
    ) -> None:
        self.problem, prior = problem, problem.prior
        self.rows = _of_rows(problem)
        self.links: list[_Sums] = previous.links if previous else _of_links(problem)
        parts = [self.rows, *self.links]
        self.layout: _Layout = previous.layout if previous else _Layout.of(problem, parts)
        line, start, offset = self.layout
        of_links = prior.plain_part(precision), precision[prior.leaning]
        curvatures: list[Floats] = [curvature * problem.weight[:, None, None]]
        curvatures += [each.reshape(-1, 1, 1) for each in of_links]
        matrix, diagonal = np.zeros(offset[-1] + problem.size), offset[line] + line
        for sums, own in zip(parts, curvatures, strict=True):
            _add_hessian(*self.layout.in_lines(sums), own, offset, matrix)
        matrix[-problem.size :] = 0.0
        matrix[diagonal] = matrix[diagonal] * (1 + 1e-13) + problem.ridge + 1e-100
        matrix[-1] = np.inf  # which holds the anchor at zero
        self.factor, damping = matrix.copy(), 1e-10 * np.abs(matrix[:-1]).max()
        while not _factorise(start, offset, self.factor) and 0 < damping < np.inf:
            matrix[diagonal] += damping  # not every goal family is concave
            self.factor, damping = matrix.copy(), 4 * damping

    def solve(self, vector: Floats, accuracy: float = 0.0) -> Floats:
        """H⁻¹ times a vector or each column. It is exact, whatever `accuracy` would do."""
        line, start, offset = self.layout
        columns = self._forward(vector.reshape(len(line), -1))
        _substitute_back(start, offset, self.factor, columns)
        return columns[line].reshape(vector.shape)

    def _forward(self, columns: Floats) -> Floats:
        line, start, offset = self.layout
        answer = np.empty(columns.shape)
        answer[line] = columns
        _substitute_forward(start, offset, self.factor, answer)
        return answer

    def roughly_along(self, vectors: Floats) -> Floats:
        """vᵀ H⁻¹ v for each row v. Here that is exact."""
        return np.square(self._forward(vectors.T)).sum(axis=0)

    @cached_property
    def _inverse(self) -> Floats:
        _, start, offset = self.layout
        inverse = np.zeros(len(self.factor))
        _invert(start, offset, self.factor, inverse, np.empty_like(start))
        return inverse

    def _variances(self, sums: _Sums, n_predictors: int = 1) -> Floats:
        variance = np.zeros((len(sums.column), n_predictors))
        add_variances(*self.layout.in_lines(sums), self.layout.offset, self._inverse, variance)
        return variance

    def link_variances(self) -> Floats:
        """The posterior variance of each link's gap."""
        variance, leaning = (self._variances(sums)[:, 0] for sums in self.links)
        variance[self.problem.prior.leaning] = leaning
        return variance

    def row_variances(self) -> Floats:
        """The posterior variance of each row's predictors."""
        return self._variances(self.rows, self.problem.family.n_predictors)

    @property
    def covariance(self) -> csr_array:
        """H⁻¹ within the skyline, which holds all entries of the variables that are no knots."""
        line, start, offset = self.layout
        own = np.arange(len(line)).repeat(np.arange(len(line)) + 1 - start)
        other, variable = np.arange(len(own)) - offset[own], np.argsort(line)
        half = coo_array((self._inverse / (1 + (own == other)), (variable[own], variable[other])))
        half.resize(len(line), len(line))
        return csr_array(half + half.T)

    def covariance_factor(self) -> Floats:
        """F, with F Fᵀ = H⁻¹ for the border, and nearly so for the knots before the last.

        It is L⁻ᵀ with its columns added up, under random signs, where they lie far apart in time.
        """
        (line, start, offset), size = self.layout, self.problem.size
        n_inner = 1 + int(np.flatnonzero(start).max(initial=-1))
        n_shared = int(np.clip(_ENTRIES // size, _FEWEST_COLUMNS, _MOST_COLUMNS))
        lines, factor = np.arange(size), np.zeros((size, n_shared + size - n_inner))
        column = np.where(lines < n_inner, lines % n_shared, lines - n_inner + n_shared)
        factor[lines, column] = np.random.default_rng(SEED).choice([-1.0, 1.0], size)
        _substitute_back(start, offset, self.factor, factor)
        # What only the small ridge holds, as the sum of a covariate's indicators, is no error.
        directions, deviations, turn = np.linalg.svd(factor[n_inner:, n_shared:])
        ridge = self.problem.ridge[np.argsort(line)[n_inner:]] @ directions**2
        is_held = np.minimum(ridge, SMALL_RIDGE) * deviations**2 < RIDGE_SHARE
        return np.hstack([factor[:, :n_shared], factor[:, n_shared:] @ turn[is_held].T])[line]


@inner
def _at(offset: Ints, j: int, k: int) -> np.uint64:
    return np.uint64(offset[np.uint64(max(j, k))] + min(j, k))


@kernel
def _add_hessian(
    line: Ints, value: Floats, predictor: Ints, curvature: Floats, offset: Ints, matrix: Floats
) -> None:
    for i in range(len(line)):
        for a in range(len(predictor)):
            for b in range(a + 1):
                j, k = line[i, a], line[i, b]
                term = value[i, a] * value[i, b] * curvature[i, predictor[a], predictor[b]]
                matrix[_at(offset, j, k)] += 2 * term if j == k and a != b else term


@kernel
def _factorise(start: Ints, offset: Ints, matrix: Floats) -> bool:
    """Overwrite the matrix with its Cholesky factor L, if it has one."""
    for j in range(len(start)):
        own = offset[j]
        for k in range(start[j], j + 1):
            left, other = matrix[own + k], offset[k]
            for m in range(max(start[j], start[k]), k):
                left -= matrix[np.uint64(own + m)] * matrix[np.uint64(other + m)]
            if k == j and not left > 0:
                return False
            matrix[own + k] = left / matrix[other + k] if k < j else math.sqrt(left)
    return True


@kernel
def _substitute_forward(start: Ints, offset: Ints, factor: Floats, columns: Floats) -> None:
    for j in range(len(start)):
        for k in range(start[j], j):
            entry = factor[offset[j] + k]
            for c in range(columns.shape[1]):
                columns[j, c] -= entry * columns[k, c]
        for c in range(columns.shape[1]):
            columns[j, c] /= factor[offset[j] + j]


@kernel
def _substitute_back(start: Ints, offset: Ints, factor: Floats, columns: Floats) -> None:
    for j in range(len(start) - 1, -1, -1):
        for c in range(columns.shape[1]):
            columns[j, c] /= factor[offset[j] + j]
        for k in range(start[j], j):
            entry = factor[offset[j] + k]
            for c in range(columns.shape[1]):
                columns[k, c] -= entry * columns[j, c]


@kernel
def _invert(start: Ints, offset: Ints, factor: Floats, inverse: Floats, later: Ints) -> None:
    """Fill in H⁻¹ from its last column back. `later` lists the lines that reach a column."""
    n_later = 0
    for k in range(len(start) - 2, -1, -1):  # the anchor's entries stay zero
        pivot, known = factor[offset[k] + k], 0.0
        for a in range(n_later):
            total, j = 0.0, later[a]
            for b in range(n_later):
                total += inverse[_at(offset, j, later[b])] * factor[_at(offset, later[b], k)]
            inverse[offset[j] + k] = -total / pivot
            known += total * factor[offset[j] + k]
        inverse[offset[k] + k] = (1 + known) / pivot**2
        later[n_later], n_before, n_later = k, n_later + 1, 0
        for a in range(n_before):
            if start[later[a]] < k:
                later[n_later] = later[a]
                n_later += 1
