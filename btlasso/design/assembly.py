"""From rows and their encoding to arrays: the problem, and where to start on it."""

import numpy as np

from .. import defaults
from ..arrays import Floats
from ..errors import DataError
from ..problem.smooth import SHARED, SmoothProblem
from .contests import lead_in_contest
from .encoding import Encoding
from .entries import Entry, entries, merged, stacked
from .goal_terms import MEAN, Parameter
from .measures import goal_counts, measures
from .priors import Pooling
from .rows import UsedRows
from .terms import Abilities
from .walks import as_number

_FLATTENING = 0.346  # σ(x) averages about σ(μ/√(1 + this × v)) if x has the mean μ and variance v


def row_entries(encoding: Encoding, rows: UsedRows) -> list[Entry]:
    """The entries of the rows. Those of drifting blocks point at the knots of their time."""
    found = merged(entries(encoding, rows.data, rows.position))
    if not encoding.knots or rows.data.time is None:
        return found
    knot = encoding.knots.following(rows.slots.item, as_number(rows.data.time))
    for at, entry in enumerate(found):
        if entry.block.walk is not None:
            found[at] = entry._replace(column=entry.block.walk + knot[entry.slot])
    return found


def magnitudes(encoding: Encoding, found: list[Entry]) -> Floats:
    """The typical size of the values that multiply each coefficient."""
    magnitude = np.ones(encoding.size)
    for entry in found:
        block = entry.block
        if block.scaling and not block.is_compact and not encoding.spec.scale:
            magnitude[block.span] = np.sqrt(np.mean(np.square(entry.value))) or 1.0
            if block.centre is not None:
                magnitude[block.centre] = magnitude[block.start]
    return magnitude


def build_problem(
    encoding: Encoding, rows: UsedRows, found: list[Entry], magnitude: Floats, pooling: Pooling
) -> SmoothProblem:
    """The thresholds' entries come last, so that the fused solvers can leave them off."""
    spec, family, size = encoding.spec, encoding.fitted_family, encoding.size
    data, weight = rows.data, rows.weight
    if encoding.noise:
        observed = (measures(family, data) - encoding.noise.centre) / encoding.unit
    elif family.reads_scores:
        observed = goal_counts(data, spec.proxy)
    else:
        observed = (
            1.0 * encoding.paired_family.merge_levels(data.outcome, len(data.levels))[:, None]
        )
    if encoding.intercept and not (pooling.names or observed.any()):
        raise DataError("no team has scored, so there is no maximum; use the default prior")
    columns, values = family.threshold_entries(observed)
    thresholds = enumerate(zip(columns.T, values.T, strict=True), 1)
    found = [*found, *(Entry(found[0].block, k, SHARED, SHARED, *entry) for k, entry in thresholds)]
    ridge = family.small_ridge * np.minimum(magnitude, 1) ** 2  # a tiny unit has a huge coefficient
    if encoding.intercept:  # it has next to none, so that the teams' effects sum to zero
        ridge *= 1 if pooling.names else weight.mean()
        ridge[encoding.intercept.span] *= family.small_ridge
    for block in encoding.blocks:
        if isinstance(block.term, Abilities):
            ridge[block.span] *= defaults.share_of_ridge(len(encoding.items))
        elif block.term.is_scale and (spec.penalised or pooling.names):
            ridge[block.span] = magnitude[block.span] ** 2 / defaults.HABIT_VARIANCE
    if spec.ridge is not None:
        ridge = np.full(size, float(spec.ridge))

    item, is_knot = np.full(size, SHARED), np.zeros(size, bool)
    for block in encoding.blocks:
        if block.pooled:  # their prior does the ridge's job, and it would add up along a walk
            ridge[block.span] = 0.0
        if encoding.knots and block.walk is not None:
            knots = slice(block.walk, block.walk + len(encoding.knots.time))
            item[knots], is_knot[knots], ridge[knots] = encoding.knots.item, True, 0.0
        elif block.term.per_item:
            item[block.span] = np.arange(len(encoding.items))
    predictor, slot = np.array([(entry.predictor, entry.slot) for entry in found]).T.copy()
    return SmoothProblem(
        family,
        *stacked(found, len(data)),
        predictor.astype(np.uint32),
        slot,
        observed,
        weight,
        ridge,
        np.maximum(magnitude, 1.0),
        item,
        is_knot,
        pooling.prior,
        np.arange(size),
    ).with_scales()


def starting_values(encoding: Encoding, problem: SmoothProblem, rows: UsedRows) -> Floats:
    """The coefficients to start from, but for the thresholds."""
    start = np.zeros(encoding.size)
    if encoding.noise:  # least squares takes one step from anywhere
        return start
    for block in encoding.blocks:
        if block.term == MEAN:
            goals = (problem.weight @ problem.observed).sum() / (2 * problem.weight.sum())
            start[block.span] = np.log(goals + 0.01)
        elif isinstance(block.term, Parameter):
            start[block.span] = block.term.start
        elif isinstance(block.term, Abilities) and not (block.pooled or block.term.fuse):
            start[block.span] = _from_records(rows)
    return start


def _from_records(rows: UsedRows) -> Floats:
    """Abilities from each item's share of wins, which saves Newton's method a step or two."""
    data, n_items = rows.data, len(rows.position)
    if data.contests:
        lead = lead_in_contest(data.contests)[None]
    else:
        sign = 1 - 2 * np.array(rows.slots.side)[:, None]
        lead = sign * (1 - data.outcome * (2 / (len(data.levels) - 1)))
    net, played = (rows.slots.totals(part, n_items) for part in (rows.weight * lead, rows.weight))
    log_odds = 2 * np.arctanh(0.999 * net / (played + 1))
    # Opponents that vary pull each share towards a half. This undoes it for normal abilities.
    stretch = max(1 - _FLATTENING * log_odds.var(), 0.25) ** -0.5
    return stretch * (log_odds - log_odds.mean()) / (len(rows.slots.side) // 2 or 1)
