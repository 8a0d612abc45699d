"""What can be done with comparisons once they are read."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from btlasso import Comparisons, DataError, ModelError, concat, load
from btlasso.data import rows_to_predict
from btlasso.data.groupings import with_groupings
from btlasso.evaluation import OddsFit

FRAME = pd.DataFrame(
    {
        "home": ["A", "B", "C", "A", "D"],
        "away": ["B", "C", "A", "C", "A"],
        "hg": [2, 0, 1, 3, None],
        "ag": [0, 0, 2, 1, None],
        "hs": [9, None, 4, 7, 1],
        "as": [3, 5, 6, 2, 1],
        "pitch": ["dry", "wet", "icy", None, "dry"],
        "judge": ["x", "y", "y", "z", "z"],
        "n": [1, 2, 1, 1, 1],
        "w": [1, 1, 0.5, 1, 1],
        "day": pd.date_range("2020-01-01", periods=5, freq="10D"),
        "venue": [False, True, False, False, False],
    },
    index=[*"pqrst"],
)
VALUES = pd.DataFrame({"team": [*"dcbaE"], "value": [4, 3, 2, 1, 5], "kit": ["red"] * 4 + ["blue"]})


def read(frame=FRAME, **options):
    defaults = {
        "scores": ("hg", "ag"),
        "covariates": {"Shots": ("hs", "as"), "Pitch": "pitch"},
        "subject": "judge",
        "count": "n",
        "weight": "w",
        "time": "day",
        "neutral": "venue",
    }
    return Comparisons.from_matches(frame, "home", "away", **defaults | options)


@pytest.mark.parametrize(
    "selection",
    [
        slice(1, 3),
        [1, 2],
        np.arange(5) % 4 % 3 > 0,
        FRAME["judge"] == "y",
        FRAME["judge"][::-1] == "y",
    ],
)
def test_a_selection_keeps_labels_and_drops_absent_items(selection):
    part = read()[selection]
    assert (part.items, part.subjects) == (("A", "B", "C"), ("y",))
    assert part.covariates["Pitch"].labels == ("dry", "icy", "wet")
    pd.testing.assert_frame_equal(part.to_frame(), read().to_frame().loc[["q", "r"]])


def test_items_are_recoded_and_a_selection_may_be_empty():
    part = read()[-1]
    assert (part.items, part.first.tolist(), part.second.tolist()) == (("A", "D"), [1], [0])
    assert repr(read()[[]]).startswith("<Comparisons: 0 rows")


@pytest.mark.parametrize("selection", ["home", [True, False], [0.5]])
def test_a_bad_selection_is_refused(selection):
    with pytest.raises(DataError, match="mask"):
        read()[selection]


def test_only_what_is_used_makes_a_row_incomplete():
    data = read()
    assert data.complete().tolist() == [True, True, True, True, False]
    assert data.dropna("Shots").index.tolist() == [*"prs"]
    assert data.dropna().index.tolist() == [*"pr"]
    gaps = read(FRAME.assign(judge=[None, *"yyzz"], w=[1, None, 1, 1, 1], day=[1, 2, None, 4, 5]))
    assert gaps.complete().tolist() == [False, False, True, True, False]
    assert gaps.complete(time=True).tolist() == [False, False, False, True, False]
    with pytest.raises(DataError, match="did you mean 'Shots'"):
        data.complete(["shot"])


def test_weights_decay_from_the_latest_played_row():
    assert_allclose(read().weights(), [1, 2, 0.5, 1, 1])
    assert_allclose(read().weights("10D"), [1 / 8, 2 / 4, 0.5 / 2, 1, 1])
    assert_allclose(read().importance(pd.Timedelta(days=10)), [1 / 8, 1 / 4, 0.5 / 2, 1, 1])
    rounds = read(FRAME.assign(day=range(5)), weight=None)
    assert_allclose(rounds.importance(0.5), [1 / 64, 1 / 16, 1 / 4, 1, 1])
    assert rounds.importance() is None


@pytest.mark.parametrize(
    ("time", "half_life", "message"),
    [
        ("day", 365, "duration"),
        ("day", "365", "duration"),
        ("day", "-1D", "duration"),
        ("day", "soon", "duration"),
        ("n", "365D", "same unit"),
        ("n", 0, "positive"),
        (None, 1, "time="),
    ],
)
def test_a_half_life_must_suit_the_time(time, half_life, message):
    with pytest.raises(ModelError, match=message):
        read(time=time).weights(half_life)


def test_standings():
    table = read().standings()
    assert table.index.tolist() == [*"ABCD"]
    assert table.loc["B"].to_dict() == {
        **{"played": 3, "won": 0, "drawn": 2, "lost": 1},
        **{"scored": 0, "conceded": 2, "difference": -2, "points": 2},
    }
    assert read().standings(points=(1, 0.5, 0))["points"].tolist() == [3, 1, 1, 0]


def test_concat_undoes_a_split_whatever_the_spelling():
    shouted = FRAME[3:].assign(home=["a ", "D"], judge=["Z", "z"], pitch=[None, "DRY"])
    joined = concat([read(FRAME[:3]), read(shouted)]).to_frame()
    pd.testing.assert_frame_equal(joined, read(pd.concat([FRAME[:3], shouted])).to_frame())
    assert joined["first"].tolist() == FRAME["home"].tolist()


def test_concat_fills_in_what_a_part_lacks():
    bare = {"covariates": None, "count": None, "weight": None, "time": None, "neutral": None}
    joined = concat([read(ordered=False, **bare), read()])
    assert joined.index.equals(pd.RangeIndex(10))
    assert joined.weights().tolist() == [1] * 5 + [1, 2, 0.5, 1, 1]
    assert joined.ordered and joined.neutral.tolist() == [True] * 5 + FRAME["venue"].tolist()
    assert joined.complete(["Shots"], time=True).tolist()[:6] == [False] * 5 + [True]
    assert "Shots" in rows_to_predict(joined.schema, FRAME, ["Shots"]).covariates


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"margins": (1, 2)}, "same levels="),
        ({"subject": None}, "only some parts have subjects"),
        ({"time": "n"}, "dates"),
        ({"categorical": ["Shots"]}, "'Shots' is not of one kind"),
    ],
)
def test_concat_refuses_parts_that_do_not_fit(options, message):
    with pytest.raises(DataError, match=message):
        concat([read(), read(**options)])


def test_a_schema_reads_training_columns_or_standard_ones():
    data = read()
    columns = ["first", "second", "neutral", "time", "Shots_first", "Shots_second"]
    for new in (FRAME.drop(columns=["hg", "ag", "pitch", "judge"]), data.to_frame()):
        found = rows_to_predict(data.schema, new, ["Shots"])
        assert (found.outcome == -1).all()
        pd.testing.assert_frame_equal(found.to_frame()[columns], data.to_frame()[columns])
    assert rows_to_predict(data.schema, data) is data


def test_a_schema_needs_only_items_and_the_covariates_asked_for():
    schema, fixture = (
        read().schema,
        {"home": ["New"], "away": ["a"], "venue": [0], "day": ["01/02/2021"]},
    )
    assert rows_to_predict(schema, fixture).items == ("New", "a")
    with pytest.raises(DataError, match=r"lack covariate 'Shots'.*'hs' and 'as'"):
        rows_to_predict(schema, fixture, ["Shots"])
    with pytest.raises(DataError, match="cannot be read as a number"):
        rows_to_predict(schema, fixture | {"hs": ["many"], "as": ["few"]}, ["Shots"])


def test_item_covariates_are_saved_and_follow_the_names(tmp_path):
    data = read().with_item_covariates(VALUES, "team", known_before=["value"])
    assert_array_equal(data.covariates["value"].sides, [[1, 2, 3, 1, 4], [2, 3, 1, 3, 1]])
    assert data.covariates["value"].known_before
    OddsFit(data.schema).save(tmp_path / "schema.json")
    schema, fixture = (
        load(tmp_path / "schema.json").schema,
        {"home": ["E"], "away": ["B"], "venue": [0]},
    )
    row = rows_to_predict(schema, fixture, ["value", "kit"]).to_frame().iloc[0]
    assert (row["value_first"], row["value_second"], row["kit_first"]) == (5, 2, "blue")
    given = rows_to_predict(schema, fixture | {"value_first": [8], "value_second": [9]}, ["value"])
    assert_array_equal(given.covariates["value"].sides, [[8], [9]])


def test_an_item_table_must_name_each_item_once():
    with pytest.raises(DataError, match="no 'value' for 'D'"):
        read().with_item_covariates(VALUES[1:].set_index("team"))
    with pytest.raises(DataError, match="seen before, first 'A'"):
        read().with_item_covariates(VALUES.assign(team=[*"dcbaA"]), "team")


def test_subject_covariates_are_joined_but_not_saved(tmp_path):
    people = pd.DataFrame({"id": ["Y", "x"], "age": [61.5, 33.5]})
    data = read().with_subject_covariates(people, "id")
    assert_array_equal(data.covariates["age"].first, [33.5, 61.5, 61.5, np.nan, np.nan])
    OddsFit(data.schema).save(tmp_path / "schema.json")
    assert "61.5" not in (tmp_path / "schema.json").read_text()
    with pytest.raises(DataError, match="names none of the subjects"):
        read().with_subject_covariates(people.set_index("age"))


def test_importing_loads_no_heavy_library():
    heavy = {"numba", "scipy", "matplotlib", "rdata", "pooch", "polars", "chardet"}
    code = f"import sys, btlasso.data, btlasso.datasets; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_subjects_without_names_stay_the_same_people_in_a_selection():
    survey = Comparisons.from_wide({"a:b": [1, 2, 1], "a:c": [2, 2, 1]}, levels=[1, 2])
    early, late = (with_groupings(part, ["subject"]) for part in (survey[:2], survey[4:]))
    assert early.covariates["subject"].labels == ("0",)
    assert late.covariates["subject"].labels == ("2",)
    assert survey[4:].to_frame()["subject"].tolist() == [2, 2]
