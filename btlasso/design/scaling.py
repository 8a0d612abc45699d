"""Centring and scaling of covariates, learnt from the training rows and replayed on new ones."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Ints
from ..data import Covariate, name_key
from ..errors import DataError, LimitError, ModelError, suggestion
from ..storage import stored

MAX_CATEGORIES = 100


@stored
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

    @property
    def name(self) -> str:
        """The name of the column, such as "Age" or "Surface=Clay"."""
        return self.covariate if self.label is None else f"{self.covariate}={self.label}"

    def standardise(self, values: Floats, item: Ints) -> Floats:
        """Centre and scale numbers, or indicators, that belong to the given items."""
        return (values - self.centre[item]) / self.scale

    def indicate(self, label: object) -> float:
        """1 if a categorical value is this column's, and 0 if it is another known one."""
        if name_key(label) not in map(name_key, self.labels):
            raise DataError(
                f"covariate {self.covariate!r} has the value {label!r}, which the model was not "
                f"fitted on; {suggestion(label, self.labels)}"
            )
        return float(name_key(label) == name_key(self.label))

    def read(self, covariate: Covariate, values: Floats) -> Floats:
        """One side of a covariate as numbers: as it is, or as this column's indicator."""
        if self.label is None:
            if covariate.labels is not None:
                raise DataError(f"covariate {self.covariate!r} must hold numbers, as in training")
            return values
        codes, inverse = np.unique(values, return_inverse=True)
        labels = covariate.labels
        table = [
            np.nan if np.isnan(code) else self.indicate(labels[int(code)] if labels else code)
            for code in codes.tolist()
        ]
        return np.array(table)[inverse]


@dataclass(frozen=True, eq=False)
class Sample:
    """The training rows with both sides stacked, first items above second items."""

    item: Ints
    weight: Floats
    item_weight: Floats
    outcome: Ints  # from each side's own point of view

    def scalings(
        self, name: str, covariate: Covariate, center: str | None, scale: bool
    ) -> list[Scaling]:
        """The columns of a covariate: one for a number or two values, else one for each value."""
        other = covariate.first if covariate.second is None else covariate.second
        values = np.concatenate([covariate.first, other])
        if values.min() == values.max():
            raise ModelError(
                f"covariate {name!r} is constant, so its effect cannot be told from the other "
                "terms; remove it from the model"
            )
        if covariate.labels is None:
            columns: dict[str | None, Floats] = {None: values}
            labels: tuple[str, ...] = ()
        else:
            codes = np.unique(values)
            if len(codes) > MAX_CATEGORIES:
                raise LimitError(
                    f"covariate {name!r} has {len(codes):,} different values, past the limit of "
                    f"{MAX_CATEGORIES} for a categorical covariate; pool the rare ones"
                )
            labels = tuple(covariate.labels[int(code)] for code in codes)
            columns = {
                label: (values == code) * 1.0 for label, code in zip(labels, codes, strict=True)
            }
            if len(columns) == 2:  # the data picks the indicator, so that spelling cannot
                columns = dict([min(columns.items(), key=lambda pair: self._rarity(pair[1]))])

        moments = {label: self._moments(column, center) for label, column in columns.items()}
        if not any(deviation for _, _, deviation in moments.values()):
            raise ModelError(
                f"covariate {name!r} is constant for each item, so center='item' leaves nothing of "
                "it; use GlobalEffect beside Abilities(fuse=True), or center='overall'"
            )
        return [
            Scaling(name, label, labels, centre, typical, deviation if scale and deviation else 1.0)
            for label, (centre, typical, deviation) in moments.items()
        ]

    def _rarity(self, indicator: Floats) -> tuple[float, ...]:
        """Sorts the rarer value first. Outcomes break a tie."""
        weight = indicator * self.weight / self.weight.sum()
        half = len(weight) // 2
        keys = weight.sum(), weight @ self.outcome, weight[:half] @ self.outcome[:half]
        return tuple(round(float(key), 12) for key in keys)

    def _moments(self, values: Floats, center: str | None) -> tuple[Floats, Floats, float]:
        """Centres, item means, and the weighted population deviation after centring."""
        n_items = len(self.item_weight)
        # Measuring from one of the item's own values keeps constants exact and offsets harmless.
        typical = np.empty(n_items + 1)
        typical[self.item] = values
        offsets = self.weight * (values - typical[self.item])
        typical[:-1] += np.bincount(self.item, offsets, n_items) / self.item_weight
        total = self.item_weight.sum()
        typical[-1] = typical[:-1] @ self.item_weight / total
        centre = typical if center == "item" else np.full(n_items + 1, typical[-1])
        deviation = float(np.sqrt(self.weight @ (values - centre[self.item]) ** 2 / total))
        return centre if center else np.zeros(n_items + 1), typical, deviation
