"""Arrays, sparse matrices and tables as JSON."""

import math
from base64 import b64decode, b64encode
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

Json: TypeAlias = dict[str, Any]

# Longer arrays are written in binary, which is half the size and far quicker to read.
_LONGEST_LIST = 1_000


def pack_number(value: Any) -> Any:
    """JSON has no NaN and no infinity, so those become "nan", "inf" and "-inf"."""
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def pack_array(array: np.ndarray) -> Json:
    """Numbers in row-major order: a list, or their little-endian bytes in Base64."""
    values: list[Any] | str
    if array.size > _LONGEST_LIST:
        values = b64encode(array.astype(array.dtype.newbyteorder("<")).tobytes()).decode()
    else:
        values = [*map(pack_number, array.ravel().tolist())]
    return {"dtype": array.dtype.name, "shape": array.shape, "values": values}


def unpack_array(saved: Json) -> np.ndarray:
    """The inverse of `pack_array`."""
    dtype, values = np.dtype(saved["dtype"]), saved["values"]
    if dtype.kind not in "biuf":
        raise TypeError(f"an array holds numbers, not {dtype}")
    if isinstance(values, str):
        values = np.frombuffer(b64decode(values), dtype.newbyteorder("<"))
    return np.array(values, dtype).reshape(saved["shape"])


def pack_sparse(matrix: Any) -> Json:
    """A square matrix by compressed rows: row r has ``values[starts[r]:starts[r + 1]]``."""
    rows = csr_array(matrix)
    parts = {"starts": rows.indptr, "columns": rows.indices, "values": rows.data}
    return {name: pack_array(part) for name, part in parts.items()}


def unpack_sparse(saved: Json) -> csr_array:
    """The inverse of `pack_sparse`."""
    values, columns, starts = (unpack_array(saved[key]) for key in ("values", "columns", "starts"))
    matrix = csr_array((values, columns, starts), (len(starts) - 1,) * 2)
    matrix.check_format()  # scipy's kernels trust the indices
    return matrix


def pack_table(table: pd.DataFrame) -> Json:
    """Named columns of numbers or of text."""
    columns = {
        str(name): pack_array(column.to_numpy()) if column.dtype.kind in "biuf" else list(column)
        for name, column in table.items()
    }
    return {"columns": columns}


def unpack_table(saved: Json) -> pd.DataFrame:
    """The inverse of `pack_table`."""
    columns = {
        name: unpack_array(column) if isinstance(column, dict) else pd.Series(column, dtype=str)
        for name, column in saved["columns"].items()
    }
    return pd.DataFrame(columns)
