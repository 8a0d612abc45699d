"""Who met whom, and why: how complete a schedule is, and whether results chose the opponents."""

from typing import Any, NamedTuple

import numpy as np
import scipy
from scipy.sparse import csr_array

from .. import defaults
from ..arrays import Floats, Ints, sum_by
from ..choices import SEED, Pairing
from ..data import Comparisons, row_counts
from ..data.slots import Slots
from .adapting import signs_of_adapting
from .contests import Rivals

_LARGEST_DENSE, _MOST_DECOMPOSED = 700, 200  # items


class Games(NamedTuple):
    """Two sides, the sign of the first one's result, and the row of the data that shows it."""

    slots: Slots
    lead: Ints
    row: Ints | slice

    @classmethod
    def of(cls, data: Comparisons, pairs: Ints | None) -> "Games":
        """The comparisons, or of contests some `pairs` of entrants."""
        if pairs is None or data.contests is None:
            by_level = np.sign(len(data.levels) - 1 - 2 * np.arange(len(data.levels)))
            return cls(data.slots, by_level.astype(np.int8).take(data.outcome), slice(None))
        one, other = data.contests.place[pairs]
        lead = (one < other).astype(np.int8) - (one > other)
        return cls(Slots(data.first.take(pairs)), lead, pairs[0])


def count_meetings(first: Ints, second: Ints, count: Floats, n_items: int) -> Any:
    """How often each pair met, as a symmetric matrix that is dense for few items."""
    if n_items <= _LARGEST_DENSE:
        cell = first.astype(np.intp) * n_items + second
        one_way: Any = sum_by(cell, count, n_items**2).reshape(n_items, n_items)
    else:
        one_way = csr_array((count, (first, second)), (n_items, n_items))
    return one_way + one_way.T


def completeness(meetings: Any, n_others: Ints | int) -> float:
    """From 0 to 1, as the typical item goes from having met half of the others to most of them.

    The typical share is the mean of the middle half, which neither a newcomer nor one row moves
    much. A meeting that has faded counts for what is left of it.
    """
    met = np.minimum(meetings, 1) if isinstance(meetings, np.ndarray) else meetings.minimum(1)
    games, quarter = meetings.sum(axis=1), met.shape[0] // 4
    shares = np.sort((games > 1) * met.sum(axis=1) / n_others)  # one game is no league
    typical = shares[quarter : len(shares) - quarter].mean()
    return defaults.completeness(float(typical), float(games.min()))


def completeness_of_partners(slots: Slots, count: Floats, n_others: Ints | int) -> float:
    """The same for who played beside whom, since only a change of partners tells players apart."""
    if slots.inseparable():
        return 0.0
    first, second, row = slots.partners()
    n_pairs = (slots.sizes * (slots.sizes - 1) // 2).sum(axis=0)
    share = count[row] / n_pairs[row]
    return completeness(count_meetings(first, second, share, slots.item.max() + 1), n_others)


def structure(meetings: Any, component: Ints) -> float:
    """From 0 to 1, as it takes longer to get from item to item, by opponents, than in random pairs.

    That shows in the largest eigenvalue of the opponents' shares, but for each component's 1. With
    g random comparisons an item, it is about 2/√g.
    """
    games = meetings.sum(axis=1)
    if (by_chance := 2 / np.sqrt(games.mean())) >= 1:
        return 0.0
    root, total = np.sqrt(games), sum_by(component, games)
    if len(root) <= _MOST_DECOMPOSED:
        slowest = np.linalg.eigvalsh(meetings / root / root[:, None])[-len(total) - 1]
    else:

        def step(vector: Floats) -> Floats:
            level = (sum_by(component, root * vector) / total)[component]
            return meetings @ (vector / root - level) / root

        walk = scipy.sparse.linalg.LinearOperator(meetings.shape, step, dtype=float)
        start = np.random.default_rng(SEED).standard_normal(len(root))
        accuracy = 1e-4 if len(root) <= _LARGEST_DENSE else 0.02
        (slowest,), _ = scipy.sparse.linalg.eigsh(walk, 1, which="LA", v0=start, tol=accuracy)
    return defaults.structure((1 - slowest) / (1 - by_chance))


def one_sided_links(games: Games, n_items: int) -> tuple[Ints, Ints]:
    """The meetings that alone join two groups, where one won them all, and a number for those two.

    Within a group, a chain of wins or draws leads from each item to every other.
    """
    first, second, row = games.slots.meetings()
    lead = games.lead[row]
    winner = np.append(first[lead >= 0], second[lead <= 0])
    loser = np.append(second[lead >= 0], first[lead <= 0])
    wins = csr_array((np.ones(len(winner)), (winner, loser)), (n_items, n_items))
    _, group = scipy.sparse.csgraph.connected_components(wins, connection="strong")
    groups = np.sort([group[first], group[second]], axis=0).astype(np.int64)
    rows = np.flatnonzero((groups[0] != groups[1]) & (np.bincount(group)[groups] > 1).all(axis=0))
    _, between = np.unique(n_items * groups[0, rows] + groups[1, rows], return_inverse=True)
    return rows, between


def adaptivity(
    data: Comparisons, pairing: Pairing | None, rivals: Rivals | None = None
) -> tuple[float, defaults.Source]:
    """Take the user's word on the pairing, or find it out from the times or the order of rows."""
    if pairing:
        return float(pairing == "adaptive"), "given"
    if data.contests:
        # Counted ballots are sorted by their number, and a field of all the items was not chosen.
        are_tallied = data.count is not None and data.time is None
        if are_tallied or data.contests.sizes.min() == len(data.items):
            return 0.0, "assumed"
    games = Games.of(data, rivals.neighbours if rivals else None)  # two rivals each tell enough
    count, n_items = row_counts(data)[games.row], len(data.items)
    if data.time is None:
        order = data.contests.contest[games.row] if data.contests else np.arange(len(data))
        matching, elimination = signs_of_adapting(games.slots, order, count, games.lead, n_items)
        # A file may have the newest row first.
        found = defaults.adaptivity(abs(matching), elimination, count.sum())
        if found and not _is_sorted(games, n_items):
            return found, "order"
    else:
        time = data.time[games.row]
        dated = np.flatnonzero(~np.isnan(time))
        times, step = np.unique(time[dated], return_inverse=True)
        if len(times) > 1:
            rows = games.slots.take(dated), step, count[dated], games.lead[dated]
            return defaults.adaptivity(*signs_of_adapting(*rows, n_items), rows[2].sum()), "time"
    # Shuffled rows look like a fixed schedule, so an order that shows nothing proves nothing.
    return 0.0, "assumed"


def _is_sorted(games: Games, n_items: int) -> bool:
    """Whether the rows are in the order of their outcomes, or those of an item lie together."""
    lead, (first, second) = games.lead, games.slots.item[:2]
    if 0 < np.count_nonzero(np.diff(lead)) < 3 < len(lead) / 10:
        return True
    winner, lower = np.where(lead >= 0, first, second), np.minimum(first, second)
    for item in (first, second, winner, first + second - winner, lower):
        # The rows that repeat an item are all but one for each, and are counted only if need be.
        twice = 2 * np.count_nonzero(item[1:] == item[:-1])
        if twice + n_items > len(item) and twice + len(np.unique(item)) > len(item):
            return True
    return False
