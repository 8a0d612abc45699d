"""Records as JSON, and back. A record is one of the package's dataclasses or named tuples.

Its fields are saved under their own names, and their annotations say how to read them.
"""

import dataclasses
from collections.abc import Hashable, Iterable, Mapping
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse, tril

from ..design.terms import Term
from ..errors import Message, Option, Phrase, StorageError
from ..fitting.estimate import Lazy
from . import arrays
from .arrays import Json

# The fields that hold something of each row of the data.
_UNSAVED = {"fitter", "fold_labels", "measures"}
# The fields that many records have in common. Each points into a list beside the result.
_SHARED = {
    "FitInfo.encoding": "encodings",
    "Estimate.evidence": "evidence",
    "Scaling.labels": "labels",
}
# Matrices that are dense in memory, but mostly zeros. A file has their lower triangle.
_SYMMETRIC = {"FromPrecision.precision", "FromPrecision.meat"}


def pack(result: object) -> Json:
    """All that is saved of a result. What it has not computed yet is computed now."""
    packer = _Packer()
    return {"main": packer.pack(result), **packer.shared}


def unpack(contents: Json, classes: Iterable[type]) -> Any:
    """Rebuild a result. Beside what annotations name, a file may hold only these `classes`."""
    return _Unpacker(contents, tuple(classes)).unpack(contents["main"], Any)


@cache
def saved_fields(cls: type) -> dict[str, Any]:
    """The names and annotations of what is saved of a record."""
    names = getattr(cls, "_fields", None) or [field.name for field in dataclasses.fields(cls)]
    annotations = get_type_hints(cls)
    return {name: annotations[name] for name in names if name not in _UNSAVED}


def _is_record(cls: type) -> bool:
    has_fields = dataclasses.is_dataclass(cls) or hasattr(cls, "_fields")
    return has_fields and cls.__module__.startswith("btlasso.")


class _Packer:
    def __init__(self) -> None:
        self.shared: dict[str, list[Any]] = {name: [] for name in _SHARED.values()}
        self.position: dict[object, int] = {}

    def pack(self, value: Any) -> Any:
        match value:
            case Lazy():
                return self.pack(value())
            case Message() if not all(isinstance(part, str) for part in value.parts):
                return {"parts": self.pack(value.parts)}
            case Option():
                given = {} if value.value is ... else {"value": self.pack(value.value)}
                return {"type": "Option", "name": value.name, "python": str(value), **given}
            case np.generic():
                return self.pack(value.item())
            case None | str() | int() | float():
                return arrays.pack_number(value)
            case np.ndarray():
                return arrays.pack_array(value)
            case pd.DataFrame():
                return arrays.pack_table(value)
            case Mapping():  # a table of items may lack some values
                return {key: None if pd.isna(v) else self.pack(v) for key, v in value.items()}
            case tuple() | list() if not _is_record(type(value)):
                return [*map(self.pack, value)]
        return arrays.pack_sparse(value) if issparse(value) else self._record(value)

    def _record(self, record: object) -> Json:
        cls = next(filter(_is_record, type(record).__mro__), None)
        if cls is None:
            raise StorageError(
                f"this result cannot be saved, as it holds a {type(record).__name__}; a file takes "
                "only btlasso's own models, with text or numbers for the names of columns"
            )
        saved: Json = {"type": cls.__name__}
        for name in saved_fields(cls):
            saved[name] = self._field(f"{cls.__name__}.{name}", getattr(record, name))
        return saved

    def _field(self, field: str, value: Any) -> Any:
        if field in _SYMMETRIC and value is not None:
            return arrays.pack_sparse(tril(csr_array(value)))
        if field not in _SHARED:
            return self.pack(value)
        if value not in self.position:
            shared = self.shared[_SHARED[field]]
            self.position[value] = len(shared)
            shared.append(self.pack(value))
        return self.position[value]


class _Unpacker:
    def __init__(self, contents: Json, classes: tuple[type, ...]) -> None:
        self.contents, self.classes = contents, classes
        self.shared: dict[tuple[str, int], Any] = {}

    def unpack(self, saved: Any, annotation: Any) -> Any:
        kinds = _kinds(annotation)
        if Lazy in kinds:
            return Lazy.known(self.unpack(saved, *kinds[Lazy]))
        is_free = Any in kinds or Hashable in kinds
        if isinstance(saved, list):
            entry = Any if is_free else kinds[tuple][0]
            return tuple(self.unpack(each, entry) for each in saved)
        if isinstance(saved, dict):
            return self._object(saved, kinds)
        if is_free or type(saved) in kinds or saved in kinds.get(Literal, ()):
            return saved
        if isinstance(saved, int | float) and kinds.keys() & {bool, int, float}:
            return saved
        if float in kinds and saved in ("nan", "inf", "-inf"):
            return float(saved)
        raise TypeError(f"{saved!r} stands in place of {annotation}")

    def _object(self, saved: Json, kinds: dict[Any, tuple[Any, ...]]) -> Any:
        if np.ndarray in kinds:
            return arrays.unpack_array(saved)
        if csr_array in kinds:
            return arrays.unpack_sparse(saved)
        if pd.DataFrame in kinds:
            return arrays.unpack_table(saved)
        if mapping := kinds.get(Mapping) or kinds.get(dict):
            return {key: self.unpack(each, mapping[1]) for key, each in saved.items()}
        if "parts" in saved:
            return Message(*self.unpack(saved["parts"], tuple[str | Option | Phrase, ...]))
        # Format 2 names the type only where there is a choice.
        name = saved.get("type") or next(iter(kinds)).__name__
        if name == "Option":
            return Option(saved["name"], saved.get("value", ...), saved["python"])
        return self._record(records_among(*kinds, *self.classes)[name], saved)

    def _record(self, cls: type, saved: Json) -> Any:
        fields = {
            name: self._field(f"{cls.__name__}.{name}", value, saved_fields(cls)[name])
            for name, value in saved.items()
            if name != "type"
        }
        if issubclass(cls, Term) and "names" in fields:  # as in ItemEffect("a", "b")
            return cls(*fields.pop("names"), **fields)
        return cls(**fields)

    def _field(self, field: str, saved: Any, annotation: Any) -> Any:
        if field in _SYMMETRIC and saved is not None:
            lower = arrays.unpack_sparse(saved)
            return (lower + tril(lower, -1).T).toarray()
        if field not in _SHARED:
            return self.unpack(saved, annotation)
        if (field, saved) not in self.shared:
            entry = self.contents[_SHARED[field]][saved]
            self.shared[field, saved] = self.unpack(entry, annotation)
        return self.shared[field, saved]


@cache
def _kinds(annotation: Any) -> dict[Any, tuple[Any, ...]]:
    """The classes that an annotation allows, each with what stands in its brackets."""
    is_union = get_origin(annotation) in (Union, UnionType)
    members = get_args(annotation) if is_union else (annotation,)
    return {get_origin(each) or each: get_args(each) for each in members}


@cache
def records_among(*classes: Any) -> dict[str, type]:
    """The records among some of the package's classes and their subclasses, by name."""
    found = {cls.__name__: cls for cls in classes if _is_record(cls)}
    for cls in classes:
        if cls.__module__.startswith("btlasso."):
            found |= records_among(*cls.__subclasses__())
    return found
