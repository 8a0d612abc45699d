"""From files and column flags to `Comparisons`."""

import re
from pathlib import Path
from typing import Any

import btlasso as bt

from ..data import Comparisons, concat, is_football_data, name_key
from ..data.combining import join_seasons
from ..data.fields import DRAW_COLUMNS
from ..data.layouts.football import football_columns
from ..data.layouts.matches import ARENA_MODELS
from ..data.repeats import check_repeats
from ..data.standings import in_competition
from ..errors import DataError, listing, suggestion
from ..io import Sheet, Table, blaming, read_sheet
from ..io.formats import ARENA_COUNTS
from . import layouts
from .covariates import Covariates
from .files import chosen_fit
from .flags import Flags, UsageError
from .where import RowFilter

_FILE_FORMAT = ("header", "delimiter", "dayfirst", "decimal", "encoding", "sheet", "quotes")

Options = dict[str, Any]


def read_file(flags: Flags, file: Path, **options: Any) -> Sheet:
    """A table in the format that the flags describe."""
    return read_sheet(file, **flags.given(*_FILE_FORMAT), **options)


def read_fixtures(flags: Flags, file: Path) -> Sheet:
    """A table of fixtures. Only a football file may have cells past its header."""
    sheet = read_file(flags, file, allow_overflow=True)
    frame, lines = sheet if is_football_data(sheet.frame) else read_file(flags, file)
    if lines is None:  # the commands count rows from 0, whatever index the file has saved
        named = [name for name in frame.index.names if name is not None and name not in frame]
        frame = frame.reset_index(named).reset_index(drop=True)
    return Sheet(frame, lines)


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
        flags, sheet = self.flags, None
        if self.layout is None:
            self.layout, sheet = self._recognise(file)
        layout, options = self.layout, layouts.layout_options(flags, self.layout)
        if layout == "r":
            flags.refuse([*_FILE_FORMAT, "categorical", "where"], "with a response from R")
            if any(parts != (name,) for name, parts in self.covariates.in_files.items()):
                raise UsageError("the covariates of an R file have their names; give those alone")
            return Comparisons.from_r(file, **options)
        if layout == "football-data":
            sheet, options = self._open_football(file, options)
        else:
            sheet, options = self._open(file, layout, options, sheet)
        with blaming(file):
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

    def _recognise(self, file: Path) -> tuple[str, Sheet | None]:
        """The layout that a file shows, and an arena's columns, so that they are read only once."""
        keys = self._keys("arena", self.flags.given(*layouts.options_of("arena")))
        header, sheet = [], None

        def is_wanted(name: str) -> bool:
            header.append(name)
            return name_key(name) in keys

        try:
            sheet = read_file(self.flags, file, columns=is_wanted)
        except DataError:  # some football files have cells past their header, which do no harm
            if layouts.shown_layout(header) != "football-data":
                raise
        if layout := layouts.shown_layout(header):
            return layout, sheet
        raise UsageError(
            f"say what the columns {listing(map(repr, header))} hold, as in --first COL --second "
            "COL --scores COL COL, or --winner COL --loser COL, or --layout matrix "
            f"(btlasso {self.flags.command} --help lists the layouts)"
        )

    def _columns(self, layout: str, options: Options, table: Table | None = None) -> list[str]:
        """The columns that the layout, the covariates and the conditions name."""
        own = layouts.named_columns(layout, options)
        return [*own, *self.covariates.columns(table), *self.rows.columns]

    def _keys(self, layout: str, options: Options) -> set[str]:
        """The keys of all columns that the flags may mean. ``A+B`` may be one column or two."""
        words = [*self._columns(layout, options), *DRAW_COLUMNS]
        if layout == "arena":
            words += [*ARENA_MODELS, "winner", *ARENA_COUNTS]
        return {name_key(p) for w in words for p in (w, *w.split(","), *re.split("[,+]", w))}

    def _open(
        self, file: Path, layout: str, options: Options, sheet: Sheet | None
    ) -> tuple[Sheet, Options]:
        """A file and its constructor's options. To save memory, only named columns are read."""
        has_patterns = any("{" in column for column in self.covariates.columns())
        needs_all = layout in ("matrix", "wide", *layouts.CONTESTS) or has_patterns
        keys = self._keys(layout, options)
        if sheet is None:
            wanted = None if needs_all else lambda name: name_key(name) in keys
            sheet = read_file(self.flags, file, columns=wanted)
        with blaming(file):
            table = Table(sheet)
        options = layouts.interpreted(options, table)
        needed = [] if needs_all else self._columns(layout, options, table)
        if not all(column in table for column in needed):
            # Asked for by name, a column that is not there gets the closest of all the file's.
            sheet = read_file(self.flags, file, columns=needed)
        if "time" in options or not self.rows.columns:  # otherwise it is for the dates of --where
            options |= self.flags.given("dayfirst")
        if "contest" in options and "item" not in table and self.covariates.in_files:
            options.setdefault("item", None)  # profiles, which have only traits
        by_side = layout in ("sides", "ratings", *layouts.CONTESTS)
        return sheet, options | self.covariates.options(table, by_side)

    def _open_football(self, file: Path, options: Options) -> tuple[Sheet, Options]:
        """A football-data.co.uk file, which has known columns and statistics such as Shots."""
        sheet = read_file(self.flags, file, allow_overflow=True)
        with blaming(file):
            table = Table(sheet)
            columns = football_columns(table, options.pop("bookmaker", None), self.flags.dayfirst)
        options.pop("competition", None)  # it is chosen once the files are joined
        statistics = columns["covariates"]
        columns |= options | self.covariates.options(table)
        covariates = columns["covariates"] = statistics | columns["covariates"]
        for name, parts in covariates.items():
            if parts == (name,) and name in statistics:
                covariates[name] = statistics[name]
            elif parts == (name,) and name not in table:
                hint = suggestion(name, [*statistics, *table.names])
                raise DataError(f"{file} has no statistic or column {name!r}; {hint}")
        if "time" in columns:
            columns["dayfirst"] = self.flags.dayfirst is not False
        return sheet, columns
