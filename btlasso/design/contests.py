"""Contests as rows of a problem, and as the meetings that describe their schedule."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from ..arrays import Bools, Floats, Ints, sum_by
from ..compiling import kernel
from ..data import Comparisons, row_counts
from ..data.contests import Contests
from ..errors import ModelError, Option
from ..families import PlackettLuce
from ..families.contests import as_observed
from ..problem.smooth import SmoothProblem
from .spec import Spec
from .terms import Order

_REACH = 32  # in contests of up to 65, the schedule then counts every pair of entrants


def for_contests(spec: Spec) -> Spec:
    """The model under the likelihood of contests, if it has one."""
    if spec.family not in ("cumulative", "binary", PlackettLuce.name):
        raise ModelError(
            f"the family {spec.family!r} is one of two sides, and rankings and choices have a "
            "likelihood of their own; fit a Model, and leave out ",
            Option("family"),
        )
    if spec.link != "logit":
        raise ModelError(
            "rankings and choices have only the logit link; leave out ", Option("link", spec.link)
        )
    if any(isinstance(term, Order) and term.split for term in spec.terms):
        raise ModelError(
            "in a contest, no one rival shares an order effect; leave out ", Option("split", True)
        )
    return replace(spec, family=PlackettLuce.name)


def lead_in_contest(contests: Contests) -> Floats:
    """Roughly, the share of its rivals that each entrant beat, less the share that beat it."""
    contest, code = contests.contest, pd.factorize(contests.place, sort=True)[0] * 1.0
    behind = code - (sum_by(contest, code) / contests.sizes)[contest]
    widest = np.zeros(len(contests.names))
    np.maximum.at(widest, contest, np.abs(behind))
    return -behind / np.maximum(widest, 1e-9)[contest]


def in_order_of_places(
    problem: SmoothProblem, contests: Contests, item: Ints
) -> tuple[SmoothProblem, Ints]:
    """The entrants' rows as their likelihood needs them, and the entrant behind each."""
    source, observed = in_stages(contests, item)
    problem = problem.take(source, problem.weight[source])
    sums = problem.predictor if problem.sums is None else problem.sums
    problem.value[len(item) :, sums == 0] *= -1
    return replace(problem, observed=observed), source


def in_stages(contests: Contests, item: Ints) -> tuple[Ints, Floats]:
    """The entrant behind each row of the likelihood, and what those rows observe.

    The choice of the worst is a further contest among the unranked, in which weakness wins. Its
    rows come after all the entrants' own.
    """
    contest, place, source = contests.contest, contests.place, np.arange(len(item))
    if contests.worst is not None:
        again = np.flatnonzero(
            np.isinf(place) & (np.bincount(contest, contests.worst) > 0)[contest]
        )
        contest = np.append(contest, len(contests.names) + contest[again])
        place = np.append(place, np.where(contests.worst[again], 1.0, np.inf))
        source = np.append(source, again)
    code, places = pd.factorize(place, sort=True)
    tier = contest.astype(np.int64) * len(places) + code
    order = np.argsort(tier)
    if (np.diff(tier[order]) == 0).any():  # so that the order of the data's rows changes nothing
        order = np.lexsort((item[source], tier))
    return source[order], as_observed(contest[order], place[order])


class Rivals(NamedTuple):
    """Pairs of entrants who met, as rows of the data. Each pair counts for so many `games`."""

    one: Ints
    other: Ints
    games: Floats
    are_neighbours: Bools

    @classmethod
    def of(cls, data: Comparisons) -> "Rivals":
        """Each entrant with those near it in a circle that is drawn by lot, contest by contest."""
        assert data.contests is not None
        contest, sizes = data.contests.contest, data.contests.sizes
        # The result only seeds the lot, so that it differs by contest whatever the order of rows.
        finish = np.cos(np.nan_to_num(data.contests.place, posinf=0.5))
        seed = np.bincount(contest, (data.first + 1.0) * finish).round(6)
        lot = 1e4 * np.sin(seed[contest] + (data.first + 1.0) ** 1.5)
        order = np.argsort(contest + (lot - np.floor(lot)) / 2)
        n_rivals = np.minimum(sizes - 1, 2 * _REACH)
        n_pairs = sizes * n_rivals // 2
        one, other, gap = np.empty((3, n_pairs.sum()), np.int32)
        _seat(order, sizes, one, other, gap)
        return cls(one, other, (_games(data.contests) / n_rivals).repeat(n_pairs), gap == 1)

    def neighbours(self) -> "Rivals":
        """Only those who sit side by side."""
        return Rivals._make(part[self.are_neighbours] for part in self)

    def as_comparisons(self, data: Comparisons) -> Comparisons:
        """The pairs as paired comparisons, without covariates."""
        assert data.contests is not None
        one, other, place = self.one, self.other, data.contests.place
        outcome = 1 + (place[one] > place[other]).astype(np.int32) - (place[one] < place[other])
        return Comparisons(
            data.items,
            ("win", "draw", "loss"),
            data.first[np.array([one, other])],
            outcome,
            {},
            pd.RangeIndex(len(one)),
            data.schema,
            count=row_counts(data)[one],
            time=None if data.time is None else data.time[one],
        )


@kernel
def _seat(order: Ints, sizes: Ints, one: Ints, other: Ints, gaps: Ints) -> None:
    start, at = 0, 0
    for size in sizes:
        for gap in range(1, min(_REACH, size // 2) + 1):
            for seat in range(gap if 2 * gap == size else size):  # opposite seats count once
                across = seat + gap if seat + gap < size else seat + gap - size
                one[at], other[at], gaps[at] = order[start + seat], order[start + across], gap
                at += 1
        start += size


def _games(contests: Contests) -> Floats:
    """How many even games would tell as much of an entrant as each contest does."""
    sizes, n_places = contests.sizes, sum_by(contests.contest, np.isfinite(contests.place) * 1.0)
    if contests.worst is not None:
        n_places += sum_by(contests.contest, contests.worst * 1.0)
    # A choice among k has the information 1 − 1/k in all, and a game has ¼ for each side.
    reciprocals = scipy.special.digamma(sizes + 1) - scipy.special.digamma(sizes + 1 - n_places)
    return 4 * (n_places - reciprocals) / sizes
