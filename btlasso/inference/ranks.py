"""Bounds on ranks that hold for all items at once, and tiers of items that cannot be told apart.

An item's rank is at least 1 plus the number of items that are clearly stronger, and likewise from
below (Mogstad, Romano, Shaikh and Wilhelm 2024, Review of Economic Studies 91). "Clearly" allows
for all pairs together. Items come in order: by component, and then from the strongest down.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from ..arrays import Bools, Floats, Ints
from ..choices import SEED
from ..compiling import kernel

MOST_PAIRED = 2_000  # items; for more, a table of all pairs is slow
_MOST_SIMULATED = 300  # items; for more, the simulated bound is hardly below Holm's
_N_DRAWS = 4_000
_ROUNDING = 1e-9


class RankBounds(NamedTuple):
    """The best and the worst rank of each item, and its tier, within its component.

    No two items of a tier can be told apart. The next tier opens with the first item that is
    clearly weaker than one of them.
    """

    lower: Ints
    upper: Ints
    tier: Ints


def from_pairs(
    mean: Floats, covariance: Floats, component: Ints, level: float, dof: Floats | float = np.inf
) -> RankBounds:
    """Test each difference against its own error, stepping down as Romano and Wolf (2005) do."""
    variance = covariance.diagonal()
    error, lead = variance[:, None] + variance, mean[:, None] - mean
    # In place, since most of the time would go to getting fresh memory.
    error -= covariance
    error -= covariance
    np.sqrt(np.maximum(error, _ROUNDING**2, out=error), out=error)
    np.divide(lead.round(9, out=lead), error, out=lead)
    is_open = (component[:, None] == component) & ~np.eye(len(mean), dtype=bool)
    is_above = np.zeros_like(is_open)
    is_simulated = len(mean) <= _MOST_SIMULATED and is_open.any()
    if np.any(dof != np.inf) and is_open.any():
        # At most half of the pairs close, so only the leads between these two are in doubt.
        holm = (1 - level) / is_open.sum()
        least = 0.0 if is_simulated else -scipy.special.ndtri(2 * holm)
        in_doubt = (lead > least) & (lead < -scipy.special.stdtrit(np.min(dof), holm / 2))
        lead[in_doubt] = _as_normal(lead[in_doubt], np.argwhere(in_doubt).T, variance, dof)
    simulated = _simulation(covariance, error, is_open, level) if is_simulated else None
    while is_open.any():
        tail = (1 - level) / is_open.sum()
        tail = max(tail, simulated(is_open)) if simulated else tail
        found = is_open & (lead > -scipy.special.ndtri(tail))
        if not found.any():
            break
        is_above |= found
        is_open &= ~found
    is_apart = is_above | is_above.T
    tier = _tiers(component, lambda start, item: is_apart[start:item, item].any())
    size = np.bincount(component)[component]
    return RankBounds(1 + is_above.sum(axis=0), size - is_above.sum(axis=1), tier)


def _as_normal(lead: Floats, pairs: Ints, variance: Floats, dof: Floats | float) -> Floats:
    """The normal leads with the same tails as these of Student's t.

    A difference has the harmonic mean of the degrees of freedom, weighted by the variances.
    """
    part = np.maximum(variance, _ROUNDING**2)
    of_pair = part[pairs].sum(axis=0) / (part / dof)[pairs].sum(axis=0)
    return -scipy.special.ndtri(scipy.special.stdtr(of_pair, -lead))


def _simulation(
    covariance: Floats, error: Floats, is_pair: Bools, level: float
) -> Callable[[Bools], float]:
    """A function of the open pairs: the normal tail at which their largest lead has `level`."""
    values, vectors = np.linalg.eigh(covariance)
    noise = np.random.default_rng(SEED).standard_normal((len(values), _N_DRAWS))
    root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
    draws = noise.astype(np.float32).T @ root.astype(np.float32)
    # Items that are equal by construction differ only by rounding, which is no evidence.
    weight = np.where(is_pair & (error > 1e-6 * error.max()), 1 / error, 0).astype(np.float32)

    def largest_leads(draw: Ints, item: Ints, weights: Floats) -> Floats:
        bits = np.empty(len(draw), np.int32)
        _fill_largest_leads(draws, draw, item, weights, bits)
        return bits.view(np.float32)

    # No difference has an error below the sum of its two items' `least`.
    least = (np.sqrt(np.maximum(covariance.diagonal(), 0)) + 1e-6 * error.max()).astype(np.float32)
    least /= max((weight * np.add.outer(least, least)).max(), _ROUNDING)
    # Each draw's likeliest leader gives a floor. It stays below the quantile, since at most half of
    # the pairs close, and only the few items that can pass it need be looked at.
    likeliest = largest_leads(np.arange(_N_DRAWS), (draws / least).argmax(axis=1), weight)
    floor = np.quantile(likeliest, level**3, method="lower")
    draw, item = np.nonzero(draws - floor * least > (draws + floor * least).min(axis=1)[:, None])

    def tail(is_open: Bools) -> float:
        nonlocal draw, item
        leads = largest_leads(draw, item, weight * is_open)
        largest = np.full(_N_DRAWS, floor)
        np.maximum.at(largest, draw, leads)
        draw, item = draw[leads > floor], item[leads > floor]  # as pairs close, leads only fall
        return float(scipy.special.ndtr(-float(np.quantile(largest, level, method="higher"))))

    return tail


@kernel
def _fill_largest_leads(draws: Floats, draw: Ints, item: Ints, weight: Floats, out: Ints) -> None:
    """For some items in some draws, the largest weighted lead over another item, or else 0.

    It gives the bits of each float32. Those of positive ones are in order, and as integers their
    maximum vectorises.
    """
    for k in range(len(draw)):
        values, weights, largest = draws[draw[k]], weight[item[k]], np.int32(0)
        own = values[item[k]]
        for other in range(len(values)):
            lead = np.float32((own - values[other]) * weights[other])
            largest = max(largest, lead.view(np.int32))
        out[k] = largest


def from_intervals(
    mean: Floats, variance: Floats, component: Ints, level: float, dof: Floats | float = np.inf
) -> RankBounds:
    """Coarser bounds, from Šidák's intervals, which hold together under any correlation."""
    tail = -np.expm1(np.log(level) / len(mean)) / 2
    margin = -scipy.special.stdtrit(dof, tail) * np.sqrt(np.maximum(variance, 0)) + _ROUNDING
    # Each component is moved below the one before it, so that one search serves them all.
    centre = mean - component * 2 * (np.ptp(mean) + 2 * margin.max())
    low, high = centre - margin, centre + margin
    before = np.searchsorted(component, component)
    lower = 1 + len(mean) - np.searchsorted(np.sort(low), high, "right") - before
    upper = len(mean) - np.searchsorted(np.sort(high), low) - before
    # Within a component, an item that opens a tier is below the highest lower end of the last one.
    floor: dict[int, float] = {}

    def is_clearly_below(start: int, item: int) -> bool:
        floor[start] = max(floor.get(start, -np.inf), low[item - 1])
        return bool(high[item] < floor[start])

    return RankBounds(lower, upper, _tiers(component, is_clearly_below))


def _tiers(component: Ints, is_clearly_below: Callable[[int, int], bool | np.bool_]) -> Ints:
    """`is_clearly_below(start, item)` compares an item with those from `start` up to it."""
    tier, start = np.ones(len(component), np.int64), 0
    for item in range(1, len(component)):
        if component[item] != component[start]:
            start = item
        elif is_clearly_below(start, item):
            tier[item], start = tier[start] + 1, item
        else:
            tier[item] = tier[start]
    return tier
