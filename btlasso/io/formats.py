"""A file's bytes and format, and the formats that have types of their own."""

import gzip
import json
import re
import sys
import zlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import pandas as pd
import pyarrow as pa

from ..errors import DataError
from ..files import FilePath
from .names import clean
from .r_objects import parse_objects, sole_frame

# Gives the positions of the columns to read, from the names of all.
Chooser: TypeAlias = Callable[[Sequence[Any]], list[int]]

ARENA_COUNTS = ("winner_model_a", "winner_model_b", "winner_tie", "winner_both_bad")
R_SUFFIXES = (".rdata", ".rda", ".rds")
_SUFFIXES = {
    "delimited": (".csv", ".tsv"),
    "workbook": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "Parquet": (".parquet",),
    "Feather": (".feather",),
    "JSON": (".json", ".jsonl", ".ndjson"),
    "R": R_SUFFIXES,
}
# How a format begins, for standard input and for files with other names.
_SIGNATURES = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1",
    "Feather": rb"ARROW1",
    "JSON": rb'(\xef\xbb\xbf)?\s*(\{\s*"|\[\s*[\[{])',
    "R": rb"RD[AX]\d\n|X\n\0",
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
    """A pipe can be read only once, while a file may be opened again for other columns."""
    return stream.read()


def format_of(path: Path, raw: bytes) -> str:
    """The name of a file's format."""
    if not raw:
        raise DataError("it is empty")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _UNSUPPORTED:
        raise DataError(f"{suffix} files are not supported; save the table as CSV or Parquet")
    named = [kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes]
    signed = [kind for kind, start in _SIGNATURES.items() if re.match(start, raw)]
    return next(iter(named + signed), "delimited")


def read_typed(raw: bytes, kind: str, name: str | None, choose: Chooser) -> pd.DataFrame:
    """The table in a Parquet, Feather, JSON or R file. `name` picks among R's data frames."""
    if kind == "Parquet":
        from pyarrow import parquet

        file = parquet.ParquetFile(pa.BufferReader(raw))
        names = file.schema_arrow.names
        return file.read([names[i] for i in choose(names)], use_pandas_metadata=True).to_pandas()
    if kind == "Feather":
        frame = pa.ipc.open_file(raw).read_pandas()
    else:
        frame = _from_json(raw) if kind == "JSON" else sole_frame(parse_objects(raw), name)
    return frame.iloc[:, choose(frame.columns.tolist())]


def _from_json(raw: bytes) -> pd.DataFrame:
    try:
        document = json.loads(raw)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise DataError(f"line {error.lineno} is not JSON: {error.msg}") from None
        lines = enumerate(re.split("\r\n?|\n", error.doc), 1)
        document = [_json_line(number, line) for number, line in lines if line.strip()]
    match document:
        case {"models": list(models), "X": list(pairs), "Y": list(counts)}:  # Chatbot Arena
            return _arena_table(models, pairs, counts)
        case {"columns": list(names), "data": list(rows)}:  # pandas' orient="split"
            return pd.DataFrame(rows, document.get("index"), names)
        case dict() if len(tables := [*filter(_is_records, document.values())]) == 1:
            return pd.DataFrame(tables[0])
        case dict() if all(isinstance(column, list | dict) for column in document.values()):
            return pd.DataFrame(document)
        case dict():  # JSON Lines of one line
            return pd.DataFrame([document])
        case list() if _is_records(document) or all(isinstance(row, list) for row in document):
            return pd.DataFrame(document)
    raise DataError("it holds no table; write a list of objects, or one object a line")


def _arena_table(models: list[Any], pairs: list[Any], counts: list[Any]) -> pd.DataFrame:
    named = {str(position): model for position, model in enumerate(models)}
    sides = pd.DataFrame(pairs, columns=["model_a", "model_b"]).map(lambda i: named.get(clean(i)))
    if (is_unknown := sides.isna().any(axis=1)).any():
        raise DataError(f"X[{is_unknown.argmax()}] is no pair of positions in models")
    if len(pairs) != len(counts):
        raise DataError(f"X has {len(pairs):,} pairs, but Y has counts for {len(counts):,}")
    return sides.join(pd.DataFrame(counts).rename(columns=dict(enumerate(ARENA_COUNTS))))


def _json_line(number: int, line: str) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise DataError(f"line {number} is not JSON: {error.msg}") from None


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)
