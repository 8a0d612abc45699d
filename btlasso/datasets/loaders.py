"""The real data sets. They belong to others, so they are downloaded and not shipped."""

import re
from datetime import date
from functools import partial
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from ..data import Comparisons
from ..data.outcomes import margin_levels
from ..errors import DataError, check_choice
from ..io import Table
from .fetching import fetch

LevelCount = Literal[3, 5]
BTLLASSO_URL = (
    "https://raw.githubusercontent.com/cran/BTLLasso/3ec5286f24b6a8e404da653144ca60d75501ebaa/data"
)
FOOTBALL_DATA_URL = "https://www.football-data.co.uk"
_SHA256 = {
    "Buli1415": "31f76d5714783fcd11182f28af39cc3205d37833fc9fdc2e4ba3e7c53167c8a8",
    "Buli1516": "60e7db399df065aabe96fcd4ae246c5de58b43f789df6738ed2839a4f727860c",
    "Buli1617": "59c3fddf9c41e8517705398fa37fdac5acb13de172f931cf028583663f044106",
    "Buli1718": "4436119e57bae75b5d10d10c5d8e43caf41390ff41afa03e994d91a73d719719",
    "GLES": "0c7570a64c1f30964bd970432034b54630a5d9cabc01e4e2237c6306abcd35ee",
    "GLESsmall": "7f2bfaa781fb661817cce06cb3f97ba313bb4cd77d1237d0e41e57066b169ec1",
}


def load_bundesliga(season: str = "2015/16", n_levels: LevelCount = 5) -> Comparisons:
    """A Bundesliga season from 2014/15 to 2017/18, with match statistics for both teams.

    `time` is the matchday. The season 2015/16 also has ``MarketValue``, known before each match.

    Parameters
    ----------
    season
        Written like ``"2015/16"``.
    n_levels
        5 grades the outcome by goal difference. The goals themselves are not in the data.

    Returns
    -------
    Comparisons
        306 matches.

    Examples
    --------
    >>> import btlasso as bt
    >>> len(bt.datasets.load_bundesliga("2015/16").items)  # doctest: +SKIP
    18
    """
    check_choice("n_levels", n_levels, get_args(LevelCount))
    name = f"Buli{_season_code(_first_year(season))}"
    if name not in _SHA256:
        raise DataError(f"the Bundesliga data covers 2014/15 to 2017/18, not {season!r}")
    data = Comparisons.from_r(_btllasso_file(name), f"Y{n_levels}")
    frame = data.to_frame()
    levels = margin_levels((1, 2) if n_levels == 5 else (1,))
    frame["outcome"] = np.array(levels)[data.outcome]
    frame["time"] = frame["subject"].str.removeprefix("Matchday").astype(int)
    return Comparisons.from_matches(
        frame,
        outcome="outcome",
        levels=levels,
        covariates={name: source.columns for name, source in data.schema.covariates.items()},
        known_before={"MarketValue"} & set(data.covariates),
        time="time",
    )


def load_gles(small: bool = False) -> Comparisons:
    """Preferences between five parties, from the German Longitudinal Election Study 2013.

    Each of 1,929 subjects compares all ten pairs, on levels from ``"1"``, best for the first
    party, to ``"5"``. Some covariates are missing.

    Parameters
    ----------
    small
        True for 200 subjects, with fewer covariates and no gaps.

    Returns
    -------
    Comparisons

    Examples
    --------
    >>> import btlasso as bt
    >>> len(bt.datasets.load_gles(small=True))  # doctest: +SKIP
    2000
    """
    return Comparisons.from_r(_btllasso_file("GLESsmall" if small else "GLES"))


def load_football_data(league: str, season: str | int) -> Comparisons:
    """One season from football-data.co.uk, as `Comparisons.from_football_data` reads it.

    Parameters
    ----------
    league
        The publisher's code, such as ``"E0"``. Those of its extra leagues have three letters.
    season
        Such as ``"2018/19"``, or 2019 for a league that plays within one year. An unfinished
        season is fetched anew each time.

    Returns
    -------
    Comparisons

    Examples
    --------
    >>> import btlasso as bt
    >>> len(bt.datasets.load_football_data("E0", "2018/19"))  # doctest: +SKIP
    380
    """
    league = str(league).strip().upper()
    if re.fullmatch(r"[A-Z]{3}", league):
        return _extra_league(league, str(season).strip())
    if not re.fullmatch(r"[A-Z]{1,2}[0-9C]", league):
        raise DataError(f"league must be a code such as 'E0', 'SP1' or 'BRA', not {league!r}")
    year = _first_year(season)
    code = _season_code(year)
    url = f"{FOOTBALL_DATA_URL}/mmz4281/{code}/{league}.csv"
    name, fault = f"football-data/{league}-{code}.csv", partial(_other_league, league)
    file = fetch(name, url, final_from=_end_of_season(year), fault=fault)
    return Comparisons.from_football_data(file)


def _other_league(league: str, file: Path) -> str | None:
    """The publisher redirects a file that it lacks to one of a similar name."""
    table = Table(file)
    if "Div" not in table or league.lower() in table["Div"].keys:
        return None
    return f"holds the league {table['Div'].coded.values[0]!r} and not {league!r}"


def _extra_league(league: str, season: str) -> Comparisons:
    """One season of a league whose file holds all of them."""
    if season.isdecimal() and len(season) == 4:
        year = int(season)
        over = date(year + 1, 3, 1)
    else:
        year = _first_year(season)
        season, over = f"{year}/{year + 1}", _end_of_season(year)
    url = f"{FOOTBALL_DATA_URL}/new/{league}.csv"
    file = fetch(f"football-data/{league}.csv", url, final_from=over)
    return Comparisons.from_football_data(file, season=season)


def _end_of_season(first_year: int) -> date:
    """Late enough for play-offs, and for the seasons that ran into August."""
    return date(first_year + 1, 9, 1)


def _btllasso_file(name: str) -> Path:
    return fetch(f"btllasso/{name}.RData", f"{BTLLASSO_URL}/{name}.RData", _SHA256[name])


def _first_year(season: object) -> int:
    match = re.fullmatch(r"((?:19|20)\d\d)[-/–](?:19|20)?(\d\d)", str(season).strip())
    if not match or (int(match[1]) + 1) % 100 != int(match[2]):
        raise DataError(f"season must be written like '2015/16', not {season!r}")
    return int(match[1])


def _season_code(year: int) -> str:
    return f"{year % 100:02}{(year + 1) % 100:02}"
