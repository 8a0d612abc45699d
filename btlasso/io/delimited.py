"""CSV and other delimited text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ..errors import DataError, Message, Option
from .grid import SAMPLE_ROWS, Choice, Grid, Head, without_empty
from .names import Coded
from .origin import Format, Origin, file_option

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16")
# With Central European or Mac encodings among these, Western names are garbled: see docs/data.md.
_ENCODINGS = (*_UNICODE, "cp1252", "cp1254", "cp1251", "cp932", "gb18030")
_FIRST_LINES = re.compile(rb"[\r\n]*+(?:[^\r\n]*+[\r\n]*+){%d}" % (2 * SAMPLE_ROWS))
_SAMPLE_CHARACTERS = 10_000  # sniffing slows down sharply on long lines
_MARKS = ",;\t|"
_BLOCK_BYTES = 2**24  # which no row may exceed
_QUOTED = rb'"(?:[^"]++|"")*+'
_QUOTED_CELL = re.compile(rb'(?<![^,;\t| \r\n])%b"?' % _QUOTED)
# Skips a quote within a cell, a quoted cell on one line, and a quoted word at the start of a cell.
_DOUBTFUL_QUOTE = (
    rb'(?:[^"]++|(?<=[^%(mark)b\r\n])"|"(?:[^"\r\n]++|"")*+" *(?![^%(mark)b\r\n])'
    rb'|"[^"\\%(mark)b\r\n]*+"(?!"))*+'
    rb'(?:(?P<opened>%(quoted)b)(?P<closed>" *(?![^%(mark)b\r\n]))?(?=(?P<rest>[^\r\n]*)))?'
)
_TEXT = pa.dictionary(pa.int32(), pa.string())


def read_delimited(raw: bytes, form: Format, wanted: Choice) -> Grid:
    """The cells of the wanted columns."""
    text, origin = as_utf8(raw, form.encoding)
    text = text.replace(b'\\"', b'""') if form.quotes == "backslash" else text
    delimiter = _sniff(text) if form.delimiter is None else _checked(form.delimiter)
    is_quoted = form.quotes != "none" and b'"' in text
    padded_quote = rb'(?<![^%b\r\n]) +"' % re.escape(delimiter.encode())
    if delimiter == " " or (is_quoted and re.search(padded_quote, _masked(text))):
        text = _without_padding(text, delimiter)
    parse = partial(_parse, delimiter=delimiter, is_quoted=is_quoted)
    start = parse(_start(text), 1, None).to_pylist()
    rows = [[cell for cell in row.values() if cell is not None] for row in start]
    head = Head.of(rows, form.header)
    length = max(len(rows[head.top]), len(head.names))
    if _has_row_names(head, text, delimiter):
        head, length = head._replace(names=["", *head.names]), length + 1
    if is_quoted:
        _check_quotes(text, delimiter, length, may_hold_rows=form.quotes is not None)
    chosen = head.choose(wanted)
    beyond = [*range(min(len(head.names), length), length + 3)]
    if {"Div", "FTHG"}.issubset(head.names):  # older football-data.co.uk files have spare cells
        beyond = []
    usual = Counter(len(row) for row in rows[head.top :] if any(row)).most_common(1)[0][0]
    table = parse(text, usual, sorted({*chosen, *beyond}))

    def read(position: int) -> Coded:
        cells = table if position in chosen + beyond else parse(text, usual, [position])
        if cells.schema.get_field_index(str(position)) < 0:  # no row is that long
            return Coded(np.full(len(cells), -1, np.int8), [])
        coded = Coded.of_arrow(cells[str(position)])  # narrower codes save memory
        return Coded(coded.codes.astype(np.min_scalar_type(-2 - len(coded.values))), coded.values)

    if beyond and str(length) in table.column_names:
        _check_overflow(read(length), map(read, beyond), head.start)
    return head.grid(chosen, read, origin, delimiter)


def _check_overflow(next_cell: Coded, beyond: Iterable[Coded], start: int) -> None:
    """Refuse a row that is longer than the header and has a value past the last name."""
    is_long = next_cell.codes >= 0
    is_long[:start] = False
    for column in map(without_empty, beyond):
        if (is_filled := is_long & (column.codes >= 0)).any():
            row = is_filled.argmax()
            raise DataError(
                f"line {row + 1} has more cells than the header has names, such as "
                f"{column.values[column.codes[row]]!r}; put quotes around a cell that holds the "
                "delimiter, give each column a name, or name the delimiter with ",
                file_option("delimiter"),
            )


def as_utf8(raw: bytes, encoding: str | None) -> tuple[bytes, Origin]:
    import chardet

    taken = encoding or chardet.detect(
        raw,
        max_bytes=_SAMPLE_CHARACTERS if raw.isascii() else len(raw),
        include_encodings=_ENCODINGS,
        compat_names=False,
    ).get("encoding")
    is_ready = not encoding and taken in ("ascii", "utf-8")
    if taken is None or b"\0" in (text := raw if is_ready else raw.decode(taken).encode()):
        raise DataError("it is not plain text; save it again as CSV or xlsx")
    return text, Origin(None if encoding or taken in _UNICODE else taken)


def _start(text: bytes) -> bytes:
    return next(_FIRST_LINES.finditer(text))[0]


def _masked(text: bytes) -> bytes:
    """The first lines without the prose in their quotes, which would outweigh the table."""
    return _QUOTED_CELL.sub(b'"text"', _start(text))


def _sniff(text: bytes) -> str:
    lines = [line for line in _masked(text).decode().splitlines() if line.strip()][:SAMPLE_ROWS]
    # Names such as "Lee / Park" look like cells between spaces, so a mark on all lines goes first.
    marks = [mark for mark in _MARKS if all(mark in line for line in lines[:1] + lines[-3:])]
    if len(marks) == 1:
        return marks[0]
    import clevercsv

    sample = "\n".join(lines)[:_SAMPLE_CHARACTERS]
    dialect = clevercsv.Detector().detect(sample, delimiters=marks or _MARKS + " ")
    if not (dialect and dialect.delimiter):
        raise DataError("it shows no delimiter; name it, as in ", file_option("delimiter", ","))
    return dialect.delimiter


def _checked(delimiter: str) -> str:
    mark = {"\\t": "\t", "tab": "\t", "space": " "}.get(delimiter, delimiter)
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
        raise DataError(
            f"the delimiter must be one character, not {delimiter!r}, as in ",
            Option("delimiter", ";"),
        )
    return mark


def _without_padding(text: bytes, delimiter: str) -> bytes:
    """Remove spaces before a quoted cell, or where spaces are the delimiter, all that are spare."""
    if delimiter == " ":
        return re.sub(rb'(%b")|(?<![^\r\n]) +| +(?![^\r\n ])' % _QUOTED, rb"\1", text)
    mark = re.escape(delimiter.encode())
    return re.sub(rb'(?<![^%b\r\n]) *(%b")' % (mark, _QUOTED), rb"\1", text)


def _check_quotes(text: bytes, delimiter: str, length: int, may_hold_rows: bool) -> None:
    """Refuse a quote that would take other cells or rows into its own. Arrow lets that pass."""
    parts = {b"mark": re.escape(delimiter.encode()), b"quoted": _QUOTED}
    # Prose seldom holds tabs, so with those even short lines are rows.
    least_marks, like_rows = (length + 1) // 2 if delimiter == "\t" else length - 1, []
    literal = Message("if quotes are part of the text, use ", file_option("quotes", "none"))
    for cell in re.finditer(_DOUBTFUL_QUOTE % parts, text):
        if cell["opened"] and not cell["closed"]:
            escaped = 'if \\" is a quote, as in R, use ', file_option("quotes", "backslash")
            remedy = Message(*escaped) if b'\\"' in cell["opened"] + b'"' else literal
            raise DataError(f"{_opening(text, cell)} is never closed; close it, or ", remedy)
        if cell["opened"] and not may_hold_rows:
            before = text[text.rfind(b"\n", 0, cell.start("opened")) + 1 : cell.start("opened")]
            lines = filter(None, (before + cell["opened"] + cell["rest"]).splitlines())
            # One cell of prose shows that the file's cells do span lines.
            may_hold_rows = any(line.count(delimiter.encode()) < least_marks for line in lines)
            like_rows.append(cell)
    if like_rows and not may_hold_rows:
        whole = "; if those lines are one cell, ", file_option("quotes", "doubled")
        raise DataError(f"{_opening(text, like_rows[0])} holds further rows; ", literal, *whole)


def _opening(text: bytes, cell: re.Match[bytes]) -> str:
    return f"line {len(text[: cell.start('opened') + 1].splitlines())} opens a quote that"


def _has_row_names(head: Head, text: bytes, delimiter: str) -> bool:
    """Whether the file is from R's ``write.table``, which gives the row names no heading."""
    length, body = len(head.rows[head.top]), [row for row in head.rows[head.start :] if any(row)]
    return (
        head.has_header
        # Unquoted decimal commas also make every row longer.
        and (delimiter != "," or text.startswith(b'"'))
        and all(len(row) == length + 1 for row in body)
        and any(row[-1] for row in body)
        and len({row[0] for row in body}) == len(body)
    )


def _parse(
    text: bytes, length: int, positions: Sequence[int] | None, delimiter: str, is_quoted: bool
) -> pa.Table:
    """The columns, named by their positions. A cell past the end of its row is null.

    Arrow reads rows of one `length`, so those of each other length are read apart and put back.
    """
    ragged: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: csv.InvalidRow) -> str:
        ragged[row.actual_columns][row.number - 1] = row.text
        return "skip"

    names = [str(position) for position in range(length)]
    chosen = names if positions is None else [names[i] for i in positions if i < length]
    table = csv.read_csv(
        pa.BufferReader(text),
        # With threads, the rows that are set aside have no numbers.
        csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
        csv.ParseOptions(
            delimiter=delimiter,
            quote_char='"' if is_quoted else False,
            newlines_in_values=is_quoted,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string() if positions is None else _TEXT),
            include_columns=chosen or names[:1],
            check_utf8=False,  # decoding has done so
        ),
    )
    if not ragged:
        return table
    parts, numbers = [table], [number for rows in ragged.values() for number in rows]
    for other, rows in ragged.items():
        parts += [_parse("\n".join(rows.values()).encode(), other, positions, delimiter, is_quoted)]
    table = pa.concat_tables(parts, promote_options="default")
    order = np.append(np.delete(np.arange(len(table)), numbers), numbers)
    return table.take(np.argsort(order, kind="stable"))
