"""Minimum cuts: which members of a fused group most want to leave it.

Each member feels a force, and each pair is held by its penalty weight. A subset can move if its
total force exceeds the weight that holds it to the rest. The subset with the largest surplus is one
side of a minimum cut.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..compiling import inner
from .problem import Penalty


class Network(NamedTuple):
    """Scratch space for cutting one group."""

    excess: Floats  # each node's force, less the flow that it has sent on
    pilot: Floats
    rising: Ints  # the answer: 1 for the nodes that move up
    residual: Floats
    marks: Ints
    carried: Floats

    @classmethod
    def blank(cls, penalty: Penalty) -> "Network":
        """Room for the largest set of a penalty."""
        size = int((penalty.start[1:] - penalty.start[:-1]).max(initial=0)) + 1
        return cls(
            np.empty(size),
            np.empty(size),
            np.empty(size, np.int64),
            np.empty(size * size if penalty.floor < 1 else 0),
            np.empty((4, size), np.int64),
            np.empty((2, size)),
        )


@inner
def cut(network: Network, size: int, strength: float, floor: float, negligible: float) -> float:
    """Mark the subset with the largest surplus as rising, and return that surplus.

    The first `size` nodes have forces `excess`, which sum to zero and are overwritten, and weights
    strength / max(|pilot_u − pilot_v|, floor). A result of at most `negligible` is an upper bound,
    and marks nothing of use.
    """
    excess, rising, residual = network.excess, network.rising, network.residual
    queue, arc, arc_end, path = 0, 1, 2, 3
    marks, carried = network.marks, network.carried

    if floor == 1.0:  # equal weights: the best subset of each size holds the largest forces
        for u in range(size):
            at = u
            while at > 0 and excess[marks[queue, at - 1]] < excess[u]:
                marks[queue, at] = marks[queue, at - 1]
                at -= 1
            marks[queue, at] = u
        best, best_size, total = 0.0, 0, 0.0
        for taken in range(1, size):
            total += excess[marks[queue, taken - 1]]
            if total - strength * taken * (size - taken) > best:
                best, best_size = total - strength * taken * (size - taken), taken
        for at in range(size):
            rising[marks[queue, at]] = at < best_size
        return best

    for u in range(size):
        own = network.pilot[u]
        for v in range(size):
            residual[np.uint64(u * size + v)] = strength / max(abs(own - network.pilot[v]), floor)

    # Dinic's algorithm, routing excess to the nodes that lack it. What is left is the surplus.
    while True:
        surplus, n_sources, n_unseen = 0.0, 0, 0
        for u in range(size):
            rising[u] = excess[u] > 0
            if excess[u] > 0:
                surplus += excess[u]
                marks[queue, n_sources] = u
                n_sources += 1
            else:
                marks[path, n_unseen] = u
                n_unseen += 1
        if surplus <= negligible:
            return surplus

        # Sort the nodes that excess can reach into layers. Arcs run from each layer to the next.
        begin, end, seen, can_drain = 0, n_sources, n_sources, False
        while begin < end:
            for at in range(begin, end):
                line, still_unseen = marks[queue, at] * size, 0
                for other in range(n_unseen):
                    v = marks[path, other]
                    if residual[np.uint64(line + v)] > 0:
                        marks[queue, np.uint64(seen)] = v
                        rising[np.uint64(v)] = 1
                        can_drain |= excess[np.uint64(v)] < 0
                        seen += 1
                    else:
                        marks[path, np.uint64(still_unseen)] = v
                        still_unseen += 1
                n_unseen = still_unseen
            for at in range(begin, end):
                marks[arc, marks[queue, at]], marks[arc_end, marks[queue, at]] = end, seen
            begin, end = end, seen
        if not can_drain:
            return surplus if seen < size else 0.0

        # Carry each source's excess down the layers, depth first. A dead end stops rising.
        for source in range(n_sources):
            u, depth = marks[queue, source], 0
            given = held = excess[u]
            while True:
                at, stop = marks[arc, np.uint64(u)], marks[arc_end, np.uint64(u)]
                v, room = 0, 0.0
                while held > 0 and at < stop:
                    v = marks[queue, np.uint64(at)]
                    room = residual[np.uint64(u * size + v)] * rising[np.uint64(v)]
                    if room > 0 and excess[np.uint64(v)] < 0:
                        sent = min(held, min(room, -excess[np.uint64(v)]))
                        excess[np.uint64(v)] += sent
                        residual[np.uint64(u * size + v)] -= sent
                        residual[np.uint64(v * size + u)] += sent
                        held, room = held - sent, room - sent
                    if held == 0 or (room > 0 and stop < seen):
                        break
                    at += 1
                marks[arc, np.uint64(u)] = at
                if held > 0 and at < stop:
                    marks[path, depth], carried[0, depth], carried[1, depth] = u, given, held
                    u, depth = v, depth + 1
                    given = held = min(held, room)
                    continue
                if held > 0:
                    rising[np.uint64(u)] = 0
                if depth == 0:
                    excess[u] = held
                    break
                depth -= 1
                sent, v, u = given - held, u, marks[path, depth]
                residual[np.uint64(u * size + v)] -= sent
                residual[np.uint64(v * size + u)] += sent
                given, held = carried[0, depth], carried[1, depth] - sent
