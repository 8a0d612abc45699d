"""When two names are the same name, and how that name is shown."""

import re
from collections import Counter
from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from itertools import accumulate, chain, compress
from typing import Any, get_args
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Bools, Ints
from ..choices import Unknown
from ..errors import DataError, Option, check_choice, counted, listing, suggestion

# Soft hyphen, zero-width space, direction marks, word joiner, byte-order mark, and the halves of
# characters that JSON can hold.
_INVISIBLE = dict.fromkeys([0xAD, 0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF, *range(0xD800, 0xE000)])
# What word processors make of apostrophes, quotes, hyphens and slashes.
_TYPEWRITTEN = str.maketrans("‘’ʼ“”‐–—−⁄", "'''\"\"----/")
_MARKS = re.compile(r"(?<=\S)(?: ?(?:\([^()]*\)|\[[^\[\]]*\]|[*†‡]))+$")
# An underscore stands for a space, as in model_a, and a last full stop for nothing. Other marks
# count, since a.b@x.org is not ab@x.org.
_UNDERSCORE, _FULL_STOP = re.compile(r"_(?<=\w_)(?=\w)"), re.compile(r"(?m)\.$(?<=[^\W\d]\.)")
# How an accented letter of UTF-8 begins, inside a word, when it is read in an older encoding.
_GARBLED = re.compile(r"[a-z][ÃĂÄÅĹ√ƒ≈ГДЕ]|[ÃĂÄÅĹ√ƒ≈ГДЕ][^\0-\x7f]+[a-z]")
_FLOATS = (float, np.floating)
_MANY_ROWS, _PROBED = 2**16, 2**12
EXACT_BELOW = 2**53  # from here on, floats skip whole numbers


@dataclass(eq=False)
class Coded:
    """A column, or several as (column, row), as positions in its distinct values; -1 is missing."""

    codes: Ints
    values: Sequence[Any]

    @classmethod
    def of(cls, cells: Any) -> "Coded":
        """Code a NumPy or pandas array."""
        if isinstance(cells, pd.Categorical):
            return cls(cells.codes, cells.categories.tolist()).without_unused()
        if isinstance(cells, pd.arrays.ArrowExtensionArray) and cells.dtype.type is str:
            return cls.of_arrow(cells.__arrow_array__().dictionary_encode())
        codes, distinct = _factorised(cells)
        return cls(codes, distinct.tolist())

    @classmethod
    def of_arrow(cls, column: pa.ChunkedArray) -> "Coded":
        """Take over the codes of a column that Arrow has encoded."""
        coded = column.combine_chunks()
        codes = coded.indices.fill_null(-1) if coded.null_count else coded.indices
        return cls(codes.to_numpy(), coded.dictionary.to_pylist())

    @cached_property
    def texts(self) -> Sequence[str]:
        """Each distinct value as it is shown."""
        return _clean_all(self.values)

    @cached_property
    def keys(self) -> list[str]:
        """The `name_key` of each distinct value."""
        return _fold_all(self.texts)

    def take(self, rows: Ints) -> "Coded":
        """The rows at these positions, with only the values that they have."""
        return Coded(self.codes.take(rows, axis=-1), self.values).without_unused()

    def without_unused(self) -> "Coded":
        """The column with only the values that some row has."""
        codes, used = self.codes.ravel(), np.zeros(len(self.values) + 1, bool)
        used[codes[:_MANY_ROWS]] = True
        if not used[:-1].all():  # the first rows of a long column usually show every value
            used[codes[_MANY_ROWS:]] = True
        used = used[:-1]
        if used.all():
            return self
        renumbered = self.spread(used.cumsum() - 1, -1, codes.dtype)
        return Coded(renumbered, tuple(compress(self.values, used)))

    def spread(self, per_value: Any, missing: Any, dtype: Any) -> Any:
        """Give each row the entry of `per_value` that belongs to its value."""
        lookup = np.empty(len(self.values) + 1, dtype)
        lookup[:-1], lookup[-1] = per_value, missing
        if self.codes.size <= _MANY_ROWS:
            return lookup.take(self.codes, mode="wrap")
        # NumPy first copies the codes to its widest type, and fresh memory is slow.
        codes, spread = self.codes.ravel(), np.empty(self.codes.size, dtype)
        for start in range(0, len(codes), _MANY_ROWS):
            rows = slice(start, start + _MANY_ROWS)
            lookup.take(codes[rows], mode="wrap", out=spread[rows])
        return spread.reshape(self.codes.shape)

    def among(self, keys: Set[str]) -> Bools:
        """Which rows have one of these keys. A missing value has the empty key."""
        if not keys.isdisjoint(self.keys):
            return self.spread([key in keys for key in self.keys], "" in keys, bool)
        return self.codes < 0 if "" in keys else np.zeros(self.codes.shape, bool)

    def decoded(self) -> Any:
        """Each row's own value, or None."""
        return self.spread(self.values, None, object)


def _factorised(cells: Any) -> tuple[Ints, Any]:
    """As `pd.factorize`, and quicker for a long column of Python's objects."""
    # pandas would size its hash table for as many values as rows, which slows a long column.
    factorize = partial(pd.factorize, size_hint=min(len(cells), _MANY_ROWS))
    if not (isinstance(cells, np.ndarray) and cells.dtype == object and len(cells) > _MANY_ROWS):
        return factorize(cells)
    if len(set(map(id, cells[:_PROBED]))) > _PROBED // 2:
        return _factorised_text(cells) or factorize(cells)
    # A few objects repeat, so their addresses tell them apart.
    codes, addresses = factorize(np.frombuffer(cells.tobytes(), np.intp))
    row = np.empty(len(addresses), np.intp)
    row[codes] = np.arange(len(codes))
    of_object, distinct = factorize(cells[row])
    return (codes if len(distinct) == len(row) else of_object[codes]), distinct


def _factorised_text(cells: Any) -> tuple[Ints, Any] | None:
    """The codes of cells that repeat a few strings or are missing, and otherwise None.

    `pd.factorize` checks every cell's type first, and needs fresh memory for all rows. Its table of
    strings takes little more than half as long, in batches. That table is private, so a pandas
    without it only loses the gain.
    """
    codes, known = np.empty(len(cells), np.int32), dict[str, int]()
    for start in range(0, len(cells), _MANY_ROWS):
        rows = slice(start, start + _MANY_ROWS)
        try:  # the table counts whatever is no string as missing
            table = import_module("pandas._libs.hashtable").StringHashTable(_PROBED)
            distinct, own = table.factorize(cells[rows])
        except (ImportError, AttributeError, TypeError):
            return None
        if len(distinct) > _PROBED or (own.min() < 0 and not pd.isna(cells[rows][own < 0]).all()):
            return None
        position = [known.setdefault(text, len(known)) for text in distinct]
        np.array([*position, -1], np.int32).take(own, mode="wrap", out=codes[rows])
    return codes, np.array(list(known), object)


def kinds_of(keys: Sequence[Any]) -> Ints:
    """Number the rows by their values in all the arrays `keys`, in order of first appearance."""
    digest = np.zeros(len(keys[0]), np.uint64)
    for key in keys:
        digest = pd.util.hash_array(digest + pd.util.hash_array(key))
    return pd.factorize(digest)[0]


def clean(name: object) -> str:
    """A name as it is shown: composed, with single inner spaces and no outer ones."""
    if isinstance(name, _FLOATS) and name.is_integer():
        name = int(name)
    text = name.decode(errors="backslashreplace") if isinstance(name, bytes) else str(name)
    if not text.isascii():
        text = normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def are_clean(names: Sequence[Any]) -> bool:
    """Whether all are text that `clean` would leave alone, found without a call for each."""
    try:
        text = "\0".join(names)
    except TypeError:
        return False
    return clean(text) == text and " \0" not in text and "\0 " not in text


def _clean_all(names: Sequence[Any]) -> Sequence[str]:
    return names if are_clean(names) else [clean(name) for name in names]


def without_marks(text: str) -> str:
    """A value without the remarks or footnote marks after it, as in ``3 (aet)`` or ``H*``."""
    return _MARKS.sub("", text)


def name_key(name: object) -> str:
    """The key by which names match, whatever their case, spacing, typography and Unicode form.

    The numbers 7 and 7.0 and the text ``"7"`` share a key.
    """
    return _fold(clean(name))


def name_keys(names: Sequence[Any]) -> list[str]:
    """The `name_key` of each name."""
    return _fold_all(_clean_all(names))


def _fold_all(texts: Sequence[str]) -> list[str]:
    joined = "\n".join(texts)  # clean text has no line breaks
    return list(texts) if (folded := _fold(joined)) == joined else folded.split("\n")


def _fold(text: str) -> str:
    if not text.isascii():
        text = normalize("NFKC", normalize("NFKC", text).casefold()).translate(_TYPEWRITTEN)
    return _FULL_STOP.sub("", _UNDERSCORE.sub(" ", text.lower()))


def garbled_twins(names: Sequence[str]) -> set[str]:
    """The keys of names such as KÃ¶ln, if another, such as Köln, has the same plain letters."""
    if "".join(names).isascii():
        return set()
    plain = {name: re.sub(r"(?a)\W", "", name).lower() for name in names if not name.isascii()}
    uses = Counter(plain.values())
    return {name_key(name) for name in plain if uses[plain[name]] > 1 and _GARBLED.search(name)}


def find_items(known: Sequence[str], names: Sequence[str], unknown: Unknown = "error") -> Ints:
    """The position of each name in `known`, matched by `name_key`.

    An unknown name raises `DataError`, or with ``unknown="average"`` gets the position -1.
    """
    check_choice("unknown", unknown, get_args(Unknown))
    position = {key: i for i, key in enumerate(name_keys(known))}
    exact = {name: i for i, name in enumerate(known)}  # a saved fit may hold two with one key
    pairs = zip(names, name_keys(names), strict=True)
    found = np.array([exact.get(name, position.get(key, -1)) for name, key in pairs], np.int32)
    strangers = [clean(name) for name, i in zip(names, found, strict=True) if i < 0]
    if strangers and unknown == "error":
        hints = " ".join(f"For {name!r}, {suggestion(name, known)}" for name in strangers[:3])
        raise DataError(
            f"{counted(len(strangers), 'unknown item')}: {listing(map(repr, strangers))}. "
            f"{hints.removesuffix('.')}\nCorrect the spelling, or pass ",
            Option("unknown", "average", python='unknown="average"'),
            " to predict with an average item in its place",
        )
    return found


def unify(
    columns: Sequence[Coded], missing: Collection[str] = ("",)
) -> tuple[tuple[str, ...], list[Ints]]:
    """Recode columns to one sorted list of names. Names whose key is in `missing` become -1."""
    texts = [*chain(*(column.texts for column in columns))]
    folded = [*chain(*(column.keys for column in columns))]
    keys = pa.array(folded, pa.large_string()).dictionary_encode()
    name_of, written = keys.indices.to_numpy(), np.array(texts, object)
    shown = np.empty(len(keys.dictionary), object)
    shown[name_of] = written
    if (shown[name_of] != written).any():
        name_by_text = dict(zip(texts, name_of, strict=True))
        for text in _best_last(columns):
            shown[name_by_text[text]] = text
    order = np.asarray(pc.array_sort_indices(pa.array(shown, pa.large_string())))
    if absent := [name_of[folded.index(key)] for key in set(missing).intersection(folded)]:
        order = order[~np.isin(order, absent)]
    position = np.full(len(shown), -1)
    position[order] = np.arange(len(order))
    ends = accumulate(len(column.values) for column in columns)
    return tuple(shown[order]), [
        column.spread(position[name_of[end - len(column.values) : end]], -1, np.int32)
        for column, end in zip(columns, ends, strict=True)
    ]


def positions(*lists: Sequence[Any]) -> tuple[tuple[str, ...], list[Ints]]:
    """As `unify`, for plain lists of names."""
    return unify([Coded(np.arange(len(names)), names) for names in lists])


def _best_last(columns: Sequence[Coded]) -> list[str]:
    """Rank spellings by use and then by mixed case, so that row order plays no part."""
    uses: Counter[str] = Counter()
    for column in columns:
        counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.values))
        for text, count in zip(column.texts, counts.tolist(), strict=True):
            uses[text] += count
    return sorted(uses, key=lambda text: (uses[text], not text.islower(), not text.isupper(), text))
