"""What a fit remembers of its training columns, so that it can read new rows."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from ..io import Frame, Table
from .covariates import Source
from .layouts.entrants import ContestColumns
from .layouts.sides import Pairing
from .lineups import Lineups, find_lineups, standard_lineups


@dataclass(frozen=True)
class Schema:
    """The names and kinds of the columns that some comparisons were read from. It holds no rows."""

    levels: tuple[str, ...]
    first: Hashable = "first"
    second: Hashable = "second"
    ordered: bool = True
    covariates: Mapping[str, Source] = field(default_factory=dict)
    neutral: Hashable | None = None
    time: Hashable | None = None
    odds: tuple[Hashable, ...] | None = None
    dayfirst: bool | None = None
    pairing: Pairing | None = None  # for data with two rows a match
    lineups: Lineups | None = None  # each side's columns of players, for `first` and `second`
    contests: ContestColumns | None = None  # for rankings and choices

    @property
    def has_names(self) -> bool:
        """Whether the sides are items with names, and not profiles of traits."""
        layout = self.pairing or self.contests
        return layout is None or layout.item is not None

    def keeping(self, covariates: Iterable[str] = ()) -> Self:
        """The schema for a fit, which must not save values from a table that it does not use."""
        return replace(self, covariates={name: self.covariates[name] for name in covariates})

    def finds(self, covariate: str, new: Frame) -> bool:
        """Whether a frame has the column of a covariate with one value a row."""
        return bool(Table(new).first_present(self.covariates[covariate].columns, (covariate,)))

    def lineups_in(self, table: Table) -> Lineups | None:
        """Each side's columns of players in a table of new rows, if its sides are line-ups."""
        if self.lineups and table.first_present(sum(self.lineups, ())):
            return self.lineups
        if sides := table.first_present((self.first, self.second), ("first", "second")):
            return find_lineups(table, *(([side] if self.lineups else side) for side in sides))
        return standard_lineups(table)
