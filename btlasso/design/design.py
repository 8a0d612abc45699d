"""A model applied to data, before anything is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints, by_first_appearance, sum_by
from ..data import find_items, row_counts
from ..data.slots import Meetings, Slots
from ..data.usable import Usable
from ..families.contests import CONTEST
from ..inference.newton import is_dense
from ..inference.sandwich import Units
from ..problem.prior import NO_PRIOR, Prior
from ..problem.smooth import SmoothProblem
from ..ties import FIXED
from .assembly import build_problem, magnitudes, row_entries, starting_values
from .contests import in_order_of_places
from .encoding import Block, Encoding
from .layout import encode
from .limits import MAX_MEGABYTES, check_limits, checked_memory
from .measures import goals_per_proxy
from .population import Population, decide
from .priors import Pooling, build_pooling, hidden_ties
from .rows import UsedRows
from .spec import Spec


@dataclass(frozen=True, eq=False)
class Design:
    """The encoding of some comparisons, and their problem before any ties.

    Identical comparisons share a row of `problem`: comparison i of `usable.data` is row
    ``row_of[i]``, and `slots` has the items of each such row. In contests, row k is the entrant
    ``source[k]``, who has a second row if the worst was chosen too.
    """

    encoding: Encoding
    usable: Usable
    row_of: Ints
    slots: Slots
    problem: SmoothProblem
    pooling: Pooling
    tie: Ints  # of the hidden coefficients and unused thresholds; the blocks are free
    start: Floats
    magnitude: Floats  # the typical size of the values that multiply each coefficient
    population: Population
    penalised: bool
    most_at_once: int  # fits, such as those of folds, that the limit on memory has room for
    source: Ints | None = None
    links: Prior = NO_PRIOR  # the part of the problem's prior that holds unbounded estimates

    def by_row(self, values: Floats) -> Floats:
        """For each row of the problem, the total of its comparisons' values."""
        return sum_by(self.row_of, values) if self.source is None else values[self.source]

    def meetings(self) -> Meetings:
        """The opponents of each row of the problem. In a contest, that is the next in place."""
        if self.source is None:
            return self.slots.meetings()
        (item,), row = self.slots.item, np.flatnonzero(self.problem.observed[:, 0] != CONTEST)
        return Meetings(item[row], item[row + 1], row)

    @property
    def spec(self) -> Spec:
        """The model."""
        return self.encoding.spec

    @property
    def has_groups(self) -> bool:
        """Whether a penalty acts that can make coefficients equal."""
        return self.penalised and self.spec.norm == "l1"

    @cached_property
    def is_mirrored(self) -> Bools:
        """Which comparisons have their sides the other way round in their row of `problem`."""
        data = self.usable.data
        first = find_items(self.encoding.items, data.items)[data.first]
        return first != self.slots.item[0, self.row_of]

    @cached_property
    def units(self) -> Units:
        """The independent units behind the rows."""
        data, importance = self.usable.data, self.usable.importance
        # For a single subject, the model's own errors are the right ones.
        groupings = tuple(by_first_appearance(group) for group in data.groupings if np.ptp(group))
        if importance is None and not groupings:
            return Units(np.arange(len(self.problem.weight)), self.problem.weight, None)
        if (source := self.source) is None:
            return Units(self.row_of, row_counts(data), importance, groupings)
        importance = None if importance is None else importance[source]
        groupings = tuple(group[source] for group in groupings)
        return Units(np.arange(len(source)), row_counts(data)[source], importance, groupings)

    @cached_property
    def needs_sandwich(self) -> bool:
        """Whether the inverse Hessian alone would misstate the errors."""
        family, units = self.problem.family, self.units
        if family.splits_draws and self.source is None and (self.problem.observed == 1).any():
            return True  # half a win varies less than a win or a loss
        if self.spec.proxy:
            return True  # shots vary more than Poisson counts, and expected goals less
        # Under a prior, time decay is part of the model, so its weights need no correction.
        only_decay = bool(self.pooling.names) and self.usable.data.weight is None
        return bool(units.groupings) or (units.importance is not None and not only_decay)

    @cached_property
    def undecayed(self) -> Floats:
        """The rows' weights without their decay."""
        weight, decay = self.usable.weight, self.usable.decay
        return self.problem.weight if decay is None else self.by_row(weight / decay)

    @cached_property
    def offset(self) -> Floats:
        """What turns a proxy's rates into those of goals, or gives normal scores their mean."""
        offset, mean = np.zeros(self.encoding.size), self.encoding.intercept
        if mean and (noise := self.encoding.noise):
            offset[mean.span] = noise.centre / noise.unit
        elif mean and self.spec.proxy:
            offset[mean.span] = np.log(goals_per_proxy(self.spec, self.usable))
        return offset

    def shown(self, beta: Floats) -> Floats:
        """Fitted coefficients, along the last axis, as results give them but for their unit."""
        beta = beta + self.offset
        self.encoding.centre(beta)
        return beta

    def with_links(self, links: Prior) -> "Design":
        """The design under a further prior."""
        problem = replace(self.problem, prior=Prior.joined(self.problem.prior, links))
        return replace(self, problem=problem, links=Prior.joined(self.links, links))

    def with_population(self, population: Population, also: Sequence[Block] = ()) -> "Design":
        """The design with its prior built anew, in which some further blocks are pooled `also`."""
        sources, tie = {block.source for block in also}, self.tie.copy()
        pooling = build_pooling(self.encoding, self.magnitude, population, sources)
        centres = [block.centre for block in also if block.centre is not None]
        tie[centres] = centres
        problem = replace(self.problem, prior=Prior.joined(pooling.prior, self.links))
        return replace(self, population=population, pooling=pooling, problem=problem, tie=tie)

    def without(self, blocks: list[Block]) -> "Design":
        """The design in which some blocks are zero, and no row touches them."""
        tie = self.tie.copy()
        for block in blocks:
            tie[block.span] = FIXED
        value = self.problem.value * (tie == self.tie)[self.problem.column]
        return replace(self, problem=replace(self.problem, value=value), tie=tie)

    def starting(self, weight: Floats, beta: Floats, tie: Ints) -> tuple[Floats, Ints]:
        """`beta` with thresholds to start from under new weights, and `tie` with their ties."""
        family, beta, tie = self.problem.family, beta.copy(), tie.copy()
        n = family.n_thresholds
        beta[:n], tie[:n] = family.starting_thresholds(self.problem.observed, weight)
        beta[:n][tie[:n] == FIXED] = 0.0
        return beta, tie


def build_design(rows: UsedRows, *, penalised: bool, unbounded: bool = False) -> Design:
    """Decide on the prior, lay out the coefficients, and turn the rows into arrays.

    With `unbounded`, abilities that leave the choice open are pooled on any schedule.
    """
    check_limits(rows, penalised=penalised)
    population = decide(rows, penalised=penalised, unbounded=unbounded)
    encoding = encode(rows, population, penalised=penalised)
    megabytes = checked_memory(rows, encoding, population, penalised=penalised)
    found = row_entries(encoding, rows)
    magnitude = magnitudes(encoding, found)
    pooling = build_pooling(encoding, magnitude, population)
    problem = build_problem(encoding, rows, found, magnitude, pooling)
    slots, row_of, source = rows.slots, rows.row_of, None
    if rows.stages:
        problem, source = in_order_of_places(problem, rows.stages), rows.stages.source
        slots, row_of = slots.take(source), np.empty_like(row_of)
        row_of[source[: len(row_of)]] = rows.row_of
    elif pooling.names and not is_dense(problem):
        # Item by item, a repeated row would pass for fresh evidence from another opponent.
        problem, kept, merged_into = problem.merged()
        slots, row_of = slots.take(kept), merged_into[row_of]
    design = Design(
        encoding,
        rows.usable,
        row_of,
        slots,
        problem,
        pooling,
        hidden_ties(encoding, pooling.names),
        starting_values(encoding, problem, rows),
        magnitude,
        population,
        penalised,
        MAX_MEGABYTES // max(megabytes, 1),
        source,
    )
    start, tie = design.starting(problem.weight, design.start, design.tie)
    return replace(design, start=start, tie=tie)
