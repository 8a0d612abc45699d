"""The decisions on the prior of the strengths, taken once from the rows."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .. import defaults
from ..arrays import Bools, Floats, sum_by
from ..data import Comparisons, row_counts
from ..defaults import Schedule
from ..problem.prior import NO_PRIOR, Opponents, Prior
from .contests import Rivals
from .goal_terms import TeamEffect
from .rows import UsedRows
from .schedule import (
    Games,
    adaptivity,
    completeness,
    completeness_of_partners,
    count_meetings,
    one_sided_links,
    structure,
)
from .spec import Spec
from .terms import Term


class Mixture(NamedTuple):
    """The variance among typical judges' weights, and the normal prior of each judge's effect."""

    variance: float
    means: Floats
    variances: Floats
    effects: Floats  # roughly their posterior means
    df: float  # this and the next are as in `Spreads`, for the typical judges alone
    signal: float


class Population(NamedTuple):
    """What the prior of the strengths knows of the items, in the order of the encoding."""

    entrants: Bools | None = None
    schedule: Schedule | None = None  # None where neither the strengths nor their pilot are pooled
    opponents: Opponents | None = None
    bridges: Prior = NO_PRIOR  # links between items, where only the prior bounds a gap
    strangers: Prior = NO_PRIOR  # links from items to the mean of all
    has_scale: bool = True  # False if no entrant has a second contest, so that only an order shows
    mixtures: Mapping[str, Mixture] = {}  # for each term of the judges' weights


def decide(rows: UsedRows, *, penalised: bool, unbounded: bool) -> Population:
    """Apply the defaults. With `unbounded`, maximum likelihood is known to fail on these rows."""
    spec, by_component = rows.spec, np.argsort(rows.position)
    # A static paired fit takes no notice of time, so reading one must not change it.
    follows_entry = spec.drifts or any(isinstance(t, TeamEffect) and t.pool for t in spec.terms)
    entrants = _entrants(rows.usable.data) if follows_entry else None
    population = Population(None if entrants is None else entrants[by_component])

    term, is_open = _abilities(spec)
    if not (is_open or term.pool or term.drift or (term.fuse and penalised)):
        return population
    component, data = rows.component[by_component], rows.usable.data
    n_others = len(component) - 1 if unbounded else np.bincount(component)[component] - 1
    rivals, decay = None, rows.usable.decay
    if data.contests and rows.stages:
        rivals = Rivals.of(data.contests, rows.stages, rows.slots.item[0])
    meetings = _meetings(rows, rivals)
    complete = completeness(meetings if decay is None else _meetings(rows, rivals, decay), n_others)
    if data.contests and data.contests.sizes.max() > 2:
        n_contests = sum_by(data.first, row_counts(data))
        complete *= defaults.enough_contests(n_contests.min())
        population = population._replace(has_scale=bool(n_contests.max() > 1))
    if complete and data.slots.are_lineups:
        complete = min(complete, completeness_of_partners(rows.slots, rows.weight, n_others))
    may_be_free = is_open and complete == 1 and not unbounded
    if may_be_free and not term.pairing and np.all((meetings > 0).sum(axis=1) == n_others):
        return population  # all have met all, so nothing chose the opponents
    chosen, source = adaptivity(data, term.pairing, rivals)
    if may_be_free and not chosen:
        return population

    if rows.data.slots.are_lineups:  # so that each of a player's games counts once
        meetings = meetings * rows.slots.sizes.mean()
    # Maximum likelihood overstates the gaps where results chose the opponents, however many met.
    schedule = Schedule(complete * (1 - chosen), structure(meetings, component), chosen, source)
    if not schedule.rho:
        return population._replace(schedule=schedule)
    opponents = Opponents.of(meetings, schedule.rho, np.append(0, np.bincount(component).cumsum()))
    is_of_wins = not (rows.family.reads_scores or rows.family.has_unit)
    bridges = _bridges(rows, rivals) if is_of_wins else NO_PRIOR
    return population._replace(schedule=schedule, opponents=opponents, bridges=bridges)


def is_surely_thin(rows: UsedRows) -> bool:
    """Whether `decide` will pool the abilities, as far as the number of rows alone shows that."""
    data, (_, is_open) = rows.data, _abilities(rows.spec)
    if not is_open:
        return False
    if data.contests:
        most_met = np.square(data.contests.sizes, dtype=float).sum()
    else:
        most_met = len(data) * len(rows.slots.side) ** 2
    n_others = np.quantile(np.bincount(rows.component)[rows.component], 0.25, method="lower") - 1
    # In a complete schedule, a quarter of the items have met half as many others, or more.
    return bool(most_met < len(data.items) / 4 * n_others / 2)


def _abilities(spec: Spec) -> tuple[Term, bool]:
    """The term of the strengths, and whether it leaves to the data if they are pooled."""
    term = next((term for term in spec.terms if term.follows_opponents), Term())
    return term, term.pool is None and not (term.fuse or term.drift) and spec.ridge is None


def _meetings(rows: UsedRows, rivals: Rivals | None, decay: Floats | float = 1.0) -> Any:
    slots, count, usable = rows.slots, rows.weight, rows.usable
    if rivals:
        first, second = slots.item[0].take(rivals.pairs)
        count = (rivals.games * row_counts(usable.data) * decay)[rivals.pairs[0]]
        return count_meetings(first, second, count, len(rows.position))
    if usable.importance is not None:  # a weight does not say how often a pair met
        slots = usable.data.slots.renumbered(rows.position)
        count = row_counts(usable.data) * decay
    if slots.are_lineups:  # a row is one comparison, however many pairs of opponents share it
        count = count / slots.sizes.prod(axis=0)
    first, second, row = slots.meetings()
    return count_meetings(first, second, count[row], len(rows.position))


def _bridges(rows: UsedRows, rivals: Rivals | None) -> Prior:
    """A weak prior on the gap between two groups, of which one won every meeting."""
    games = Games.of(rows.data, rivals.pairs if rivals else None)
    first, second, game = games.slots.renumbered(rows.position).meetings()
    links, between = one_sided_links(games, len(rows.position))
    weight: Floats = rows.weight[games.row][game][links]
    variance = defaults.BRIDGE_VARIANCE * sum_by(between, weight)[between] / weight
    return Prior.of(first[links], second[links], variance)


def _entrants(data: Comparisons) -> Bools | None:
    """The items that entered well after the data began, such as promoted teams, if any did."""
    if data.time is None or np.isnan(data.time).any():
        return None
    time = data.time.view(np.int64) if data.time.dtype.kind == "M" else data.time
    entered = np.full(len(data.items), time.max())
    for item in data.slots.item:
        np.minimum.at(entered, item, time)
    order, n_items = np.argsort(time), np.searchsorted(np.sort(entered), entered)
    n_rows = np.append(0, row_counts(data)[order].cumsum())[np.searchsorted(time[order], entered)]
    per_row = data.slots.sizes.mean() * 2 if data.slots.are_lineups else len(data.slots.side)
    entrants = (n_items > 0) & (per_row * n_rows >= defaults.HEAD_START * n_items)
    return entrants if entrants.sum() >= defaults.FEWEST_ENTRANTS else None
