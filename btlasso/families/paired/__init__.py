"""What the families of ordered outcomes share."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ...arrays import Floats, Ints
from ...choices import Link, Metric
from ...compiling import inner
from ...errors import ModelError, Option
from ..base import Derivatives, Family
from ..likelihood import BATCH, N_KNOWN, ROW_SIZE, Likelihood, Row, Shared, fill_rows


@dataclass(frozen=True)
class PairedFamily(Family):
    """A family whose predictors are η and then up to two signed thresholds, a and b.

    ``observed[:, 0]`` is the family's own level, with 0 the best for the first item. Unless a
    family says otherwise, its levels are win, draw and loss.
    """

    n_levels: int  # of the data
    link: Link = "logit"

    Compiled: ClassVar[type[Likelihood]]
    has_kernels = True
    metrics: ClassVar[tuple[Metric, ...]] = ("rps", "deviance")

    def __init_subclass__(cls) -> None:
        # numba tells named tuples apart by their class's name, and pickles them by its path.
        place = {"__module__": cls.__module__, "__qualname__": f"{cls.__qualname__}.Compiled"}
        cls.Compiled = type(f"Compiled{cls.__name__}", (Likelihood,), {"family": cls, **place})

    @cached_property
    def compiled(self) -> Likelihood:
        """The family as kernels take it."""
        return self.Compiled(*self._thresholds_by_level(), self.link == "probit")

    def _thresholds_by_level(self) -> tuple[Ints, Floats]:
        """`Likelihood.slot` and `.sign`. Here a and b are the first two thresholds, if any."""
        sign = np.tile(np.arange(2) < self.n_thresholds, (3, 1))
        return sign * np.arange(2, dtype=np.int64), sign.astype(float)

    @staticmethod
    @inner
    def level(is_probit: bool, level: int, n_levels: int, a: float, b: float) -> Shared:
        """A kernel: what all the rows of a level have in common. Here that is a and b."""
        return a, b, 0.0, 0.0

    @staticmethod
    @abstractmethod
    def row(is_probit: bool, level: int, shared: Shared, eta: float) -> Row:
        """A kernel: one row's loss and derivatives."""

    @staticmethod
    def convex_losses(level: int, n_levels: int, eta: Any, a: Any, b: Any) -> Any:
        """The losses of one level's rows under the logit link, as an expression of cvxpy."""
        raise ModelError("cvxpy has no form for this family; pass ", Option("solver", "newton"))

    @abstractmethod
    def start(self, level: Ints, weight: Floats) -> tuple[Floats, Ints]:
        """Starting thresholds, and their ties as in `ties.py`, from the use of each level."""

    @abstractmethod
    def probabilities(self, thresholds: Floats, eta: Floats) -> Floats:
        """The probability of each of `levels`, along a new last axis.

        `thresholds` has shape (..., n_thresholds) and broadcasts against `eta`.
        """

    def widened(self, thresholds: Floats, habit: Floats) -> tuple[Floats, Floats, Floats]:
        """The thresholds under a tie habit, and their slopes in the thresholds and in the habit."""
        factor = np.exp(habit)
        return thresholds * factor, factor, thresholds * factor

    def result_moments(self, thresholds: Floats, eta: Floats) -> tuple[Floats, Floats]:
        """The result runs from 1 for the best level in even steps to 0 for the worst."""
        chances = self.probabilities(thresholds, eta[:, 0])
        points = np.linspace(1, 0, chances.shape[1])
        mean = chances @ points
        return mean, (chances * (points - mean[:, None]) ** 2).sum(axis=1)

    def draw_results(
        self, thresholds: Floats, eta: Floats, rng: np.random.Generator
    ) -> tuple[Ints, None]:
        win, _, loss = as_outcomes(self.probabilities(thresholds, eta[..., 0]))
        luck = rng.random(win.shape)
        return (luck < win).astype(int) - (luck > 1 - loss), None

    def levels(self, data_levels: tuple[str, ...]) -> tuple[str, ...]:
        """The levels that the family predicts, under the data's names where none are merged."""
        merged = ("win", "loss") if self.splits_draws else ("win", "draw", "loss")
        return data_levels if len(data_levels) == len(merged) else merged

    def merge_levels(self, outcome: Ints, n_levels: int) -> Ints:
        """The family's own level for each outcome."""
        return (1 + np.sign(2 * np.arange(n_levels) - (n_levels - 1)))[outcome]

    def starting_thresholds(self, observed: Floats, weight: Floats) -> tuple[Floats, Ints]:
        return self.start(observed[:, 0].astype(np.intp), weight)

    def threshold_entries(self, observed: Floats) -> tuple[Ints, Floats]:
        table, width, level = self.compiled, self.n_predictors - 1, observed[:, 0].astype(np.intp)
        return table.slot[:, :width].take(level, axis=0), table.sign[:, :width].take(level, axis=0)

    def _fill(self, observed: Floats, eta: Floats, out: Derivatives) -> None:
        known = np.full((len(self.compiled.slot), N_KNOWN), np.nan)
        fill_rows(self.compiled, known, np.empty(BATCH * ROW_SIZE), observed, eta, *out)


def as_outcomes(chances: Floats) -> tuple[Floats, Floats, Floats]:
    """The chances of a win, a draw and a loss, from those of the levels along the last axis."""
    half = chances.shape[-1] // 2
    wins, draws, losses = np.split(chances, [half, -half], axis=-1)
    return wins.sum(axis=-1), draws.sum(axis=-1), losses.sum(axis=-1)


def mirrored_shares(level: Ints, weight: Floats, n_levels: int) -> Floats:
    """Each level's share of the weight, with every comparison also seen from the other side."""
    used = np.bincount(level, weight, n_levels)
    return (used + used[::-1]) / (2 * used.sum())
