"""The terms of the linear predictor.

Every term gives each side of a comparison a value, u for the first item r and v for the second
item s, and adds u β_r − v β_s to η. A term that is not `per_item` has one β for all items.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from ..arrays import Floats, Ints
from ..data import Comparisons, Covariate
from ..errors import DataError, ModelError, check_choice
from ..storage import stored
from .scaling import Sample, Scaling


class Term:
    """What the design needs to know of a term."""

    names: tuple[str, ...]  # one block each, or more for a categorical covariate
    per_item: bool = True
    fuse: bool = False
    select: bool = False
    sum_zero: ClassVar[bool] = False  # adding a constant to every β changes nothing

    @property
    def covariates(self) -> tuple[str, ...]:
        """The covariates that the term reads."""
        return ()

    @property
    def penalised(self) -> bool:
        """Whether λ acts on the term."""
        return self.select or (self.fuse and self.per_item)

    @property
    def width(self) -> int:
        """How many coefficients of one block a comparison touches."""
        return 2 if self.per_item else 1

    def scalings(self, data: Comparisons, sample: Sample, scale: bool) -> list[Scaling | None]:
        """One entry for each block: how its covariate is standardised, if it has one."""
        return [None]

    def sides(
        self, scaling: Scaling | None, data: Comparisons, first: Ints, second: Ints
    ) -> tuple[Floats | float, Floats | float]:
        """u and v for each comparison. `first` and `second` are positions in the model's items."""
        raise NotImplementedError

    def _check_switches(self, *options: str) -> None:
        for option in options:
            check_choice(option, getattr(self, option), (True, False))


@stored
@dataclass(frozen=True)
class Order(Term):
    """The advantage of coming first, such as a home effect. Neutral comparisons have none.

    Parameters
    ----------
    per_item : give each item its own effect δ_r instead of one δ for all.
    split : with `per_item`, use (δ_r + δ_s)/2, so that an item's effect shows at home and away.
    fuse : with `per_item`, penalise differences between items.
    select : penalise the size of the effect, so that it can vanish.
    name : the term's name in tables and figures.
    """

    per_item: bool = False
    split: bool = False
    fuse: bool = True
    select: bool = False
    name: str = "Order"

    def __post_init__(self) -> None:
        self._check_switches("per_item", "split", "fuse", "select")

    @property
    def names(self) -> tuple[str, ...]:  # type: ignore[override]
        return (self.name,)

    @property
    def width(self) -> int:
        return 2 if self.per_item and self.split else 1

    def sides(
        self, scaling: Scaling | None, data: Comparisons, first: Ints, second: Ints
    ) -> tuple[Floats | float, Floats | float]:
        present = 1.0 if data.neutral is None else 1.0 - data.neutral
        return (present / 2, -present / 2) if self.width == 2 else (present, 0.0)


@stored
@dataclass(frozen=True)
class Abilities(Term):
    """Each item's strength γ, summing to zero. With `fuse`, items fall into tiers."""

    fuse: bool = False
    names = ("Ability",)
    sum_zero = True

    def __post_init__(self) -> None:
        self._check_switches("fuse")

    def sides(
        self, scaling: Scaling | None, data: Comparisons, first: Ints, second: Ints
    ) -> tuple[Floats | float, Floats | float]:
        return 1.0, 1.0


class _CovariateTerm(Term):
    center: str | None = "overall"
    per_side: ClassVar[bool] = True

    def _set(self, names: tuple[str, ...], **options: object) -> None:
        if not names or not all(isinstance(name, str) for name in names):
            kind = type(self).__name__
            raise ModelError(f"{kind} takes covariate names, as in {kind}('A', 'B'), not {names!r}")
        vars(self).update(names=names, **options)
        self._check_switches("fuse", "select")
        check_choice("center", self.center, ("overall", "item", None))

    @property
    def covariates(self) -> tuple[str, ...]:
        return self.names

    def scalings(self, data: Comparisons, sample: Sample, scale: bool) -> list[Scaling | None]:
        return [
            scaling
            for name in self.names
            for scaling in sample.scalings(name, self._checked(data, name), self.center, scale)
        ]

    def sides(
        self, scaling: Scaling | None, data: Comparisons, first: Ints, second: Ints
    ) -> tuple[Floats | float, Floats | float]:
        assert scaling is not None
        covariate = self._checked(data, scaling.covariate)
        u = scaling.standardise(scaling.read(covariate, covariate.first), first)
        if covariate.second is None:
            return u, u
        return u, scaling.standardise(scaling.read(covariate, covariate.second), second)

    def _checked(self, data: Comparisons, name: str) -> Covariate:
        if name not in data.covariates:
            raise DataError(f"the data has no covariate {name!r}, which the model uses")
        covariate = data.covariates[name]
        if self.per_side and covariate.second is None:
            raise ModelError(
                f"{type(self).__name__} needs a value of {name!r} for each side, but the data has "
                f"one for both; use SubjectEffect({name!r}), or give a pair of columns"
            )
        if not self.per_side and covariate.second is not None:
            raise ModelError(
                f"SubjectEffect needs one value of {name!r} for both sides, but the data has one "
                f"for each; use ItemEffect({name!r}) or GlobalEffect({name!r})"
            )
        return covariate


@stored
@dataclass(frozen=True, init=False)
class SubjectEffect(_CovariateTerm):
    """How a trait x of the subject or occasion shifts each item: x (β_r − β_s), with Σβ = 0.

    With `fuse`, items share effects, and a covariate whose effects are all equal drops out.
    """

    names: tuple[str, ...]
    fuse: bool
    sum_zero = True
    per_side = False

    def __init__(self, *names: str, fuse: bool = True) -> None:
        self._set(names, fuse=fuse)


@stored
@dataclass(frozen=True, init=False)
class ItemEffect(_CovariateTerm):
    """Each item's own effect of a covariate z that has a value per side: z_r α_r − z_s α_s.

    Parameters
    ----------
    names : the covariates.
    fuse : penalise differences between items, so that they share effects.
    select : penalise the size of each effect, so that it can vanish.
    center : subtract the "overall" mean, each "item"'s own mean, or nothing (None).
    """

    names: tuple[str, ...]
    fuse: bool
    select: bool
    center: str | None

    def __init__(
        self, *names: str, fuse: bool = True, select: bool = True, center: str | None = "overall"
    ) -> None:
        self._set(names, fuse=fuse, select=select, center=center)


@stored
@dataclass(frozen=True, init=False)
class GlobalEffect(_CovariateTerm):
    """One effect for all items of a covariate z that has a value per side: (z_r − z_s) τ.

    With `select`, the penalty can remove it.
    """

    names: tuple[str, ...]
    select: bool
    per_item = False

    def __init__(self, *names: str, select: bool = False) -> None:
        self._set(names, select=select)
