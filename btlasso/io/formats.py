"""A file's bytes and format, and the formats that have types of their own."""

import gzip
import json
import re
import sys
import zlib
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import DataError
from ..files import FilePath
from . import preflib
from .grid import Choice, choose
from .names import EXACT_BELOW, clean
from .publishers import ARENA_COUNTS, ARENA_MODELS
from .r_objects import parse_objects, sole_frame

R_SUFFIXES = (".rdata", ".rda", ".rds")
# Each format's suffixes, and how it begins, for standard input and for files with other names.
_FORMATS = {
    "workbook": ((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    "Parquet": ((".parquet",), rb"PAR1"),
    "Feather": ((".feather",), rb"ARROW1|FEA1"),
    "JSON": ((".json", ".jsonl", ".ndjson"), rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])'),
    "R": (R_SUFFIXES, rb"RD[AX]\d\n|X\n\0"),
    "PrefLib": (preflib.SUFFIXES, rb"(\xef\xbb\xbf)?# FILE NAME: .*\.[st]o[ci]\s"),
    "delimited": ((".csv", ".tsv"), rb""),
}
_UNSUPPORTED = (".xml", ".html", ".sav", ".dta", ".zip")


def read_bytes(path: FilePath) -> bytes:
    """The contents of a file or of standard input, unpacked if they are gzip."""
    raw = _whole(sys.stdin.buffer) if str(path) == "-" else Path(path).expanduser().read_bytes()
    try:
        return gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw
    except (EOFError, zlib.error) as error:
        raise OSError(f"it is damaged ({error})") from None


@lru_cache(maxsize=1)
def _whole(stream: BinaryIO) -> bytes:
    """A pipe can be read only once, while a command may read its files again."""
    return stream.read()


def format_of(path: Path, raw: bytes) -> str:
    """The name of a file's format."""
    if not raw:
        raise DataError("it is empty")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _UNSUPPORTED:
        raise DataError(f"{suffix} files are not supported; save the table as CSV or Parquet")
    named = [kind for kind, (suffixes, _) in _FORMATS.items() if suffix in suffixes]
    signed = [kind for kind, (_, start) in _FORMATS.items() if re.match(start, raw)]
    return (named + signed)[0]


def read_typed(raw: bytes, kind: str, name: str | None, wanted: Choice) -> pd.DataFrame:
    """The table in a Parquet, Feather, JSON or R file. `name` picks among R's data frames."""
    from pyarrow import feather, parquet

    if kind == "Parquet":
        file = parquet.ParquetFile(pa.BufferReader(raw))
        columns = _chosen(_flattened(file.schema_arrow.empty_table()), wanted)
        return from_arrow(file.read(columns, use_pandas_metadata=True), None)
    if kind == "Feather":
        return from_arrow(feather.read_table(pa.BufferReader(raw)), wanted)
    frame = _unnested(_from_json(raw)) if kind == "JSON" else sole_frame(parse_objects(raw), name)
    return frame.iloc[:, choose(frame.columns.tolist(), wanted)]


def from_arrow(table: pa.Table, wanted: Choice) -> pd.DataFrame:
    """The wanted columns, with the index that pandas may have saved among them."""
    table = _flattened(table)
    chosen = _chosen(table, wanted)
    table = table.select([i for i, name in enumerate(table.column_names) if name in chosen])
    for position, field in enumerate(table.schema):
        with suppress(pa.ArrowInvalid):  # bytes that are no text, such as an image
            table = table.set_column(position, field.name, table[position].cast(_plain(field.type)))
    gapped = (c for c in table.columns if pa.types.is_integer(c.type) and 0 < c.null_count < len(c))
    has_ids = any(abs(end.as_py()) >= EXACT_BELOW for c in gapped for end in pc.min_max(c).values())
    return table.to_pandas(integer_object_nulls=has_ids, date_as_object=False)


def _chosen(table: pa.Table, wanted: Choice) -> list[str]:
    """The wanted columns and those of the index. Of a range, pandas saves only a description."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = table.column_names + [level["name"] for level in index if isinstance(level, dict)]
    chosen = [names[position] for position in choose(names, wanted)] + index
    return [name for name in table.column_names if name in chosen]


def _flattened(table: pa.Table) -> pa.Table:
    """The table with a column such as ``score.ft`` for each field of a struct."""
    return (
        _flattened(table.flatten()) if any(map(pa.types.is_struct, table.schema.types)) else table
    )


def _plain(kind: pa.DataType) -> pa.DataType:
    """The type with ordinary text in place of bytes, and of polars' views, which pandas lacks."""
    if kind in (pa.binary(), pa.large_binary(), pa.binary_view(), pa.string_view()):
        return pa.large_string()
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _plain(kind.value_type), kind.ordered)
    if pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.large_list(_plain(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_plain(field.type)) for field in kind])
    return kind


def _from_json(raw: bytes) -> pd.DataFrame:
    """The cells as Python's own objects, since pandas would round long ids beside a null."""
    try:
        document = json.loads(raw)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise DataError(f"line {error.lineno} is not JSON: {error.msg}") from None
        document = []
        for number, line in enumerate(re.split("\r\n?|\n", error.doc), 1):
            try:
                document += [json.loads(line)] if line.strip() else []
            except json.JSONDecodeError as fault:
                raise DataError(f"line {number} is not JSON: {fault.msg}") from None
    match document:
        case {"models": list(models), "X": list(pairs), "Y": list(counts)}:  # Chatbot Arena
            return _arena_table(models, pairs, counts)
        case {"columns": list(names), "data": list(rows)}:  # pandas' orient="split"
            return pd.DataFrame(rows, document.get("index"), names, object)
        case {"rounds": [{"matches": list()}, *_] as rounds}:  # openfootball
            document = [{"round": r.get("name"), **row} for r in rounds for row in r["matches"]]
        case {"matches": [dict(), *_] as rows}:
            document = rows
        case dict() if len(document) > 1 and _are_columns(document.values()):
            return pd.DataFrame({name: pd.Series(c, dtype=object) for name, c in document.items()})
        case dict() if len(tables := [*filter(_is_records, document.values())]) == 1:
            document = tables[0]
        case dict():  # JSON Lines of one line
            document = [document]
    if not (isinstance(document, list) and {*map(type, document)} in ({dict}, {list}, set())):
        raise DataError("it holds no table; write a list of objects, or one object a line")
    return pd.DataFrame(document, dtype=object)


def _unnested(frame: pd.DataFrame) -> pd.DataFrame:
    """Typed columns, with one such as ``score.ft`` for each field of a nested object."""
    parts = [frame[[]]]
    for name, column in frame.items():
        cells = column.tolist()
        if keys := {key: None for cell in cells if isinstance(cell, dict) for key in cell}:
            # A plain value in place of an object, such as "postponed", stands for all its fields.
            rows = [cell if isinstance(cell, dict) else dict.fromkeys(keys, cell) for cell in cells]
            fields = pd.DataFrame(rows, frame.index, dtype=object)
            parts.append(_unnested(fields).add_prefix(f"{name}."))
        else:
            has_ids = any(type(cell) is int and abs(cell) >= EXACT_BELOW for cell in cells)
            parts.append(pd.DataFrame({name: column if has_ids else cells}, frame.index))
    return pd.concat(parts, axis=1)


def _arena_table(models: list[Any], pairs: list[Any], counts: list[Any]) -> pd.DataFrame:
    named = {str(position): model for position, model in enumerate(models)}
    sides = pd.DataFrame(pairs, columns=[*ARENA_MODELS]).map(lambda i: named.get(clean(i)))
    if (is_unknown := sides.isna().any(axis=1)).any():
        raise DataError(f"X[{is_unknown.argmax()}] is no pair of positions in models")
    if len(pairs) != len(counts):
        raise DataError(f"X has {len(pairs):,} pairs, but Y has counts for {len(counts):,}")
    return sides.join(pd.DataFrame(counts).rename(columns=dict(enumerate(ARENA_COUNTS))))


def _are_columns(values: Collection[Any]) -> bool:
    kinds = set(map(type, values))
    return kinds == {dict} or (kinds == {list} and len(set(map(len, values))) == 1)


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)
