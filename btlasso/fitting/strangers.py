"""Items that are not like their opponents, on a schedule where most items are."""

from typing import NamedTuple

import numpy as np

from .. import defaults
from ..arrays import Floats, Ints
from ..design.design import Design
from ..inference.approximation import Approximation
from ..problem.prior import Opponents, Prior, rotated
from .smooth import Start, fit_tied


class _Pass(NamedTuple):
    design: Design
    start: Start
    overall: float  # the variance among all items
    has_hubs: bool


def with_room_for_strangers(design: Design, tie: Ints, start: Start) -> tuple[Design, Start]:
    """The design with a wider prior for each stranger, and the rough fit that found them.

    A stranger is an item whose opponents lie far apart, or whose results set it apart from them.
    *Hubs*, which meet all parts of a ladder, flatten it in that fit, which is then made again.
    """
    plain = design.population.opponents
    assert plain
    kept = _one_pass(design, plain, tie, start)
    for _ in range(defaults.MOST_PASSES - 1):
        if not kept.has_hubs:
            break
        again = _one_pass(kept.design, plain, tie, kept.start)
        if again.overall < defaults.GROWTH * kept.overall:
            return kept.design, again.start
        kept = again
    return kept.design, kept.start


def _one_pass(design: Design, plain: Opponents, tie: Ints, start: Start) -> _Pass:
    fit = fit_tied(design, tie, design.undecayed, start, learn=True, rough=True)
    prior, beta, links = fit.problem.prior, fit.point.beta, fit.problem.prior.leaning
    opponents, schedule = prior.opponents, design.population.schedule
    assert opponents
    assert schedule
    strength = rotated(beta[prior.one] - beta[prior.other], prior.pairs)[links]
    strength = np.clip(strength, *np.quantile(strength, [defaults.TAIL, 1 - defaults.TAIL]))
    variance = 1 / fit.precision[links]
    around_opponents = np.median(variance / opponents.variance)
    overall = float(strength.var() + around_opponents)

    share = plain.share / plain.rho
    n_opponents = 1 / (share**2).sum(axis=1)
    among = share @ strength**2 - (share @ strength) ** 2
    # At the optimum, the prior holds each item back with the force of its results.
    force = opponents.mix_transposed(prior.gaps(beta)[links] / variance)
    information = _information(design, fit)
    extra = defaults.room_for_strangers(among, force, information, n_opponents, overall)
    # An item keeps the room that it has, as that is why it no longer stands out.
    usual = around_opponents * plain.variance
    factor = np.maximum(1 + extra / usual, variance / usual)

    breadth = overall / around_opponents
    # The fused solvers need a prior that leaves the level alone, as `Prior.matrix` says.
    loose = np.flatnonzero((factor > defaults.LOOSE) & (not (prior.pairs.size or design.penalised)))
    population = design.population._replace(
        strangers=Prior.of(loose, 0, defaults.variance_among_all(factor[loose], overall, breadth)),
        opponents=plain.scaled(factor),
        schedule=schedule._replace(breadth=round(float(breadth), 2)),
    )
    design = design.with_population(population)
    is_hub = defaults.scatter_of_hubs(among, n_opponents, overall) > 0
    has_hubs = bool(np.mean(share @ is_hub) > defaults.FEW_GAMES)
    return _Pass(design, Start(fit.beta, fit.spreads.variance), overall, has_hubs)


def _information(design: Design, fit: Approximation) -> Floats:
    """What each item's own results say of its strength."""
    curvature = fit.problem.own_curvature(fit.point.curvature)
    by_rate = curvature.diagonal(axis1=1, axis2=2)[:, : design.encoding.n_rates]
    weight = design.undecayed.copy()
    weight[weight > 0] *= by_rate.mean(axis=1)
    return design.slots.totals(weight, len(design.encoding.items)).clip(1e-9)
