"""The smooth problem that every family and every prior comes down to.

The objective is

    Σ_i weight_i loss(observed_i, η_i) + ½ Σ_j ridge_j β_j² + ½ Σ_links gap² / variance

where entry c of row i adds ``value[i, c] * β[column[i, c]]`` to its predictor ``predictor[c]``, and
the links are those of a `Prior`. The last coefficient, the *anchor*, is always zero.

In contests (`chain.py`) and under a judge's habits (`scales.py`), the family's predictors are
curved functions of those sums. The linear methods are then those of the *tangent* at a point, as
`along` gives it, so that all else sees rows with linear predictors.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, diags_array

from ..arrays import Bools, Floats, Ints, sum_by
from ..families import Derivatives, Family
from ..ties import nearest_variables, number_ties
from . import kernels, scales
from .axes import turned_entries
from .chain import Chain
from .prior import Prior

SHARED = -1  # in `SmoothProblem.item` and `.side`: it belongs to no single item


def as_sparse(column: Ints, value: Floats, size: int) -> csr_array:
    """The sparse matrix whose row i holds ``value[i]`` at ``column[i]``. It may share `value`."""
    kind = np.int32 if column.size < 2**31 else np.int64
    starts = np.arange(len(column) + 1, dtype=kind) * column.shape[1]
    return csr_array((value.ravel(), column.astype(kind).ravel(), starts), (len(column), size))


class Tangent(NamedTuple):
    """How the family's predictors move with the rows' sums, near one point."""

    factor: Floats | None = None  # (row, sum), as `scales.scaled` gives it
    chain: Chain | None = None


@dataclass(frozen=True, eq=False)
class SmoothProblem:
    """Rows, a family and a prior. Arrays by coefficient are by variable once it is `tied`."""

    family: Family
    column: Ints  # uint32 (n, width)
    value: Floats  # (n, width)
    predictor: Ints  # uint32 (width,)
    side: Ints  # (width,): the slot whose item the entry belongs to
    observed: Floats  # (n, 1) or (n, 2)
    weight: Floats  # (n,)
    ridge: Floats
    unit: Floats  # the size of each coefficient's values, at least 1; gradients are judged per unit
    item: Ints  # whose coefficient it is
    is_knot: Bools  # whether it is one date of a random walk
    prior: Prior
    variable: Ints  # the variable of each of the model's coefficients
    sums: Ints | None = None  # (width,): with scales, the sum that each entry belongs to
    unscaled: Floats | None = None  # in a tangent to those, `value` without its factors
    chain: Chain | None = None  # in a tangent to contests

    @property
    def is_curved(self) -> bool:
        """Whether the family's predictors are other than linear in the coefficients."""
        return self.sums is not None or self.family.has_contests

    @property
    def with_loss(self) -> Bools | slice:
        """The rows that have a loss, which the last tier of a contest has not."""
        return self.observed[:, 1] > 0 if self.family.has_contests else slice(None)

    @property
    def size(self) -> int:
        """The number of variables, with the anchor."""
        return len(self.ridge)

    @property
    def has_partners(self) -> bool:
        """Whether a side has several players."""
        return bool(self.side.max(initial=0) > 1)

    @property
    def tolerance(self) -> float:
        """The largest gradient that counts as zero."""
        total = float(self.weight.sum())
        # Tiny weights shrink every gradient, and huge ones raise the rounding error.
        return max(1e-6 * min(1.0, total / len(self.weight)), 1e-13 * total) * self.family.steepness

    @cached_property
    def rounding(self) -> float:
        """The loss's rounding error. Each row adds some, and one with a high score adds more."""
        of_results = (self.weight @ np.abs(self.observed)).sum()
        return float(4e-15 * self.weight.sum() + 1e-12 * of_results)

    def reweighted(self, weight: Floats) -> Self:
        """The rows that have a positive new weight."""
        if weight is self.weight:
            return self
        if len(rows := np.flatnonzero(weight)) == len(weight):
            return replace(self, weight=weight)
        return self.take(rows, weight[rows])

    def take(self, rows: Ints, weight: Floats) -> Self:
        """Some rows, or whole contests, under new weights. They are no tangent."""
        value = self.value if self.unscaled is None else self.unscaled
        parts = {"column": self.column, "value": value, "observed": self.observed}
        taken = {name: part.take(rows, axis=0) for name, part in parts.items()}
        return replace(self, weight=weight, unscaled=None, chain=None, **taken)  # type: ignore[arg-type]

    def with_scales(self) -> Self:
        """The problem whose entries beyond the family's predictors scale those."""
        if self.predictor.max() < self.family.n_predictors:
            return self
        entries, sums = scales.with_tie_twice(self.family, self.predictor)
        column, value = self.column.take(entries, axis=1), self.value.take(entries, axis=1)
        side, predictor = self.side[entries], scales.ADDS_TO[sums]
        return replace(self, column=column, value=value, side=side, predictor=predictor, sums=sums)

    def tied(self, tie: Ints) -> Self:
        """The problem in which coefficient j equals coefficient ``tie[j]``, or zero."""
        variable, n_free = number_ties(tie)
        if n_free == self.size - 1:
            return self
        leader = np.append(np.flatnonzero(tie == np.arange(len(tie))), len(tie) - 1)
        is_knot = self.is_knot[leader]
        is_own = (np.bincount(variable) == 1) | is_knot
        is_used = np.zeros(len(self.predictor), bool)  # an entry that is zero in every row can go
        kernels.mark_entries(self.column, variable < n_free, is_used)
        return replace(
            self,
            column=variable.astype(np.uint32).take(self.column.compress(is_used, axis=1)),
            value=self.value if is_used.all() else self.value.compress(is_used, axis=1),
            predictor=self.predictor[is_used],
            side=self.side[is_used],
            ridge=sum_by(variable, self.ridge),
            unit=self.unit[leader],
            item=np.where(is_own, self.item[leader], SHARED),
            is_knot=is_knot,
            prior=self.prior.tied(variable),
            variable=variable,
            sums=None if self.sums is None else self.sums[is_used],
            unscaled=None if self.unscaled is None else self.unscaled.compress(is_used, axis=1),
        )

    def merged(self) -> tuple[Self, Ints, Ints]:
        """The problem with equal rows as one, the rows that are kept, and where each row went.

        The order of its rows depends on them alone.
        """
        generic = np.cos(np.arange(self.size + self.observed.shape[1]) ** 1.5)
        key = np.einsum(
            "ic,ic,c->i", self.value, generic[self.column], 2 + np.sin(range(len(self.side)))
        )
        key += np.einsum("ic,c->i", self.observed, generic[self.size :])
        order = np.argsort(key)
        is_new = np.diff(key[order], prepend=np.nan) != 0
        alike = np.flatnonzero(~is_new)  # only rows with equal keys can be equal
        for part in (self.column, self.value, self.observed):
            is_new[alike] |= (part[order[alike]] != part[order[alike - 1]]).any(axis=1)
        kept, row_of = order[is_new], np.empty_like(order)
        row_of[order] = is_new.cumsum() - 1
        return self.take(kept, sum_by(row_of, self.weight)), kept, row_of

    @property
    def steps(self) -> Ints:
        """The links that join two dates of a walk."""
        one, other = self.prior.one, self.prior.other
        return np.flatnonzero(self.is_knot[one] & (self.item[one] == self.item[other]))

    @cached_property
    def rotated_pairs(self) -> Ints:
        """The pairs of variables whose links the prior rotates."""
        if not self.prior.pairs.size:
            return self.prior.pairs
        ends = np.hstack([self.prior.one[self.prior.pairs], self.prior.other[self.prior.pairs]])
        partner = np.arange(self.size)
        partner[ends[0]] = ends[1]
        first = np.flatnonzero(partner != np.arange(self.size))
        return np.array([first, partner[first]])

    @cached_property
    def in_rotated_variables(self) -> Self:
        """The same problem with its `rotated_pairs` rotated, so that its links need not be."""
        if not (pairs := self.rotated_pairs).size:
            return self
        partner, own = np.arange(self.size, dtype=np.uint32), np.ones(self.size)
        partner[pairs], own[pairs] = pairs[::-1], np.array([[1], [-1]]) * 0.5**0.5
        across = (partner != np.arange(self.size)) * 0.5**0.5
        twice = across[self.column].any(axis=0)  # these entries fall into two
        column, value = self.column[:, twice], self.value[:, twice]
        return replace(
            self,
            column=np.hstack([self.column, partner[column]]).copy("C"),
            value=np.hstack([self.value * own[self.column], value * across[column]]).copy("C"),
            predictor=np.append(self.predictor, self.predictor[twice]),
            side=np.append(self.side, self.side[twice]),
            prior=self.prior._replace(pairs=pairs[:, :0]),
        )

    @cached_property
    def on_axes(self) -> Self:
        """A problem of two scores with their margin and their total as its predictors."""
        rows = turned_entries(self.column, self.value, self.predictor, self.side)
        return replace(self, column=rows[0], value=rows[1], predictor=rows[2], side=rows[3])

    def variables(self, beta: Floats) -> Floats:
        """The variables that are nearest to some coefficients."""
        return nearest_variables(self.variable, beta)

    def row_sums(self, beta: Floats) -> Floats:
        """The rows' linear sums, as (row, sum). Without scales, they are its predictors."""
        if self.sums is None:
            return self._sums(self.value, self.predictor, self.family.n_predictors, beta)
        value = self.value if self.unscaled is None else self.unscaled
        return self._sums(value, self.sums, scales.N_SUMS, beta)

    def _sums(self, value: Floats, which: Ints, n_sums: int, beta: Floats) -> Floats:
        sums = np.zeros((len(self.weight), n_sums))
        kernels.add_predictors(self.column, value, which, beta, sums)
        return sums

    def predictors(self, beta: Floats, softness: Floats | None = None) -> tuple[Floats, Tangent]:
        """The family's predictors at some variables, as (row, predictor), and their tangent."""
        eta, factor, chain = self.row_sums(beta), None, None
        if self.sums is not None:
            eta, factor = scales.scaled(self.family, eta)
        if self.family.has_contests:
            chain, eta = Chain.at(self.observed[:, 0].astype(np.int8), eta, softness)
        return eta, Tangent(factor, chain)

    def derivatives(self, eta: Floats, tangent: Tangent) -> Derivatives:
        """The rows' losses and derivatives, whose curvatures make up the tangent's Hessian."""
        found = self.family.derivatives(self.observed, eta)
        if tangent.chain:
            found.curvature[:] += tangent.chain.indirect_curvature(found.slope)
        return found

    def along(self, tangent: Tangent) -> Self:
        """The problem whose linear methods follow a tangent."""
        if not self.is_curved:
            return self
        along = replace(self, chain=tangent.chain)
        if tangent.factor is not None and self.sums is not None:
            unscaled = self.value if self.unscaled is None else self.unscaled
            value = unscaled * tangent.factor.take(self.sums, axis=1)
            along = replace(along, value=value, unscaled=unscaled)
        if "_leaning" in vars(self):  # it is costly, and owes nothing to the rows
            vars(along)["_leaning"] = self._leaning
        return along

    def stiffened(self, slope: Floats) -> Self:
        """A tangent to take steps on, with the curvature of exp(t) in its ridge where positive.

        Without that, the steps of a judge who never ties would overshoot.
        """
        if self.sums is None or self.unscaled is None or self.family.n_predictors < 3:
            return self
        squares = self.value * self.unscaled * scales.are_of_ties(self.sums)
        curvature = replace(self, value=squares).gather(slope)
        return replace(self, ridge=self.ridge + np.maximum(curvature, 0))

    def at(self, beta: Floats) -> Self:
        """The problem along its tangent at some variables."""
        return self.along(self.predictors(beta)[1]) if self.is_curved else self

    def eta(self, step: Floats) -> Floats:
        """How the predictors move with a step, as (row, predictor)."""
        moves = self._sums(self.value, self.predictor, self.family.n_predictors, step)
        return self.chain.of_odds(moves) if self.chain else moves

    def matrix(self, predictor: int = 0) -> csr_array:
        """The design of one predictor, or of the entrants' strengths, as (row, variable)."""
        is_own = self.predictor == predictor
        return as_sparse(self.column[:, is_own], self.value[:, is_own], self.size)

    def own_slope(self, slope: Floats) -> Floats:
        """The slopes in what each row's own entries add up to."""
        return self.chain.of_entrants(slope) if self.chain else slope

    def own_curvature(self, curvature: Floats) -> Floats:
        """The curvatures likewise, without those between a contest's entrants."""
        if not self.chain:
            return curvature
        return self.chain.of_entrants(curvature[:, 0], squared=True)[:, None]

    def gather(self, slope: Floats) -> Floats:
        """The gradient that the rows' weighted slopes in their predictors add up to."""
        gradient, slope = np.zeros(self.size), self.own_slope(slope)
        kernels.add_gradient(self.column, self.value, self.predictor, self.weight, slope, gradient)
        return gradient

    def row_scores(self, slope: Floats) -> csr_array:
        """Each row's gradient at unit weight, as the rows of a sparse matrix."""
        entries = self.value * self.own_slope(slope)[:, self.predictor]
        return as_sparse(self.column, entries, self.size)

    def variances(self, covariance: Floats) -> Floats:
        """The variance of each row's predictors, under a dense covariance of the variables."""
        variance = np.zeros((len(self.weight), self.family.n_predictors))
        square = np.arange(self.size) * self.size, covariance.ravel()
        kernels.add_variances(self.column, self.value, self.predictor, *square, variance)
        if self.chain:
            return self.chain.variances(self.column, self.value, covariance, variance)
        return variance

    def squares(self, weight: Floats) -> Floats:
        """Each variable's sum of squared values, with a weight for each row."""
        total = np.zeros(self.size)
        kernels.add_squares(self.column, self.value, weight, total)
        return total

    def across_thresholds(self, curvature: Floats) -> Floats:
        """What the Hessian's diagonal gains because a tie habit moves both thresholds of a row."""
        if self.sums is None or self.family.n_predictors < 3:
            return np.zeros(self.size)
        lower, upper = self.sums == scales.TIE, self.sums == scales.TIE_AGAIN
        across = 2 * self.weight * curvature[:, 1, 2]
        products = self.value[:, lower] * self.value[:, upper] * across[:, None]
        return sum_by(self.column[:, lower].ravel(), products.ravel(), self.size)

    def gradient(self, beta: Floats, slope: Floats, precision: Floats) -> Floats:
        """The objective's gradient, from the rows' slopes and the links' precisions."""
        gradient = self.gather(slope) + self.ridge * beta
        if len(precision):
            gradient += self.prior.gather(precision * self.prior.gaps(beta), self.size)
        gradient[-1] = 0.0
        return gradient

    def information(self, curvature: Floats, precision: Floats) -> Floats:
        """The dense Hessian without the ridge, from the rows' curvatures and the links'."""
        matrix, prior = np.zeros((self.size - 1, self.size - 1)), self.prior
        if self.chain:
            weighted = self.weight[:, None] * curvature[:, 0]
            self.chain.add_rivals(self.column, self.value, weighted, matrix)
        own = self.own_curvature(curvature)
        rows = self.column, self.value, self.predictor, self.weight, own
        kernels.fill_hessian(*rows, *prior.as_plain_links(precision), matrix)
        if prior.opponents and precision.any():
            # These links nearly always share a spread, so their Hessian changes only by a factor.
            (gaps, at_unit), scale = self._leaning, prior.scale[prior.leaning]
            factors = precision[prior.leaning] * scale
            usual = np.median(factors)
            odd = np.flatnonzero(np.abs(factors - usual) > 1e-14 * usual)
            matrix += usual * at_unit
            if len(odd):
                matrix += gaps[odd].T * ((factors - usual) / scale)[odd] @ gaps[odd]
        return matrix

    def sparse_hessian(self, curvature: Floats, precision: Floats) -> csr_array:
        """The Hessian of a problem without contests, whose prior is as `Prior.matrix` has it."""
        links = self.prior.matrix(self.size)
        matrix = links.T @ diags_array(precision) @ links + diags_array(self.ridge)
        for k in range(self.family.n_predictors):
            matrix += self.matrix(k).T @ self.row_scores(curvature[:, k] * self.weight[:, None])
        # Without a ridge it may be singular, though only along what no score has a part in.
        return csr_array(matrix + diags_array(1e-12 * matrix.diagonal() + 1e-100))

    @cached_property
    def _leaning(self) -> tuple[Floats, Floats]:
        """The gaps that lean on opponents, as (link, variable), and their Hessian at σ = 1."""
        prior = self.prior
        is_paired = np.isin(prior.pairs, prior.leaning).any(axis=0)
        is_needed = np.isin(
            range(len(prior.one)), [*prior.leaning, *prior.pairs[:, is_paired].flat]
        )
        needed = prior.keeping(is_needed)
        gaps = needed.differences(np.eye(self.size, self.size - 1))[needed.leaning]
        root = gaps / np.sqrt(prior.scale[prior.leaning, None])
        return gaps, root.T @ root
