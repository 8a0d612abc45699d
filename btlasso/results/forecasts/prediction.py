"""New rows as linear predictors, with their uncertainty."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...choices import Unknown
from ...data import Comparisons, Covariate, find_items, rows_to_predict
from ...data.groupings import with_groupings
from ...design.encoding import Block, Encoding
from ...design.entries import Entry, entries, stacked
from ...design.lineups import ExtraPlayer, rates_players
from ...design.priors import DRIFT, LEANING
from ...design.walks import Knots, as_number
from ...errors import DataError, Option
from ...inference.gaussian import Gaussian
from ...problem import scales
from ..base import Estimated

NewRows: TypeAlias = Comparisons | pd.DataFrame | Mapping[str, Any]
_ALL = slice(None)


class Unseen(NamedTuple):
    """What no coefficient holds: the effect of a new item, or drift away from the knots.

    Each `owner` has a random walk of its own, whose variance in a unit of time is that of
    `spread`. A row adds `value` times its place after `elapsed`, which is 1 for a new item.
    """

    predictor: int
    spread: int
    slot: int
    owner: Ints
    elapsed: Floats
    value: Floats


@dataclass(frozen=True, eq=False)
class Predictors:
    """Entry c of row i adds ``value[i, c] * β[column[i, c]]`` to its predictor.

    A new item has a coefficient beyond β: the mean of a block, as `means` lists them.
    """

    fit: Estimated
    index: pd.Index
    column: Ints
    value: Floats
    routing: Floats  # (predictor, entry): 1 where the entry adds to the predictor
    side: Ints
    means: tuple[slice, ...]
    unseen: tuple[Unseen, ...]
    of_ties: Floats | None = None  # in a tangent: 1 for the entries of the tie habit
    offset: Floats | float = 0.0  # likewise: what η has beyond its entries, as (row, 1)

    def tangent(self) -> "Predictors":
        """For a model with scales: the tangent at the fit, in which a judge's weight adds to η."""
        sums, own = self.eta(), self.routing.argmax(axis=0)
        factor = scales.factors_in_eta(sums)
        is_scale = np.isin(own, [scales.DISCRIMINATION, scales.TIE])
        unseen = tuple(
            part._replace(predictor=0, value=part.value * factor[:, part.predictor])
            for part in self.unseen
        )
        return replace(
            self,
            value=self.value * factor[:, own],
            routing=1.0 * (own != scales.TIE)[None],
            side=np.where(is_scale, -1, self.side),
            unseen=unseen,
            of_ties=1.0 * (own == scales.TIE),
            offset=-sums[:, [0]] * sums[:, [scales.DISCRIMINATION]],
        )

    def thresholds(self, move: Floats | None = None) -> Floats:
        """The thresholds, in a tangent for each row. They and the tie habit may `move` first."""
        encoding, beta = self.fit.info.encoding, self.fit.estimate.beta
        thresholds = beta[: encoding.family.n_thresholds]
        if move is not None:
            thresholds = thresholds + move[:, : len(thresholds)]
        if self.of_ties is None or not self.of_ties.any():
            return thresholds
        habit = self.terms(beta) @ self.of_ties + (0 if move is None else move[:, -1])
        return encoding.paired_family.widened(thresholds, habit[:, None])[0]

    def extended(self, beta: Floats) -> Floats:
        """β along the last axis, followed by the coefficients of new items."""
        means = [beta[..., span].mean(axis=-1, keepdims=True) for span in self.means]
        return np.concatenate([beta, *means], axis=-1)

    def terms(self, beta: Floats, rows: slice = _ALL) -> Floats:
        """Each entry's contribution, as (..., row, entry) for β along the last axis."""
        return self.extended(beta)[..., self.column[rows]] * self.value[rows]

    def eta(self, rows: slice = _ALL, beta: Floats | None = None) -> Floats:
        """The predictors as (..., row, predictor), at the estimate or at some other β."""
        eta = self.terms(self.fit.estimate.beta if beta is None else beta, rows) @ self.routing.T
        return eta + self.offset[rows] if isinstance(self.offset, np.ndarray) else eta

    def covariance(self, gaussian: Gaussian, rows: slice = _ALL) -> Floats:
        """The covariance of each row's predictors that comes from the coefficients."""
        column = np.minimum(self.column[rows], len(gaussian.variable) - 1)
        return gaussian.of_sums(column, self.value[rows, None] * self.routing)

    def unseen_covariance(self, rows: slice = _ALL, variances: Floats | None = None) -> Floats:
        """What adds to `covariance`, as (..., row, k, k), at the learnt spreads or at others."""
        variances = self.fit.info.spreads.variance if variances is None else variances
        n_slots = 1 + max((part.slot for part in self.unseen), default=0)
        shape = len(self.column[rows]), variances.shape[-1], n_slots, len(self.routing)
        loadings = np.zeros(shape)
        for part in self.unseen:
            loading = np.sqrt(part.elapsed[rows]) * part.value[rows]
            loadings[:, part.spread, part.slot, part.predictor] += loading
        by_spread = np.einsum("isjk,isjm->ikms", loadings, loadings)
        return np.einsum("ikms,...s->...ikm", by_spread, variances)

    def of_rates(self) -> "Predictors":
        """η or the two scoring rates alone, since doubt moves only those in a forecast."""
        n = self.fit.info.encoding.n_rates
        unseen = tuple(part for part in self.unseen if part.predictor < n)
        return replace(self, routing=self.routing[:n], unseen=unseen)


def read_rows(encoding: Encoding, new: NewRows, neutral: bool | None) -> Comparisons:
    """New rows as comparisons. Where nothing depends on the venue, they need not state it."""
    if neutral is None and not any(block.term.is_order for block in encoding.blocks):
        neutral = False
    spec, schema = encoding.spec, encoding.schema
    # Rows that name no judge get the typical one, unless another kind of term reads that column.
    needed = {
        b.scaling.covariate for b in encoding.blocks if b.scaling and not encoding.has_typical(b)
    }
    optional = [name for name in encoding.judged if name not in needed]
    if isinstance(new, Comparisons):
        new = with_groupings(new, spec.covariates)
        absent = [name for name in optional if name not in new.covariates]
    else:
        absent = [name for name in optional if not schema.finds(name, new)]
    names = [name for name in spec.covariates if name not in absent]
    data = rows_to_predict(schema, new, names, neutral=neutral, time=spec.drifts)
    missing = {name: Covariate(np.full(len(data), np.nan), labels=()) for name in absent}
    return replace(data, covariates={**data.covariates, **missing}) if missing else data


def predictors(
    fit: Estimated, data: Comparisons, unknown: Unknown, *, ahead: bool = False
) -> Predictors:
    """The linear map from β to the predictors of some rows.

    Rows that lie `ahead`, such as postponed matches, are no earlier than the end of the data.
    """
    encoding, names, schedule = fit.info.encoding, fit.info.spread_names, fit.info.schedule
    position = find_items(encoding.items, data.items, unknown)
    if unknown == "error":
        _check_connected(encoding, data, position)
        _check_even(encoding, data, position)
    found, unseen, means = list[Entry](), list[Unseen](), dict[tuple[int, int], int]()
    for entry in entries(encoding, data, position, allow_new=unknown == "average"):
        block, is_new = entry.block, np.less(entry.column, 0)
        owner = data.slots.item[entry.slot]
        if not block.term.per_item:
            owner = np.zeros_like(owner)
        value = np.broadcast_to(entry.value, len(data))
        shares = block.term.spreads(block.source).items()
        if is_new.any():
            which = np.maximum(-1 - entry.column, 0)
            if block.pooled:  # it is drawn from the population
                drawn_for = owner + which * len(data.items)
                for name, share in shares:
                    breadth = schedule.breadth if schedule and name in LEANING else 1.0
                    draw = drawn_for, breadth * is_new, share * value
                    unseen.append(Unseen(entry.predictor, names.index(name), entry.slot, *draw))
            stand_in = _stand_ins(encoding, block, means)[which]
            entry = entry._replace(column=np.where(is_new, stand_in, entry.column))
        if block.walk is None or encoding.knots is None:
            found.append(entry)
            continue
        item = np.where(is_new, 0, entry.column - block.start)
        time, end = _times(encoding.knots, data), encoding.knots.time[-1]
        place = encoding.knots.locate(item, np.maximum(time, end) if ahead else time)
        elapsed = np.where(is_new, np.fmax(time - end, 0), place.unseen)
        for name, share in shares:
            spread, walk = names.index(DRIFT.format(name)), (owner, elapsed, share * value)
            unseen.append(Unseen(entry.predictor, spread, entry.slot, *walk))
        for knot, part in [(place.before, 1 - place.share), (place.after, place.share)]:
            column = np.where(is_new, entry.column, block.walk + knot)
            found.append(entry._replace(column=column, value=entry.value * part))
    has_scales = any(term.is_scale for term in encoding.spec.terms)
    predictor, side = np.array([(entry.predictor, entry.side) for entry in found]).T
    routing = np.eye(scales.N_SUMS if has_scales else predictor.max() + 1)[:, predictor]
    (column, value), spans = stacked(found, len(data)), tuple(slice(*span) for span in means)
    linear = Predictors(fit, data.index, column, value, routing, side, spans, tuple(unseen))
    return linear.tangent() if has_scales else linear


def _stand_ins(encoding: Encoding, block: Block, means: dict[tuple[int, int], int]) -> Ints:
    """The coefficient for a new categorical value, and then for a new item under each value."""

    def mean_of(start: int, stop: int) -> int:
        return means.setdefault((start, stop), encoding.size + len(means))

    def population(block: Block) -> int:
        learnt = block.centre if block.entry is None else block.entry
        return learnt if block.pooled and learnt is not None else mean_of(block.start, block.stop)

    run = encoding.sources[block.source] if block.is_compact else [block]
    of_all = mean_of(run[0].start, run[-1].stop) if len(run) > 1 else population(block)
    return np.array([of_all, *map(population, run)])


def _times(knots: Knots, data: Comparisons) -> Floats:
    if data.time is None:
        return np.full(len(data), np.nan)
    if (data.time.dtype.kind == "M") != knots.is_date:
        kind = "dates" if knots.is_date else "numbers"
        raise DataError(f"the times of the new rows must be {kind}, as they were in training")
    return as_number(data.time)


def _check_connected(encoding: Encoding, data: Comparisons, position: Ints) -> None:
    if not any(block.term.sum_zero for block in encoding.blocks):
        return
    component = encoding.component[position]
    item = data.slots.linked().item
    is_across = component[item] != component[item[0]]
    if is_across.any():
        row, slot = np.argwhere(is_across.T)[0]
        raise DataError(
            f"{data.items[data.first[row]]!r} and {data.items[item[slot, row]]!r} (row "
            f"{data.index[row]}) belong to unconnected groups, which never met; pass ",
            Option("unknown", "average"),
            " to take the groups as equally strong on average",
        )


def _check_even(encoding: Encoding, data: Comparisons, position: Ints) -> None:
    """Refuse uneven sides, unless the fit has seen what an extra player is worth among them."""
    spec, extra = encoding.spec, encoding.extra_player
    if not (
        data.slots.are_lineups
        and (rates_players(spec, data) or any(t.sum_zero for t in spec.terms))
    ):
        return
    is_open = np.not_equal(*data.slots.sizes)
    if extra and isinstance(extra.term, ExtraPlayer):
        is_open &= encoding.component[position[data.first]] != extra.term.component
    if is_open.any():
        row = int(is_open.argmax())
        raise DataError(
            "row {} has {} against {} players, ".format(data.index[row], *data.slots.sizes[:, row]),
            "but these players were fitted on even sides alone, which do not show what one more "
            "is worth; fit to some uneven matches too, or pass ",
            Option("unknown", "average"),
            " to fill up the smaller side with average players",
        )
