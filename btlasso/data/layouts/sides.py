"""Two rows a match, one for each side."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Ints
from ...errors import DataError, Option, Phrase
from ...io.columns import NO, YES
from ...io.names import Coded, kinds_of, unify
from ...io.table import Table
from ..fields import Details, Rows
from ..items import NAME_REMEDY, read_pairs, without_blanks
from ..outcomes import Results, from_labels

_HOME = YES | {"home", "h", "vs"}
_AWAY = NO | {"away", "a", "road", "visitor", "@", "neutral"}


@dataclass(frozen=True)
class Pairing:
    """The columns that tell which two rows make a match, and which of them comes first."""

    item: Hashable | None  # None for profiles, which have traits and no name
    match: tuple[Hashable, ...]
    opponent: Hashable | None
    home: Hashable | None

    def items(self, table: Table, other: Table) -> Coded:
        """The items of both sides' rows. Profiles all go by the name of their side."""
        if self.item is None:
            return Coded(np.indices((2, len(table)), np.int32)[0], ("first", "second"))
        return read_pairs(table[self.item], other[self.item])

    def split(self, table: Table, *results: Hashable) -> tuple[Table, Table, Bools | None]:
        """The first side's rows, the second side's, and the matches with neither side at home."""
        table = without_blanks(table, self.match if self.item is None else [self.item], *results)
        match = self._match_numbers(table)
        table[self.match[0] if self.match else self.item].refuse(
            np.bincount(match)[match] != 2,
            "in matches that do not have exactly two rows",
            "add or drop rows, or list the columns that tell the matches apart in ",
            Option("match"),
        )
        first, second = np.argsort(match, kind="stable").reshape(-1, 2).T
        if self.home is None:
            return table.take(first), table.take(second), None
        at_home = table[self.home].flags(_HOME, _AWAY)
        table[self.home].take(second).refuse(
            at_home[first] & at_home[second],
            "putting both sides of a match at home",
            "mark one side, or neither at a neutral venue",
        )
        first, second = np.where(at_home[second], [second, first], [first, second])
        neutral = ~at_home[first]
        return table.take(first), table.take(second), neutral if neutral.any() else None

    def _match_numbers(self, table: Table) -> Ints:
        """Number the matches in order of appearance."""
        keys = []
        for name in self.match:
            _, (codes,) = unify([table[name].coded])
            table[name].refuse(codes < 0, "missing", NAME_REMEDY)
            keys.append(codes)
        if self.opponent is not None:
            teams = read_pairs(table[self.item], table[self.opponent]).codes
            keys += [teams.min(axis=0), teams.max(axis=0)]
        return kinds_of(keys)


def read_sides(table: Table, pairing: Pairing, results: Results, details: Details) -> Rows:
    """The matches. The second side's row may fill in an outcome, but must not contradict it."""
    has_traits = any(source.sided for source in details.sources.values())
    if pairing.item is None and (pairing.opponent is not None or not has_traits):
        raise DataError(
            "name the column of each row's own team in ",
            Option("item"),
            Phrase(", or the traits of profiles in covariates=", ", or give --global-effect"),
        )
    table, other, neutral = pairing.split(table, *results.columns)
    items = pairing.items(table, other)
    scores = [side[name] for name in results.scores for side in (table, other)]
    own = results.read(table, scores, items)
    if (outcome := results.outcome) is not None:
        seen = from_labels(other[outcome], results, items).outcome
        if results.levels is not None:
            seen = np.where(seen < 0, -1, len(own.levels) - 1 - seen)
        other[outcome].refuse(
            (own.outcome >= 0) & (seen >= 0) & (own.outcome != seen),
            "contradicting the other row of the match",
            "give each row its own side's outcome",
        )
        own = own._replace(outcome=np.maximum(own.outcome, seen))
    return Rows(table, items, own, other, neutral=neutral)
