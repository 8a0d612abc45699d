"""Estimates that the data does not bound, as when an item never loses, and a prior for them alone.

Such an item is tied to its own opponents, with the spread that opponents have elsewhere in the
data. A prior around the overall mean would drag those opponents with it, and squeeze a ladder.
"""

from typing import NamedTuple

import numpy as np

from .. import defaults
from ..arrays import Bools, Floats, combined, sum_by
from ..design.design import Design
from ..design.encoding import Block
from ..design.scale_terms import TieEffect
from ..design.terms import OwnAbility
from ..inference.approximation import Approximation
from ..problem.prior import Prior


class Unbounded(NamedTuple):
    """The coefficients that only the small ridge keeps finite, and the rows that they decide."""

    coefficients: Bools
    rows: Bools


def find_unbounded(design: Design, fit: Approximation, weight: Floats) -> Unbounded | None:
    """See how far the estimates would move under a smaller ridge. `weight` is by design row."""
    encoding, problem = design.encoding, design.problem
    is_whole = len(fit.problem.weight) == len(weight)
    problem = problem.along(fit.point.tangent) if is_whole else problem.at(fit.beta)
    # A lone coefficient without a prior has no other to run away with, so its own curvature tells.
    n_free = sum(len(block.positions) for block in encoding.blocks if not block.pooled)
    accuracy = 1.0 if n_free == 1 and design.pooling.names else 1e-3
    move = fit.hessian.solve(fit.problem.ridge * fit.point.beta, accuracy)[fit.problem.variable]
    for block in encoding.blocks:
        if isinstance(block.term, OwnAbility):  # a prior on it would move the traits' effects
            move[block.span] = 0.0
    shift = problem.eta(move)[:, : encoding.n_rates]
    habits = np.zeros(len(move), bool)  # that of a judge who never ties moves no η
    for block in encoding.blocks:
        if isinstance(block.term, TieEffect) and block.scaling and block.scaling.is_indicator:
            habits[block.span] = np.abs(move[block.span]) > defaults.SEPARATED * block.scaling.scale
    rows = np.zeros(len(shift), bool)
    if max(shift.max(), -shift.min()) > defaults.SEPARATED:
        rows = (np.abs(shift) > defaults.SEPARATED).any(axis=1) & (weight > 0)
    if not rows.any():
        return Unbounded(habits, rows) if habits.any() else None
    on_rates = problem.predictor < encoding.n_rates
    largest, moved = np.zeros(len(move)), rows
    if problem.chain:  # a row's odds involve the other entrants too
        contest = problem.chain.contest
        moved = np.isin(contest, contest[rows])
    np.maximum.at(
        largest, problem.column[moved][:, on_rates], np.abs(problem.value[moved][:, on_rates])
    )
    for block in encoding.blocks:
        if block.term.sum_zero:  # a runaway item drags the others the opposite way
            for part in np.split(move[block.span], encoding.component_edges[1:-1]):
                middle = np.median(part)
                part -= middle
                if encoding.intercept:  # which makes up for it
                    sign = encoding.routes(block)[0].sign
                    move[encoding.intercept.span] += sign * middle * len(part) / len(encoding.items)
    share = np.abs(move) * largest * (fit.problem.variable < fit.problem.size - 1)
    return Unbounded(share >= min(defaults.SEPARATED / 2, share.max() / 2), rows)


def bounding_prior(design: Design, fit: Approximation, unbounded: Unbounded) -> Prior:
    """Links that hold the unbounded coefficients, and leave all others alone."""
    links, variable = [], fit.problem.variable
    for block in design.encoding.blocks:
        marked = block.positions[unbounded.coefficients[block.span]]
        if block.pooled or not len(marked):
            continue
        if block.term.sum_zero:
            links.append(_to_opponents(design, block, fit.beta, unbounded))
        else:  # a group of tied coefficients shares one prior
            n_tied = np.bincount(variable)[variable[marked]]
            variance = defaults.UNBOUNDED_VARIANCE * n_tied / design.magnitude[block.start] ** 2
            links.append(Prior.of(marked, design.encoding.size - 1, variance))
    return Prior.joined(*links)


def _to_opponents(design: Design, block: Block, beta: Floats, unbounded: Unbounded) -> Prior:
    first, second, row = design.meetings()
    sides, marked = block.start + np.array([first, second]), unbounded.coefficients
    is_decided, weight = unbounded.rows[row], design.problem.weight[row]
    gaps = np.subtract(*beta[sides[:, ~marked[sides].any(axis=0) & ~is_decided]])
    decided = sides[:, is_decided]
    pairs = np.sort(decided, axis=0)
    pairs = pairs[:, np.unique(combined(list(pairs)), return_index=True)[1]]  # each just once
    own, other = np.hstack([pairs, pairs[::-1]])[:, marked[pairs.ravel()]]
    distance, nearest = np.abs(beta[own] - beta[other]), np.full(len(beta), np.inf)
    np.minimum.at(nearest, own, distance)
    is_close = distance <= nearest[own] + defaults.CLOSE / design.magnitude[block.start]
    own, other = own[is_close], other[is_close]
    n_wins = sum_by(decided.ravel(), np.tile(weight[is_decided], 2), len(beta))
    # At this variance, n wins and no loss land where n wins and half a loss would. Any tighter, and
    # an unbeaten item could rank below one that also lost once.
    least = 2 * np.log(2 * np.maximum(n_wins, 1) + 1) / design.magnitude[block.start] ** 2
    variance = np.maximum(np.mean(gaps**2) if len(gaps) else 0.0, least)
    # An item's links together weigh as much as one.
    return Prior.of(own, other, variance[own] * np.bincount(own, minlength=len(beta))[own])
