"""Items' strengths at chosen covariate values and times."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..data import find_items
from ..design.encoding import Block, Encoding
from ..design.scaling import Scaling
from ..design.terms import SubjectEffect
from ..errors import ModelError, Option, suggestion
from ..fitting.estimate import FitInfo
from ..inference.gaussian import FromCovariance, Gaussian
from ..inference.posterior import LARGEST_EXACT
from .drift import Time, drift_variance, has_common_level, time_as_number, without_level

_Rule: TypeAlias = Literal["own", "equal"]
At: TypeAlias = Mapping[str, Any] | _Rule | None


class Strengths:
    """The linear map from β to the strengths of the items that can be ranked, without any order.

    Item ``items[r]`` has strength Σ_c value[r, c] β[column[r, c]], with `unseen` variance on top.
    """

    def __init__(self, info: FitInfo, at: At = None, time: Time | None = None) -> None:
        self.encoding = encoding = info.encoding
        if not encoding.schema.has_names:
            raise ModelError(
                "profiles have no names to rank; compare their traits with ",
                Option("contrasts", python="contrasts"),
            )
        given, rule = _settings(encoding, at)
        item, is_seen = np.arange(len(encoding.items)), np.ones(len(encoding.items), bool)
        entries: list[tuple[Any, Any]] = []
        self.unseen = np.zeros(len(item))
        when = None if time is None else time_as_number(encoding, time)
        for block in encoding.blocks:
            if not block.term.adds_strength or _is_other_value(block, given):
                continue
            column = block.start + item * block.term.per_item
            if scaling := block.scaling:
                entries.append(_of_covariate(encoding, block, column, given, rule))
                is_seen &= _is_seen(block, scaling, given)
            elif when is not None and encoding.knots and block.walk is not None:
                place = encoding.knots.locate(item, np.full(len(item), when))
                entries.append((block.walk + place.before, 1 - place.share))
                entries.append((block.walk + place.after, place.share))
                self.unseen += drift_variance(info, block) * place.unseen
                is_seen &= encoding.knots.time[encoding.knots.edges[:-1]] <= when
            else:
                entries.append((column, 1.0))
        if not is_seen.any():
            raise ModelError("no item had been compared at that time, or with those values")
        self.items, self.unseen = item[is_seen], self.unseen[is_seen]
        self.component = encoding.component[is_seen]
        entries = [entry for entry in entries if np.any(entry[1])] or [(0, 0.0)]
        self.column, self.value = (
            np.column_stack([np.broadcast_to(part, len(item))[is_seen] for part in parts])
            for parts in zip(*entries, strict=True)
        )
        # Free effects sum to zero over all items, so those left out would blur the others' level.
        is_free = any(block.term.sum_zero and not block.pooled for block in encoding.blocks)
        self._is_recentred = is_free and not is_seen.all()

    def of(self, beta: Floats) -> Floats:
        """The strengths, along the last axis."""
        terms = np.where(self.value == 0, 0.0, beta[..., self.column] * self.value)
        return self._centred(terms.sum(axis=-1))

    def variances(self, posterior: Gaussian) -> Floats:
        """The variance of each strength."""
        # Doubt about the level of all items together says nothing of how they compare.
        form = posterior.covariance
        if isinstance(form, FromCovariance) and form.cell is not None:
            local, factor = form.of_sums(posterior.variable[self.column], self.value)
            shared = np.square(centred(factor.T, self.component)).sum(axis=0)
            return local.diagonal() + shared + self.unseen
        is_small = len(self.items) <= LARGEST_EXACT
        if (self.encoding.intercept and is_small) or has_common_level(self.encoding, posterior):
            return without_level(self.covariance(posterior), self.component)
        if self._is_recentred and is_small:
            return self.covariance(posterior).diagonal()
        return posterior.of_sums(self.column, self.value[:, None])[:, 0, 0] + self.unseen

    def covariance(self, posterior: Gaussian, among: Ints | slice = slice(None)) -> Floats:
        """The covariance of all strengths, or of `among` up to a common shift."""
        column, value, form = self.column[among], self.value[among], posterior.covariance
        if isinstance(form, FromCovariance):  # the whole covariance may be too large to form
            local, factor = form.of_sums(posterior.variable[column], value)
            matrix = local.toarray() + factor @ factor.T
        else:
            matrix = posterior.between_sums(column, value)
        matrix[np.diag_indices_from(matrix)] += self.unseen[among]
        if self._is_recentred and isinstance(among, slice):
            return self._centred(self._centred(matrix).T)
        return matrix

    def _centred(self, values: Floats) -> Floats:
        return centred(values, self.component) if self._is_recentred else values

    def position(self, items: Ints) -> Ints:
        """Where some of the model's items are among those that can be ranked."""
        if len(absent := np.setdiff1d(items, self.items)):
            name = self.encoding.items[absent[0]]
            raise ModelError(f"{name!r} was never compared with those values")
        return np.searchsorted(self.items, items)


def centred(values: Floats, component: Ints) -> Floats:
    """Values along the last axis, less the mean of the known ones in their component."""
    means = pd.DataFrame(np.atleast_2d(values).T).groupby(component).transform("mean")
    return values - means.to_numpy().T.reshape(values.shape)


def _is_other_value(block: Block, given: dict[str, Any]) -> bool:
    """Whether a block belongs to a value that was not asked for. It adds nothing."""
    if not (block.scaling and block.is_compact and block.term.per_item):
        return False
    value = given.get(block.scaling.covariate)
    return isinstance(value, str) and value != block.scaling.label and value in block.scaling.labels


def _settings(encoding: Encoding, at: At) -> tuple[dict[str, Any], str]:
    """The given covariate values, and the rule for the others."""
    if isinstance(at, str):
        if at not in get_args(_Rule):
            raise ModelError(
                Option("at"), f' takes values of covariates, "own" or "equal", not {at!r}'
            )
        return {}, at
    given = {} if at is None else dict(at)
    known = {block.scaling.covariate: None for block in encoding.blocks if block.scaling}
    if stray := [name for name in given if name not in known]:
        raise ModelError(f"the model has no covariate {stray[0]!r}; {suggestion(stray[0], known)}")
    return given, "usual" if encoding.strength_blocks else "own"


def _of_covariate(
    encoding: Encoding, block: Block, column: Ints, given: dict[str, Any], rule: str
) -> tuple[Ints, Floats]:
    """Each item's coefficient of a covariate, and the value that multiplies it."""
    scaling, item = block.scaling, np.arange(len(encoding.items))
    assert scaling is not None
    is_of_subject = isinstance(block.term, SubjectEffect)
    # Beside abilities, an item must not get credit for the circumstances that it happened to meet.
    is_own = rule == "own" or (
        rule == "usual" and (scaling.is_trait or block.term.center == "item")
    )
    values = scaling.typical[:-1] if is_own and not is_of_subject else scaling.typical[-1]
    values = np.full(len(item), values)
    is_set = np.full(len(item), is_own and scaling.is_trait)
    if (setting := given.get(scaling.covariate)) is not None:
        if isinstance(setting, Mapping | pd.Series) and not is_of_subject:
            setting = dict(setting)
            chosen, settings = find_items(encoding.items, list(setting)), list(setting.values())
        else:
            chosen, settings = item, [setting]
        values[chosen], is_set[chosen] = [_number(scaling, value) for value in settings], True
    loading = 1.0 if scaling.loading is None else scaling.loading
    if block.is_compact and not block.term.per_item:  # each value has its own coefficient
        return column + values.astype(int), is_set * loading
    return column, scaling.standardise(values, item) * loading


def _number(scaling: Scaling, value: Any) -> float:
    if scaling.labels:
        position = scaling.position(value)
        return position if scaling.label is None else scaling.labels[position] == scaling.label
    if not isinstance(value, Real | np.bool_) or not np.isfinite(float(value)):
        raise ModelError(f"at[{scaling.covariate!r}] must be a finite number, not {value!r}")
    return float(value)


def _is_seen(block: Block, scaling: Scaling, given: dict[str, Any]) -> Bools | bool:
    """Which items were ever compared under the given value of a categorical covariate."""
    setting = given.get(scaling.covariate)
    if setting is None or isinstance(setting, Mapping | pd.Series) or not block.term.per_item:
        return True
    if not scaling.is_indicator or (number := _number(scaling, setting)) not in (0, 1):
        return True
    # An item never had this value if the mean of its indicator is exactly the other one.
    return np.abs(scaling.typical[:-1] - (1 - number)) > 1e-12
