"""Centring and scaling of covariates, learnt from the training rows and replayed on new ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Floats, Ints, sum_by
from ..data import Covariate, find_items, name_key, row_counts
from ..errors import DataError, LimitError, ModelError, Option, suggestion
from .lineups import is_per_player, two_slots
from .rows import UsedRows
from .terms import GlobalEffect, Order, OwnAbility, SubjectEffect, Term

MAX_CATEGORIES = 100
# Centred indicators put every value into every row, which is only affordable for a few values.
_MOST_CENTRED = 10
NEW, MISSING = -1, -2


@dataclass(frozen=True, eq=False)
class Scaling:
    """How one covariate, or the indicator of one of its values, becomes a column.

    `centre` and `typical` (the item's own mean) have one entry an item, and a last one for an
    average item, which position −1 picks.
    """

    covariate: str
    label: str | None
    labels: tuple[str, ...]  # all the values seen in training
    centre: Floats
    typical: Floats
    scale: float
    is_trait: bool = False  # each item always has the same value
    is_indicator: bool = False  # its values are 0 and 1
    is_compact: bool = False  # uncentred, so that a row touches only the effects of its own value
    # Where the covariate acts on some items, or through a trait, each item's part in the effect.
    loading: Floats | None = None
    counts: Floats | None = None  # of a judge or the like, the comparisons under each label

    @property
    def name(self) -> str:
        """The name of the column, such as "Age" or "Surface=Clay"."""
        return self.covariate if self.label is None else f"{self.covariate}={self.label}"

    def standardise(self, values: Floats, item: Ints) -> Floats:
        """Centre and scale numbers, or indicators, that belong to the given items."""
        return (values - self.centre[item]) / self.scale

    def position(self, label: Any) -> int:
        """The position of a categorical value in `labels`."""
        if (found := int(find_items(self.labels, [label], "average")[0])) == NEW:
            raise DataError(
                f"covariate {self.covariate!r} has the value {label!r}, which the model was not "
                f"fitted on; {suggestion(label, self.labels)}"
            )
        return found

    def codes(self, covariate: Covariate, values: Floats, allow_new: bool) -> Ints:
        """One side of a categorical covariate as positions in `labels`, `NEW` or `MISSING`."""
        labels: tuple[Any, ...] | None = covariate.labels
        if labels is None:  # new rows may hold as numbers what was trained as labels
            numbers = np.unique(values[~np.isnan(values)])
            labels, values = tuple(numbers), np.searchsorted(numbers, values) + 0 * values
        same = labels == self.labels
        table = np.arange(len(labels)) if same else find_items(self.labels, labels, "average")
        own = np.nan_to_num(values, nan=-1).astype(np.intp)
        codes = np.append(table, MISSING)[own]
        if not allow_new and (codes == NEW).any():
            self.position(labels[own[np.argmax(codes == NEW)]])  # it raises the error
        return codes

    def read(self, covariate: Covariate, values: Floats, allow_new: bool) -> Floats:
        """One side of a covariate as numbers: as it is, or as this column's indicator."""
        if self.label is not None:
            codes = self.codes(covariate, values, allow_new)
            return np.where(codes < 0, np.nan, codes == self.labels.index(self.label))
        if covariate.labels is not None:
            raise DataError(f"covariate {self.covariate!r} must hold numbers, as in training")
        return values


class Scaler:
    """Learns the scalings from the training rows, with the slots stacked above each other."""

    def __init__(self, rows: UsedRows, penalised: bool) -> None:
        spec, data, position = rows.spec, rows.data, rows.position
        self.spec, self.data, self.penalised = spec, data, penalised
        self.item = rows.slots.item.ravel().astype(np.intp)
        self.weight = (rows.weight * rows.slots.present).ravel()
        self.item_weight = sum_by(self.item, self.weight)
        self.own = np.full(len(position), -1)  # each item's place among those that lack a trait
        for term in spec.terms:
            if isinstance(term, OwnAbility):
                self.own[position] = find_items(term.items, data.items, "average")

    def _stacked(self, sides: Sequence[Any]) -> Floats:
        """The values of the slots, from their own, those of both sides or one for both."""
        if len(sides) > 2:
            return np.concatenate(sides)
        return np.concatenate([sides[-1] if side else sides[0] for side in self.data.slots.side])

    def scalings(self, term: Term, name: str) -> Sequence[Scaling | None]:
        """The columns of one name of a term, or a single None if it reads nothing."""
        lacks = 1.0 * (self.own >= 0)
        if isinstance(term, OwnAbility):
            code = np.append(np.maximum(self.own, 0), 0.0)
            return [Scaling(name, None, term.items, 0 * code, code, 1.0, True, True, True, lacks)]
        if not term.covariates:
            return [None]
        scalings = self._of_covariate(term, name)
        if (term.is_scale or term.is_order) and scalings[0].labels:
            codes = self.data.covariates[name].first.astype(np.intp)
            rows = self.data.contests.leading if self.data.contests else slice(None)
            counts = sum_by(codes[rows], row_counts(self.data)[rows])
            scalings[0] = replace(scalings[0], counts=counts[counts > 0])
        if self.data.slots.are_lineups and not is_per_player(term, self.data, name):
            # What a whole side has is no trait of its players, though they never play for another.
            return [replace(scaling, is_trait=False) for scaling in scalings]
        if isinstance(term, GlobalEffect) and lacks.any() and all(s.is_trait for s in scalings):
            return [replace(scaling, loading=1 - lacks) for scaling in scalings]
        return scalings

    def _of_covariate(self, term: Term, name: str) -> list[Scaling]:
        """The columns of a covariate: one for a number or two values, else one for each value."""
        covariate = term.covariate(self.data, name)
        values = self._stacked(covariate.sides)
        if values.min() == values.max():
            raise ModelError(
                f"covariate {name!r} is constant, so its effect cannot be told from the other "
                "terms; remove it from the model"
            )
        is_by_value = (term.pool or term.fuses) and not term.per_item
        if name in self.spec.indicators and (covariate.labels is None or is_by_value):
            raise ModelError(
                Option("indicators"),
                f" picks one of two labels, which {name!r} lacks; leave it out",
            )
        if covariate.labels is None:
            if is_by_value:
                raise ModelError(
                    "only the values of a categorical covariate can be pooled or fused, and "
                    f"{name!r} holds numbers; if they are ids, read the data with ",
                    Option("categorical", [name]),
                )
            return self._standardised(term, name, (), {None: values})

        codes = values.astype(np.intp)
        is_used = np.bincount(codes, minlength=len(covariate.labels)) > 0
        labels = tuple(np.array(covariate.labels, object)[is_used])
        codes = (np.cumsum(is_used) - 1)[codes]
        # Without its penalty, a scale needs a value to be measured from.
        if is_by_value and (term.pool or self.penalised or not term.is_scale):
            centre, own = np.zeros((2, len(self.item_weight) + 1))
            own[self.item] = codes  # of a trait, `typical` holds each item's value
            is_trait = term.adds_strength and bool((own[self.item] == codes).all())
            return [Scaling(name, None, labels, centre, own * is_trait, 1.0, is_trait, True, True)]
        can_be_compact = term.per_item and term.center != "item" and len(labels) > 2
        if len(labels) > MAX_CATEGORIES and not (term.pool and can_be_compact):
            can_pool = can_be_compact or not (term.per_item or isinstance(term, SubjectEffect))
            raise LimitError(
                f"covariate {name!r} has {len(labels):,} different values, past the limit of "
                f"{MAX_CATEGORIES} for this effect of a categorical covariate; ",
                *(("pass ", Option("pool", True)) if can_pool else ("merge its rare values",)),
            )
        if self.spec.drifts and term.per_item and len(labels) > 2 and not term.pool:
            raise ModelError(
                f"beside drift, each item's effects of the values of {name!r} must be pooled; "
                "pass ",
                Option("pool", True),
            )
        is_wide = self.penalised and term.penalised and len(labels) > _MOST_CENTRED
        if can_be_compact and (term.pool or is_wide):
            return self._compact(term, name, labels, codes)
        marked = self._marked(term, name, labels, codes)
        return self._standardised(
            term, name, labels, {labels[k]: (codes == k) * 1.0 for k in marked}
        )

    def _marked(self, term: Term, name: str, labels: tuple[str, ...], codes: Ints) -> list[int]:
        """The values that get an indicator. The data picks them, so that spelling cannot."""
        if (chosen := self.spec.indicators.get(name)) is not None:
            known = [*map(name_key, labels)]
            if len(labels) != 2 or name_key(chosen) not in known:
                raise ModelError(
                    Option("indicators"),
                    f" picks one of two values, so not {chosen!r} for {name!r}; "
                    f"{suggestion(chosen, labels)}",
                )
            return [known.index(name_key(chosen))]
        outcome = self.data.outcome
        own_view = self._stacked([outcome, len(self.data.levels) - 1 - outcome])
        weight = self.weight / self.weight.sum()
        first_only = weight * own_view * (np.arange(len(weight)) < len(outcome))
        keys = [sum_by(codes, key).round(12) for key in (first_only, weight * own_view, weight)]
        rarest_first = np.lexsort(keys).tolist()
        beside_order = term.is_order and any(isinstance(t, Order) for t in self.spec.terms)
        # `Order` stands for the commonest value, as an uncentred indicator of each would repeat it.
        has_reference = len(labels) == 2 or beside_order or term.is_scale
        return sorted(rarest_first[:-1] if has_reference else rarest_first)

    def _standardised(
        self, term: Term, name: str, labels: tuple[str, ...], columns: dict[str | None, Floats]
    ) -> list[Scaling]:
        scalings, varies, total = [], False, self.item_weight.sum()
        loading, of_trait = None, 1.0
        if isinstance(term, SubjectEffect) and not term.per_item:
            slots = self.data.slots
            pairs = zip(slots.on(0), slots.on(1), strict=True)
            by_slot = (term.sides(two_slots(self.data, pair), 1.0, 1.0) for pair in pairs)
            parts = self._stacked([side for sides in by_slot for side in sides])
            loading = sum_by(self.item, self.weight * parts) / self.item_weight
            if term.through:
                of_trait = float(np.sqrt(np.cov(parts, aweights=self.weight, ddof=0))) or 1.0
        for label, values in columns.items():
            # Measuring from an item's own value keeps constants exact and offsets harmless.
            typical = np.empty(len(self.item_weight) + 1)
            typical[self.item] = values
            offsets = values - typical[self.item]
            typical[:-1] += sum_by(self.item, self.weight * offsets) / self.item_weight
            typical[-1] = typical[:-1] @ self.item_weight / total
            centre = typical if term.center == "item" else np.full(len(typical), typical[-1])
            deviation = float(np.sqrt(self.weight @ (values - centre[self.item]) ** 2 / total))
            varies |= deviation > 0
            scale = deviation * of_trait if self.spec.scale and deviation else 1.0
            kind = not offsets.any(), bool(((values == 0) | (values == 1)).all())
            if not term.center or (term.is_scale and labels):
                centre = np.zeros(len(typical))
            scalings.append(
                Scaling(name, label, labels, centre, typical, scale, *kind, False, loading)
            )
        if not varies:
            raise ModelError(
                f"covariate {name!r} is constant for each item, so ",
                Option("center", "item"),
                " leaves nothing of it; pass ",
                Option("center", "overall"),
            )
        if len(scalings) > 1 and self.spec.scale:  # the values of a category share one scale
            scale = float(np.sqrt(np.mean([scaling.scale**2 for scaling in scalings])))
            return [replace(scaling, scale=scale) for scaling in scalings]
        return scalings

    def _compact(
        self, term: Term, name: str, labels: tuple[str, ...], codes: Ints
    ) -> list[Scaling]:
        n_items = len(self.item_weight)
        weight = sum_by(codes * n_items + self.item, self.weight, len(labels) * n_items)
        weight = weight.reshape(len(labels), n_items)
        share = weight.sum(axis=1) / weight.sum()
        typical = np.column_stack([weight / self.item_weight, share])
        # Pooled values share one spread, so their effects stay whole.
        scale = float(np.sqrt(np.mean(share * (1 - share)))) ** (self.spec.scale and not term.pool)
        is_trait, centre = np.count_nonzero(weight) == n_items, np.zeros(n_items + 1)
        return [
            Scaling(name, label, labels, centre, own, scale, is_trait, True, True)
            for label, own in zip(labels, typical, strict=True)
        ]
