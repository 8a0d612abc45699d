"""From files and column flags to `Comparisons`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import btlasso as bt

from ..data import Comparisons, concat
from ..data.combining import join_seasons
from ..data.fields import DRAW_COLUMNS
from ..data.layouts.football import football_columns
from ..data.repeats import check_repeats
from ..data.standings import in_competition
from ..errors import DataError, listing, suggestion
from ..io import Sheet, Table, blaming, read_sheet
from ..io.grid import IfPresent
from ..io.publishers import ARENA_COLUMNS, publisher
from . import layouts
from .covariates import Covariates
from .files import chosen_fit
from .flags import Flags, UsageError
from .where import RowFilter

_FILE_FORMAT = ("header", "delimiter", "dayfirst", "decimal", "encoding", "sheet", "quotes")

Options = dict[str, Any]


def read_fixtures(flags: Flags, file: Path) -> Sheet:
    """A table whose rows count from 0, whatever index its file has saved."""
    frame, lines = read_sheet(file, **flags.given(*_FILE_FORMAT))
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return Sheet(frame.reset_index(named).reset_index(drop=True), lines)


def load_model(file: Path, method: str = "predict") -> Any:
    """The saved fit, or that which cross-validation chose, if it has this method."""
    result = bt.load(file)
    if not hasattr(model := chosen_fit(result), method):
        raise UsageError(
            f"{file} holds a {type(result).__name__}, which is not one fitted model; "
            "use the model.json that btlasso fit writes"
        )
    return model


def read_data(flags: Flags) -> tuple[Comparisons, list[str]]:
    """All the files as one set of comparisons with its covariates, and notes on the rows taken."""
    if len({file.resolve() for file in flags.files}) < len(flags.files):
        raise UsageError("a file is named twice, so its rows would count twice; name it once")
    reader = _Reader(flags)
    parts = [part for file in flags.files if (part := reader.read(file)) is not None]
    notes = reader.rows.finish()
    data = reader.join(parts)
    if flags.competition is not None:
        data = in_competition(data, flags.competition)
    return reader.covariates.joined(data), notes


class _Reader:
    """Reads the files one by one. Where the flags imply no layout, the first file shows it."""

    def __init__(self, flags: Flags) -> None:
        self.flags, self.layout = flags, layouts.implied_layout(flags)
        self.covariates, self.rows = Covariates(flags), RowFilter(flags.where or [])

    def read(self, file: Path) -> Comparisons | None:
        """The comparisons of one file, or None if ``--where`` leaves none of its rows."""
        flags = self.flags
        if self.layout == "r":
            options = layouts.layout_options(flags, "r")
            flags.refuse([*_FILE_FORMAT, "categorical", "where"], "with a response from R")
            if any(parts != (name,) for name, parts in self.covariates.in_files.items()):
                raise UsageError("the covariates of an R file have their names; give those alone")
            return Comparisons.from_r(file, **options)
        sheet = read_sheet(file, self._needed, **flags.given(*_FILE_FORMAT))
        with blaming(file):
            table = Table(sheet)
            layout, options = self._layout(table)
            if layout == "football-data":
                options = self._for_football(table, options)
            else:
                options = self._with_covariates(table, options)
            chosen = self.rows.apply(sheet, options.get("dayfirst", flags.dayfirst))
            return None if chosen is None else layouts.constructor(layout)(chosen, **options)

    def join(self, parts: list[Comparisons]) -> Comparisons:
        """The files as one. A copy among them is refused, as it is within a file."""
        may_repeat = self.layout in ("matrix", "wide", "ratings", "r", *layouts.CONTESTS)
        if may_repeat or self.flags.allow_repeats or len(parts) == 1:
            return concat(parts)
        data = join_seasons(parts) if self.layout == "football-data" else concat(parts)
        check_repeats(data)
        return data

    def _layout(self, table: Table) -> tuple[str, Options]:
        """The layout, and the options that the flags give it for a table with these columns."""
        self.layout = self.layout or publisher(table.names)
        if self.layout is None:
            raise UsageError(
                f"say what the columns {listing(map(repr, table.names))} hold, as in --first COL "
                "--second COL --scores COL COL, or --winner COL --loser COL, or --layout matrix "
                f"(btlasso {self.flags.command} --help lists the layouts)"
            )
        options = layouts.layout_options(self.flags, self.layout)
        return self.layout, layouts.interpreted(options, table)

    def _needed(self, header: Sequence[str]) -> list[str] | None:
        """To save memory, the columns that the flags name, unless the layout may use any."""
        table = Table({name: [0] for name in header})
        layout, options = self._layout(table)
        effects = self.covariates.columns(table)
        has_patterns = any("{" in column for column in effects)
        if layout in ("matrix", "wide", "football-data", *layouts.CONTESTS) or has_patterns:
            return None
        usual = (*DRAW_COLUMNS, *ARENA_COLUMNS) if layout == "arena" else DRAW_COLUMNS
        own = layouts.named_columns(layout, options)
        return [*own, *effects, *self.rows.columns, *map(IfPresent, usual)]

    def _with_covariates(self, table: Table, options: Options) -> Options:
        if "time" in options or not self.rows.columns:  # otherwise it is for the dates of --where
            options |= self.flags.given("dayfirst")
        if "contest" in options and "item" not in table and self.covariates.in_files:
            options.setdefault("item", None)  # profiles, which have only traits
        by_side = self.layout in ("sides", "ratings", *layouts.CONTESTS)
        return options | self.covariates.options(table, by_side)

    def _for_football(self, table: Table, options: Options) -> Options:
        """A football-data.co.uk file has known columns, and statistics such as Shots."""
        options.pop("competition", None)  # it is chosen once the files are joined
        columns = football_columns(table, options.pop("bookmaker", None), self.flags.dayfirst)
        statistics = columns["covariates"]
        columns |= options | self.covariates.options(table)
        covariates = columns["covariates"] = statistics | columns["covariates"]
        for name, parts in covariates.items():
            if parts == (name,) and name in statistics:
                covariates[name] = statistics[name]
            elif parts == (name,) and name not in table:
                hint = suggestion(name, [*statistics, *table.names])
                raise DataError(f"it has no statistic or column {name!r}; {hint}")
        if "time" in columns:
            columns["dayfirst"] = self.flags.dayfirst is not False
        return columns
