"""A design's comparisons as units to resample, and their way back to row weights."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Bools, Floats, Ints, by_first_appearance, combined, sum_by
from ..data import row_counts
from ..design.design import Design
from ..inference.sandwich import Units
from .folds import Cells


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample(Cells):
    """Cells of comparisons, whose rows in the design's problem `row_of` gives, or of contests."""

    design: Design
    row_of: Ints
    importance: Floats | None = None
    contest: Ints | None = None  # that of each row of the problem, if a cell's row is a contest

    @classmethod
    def of(cls, design: Design, labels: Ints | None = None) -> "Sample":
        """The full data, with the user's own fold for each row in use if `labels` are given."""
        data, importance = design.usable.data, design.usable.importance
        if importance is None and data.subject is None and labels is None and not data.contests:
            # Identical comparisons are interchangeable, so their merged counts will do.
            cells = Cells.whole(len(design.problem.weight), design.problem.weight)
            return cls(**vars(cells), design=design, row_of=cells.row)
        rows = data.contests.leading if data.contests else slice(None)
        count = row_counts(data)[rows]
        cells = Cells.whole(len(count), count, tuple(group[rows] for group in _independent(design)))
        return cls(
            **vars(cells if labels is None else replace(cells, fold=labels[rows])),
            design=design,
            row_of=cells.row if data.contests else design.row_of,
            importance=None if importance is None else importance[rows],
            contest=data.contests.contest[design.source] if data.contests else None,
        )

    def total(self, kept: Bools | bool = True) -> float:
        """The weight of the kept cells."""
        return float(self._of_cells(kept).sum())

    def _of_cells(self, kept: Bools | bool) -> Floats:
        weight = self.count * kept
        return weight if self.importance is None else weight * self.importance[self.row]

    def weight(self, kept: Bools | bool = True) -> Floats:
        """The weight of each row of the problem, from the kept cells."""
        row, n_rows = self.row_of[self.row], len(self.design.problem.weight)
        weight = sum_by(row, self._of_cells(kept), n_rows)
        return weight if self.contest is None else weight[self.contest]

    def units(self, of_all: Units) -> Units:
        """The units behind those rows of the problem that have any weight, given all the data's."""
        are_all_kept = len(_independent(self.design)) == len(self.design.usable.data.groupings)
        if are_all_kept and not self.is_redrawn:
            return of_all
        has_weight, pairs = self.weight() > 0, of_all.pairs
        if self.contest is None:
            drawn: Ints = np.flatnonzero(self.count)
            row, count = self.row[drawn], self.count[drawn]
            position = (np.cumsum(has_weight) - 1)[self.row_of[row]]
        else:  # only cells without a group are ever split
            row = drawn = self.contest[has_weight]
            count, position = sum_by(self.row, self.count)[row], np.arange(len(row))
        return Units(
            position,
            count,
            None if self.importance is None else self.importance[row],
            tuple(group[drawn] for group in self.groupings),
            pairs._replace(sign=pairs.sign[:, has_weight]) if pairs else None,
        )


def _independent(design: Design) -> tuple[Ints, ...]:
    """The groupings but for judges whose habits are fused, as only their own rows test those."""
    data, blocks = design.usable.data, design.encoding.blocks
    fused = [b.scaling for b in blocks if b.term.is_scale and b.has_fused_values and b.scaling]
    judges = [by_first_appearance(data.covariates[s.covariate].first.astype(int)) for s in fused]
    return tuple(
        group
        for group in data.groupings
        if not any(combined([judge, group]).max() == judge.max() for judge in judges)
    )
