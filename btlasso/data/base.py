"""The arrays of paired comparisons, and what can be done with them once they are read."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from ..errors import DataError, Option, Phrase, counted, listing
from ..io import Frame
from ..io.names import Coded, find_items, name_keys
from .contests import Contests
from .covariates import Columns, Covariate, Source, as_tuple, check_covariates, standard_columns
from .decay import HalfLife, decay
from .lineups import numbered
from .schema import Schema
from .side_tables import item_covariate, read_side_table
from .slots import Slots

ODDS_COLUMNS = {2: ("odds_win", "odds_loss"), 3: ("odds_win", "odds_draw", "odds_loss")}
_ROW_FIELDS = ("outcome", "index", "count", "weight", "neutral", "time", "scores", "margin", "odds")


@dataclass(frozen=True, eq=False, repr=False)
class BaseComparisons:
    """`Comparisons` without their constructors, so that those can be built on this class."""

    items: tuple[str, ...]  # sorted, and each appears in some row
    levels: tuple[str, ...]  # best for the first item leads
    by_slot: Ints  # int32 positions in items, as `Slots` has them
    outcome: Ints  # int32 positions in levels; -1 is missing
    covariates: Mapping[str, Covariate]
    index: pd.Index
    schema: Schema  # reads new frames for prediction
    ordered: bool = True  # False where first and second mean nothing, as in winner/loser data
    # The groupings by their column, subjects first. Groups without names have numbers as values.
    grouped_by: Mapping[str, Coded] = field(default_factory=dict)
    count: Floats | None = None  # whole numbers
    weight: Floats | None = None
    neutral: Bools | None = None
    time: NDArray[Any] | None = None  # float64 or datetime64
    scores: Floats | None = None  # shape (n, 2)
    margin: Floats | None = None  # the first item's lead, as given or as the scores imply it
    odds: Floats | None = None  # decimal odds on win, draw and loss, or on win and loss
    contests: Contests | None = None  # if each row is an entrant
    notes: tuple[str, ...] = ()  # what every result should say about how the rows were read

    @property
    def slots(self) -> Slots:
        """Every item of each row, with its side."""
        return Slots(self.by_slot, None if self.contests is None else self.contests.contest)

    @property
    def first(self) -> Ints:
        """Each row's first item, or its entrant, as a position in `items`."""
        return self.by_slot[0]

    @property
    def second(self) -> Ints:
        """Each row's second item. An entrant stands for both sides."""
        return self.by_slot[:2][-1]

    @property
    def subject(self) -> Ints | None:
        """Each row's subject, as a position in any `subjects`; −1 is missing."""
        return next(iter(self.groupings), None)

    @property
    def has_own_margins(self) -> bool:
        """Whether some row has a margin that no scores imply."""
        if self.margin is None:
            return False
        return self.scores is None or bool(np.isnan(self.scores[~np.isnan(self.margin)]).any())

    @property
    def subjects(self) -> tuple[str, ...] | None:
        """The names of the subjects, if they have any."""
        names = next((grouping.values for grouping in self.grouped_by.values()), None)
        return None if names is None or isinstance(next(iter(names), ""), int) else tuple(names)

    @property
    def groupings(self) -> tuple[Ints, ...]:
        """For each way in which rows depend on each other, their groups. Subjects come first."""
        return tuple(grouping.codes for grouping in self.grouped_by.values())

    def inseparable(self) -> list[tuple[str, ...]]:
        """The players who only ever appear together, so that results show only their sum.

        Returns
        -------
        list of tuple
            Each group's names, with the largest groups first. Rows without an outcome do not count.

        Examples
        --------
        >>> import btlasso as bt
        >>> games = {"winner": [["Al", "Bo"], ["Cy"]], "loser": [["Cy", "Di"], ["Bo", "Al"]]}
        >>> bt.Comparisons.from_wins(games).inseparable()
        [('Al', 'Bo')]
        """
        groups = self.slots.take(self.outcome >= 0).inseparable() if self.slots.are_lineups else []
        return [tuple(self.items[item] for item in group) for group in groups]

    def __len__(self) -> int:
        return len(self.outcome)

    def __repr__(self) -> str:
        parts = [counted(len(self), "row"), counted(len(self.items), "item")]
        if self.contests is not None:
            parts[0] += f" in {counted(len(self.contests.names), 'contest')}"
        elif self.count is not None:
            parts[0] += f" ({counted(float(np.nansum(self.count)), 'comparison')})"
        if self.subject is not None:
            parts.append(counted(self.subject.max(initial=-1) + 1, "subject"))
        if self.contests is None:
            parts.append(counted(len(self.levels), "level"))
        if self.covariates:
            parts.append(f"covariates {listing(self.covariates, 4)}")
        return f"<Comparisons: {', '.join(parts)}>"

    def __getitem__(
        self, selection: slice | int | Sequence[int] | NDArray[Any] | pd.Series
    ) -> Self:
        """The rows chosen by a boolean mask, a slice or positions, and the items still in them."""
        rows = self._positions(selection)
        fields = {name: getattr(self, name) for name in _ROW_FIELDS}
        fields = {name: values[rows] for name, values in fields.items() if values is not None}
        items = Coded(self.by_slot, self.items).take(rows)
        fields.update(items=items.values, by_slot=items.codes)
        fields["contests"] = None if self.contests is None else self.contests.take(rows)
        fields["grouped_by"] = {name: groups.take(rows) for name, groups in self.grouped_by.items()}
        covariates = {
            name: covariate.with_sides([side[rows] for side in covariate.sides])
            for name, covariate in self.covariates.items()
        }
        return replace(self, covariates=covariates, **fields)

    def _positions(self, selection: Any) -> Ints:
        if isinstance(selection, slice):
            return np.arange(*selection.indices(len(self)))
        if isinstance(selection, pd.Series) and selection.dtype.kind == "b":
            selection = self._aligned(selection).to_numpy(bool, na_value=False)
        rows = np.atleast_1d(selection)
        if rows.dtype.kind == "b":
            if rows.shape != (len(self),):
                raise DataError(
                    f"the mask has {rows.size:,} values for {counted(len(self), 'row')}"
                )
            return np.flatnonzero(rows)
        if rows.ndim > 1 or (rows.size and rows.dtype.kind not in "iu"):
            raise DataError(
                "choose rows with a boolean mask, a slice or positions; for columns, use to_frame()"
            )
        if rows.size == len(self) > 2 and rows.min() >= 0 and rows.max() == 1:
            raise DataError("0 and 1 would be taken for positions; for a mask, write flags == 1")
        return rows.astype(np.intp, copy=False)

    def _aligned(self, mask: pd.Series) -> pd.Series:
        """Match a mask by its labels, as pandas would, where it has one for every row."""
        if mask.index.equals(self.index) or not mask.index.is_unique:
            return mask
        found = mask.index.get_indexer(self.index)
        return mask if (found < 0).any() else mask.iloc[found]

    def complete(
        self, covariates: Iterable[str] = (), *, scores: bool = False, time: bool = False
    ) -> Bools:
        """Which rows have an outcome and no other gaps that matter.

        Where the data has subjects, counts or weights, a row needs those too. An entrant also
        needs a contest in which the complete rows still have some order.

        Parameters
        ----------
        covariates, scores, time
            What a row must have besides its outcome.

        Returns
        -------
        numpy.ndarray
            A mask of the rows.

        Examples
        --------
        >>> import btlasso as bt
        >>> games = {"first": ["Ash", "Elm"], "second": ["Elm", "Oak"], "score": ["2-1", ""]}
        >>> bt.Comparisons.from_matches(games, scores="score").complete()
        array([ True, False])
        """
        names = as_tuple(covariates)
        check_covariates(names, self.covariates)
        if scores and self.scores is None:
            raise DataError("the data has no scores; read it with ", Option("scores"))
        if time and self.time is None:
            raise DataError("the data has no dates or rounds; read it with ", Option("time"))
        mask = self.outcome >= 0
        for group in self.groupings:
            mask &= group >= 0
        needed = [self.count, self.weight, self.time if time else None]
        needed += [side for name in names for side in self.covariates[name].sides]
        if scores and self.scores is not None:
            needed += list(self.scores.T)
        for values in needed:
            if values is not None:
                mask &= ~np.isnan(values)
        return mask if self.contests is None else self.contests.informative(mask)

    def dropna(self, *covariates: str) -> Self:
        """The rows that have an outcome and the named covariates, by default all of them.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> import btlasso as bt
        >>> games = {"winner": ["Ash", "Elm"], "loser": ["Elm", "Oak"], "rain": [3, None]}
        >>> len(bt.Comparisons.from_wins(games, covariates=["rain"]).dropna())
        1
        """
        return self[self.complete(covariates or self.covariates)]

    def importance(self, half_life: HalfLife | None = None) -> Floats | None:
        """Each row's weight times its time decay, or None if there is neither.

        Parameters
        ----------
        half_life
            A number in the unit of a numeric time, or a duration such as ``"365D"`` for dates. The
            decay is 1 at the latest time that has an outcome.

        Returns
        -------
        numpy.ndarray or None
        """
        if half_life is None:
            return self.weight
        decayed = decay(self.time, self.outcome >= 0, half_life)
        return decayed if self.weight is None else decayed * self.weight

    def weights(self, half_life: HalfLife | None = None) -> Floats:
        """Each row's count times its `importance`. A fit first rescales weights to a mean of 1.

        Returns
        -------
        numpy.ndarray

        Examples
        --------
        >>> import btlasso as bt
        >>> games = {"winner": ["Ash", "Elm"], "loser": ["Elm", "Oak"], "round": [1, 3]}
        >>> bt.Comparisons.from_wins(games, time="round").weights(half_life=1)
        array([0.25, 1.  ])
        """
        weights = np.ones(len(self))
        for factor in (self.count, self.importance(half_life)):
            if factor is not None:
                weights *= factor
        return weights

    def to_frame(self) -> pd.DataFrame:
        """One row a comparison, in a form that every fit can predict from.

        Returns
        -------
        pandas.DataFrame
            The columns ``first``, ``second`` and ``outcome``; those of ``subject``, ``count``,
            ``weight``, ``neutral``, ``time``, ``margin``, ``score_first``, ``score_second``,
            ``odds_win``, ``odds_draw`` and ``odds_loss`` that the data has; any further groupings;
            and each covariate ``X``, as ``X_first`` and ``X_second`` if it has one for each side.
            Line-ups have ``first_1``, ``first_2`` and so on, and so have their players' traits.

        Examples
        --------
        >>> import btlasso as bt
        >>> bt.Comparisons.from_wins({"winner": ["Ash"], "loser": ["Elm"]}).to_frame()
          first second outcome
        0   Ash    Elm     win
        """
        names = Coded(self.by_slot, self.items).decoded()
        columns: dict[str, Any]
        if (contests := self.contests) is None:
            columns = self._by_slot("", names)
            levels = pd.Index(self.levels)
            columns["outcome"] = pd.Categorical.from_codes(self.outcome, levels, ordered=True)
        else:
            contest = pd.Series(contests.names).array.take(contests.contest)
            columns = {"contest": contest, "item": names[0], "place": contests.place}
            if contests.worst is not None:
                columns["worst"] = contests.worst
        for name, grouping in self.grouped_by.items():
            if "subject" in columns:
                columns[f"{name}_group" if name in columns else name] = grouping.decoded()
            elif self.subjects is None:
                columns["subject"] = grouping.spread(grouping.values, -1, np.int32)
            else:
                columns["subject"] = grouping.decoded()
        for name in ("count", "weight", "neutral", "time"):
            if getattr(self, name) is not None:
                columns[name] = getattr(self, name)
        if self.has_own_margins:
            columns["margin"] = self.margin
        if self.scores is not None:
            columns.update(zip(standard_columns("score", True), self.scores.T, strict=True))
        if self.odds is not None:
            columns.update(zip(ODDS_COLUMNS[self.odds.shape[1]], self.odds.T, strict=True))
        for name, covariate in self.covariates.items():
            sides: Any = covariate.sides
            if covariate.labels is not None:
                sides = [
                    pd.Categorical.from_codes(c.codes, pd.Index(c.values))
                    for c in covariate.coded()
                ]
            if self.contests is not None:
                sides = sides[:1]
            own = self._by_slot(f"{name}_", sides) if len(sides) > 1 else {name: sides[0]}
            for column, side in own.items():
                if column in columns and not _are_alike(columns[column], side):
                    raise DataError(f"covariate {name!r} clashes with column {column!r}; rename it")
                columns[column] = side
        return pd.DataFrame(columns, index=self.index)

    def _by_slot(self, prefix: str, values: Sequence[Any]) -> dict[str, Any]:
        """The columns of each side's values, or of each player's with gaps for empty slots."""
        names = f"{prefix}first", f"{prefix}second"
        if len(values) == 2:
            return dict(zip(names, values, strict=True))
        filled = zip(values, self.slots.present, strict=True)
        cells = [pd.Series(own).where(present).array for own, present in filled]
        return {
            column: own
            for side, name in enumerate(names)
            for column, own in zip(numbered(name, len(cells) // 2), cells[side::2], strict=True)
        }

    def with_item_covariates(
        self,
        frame: Frame | pd.Series,
        key: Hashable | None = None,
        covariates: Columns | None = None,
        *,
        categorical: Iterable[str] = (),
        known_before: Iterable[str] = (),
    ) -> Self:
        """Add covariates from a table with one row an item, such as market values.

        A fit remembers the values, so rows to predict need only name their items.

        Parameters
        ----------
        key
            The column of names. By default the index or, where that only numbers the rows, the one
            column that names all the items.
        covariates, categorical, known_before
            As in `from_matches`, with one column each. By default all other columns are covariates.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> import btlasso as bt
        >>> data = bt.Comparisons.from_wins({"winner": ["tea"], "loser": ["ale"]})
        >>> data.with_item_covariates({"drink": ["ale", "tea"], "Price": [4, 2.5]}, "drink")
        <Comparisons: 1 row, 2 items, 2 levels, covariates Price>
        """
        options = covariates, categorical, known_before
        names, sources, added, notes = read_side_table(frame, key, self.items, "item", *options)
        for name, given in added.items():
            cells = given.first if given.labels is None else given.coded()[0].decoded()
            by_item = dict(zip(names, cells.tolist(), strict=True))
            sources[name] = replace(sources[name], sided=True, by_item=by_item)
            added[name] = item_covariate(name, sources[name], Coded(self.by_slot, self.items))
        return self._with_covariates(added, sources, notes)

    def with_subject_covariates(
        self,
        frame: Frame | pd.Series,
        key: Hashable | None = None,
        covariates: Columns | None = None,
        *,
        categorical: Iterable[str] = (),
        known_before: Iterable[str] = (),
    ) -> Self:
        """Add covariates from a table with one row a subject, as in `with_item_covariates`.

        Subjects that the table lacks get missing values. A fit keeps nothing of this table, so rows
        to predict bring these columns with them.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> import btlasso as bt
        >>> answers = {"winner": ["tea"], "loser": ["ale"], "id": [7]}
        >>> data = bt.Comparisons.from_wins(answers, subject="id")
        >>> data.with_subject_covariates({"id": [7], "Age": [31]}, "id").covariates["Age"].first
        array([31.])
        """
        who, subjects = self.subject, self.subjects
        if who is None or subjects is None:
            raise DataError("the data has no named subjects; read it with ", Option("subject"))
        options = covariates, categorical, known_before
        names, sources, added, notes = read_side_table(frame, key, subjects, "subject", *options)
        position = find_items(names, subjects, "average")
        rows = Coded(Coded(who, subjects).spread(position, -1, np.int32), names)
        for name, given in added.items():
            added[name] = replace(given, first=rows.spread(given.first, np.nan, float))
        return self._with_covariates(added, sources, notes)

    def _with_covariates(
        self, added: Mapping[str, Covariate], sources: Mapping[str, Source], notes: tuple[str, ...]
    ) -> Self:
        if taken := [name for name in added if name in self.covariates]:
            raise DataError(
                f"the data already has {listing(map(repr, taken))}; ",
                Phrase("choose other names in covariates=", "rename the effect as NAME=COLUMN"),
            )
        schema = replace(self.schema, covariates={**self.schema.covariates, **sources})
        notes = tuple(dict.fromkeys(self.notes + notes))
        return replace(self, covariates={**self.covariates, **added}, schema=schema, notes=notes)


Data = TypeVar("Data", bound=BaseComparisons)


def row_counts(data: BaseComparisons) -> Floats:
    """How many comparisons each row stands for."""
    return np.ones(len(data)) if data.count is None else data.count


def describe_row(data: BaseComparisons, row: int) -> str:
    """A row's sides for a message, such as "Ash against Elm"."""
    return " against ".join(data.slots.take([row]).names(data.items)[:, 0])


def _are_alike(one: Any, other: Any) -> bool:
    """Whether two columns say the same, as when the subject is also a covariate."""
    ours, theirs = (name_keys(pd.Series(cells).dropna().tolist()) for cells in (one, other))
    return ours == theirs
