"""Covariates from a table of items or of subjects."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..errors import DataError, Phrase, listing, suggestion
from ..io import Frame, Table
from ..io.columns import Column
from ..io.names import Coded, find_items, name_key, name_keys, unify
from .covariates import Columns, Covariate, Source, read_covariates, sources_of, standard_columns
from .items import NAME_REMEDY, without_blanks


def read_side_table(
    frame: Frame | pd.Series,
    key: Any,
    wanted: Sequence[str],
    noun: str,
    covariates: Columns | None,
    categorical: Iterable[str],
    known_before: Iterable[str],
) -> tuple[list[str], dict[str, Source], dict[str, Covariate], tuple[str, ...]]:
    """Each row's name, the sources and values of the covariates, and the notes on the table."""
    table = Table(frame.to_frame() if isinstance(frame, pd.Series) else frame)
    if key is None and table.index.name is None and table.index.dtype.kind in "iu":
        key = _sole_key(table, set(name_keys(wanted)), noun)
    table = table if key is None else without_blanks(table, [key])
    keys = Column("index", table.index.to_numpy(), table.index) if key is None else table[key]
    if set(name_keys(wanted)).isdisjoint(keys.keys):
        raise DataError(
            f"the table names none of the {noun}s ({listing(wanted, 3)}); pass its column of "
            f"{noun}s as ",
            Phrase("key=", f"--{noun}-key"),
        )
    names, (codes,) = unify([keys.coded])
    keys.refuse(codes < 0, "missing", NAME_REMEDY)
    keys.refuse(pd.Index(codes).duplicated(), "seen before", "keep one row for each name")
    others = [name for name in table.names if name_key(name) != name_key(keys.name)]
    sources = sources_of(others if covariates is None else covariates, categorical, known_before)
    if pairs := [name for name, source in sources.items() if source.sided]:
        raise DataError(f"covariate {pairs[0]!r} takes one column of this table, not a pair")
    return [names[code] for code in codes], *read_covariates(sources, table), table.notes


def _sole_key(table: Table, wanted: set[str], noun: str) -> Hashable:
    """The one column that holds all the names, unless the rows' numbers would fit them too."""
    keys = [name for name in table.names if wanted.issubset(table[name].keys)]
    if len(keys) == 1 and not wanted.issubset(name_keys(table.index.tolist())):
        return keys[0]
    hint = f", such as {keys[0]!r}," if keys else ""
    raise DataError(
        f"the table does not show which of its rows is which {noun}; pass its column of {noun}s"
        f"{hint} as key=, or if its index holds them, give the index a name"
    )


def item_covariate(name: str, source: Source, items: Coded) -> Covariate:
    """Look up both sides of each row in the values that came from a table of items."""
    by_item = source.by_item or {}
    position = find_items(list(by_item), items.values, "average")
    if (position < 0).any():
        absent = [item for item, i in zip(items.values, position, strict=True) if i < 0]
        hint = suggestion(absent[0], by_item)
        instead = listing(map(repr, standard_columns(name, True)))
        if len(items.codes) > 2:
            instead = "Comparisons that have a fuller table from with_item_covariates"
        raise DataError(
            f"the table of items gave no {name!r} for {listing(map(repr, absent))}; "
            f"{hint}\nCorrect the spelling or add a row to that table; to predict, you can "
            f"also give {instead}"
        )
    values = np.array(list(by_item.values()), object)[position]
    per_item = source.read([Column(name, values, pd.Index(items.values))])
    by_slot = list(per_item.first[items.codes])
    return per_item.with_sides(by_slot * 2 if len(by_slot) == 1 else by_slot)
