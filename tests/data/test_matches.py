"""One row a comparison: outcomes, names, covariates and what is refused."""

import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from btlasso import Comparisons, DataError, LimitError
from btlasso.data import find_items, name_key
from tests.data.common import outcomes

COLUMNS = {
    "home": ["B", "A", "C", "A"],
    "away": ["A", "C", "B", "B"],
    "hg": [3, 1, 0, 2],
    "ag": [0, 1, 1, 1],
    "x": [1.0, 2.0, 3.0, 4.0],
}


def read(changes=None, **options):
    frame = pd.DataFrame(COLUMNS | (changes or {}), index=[10, 11, 12, 13])
    if "outcome" not in options:
        options.setdefault("scores", ("hg", "ag"))
    return Comparisons.from_matches(frame, "home", "away", **options)


def test_items_are_sorted_and_rows_keep_their_labels():
    data = read()
    assert data.items == ("A", "B", "C")
    assert (data.first.tolist(), data.second.tolist()) == ([1, 0, 2, 0], [0, 2, 1, 1])
    assert data.index.tolist() == [10, 11, 12, 13]
    assert repr(data) == "<Comparisons: 4 rows, 3 items, 3 levels>"


@pytest.mark.parametrize(
    ("margins", "expected"),
    [
        (None, ["win", "draw", "loss", "win"]),
        ((1,), ["win", "draw", "loss", "win"]),
        ((2,), ["win", "draw", "draw", "draw"]),
        ((1, 2), ["win by 2+", "draw", "loss by 1", "win by 1"]),
        ((1, 4), ["win by 1-3", "draw", "loss by 1-3", "win by 1-3"]),
    ],
)
def test_margins_grade_scores(margins, expected):
    assert outcomes(read(margins=margins)) == expected


def test_a_fractional_lead_wins_and_reaches_its_margin():
    scores = {"hg": [0.3, 0.1, 0.5, None], "ag": [0.1, 0.1, 0.6, 1]}
    assert outcomes(read(scores)) == ["win", "draw", "loss", None]
    assert outcomes(read(scores, margins=(0.2,))) == ["win", "draw", "draw", None]


def test_one_column_of_scores():
    data = read({"score": ["3-0", "1 : 1", "0–1", "-"]}, scores="score")
    assert_array_equal(data.scores, [[3, 0], [1, 1], [0, 1], [np.nan, np.nan]])


def test_labels_match_by_key_and_can_be_merged():
    data = read({"r": ["h ", "Bad", "A", ""]}, outcome="r", levels=["H", ("tie", "bad"), "A"])
    assert outcomes(data) == ["H", "tie", "A", None]


def test_an_outcome_may_name_the_winner():
    data = read({"r": ["b", "Draw", "B", None]}, outcome="r")
    assert outcomes(data) == ["win", "draw", "loss", None]


def test_spelling_does_not_split_an_item_or_depend_on_row_order():
    decomposed = unicodedata.normalize("NFD", "Köln")
    frame = pd.DataFrame(
        {
            "winner": ["BAYERN", "bayern ", "Bayern", decomposed, "PSG", "Psg"],
            "loser": ["Köln", "St.\xa0Pauli", "CDU/CSU", "St. Pauli", "NA", "PSG\u200b2"],
        }
    )
    frame.loc[6] = ["NA", "PSG"]
    expected = ("Bayern", "CDU/CSU", "Köln", "NA", "PSG", "PSG2", "St. Pauli")
    assert Comparisons.from_wins(frame).items == expected
    assert Comparisons.from_wins(frame[::-1]).items == expected


def test_numbers_and_text_name_the_same_item():
    assert (
        name_key(7) == name_key(7.0) == name_key(" 7") == name_key(np.float32(7)) != name_key("07")
    )
    assert Comparisons.from_wins({"winner": [7, 8], "loser": ["8", 7.0]}).items == ("7", "8")


def test_an_unknown_item_gets_the_closest_names_or_the_average():
    known = ["Arsenal", "Chelsea"]
    assert find_items(known, ["CHELSEA ", "Leeds"], "average").tolist() == [1, -1]
    with pytest.raises(DataError, match=r"(?s)did you mean 'Arsenal'.*unknown=\"average\""):
        find_items(known, ["Arsenl"])


FRAMES = {
    "object": lambda frame: frame.astype(object),
    "nullable": lambda frame: frame.convert_dtypes(),
    "arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "text": lambda frame: frame.map(lambda cell: "" if pd.isna(cell) else str(cell)),
    "categorical": lambda frame: frame.astype(
        {"home": pd.CategoricalDtype(["Z", "C", "B", "A"]), "away": "category"}
    ),
    "arrow table": pa.table,
    "arrow zones": lambda frame: frame.assign(
        day=frame["day"].dt.tz_localize("UTC").dt.tz_convert("CET")
    ).convert_dtypes(dtype_backend="pyarrow"),
    "arrow dates": lambda frame: frame.astype({"day": pd.ArrowDtype(pa.date32())}),
    "arrow chunks": lambda frame: pd.concat(
        part.convert_dtypes(dtype_backend="pyarrow") for part in (frame[:1], frame[1:])
    ),
    "polars": pl.from_pandas,
    "polars categorical": lambda frame: pl.from_pandas(frame).cast({"home": pl.Categorical}),
    "polars dates": lambda frame: pl.from_pandas(frame).cast({"day": pl.Date}),
}


@pytest.mark.parametrize("convert", FRAMES.values(), ids=FRAMES)
def test_every_kind_of_frame_reads_alike(convert):
    frame = pd.DataFrame(COLUMNS).assign(
        hg=[3, 1, None, 2],
        pitch=["dry", None, "wet", "dry"],
        day=pd.to_datetime(["2019-02-01", "2019-02-02", None, "2019-02-04"]),
        neutral=[True, False, False, True],
    )
    options = {"covariates": ["x", "pitch"], "time": "day", "neutral": "neutral"}
    expected, found = (
        Comparisons.from_matches(table, "home", "away", scores=("hg", "ag"), **options).to_frame()
        for table in (frame, convert(frame))
    )
    pd.testing.assert_frame_equal(found, expected)


def test_covariates_are_numbers_flags_or_labels():
    changes = {
        "text": ["1,5", "2", "n/a", "54%"],
        "flag": [True, False, None, True],
        "own": ["Left", "left ", "right", "NA"],
        "other": ["both", "Left", "right", "right"],
    }
    covariates = {"text": "text", "flag": "flag", "hand": ("own", "other"), "x": "x"}
    found = read(changes, covariates=covariates, categorical="x", known_before=["hand"]).covariates
    assert_array_equal(found["text"].first, [1.5, 2, np.nan, 54])
    assert_array_equal(found["flag"].first, [1, 0, np.nan, 1])
    assert found["x"].labels == ("1", "2", "3", "4")
    assert found["hand"].labels == ("Left", "both", "right")
    assert_array_equal(found["hand"].sides, [[0, 0, 2, np.nan], [1, 0, 2, 2]])
    assert [name for name, covariate in found.items() if covariate.known_before] == ["hand"]


def test_na_is_a_label_of_a_covariate_declared_categorical():
    data = read({"x": ["EU", "NA", "NA", ""]}, covariates=["x"], categorical=["x"])
    assert data.covariates["x"].labels == ("EU", "NA")


def test_later_changes_to_the_frame_do_not_reach_the_data():
    frame = pd.DataFrame(COLUMNS)
    data = Comparisons.from_matches(frame, "home", "away", scores=("hg", "ag"), covariates=["x"])
    frame.loc[0, "x"] = 99
    assert data.covariates["x"].first[0] == 1


def test_rows_that_hold_no_comparison_are_left_out():
    blanks = {"home": ["B", None, "Round 2", "A"], "away": ["A", None, " ", "B"]}
    assert read(blanks | {"hg": [1, None, None, 1], "ag": [0, None, None, 1]}).index.tolist() == [
        10,
        13,
    ]


def test_neutral_venues_may_be_marked_or_spelt_out():
    for cells in (["x", None, "", "X"], ["TRUE", "no", "0", "yes"], [1, 0, 0, 1]):
        assert read({"n": cells}, neutral="n").neutral.tolist() == [True, False, False, True]


@pytest.mark.parametrize(
    ("cells", "dayfirst", "expected"),
    [
        (["01/02/19", "13/02/2019"], None, "2019-02-01"),
        (["01/02/19", "02/13/19"], None, "2019-01-02"),
        (["01/02/19", "03/04/19"], True, "2019-02-01"),
        (["01/02/19", "03/04/19"], False, "2019-01-02"),
        (["29.6.58", "1.7.58"], None, "1958-06-29"),
        (["Fri 01/02/2019 7:30 PM", "13/02/2019"], None, "2019-02-01T19:30"),
        (["1 Feb 2019", "March 2, 2019"], None, "2019-02-01"),
        (["01-Feb-19", "02-Mar-19"], None, "2019-02-01"),
        (["2019/2/1", "2019/3/2"], None, "2019-02-01"),
        (["2019-02-01T01:00+02:00", "2019-07-01T01:00+03:00"], None, "2019-01-31T23:00"),
        ([pd.Timestamp("2019-02-01", tz="CET")] * 2, None, "2019-01-31T23:00"),
        ([20190201, 20191231], None, "2019-02-01"),
    ],
)
def test_dates(cells, dayfirst, expected):
    assert read({"t": cells * 2}, time="t", dayfirst=dayfirst).time[0] == np.datetime64(expected)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        (
            {"r": [*"HHVA"]},
            {"outcome": "r", "levels": [*"HDA"]},
            "'r'.*'V' at row 12.*add the level",
        ),
        ({"r": [*"HHDA"]}, {"outcome": "r"}, r"list them in levels="),
        ({"r": [*"HHDA"]}, {"outcome": "r", "levels": [*"HhA"]}, "different outcomes"),
        ({"away": [*"AaBB"]}, {}, "against itself, first 'a' at row 11"),
        ({"away": ["A", None, "B", "B"]}, {}, "'away' has 1 value missing, the first at row 11"),
        ({"x": [1, -2, 1, 1]}, {"weight": "x"}, "'x'.*below zero, first -2 at row 11"),
        ({"x": [1, 1.5, 1, 1]}, {"count": "x"}, "1.5 at row 11.*weight="),
        ({"x": [1, 2, np.inf, 1]}, {"covariates": ["x"]}, "'x'.*inf at row 12"),
        ({"x": ["1", "2", "ten", "4"]}, {"covariates": ["x"]}, "'ten' at row 12.*categorical="),
        ({"x": ["1", "2", "54¹", "4"]}, {"covariates": ["x"]}, "'54¹' at row 12"),
        ({"x": ["1,200"] * 4}, {"covariates": ["x"]}, "decimals or thousands.*decimal="),
        ({"x": [1, 0, None, 0]}, {"neutral": "x"}, "missing, the first at row 12"),
        ({"x": [1, 0, 2, 0]}, {"neutral": "x"}, "first 2 at row 12"),
        ({"x": [0.5] * 4}, {"odds": ["x"] * 3}, "decimal odds"),
        ({"t": ["01/02/2019"] * 4}, {"time": "t"}, "cannot be told apart.*dayfirst="),
        ({"t": ["18-08-10"] * 4}, {"time": "t"}, "cannot be told apart"),
        ({"t": ["13/02/19", "02/13/19"] * 2}, {"time": "t"}, "'02/13/19' at row 11.*one order"),
        ({"t": ["02/13/19"] * 4}, {"time": "t", "dayfirst": True}, "cannot have the day first"),
        ({"t": ["2019/13/02"] * 4}, {"time": "t"}, "cannot be read as a date"),
        ({"t": ["3 March"] * 4}, {"time": "t"}, "with a year"),
        ({}, {"scores": ("hgg", "ag")}, "no column 'hgg'; did you mean 'hg'"),
        ({}, {"dayfirst": True}, "dayfirst= needs a column of dates"),
        ({}, {"covariates": {"Shots": "x"}, "known_before": ["Shot"]}, "did you mean 'Shots'"),
        ({}, {"covariates": [("hg", "ag")]}, "give the columns a name"),
        ({}, {"margins": (2, 1)}, "increasing positive"),
        ({}, {"scores": None}, "scores= or with outcome="),
        ({}, {"levels": [*"HDA"]}, "goes with outcome="),
    ],
)
def test_bad_input_is_refused_with_its_cause(changes, options, message):
    with pytest.raises(DataError, match=message):
        read(changes, **options)


def test_a_table_needs_rows_and_distinct_columns():
    with pytest.raises(DataError, match="no rows"):
        Comparisons.from_wins(pd.DataFrame(columns=["winner", "loser"]))
    with pytest.raises(DataError, match="several columns are named 'loser'"):
        Comparisons.from_wins(pd.DataFrame([[*"abc"]], columns=["winner", "loser", "loser"]))


@pytest.mark.parametrize("dtype", [object, "string[python]", "string[pyarrow]", "category"])
def test_a_long_column_keeps_its_late_names_and_its_gaps(dtype):
    first = ["Oak", "Elm"] * 150_000 + ["Ash"]
    rows = {"winner": first, "loser": "Yew", "judge": [None, *first[1:]]}
    data = Comparisons.from_wins(pd.DataFrame(rows).astype(dtype), subject="judge")
    assert data.items == ("Ash", "Elm", "Oak", "Yew")
    assert data.first.tolist() == [2, 1] * 150_000 + [0]
    assert data.subject.tolist() == [-1, *data.first[1:].tolist()]


@pytest.mark.parametrize(
    ("usual", "typed"),
    [
        ("Wren", "Wren."),
        ("Man City", "man_city"),
        ("Smith J.", "Smith J"),
    ],
)
def test_a_last_full_stop_or_an_underscore_does_not_split_a_name(usual, typed):
    rows = {"first": [usual, typed, "Ash"], "second": ["Ash", "Ash", usual]}
    data = Comparisons.from_matches(rows | {"won": [typed, usual, "Ash"]}, outcome="won")
    assert data.items == ("Ash", usual) and data.outcome.tolist() == [0, 0, 0]
    assert find_items(data.items, [typed]).tolist() == [1]


def test_signs_that_carry_meaning_keep_names_apart():
    names = ["GPT-3.5", "GPT-35", "C", "C++", "C#", "C-", "C'", ".NET", "NET", "x-1", "x 1", "1,5"]
    names += ["were", "we're", "a_b", "a-b", "a.b@x.org", "ab@x.org", "N.A.", "NA"]
    data = Comparisons.from_wins({"winner": names, "loser": "15"})
    assert data.items == tuple(sorted([*names, "15"]))


def test_two_known_items_with_one_key_are_each_found():
    assert find_items(["Wren", "Wren."], ["Wren.", "Wren"]).tolist() == [1, 0]


@pytest.mark.parametrize("name", ["Köln", "Almería", "Città", "Évian", "İstanbul", "Příbram"])
@pytest.mark.parametrize("column", ["winner", "judge", "town"])
def test_a_name_in_two_encodings_is_refused(name, column):
    rows = {"winner": "Ash", "loser": "Elm", "judge": "j", "town": "t"}
    garbled = name.encode().decode("cp1252")
    options = {"subject": "judge", "covariates": ["town"]}
    with pytest.raises(DataError, match=f"'{column}' has 1 value .* second encoding.* row 1"):
        Comparisons.from_wins(rows | {column: [name, garbled]}, **options)
    assert (
        len(Comparisons.from_wins(rows | {column: [garbled, "Müller", "Möller"]}, **options)) == 3
    )


def test_row_ids_are_refused_as_they_are_read():
    with pytest.raises(LimitError, match=r"'winner' has 2,000,001 different names.*row ids"):
        Comparisons.from_wins({"winner": np.arange(2_000_001), "loser": -1})


@pytest.mark.parametrize("header", [("Model A", "Model B"), ("MODEL_A", "MODEL_B")])
def test_an_arena_may_spell_out_its_columns(header):
    votes = dict(zip(header, ["Ash", "Elm"], strict=True))
    data = Comparisons.from_arena(votes | {"Winner": ["Model B", "model_a", "Tie (both bad)"]})
    assert data.outcome.tolist() == [2, 0, 1]
