"""Merging the groups that the data cannot tell apart.

Cross-validation picks a λ that predicts well, which leaves a true group in several pieces. So the
groups are refitted without the penalty, and neighbours are merged until every gap that is left is
wider than the path could have found among equal items.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import scipy

from .. import defaults
from ..arrays import Floats, Ints, sum_by
from ..design.penalties import tie_groups
from ..inference.approximation import Approximation, at_mode
from ..inference.design_effects import DesignEffects
from ..inference.itemwise import ItemwiseHessian
from ..inference.posterior import for_intervals
from ..inference.sandwich import Units
from ..problem.penalty import Penalty
from ..problem.smooth import SmoothProblem
from .fused import FusedModel
from .hypotheses import ITEMS_DIFFER, TermTest
from .sample import Sample
from .smooth import Bounded, Start, fit_bounded

_NEARLY_ZERO = 1e-300


class _Groups(NamedTuple):
    """The groups of all the penalty's sets, each set from its lowest value to its highest."""

    variable: Ints
    size: Floats  # without the anchor
    of_member: Ints
    pairs: Ints  # the groups that have a higher neighbour, which is the next one

    @classmethod
    def of(cls, penalty: Penalty, fit: Approximation) -> "_Groups":
        n_variables, anchor = fit.problem.size, len(fit.problem.variable) - 1
        in_set = np.arange(len(penalty.strength)).repeat(np.diff(penalty.start))
        keys = in_set * n_variables + fit.problem.variable[penalty.members]
        keys, group = np.unique(keys, return_inverse=True)
        in_set, variable = np.divmod(keys, n_variables)
        order = np.lexsort((fit.point.beta[variable], in_set))
        group = np.argsort(order)[group]
        size = sum_by(group, (penalty.members != anchor) * 1.0)
        return cls(variable[order], size, group, np.flatnonzero(np.diff(in_set[order]) == 0))


def refit(model: FusedModel, beta: Floats, weight: Floats) -> Bounded:
    """Fit the groups and zeros of `beta` without the penalty."""
    design = model.design
    start, tie = design.starting(weight, beta, tie_groups(design.encoding, design.tie, beta))
    return fit_bounded(design, tie, weight, Start(start, model.spreads.variance), learn=False)


def prune(model: FusedModel, sample: Sample, beta: Floats) -> Floats:
    """Coefficients whose groups and zeros are those of `beta` that stand up to a test."""
    design, penalty, weight = model.design, model.penalty, sample.weight()
    problem = design.problem.reweighted(weight)
    units = sample.units(model.units) if model.units else None
    beta, free = design.starting(weight, beta, design.tie)

    def settled(beta: Floats, sets: Penalty) -> Floats:
        n_reassignments = 0
        while True:
            tied = problem.tied(tie_groups(design.encoding, free, beta))
            fit = at_mode(tied, beta, model.spreads.variance)
            groups = _Groups.of(sets, fit)
            beta = _merged(fit, groups, len(sets.strength), units)
            if (beta == fit.beta).all() and n_reassignments < defaults.MOST_REASSIGNMENTS:
                beta = _reassigned(problem, sets.members, fit, groups)
                n_reassignments += 1
            if (beta == fit.beta).all():
                return beta

    # Items at zero must first differ from the others, not just the others from zero. So they start
    # as a free group of their own, in sets without the anchor.
    is_item = penalty.members < len(beta) - 1
    if not is_item.all():
        start = np.append(0, is_item.cumsum())[penalty.start]
        among_items = penalty._replace(members=penalty.members[is_item], start=start)
        for (members, _), size in zip(among_items.sets(), np.diff(penalty.start), strict=True):
            if size > len(members) and beta[members].any():
                beta[members[beta[members] == 0]] = _NEARLY_ZERO
        beta = settled(beta, among_items)
    return settled(beta, penalty)


def restore(model: FusedModel, tests: Iterable[TermTest], pruned: Bounded) -> Bounded:
    """A pruned fit, with what the tests find beyond doubt put back.

    The folds may choose a λ at which an effect has not yet appeared, and pruning only merges.
    """
    sure = [test for test in tests if test.p_value < defaults.BEYOND_DOUBT]

    def with_sure(beta: Floats) -> Floats:
        beta = beta.copy()
        for test in sorted(sure, key=lambda test: test.hypothesis != ITEMS_DIFFER):
            _put_back(model, test, beta)
        return beta

    if ((beta := with_sure(pruned.fit.beta)) == pruned.fit.beta).all():
        return pruned
    # Beside what is back, others may be needless.
    beta = prune(model, Sample.of(model.design), beta)
    return refit(model, with_sure(beta), model.design.problem.weight)


def _put_back(model: FusedModel, test: TermTest, beta: Floats) -> None:
    """Unless `beta` shows what a test found, give it the pooled model's mean or best split."""
    encoding, problem = model.design.encoding, model.design.problem
    blocks, pooled = encoding.sources[test.term], model.unfused_fit.beta
    if not blocks[0].term.penalised:
        return
    sets = [slice(*ends) for block in blocks for ends in pairwise(encoding.comparable(block))]
    if test.hypothesis != ITEMS_DIFFER and not blocks[0].has_free_level:
        if not any(beta[members].any() for members in sets):
            for members in sets:
                beta[members] = pooled[members].mean()
    elif not any(np.ptp(beta[members]) for members in sets):
        weight = problem.squares(problem.weight) + _NEARLY_ZERO
        splits = [(*_best_split(pooled[each], weight[each]), each) for each in sets]
        _, values, members = max(splits, key=lambda split: split[0])
        beta[members] = values


def _best_split(values: Floats, weight: Floats) -> tuple[float, Floats]:
    """The largest sum of squares between a lower and an upper group, and the groups' means."""
    order, mean = np.argsort(values), np.average(values, weights=weight)
    below, total = weight[order].cumsum()[:-1], (weight * (values - mean))[order].cumsum()[:-1]
    above = np.maximum(weight.sum() - below, _NEARLY_ZERO)
    cut = np.argmax(between := total**2 * (1 / below + 1 / above))
    is_lower = values <= values[order[cut]]
    return between[cut], mean + total[cut] / np.where(is_lower, below[cut], -above[cut])


def _merged(fit: Approximation, groups: _Groups, n_sets: int, units: Units | None) -> Floats:
    """The coefficients with the closest of the neighbours merged whose gaps chance explains."""
    pairs, value, anchor = groups.pairs, fit.point.beta.copy(), fit.problem.size - 1
    both = np.array([pairs, pairs + 1])
    ends, sizes = groups.variable[both], groups.size[both]
    variance, dof = _gap_variances(fit, ends, units)
    gap = (value[ends[1]] - value[ends[0]]) / np.sqrt(variance)
    gap[gap >= _bounds(sizes, n_sets, np.minimum(dof, fit.problem.family.dof))] = np.inf
    # Only a gap that is smaller than those on either side closes, so that no group merges twice.
    by_group = np.full(len(groups.size) + 1, np.inf)
    by_group[pairs] = gap
    closing = (gap < by_group[pairs - 1]) & (gap <= by_group[pairs + 1])
    is_zero = (ends == anchor).any(axis=0)
    to_zero = np.flatnonzero(closing & is_zero)
    # Correlated terms can each seem needless beside the other, so only half of them go at once.
    n_now = max(len(to_zero) // 2, 1)
    closing[to_zero[np.argsort(gap[to_zero])[n_now:]]] = False
    mean = (sizes * value[ends]).sum(axis=0) / sizes.sum(axis=0)
    value[ends[:, closing]] = np.where(is_zero, 0.0, mean)[closing]
    return value[fit.problem.variable]


def _reassigned(
    problem: SmoothProblem, members: Ints, fit: Approximation, groups: _Groups
) -> Floats:
    """The coefficients with each in the neighbouring group that suits it best, given their sizes.

    Pieces merge whole, which can carry an item across a border that it does not belong behind.
    """
    beta, point, value = fit.beta, fit.point, fit.point.beta[groups.variable]
    problem = problem.along(point.tangent)
    slope, curvature = problem.gather(point.slope)[members], np.zeros(len(members))
    own_curvature = problem.own_curvature(point.curvature)
    # Only a scale can act on the thresholds' predictors.
    for k in [0] if problem.sums is None else np.unique(problem.predictor).tolist():
        squares = problem.matrix(k).power(2)
        curvature += ((problem.weight * own_curvature[:, k, k]) @ squares)[members]
    own, has_higher = groups.of_member, np.isin(np.arange(len(value)), groups.pairs)
    choices = np.array([own, own - has_higher[own - 1], own + has_higher[own]])
    move = value[choices] - value[own]
    with np.errstate(divide="ignore"):  # nothing joins an empty zero group
        gain = np.log(groups.size[choices]) - move * (slope + move * curvature / 2)
    beta[members] = value[choices[gain.argmax(axis=0), np.arange(len(own))]]
    beta[-1] = 0.0
    return beta


def _gap_variances(
    fit: Approximation, ends: Ints, units: Units | None
) -> tuple[Floats, Floats | float]:
    """The variance of the gap between each two variables, and its degrees of freedom."""
    dof: Floats | float = np.inf
    if isinstance(fit.hessian, ItemwiseHessian):
        variance = fit.hessian.covariance.diagonal()
        if units:
            _, effect, of_each = DesignEffects(fit, units).by_variable()
            variance, dof = variance * effect, of_each[ends].min(axis=0)
        return variance[ends].sum(axis=0), dof
    if units:
        robust = replace(for_intervals(fit, units), variable=np.arange(fit.problem.size))
        among, dof = robust.among(ends.T), robust.dof_of(ends.T)
    else:
        one, other = np.broadcast_arrays(ends.T[:, None], ends.T[..., None])
        among = fit.hessian.covariance[one.ravel(), other.ravel()].reshape(one.shape)
    return np.maximum(among[:, 0, 0] + among[:, 1, 1] - 2 * among[:, 0, 1], 1e-300), dof


def _bounds(sizes: Floats, n_sets: int, dof: Floats | float) -> Floats:
    """How many standard errors the best split of each shape reaches among equal items.

    Bonferroni's bound over all splits of that shape suits a few items. Even splits of many overlap
    so much that a tighter one holds: the gap between the top and the rest of a normal sample, plus
    its own variation of under 0.7 standard errors.
    """
    special, n = scipy.special, sizes.sum(axis=0)
    level = defaults.FALSE_SPLIT / np.maximum(n_sets, np.minimum(n // 2, defaults.MOST_SHAPES))
    log_splits = special.gammaln(n + 1) - special.gammaln(sizes + 1).sum(axis=0)
    bound = -special.ndtri_exp(np.log(level / 2) - log_splits)
    share = np.clip(sizes[0] / n, 1e-9, 1 - 1e-9)
    typical = np.sqrt(n * np.exp(-(special.ndtri(share) ** 2)) / (2 * np.pi * share * (1 - share)))
    bound = np.where(
        log_splits > 0, np.minimum(bound, typical - 0.7 * special.ndtri(level / 2)), bound
    )
    if np.all(dof == np.inf):
        return bound
    # Errors from few subjects are uncertain themselves. Far out, only that ratio still matters.
    near = np.minimum(bound, 4.0)
    return bound * special.stdtrit(dof, special.ndtr(near)) / near
