"""Rows to predict, under the training names or those of ``Comparisons.to_frame()``."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from ..errors import DataError, Phrase, check_choice, listing
from ..io import Frame, Table
from .base import ODDS_COLUMNS
from .comparisons import Comparisons
from .covariates import Covariate, Source, as_tuple, check_covariates, is_constant, standard_columns
from .fields import Details, Outcomes, Rows, read_fields
from .items import paired_rows, read_pairs, without_blanks
from .layouts.entrants import read_unplayed
from .schema import Schema
from .side_tables import item_covariate

_READ_TABLE = Phrase("\nFor rows to predict, options of dates are those of read_table", "")
_PLAIN = "one row a comparison, with its two items in the columns 'first' and 'second'"


def rows_to_predict(
    schema: Schema,
    new: Frame | Comparisons,
    covariates: Iterable[str] = (),
    neutral: bool | None = None,
    *,
    time: bool = False,
) -> Comparisons:
    """Read rows to predict, keeping their index.

    Parameters
    ----------
    new
        `Comparisons`, or a frame with the two items and the named covariates, under the
        training names or those of ``Comparisons.to_frame()``. Its outcomes are not read.
    neutral
        Whether all rows are at a neutral venue, or none is. By default the rows must say so
        themselves if the training data had a column for it.
    time
        True if the prediction depends on the time, so that a column of times must be
        readable. Without such a column, the result has no time.
    """
    if not isinstance(new, Comparisons):
        new = _read(schema, new, as_tuple(covariates), neutral is None, time)
    elif new.contests is not None and schema.contests is None:
        raise DataError("a model of pairs predicts pairs, and these rows are contests")
    check_choice("neutral", neutral, (None, True, False))
    if neutral is not None:
        return replace(new, neutral=np.full(len(new), bool(neutral)))
    if new.ordered and new.neutral is None and schema.ordered and schema.neutral is not None:
        raise DataError(
            "the rows to predict do not say which venues are neutral, as the training data "
            f"did in column {schema.neutral!r}; ",
            Phrase("give them that column (to Comparisons as neutral=)", "add that column"),
            ", or say it for all rows with ",
            Phrase("neutral=False or neutral=True", "--no-neutral or --neutral"),
        )
    return new


def _read(
    schema: Schema, new: Frame, names: tuple[str, ...], venues: bool, needs_time: bool
) -> Comparisons:
    check_covariates(names, schema.covariates)
    rows = _find_rows(schema, Table(new), names, venues)
    table = rows.table
    marks = table.first_present(as_tuple(schema.neutral), ("neutral",)) if venues else None
    odds = table.first_present(schema.odds or (), ODDS_COLUMNS[len(schema.odds or ()) or 3])
    fields = read_fields(rows, Details(neutral=marks and marks[0], odds=odds))
    if dated := table.first_present(as_tuple(schema.time), ("time",)):
        dates = table[dated[0]]
        try:  # dates that show no order of their own have that of the training data
            fields["time"] = dates.times(schema.dayfirst if dates.date_order() is None else None)
        except DataError as error:
            if needs_time:
                raise DataError(error.message, _READ_TABLE) from None
    covariates = {name: _covariate(name, schema.covariates[name], rows) for name in names}
    return Comparisons(covariates=covariates, schema=schema, ordered=schema.ordered, **fields)


def _find_rows(schema: Schema, table: Table, covariates: tuple[str, ...], venues: bool) -> Rows:
    """The items of each row, in whichever layout the table has."""
    pairing, other, neutral = schema.pairing, None, None
    has_both_sides = any(standard_columns(name, True)[1] in table for name in covariates)
    if schema.contests and not table.first_present(("first", "second")):
        known = [c for name, source in schema.covariates.items() for c in (name, *source.columns)]
        return read_unplayed(table, schema.contests, venues and schema.ordered, known)
    if pairing and not schema.has_names and has_both_sides:
        items = pairing.items(table, table)
    elif lineups := schema.lineups_in(table):
        table, items = paired_rows(table, list(lineups[0]), list(lineups[1]))
    elif pairing and not table.first_present((schema.first, schema.second)):
        try:
            table, other, neutral = pairing.split(table)
        except DataError as error:
            raise DataError(error.message, f"\nRows to predict may instead have {_PLAIN}") from None
        items = pairing.items(table, other)
    else:
        own: tuple[Hashable, ...] = (schema.first, schema.second)
        if not (sides := table.first_present(own, ("first", "second"))):
            own = sum(schema.lineups, ()) if schema.lineups else own
            trained = "" if own == ("first", "second") else f" or in {listing(map(repr, own))}"
            raise DataError(
                f"rows to predict need {_PLAIN}{trained}, not {listing(map(repr, table.names))}"
            )
        table = without_blanks(table, sides)
        items = read_pairs(table[sides[0]], table[sides[1]])
    unplayed = Outcomes(schema.levels, np.full(len(table), -1, np.int32))
    return Rows(table, items, unplayed, other, neutral=neutral)


def _covariate(name: str, source: Source, rows: Rows) -> Covariate:
    table, standard = rows.table, standard_columns(name, source.sided)
    if rows.contests and name in table and not table.first_present(source.columns):
        source = replace(source, columns=(name,))  # as entrants have it in to_frame()
    is_readable = rows.other is not None or len(source.columns) == len(standard)
    own = tuple(part for part in source.columns if not is_constant(part, source.columns))
    if source.by_item is None and is_readable and table.first_present(own):
        return source.read(source.columns_in(table, rows.other))
    is_of_players = source.by_item and len(rows.items.codes) > 2
    if table.first_present(standard) and not is_of_players:
        return source.read([table[column] for column in standard])
    if source.by_item is not None:
        return item_covariate(name, source, rows.items)
    wanted = own if is_readable and own else standard
    raise DataError(
        f"the new rows lack covariate {name!r}, which the model uses; "
        f"give it as {listing(map(repr, wanted))}"
    )
