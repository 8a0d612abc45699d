"""How much the score varies between independent units: groups of rows, or single comparisons.

Within each group the residuals are raised for what the fit absorbed of them, and each estimate has
Satterthwaite's degrees of freedom (Bell and McCaffrey 2002). Several groupings add up by inclusion
and exclusion (Cameron, Gelbach and Miller 2011).
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array

from ..arrays import Bools, Floats, Ints, combined, sum_by
from ..problem import kernels
from ..problem.smooth import SHARED, SmoothProblem, as_sparse
from .approximation import Approximation
from .gaussian import FromPrecision, square_root
from .habits import Habits
from .newton import Point

WHOLE = 0.99  # with this share of an estimate a group is fitted exactly, and shows no noise
MOST_DOF = 1e9
_FEW_UNITS = 5
_MOST_TERMS = 20  # of a series, which then falls short only where a leverage is over 0.9
_NUMBERS_AT_ONCE = 2_000_000
_BLAS_GAIN = 15  # a dense product makes so many steps in the time of one that gathers its entries


class PairEffects(NamedTuple):
    """Each pair of items adds a normal effect of its own to η, with a learnt `variance`."""

    sign: csr_array  # (pair, row): 1 in the pair's rows, and −1 where its sides are swapped
    variance: float
    dof: float
    are_shown: bool  # False where they may well be chance


@dataclass(frozen=True, eq=False)
class Units:
    """The comparisons behind a problem's rows: ``count[i]`` of them lie in row ``row[i]``."""

    row: Ints
    count: Floats
    importance: Floats | None  # a weight that is no count
    groupings: tuple[Ints, ...] = ()  # each has at least two groups, numbered from 0
    pairs: PairEffects | None = None

    def by_row(self, power: int) -> Floats:
        """Each row's count times its importance to some power."""
        return sum_by(self.row, self.weighted(power))

    def weighted(self, power: int) -> Floats:
        """Each count times its importance to some power."""
        return self.count if self.importance is None else self.count * self.importance**power

    def by_group(self, group: Ints) -> csr_array:
        """Each group's weight in each row."""
        return csr_array((self.weighted(1), (group, self.row)))

    @cached_property
    def overlaps(self) -> list[tuple[int, Ints]]:
        """Each combination of the groupings, with the sign that counts any two rows just once."""
        sizes = range(1, len(self.groupings) + 1)
        subsets = (subset for size in sizes for subset in combinations(self.groupings, size))
        return [(1 if len(subset) % 2 else -1, combined(subset)) for subset in subsets]

    @property
    def dof(self) -> float:
        """The degrees of freedom of what all rows inform alike. Unequal groups count as fewer."""
        totals = (sum_by(group, self.weighted(1)) for group in self.groupings)
        n_groups = min((sizes.sum() ** 2 / (sizes @ sizes) for sizes in totals), default=np.inf)
        return max(float(n_groups) - 1, 1.0)


def share_of_few(problem: SmoothProblem, units: Units) -> Floats:
    """The share of each row's variance that its residual cannot show.

    A variable that rests on n units is fitted to them, and hides 1/n of their variance: all of it
    for an item that one subject judged. From a handful of units on, that is left aside.
    """
    used, n_units = _n_units(problem, units)
    n_units = np.where(are_habits(problem, units, n_units), _FEW_UNITS, n_units)
    if n_units[n_units > 0].min(initial=_FEW_UNITS) >= _FEW_UNITS:
        return np.zeros(len(used))
    fewest = np.where(used, n_units[problem.column], np.inf).min(axis=1)
    return (fewest < _FEW_UNITS) / np.maximum(fewest, 1)


def _n_units(problem: SmoothProblem, units: Units) -> tuple[Bools, Floats]:
    """The entries that are in use, and how many units each variable rests on."""
    used = (problem.value != 0) & (problem.column < problem.size - 1)
    touches = as_sparse(problem.column, used * 1.0, problem.size) > 0
    if not units.groupings:
        return used, touches.T @ units.by_row(0)
    by_grouping = [(units.by_group(g) @ touches > 0).sum(axis=0) for g in units.groupings]
    return used, np.min(by_grouping, axis=0)


def are_habits(problem: SmoothProblem, units: Units, n_units: Floats | None = None) -> Bools:
    """The variables that belong to no item, and rest on a single group."""
    found = np.zeros(problem.size, bool)
    if units.groupings:
        found[problem.column[:, problem.side == SHARED]] = True
        found &= (_n_units(problem, units)[1] if n_units is None else n_units) == 1
    return found


def hidden_shares(fit: Approximation, units: Units) -> Floats:
    """The share of each row's variance that the fit absorbs, so that no residual shows it."""
    hidden = share_of_few(fit.problem, units)
    if not len(fit.spreads.variance) or not fit.problem.prior.is_learnt.any():
        return hidden
    return np.clip(row_leverages(fit), hidden, 1)


def row_leverages(fit: Approximation) -> Floats:
    """How far each row's fitted η follows one comparison's own result."""
    return fit.hessian.row_variances()[:, 0] * fit.point.curvature[:, 0, 0]


def quadratic_forms(vectors: csr_array, matrix: Floats) -> Floats:
    """vᵀ M v for each row v."""
    image = _block_products(vectors.indptr, vectors.indices, vectors.data, matrix)
    return csr_array((image * vectors.data, vectors.indices, vectors.indptr)).sum(axis=1)


def _block_products(starts: Ints, variable: Ints, values: Floats, matrix: Floats) -> Floats:
    lengths = np.diff(starts)
    if len(lengths) * matrix.size < _BLAS_GAIN * np.square(lengths, dtype=float).sum():
        vectors = csr_array((values, variable, starts), (len(lengths), len(matrix))).toarray()
        return (vectors @ matrix)[np.arange(len(lengths)).repeat(lengths), variable]
    image, places = np.zeros(len(values)), (starts.astype(np.int64), variable.astype(np.int64))
    kernels.add_block_products(*places, values, np.ascontiguousarray(matrix), image)
    return image


class _Residuals(NamedTuple):
    """The slope of each row in each group that it has a weight in."""

    sign: int
    weight: csr_array  # (group, row)
    slope: Floats  # for each entry of `weight`

    def scores(self, problem: SmoothProblem) -> csr_array:
        """Each group's gradient in the variables of a problem with the same rows."""
        row, width = self.weight.indices, problem.column.shape[1]
        slope = problem.chain.take(row).of_entrants(self.slope) if problem.chain else self.slope
        entries = problem.value[row] * slope[:, problem.predictor] * self.weight.data[:, None]
        places = problem.column[row].astype(np.int64).ravel(), self.weight.indptr * np.int64(width)
        scores = csr_array((entries.ravel(), *places), (self.weight.shape[0], problem.size))
        scores.sum_duplicates()
        return scores[:, :-1]


class Sandwich:
    """The variance of a fit's score. `model` is the fit's own covariance V, if that can be had.

    The methods take any problem that has the fit's rows, such as that of a hypothesis.
    """

    def __init__(self, fit: Approximation, units: Units, model: FromPrecision | None) -> None:
        self.fit, self.units, self.model = fit, units, model

    @cached_property
    def hidden(self) -> Floats:
        """The share of each row's variance that is taken from the model."""
        if self.units.groupings and self.model:  # raising cannot bring back a residual of zero
            return np.floor(share_of_few(self.fit.problem, self.units))
        return hidden_shares(self.fit, self.units)

    @cached_property
    def residuals(self) -> list[_Residuals]:
        """Those of each combination of the groupings, the single ones first."""
        weights = [(sign, self.units.by_group(group)) for sign, group in self.units.overlaps]
        return [_Residuals(sign, weight, self._raised_slopes(weight)) for sign, weight in weights]

    def _raised_slopes(self, weight: csr_array) -> Floats:
        """The slopes that give each group the score (I − H_g V)^(−1/2) s_g, by its power series."""
        problem, point, row = self.fit.problem, self.fit.point, weight.indices
        slope, curvature, n_groups = point.slope[row], point.curvature[row], weight.shape[0]
        if (model := self.model) is None:
            return slope * np.sqrt(n_groups / max(n_groups - 1, 1))
        # Each group gets its own copy of the variables that it touches.
        group = np.arange(n_groups).repeat(np.diff(weight.indptr))
        keys = group[:, None] * problem.size + problem.column[row]
        copies, column = np.unique(keys, return_inverse=True)
        owner, variable = np.divmod(copies, problem.size)
        starts = np.searchsorted(owner, np.arange(n_groups + 1))
        apart = replace(
            problem,
            column=column.reshape(keys.shape).astype(np.uint32),
            value=problem.value[row],
            weight=weight.data,
            ridge=np.zeros(len(copies)),
            chain=problem.chain.take(row) if problem.chain else None,
        )

        def solved(term: Floats) -> tuple[Floats, Floats]:
            """V times each group's score from these slopes, and that score's squared length."""
            score = apart.gather(term)
            step = _block_products(starts, variable, score, model.matrix)
            return step, sum_by(owner, step * score, n_groups)

        step, length = solved(slope)
        negligible = 1e-6 * length.sum()
        for k in range(1, _MOST_TERMS):
            term = np.einsum("ikl,il->ik", curvature, apart.eta(step)) * ((k - 0.5) / k)
            before, (step, length) = length, solved(term)
            is_falling = np.abs(length) < before  # it need not be where a family is not concave
            slope = slope + term * is_falling[group, None]
            step, length = step * is_falling[owner], length * is_falling
            if length.sum() <= negligible:
                break
        return np.where(self.hidden[row, None] > 0, point.slope[row], slope)

    def variance(self, problem: SmoothProblem, precision: Floats) -> tuple[Floats, Floats]:
        """The variance of the gradient, as a matrix and a factor whose square adds to it.

        It is that of the units' scores, the `hidden` share of each row's own, that of the pairs'
        effects, and that of a prior with this `precision`.
        """
        point, units = self.fit.point, self.units
        problem = _along(problem, point)
        curvature = point.curvature * self.hidden[:, None, None]
        if not units.groupings:
            curvature += point.slope[:, :, None] * point.slope[:, None, :]
        matrix = replace(problem, weight=units.by_row(2)).information(curvature, precision)
        matrix.flat[:: len(matrix) + 1] += problem.ridge[:-1]
        if units.pairs:
            scores = pair_scores(problem, point, units.pairs.sign)[:, :-1]
            matrix += units.pairs.variance * (scores.T @ scores).toarray()
        factor: Floats = np.zeros((len(matrix), 0))
        parts = [(each.sign, each.scores(problem)) for each in self.residuals]
        if habits := self._habits(problem):
            matrix += habits.variance
            parts = [(sign, habits.rest_of_scores(scores)) for sign, scores in parts]
        if len(parts) == 1:
            scores = parts[0][1]
            # A few subjects who judged many items would fill the matrix, and with it a saved file.
            n_filled = min((np.diff(scores.indptr) ** 2.0).sum(), matrix.size)
            if n_filled > 4 * len(matrix) * scores.shape[0]:
                factor = square_root(scores.toarray())  # no column is one subject's
            else:
                matrix += (scores.T @ scores).toarray()
        elif parts:
            total = np.sum([sign * (scores.T @ scores).toarray() for sign, scores in parts], axis=0)
            matrix += _nearest_variance(total, problem.information(point.curvature, precision))
        return matrix, factor

    def _habits(self, problem: SmoothProblem) -> Habits | None:
        if not (is_own := are_habits(problem, self.units)[:-1]).any():
            return None
        return Habits.of(is_own, problem.information(self.fit.point.curvature, np.zeros(0)))

    def dof(self, problem: SmoothProblem, response: Floats, model: Floats, total: Floats) -> Floats:
        """The degrees of freedom of some estimates, each a row of `response` times the score.

        `model` has their variances under the model, and `total` those of the sandwich.
        """
        point, units = self.fit.point, self.units
        problem = _along(problem, point)
        inverse: Floats = np.zeros(len(response))
        if units.groupings:
            habits = self._habits(problem)
            rest = habits.rest_of_responses(response) if habits else response
            inverse = self._inverse_dof_of_groups(problem, rest, model, total)
        if units.pairs:
            scores = pair_scores(problem, point, units.pairs.sign)[:, :-1]
            if scores.shape[0] < scores.shape[1]:  # as beside thousands of judges
                of_pairs = np.square(scores @ response.T).sum(axis=0)
            else:
                of_pairs = ((scores.T @ scores) @ response.T * response.T).sum(axis=0)
            own = np.maximum(units.pairs.variance * of_pairs, 0)
            share = own / np.maximum(np.maximum(total, own), 1e-300)
            inverse = (1 - share) ** 2 * inverse + share**2 / units.pairs.dof
        return as_dof(inverse)

    def _inverse_dof_of_groups(
        self, problem: SmoothProblem, response: Floats, model: Floats, total: Floats
    ) -> Floats:
        """For each estimate, 1/dof under the grouping that gives it the fewest."""
        point, units, inverse = self.fit.point, self.units, np.zeros(len(response))
        weights = [each.weight for each in self.residuals[: len(units.groupings)]]
        designs = {k: problem.matrix(k)[:, :-1] for k in np.unique(problem.predictor).tolist()}
        typical = float(np.median((total + 1e-300) / (model + 1e-300)))
        step = 1 + _NUMBERS_AT_ONCE // max(len(problem.weight), len(units.row))
        for low in range(0, len(response), step):
            some = slice(low, low + step)
            by_row = np.zeros((len(problem.weight), len(response[some])))
            for k, design in designs.items():
                moves = design @ response[some].T
                moves = problem.chain.of_odds(moves) if problem.chain else moves
                moves *= moves  # in place, since fresh memory is the main cost
                moves *= np.abs(point.curvature[:, k, k, None])
                by_row += moves
            by_grouping = [_inverse_dof_of_parts(w @ by_row, model[some], typical) for w in weights]
            inverse[some] = np.max(by_grouping, axis=0)
        return inverse


def _along(problem: SmoothProblem, point: Point) -> SmoothProblem:
    """The problem along a fit's tangent. That of a hypothesis keeps its own judges' weights."""
    along = problem.along(point.tangent)
    if problem.unscaled is None:
        return along
    return replace(along, value=np.where(problem.predictor == 0, problem.value, along.value))


def pair_scores(problem: SmoothProblem, point: Point, sign: csr_array) -> csr_array:
    """How the gradient moves with each pair's own effect, as (pair, variable)."""
    return sign @ problem.row_scores(point.curvature[:, :, 0] * problem.weight[:, None])


def as_dof(inverse: Floats) -> Floats:
    """Degrees of freedom from their inverses: at least 1, and finite."""
    return 1 / np.clip(inverse, 1 / MOST_DOF, 1)


def _inverse_dof_of_parts(by_group: Floats, variance: Floats, typical: float) -> Floats:
    share = by_group / np.maximum(np.maximum(variance, by_group.sum(axis=0)), 1e-300)
    share[share > WHOLE] = 0.0
    return inverse_dof(share, share / (1 - share), typical)


def inverse_dof(share: Floats | csr_array, odds: Floats | csr_array, typical: float) -> Floats:
    """1/dof of some estimates, from each group's share of their variances under the model.

    The shares and their `odds` go by (group, estimate). A `typical` sandwich is so many times that
    variance. The excess comes from what a group's rows have in common, so it goes with the square
    of the share (Imbens and Kolesár 2016).
    """
    # Satterthwaite's rule is too cautious where one group dominates, so the excess is capped.
    added, squares = np.clip(typical - 1, 0, 1) * share.sum(axis=0), share**2
    part = (share + squares * (added / np.maximum(squares.sum(axis=0), 1e-300))) / (1 + added)
    odds = part * odds
    return np.asarray((part**2 - odds**2).sum(axis=0) + odds.sum(axis=0) ** 2)


def _nearest_variance(matrix: Floats, information: Floats) -> Floats:
    """The nearest matrix without negative eigenvalues, relative to the information.

    Raising those to zero alone would turn noise into variance, so the trace is kept too.
    """
    metric = information + np.diag(1e-8 * np.abs(information.diagonal()) + 1e-12)
    try:
        values, vectors = eigh(matrix, metric)
    except np.linalg.LinAlgError:  # not every goal family is concave
        values, vectors = eigh(matrix, metric := np.diag(np.abs(metric.diagonal())))
    from_top = (values[::-1].cumsum() - values.sum()) / np.arange(1, len(values) + 1)
    shift = from_top.max(initial=0) if values.sum() > 0 else 0.0
    root = metric @ vectors * np.sqrt(np.maximum(values - shift, 0))
    return root @ root.T


def redrawing_excess(fit: Approximation, units: Units) -> float:
    """How many times too large the scores' variance is when each grouping is redrawn on its own."""
    scores = fit.problem.row_scores(fit.point.slope)[:, :-1]
    per_unit = 1 / np.maximum(units.by_row(1) @ scores**2, 1e-300)
    signs = np.array([sign for sign, _ in units.overlaps])
    sums = (units.by_group(group) @ scores for _, group in units.overlaps)
    parts = np.array([(part**2).sum(axis=0) @ per_unit for part in sums])
    return float(parts.sum() / max(signs @ parts, parts.max()))
