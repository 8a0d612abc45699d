"""Who takes part in each row."""

from collections.abc import Sequence
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints, sum_by


class Meetings(NamedTuple):
    """Every two items that faced each other, the one of the earlier side first, and their row."""

    first: Ints
    second: Ints
    row: Ints | slice


class Slots(NamedTuple):
    """Slot k holds the item ``item[k, row]``. The slots belong to the two sides in turn.

    Where a line-up has fewer players than slots, the rest repeat its first player and are not
    `present`. An entrant has one slot, and meets the other rows of its `contest`.
    """

    item: Ints
    contest: Ints | None = None

    @property
    def side(self) -> tuple[int, ...]:
        """The side of each slot."""
        return tuple(slot % 2 for slot in range(len(self.item)))

    @property
    def are_lineups(self) -> bool:
        """Whether a side has room for several players."""
        return len(self.item) > 2

    @property
    def present(self) -> Bools:
        """Which slots are filled, as (slot, row)."""
        if not self.are_lineups:
            return np.broadcast_to(True, self.item.shape)
        present = self.item != self.item[list(self.side)]
        present[:2] = True
        return present

    @property
    def sizes(self) -> Ints:
        """How many players each of the two sides has, as (side, row)."""
        return self.present.reshape(len(self.item) // 2, 2, -1).sum(axis=0)

    def take(self, rows: Any) -> "Slots":
        """Some of the rows."""
        return Slots(self.item[:, rows], None if self.contest is None else self.contest[rows])

    def renumbered(self, position: Ints) -> "Slots":
        """The slots with item r as ``position[r]``."""
        return self._replace(item=position[self.item])

    def on(self, side: int) -> range:
        """The slots of one side."""
        return range(side, len(self.item), 2)

    def names(self, items: Sequence[str]) -> NDArray[Any]:
        """The names of the sides, as (side, row). A line-up reads "A + B"."""
        names = np.array(items, object)[self.item]
        for slot, present in enumerate(self.present[2:], 2):
            names[slot % 2, present] += " + " + names[slot, present]
        return names[:2]

    def totals(self, values: Any, n_items: int) -> Floats:
        """For each item, the sum of the values of its rows, which may differ by slot."""
        if self.are_lineups:
            values = values * self.present
        by_slot = zip(self.item, np.broadcast_to(values, self.item.shape), strict=True)
        return np.sum([sum_by(item, own, n_items) for item, own in by_slot], axis=0)

    def linked(self) -> "Slots":
        """Slots in which each entrant faces the first row of its contest. Others stay the same."""
        if self.contest is None:
            return self
        (item,) = self.item
        return Slots(np.array([item, item[first_rows(self.contest)][self.contest]]))

    def meetings(self) -> Meetings:
        """The opponents of all rows. With two slots, nothing is copied."""
        if len(self.item) == 2:
            return Meetings(self.item[0], self.item[1], slice(None))
        return self._between(list(product(self.on(0), self.on(1))))

    def partners(self) -> Meetings:
        """Every two players who stood on one side."""
        return self._between([pair for side in (0, 1) for pair in combinations(self.on(side), 2)])

    def _between(self, pairs: list[tuple[Any, Any]]) -> Meetings:
        (one, other), present = np.array(pairs).T, self.present
        pair, row = np.nonzero(present[one] & present[other])
        return Meetings(self.item[one[pair], row], self.item[other[pair], row], row)

    def lineups(self) -> Ints:
        """Each side as one number, which is the same for the same players in any order."""
        if not self.are_lineups:
            return self.item
        digest = pd.util.hash_array(self.item.ravel() + 1).reshape(self.item.shape) * self.present
        by_side = digest.reshape(len(self.item) // 2, 2, -1).sum(axis=0)
        return pd.factorize(by_side.ravel())[0].reshape(2, -1)

    def inseparable(self) -> list[Ints]:
        """The groups of players who never appear but side by side, with the largest first."""
        n_rows, present = self.item.shape[1], self.present
        of_side = pd.util.hash_array(np.arange(1, 2 * n_rows + 1)).reshape(2, -1)
        digest = np.zeros(self.item.max(initial=-1) + 1, np.uint64)
        np.add.at(digest, self.item[present], of_side[list(self.side)][present])
        group = pd.factorize(digest)[0]
        members = np.flatnonzero((np.bincount(group)[group] > 1) & (digest > 0))
        members = members[np.argsort(group[members], kind="stable")]
        groups = np.split(members, 1 + np.flatnonzero(np.diff(group[members])))
        return sorted(filter(len, groups), key=len, reverse=True)


def first_rows(group: Ints) -> Ints:
    """The first row of each group, and the last of all for a group that has none."""
    rows = np.full(group.max(initial=-1) + 1, len(group) - 1)
    np.minimum.at(rows, group, np.arange(len(group)))
    return rows
