"""What fitting leaves behind: plain records, whose costly parts are worked out on first use."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, TypeVar

import numpy as np

from ..arrays import Floats
from ..defaults import Schedule
from ..design.encoding import Encoding
from ..inference.gaussian import Gaussian
from ..inference.spreads import Spreads
from ..parallel import one_blas_thread
from .hypotheses import TermTest

# Where a fit stops: at the penalised optimum, with its groups refitted, or with them pruned first.
Stage = Literal["optimum", "refit", "pruned"]
_Value = TypeVar("_Value")


class Lazy(Generic[_Value]):
    """A value that is computed once, when it is first asked for."""

    _value: _Value

    def __init__(self, function: Callable[..., _Value], *arguments: Any) -> None:
        self._call: tuple[Callable[..., _Value], tuple[Any, ...]] | None = function, arguments

    @classmethod
    def known(cls, value: _Value) -> "Lazy[_Value]":
        """A value that needs no computing, as in a loaded result."""
        lazy = cls.__new__(cls)
        lazy._value, lazy._call = value, None
        return lazy

    def __call__(self) -> _Value:
        if call := self._call:
            with one_blas_thread():
                self._value, self._call = call[0](*call[1]), None
        return self._value


NO_GAUSSIAN: Lazy[Gaussian | None] = Lazy.known(None)
NOT_TRACED: Lazy[Floats | None] = Lazy.known(None)
NO_SPREAD = Lazy.known(0.0)


@dataclass(frozen=True, eq=False)
class FitInfo:
    """What all the fits of one model to one set of data have in common. It holds no rows."""

    encoding: Encoding
    n_obs: int
    n_subjects: int
    comparisons: Floats | None  # how many each item took part in
    penalised: bool
    unbounded: tuple[str, ...]
    notes: tuple[str, ...]
    spread_names: tuple[str, ...]
    spreads: Spreads
    n_groups: Mapping[str, int] = field(default_factory=dict)  # in each further grouping
    last_seen: Floats | None = None  # under drift, the time of each item's last comparison
    schedule: Schedule | None = None  # if the strengths or their pilot have a prior

    def with_notes(self, notes: Iterable[str]) -> "FitInfo":
        """The same with further notes."""
        return replace(self, notes=(*self.notes, *notes))

    @property
    def wide_variance(self) -> float:
        """The abilities' prior variance, if the schedule made it wider than the data would."""
        least = self.schedule.least_variance * self.encoding.unit**2 if self.schedule else 0.0
        return least if np.isclose(self.spreads.variance, least, atol=0).any() else 0.0


@dataclass(frozen=True, eq=False)
class Evidence:
    """The uncertainty of the coefficients, and the tests of the terms, where they can be had.

    Under a penalty they come from the pooled model, so all fits of a path share them.
    """

    posterior: Lazy[Gaussian | None]
    tests: Lazy[tuple[TermTest, ...] | None]
    pair_spread: Lazy[float] = NO_SPREAD  # of the pairs' own effects that the errors allow for
    ability_spread: Lazy[Floats | None] = NOT_TRACED  # as `trace_spread` gives it, if it is vague


@dataclass(frozen=True, eq=False)
class Estimate:
    """The coefficients at one λ, and the Gaussian that its forecasts average over, if any."""

    lam: float
    stage: Stage
    beta: Floats
    loglik: float
    objective: float
    optimality: float
    df: Lazy[float]
    evidence: Evidence
    predictive: Lazy[Gaussian | None] = NO_GAUSSIAN

    @property
    def is_selected(self) -> bool:
        """Whether a penalty chose its groups."""
        return self.lam > 0

    @property
    def is_shrunk(self) -> bool:
        """Whether a penalty still acts on it, so that it has no standard errors."""
        return self.lam > 0 and self.stage == "optimum"
