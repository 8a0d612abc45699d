"""Contests as rows of a problem, and as the meetings that describe their schedule."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, sum_by
from ..compiling import kernel
from ..data.contests import Contests
from ..errors import ModelError, Option
from ..families import PlackettLuce
from ..families.contests import as_observed
from ..problem.smooth import SmoothProblem
from .spec import Spec
from .terms import Order

_REACH = 32  # in contests of up to 65, the schedule then counts every pair of entrants
_MOST_PAIRS = 40_000_000  # on millions of rows the reach is shorter, so that they fit in memory
_MULTIPLIER, _MODULUS = 1_103_515_245, 2**31  # of a linear congruential generator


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


class Stages(NamedTuple):
    """The entrant behind each row of the likelihood, and what those rows observe."""

    source: Ints
    observed: Floats


def in_order_of_places(problem: SmoothProblem, stages: Stages) -> SmoothProblem:
    """The entrants' rows as their likelihood needs them."""
    n_entrants = len(problem.weight)
    problem = problem.take(stages.source, problem.weight[stages.source])
    sums = problem.predictor if problem.sums is None else problem.sums
    problem.value[n_entrants:, sums == 0] *= -1
    return replace(problem, observed=stages.observed)


def in_stages(contests: Contests, item: Ints) -> Stages:
    """The entrants by contest and then by place.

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
    order = np.argsort(tier, kind="stable")  # the quickest on rows that go by contest
    if not np.diff(tier[order]).all():  # so that the order of the data's rows changes nothing
        order = np.lexsort((item[source], tier))
    return Stages(source[order], as_observed(contest[order], place[order]))


class Rivals(NamedTuple):
    """Pairs of entrants who met, as two rows of the data. Each counts for the first's `games`."""

    pairs: Ints  # (2, pair)
    neighbours: Ints  # those of the pairs who sit side by side
    games: Floats

    @classmethod
    def of(cls, contests: Contests, stages: Stages, item: Ints) -> "Rivals":
        """Each entrant with those near it in a circle that is drawn by lot, contest by contest."""
        sizes, seated = contests.sizes, stages.source[: len(item)].copy()
        reach = min(_REACH, max(_MOST_PAIRS // len(item), 1))
        n_rivals = np.minimum(sizes - 1, 2 * reach)
        pairs = np.empty((2, sizes @ n_rivals // 2), np.intp)
        n_neighbours = int(sizes @ np.minimum(n_rivals, 2)) // 2
        _seat(seated, item, sizes, reach, pairs, n_neighbours)
        return cls(pairs, pairs[:, :n_neighbours], (_games(contests) / n_rivals)[contests.contest])


@kernel
def _seat(
    seated: Ints, item: Ints, sizes: Ints, reach: int, pairs: Ints, n_neighbours: int
) -> None:
    """Shuffle each contest's entrants, and fill in their `pairs`, with all neighbours first."""
    start, next_near, next_far = 0, 0, n_neighbours
    for size in sizes:
        # The result only seeds the lot, so that it differs by contest whatever the order of rows.
        lot = 1
        for seat in range(start, start + size):
            lot = (lot * _MULTIPLIER + item[seated[seat]]) % _MODULUS
        for n_seats in range(2, size + 1):
            lot = (lot * _MULTIPLIER + 1) % _MODULUS
            last, drawn = start + n_seats - 1, start + lot * n_seats // _MODULUS
            seated[last], seated[drawn] = seated[drawn], seated[last]
        for gap in range(1, min(reach, size // 2) + 1):
            for seat in range(gap if 2 * gap == size else size):  # opposite seats count once
                across = seat + gap if seat + gap < size else seat + gap - size
                if gap == 1:
                    at, next_near = next_near, next_near + 1
                else:
                    at, next_far = next_far, next_far + 1
                pairs[0, at], pairs[1, at] = seated[start + seat], seated[start + across]
        start += size


def _games(contests: Contests) -> Floats:
    """How many even games would tell as much of an entrant as each contest does."""
    sizes, n_places = contests.sizes, sum_by(contests.contest, np.isfinite(contests.place) * 1.0)
    if contests.worst is not None:
        n_places += sum_by(contests.contest, contests.worst * 1.0)
    # A choice among k has the information 1 − 1/k in all, and a game has ¼ for each side.
    harmonic = np.append(0, (1 / np.arange(1, sizes.max() + 1)).cumsum())
    reciprocals = harmonic[sizes] - harmonic[sizes - n_places.astype(np.intp)]
    return 4 * (n_places - reciprocals) / sizes
