"""A design's comparisons as units to resample, and their way back to row weights."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints, sum_by
from ..design.design import Design
from .folds import Cells


@dataclass(frozen=True, eq=False)
class Resample:
    """Cells whose rows are those of the design's problem, through `row_of`."""

    design: Design
    cells: Cells
    row_of: Ints
    importance: Floats

    @classmethod
    def of(cls, design: Design, labels: Ints | None = None) -> "Resample":
        """The full data, with the user's own fold for each comparison if `labels` are given."""
        data, rows = design.data, design.problem.rows
        importance = data.importance(design.spec.half_life)
        if importance is None and data.subject is None and labels is None:
            # Identical comparisons are interchangeable, so their merged counts will do.
            cells = Cells.whole(len(rows.weight), rows.weight, None)
            return cls(design, cells, cells.row, np.ones(len(rows.weight)))
        cells = Cells.whole(len(data), data.count, data.subject)
        cells = cells if labels is None else replace(cells, fold=labels)
        importance = np.ones(len(data)) if importance is None else importance
        return cls(design, cells, design.row_of, importance)

    def dealt(self, n_folds: int, rng: np.random.Generator) -> "Resample":
        """In random folds."""
        return replace(self, cells=self.cells.dealt(n_folds, rng))

    def redrawn(self, rng: np.random.Generator) -> "Resample":
        """A bootstrap draw."""
        return replace(self, cells=self.cells.redrawn(rng))

    def weight(self, kept: Bools | bool = True) -> Floats:
        """The weight of each row of the problem, from the kept cells."""
        row, count = self.cells.row, self.cells.count * kept
        n_rows = len(self.design.problem.rows.weight)
        return sum_by(self.row_of[row], count * self.importance[row], n_rows)
