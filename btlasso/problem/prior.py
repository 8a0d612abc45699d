"""Normal priors, as *links* between coefficients.

A link's gap is β[one] − β[other]. So a link to the anchor is a plain normal prior, links to a
common mean pool a block, and links from one date to the next make a random walk. Before the gaps
meet their normal law, some may be mixed: two of a team into its strength and its pace, and each
item's with those of its opponents.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array, issparse

from ..arrays import Bools, Floats, Ints
from . import kernels

KNOWN = -1  # in `Prior.spread`: the link's variance is not learnt
_FEW_ITEMS, _SPARSE = 200, 0.1  # among more items, shares that are so little filled are kept sparse
_NO_PAIRS = np.zeros((2, 0), np.int64)


class Opponents(NamedTuple):
    """Abilities resemble their opponents', as places do in a simultaneous autoregression.

    Item i's gap g_i becomes g_i − Σ_j share_ij g_j. No comparison shows the level of a component,
    so the mean of those mixed gaps is replaced by that of the plain ones. The level then has the
    prior that it would have without the mixing.
    """

    share: Any  # ρ times the share of i's comparisons that were against j; dense or sparse
    rho: float
    edges: Ints  # component c holds the items edges[c]:edges[c + 1]
    variance: Floats  # of each mixed gap, were the plain ones independent with variance 1
    weight: Floats  # of each mixed gap in its component's mean: the reciprocals, summing to 1
    plain_weight: Floats

    @classmethod
    def of(cls, meetings: Any, rho: float, edges: Ints) -> "Opponents":
        """From how often each pair met."""
        share, size = meetings * (rho / meetings.sum(axis=1))[:, None], np.diff(edges)
        if issparse(share) or (len(share) > _FEW_ITEMS and np.mean(share != 0) < _SPARSE):
            share = csr_array(share)
        even = (1 / size).repeat(size)
        variance = 1 + (share**2).sum(axis=1) + rho * (2 - rho) * even
        return cls(share, rho, edges, variance, 1 / variance / _totals(1 / variance, edges), even)

    def scaled(self, factor: Floats) -> "Opponents":
        """With each item's variance multiplied by a factor, and its say in the others' divided."""
        scaled = self.of(self.share / factor, self.rho, self.edges)
        variance = scaled.variance * factor
        weight = 1 / variance / _totals(1 / variance, self.edges)
        return scaled._replace(variance=variance, weight=weight)

    def means(self, values: Floats) -> Floats:
        """For each item along the first axis, the mean of its component."""
        return (_totals(values, self.edges).T * self.plain_weight).T

    def mix(self, gaps: Floats) -> Floats:
        """The mixed gaps, along the first axis."""
        mixed = gaps - self.share @ gaps
        return mixed + _totals((gaps.T * self.plain_weight - mixed.T * self.weight).T, self.edges)

    def mix_transposed(self, slopes: Floats) -> Floats:
        """The slopes in the plain gaps, given those in the mixed ones."""
        totals = _totals(slopes, self.edges).T
        slopes = slopes - (totals * self.weight).T
        return slopes - self.share.T @ slopes + (totals * self.plain_weight).T

    def diagonal(self, precision: Floats) -> Floats:
        """The precision of each plain gap given all others, from that of the mixed ones."""
        shift = self.plain_weight - self.weight + self.share.T @ self.weight
        across = 2 * (precision - self.share.T @ precision) + shift * _totals(precision, self.edges)
        return precision + (self.share**2).T @ precision + shift * across


def _totals(values: Floats, edges: Ints) -> Floats:
    """For each item along the first axis, the sum over its component."""
    return np.add.reduceat(values, edges[:-1]).repeat(np.diff(edges), axis=0)


def rotated(values: Floats, pairs: Ints) -> Floats:
    """The values with each pair (a, b) as (a + b, a − b)/√2, which is its own inverse."""
    if not pairs.size:
        return values
    columns = np.asarray(values, float).reshape(len(values), -1)
    kernels.rotate(np.ascontiguousarray(pairs, np.int64), columns, out := columns.copy("K"))
    return out.reshape(values.shape)


class Prior(NamedTuple):
    """Each link's gap is normal, with variance `scale` times that of a learnt `spread`."""

    one: Ints
    other: Ints
    mean: Floats
    scale: Floats
    spread: Ints
    pairs: Ints = _NO_PAIRS  # links whose gaps are first `rotated`
    leaning: Ints = _NO_PAIRS[0]  # each item's link, if those are then mixed by `opponents`
    opponents: Opponents | None = None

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
        """All the links of several priors, of which at most one leans on opponents."""
        priors = (NO_PRIOR, *priors)
        parts: list[Any] = [*map(np.concatenate, zip(*(p._by_link for p in priors), strict=True))]
        joined = cls(*parts)
        start = 0
        for prior in priors:
            if prior.pairs.size:
                joined = joined._replace(pairs=np.hstack([joined.pairs, start + prior.pairs]))
            if prior.opponents:
                joined = joined._replace(leaning=start + prior.leaning, opponents=prior.opponents)
            start += len(prior.one)
        return joined

    @property
    def _by_link(self) -> tuple[Any, ...]:
        return self.one, self.other, self.mean, self.scale, self.spread

    @property
    def is_learnt(self) -> Bools:
        """Which links have a learnt spread."""
        return self.spread != KNOWN

    def keeping(self, is_kept: Bools) -> "Prior":
        """Some of the links. Those that were mixed with a link that has gone become plain."""
        kept = Prior(*(part[is_kept] for part in self._by_link))
        if not (self.pairs.size or self.opponents):
            return kept
        position, is_whole = is_kept.cumsum() - 1, is_kept[self.pairs].all(axis=0)
        spread, (of_sum, of_difference) = self.spread.copy(), self.pairs[:, ~is_whole]
        spread[of_difference] = spread[of_sum]  # the wider of the two
        kept = kept._replace(spread=spread[is_kept], pairs=position[self.pairs[:, is_whole]])
        if not is_kept[self.leaning].all():
            return kept
        return kept._replace(leaning=position[self.leaning], opponents=self.opponents)

    def tied(self, variable: Ints) -> "Prior":
        """The links between variables, without those whose ends have become one."""
        if not len(self.one):
            return self
        one, other = variable[self.one], variable[self.other]
        return self._replace(one=one, other=other).keeping(one != other)

    def given(self, variances: Floats) -> "Prior":
        """The prior in which the spreads are known to have these variances."""
        scale = 1 / self.precision(variances)
        return self._replace(scale=scale, spread=np.full_like(self.spread, KNOWN))

    def precision(self, variances: Floats) -> Floats:
        """Each link's precision, given the variance of each spread."""
        return 1 / (self.scale * np.append(variances, 1.0)[self.spread])

    def plain_part(self, precision: Floats) -> Floats:
        """The links' precisions, with zeros for those that lean on opponents."""
        if self.opponents:
            precision = precision.copy()
            precision[self.leaning] = 0.0
        return precision

    def as_plain_links(self, precision: Floats) -> tuple[Ints, Ints, Floats]:
        """The ends and precisions of links that are not rotated, with the Hessian of `plain_part`.

        Rotating leaves a product of two gaps, 2(a − b)(c − d), which is the sum of the squares of
        a − d and b − c, less those of a − c and b − d.
        """
        plain = self.plain_part(precision) if len(precision) else precision
        if not (self.pairs.size and len(precision)):
            return self.one, self.other, plain
        (a, c), (b, d), (of_sum, of_difference) = (
            part[self.pairs] for part in (self.one, self.other, plain)
        )
        plain, across = plain.copy(), (of_sum - of_difference) / 2
        plain[self.pairs] = (of_sum + of_difference) / 2
        one, other = (
            np.concatenate([self.one, a, b, a, b]),
            np.concatenate([self.other, d, c, c, d]),
        )
        plain = np.concatenate([plain, across, across, -across, -across])
        return one[one != other], other[one != other], plain[one != other]

    def differences(self, beta: Floats) -> Floats:
        """The linear map from coefficients, along the first axis, to the links' gaps."""
        gaps = rotated(beta[self.one] - beta[self.other], self.pairs)
        if self.opponents:
            gaps[self.leaning] = self.opponents.mix(gaps[self.leaning])
        return gaps

    def gaps(self, beta: Floats) -> Floats:
        """How far each link is from its mean."""
        return self.differences(beta) - self.mean

    def gather(self, slopes: Floats, size: int) -> Floats:
        """The gradient that a slope in each link's gap adds up to, or one for each column."""
        if self.opponents:
            slopes = slopes.copy()
            slopes[self.leaning] = self.opponents.mix_transposed(slopes[self.leaning])
        slopes = rotated(slopes, self.pairs)
        gradient, width = np.zeros((size, *slopes.shape[1:])), math.prod(slopes.shape[1:])
        slopes = np.ascontiguousarray(slopes).reshape(len(slopes), width)
        kernels.add_link_slopes(self.one, self.other, slopes, gradient.reshape(size, width))
        return gradient

    def add_leaning(self, precision: Floats, vectors: Floats, product: Floats) -> None:
        """Add the Hessian of the links that lean on opponents, times a vector or each column."""
        if self.opponents:
            one, other = self.one[self.leaning], self.other[self.leaning]
            gaps = self.opponents.mix(vectors[one] - vectors[other])
            slopes = self.opponents.mix_transposed((gaps.T * precision[self.leaning]).T)
            slopes = np.ascontiguousarray(slopes).reshape(len(one), -1)
            kernels.add_link_slopes(one, other, slopes, product.reshape(len(product), -1))

    def matrix(self, size: int) -> csr_array:
        """The map to the gaps as a sparse matrix, for links that are not rotated.

        With opponents, a component's first item stands in for its mean, which would fill the
        matrix. That shifts an optimum's level, and nothing else.
        """
        ends = np.column_stack([self.one, self.other]).ravel()
        signs, starts = np.tile([1.0, -1.0], len(self.one)), np.arange(0, len(ends) + 1, 2)
        plain = csr_array((signs, ends, starts), (len(self.one), size))
        if not self.opponents:
            return plain
        share, rho, edges, *_ = self.opponents
        firsts = edges[:-1].repeat(np.diff(edges)), np.arange(edges[-1] + 1)
        mixing = coo_array(csr_array((np.full(edges[-1], rho), *firsts), share.shape) - share)
        links = self.leaning[mixing.row], self.leaning[mixing.col]
        return csr_array(plain + csr_array((mixing.data, links), (len(self.one),) * 2) @ plain)


NO_PRIOR = Prior.of([], 0)
