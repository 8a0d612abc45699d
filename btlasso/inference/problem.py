"""The smooth problem that every family and every prior comes down to.

The objective is

    Σ_i weight_i loss(observed_i, η_i) + ½ Σ_j ridge_j β_j²
        + ½ Σ_links (β_a − β_b − mean)² / variance

where entry c of row i adds ``value[i, c] * β[column[i, c]]`` to its predictor ``predictor[c]``. The
last coefficient, the *anchor*, is always zero. So a link to it is a plain normal prior, links to a
common mean pool a block, and links from one date to the next make a random walk.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Bools, Floats, Ints, sum_by
from ..families import Family
from ..solvers.problem import loss_rounding, residual_tolerance
from ..ties import nearest_variables, number_ties
from . import kernels

KNOWN = -1  # in `Prior.spread`: the link's variance is not learnt
SHARED = -1  # in `SmoothProblem.item` and `.side`: it belongs to no single item


class Prior(NamedTuple):
    """Links: β[one] − β[other] is normal, with variance `scale` times that of a learnt `spread`."""

    one: Ints
    other: Ints
    mean: Floats
    scale: Floats
    spread: Ints

    @classmethod
    def of(
        cls,
        one: Ints | list[int],
        other: Ints | int,
        scale: Floats | float = 1.0,
        spread: int = KNOWN,
        mean: float = 0.0,
    ) -> "Prior":
        """Links from the coefficients `one`. Single values count for each link."""
        n = len(one)
        ends = np.asarray(one, np.int64), np.full(n, other, np.int64)
        return cls(*ends, np.full(n, mean, float), np.full(n, scale, float), np.full(n, spread))

    @classmethod
    def joined(cls, *priors: "Prior") -> "Prior":
        """All the links of several priors."""
        return cls._make(map(np.concatenate, zip(NO_PRIOR, *priors, strict=True)))

    @property
    def is_learnt(self) -> Bools:
        """Which links have a learnt spread."""
        return self.spread != KNOWN

    def keeping(self, links: Bools | Ints) -> "Prior":
        """Some of the links."""
        return Prior._make(part[links] for part in self)

    def tied(self, variable: Ints) -> "Prior":
        """The links between variables, without those whose ends have become one."""
        if not len(self.one):
            return self
        one, other = variable[self.one], variable[self.other]
        return self._replace(one=one, other=other).keeping(one != other)

    def precision(self, variances: Floats) -> Floats:
        """Each link's precision, given the variance of each spread."""
        return 1 / (self.scale * np.append(variances, 1.0)[self.spread])

    def gaps(self, beta: Floats) -> Floats:
        """How far each link is from its mean."""
        return beta[self.one] - beta[self.other] - self.mean

    def gather(self, forces: Floats, size: int) -> Floats:
        """The gradient that a force along each link adds up to."""
        return sum_by(self.one, forces, size) - sum_by(self.other, forces, size)


NO_PRIOR = Prior.of([], 0)


@dataclass(frozen=True, eq=False)
class SmoothProblem:
    """Rows, a family and a prior. Arrays by coefficient are by variable once it is `tied`."""

    family: Family
    column: Ints  # uint32 (n, width)
    value: Floats  # (n, width)
    predictor: Ints  # uint32 (width,)
    side: Ints  # (width,): 0 or 1 where the entry belongs to the first or the second item
    observed: Floats  # (n, 1) or (n, 2)
    weight: Floats  # (n,)
    ridge: Floats
    unit: Floats  # the size of each coefficient's values, at least 1; gradients are judged per unit
    item: Ints  # whose coefficient it is
    is_knot: Bools  # whether it is one date of a random walk
    prior: Prior
    variable: Ints  # the variable of each of the model's coefficients

    @property
    def size(self) -> int:
        """The number of variables, with the anchor."""
        return len(self.ridge)

    @property
    def tolerance(self) -> float:
        """The largest gradient that counts as zero."""
        return residual_tolerance(self.weight)

    @cached_property
    def rounding(self) -> float:
        """The loss's rounding error where it is small. That of a high score has large terms."""
        return loss_rounding(self.weight) + 1e-12 * float((self.weight @ self.observed).sum())

    def reweighted(self, weight: Floats) -> Self:
        """The rows that have a positive new weight."""
        if weight is self.weight:
            return self
        if len(rows := np.flatnonzero(weight)) == len(weight):
            return replace(self, weight=weight)
        column, value, observed = self.column[rows], self.value[rows], self.observed[rows]
        return replace(self, column=column, value=value, observed=observed, weight=weight[rows])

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
        )

    def variables(self, beta: Floats) -> Floats:
        """The variables that are nearest to some coefficients."""
        return nearest_variables(self.variable, beta)

    def eta(self, beta: Floats) -> Floats:
        """The predictors, as (row, predictor)."""
        eta = np.zeros((len(self.weight), self.family.n_predictors))
        kernels.add_predictors(self.column, self.value, self.predictor, beta, eta)
        return eta

    def gather(self, slope: Floats) -> Floats:
        """The gradient that the rows' weighted slopes in their predictors add up to."""
        gradient = np.zeros(self.size)
        kernels.add_gradient(self.column, self.value, self.predictor, self.weight, slope, gradient)
        return gradient

    def squares(self, weight: Floats) -> Floats:
        """Each variable's sum of squared values, with a weight for each row."""
        total = np.zeros(self.size)
        kernels.add_squares(self.column, self.value, weight, total)
        return total

    def gradient(self, beta: Floats, slope: Floats, precision: Floats) -> Floats:
        """The objective's gradient, from the rows' slopes and the links' precisions."""
        gradient = self.gather(slope) + self.ridge * beta
        if len(precision):
            gradient += self.prior.gather(precision * self.prior.gaps(beta), self.size)
        gradient[-1] = 0.0
        return gradient

    def information(self, curvature: Floats, precision: Floats) -> Floats:
        """The dense Hessian without the ridge, from the rows' curvatures and the links'."""
        matrix = np.zeros((self.size - 1, self.size - 1))
        rows = self.column, self.value, self.predictor, self.weight, curvature
        kernels.fill_hessian(*rows, self.prior.one, self.prior.other, precision, matrix)
        return matrix
