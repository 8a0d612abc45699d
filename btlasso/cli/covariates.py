"""The covariates that the effects name, and the tables of items and subjects that hold some."""

import math
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd

from ..data import Comparisons, name_key
from ..errors import DataError, Option, listing, suggestion
from ..io import Sheet, Table, read_sheet
from .flags import Flags, UsageError
from .parser.values import number_or_text

Effects = dict[str, tuple[Any, ...]]  # each covariate's columns

HABITS = ("order_effect", "tie_effect", "discrimination")  # these may share a covariate
_FOR_MAIN_FILES = ("header", "delimiter", "quotes")
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


class Covariates:
    """What the flags ask to read from the files themselves, and to join from other tables."""

    def __init__(self, flags: Flags) -> None:
        sided = flags.entries("item_effect", "global_effect")
        personal = flags.entries("subject_effect", "order_effect")
        judges = list(flags.given("judges").values())
        scales = [*flags.entries(*HABITS[1:]), *((judge, (judge,)) for judge in judges)]
        personal += [effect for effect in dict.fromkeys(scales) if effect not in personal]
        names = [name for name, _ in (*sided, *personal)]
        if twice := [name for name in names if names.count(name) > 1]:
            raise UsageError(
                f"two effects are named {twice[0]!r}; drop one, or rename it as NAME=COL"
            )
        self._labelled = flags.entries("categorical")
        if stray := [name for name in self._labelled if name not in names]:
            hint = suggestion(stray[0], names)
            raise UsageError(f"--categorical names no effect {stray[0]!r}; {hint}")
        self._labelled += judges
        self._sided, self._personal = dict(sided), dict(personal)
        for name, parts in flags.given("proxy", "through").values():
            if parts != (name,) or name not in self._sided:  # a plain name may be an effect's
                self._sided[name] = parts
        for grouping in flags.subject or ():  # its numbers are ids
            key = [name_key(grouping)]
            self._labelled += [n for n, c in self._personal.items() if [*map(name_key, c)] == key]
        self._item_table = _side_table(flags, "item", self._sided, self._labelled)
        self._subject_table = _side_table(flags, "subject", self._personal, self._labelled)
        self.in_files: Effects = self._sided | self._personal

    def options(self, table: Table, by_side: bool = False) -> dict[str, Any]:
        """The options that read them. `by_side` is for a table with a row for each side."""
        if not self.in_files:
            return {}
        sided = {name: _with_number(parts, table) for name, parts in self._sided.items()}
        labelled = {"categorical": [name for name in self._labelled if name in self.in_files]}
        if by_side:
            return {"covariates": sided, "subject_covariates": self._personal, **labelled}
        return {"covariates": sided | self._personal, **labelled}

    def columns(self, table: Table) -> list[str]:
        """Their columns, without the numbers that stand for one in this table."""
        sides = (_with_number(parts, table) for parts in self.in_files.values())
        return [part for parts in sides for part in parts if isinstance(part, str)]

    def joined(self, data: Comparisons) -> Comparisons:
        """The data with the covariates of the other tables."""
        if self._item_table:
            data = data.with_item_covariates(**self._item_table)
        return data.with_subject_covariates(**self._subject_table) if self._subject_table else data


def _with_number(parts: tuple[str, ...], table: Table) -> tuple[str | float, ...]:
    """In ``Length=difference,0`` the 0 is a number, unless the table has a column of that name."""
    values = [part if part in table else number_or_text(part) for part in parts]
    numbers = [value for value in values if isinstance(value, float) and math.isfinite(value)]
    return tuple(values) if (len(parts), len(numbers)) == (2, 1) else parts


def _side_table(flags: Flags, kind: str, effects: Effects, labelled: list[str]) -> dict[str, Any]:
    """How to join the table of items or subjects. The effects that it supplies leave `effects`."""
    file = vars(flags).get(f"{kind}_table")
    if file is None:
        flags.refuse([f"{kind}_key", f"{kind}_sheet"], f"without --{kind}-table")
        return {}
    sheet = _read_side_table(flags, kind, file)
    frame = sheet.frame
    key = getattr(flags, f"{kind}_key") or _first_column(frame)
    columns = {(name_key(column),) for column in frame}
    found = [name for name, parts in effects.items() if tuple(map(name_key, parts)) in columns]
    if not found:
        offered = [name for name in frame if key is None or name_key(name) != name_key(key)]
        wanted = get_close_matches(next(iter(effects), ""), map(str, offered), 1) or offered[:1]
        # Free abilities leave nothing for a trait of the items to explain.
        uses = Option("global_effect" if kind == "item" else "subject_effect", wanted or ...)
        raise UsageError(
            f"no effect uses {file}, which offers {listing(map(repr, offered))}; add one, as with ",
            uses,
            " --abilities pooled" if kind == "item" and flags.abilities in (None, "free") else "",
        )
    return {
        "frame": sheet,
        "key": key,
        "covariates": {name: effects.pop(name) for name in found},
        "categorical": [name for name in labelled if name in found],
    }


def _read_side_table(flags: Flags, kind: str, file: Path) -> Sheet:
    """Most flags of a format describe the main files, so they are no remedy for this one."""
    options = flags.given("dayfirst", "decimal") | {"sheet": getattr(flags, f"{kind}_sheet")}
    if file.suffix.lower() in _TEXT_SUFFIXES:
        options |= flags.given("encoding")
    try:
        return read_sheet(file, **options)
    except DataError as error:
        named = {part.name for part in error.message.parts if isinstance(part, Option)}
        cause = error.message.partition("; ")[0]
        if "sheet" in named and options["sheet"] is None:
            raise UsageError(f"{cause}; name the right one with --{kind}-sheet") from None
        if "sheet" in named:
            raise UsageError(f"{file} has no sheets; leave out --{kind}-sheet") from None
        if named.intersection(_FOR_MAIN_FILES):
            remedy = "save that table as a plain CSV file with a header"
            raise UsageError(f"{cause}; {remedy}") from None
        raise


def _first_column(frame: pd.DataFrame) -> Any:
    """A saved index of names comes before the columns. Without a name of its own, it is None."""
    is_numbering = frame.index.name is None and frame.index.dtype.kind in "iu"
    return frame.columns[0] if is_numbering else frame.index.name
