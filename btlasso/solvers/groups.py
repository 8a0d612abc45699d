"""Groups of equal coefficients, the penalty's pull between them, and how they split."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..compiling import kernel
from .cuts import Network, cut
from .problem import Penalty


class Groups(NamedTuple):
    """The penalty's members, sorted by value within each set."""

    order: Ints  # laid out like `Penalty.members`
    opens: Ints  # 1 where a group begins, and once more at the end
    pilot: Floats  # the pilot of each member of `order`
    scratch: Floats

    @classmethod
    def blank(cls, penalty: Penalty) -> "Groups":
        """Room for a penalty's groups, which `regroup` fills."""
        n = len(penalty.members)
        return cls(penalty.members.copy(), np.ones(n + 1, np.int64), np.empty(n), np.empty(n))


@kernel
def regroup(penalty: Penalty, beta: Floats, groups: Groups, pull: Floats) -> float:
    """Find the groups of `beta`, and return the penalty there, without λ.

    `pull` gets the gradient of the penalty terms that join different groups. With the order of
    groups fixed, the penalty is linear, so it is also `pull` times `beta`.
    """
    order, opens, pilot, scratch = groups
    for j in range(len(pull)):
        pull[j] = 0.0
    for s in range(len(penalty.strength)):
        low, high = penalty.start[s], penalty.start[s + 1]
        for k in range(low + 1, high):  # insertion sort, as the order seldom changes
            j, at = order[k], k
            while at > low and beta[order[at - 1]] > beta[j]:
                order[at] = order[at - 1]
                at -= 1
            order[at] = j
        for k in range(low, high):
            opens[k] = k == low or beta[order[k]] != beta[order[k - 1]]
            pilot[k], scratch[k] = penalty.pilot[order[k]], 0.0
        below = low
        for k in range(low, high):
            if opens[k]:
                below = k
            own, total = pilot[k], 0.0
            if penalty.squared:
                for other in range(low, high):
                    weight = 1 / max(abs(own - pilot[other]), penalty.floor)
                    total += 2 * weight * (beta[order[k]] - beta[order[other]])
            else:
                for at in range(np.uint64(low), np.uint64(below)):
                    weight = 1 / max(abs(own - pilot[at]), penalty.floor)
                    total += weight
                    scratch[at] -= weight
            scratch[k] = total
        for k in range(low, high):
            pull[order[k]] = penalty.strength[s] * scratch[k]
    value = 0.0
    for j in range(len(pull)):
        value += pull[j] * beta[j]
    return value / 2 if penalty.squared else value


@kernel
def split(
    penalty: Penalty,
    lam: float,
    groups: Groups,
    network: Network,
    force: Floats,
    mass: Floats,
    unit: Floats,
    tolerance: float,
    low: int,
    high: int,
    recursive: bool,
) -> float:
    """Split the groups in ``order[low:high]`` that cannot hold. Return the largest surplus found.

    `force` is minus the gradient, pulls included, and gains the pulls between the new groups.
    A group's net force only moves it as a whole, so that is first taken from its members in
    proportion to `mass`; the anchor takes it all. Recursive splitting therefore finds the groups of
    the proximal step in the metric `mass`.
    """
    order, opens, pilot, _ = groups
    excess, rising = network.excess, network.rising
    anchor, largest, s = len(force) - 1, 0.0, 0
    while low < high:
        while penalty.start[s + 1] <= low:
            s += 1
        size = 1
        while not opens[low + size]:
            size += 1
        if size == 1:
            low += 1
            continue

        net, total_mass, anchored, scale = 0.0, 0.0, -1, 1.0
        for u in range(size):
            j = order[low + u]
            network.pilot[u] = pilot[low + u]
            if j == anchor:
                anchored = u
            else:
                net, total_mass, scale = net + force[j], total_mass + mass[j], unit[j]
        drift = net / total_mass if anchored < 0 else 0.0
        for u in range(size):
            excess[u] = force[order[low + u]] - drift * mass[order[low + u]]
        if anchored >= 0:
            excess[anchored] = -net
        strength = lam * penalty.strength[s]
        surplus = cut(network, size, strength, penalty.floor, tolerance * scale) / scale
        largest = max(largest, surplus)
        if surplus <= tolerance:
            low += size
            continue

        middle, n_rising = low, 0
        for u in range(size):
            if rising[u]:
                rising[n_rising] = order[low + u]
                n_rising += 1
            else:
                order[middle] = order[low + u]
                middle += 1
        for u in range(n_rising):
            order[middle + u] = rising[u]
        opens[middle] = 1
        for k in range(low, low + size):
            pilot[k] = penalty.pilot[order[k]]
        for k in range(middle, low + size):
            total = 0.0
            for other in range(low, middle):
                weight = strength / max(abs(pilot[k] - pilot[other]), penalty.floor)
                force[np.uint64(order[other])] += weight
                total += weight
            force[order[k]] -= total
        if not recursive:
            low += size
    return largest


@kernel
def bond(pilot: Floats, floor: float, low: int, middle: int, high: int) -> float:
    """The total weight between two neighbouring groups, without the set's strength."""
    total = 0.0
    for k in range(middle, high):
        for other in range(np.uint64(low), np.uint64(middle)):
            total += 1 / max(abs(pilot[k] - pilot[other]), floor)
    return total


@kernel
def number_variables(penalty: Penalty, groups: Groups, tie: Ints, variable: Ints) -> int:
    """Give each group and each unpenalised coefficient a variable, and return their number.

    Variables follow the order of the coefficients. Those held at zero get that number itself.
    """
    order, opens = groups.order, groups.opens
    anchor = len(tie) - 1
    for j in range(len(tie)):
        variable[j] = tie[j]
    low = 0
    for k in range(0 if penalty.squared else len(order)):
        if opens[k + 1]:
            first = anchor
            for member in range(low, k + 1):
                first = min(first, -1 if order[member] == anchor else order[member])
            for member in range(low, k + 1):
                variable[order[member]] = first
            low = k + 1
    size = 0
    for j in range(len(tie)):
        if variable[j] == j:
            variable[j] = size
            size += 1
        elif variable[j] >= 0:
            variable[j] = variable[variable[j]]
    for j in range(len(tie)):
        if variable[j] < 0:
            variable[j] = size
    return size
