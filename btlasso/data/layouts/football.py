"""The files of football-data.co.uk, of any year and league."""

from typing import Any

import numpy as np

from ...arrays import Bools
from ...errors import DataError, Phrase, suggestion
from ...io import Table
from ...io.names import name_key
from ...io.publishers import GOALS, TEAMS

COMPETITIONS = ("Div", "League")  # the columns that name one
_STATISTICS = {
    "Shots": ("HS", "AS"),
    "ShotsOnTarget": ("HST", "AST"),
    "Woodwork": ("HHW", "AHW"),
    "Corners": ("HC", "AC"),
    "Fouls": ("HF", "AF"),
    "Offsides": ("HO", "AO"),
    "YellowCards": ("HY", "AY"),
    "RedCards": ("HR", "AR"),
}
# Prefixes of the odds columns, in order of preference. A final C marks closing odds.
_BOOKMAKERS = ("B365", "B365C", "PS", "P", "PSC", "Avg", "AvgC", "BbAv", "WH", "BW", "IW", "LB")


def in_season(table: Table, season: str | int) -> Bools:
    """Which rows of an extra league's file belong to one season."""
    seasons = table["Season"]
    if name_key(season) not in seasons.keys:
        raise DataError(f"there is no season {season!r}; {suggestion(season, seasons.coded.texts)}")
    return seasons.among({name_key(season)})


def football_columns(table: Table, bookmaker: str | None, dayfirst: bool | None) -> dict[str, Any]:
    """The options of ``from_matches`` that name the columns of a football-data.co.uk file."""
    teams, goals = table.first_present(*TEAMS), table.first_present(*GOALS)
    if not teams or not goals:
        raise DataError(
            "a football-data.co.uk file has the columns HomeTeam, AwayTeam, FTHG and FTAG, or "
            "Home, Away, HG and AG; for other columns use ",
            Phrase(
                "from_matches", "--first COL --second COL, with --scores COL COL or --outcome COL"
            ),
        )
    statistics = {name: pair for name, pair in _STATISTICS.items() if table.first_present(pair)}
    return {
        "first": teams[0],
        "second": teams[1],
        "scores": goals,
        "covariates": statistics | {name: (name,) for name in COMPETITIONS if name in table},
        **({"time": "Date", "dayfirst": dayfirst is not False} if "Date" in table else {}),
        "odds": _odds_columns(table, bookmaker),
    }


def _odds_columns(table: Table, bookmaker: str | None) -> tuple[str, ...] | None:
    def columns(prefix: str) -> tuple[str, ...]:
        return tuple(prefix + result for result in "HDA")

    if bookmaker is not None:
        if not table.first_present(columns(bookmaker)):
            known = [n[:-1] for n in table.names if n[-1] == "D" and n[:-1] + "H" in table]
            raise DataError(f"there are no odds of {bookmaker!r}; {suggestion(bookmaker, known)}")
        return columns(bookmaker)
    priced = {
        prefix: np.count_nonzero(~table[prefix + "H"].among({""}))
        for prefix in _BOOKMAKERS
        if table.first_present(columns(prefix))
    }
    half = max(priced.values(), default=0) / 2
    return next((columns(prefix) for prefix, rows in priced.items() if rows > half), None)
