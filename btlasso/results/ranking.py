"""Items' strengths at chosen covariate values, and their ranks."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints, sum_by
from ..data import find_items
from ..design.encoding import Block, Encoding
from ..design.terms import Order
from ..errors import ModelError, suggestion

At = Mapping[str, Any] | None


class Strengths:
    """The linear map from β to each item's strength at a neutral venue.

    Item r has strength Σ_b value[r, b] β[column[r, b]].
    """

    def __init__(self, encoding: Encoding, at: At) -> None:
        at = dict(at or {})
        known = dict.fromkeys(block.source for block in encoding.blocks if block.scaling)
        for name in at.keys() - known:
            raise ModelError(f"the model has no covariate {name!r}; {suggestion(name, known)}")
        blocks = [block for block in encoding.blocks if not isinstance(block.term, Order)]
        item = np.arange(len(encoding.items))
        self.column = np.zeros((len(item), len(blocks)), int)
        self.value = np.ones((len(item), len(blocks)))
        for b, block in enumerate(blocks):
            self.column[:, b] = block.start + item * block.term.per_item
            if block.scaling:
                self.value[:, b] = block.scaling.standardise(_values(encoding, block, at), item)

    def of(self, beta: Floats) -> Floats:
        """The strengths, along the last axis."""
        terms = np.where(self.value == 0, 0.0, beta[..., self.column] * self.value)
        return terms.sum(axis=-1)

    def variances(self, covariance: Floats) -> Floats:
        """The variance of each strength."""
        own = covariance[self.column[:, :, None], self.column[:, None, :]]
        return np.einsum("ra,rab,rb->r", self.value, own, self.value)

    def difference(self, one: int, other: int, size: int) -> Floats:
        """The coefficients of β in one item's strength less another's."""
        first, second = (sum_by(self.column[r], self.value[r], size) for r in (one, other))
        return first - second


def _values(encoding: Encoding, block: Block, at: dict[str, Any]) -> Floats:
    """A covariate for each item: as given, else the subjects' mean or the item's own mean."""
    scaling = block.scaling
    assert scaling is not None
    values = scaling.typical[:-1].copy()
    if block.term.sum_zero:
        values[:] = scaling.typical[-1]
    if block.source not in at:
        return values

    def number(value: Any) -> float:
        if scaling.label is not None:
            return scaling.indicate(value)
        if not isinstance(value, Real | np.bool_) or not np.isfinite(float(value)):
            raise ModelError(f"at[{block.source!r}] must be a finite number, not {value!r}")
        return float(value)

    given = at[block.source]
    if isinstance(given, Mapping | pd.Series) and not block.term.sum_zero:
        given = dict(given)
        values[find_items(encoding.items, list(given))] = [number(v) for v in given.values()]
    else:
        values[:] = number(given)
    return values


def rank(encoding: Encoding, strength: Floats, method: str) -> Ints:
    """Ranks within each component along the last axis, from 1 for the strongest.

    Rounding error does not separate items. `method` is how pandas ranks ties.
    """
    table = pd.DataFrame(np.atleast_2d(strength).T.round(9))
    ranks = table.groupby(encoding.component).rank(method, ascending=False)
    return ranks.to_numpy(int).T.reshape(strength.shape)


def ranking_table(encoding: Encoding, strength: Floats, **columns: Any) -> pd.DataFrame:
    """Items by rank, with further columns. Unconnected components are ranked apart."""
    ranks = rank(encoding, strength, "min")
    table = pd.DataFrame(
        {
            "rank": ranks,
            "item": encoding.items,
            "strength": strength,
            "tier": rank(encoding, strength, "dense"),
        }
        | columns
    )
    if encoding.component.any():
        table.insert(0, "component", encoding.component + 1)
    return table.iloc[np.lexsort((ranks, encoding.component))].reset_index(drop=True)
