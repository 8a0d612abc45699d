"""However the season so far is given, it is played out as the library does it."""

import json
from pathlib import Path

import pandas as pd
import pytest

import btlasso as bt
from tests.cli.common import FOOTBALL, comparisons, listed

pytestmark = pytest.mark.usefixtures("no_drawing")
PLAYED = 40


@pytest.fixture
def fit(matches):
    """A model of the first matches, and the season as files with and without their results."""
    played = comparisons(matches[:PLAYED], time="Day")
    season = matches.assign(**matches[["HG", "GG"]][:PLAYED].astype("Int64"))
    season.to_csv("season.csv", index=False)
    season.rename(columns=FOOTBALL).to_csv("E0.csv", index=False)
    matches[:PLAYED].to_csv("played.csv", index=False)
    matches[PLAYED:].to_csv("next.csv", index=False)
    played.standings().to_csv("table.csv", index_label="Item")
    result = bt.GoalModel().fit(played)
    result.save("out/model.json")
    return result


@pytest.fixture
def simulate(btlasso):
    def run(flags):
        printed = json.loads(btlasso(f"simulate {flags} -n 200 --seed 5 --json"))
        return pd.DataFrame(printed["season"])

    return run


def expected(fit, matches, **options):
    table = fit.simulate(
        matches[PLAYED:], comparisons(matches[:PLAYED], time="Day"), 200, 5, **options
    )
    return table.rename(columns=str)


@pytest.mark.parametrize(
    "flags",
    [
        "season.csv --scores HG GG",
        "next.csv --played played.csv --scores HG GG",
        "season.csv --played played.csv --scores HG GG",
        "next.csv --played table.csv",
    ],
)
def test_the_season_so_far_counts_once(fit, matches, simulate, flags):
    pd.testing.assert_frame_equal(
        simulate(f"out {flags}"), expected(fit, matches), check_dtype=False
    )


def test_other_points(fit, matches, simulate):
    found = simulate("out season.csv --scores HG GG --points 2 1 0")
    assert found["points"].sum() == pytest.approx(2 * len(matches))


def test_a_football_file_needs_no_flag(fit, matches, btlasso, simulate):
    btlasso("fit E0.csv --family poisson --out goals")
    pd.testing.assert_frame_equal(
        simulate("goals E0.csv"), expected(fit, matches), check_dtype=False
    )
    assert f"the {PLAYED} results" in btlasso("simulate goals E0.csv -n 10")
    assert {"season.csv", "season.png", "model.json"} < listed("goals")


def test_a_season_that_has_not_begun_or_is_over_is_played_whole(fit, matches, btlasso, simulate):
    btlasso("fit E0.csv --family poisson --out goals")
    matches.rename(columns=FOOTBALL).to_csv("over.csv", index=False)
    matches.assign(HG=None, GG=None).rename(columns=FOOTBALL).to_csv("new.csv", index=False)
    for file in ("over.csv", "new.csv"):
        points = simulate(f"goals {file} --points 2 1 0")["points"]
        assert points.sum() == pytest.approx(2 * len(matches))


def test_results_that_are_not_counted_are_pointed_out(fit, btlasso, refused):
    assert "All start from no points" in btlasso("simulate out season.csv -n 10")
    assert "--scores COL COL" in refused("simulate out next.csv --played played.csv")


def test_the_fixtures_are_not_overwritten(fit, refused):
    Path("model.json").write_bytes(Path("out/model.json").read_bytes())
    for force in ("", "--force"):
        assert "own input, season.csv" in refused(f"simulate model.json season.csv -n 10 {force}")


def test_groups_stay_apart_up_to_their_last_matches(fit, matches, btlasso, simulate):
    three = sorted(set(matches["Host"]))[:3]
    cup = matches[matches["Host"].isin(three) == matches["Guest"].isin(three)]
    cup.assign(HG=cup["HG"][:-1]).to_csv("cup.csv", index=False)
    assert simulate("out cup.csv --scores HG GG")["group"].tolist() == [1, 1, 1, 2, 2]
    assert "group" in btlasso("simulate out cup.csv --scores HG GG -n 10")
