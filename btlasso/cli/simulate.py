"""``btlasso simulate``: play out a season from a saved model."""

from pathlib import Path
from typing import Any

import pandas as pd

import btlasso as bt

from ..choices import N_SEASONS, POINTS
from ..data import Schema, rows_to_predict
from ..data.layouts.football import COMPETITIONS, football_columns
from ..data.standings import in_competition
from ..errors import counted
from ..io import Sheet, Table, blaming
from ..io.publishers import publisher
from ..results.forecasts.schedule import table_so_far
from .files import figure_files
from .finishing import MOST_PRINTED, finish
from .flags import Flags, UsageError
from .layouts import interpreted
from .parser.values import Condition
from .reading import load_model, read_fixtures
from .where import RowFilter

_RESULTS = "name their columns with --scores COL COL, --outcome COL, or for contests --rank COL"
_MOST_PLACES = 24


def run(flags: Flags) -> None:
    """Write each item's chance of each final place, and print it."""
    model = load_model(flags.saved, "simulate")
    fixtures, played, note = _season(flags, model.schema)
    options = flags.given("n", "seed", "points", "unknown", "neutral")
    with blaming(flags.fixtures):
        table = model.simulate(fixtures, played, **options)
    seasons = counted(options.get("n", N_SEASONS), "season")
    heading = f"Expected points, and the chance of each final place in percent, from {seasons}:"
    shown = table.set_index("item").rename_axis(None)
    shown = shown.filter(["group", "points", *range(1, 1 + _MOST_PLACES)])
    percent = dict.fromkeys(shown.columns, lambda p: f"{100 * p:.0f}" if p > 0.005 else "")
    formats: Any = percent | {"group": str, "points": "{:.1f}".format}
    text = shown.to_string(formatters=[formats[name] for name in shown], max_rows=MOST_PRINTED)
    figures = figure_files({"season": bt.plot_season(table)})
    finish(flags, [f"{heading}\n{text}"], {"season": table.rename(columns=str)}, [note], figures)


def _season(
    flags: Flags, schema: Schema
) -> tuple[Sheet, bt.Comparisons | pd.DataFrame | None, str]:
    """The fixtures, the results or table so far, and a note that says what was counted."""
    fixtures = _read(flags, flags.fixtures)
    if file := flags.played:
        sheet = _read(flags, file)
        if (results := _results(flags, file, sheet, schema)) is not None:
            return fixtures, results, f"The season starts from {_counted(results)}."
        return fixtures, _standings(file, sheet), f"The season starts from the table in {file}."
    results = _results(flags, flags.fixtures, fixtures, schema)
    if results is None:
        return fixtures, None, f"All start from no points. To count results so far, {_RESULTS}."
    note = f"The season starts from the {_counted(results)} among the fixtures."
    if results.contests:  # entrants that did not start have no result, and are no fixtures either
        contests = rows_to_predict(schema, fixtures, neutral=True).contests
        if contests and len(contests.names) > len(results.contests.names):
            return fixtures, results, note
    elif not (ahead := fixtures.frame.drop(results.index)).dropna(how="all").empty:
        return fixtures._replace(frame=ahead), table_so_far(results, flags.points or POINTS), note
    return fixtures, None, "Every fixture has a result, so the whole season is played again."


def _counted(results: bt.Comparisons) -> str:
    return counted(len(results.contests.names if results.contests else results), "result")


def _read(flags: Flags, file: Path) -> Sheet:
    """The rows of a file, or those of the chosen competition."""
    sheet = read_fixtures(flags, file)
    if flags.competition is None:
        return sheet
    with blaming(file):
        column = next((name for name in COMPETITIONS if name in Table(sheet)), "League")
        rows = RowFilter([Condition(column, "=", flags.competition)])
        chosen = rows.apply(sheet, None)
    rows.finish()  # refuses a name that no row has
    return chosen or sheet


def _results(flags: Flags, file: Path, sheet: Sheet, schema: Schema) -> bt.Comparisons | None:
    """The rows that have a result, or None if neither the flags nor the file say where it is."""
    with blaming(file):
        table, lenient = Table(sheet), flags.given("drop_self", "allow_repeats")
        results = flags.given("scores", "margin", "outcome", "levels", "draws", "missing")
        options = interpreted(results, table)
        dates: dict[str, Any] = {}
        if schema.time is not None and schema.time in table:
            dates = {"time": schema.time, "dayfirst": schema.dayfirst} | flags.given("dayfirst")
        if flags.rank is not None:
            if schema.contests is None:
                raise UsageError("--rank is for a model of rankings or choices; use --scores")
            flags.refuse(["scores", "outcome", "levels", "draws"], "with --rank")
            options |= {"contest": schema.contests.contest, "item": schema.contests.item}
            data = bt.Comparisons.from_rankings(sheet, rank=flags.rank, **options | dates)
        elif options:
            own = (schema.first, schema.second)
            sides = table.first_present(own, ("first", "second")) or own
            if lineups := schema.lineups_in(table):
                sides = map(list, lineups)
            data = bt.Comparisons.from_matches(sheet, *sides, **options | lenient | dates)
        elif publisher(table.names) == "football-data":
            columns = football_columns(table, None, flags.dayfirst) | lenient
            data = in_competition(bt.Comparisons.from_matches(sheet, **columns), None)
        else:
            return None
    return data[data.outcome >= 0]


def _standings(file: Path, sheet: Sheet) -> pd.DataFrame:
    frame = sheet.frame.rename(columns=lambda name: str(name).casefold())
    if not {"item", "points"} <= set(frame):
        raise UsageError(
            f"{file} is no table with the columns item and points; if it holds results, {_RESULTS}"
        )
    return frame
