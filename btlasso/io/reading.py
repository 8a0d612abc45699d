"""Tables from files of any supported format."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, get_args

import pandas as pd

from ..choices import Decimal, Quotes
from ..errors import DataError, Option, check_choice
from ..files import FilePath
from .cells import plain_frame, retyped, typed_frame
from .delimited import read_delimited
from .formats import format_of, read_bytes, read_typed
from .grid import Choice
from .origin import Format, file_option
from .preflib import read_preflib
from .workbooks import read_workbook

# The formats that each option applies to.
_KINDS_WITH = {
    "header": ("delimited", "workbook"),
    "sheet": ("workbook", "R"),
    "encoding": ("delimited", "PrefLib"),
    **dict.fromkeys(["delimiter", "quotes"], ("delimited",)),
}


class Sheet(NamedTuple):
    """A file's table, or some of its rows, with the line of each label in the frame's index.

    To save memory, its text is categorical and its whole numbers are narrow. A format with types
    of its own, such as Parquet, keeps those and has no `lines`.
    """

    frame: pd.DataFrame
    lines: pd.Index | None


def read_table(
    path: FilePath,
    *,
    header: bool = True,
    delimiter: str | None = None,
    columns: Iterable[Hashable] | Callable[[str], bool] | None = None,
    dayfirst: bool | None = None,
    decimal: Decimal | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    quotes: Quotes | None = None,
) -> pd.DataFrame:
    """Read a file, as people save it, into a frame of numbers, dates and clean text.

    Titles above the header, empty rows and stray spaces are left out. ``NA`` is missing among
    numbers and stays a name among names. Dates that do not show whether the day or the month
    comes first stay text, and are refused if they are used as `time`.

    Parameters
    ----------
    path
        Delimited text, a workbook, Parquet, Feather, JSON, JSON Lines, PrefLib's orders, or an R
        file that holds a data frame. It may be compressed with gzip. ``"-"`` is standard input.
    header
        False if the first row is data. The columns are then named ``"1"``, ``"2"`` and so on.
    delimiter
        The character between cells, in place of the detected one. A space stands for any number.
    columns
        The columns to read, or a function that tells them by their name. By default all.
    dayfirst
        Whether 01/02/2019 is in February, for a file that does not show it.
    decimal
        The decimal mark, for a file that does not show it.
    encoding
        The encoding of a text file, in place of the detected one.
    sheet
        The sheet of a workbook, in place of the first visible table, or the data frame of an R
        file that holds several.
    quotes
        How a text file writes a quote inside a cell: doubled as usual, after a backslash as R's
        ``write.table`` does, or with "none" as it is, since no cell has quotes around it.

    Returns
    -------
    pandas.DataFrame
        The data rows, counted from 0.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "games.csv")
    ...     _ = path.write_text("Spring\\n\\nwinner;loser;lead\\nAsh;Elm;1,5\\n")
    ...     read_table(path)
      winner loser  lead
    0    Ash   Elm   1.5
    """
    form = Format(header, delimiter, dayfirst, decimal, encoding, sheet, quotes)
    wanted: Any = [columns] if isinstance(columns, str) else columns
    if callable(columns):
        wanted = partial(filter, columns)
    frame, lines = read_sheet(path, wanted, **form._asdict())
    return frame if lines is None else plain_frame(frame)


def read_sheet(path: FilePath, columns: Choice = None, **options: Any) -> Sheet:
    """As `read_table`, with line numbers. The `options` are those of a `Format`."""
    form = Format(**options)
    check_choice("header", form.header, (True, False))
    check_choice("decimal", form.decimal, (None, *get_args(Decimal)))
    check_choice("dayfirst", form.dayfirst, (None, True, False))
    check_choice("quotes", form.quotes, (None, *get_args(Quotes)))
    with reading(path):
        raw = read_bytes(path)
        kind = format_of(Path(path), raw)
        for name, kinds in _KINDS_WITH.items():
            if kind not in kinds and (value := getattr(form, name)) != getattr(Format(), name):
                raise DataError(f"it is a {kind} file, so leave out ", Option(name, value))
        if kind == "delimited":
            grid = read_delimited(raw, form, columns)
        elif kind == "workbook":
            grid = read_workbook(raw, form.header, form.sheet, columns)
        elif kind == "PrefLib":
            return Sheet(read_preflib(raw, form.encoding), None)
        else:
            frame = read_typed(raw, kind, form.sheet, columns)
            if form.dayfirst is not None or form.decimal is not None:
                frame = retyped(frame, form.dayfirst, form.decimal)
            return Sheet(frame, None)
        del raw
        return Sheet(typed_frame(grid, form.dayfirst, form.decimal), grid.lines)


@contextmanager
def reading(path: FilePath) -> Iterator[None]:
    """Turn what the readers of the formats raise into an error that names the file."""
    with blaming(path, "cannot read "):
        try:
            yield
        except OSError as error:
            raise DataError(str(error.strerror or error)) from None
        except UnicodeError as error:
            raise DataError(f"{error}; save it as UTF-8 or use ", file_option("encoding")) from None
        except (ValueError, LookupError, NotImplementedError, RecursionError) as error:
            raise DataError(error.message if isinstance(error, DataError) else str(error)) from None


@contextmanager
def blaming(path: FilePath, start: str = "") -> Iterator[None]:
    """Name the file in any error about its contents."""
    try:
        yield
    except DataError as error:
        name = "standard input" if str(path) == "-" else path
        raise DataError(f"{start}{name}: ", error.message) from None
