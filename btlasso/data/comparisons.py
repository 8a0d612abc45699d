"""Paired comparisons as checked arrays, with a constructor for each layout of table."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Any, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..choices import Unranked
from ..errors import DataError, Option, Phrase, all_of, check_choice, listing
from ..files import FilePath
from ..io import Frame, Table, blaming
from ..io.grid import IfPresent
from ..io.publishers import ARENA_COLUMNS, ARENA_COUNTS, ARENA_MODELS
from ..io.table import opened
from .base import BaseComparisons
from .combining import concat, join_seasons
from .covariates import Columns, as_tuple, read_covariates, sources_of
from .fields import Details, Rows, read_fields
from .items import paired_rows
from .layouts.choices import read_by_alternative, read_by_task
from .layouts.counts import read_count_table, read_matrix
from .layouts.entrants import ContestColumns, check_one_layout, check_shared
from .layouts.football import football_columns, in_season
from .layouts.matches import read_results
from .layouts.r import read_response
from .layouts.rankings import Places, read_by_entrant, read_by_item, read_by_place, read_orders
from .layouts.sides import Pairing, read_sides
from .layouts.surveys import read_by_rating, read_by_subject, read_wide
from .lineups import Side, side_columns
from .outcomes import Results, wins_or_draws
from .repeats import check_repeats
from .schema import Schema
from .standings import in_competition, league_table


class Comparisons(BaseComparisons):
    """Paired comparisons, one row each. The ``from_`` constructors read the common layouts.

    Rows without an outcome, such as matches still to be played, stay in the data: a fit leaves
    them out and can predict them. ``len(data)`` counts the rows, and ``data[mask]`` chooses some.

    Attributes
    ----------
    items, levels, covariates, subjects : the names in the data.
    first, second, outcome, subject : for each row, positions in those names; −1 is missing.
    index, count, weight, neutral, time, scores, margin, odds : each row's label, and its columns.
    by_slot : `first` and `second` as (slot, row), and after them a line-up's further players.
    grouped_by : the groupings of ``subject=[a, b]``, by name.
    contests : for rankings and choices, where a row is an entrant: its contest and place.
    ordered, notes : whether coming first means anything, and how the rows were read.

    Examples
    --------
    >>> import btlasso as bt
    >>> data = bt.Comparisons.from_wins({"winner": ["Ash", "Elm"], "loser": ["Elm", "Oak"]})
    >>> data.items
    ('Ash', 'Elm', 'Oak')
    >>> data[:1]
    <Comparisons: 1 row, 2 items, 2 levels>
    """

    @classmethod
    def from_matches(
        cls,
        frame: Frame,
        first: Side = "first",
        second: Side = "second",
        *,
        scores: Sequence[Hashable] | None = None,
        margin: Hashable | None = None,
        margins: Sequence[float] | None = None,
        outcome: Hashable | None = None,
        levels: Sequence[Any] | None = None,
        draws: Sequence[Any] = (),
        missing: Sequence[Any] = (),
        share: Hashable | None = None,
        ordered: bool = True,
        covariates: Columns | None = None,
        categorical: Iterable[str] = (),
        known_before: Iterable[str] = (),
        subject: Hashable | Sequence[Hashable] | None = None,
        count: Hashable | None = None,
        weight: Hashable | None = None,
        neutral: Hashable | None = None,
        time: Hashable | None = None,
        odds: Sequence[Hashable] | None = None,
        dayfirst: bool | None = None,
        drop_self: bool = False,
        allow_repeats: bool = False,
    ) -> Self:
        """Read a table with one row a comparison.

        Parameters
        ----------
        frame
            A pandas or polars frame, a dict of columns, or the path of a file for `read_table`.
        first, second
            The columns of the two items. The first is the home side, or the one shown first.
            For line-ups, give each side a list of columns, one a player, or a column that holds
            lists. Blank cells make a side smaller.
        scores, margins
            The columns of the two scores, or one of scores such as ``2-1`` or ``[2, 1]``. Any lead
            wins, unless `margins` gives the least lead of each grade: ``(1, 2)`` makes five levels.
        margin
            In place of scores, the column of the first item's lead, which is negative for a loss.
        outcome, levels
            In place of scores, a column of labels and their order, best for the first item
            leading. A tuple among the levels merges labels. Without `levels`, the column names
            the winner, or the winner's column.
        draws
            Further words for a draw, in a column that names the winner.
        missing
            Further labels that mean no outcome, such as ``"void"``.
        share
            In place of scores, the column of the first item's share of a win, from 0 to 1.
        ordered
            False if it means nothing which item comes first.
        covariates
            Each name with a pair of columns, one for each side, or with one column for the
            subject. A number may take the place of one column of a pair.
        categorical, known_before
            The covariates that are labels though numeric, and those that a forecast may use.
        subject, count, weight, neutral, time
            The columns of who compared, how many identical comparisons the row stands for, its
            relative importance, whether the venue was neutral, and its date or round. `subject`
            takes several columns where rows depend on each other in several ways, such as
            ``["judge", "prompt"]``. The first holds the subjects.
        odds
            The columns of decimal odds on win, draw and loss, or without draws on win and loss.
        dayfirst
            Whether 01/02/2019 is in February, where the dates do not show it.
        drop_self
            True to leave out rows of an item against itself, which are otherwise refused.
        allow_repeats
            True to accept a table that seems to hold each match twice.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> import btlasso as bt
        >>> games = {"home": ["Ash", "Elm"], "away": ["Elm", "Oak"], "score": ["2-1", "0-0"]}
        >>> bt.Comparisons.from_matches(games, "home", "away", scores="score")
        <Comparisons: 2 rows, 3 items, 3 levels>
        """
        sources = sources_of(covariates, categorical, known_before)
        details = Details(sources, subject, count, weight, time, dayfirst, neutral, odds)
        results = Results(as_tuple(scores), margins, outcome, levels, draws, missing, share, margin)
        results.check("scores")
        table = Table(frame, details.columns(first, second, results.columns))
        rows = read_results(table, (first, second), results, details, drop_self)
        names = side_columns(table, first, second)
        return cls._assemble(rows, details, ordered, allow_repeats, **names)

    @classmethod
    def from_wins(
        cls,
        frame: Frame,
        winner: Side = "winner",
        loser: Side = "loser",
        *,
        drawn: Hashable | None = None,
        covariates: Columns | None = None,
        categorical: Iterable[str] = (),
        known_before: Iterable[str] = (),
        subject: Hashable | Sequence[Hashable] | None = None,
        count: Hashable | None = None,
        weight: Hashable | None = None,
        neutral: Hashable | None = None,
        time: Hashable | None = None,
        odds: Sequence[Hashable] | None = None,
        dayfirst: bool | None = None,
        drop_self: bool = False,
        allow_repeats: bool = False,
    ) -> Self:
        """Read a table that names the winner and the loser, and so has no order of presentation.

        The other options are those of `from_matches`. A pair of covariate columns has the
        winner's first.

        Parameters
        ----------
        winner, loser
            The columns of the two items, or for line-ups those of each side's players.
        drawn
            The column that marks the rows that were draws.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> import btlasso as bt
        >>> games = {"winner": ["Ash", "Elm"], "loser": ["Elm", "Oak"], "tie": [False, True]}
        >>> bt.Comparisons.from_wins(games, drawn="tie").to_frame()["outcome"].tolist()
        ['win', 'draw']
        """
        sources = sources_of(covariates, categorical, known_before)
        details = Details(sources, subject, count, weight, time, dayfirst, neutral, odds)
        table = Table(frame, details.columns(winner, loser, drawn))
        names = side_columns(table, winner, loser)
        table, items = paired_rows(table, winner, loser, (), drop_self)
        rows = Rows(table, items, wins_or_draws(table, drawn))
        return cls._assemble(rows, details, False, allow_repeats, **names)

    @classmethod
    def from_sides(
        cls,
        frame: Frame,
        item: Hashable | None = None,
        *,
        match: Hashable | Sequence[Hashable] | None = None,
        opponent: Hashable | None = None,
        home: Hashable | None = None,
        score: Hashable | None = None,
        margins: Sequence[float] | None = None,
        outcome: Hashable | None = None,
        levels: Sequence[Any] | None = None,
        draws: Sequence[Any] = (),
        missing: Sequence[Any] = (),
        subject_covariates: Columns | None = None,
        ordered: bool | None = None,
        covariates: Columns | None = None,
        categorical: Iterable[str] = (),
        known_before: Iterable[str] = (),
        subject: Hashable | Sequence[Hashable] | None = None,
        count: Hashable | None = None,
        weight: Hashable | None = None,
        neutral: Hashable | None = None,
        time: Hashable | None = None,
        odds: Sequence[Hashable] | None = None,
        dayfirst: bool | None = None,
        allow_repeats: bool = False,
    ) -> Self:
        """Read a table with two rows a match, one for each side.

        The other options are those of `from_matches`, and are read from the first side's row.

        Parameters
        ----------
        item
            The column of the row's own team. None is for profiles that have traits and no name,
            as in a conjoint experiment.
        match, opponent
            The column or columns that identify a match. Without them, rows are paired by `time`
            and by the two teams, for which `opponent` names the other team's column.
        home
            The column that marks the home side, as true/false, 1/0 or Home/Away. A match with
            neither side at home is neutral.
        score, margins, outcome, levels
            The row's own score, or its own outcome with the levels from best to worst.
        covariates
            Columns with a value for each side.
        subject_covariates
            Columns with one value for the match.
        ordered
            By default, whether there is a `home` column, and true for profiles. True without one
            takes the earlier row of each match as its first side.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> import btlasso as bt
        >>> rows = {"Id": [1, 1], "Team": ["Ash", "Elm"], "Home": [0, 1], "Goals": [2, 0]}
        >>> bt.Comparisons.from_sides(rows, "Team", match="Id", home="Home", score="Goals").scores
        array([[0., 2.]])
        """
        results = Results(as_tuple(score), margins, outcome, levels, draws, missing)
        results.check("score")
        if match is None and (opponent is None or item is None):
            by_time = " or with ", all_of("opponent", "time")
            raise DataError("say which rows belong together, with ", Option("match"), *by_time)
        sources = sources_of(covariates, categorical, known_before, subject_covariates, True)
        details = Details(sources, subject, count, weight, time, dayfirst, neutral, odds)
        table = Table(frame, details.columns(item, match, opponent, home, score, outcome))
        pairing = Pairing(item, as_tuple(time if match is None else match), opponent, home)
        rows = read_sides(table, pairing, results, details)
        if ordered is None:
            ordered = home is not None or item is None
        return cls._assemble(rows, details, ordered, allow_repeats, pairing=pairing)

    @classmethod
    def from_counts(
        cls,
        frame: Frame | ArrayLike,
        first: Side = "first",
        second: Side = "second",
        *,
        counts: Sequence[Any] | Mapping[str, Any] | None = None,
        items: Sequence[Any] | None = None,
        ordered: bool = False,
        covariates: Columns | None = None,
        categorical: Iterable[str] = (),
        known_before: Iterable[str] = (),
        subject: Hashable | Sequence[Hashable] | None = None,
        weight: Hashable | None = None,
        neutral: Hashable | None = None,
        time: Hashable | None = None,
        odds: Sequence[Hashable] | None = None,
        dayfirst: bool | None = None,
        drop_self: bool = False,
        allow_repeats: bool = False,
    ) -> Self:
        """Read counts, which stay counts: each pair and level becomes at most one row.

        For a table, the other options are those of `from_matches`.

        Parameters
        ----------
        frame
            A table with a row for each pair. Without `counts`, a square matrix whose cells say
            how often the row's item beat the column's. An empty cell counts as zero, and totals
            are left out.
        counts
            The columns of counts, best for the first item leading, or each level's name with its
            column. A tuple of columns is added up.
        items
            The names of a matrix that has none of its own, such as a NumPy array, or which of its
            rows and columns to read.
        ordered
            True if the table's first item was at home, or was shown first.
        drop_self
            True to ignore counts of an item against itself, such as a matrix's diagonal.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> import btlasso as bt
        >>> bt.Comparisons.from_counts([[0, 7], [3, 0]], items=["Ash", "Elm"])
        <Comparisons: 2 rows (10 comparisons), 2 items, 2 levels>
        """
        sources = sources_of(covariates, categorical, known_before)
        details = Details(sources, subject, None, weight, time, dayfirst, neutral, odds)
        source: Any = pd.DataFrame(frame) if isinstance(frame, np.ndarray | list) else frame
        if counts is None:
            options = {**details._asdict(), "sources": None, "covariates": sources}
            given = [name for name, value in options.items() if as_tuple(value)]
            if given or ordered:
                raise DataError(
                    f"a square matrix of wins takes no {listing(given or ['ordered'])}; for a "
                    "table with a row for each pair, name its columns of counts in ",
                    Option("counts"),
                )
            return cls._assemble(read_matrix(Table(source), items, drop_self), details, False)
        if items is not None:
            raise DataError(Option("items"), " is for a matrix; leave it out of a table of counts")
        rows = read_count_table(source, first, second, counts, details, drop_self)
        names = side_columns(rows.table, first, second)
        return cls._assemble(rows, details, ordered, allow_repeats, **names)

    @classmethod
    def from_wide(
        cls,
        frame: Frame,
        *,
        levels: Sequence[Any] | None = None,
        draws: Sequence[Any] = (),
        missing: Sequence[Any] = (),
        pairs: Sequence[str] | Mapping[Any, tuple[Any, Any]] | None = None,
        separator: str = ":",
        ordered: bool = False,
        covariates: Columns | None = None,
        categorical: Iterable[str] = (),
        known_before: Iterable[str] = (),
        subject: Hashable | Sequence[Hashable] | None = None,
        count: Hashable | None = None,
        weight: Hashable | None = None,
        neutral: Hashable | None = None,
        time: Hashable | None = None,
        odds: Sequence[Hashable] | None = None,
        dayfirst: bool | None = None,
        drop_self: bool = False,
    ) -> Self:
        """Read a survey with one row a subject and one column a pair, such as ``A:B``.

        The other options are those of `from_matches`. Without `subject`, each row is one subject.

        Parameters
        ----------
        levels
            The answers, from the best for the pair's first item to the best for its second. Without
            them, each cell names the item that was preferred.
        pairs, separator
            The columns of answers, or each of them with its two items. By default, all columns
            with the separator between two names.
        ordered
            True if each pair's first item was shown first.
        covariates
            Columns of the subject. A pattern such as ``"liking_{item}"`` stands for a column for
            each item, and gives a value for each side.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> import btlasso as bt
        >>> bt.Comparisons.from_wide({"tea:ale": [1, 2], "tea:milk": [1, 1]}, levels=[1, 2])
        <Comparisons: 4 rows, 3 items, 2 subjects, 2 levels>
        """
        sources = sources_of(covariates, categorical, known_before)
        details = Details(sources, subject, count, weight, time, dayfirst, neutral, odds)
        results = Results(levels=levels, draws=draws, missing=missing)
        rows = read_wide(Table(frame), pairs, separator, results, details, drop_self)
        return cls._assemble(rows, details, ordered)

    @classmethod
    def from_ratings(
        cls,
        frame: Frame,
        *,
        items: Sequence[Hashable] | Mapping[str, Hashable] | None = None,
        item: Hashable | None = None,
        rating: Hashable | None = None,
        margins: Sequence[float] | None = None,
        higher_is_better: bool = True,
        missing: Sequence[Any] = (),
        subject_covariates: Columns | None = None,
        covariates: Columns | None = None,
        categorical: Iterable[str] = (),
        known_before: Iterable[str] = (),
        subject: Hashable | Sequence[Hashable] | None = None,
        count: Hashable | None = None,
        weight: Hashable | None = None,
        neutral: Hashable | None = None,
        time: Hashable | None = None,
        odds: Sequence[Hashable] | None = None,
        dayfirst: bool | None = None,
    ) -> Self:
        """Compare every two items that a subject rated.

        The other options are those of `from_matches`.

        Parameters
        ----------
        items
            For one row a subject: the columns of ratings, or each item's name with its column.
            `covariates` are then as in `from_wide`.
        item, rating, subject
            For one row a rating: the columns of the item, its rating and who gave it. `covariates`
            then have a value for each item, and `subject_covariates` one for the subject.
        margins
            The least difference in rating for each grade. By default the higher rating wins.
        higher_is_better
            False for marks where 1 is best. For ranks, use `from_rankings`.
        missing
            The codes for no answer, such as ``[0, -99]``.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> import btlasso as bt
        >>> panel = {"tea": [9, 4], "ale": [5, -99], "milk": [8, 6]}
        >>> bt.Comparisons.from_ratings(panel, items=["tea", "ale", "milk"], missing=[-99])
        <Comparisons: 4 rows, 3 items, 2 subjects, 3 levels>
        """
        sources = sources_of(
            covariates, categorical, known_before, subject_covariates, items is None
        )
        details = Details(sources, subject, count, weight, time, dayfirst, neutral, odds)
        table, results = Table(frame), Results(margins=margins, missing=missing)
        if items is not None and item is None and rating is None:
            rows = read_by_subject(table, items, results, details)
        elif items is None and None not in (item, rating, subject):
            rows = read_by_rating(table, item, rating, results, details)
        else:
            raise DataError(
                "name the columns of ratings in ",
                Option("items"),
                ", or for one row a rating pass ",
                all_of("subject", "item", "rating"),
            )
        if not higher_is_better:
            rows.outcomes.outcome[:] = len(rows.outcomes.levels) - 1 - rows.outcomes.outcome
        return cls._assemble(rows, details, False)

    @classmethod
    def from_rankings(
        cls,
        frame: Frame,
        contest: Hashable | Sequence[Hashable] = "contest",
        item: Hashable | None = "item",
        rank: Hashable = "place",
        *,
        items: Sequence[Hashable] | Mapping[str, Hashable] | None = None,
        places: Sequence[Hashable] | None = None,
        unranked: Unranked | None = None,
        missing: Sequence[Any] = (),
        higher_is_better: bool | None = None,
        position: Hashable | None = None,
        subject_covariates: Columns | None = None,
        covariates: Columns | None = None,
        categorical: Iterable[str] = (),
        known_before: Iterable[str] = (),
        subject: Hashable | Sequence[Hashable] | None = None,
        count: Hashable | None = None,
        weight: Hashable | None = None,
        time: Hashable | None = None,
        dayfirst: bool | None = None,
    ) -> Self:
        """Read races, ranked ballots or any other rankings, as one row an entrant.

        The other options are those of `from_matches`, with one value for a whole contest.

        Parameters
        ----------
        frame
            A table, or a PrefLib file (soc, soi, toc or toi), which needs no columns named.
        contest, item, rank
            For one row an entrant: the column or columns that identify a contest, the entrant, and
            its place or time. The lowest is best, and equal ones are tied. An `item` of None is for
            profiles that have traits and no name. A contest without any place is still to come.
        items, places
            For one row a contest: each item's column of places, or the columns that name the
            winner, the second and so on. A pattern such as ``"rank*"`` stands for several.
        unranked
            "last" puts entrants without a place behind the others, in no known order, and "absent"
            leaves them out. By default those with a row of their own, or a word such as DNF, are
            last, and the items that a ranking does not list are absent. DNS is always absent.
        missing
            Further codes for no place, beside a blank and 0.
        higher_is_better
            True for points, of which the most win. False for scores of which the lowest wins, as in
            golf, where 0 and less are scores too.
        position
            The column of the position on the ballot, screen or grid. `Order` is then the
            advantage of position 1.
        covariates, subject_covariates
            Columns of the entrant, and of the contest. With one row a contest, an entrant's
            covariate is a pattern such as ``"price_{item}"``, or lists a column for each entrant.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> import btlasso as bt
        >>> race = {"race": 1, "driver": ["Ash", "Elm", "Oak"], "place": [2, "DNF", 1]}
        >>> bt.Comparisons.from_rankings(race, "race", "driver", "place")
        <Comparisons: 3 rows in 1 contest, 3 items>
        """
        check_choice("unranked", unranked, (None, *get_args(Unranked)))
        table, rules = Table(frame), Places(unranked, missing, higher_is_better)
        if table.origin.alternatives and count is None:
            count = "count"
        is_long = items is None and places is None
        sources = sources_of(covariates, categorical, known_before, subject_covariates, is_long)
        details = Details(sources, subject, count, weight, time, dayfirst)
        columns = ContestColumns(as_tuple(contest), item, position)
        check_one_layout(columns, rank != "place", items=items, places=places)
        if items is not None:
            rows = read_by_item(table, items, rules, details)
        elif places is not None:
            rows = read_by_place(table, places, rules, details)
        elif table.origin.alternatives and columns == ContestColumns():
            rows = read_orders(table, rules)
        else:
            rows = read_by_entrant(table, columns, rank, rules)
        return cls._assemble(rows, details, position is not None, contests=columns)

    @classmethod
    def from_choices(
        cls,
        frame: Frame,
        contest: Hashable | Sequence[Hashable] = "contest",
        item: Hashable | None = "item",
        chosen: Hashable = "chosen",
        worst: Hashable | None = None,
        *,
        shown: Sequence[Hashable] | None = None,
        items: Sequence[Any] | None = None,
        ordered: bool = False,
        missing: Sequence[Any] = (),
        position: Hashable | None = None,
        subject_covariates: Columns | None = None,
        covariates: Columns | None = None,
        categorical: Iterable[str] = (),
        known_before: Iterable[str] = (),
        subject: Hashable | Sequence[Hashable] | None = None,
        count: Hashable | None = None,
        weight: Hashable | None = None,
        time: Hashable | None = None,
        dayfirst: bool | None = None,
    ) -> Self:
        """Read choices of one item from a set, or of the best and the worst.

        The other options are those of `from_rankings`.

        Parameters
        ----------
        contest, item
            For one row an item on offer: what identifies a task, and the item.
        chosen, worst
            The columns that mark the chosen row, or name the item. One column may mark both, as 1
            and -1. A task without a choice is left out of a fit, and can be predicted.
        shown, items
            For one row a task: the columns that name the items on offer, or the items themselves if
            they are always the same. An answer names an item, or else its column, number or letter.
        ordered
            True if those items were shown in that order. `Order` is then the first one's advantage.
        missing
            Further codes for no choice.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> import btlasso as bt
        >>> trips = {"took": ["bus", "car"]}
        >>> bt.Comparisons.from_choices(trips, chosen="took", items=["bus", "car", "train"])
        <Comparisons: 6 rows in 2 contests, 3 items>
        """
        table, is_long = Table(frame), shown is None and items is None
        sources = sources_of(covariates, categorical, known_before, subject_covariates, is_long)
        details = Details(sources, subject, count, weight, time, dayfirst)
        columns = ContestColumns(as_tuple(contest), item, position)
        answers = [chosen] if worst is None else [chosen, worst]
        check_one_layout(columns, False, shown=shown, items=items)
        if not is_long:
            rows = read_by_task(table, shown, items, answers, missing, ordered, details)
        elif ordered and position is None:
            raise DataError("name the column that holds the order in ", Option("position"))
        else:
            rows = read_by_alternative(table, columns, answers, missing)
        return cls._assemble(rows, details, ordered or position is not None, contests=columns)

    @classmethod
    def from_football_data(
        cls,
        *paths: Frame,
        margins: Sequence[float] | None = None,
        season: str | int | None = None,
        competition: str | None = None,
        bookmaker: str | None = None,
        dayfirst: bool | None = None,
        drop_self: bool = False,
        allow_repeats: bool = False,
    ) -> Self:
        """Read and join football-data.co.uk files, with their scores, dates, statistics and odds.

        The covariates are those of Shots, ShotsOnTarget, Woodwork, Corners, Fouls, Offsides,
        YellowCards, RedCards, Div and League that the files have. A frame may stand for a file.

        Parameters
        ----------
        margins, drop_self, allow_repeats
            As in `from_matches`; by default the levels are win, draw and loss.
        season, competition
            One value of the column ``Season``, and one of ``Div`` or ``League``, to read alone.
        bookmaker
            The prefix of the odds columns, such as ``"PSC"``. By default Bet365, or where a file
            lacks most of its odds, another bookmaker or the market average.
        dayfirst
            Dates have the day first, as published, unless the file or this option says otherwise.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> import pathlib, tempfile, btlasso as bt
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "E0.csv")
        ...     _ = path.write_text("Date,HomeTeam,AwayTeam,FTHG,FTAG\\n10/08/18,Ash,Elm,2,1\\n")
        ...     bt.Comparisons.from_football_data(path)
        <Comparisons: 1 row, 2 items, 3 levels>
        """
        files = [f for p in paths for f in ([p] if hasattr(p, "columns") else as_tuple(p))]
        if not files:
            raise DataError("from_football_data takes one or more files")
        seasons = []
        for number, file in enumerate(files, 1):
            sheet = opened(file, dayfirst=dayfirst)
            with blaming(file if isinstance(file, str | PathLike) else f"table {number}"):
                if season is not None:
                    sheet = sheet._replace(frame=sheet.frame[in_season(Table(sheet), season)])
                columns = football_columns(Table(sheet), bookmaker, dayfirst)
                columns.update(margins=margins, drop_self=drop_self, allow_repeats=allow_repeats)
                seasons.append(cls.from_matches(sheet, **columns))
        data = concat(seasons) if allow_repeats else join_seasons(seasons)
        return data if competition is None else in_competition(data, competition)

    @classmethod
    def from_arena(
        cls,
        frame: Frame,
        *,
        ordered: bool | None = None,
        levels: Sequence[Any] | None = None,
        draws: Sequence[Any] = (),
        missing: Sequence[Any] = (),
        covariates: Columns | None = None,
        categorical: Iterable[str] = (),
        known_before: Iterable[str] = (),
        subject: Hashable | Sequence[Hashable] | None = None,
        weight: Hashable | None = None,
        time: Hashable | None = None,
        dayfirst: bool | None = None,
        drop_self: bool = False,
        allow_repeats: bool = False,
    ) -> Self:
        """Read votes between models as Chatbot Arena publishes them. "Both bad" is a draw.

        The other options are those of `from_matches`.

        Parameters
        ----------
        frame
            A table with the columns ``model_a`` and ``model_b``, and either ``winner`` or the
            counts ``winner_model_a``, ``winner_model_b`` and ``winner_tie``. Or the path of a JSON
            file with the keys ``models``, ``X`` for the pairs and ``Y`` for their counts.
        ordered
            Whether ``model_a`` was shown first. By default true, unless the votes are added up.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> import btlasso as bt
        >>> votes = {"model_a": "Ash", "model_b": "Elm", "winner": ["model_b", "tie (bothbad)"]}
        >>> bt.Comparisons.from_arena(votes).to_frame()["outcome"].tolist()
        ['loss', 'draw']
        """
        sources = sources_of(covariates, categorical, known_before)
        details = Details(sources, subject, None, weight, time, dayfirst)
        sheet = opened(frame, details.columns(map(IfPresent, ARENA_COLUMNS)))
        table = Table(sheet)
        if not table.first_present((*ARENA_MODELS, "winner"), (*ARENA_MODELS, *ARENA_COUNTS[:2])):
            raise DataError(
                "votes of an arena have the columns model_a, model_b and winner, not "
                f"{listing(map(repr, table.names))}; name other columns in ",
                all_of("first", "second", "outcome"),
                Phrase(" of from_matches", ", without --layout"),
            )
        if "winner" in table:
            results = Results(outcome="winner", levels=levels, draws=draws, missing=missing)
            rows = read_results(table, ARENA_MODELS, results, details, drop_self)
        elif as_tuple(levels) or as_tuple(draws) or as_tuple(missing):
            raise DataError(all_of("levels", "draws", "missing"), " are not for counts")
        else:
            wins, losses, *ties = (name for name in ARENA_COUNTS if name in table)
            if ordered is None:
                ordered = not (table[wins].numbers() > 1).any()
            counts = [wins, tuple(ties), losses] if ties else [wins, losses]
            rows = read_count_table(sheet, *ARENA_MODELS, counts, details, drop_self)
        names = side_columns(rows.table, *ARENA_MODELS)
        return cls._assemble(rows, details, ordered is not False, allow_repeats, **names)

    @classmethod
    def from_r(
        cls,
        path: FilePath,
        response: str | None = None,
        *,
        X: str | None = "X",
        Z1: str | None = "Z1",
        Z2: str | None = "Z2",
        subject: str | Sequence[str] | None = None,
    ) -> Self:
        """Read a ``response.BTLLasso`` or a psychotools ``paircomp``, with its covariates.

        The objects may be saved one by one or in a list. Where a ``paircomp`` is a column of a
        data frame, the other columns are covariates of the subject.

        Parameters
        ----------
        path
            An .RData or .rds file.
        response
            The name of the response, such as ``"Y5"`` or ``"study$Y"``, if there are several.
        X, Z1, Z2
            The names of the covariate matrices, or None to leave one out. Rows are subjects.
            The columns of Z1 and Z2 are named ``covariate.item``. Whether a covariate's effect is
            global is for the model's terms to say.
        subject
            The column of `X`, or of the data frame, that says who answered, where one person has
            several rows. ``"row"`` says that each row is another person.

        Returns
        -------
        Comparisons

        Examples
        --------
        >>> import btlasso as bt
        >>> bt.Comparisons.from_r("panel.RData", subject="id")  # doctest: +SKIP
        <Comparisons: 60 rows, 3 items, 4 subjects, 2 levels, covariates id>
        """
        options, item_table = read_response(path, response, {"X": X, "Z1": Z1, "Z2": Z2}, subject)
        # These objects have one row a comparison by construction.
        data = cls.from_matches(**options, allow_repeats=True)
        return data if item_table is None else data.with_item_covariates(item_table)

    def standings(
        self,
        points: Sequence[float] | None = None,
        competition: str | Sequence[str] | None = None,
    ) -> pd.DataFrame:
        """The league table by item.

        Parameters
        ----------
        points
            For a win, a draw and a loss, by default 3, 1 and 0. For contests, those of each place,
            by default one for each rival behind.
        competition
            The ``Div`` or ``League`` to count, or several, where the data has more than one.

        Returns
        -------
        pandas.DataFrame
            The columns ``played``, ``won``, ``drawn``, ``lost`` and ``points``, and with scores
            also ``scored``, ``conceded`` and ``difference``, which break ties. Counts count;
            weights do not. Contests have only ``played``, ``won``, which breaks ties, and
            ``points``.

        Examples
        --------
        >>> import btlasso as bt
        >>> data = bt.Comparisons.from_wins({"winner": ["Ash"], "loser": ["Elm"]})
        >>> data.standings()["points"].to_dict()
        {'Ash': 3, 'Elm': 0}
        """
        return league_table(in_competition(self, competition), points)

    @classmethod
    def _assemble(
        cls, rows: Rows, details: Details, ordered: bool, allow_repeats: bool = True, **names: Any
    ) -> Self:
        """The last step of every layout. `names` tell the schema where the items were found."""
        table, fields = rows.table, read_fields(rows, details)
        details = details._replace(sources={**details.sources, **rows.sources})
        sources, fields["covariates"] = read_covariates(details.sources, table, rows.other)
        if rows.contests is not None:
            check_shared(table, details, fields)
        dayfirst = details.dayfirst
        if dayfirst is None and details.time is not None:
            dayfirst = table[details.time].date_order()
        schema = Schema(
            rows.outcomes.levels,
            ordered=ordered,
            covariates=sources,
            neutral=details.neutral,
            time=details.time,
            odds=as_tuple(details.odds) or None,
            dayfirst=dayfirst,
            **names,
        )
        data = cls(schema=schema, ordered=ordered, notes=table.notes, **fields)
        if not allow_repeats:
            check_repeats(data)
        return data
