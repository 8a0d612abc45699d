"""One row a comparison."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ...errors import Message, Option
from ...io import Table
from ...io.names import Coded, name_keys
from ...io.numerals import UNPLAYED
from ..covariates import as_tuple
from ..fields import AS_WEIGHT, Details, Outcomes, Rows
from ..items import paired_rows
from ..outcomes import TWO_LEVELS, Results, note_unread_draws


def read_results(
    table: Table, sides: tuple[Any, Any], results: Results, details: Details, drop_self: bool
) -> Rows:
    """Rows with scores, a column of outcomes or both, or with shares of a win."""
    if len(results.scores) == 1:
        results = results._replace(scores=_unpacked(table, results.scores[0]))
    table, items = paired_rows(table, *sides, results.columns, drop_self)
    if results.share is not None:
        return _split_shares(table, items, results.share, details)
    if not all(isinstance(side, Hashable) for side in sides):  # a winner is then called by its side
        sides = "first", "second"
    outcomes = results.read(table, [table[name] for name in results.scores], items, *sides)
    if outcomes.margin is None and not (2 * outcomes.outcome == len(outcomes.levels) - 1).any():
        note_unread_draws(table, results.columns, lambda _: "'draw' as their outcome")
    return Rows(table, items, outcomes)


def _unpacked(table: Table, name: Hashable) -> list[Hashable]:
    """A column of scores, or if it holds lists such as ``[2, 1]``, one for each side."""
    cells = table[name].values
    if cells.dtype != object or {list, tuple, np.ndarray}.isdisjoint(map(type, cells)):
        return [name]
    lists = [as_tuple(cell) for cell in cells]
    is_other = [len(s) != 2 and not UNPLAYED.issuperset(name_keys(s)) for s in lists]
    table[name].refuse(np.array(is_other), "other than two scores", "correct or empty those cells")
    sides = np.array([score if len(score) == 2 else (None, None) for score in lists], object)
    return [table.add(name, sides[:, side], side) for side in (0, 1)]


def _split_shares(table: Table, items: Coded, column: Hashable, details: Details) -> Rows:
    """Make each row a part of a win and a part of a loss, with those parts as their counts."""
    share = table[column].amounts()
    remedy = "give shares from 0 to 1, and not percentages"
    if np.isin(np.nan_to_num(share), range(10)).all():
        codes = Option("outcome", column), " in place of ", Option("share"), ", and list them in "
        remedy = Message("for codes, pass ", *codes, Option("levels"), ", best for first leading")
    table[column].refuse(share > 1, "above 1", remedy)
    total = 1.0 if details.count is None else table[details.count].amounts(AS_WEIGHT)
    # As multiples of 2^−30, the two parts add up to their total exactly.
    wins = np.round(np.nan_to_num(share * total) * 2**30) / 2**30
    # A share with two decimals, such as 0.67 of 3 votes, stands for a whole number of wins.
    is_whole = details.count is not None and not (abs(wins - wins.round()) > total / 199).any()
    wins = wins.round() if is_whole else wins
    parts = np.column_stack([wins, total - wins])
    rows, outcome = np.nonzero(parts)
    count, subjects = parts[rows, outcome], None
    if (wins % 1).any():
        # A row's two parts are one observation, to standard errors, folds and draws alike.
        subjects = Coded(rows.astype(np.int32), range(len(table))).without_unused()
    outcomes = Outcomes(TWO_LEVELS, np.where(np.isnan(share[rows]), -1, outcome).astype(np.int32))
    return Rows(table.take(rows), items.take(rows), outcomes, count=count, subjects=subjects)
