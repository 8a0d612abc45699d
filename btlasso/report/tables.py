"""Tables as text that people can read."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype


class Column(NamedTuple):
    """A column's heading and cells as text, and whether they are numbers."""

    heading: str
    cells: list[str]
    numeric: bool


def with_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its index as leading columns, unless the index only counts rows."""
    if frame.index.name is None and is_integer_dtype(frame.index):
        return frame
    names = ["" if name is None else name for name in frame.index.names]
    return frame.reset_index(names=names, allow_duplicates=True)


def format_table(frame: pd.DataFrame) -> list[Column]:
    """Each column as text, with missing values left blank."""
    return [_format_column(str(name), values) for name, values in with_labels(frame).items()]


def _format_column(heading: str, values: pd.Series) -> Column:
    known = values.dropna()
    numeric = is_numeric_dtype(values) and not is_bool_dtype(values)
    if is_bool_dtype(values):
        texts = ["yes" if value else "no" for value in known]
    elif numeric and (known % 1 == 0).all() and (known.abs() < 1e9).all():
        texts = [str(int(value)) for value in known]
    elif numeric:
        texts = [_format_number(value) for value in known]
    else:
        texts = list(known.astype(str))
    cells = np.full(len(values), "", object)
    cells[values.notna().to_numpy()] = texts
    return Column(heading, list(cells), numeric)


def _format_number(value: float) -> str:
    """Three decimals, unless they would pass a small effect off as an exact zero."""
    if value == 0:
        return "0"
    return f"{value:.3f}" if 5e-4 <= abs(value) < 1e9 else f"{value:.1e}"
