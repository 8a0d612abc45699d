from pathlib import Path

import pandas as pd

import btlasso as bt

FIT = "fit matches.csv --first Host --second Guest --scores HG GG --out out"
FOOTBALL = {"Host": "HomeTeam", "Guest": "AwayTeam", "HG": "FTHG", "GG": "FTAG", "Day": "Date"}


def comparisons(matches, **options):
    covariates = {"Run": ("HD", "GD")}
    return bt.Comparisons.from_matches(
        matches, "Host", "Guest", scores=("HG", "GG"), covariates=covariates, **options
    )


def assert_wrote(expected, name="coefficients.csv"):
    """The file holds the table that the library gives."""
    written = pd.read_csv(Path("out", name), dtype={"item": str}).fillna({"item": ""})
    pd.testing.assert_frame_equal(written, expected, check_dtype=False, atol=1e-7)


def listed(folder="out"):
    return {path.name for path in Path(folder).iterdir() if not path.name.startswith(".")}
