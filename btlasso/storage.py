"""Versioned JSON for results.

A class marked with `stored` is written as its dataclass fields, and the cached properties that it
lists in ``SAVED_PROPERTIES``. Renaming the class or one of those changes the file format, and needs
a new `FORMAT_VERSION` with a migration.
"""

import base64
import dataclasses
import hashlib
import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .errors import StorageError
from .files import FilePath, write_text

FORMAT_VERSION = 1
# Metadata for a field that is never written, such as data rows. It loads as its default.
TRANSIENT = {"transient": True}
# Longer numeric arrays are written as base64, which is half the size and far quicker to read.
_LONGEST_LIST = 20_000

_Class = TypeVar("_Class", bound=type)
_classes: dict[str, Any] = {}


def stored(cls: _Class) -> _Class:
    """Let a dataclass appear in saved files, under its class name."""
    _classes[cls.__name__] = cls
    return cls


def write(result: object, path: FilePath) -> None:
    """Save a `stored` object atomically."""
    body = _encode(result)
    document = {"format": "btlasso", "version": FORMAT_VERSION, "sha256": _digest(body)}
    write_text(path, json.dumps(document | {"result": body}, ensure_ascii=False) + "\n")


def read(path: FilePath) -> Any:
    """Rebuild a saved object. The modules that define its classes must have been imported."""
    try:
        document = json.loads(Path(path).expanduser().read_bytes())
    except (ValueError, RecursionError) as error:
        raise StorageError(f"{path} is damaged or is not a saved btlasso result: {error}") from None
    if not isinstance(document, dict) or document.get("format") != "btlasso":
        raise StorageError(f"{path} is not a saved btlasso result")
    version = document.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise StorageError(
            f"{path} has format version {version}, newer than the version {FORMAT_VERSION} that "
            "this release reads; upgrade btlasso"
        )
    if version != FORMAT_VERSION or document.get("sha256") != _digest(document.get("result")):
        raise StorageError(f"{path} is damaged: it has changed since it was saved; save it again")
    try:
        return _decode(document["result"])
    except (KeyError, TypeError, ValueError) as error:
        raise StorageError(f"{path} is damaged: {error!r}") from None


def _digest(body: object) -> str:
    return hashlib.sha256(json.dumps(body, sort_keys=True).encode()).hexdigest()


def _encode(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "float", "value": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple | list):
        return [_encode(part) for part in value]
    if isinstance(value, Mapping):
        return {"type": "dict", "pairs": _encode(list(value.items()))}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        flat = value.astype(value.dtype.newbyteorder("<")).ravel()
        if flat.size > _LONGEST_LIST:
            values = base64.b64encode(flat.tobytes()).decode()
        else:
            values = _encode(flat.tolist())
        return {"type": "array", "dtype": flat.dtype.str, "shape": value.shape, "values": values}
    if isinstance(value, pd.DataFrame):
        return {"type": "table", "columns": [_encode_column(value[name]) for name in value]}
    if _classes.get(type(value).__name__) is not type(value):
        raise TypeError(f"cannot save a {type(value).__name__}")
    fields = {name: _encode(getattr(value, name)) for name in _saved_names(type(value))}
    return {"type": type(value).__name__, "fields": fields}


def _saved_names(cls: Any) -> list[str]:
    names = [field.name for field in dataclasses.fields(cls) if "transient" not in field.metadata]
    return [*names, *getattr(cls, "SAVED_PROPERTIES", ())]


def _encode_column(column: pd.Series) -> Any:
    return _encode([column.name, column.to_numpy() if column.dtype.kind in "biuf" else [*column]])


def _decode(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(_decode(part) for part in value)
    if not isinstance(value, dict):
        return value
    match value["type"]:
        case "float":
            return float(value["value"])
        case "dict":
            return dict(_decode(value["pairs"]))
        case "array" if isinstance(value["values"], str):
            flat = np.frombuffer(base64.b64decode(value["values"]), value["dtype"])
            return flat.reshape(value["shape"]).copy()
        case "array":
            return np.array(_decode(value["values"]), value["dtype"]).reshape(value["shape"])
        case "table":
            return pd.DataFrame(dict(_decode(value["columns"])))
    cls = _classes[value["type"]]
    # Some constructors take their fields as *args, so set the fields as a dataclass would.
    result = object.__new__(cls)
    for name in _saved_names(cls):
        object.__setattr__(result, name, _decode(value["fields"][name]))
    return result
