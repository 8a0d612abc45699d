"""Dealing comparisons into folds, and drawing them with replacement.

Whole groups, such as subjects, stay together. Without any the unit is one comparison, so a row's
count is spread over the folds and redrawn.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..arrays import Bools, Floats, Ints, by_first_appearance, combined
from ..errors import DataError, Message, Option, check_number


@dataclass(frozen=True, eq=False)
class Cells:
    """``count[c]`` comparisons of row ``row[c]``, which lie in fold ``fold[c]``."""

    row: Ints
    count: Floats
    groupings: tuple[Ints, ...]  # each numbered from 0 without gaps
    fold: Ints
    parts: tuple[Ints, ...] = ()  # with several groupings, each one's own split into folds
    is_redrawn: bool = False

    @classmethod
    def whole(cls, n_rows: int, count: Floats | None, groupings: tuple[Ints, ...] = ()) -> "Cells":
        """Every row as one cell, all in one fold."""
        count = np.ones(n_rows) if count is None else count
        groupings = _outermost([by_first_appearance(group) for group in groupings])
        return cls(np.arange(n_rows), count, groupings, np.zeros(n_rows, np.int64))

    @property
    def n_units(self) -> int:
        """The number of independent comparisons, or of groups where there are fewest."""
        return int(min((group.max() + 1 for group in self.groupings), default=self.count.sum()))

    def require_units(self, purpose: str) -> None:
        """Refuse to resample a single unit."""
        if self.n_units < 2:
            subjects = Message("subjects; for one, leave out ", Option("subject"))
            unit = subjects if self.groupings else "comparisons"
            raise DataError(f"{purpose} needs at least two ", unit)

    def in_random_folds(self, n_folds: int, rng: np.random.Generator) -> Self:
        """The same comparisons in random folds. There are no more folds than units.

        Several groupings are each split into parts, and a fold is one combination of those.
        """
        check_number("folds", n_folds, 2, whole=True)
        self.require_units("cross-validation")
        if len(self.groupings) > 1:
            n_parts = math.ceil(n_folds ** (1 / len(self.groupings)) - 1e-9)
            parts = tuple((rng.permutation(g.max() + 1) % n_parts)[g] for g in self.groupings)
            return replace(self, fold=combined(parts), parts=parts)
        n_folds = min(n_folds, self.n_units)
        if self.groupings or self.count.max() == 1:
            unit = self.groupings[0] if self.groupings else np.cumsum(self.count > 0) - 1
            return replace(self, fold=(rng.permutation(self.n_units) % n_folds)[unit])
        left, cells = self.count.astype(np.int64), []
        for fold in range(n_folds):
            if self.n_units < 10**9:  # the most that numpy draws from without replacement
                taken = rng.multivariate_hypergeometric(left, left.sum() // (n_folds - fold))
            else:
                taken = rng.binomial(left, 1 / (n_folds - fold))
            left, cell = left - taken, np.flatnonzero(taken)
            cells.append((self.row[cell], taken[cell].astype(float), np.full(len(cell), fold)))
        row, count, folds = map(np.concatenate, zip(*cells, strict=True))
        return replace(self, row=row, count=count, fold=folds)

    def redrawn(self, rng: np.random.Generator, damping: float = 1.0) -> Self:
        """A bootstrap draw. Copies of a comparison or group stay in its fold.

        Each grouping is redrawn on its own (Owen 2007), and `damping` shrinks the change in counts.
        """
        if not self.groupings:
            n = self.n_units
            return replace(self, count=1.0 * rng.multinomial(n, self.count / n), is_redrawn=True)
        times = np.ones(len(self.count))
        for group in self.groupings:
            n = int(group.max()) + 1
            times *= np.bincount(rng.integers(n, size=n), minlength=n)[group]
        return replace(self, count=self.count * (1 + damping * (times - 1)), is_redrawn=True)

    def training(self, fold: int) -> Bools:
        """The cells to train on while a fold is held out. They share no group with it."""
        member = np.argmax(self.fold == fold)
        return np.all([part != part[member] for part in self.parts or [self.fold]], axis=0)

    def folds(self) -> list[int]:
        """The folds that hold any comparison, and leave some to train on."""
        folds = np.flatnonzero(np.bincount(self.fold, self.count)).tolist()
        if self.parts:
            return [fold for fold in folds if self.count[self.training(fold)].any()]
        return folds


def _outermost(groupings: list[Ints]) -> tuple[Ints, ...]:
    """Without the groupings that lie within another, as judges do within villages."""
    varying = [group for group in groupings if group.any()] or groupings
    kept: list[Ints] = []
    for group in sorted(varying, key=np.max):
        if not any(combined([group, outer]).max() == group.max() for outer in kept):
            kept.append(group)
    return tuple(kept)
