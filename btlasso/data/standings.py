"""League tables, of matches and of contests."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import sum_by
from ..choices import POINTS
from ..errors import DataError, Option, Phrase
from ..io.names import name_key, name_keys
from .base import BaseComparisons, Data, row_counts
from .covariates import as_tuple
from .layouts.football import COMPETITIONS

CRITERIA = ["points", "difference", "scored"]  # what orders a league table, in turn


def league_table(data: BaseComparisons, points: Sequence[float] | None) -> pd.DataFrame:
    """The table that ``Comparisons.standings`` describes."""
    count = np.where(data.outcome < 0, 0, np.nan_to_num(row_counts(data)))
    table = pd.DataFrame(index=pd.Index(data.items, name="item"))
    if data.contests is not None:
        table["played"] = sum_by(data.first, count).astype(int)
        table["won"] = sum_by(data.first, count * data.contests.points([1]))
        table["points"] = sum_by(data.first, count * data.contests.points(points))
        return table.sort_values(["points", "won"], ascending=False, kind="stable")

    def total(as_first: Any, as_second: Any) -> Any:
        by_side = np.array([count * np.nan_to_num(own) for own in (as_first, as_second)])
        sums = data.slots.totals(by_side[list(data.slots.side)], len(data.items))
        return sums if np.any(sums % 1) else np.asarray(sums, np.int64)

    lead = np.sign(len(data.levels) - 1 - 2 * data.outcome)
    table["played"] = total(1, 1)
    for name, sign in [("won", 1), ("drawn", 0), ("lost", -1)]:
        table[name] = total(lead == sign, lead == -sign)
    if data.scores is not None:
        table["scored"] = total(*data.scores.T)
        table["conceded"] = total(*data.scores.T[::-1])
    if data.margin is not None:
        table["difference"] = total(data.margin, -data.margin)
    table["points"] = table[["won", "drawn", "lost"]] @ np.array(
        POINTS if points is None else points
    )
    order = [name for name in CRITERIA if name in table]
    return table.sort_values(order, ascending=False, kind="stable")


def in_competition(data: Data, chosen: str | Sequence[str] | None) -> Data:
    """The rows of the chosen competitions. Without a choice, the data must have only one."""
    given = [data.covariates[name] for name in COMPETITIONS if name in data.covariates]
    columns = [covariate.coded()[0].without_unused() for covariate in given if covariate.labels]
    known = {name_key(label): label for column in columns for label in column.values}
    if chosen is None and len(known) < 2:
        return data
    keys = set(name_keys(as_tuple(chosen)))
    if not keys or not keys.issubset(known):
        raise DataError(
            f"the data's competitions are {list(known.values())}; choose among them, as with ",
            Option("competition", next(iter(known.values()), ...)),
            Phrase(" in standings or from_football_data", ""),
        )
    return data[np.any([column.among(keys) for column in columns], axis=0)]
