"""Contests among several entrants: rankings, choices and best-worst tasks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, sum_by
from ..errors import ModelError, Option, check_number
from ..io.names import Coded
from .slots import first_rows


class Contests(NamedTuple):
    """For comparisons with one row an entrant: its contest, and how it did there.

    Only the order of a contest's places counts. A choice is place 1, with all others unranked.
    """

    contest: Ints  # from 0 without gaps; the rows of a contest need not be adjacent
    place: Floats  # lower is better; equal is tied; inf is unranked; NaN without a result
    worst: Bools | None  # the entrant chosen as worst, whose place is inf
    names: Sequence[Any]  # of the contests

    @property
    def sizes(self) -> Ints:
        """How many entrants each contest has."""
        return np.bincount(self.contest, minlength=len(self.names))

    @property
    def leading(self) -> Ints:
        """The first row of each contest, which holds what all its rows share."""
        return first_rows(self.contest)

    def take(self, rows: Ints) -> "Contests":
        """Some of the rows, and the contests that are still in them."""
        contest = Coded(self.contest, self.names).take(rows)
        worst = None if self.worst is None else self.worst[rows]
        return Contests(contest.codes, self.place[rows], worst, contest.values)

    def points(self, by_place: Sequence[float] | None) -> Floats:
        """Each entrant's points, by default one for each rival behind it.

        Tied entrants share the points of their places, and those without a place get none.
        """
        order = np.lexsort((self.place, self.contest))
        contest, place = self.contest[order], self.place[order]
        n_ahead = np.arange(len(order)) - np.searchsorted(contest, contest)
        tie = np.cumsum((n_ahead == 0) | (place != np.roll(place, 1))) - 1
        earned = points_for(n_ahead, self.sizes[contest], by_place)
        points = np.empty(len(order))
        points[order] = (sum_by(tie, earned) / np.bincount(tie))[tie]
        return np.where(np.isfinite(self.place), points, 0)

    def informative(self, kept: Bools) -> Bools:
        """Those `kept` rows whose contest still puts some kept entrant ahead of another."""
        contest, place, n_contests = self.contest[kept], self.place[kept], len(self.names)
        some_place = np.zeros(n_contests)
        some_place[contest] = place
        has_order = np.zeros(n_contests, bool)
        has_order[contest[place != some_place[contest]]] = True
        if self.worst is not None:
            with_worst = contest[self.worst[kept]]
            has_order[with_worst] |= np.bincount(contest, minlength=n_contests)[with_worst] > 1
        return kept & has_order[self.contest]


def points_for(n_ahead: Ints, n_entrants: Ints, by_place: Sequence[float] | None) -> Floats:
    """What it earns to finish behind so many, in contests of these sizes."""
    if by_place is None:
        return n_entrants - 1.0 - n_ahead
    if np.ndim(by_place) != 1 or not len(by_place):
        raise ModelError(Option("points"), " must list the points of each place, such as 10, 6, 4")
    for each in by_place:
        check_number("the points of a place", each)
    return np.append(by_place, 0.0)[np.minimum(n_ahead, len(by_place))]
