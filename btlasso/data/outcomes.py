"""Outcomes, from labels, from the winner's name or from scores."""

import re
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats
from ..errors import DataError, Message, Option, all_of, listing
from ..io import Table
from ..io.columns import NO, YES, Column
from ..io.names import Coded, clean, find_items, name_key, name_keys, without_marks
from ..io.numerals import UNPLAYED, Numerals
from .covariates import as_tuple
from .fields import AS_WEIGHT, DRAW_COLUMNS, Outcomes

THREE_LEVELS = ("win", "draw", "loss")
TWO_LEVELS = ("win", "loss")
DRAWS = frozenset({"draw", "drawn", "tie", "tied", "both bad", "bothbad", "tie (bothbad)"})
NO_DRAW = NO | {"win", "won"}
_NO_WINNER = frozenset({"-", "--", "none"})  # a draw, or else no outcome
_POINTS = r"(?:\d*1/2|\d+(?:[.,]5)?)"  # chess has halves, and the key of ½ is 1/2
_SCORELINE = re.compile(rf"(?:\(\d+\) ?)?({_POINTS}) ?[-:] ?({_POINTS})((?:[ ,(\[*†‡a-z].*)?)")
_SHOOTOUT = re.compile(r"\b(?:p|pens?|penalties|pso|so|tab|i\.? ?e|n\.? ?e)\b")
_UNFINISHED = re.compile(r"\b(?:ab[ad]|canc|postp|susp|void)")


class Results(NamedTuple):
    """The options that say how comparisons ended; ``Comparisons.from_matches`` describes them."""

    scores: Sequence[Hashable] = ()
    margins: Sequence[float] | None = None
    outcome: Hashable | None = None
    levels: Sequence[Any] | None = None
    draws: Sequence[Any] = ()
    missing: Sequence[Any] = ()
    share: Hashable | None = None
    margin: Hashable | None = None

    @property
    def columns(self) -> tuple[Hashable, ...]:
        """The columns that these options name."""
        return *self.scores, *as_tuple(self.outcome), *as_tuple(self.share), *as_tuple(self.margin)

    def check(self, name: str) -> None:
        """Refuse options that give no outcome, or would be ignored. `name` is that of `scores`."""
        if self.share is not None and (len(self.columns) > 1 or self.margins is not None):
            raise DataError(Option("share"), " gives the outcome by itself; leave out the others")
        if self.margin is not None and self.scores:
            raise DataError(Option(name), " imply the margin; leave out ", Option("margin"))
        if isinstance(self.margins, str):
            raise DataError(
                Option("margins"),
                " takes the least lead of each grade; for a column, pass ",
                Option("margin", self.margins),
            )
        if not self.columns:
            by_labels = " or with ", all_of("outcome", "levels")
            raise DataError("say how each comparison ended, with ", Option(name), *by_labels)
        for option in ("levels", "draws", "missing"):
            if self.outcome is None and as_tuple(getattr(self, option)):
                grading = Message(f"; to grade {name}, pass ", Option("margins"))
                hint = grading if option == "levels" else ""
                raise DataError(Option(option), " goes with ", Option("outcome"), hint)
        if self.outcome is not None and self.margins is not None:
            clash = f" grades {name} and cannot go with "
            raise DataError(Option("margins"), clash, Option("outcome"), "; leave one out")

    def read(self, table: Table, columns: list[Column], items: Coded, *sides: Hashable) -> Outcomes:
        """The outcomes in the table's column of them, or else by the `columns` of scores."""
        scores: Floats | None = None
        margin: Floats | None = None
        if columns:
            scores = _read_scores(columns)
            margin = scores[:, 0] - scores[:, 1]
        elif self.margin is not None:
            margin = _read_margin(table, self.margin)
        if self.outcome is None and margin is not None:
            outcomes = graded(margin, self.margins)
        else:
            outcomes = from_labels(table[self.outcome], self, items, *sides)
        if self.levels is not None:
            check_levels(outcomes, items)
        return outcomes._replace(scores=scores, margin=margin)


def from_labels(column: Column, results: Results, items: Coded, *sides: Hashable) -> Outcomes:
    """Outcomes from labels in the order of the levels, or without levels from winners' names.

    A winner may also be called by the name of its column, which `sides` gives.
    """
    levels, draws = results.levels, as_tuple(results.draws)
    if levels is None:
        names_draws = bool(draws) or not DRAWS.isdisjoint(column.keys)
    else:
        names_draws = len(as_tuple(levels)) % 2 == 1
    # Between two scores, a v stands for "versus"; as a label, it may be the visitors' win.
    unplayed = UNPLAYED - {"v"} - (frozenset() if names_draws else _NO_WINNER)
    absent = dict.fromkeys([*unplayed, *name_keys(as_tuple(results.missing))], -1)
    if levels is None:
        return _from_winners(column, items, absent | winner_words(sides, draws))
    if draws:
        raise DataError(
            Option("draws"), " is for a column of winners; list the draws among the levels"
        )
    spellings = [as_tuple(level) for level in as_tuple(levels)]
    position = {name_key(label): k for k, level in enumerate(spellings) for label in level}
    is_distinct = all(spellings) and len(position) == sum(map(len, spellings))
    if len(spellings) < 2 or not is_distinct or isinstance(levels, set | frozenset):
        raise DataError(
            "levels must list two or more different outcomes, from the best for the first item "
            f"to the best for the second, not {levels!r}"
        )
    if any(2 * position[key] != len(spellings) - 1 for key in DRAWS.intersection(position)):
        remedy = _with_ties(spellings, [])
        raise DataError("a tie outside the middle level would favour one side; pass ", remedy)
    found = _looked_up(column.keys, absent | position)
    if strays := [text for text, k in zip(column.coded.texts, found, strict=True) if k is None]:
        ties = [text for text in strays if name_key(text) in DRAWS | _NO_WINNER]
        tie = Message("if they mean a tie, use ", _with_ties(spellings, ties or strays[:5]), "; ")
        column.refuse_values(
            [k is None for k in found],
            f"outside the levels {[label for level in spellings for label in level]}",
            tie if ties or names_draws else "",
            "" if ties else "correct those cells, for a grade of a win add the level, ",
            "or if they mean no outcome, pass ",
            Option("missing", strays[:5]),
        )
    outcome = column.coded.spread(found, -1, np.int32)
    return Outcomes(tuple(clean(level[0]) for level in spellings), outcome)


def _with_ties(spellings: Sequence[tuple[Any, ...]], more: Sequence[str]) -> Option:
    """The levels with every kind of tie, and `more`, in one middle level."""
    others = [level for level in spellings if DRAWS.isdisjoint(name_keys(level))]
    half = len(others) // 2
    wins, losses = others[:half], others[len(others) - half :]
    ties = [label for level in spellings if level not in wins + losses for label in level]
    merged = [*wins, (*ties, *more), *losses]
    return Option("levels", [level if len(level) > 1 else level[0] for level in merged])


def winner_words(sides: Sequence[Hashable], draws: Sequence[Any] = ()) -> dict[str, int]:
    """The outcome that each word for a draw, and the name of each side's column, stands for."""
    words = dict.fromkeys([*DRAWS, *name_keys(draws)], 1)
    return words | dict(zip(name_keys(sides), (0, 2), strict=False))


def _looked_up(keys: Sequence[str], meaning: dict[str, int]) -> list[int | None]:
    """What each key means, as it stands or else without a plus sign and marks such as ``(OT)``."""
    # Of the levels themselves only the sign may go, since "win (OT)" does not stand for "win".
    unsigned = {key.lstrip("+±"): k for key, k in meaning.items()} | meaning
    bare = [re.sub(r"^[+±](?=\d)", "", without_marks(key)) for key in keys]
    return [meaning.get(key, unsigned.get(plain)) for key, plain in zip(keys, bare, strict=True)]


def _from_winners(column: Column, items: Coded, words: dict[str, int]) -> Outcomes:
    position = {key: i for i, key in enumerate(items.keys)}
    named, meanings = _looked_up(column.keys, position), _looked_up(column.keys, words)
    outcome = column.coded.spread([-2 if k is None else k for k in meanings], -1, np.int32)
    if any(item is not None for item in named):
        winner = column.coded.spread([-1 if i is None else i for i in named], -1, np.int32)
        for slot, item in enumerate(items.codes):  # any player stands for a side
            np.copyto(outcome, 2 * (slot % 2), where=winner == item)
    if (is_stray := outcome == -2).any():
        known = zip(column.coded.texts, named, meanings, strict=True)
        strays = [text for text, i, k in known if i is None and k is None]
        n_winners = sum(i is not None or k in (0, 2) for i, k in zip(named, meanings, strict=True))
        remedy = _winner_remedy(column, strays, n_winners)
        column.refuse(is_stray, "naming neither of the row's items", remedy)
    return Outcomes(THREE_LEVELS, outcome)


def _winner_remedy(column: Column, words: Sequence[str], n_winners: int) -> str:
    """What to do with `words` that are no items, in a column that names `n_winners` that are."""
    if not words:
        return Message("correct those cells, or list the outcomes in ", Option("levels"))
    if all(_SCORELINE.fullmatch(key) for key in name_keys(words)):
        return Message("if these are scores, pass that column as ", Option("scores"), " instead")
    if n_winners > 1 or _NO_WINNER.issuperset(name_keys(words)):
        return Message(
            "correct those cells, or pass ",
            Option("draws", words[:5]),
            " if they mean a draw, or ",
            Option("missing", words[:5]),
            " if they mean no outcome",
        )
    are_shares = all(re.fullmatch(r"0?[.,]\d+|0|1([.,]0+)?", word) for word in words)
    share = "if these are the first item's shares of a win, pass ", Option("share", column.name)
    return Message(
        Message(*share, " instead; ") if are_shares and not all(map(str.isdecimal, words)) else "",
        f"if {listing(map(repr, column.coded.texts), 7)} are outcomes, list them in ",
        Option("levels"),
        ", from the best for the first item to the best for the second",
    )


def wins_or_draws(table: Table, drawn: Hashable | None) -> Outcomes:
    """Wins for the first item, except in the rows that the column `drawn` marks."""
    if drawn is not None:
        return Outcomes(THREE_LEVELS, table[drawn].flags(YES | DRAWS, NO_DRAW).astype(np.int32))
    note_unread_draws(table, [], lambda name: Option("drawn", name))
    return Outcomes(TWO_LEVELS, np.zeros(len(table), np.int32))


def note_unread_draws(table: Table, read: Sequence[Any], remedy: Callable[[Any], Any]) -> None:
    """Point out a column, beyond those that are `read`, that plainly marks or counts draws."""
    for name, key in zip(table.names, name_keys(table.names), strict=True):
        if key not in DRAW_COLUMNS or key in name_keys(read):
            continue
        marks = DRAWS if key in ("result", "outcome") else YES | DRAWS
        with suppress(DataError):  # then it holds something else, such as odds
            column, is_count = table[name], key in ("draws", "ties")
            if (column.amounts(AS_WEIGHT) > 0 if is_count else column.flags(marks, NO_DRAW)).any():
                found = f"Column {name!r} seems to show draws, which were not read as such; use "
                table.notes += (Message(found, remedy(name), "."),)


def check_levels(outcomes: Outcomes, items: Coded) -> None:
    """Refuse levels that are the winners' names, since a level stands for a side."""
    item_of = find_items(items.values, outcomes.levels, "average")
    are_codes = len(items.values) == 2 and all(map(str.isdecimal, items.values))  # such as 1 and 2
    if are_codes or np.count_nonzero(item_of >= 0) < 2:
        return
    named = np.append(item_of, -1)[outcomes.outcome]
    is_first, is_second = named == items.codes[:2]
    lead = len(outcomes.levels) - 1 - 2 * outcomes.outcome
    differs = (is_first & (lead <= 0)) | (is_second & (lead >= 0))
    # Items A, B and C may well have the levels A and B, but then some level names neither item.
    if differs.any() and (is_first | is_second | (named < 0)).all():
        others = [level for level, i in zip(outcomes.levels, item_of, strict=True) if i < 0]
        best, *middle, worst = outcomes.levels
        raise DataError(
            "the outcomes seem to name the winning item, while a level stands for the first or "
            "the second side; leave out ",
            Option("levels"),
            Message(" and pass ", Option("draws", others)) if others else "",
            ", or if they do stand for the sides, pass ",
            Option("levels", [("first", best), *middle, ("second", worst)]),
        )


def _read_scores(columns: Sequence[Column]) -> Floats:
    """Both sides' scores, from a column each or from one column of scores such as ``2-1``."""
    if len(columns) not in (1, 2):
        raise DataError("scores must name two columns, the first item's and the second's")
    if len(columns) == 2:
        return np.column_stack([_side_scores(column) for column in columns])
    (column,) = columns
    lines = [_scoreline(key) for key in column.keys]
    column.refuse_values(
        [not line and key not in UNPLAYED for line, key in zip(lines, column.keys, strict=True)],
        "not of the form 2-1",
        "correct or empty those cells, or name a column for each side in ",
        Option("scores"),
    )
    unplayed = np.nan, np.nan
    return np.array([line or unplayed for line in [*lines, None]])[column.coded.codes]


def _read_margin(table: Table, name: Hashable) -> Floats:
    if len(as_tuple(name)) != 1 or isinstance(name, list):
        raise DataError(Option("margin"), " names one column; for two, pass ", Option("scores"))
    return _side_scores(table[name])


def _side_scores(column: Column) -> Floats:
    """One side's scores, which may have halves, or marks such as the shoot-out in ``1 (4)``."""
    if column.is_numeric:
        return column.numbers()
    texts = [without_marks(key) for key in column.keys]
    cells = [
        "" if text in UNPLAYED else _points(text) if re.fullmatch(r"\d*1/2", text) else text
        for text in texts
    ]
    known = zip(cells, column.coded.values, Numerals(cells).is_word, strict=True)
    return column.respelling([value if word else cell for cell, value, word in known]).numbers()


def _scoreline(key: str) -> tuple[float, float] | None:
    """The leading score. A second one must be a shoot-out or in brackets, unlike a tennis set."""
    if not (match := _SCORELINE.fullmatch(key)) or _UNFINISHED.search(match[3]):
        return None
    rest = re.sub(r"\(.*?\)|\[.*?\]", "", match[3])
    if re.search(r"\d ?[-:/] ?\d|^,\d", rest) and not _SHOOTOUT.search(rest):
        return None
    return _points(match[1]), _points(match[2])


def _points(text: str) -> float:
    return float(text.replace("1/2", ".5").replace(",", "."))


def graded(lead: Floats, margins: Sequence[float] | None) -> Outcomes:
    """Grade the first item's leads. Each margin is the least lead that reaches its grade."""
    steps = _checked(margins)
    difference = lead.round(10)  # so that 0.3 - 0.1 reaches a margin of 0.2
    outcome = np.full(len(lead), len(steps), np.int32)
    for step in steps:
        outcome -= difference >= step
        outcome += difference <= -step
    outcome[np.isnan(difference)] = -1
    return Outcomes(margin_levels(steps), outcome)


def margin_levels(margins: Sequence[float]) -> tuple[str, ...]:
    """The names of the levels that these margins make, best for the first item leading."""
    if len(margins) == 1:
        return THREE_LEVELS
    spans = [*(_span(low, high) for low, high in pairwise(margins)), f"{margins[-1]:g}+"]
    wins = [f"win by {span}" for span in reversed(spans)]
    return (*wins, "draw", *(f"loss by {span}" for span in spans))


def _span(low: float, high: float) -> str:
    if low % 1 or high % 1:
        return f"{low:g} to under {high:g}"
    return f"{low:g}" if high == low + 1 else f"{low:g}-{high - 1:g}"


def _checked(margins: Sequence[float] | None) -> tuple[float, ...]:
    if margins is None:
        return (1e-11,)  # any lead wins
    steps = as_tuple(margins)
    are_numbers = steps and all(isinstance(step, int | float | np.number) for step in steps)
    if not are_numbers or not all(low < high for low, high in pairwise((0, *steps, np.inf))):
        raise DataError(f"margins must be increasing positive numbers like (1, 2), not {margins!r}")
    return steps
