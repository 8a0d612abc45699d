"""The layouts other than one row a match, and their agreement."""

import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import btlasso as bt
from btlasso import Comparisons, DataError
from btlasso.data import rows_to_predict

LEVELS = ["win", "draw", "loss"]
ITEMS = ["A", "B", "C", "D"]


def rows(data, *columns):
    return data.to_frame()[["first", "second", *columns]].to_numpy().tolist()


@pytest.fixture(scope="module")
def study():
    """Thirty subjects rate four items, which gives the same comparisons in every layout."""
    rng = np.random.default_rng(0)
    ratings = pd.DataFrame(rng.integers(0, 5, (30, 4)) + np.array([0, 1, 1, 2]), columns=ITEMS)
    ratings[[f"x_{item}" for item in ITEMS]] = rng.normal(size=(30, 4))
    ratings = ratings.assign(who=range(30), age=rng.normal(size=30))
    matches = pd.DataFrame(
        {"first": a, "second": b, "s1": r[a], "s2": r[b], "x1": r[f"x_{a}"], "x2": r[f"x_{b}"]}
        | {"who": r["who"], "age": r["age"]}
        for r in ratings.to_dict("records")
        for a, b in combinations(ITEMS, 2)
    )
    matches["result"] = np.array(LEVELS)[1 - np.sign(matches["s1"] - matches["s2"])]
    return ratings, matches


def as_sides(ratings, matches):
    halves = [
        matches.assign(team=matches[side], goals=matches[f"s{k}"], x=matches[f"x{k}"], home=k == 1)
        for k, side in [(1, "first"), (2, "second")]
    ]
    frame = pd.concat(halves).rename_axis("id").reset_index().sample(frac=1, random_state=0)
    options = {"covariates": ["x"], "subject_covariates": ["age"], "subject": "who"}
    return Comparisons.from_sides(frame, "team", match="id", home="home", score="goals", **options)


def as_wide(ratings, matches):
    pair = matches["first"] + ":" + matches["second"]
    frame = ratings.join(
        matches.assign(pair=pair).pivot(index="who", columns="pair", values="result")
    )
    return Comparisons.from_wide(frame, levels=LEVELS, covariates={"x": "x_{item}", "age": "age"})


def as_wide_ratings(ratings, matches):
    covariates = {"x": "x_{item}", "age": "age"}
    return Comparisons.from_ratings(
        pl.from_pandas(ratings), items=ITEMS[::-1], covariates=covariates
    )


def as_long_ratings(ratings, matches):
    long = pd.concat(ratings.assign(item=i, mark=-ratings[i], x=ratings[f"x_{i}"]) for i in ITEMS)
    data = Comparisons.from_ratings(
        long, subject="who", item="item", rating="mark", higher_is_better=False, covariates=["x"]
    )
    return data.with_subject_covariates(ratings, "who", ["age"])


def assert_same_fit(model, found, expected):
    one, other = model.fit(found).tidy(), model.fit(expected).tidy()
    assert one[["term", "item"]].equals(other[["term", "item"]])
    assert_allclose(one[["estimate", "std_error"]], other[["estimate", "std_error"]], atol=1e-7)


@pytest.mark.parametrize("layout", [as_sides, as_wide, as_wide_ratings, as_long_ratings])
def test_layouts_with_covariates_give_the_same_fit_and_predictions(study, layout):
    covariates = {"x": ("x1", "x2"), "age": "age"}
    plain = Comparisons.from_matches(
        study[1], scores=("s1", "s2"), covariates=covariates, subject="who"
    )
    model = bt.Model(bt.Abilities(), bt.SubjectEffect("age", fuse=False), bt.GlobalEffect("x"))
    data = layout(*study)
    assert_same_fit(model, data, plain)
    assert_allclose(
        model.fit(data).predict(plain.to_frame()), model.fit(plain).predict(plain), atol=1e-7
    )


def test_counts_give_the_same_fit(study):
    matches = study[1]
    table = pd.crosstab([matches["first"], matches["second"]], matches["result"]).reset_index()
    counts = Comparisons.from_counts(table, counts=LEVELS)
    assert len(counts) <= 18 and counts.count.sum() == 180 and not counts.ordered
    plain = Comparisons.from_matches(matches, outcome="result", levels=LEVELS)
    assert_same_fit(bt.Model(bt.Abilities()), counts, plain)


def test_wins_and_matrices_give_the_same_fit(study):
    decided = study[1].query("result != 'draw'")
    won, sides = decided["result"] == "win", [decided["first"], decided["second"]]
    wins = pd.DataFrame({"winner": np.where(won, *sides), "loser": np.where(won, *sides[::-1])})
    matrix = pd.crosstab(wins["winner"], wins["loser"])
    plain = Comparisons.from_matches(decided, outcome="result", levels=["win", "loss"])
    for data in [
        Comparisons.from_wins(wins),
        Comparisons.from_counts(matrix[::-1]),
        Comparisons.from_counts(matrix.reset_index()),
        Comparisons.from_counts(matrix.reset_index(drop=True)),
        Comparisons.from_counts(matrix.to_numpy(), items=ITEMS),
    ]:
        assert not data.ordered
        assert_same_fit(bt.Model(bt.Abilities()), data, plain)


SIDES = pd.DataFrame(
    {
        "team": [*"ABCABC"],
        "other": [*"BAACCB"],
        "day": [1, 1, 2, 2, 3, 3],
        "venue": ["Away", "Home", "Home", "Away", "Neutral", "Neutral"],
        "result": ["W", "L", "W", "L", None, "W"],
        "shots": [1, 2, 3, 4, 5, 6],
    }
)


def read_sides(frame=SIDES):
    options = {"outcome": "result", "levels": ["W", "L"], "covariates": ["shots"]}
    return Comparisons.from_sides(
        frame, "team", opponent="other", time="day", home="venue", **options
    )


def test_sides_are_paired_by_time_and_teams():
    data = read_sides()
    assert rows(data, "outcome", "neutral", "shots_first", "shots_second") == [
        ["B", "A", "L", False, 2, 1],
        ["C", "A", "W", False, 3, 4],
        ["B", "C", "L", True, 5, 6],
    ]
    new = rows_to_predict(data.schema, SIDES.drop(columns="result"), ["shots"])
    assert new.index.tolist() == [1, 2, 4]
    assert rows(new, "neutral", "shots_second") == rows(data, "neutral", "shots_second")


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (SIDES[1:], "exactly two rows, first 1 at row 1"),
        (pd.concat([SIDES, SIDES]), "exactly two rows"),
        (SIDES.assign(venue="Home"), "both sides of a match at home"),
        (SIDES.assign(result="W"), "contradicting the other row"),
        (SIDES.assign(shots=["few", 2, 3, 4, 5, 6]), "'shots'.*'few' at row 0"),
    ],
)
def test_sides_that_do_not_fit_are_refused(frame, message):
    with pytest.raises(DataError, match=message):
        read_sides(frame)


def test_count_columns_can_be_named_and_added():
    frame = {"first": ["A"], "second": ["B"], "a": [3], "b": [None], "tie": [1], "bad": [4]}
    data = Comparisons.from_counts(frame, counts={"up": "a", "even": ("tie", "bad"), "down": "b"})
    assert data.levels == ("up", "even", "down")
    assert rows(data, "outcome", "count") == [["A", "B", "up", 3], ["A", "B", "even", 5]]


def test_a_matrix_may_mark_its_diagonal_and_lack_a_row(tmp_path):
    (tmp_path / "wins.csv").write_text(",A,B\nB,3,X\nA,-,7\n")
    assert rows(Comparisons.from_counts(tmp_path / "wins.csv"), "count") == [
        ["B", "A", 3],
        ["A", "B", 7],
    ]
    never_won = pd.DataFrame({"B": [1, 0], "C": [2, 3]}, index=["A", "B"])
    assert Comparisons.from_counts(never_won).standings()["won"].to_dict() == {
        "A": 3,
        "B": 3,
        "C": 0,
    }


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[1, 2], [3, 0]], "on the diagonal"),
        ([[0, 2.5], [3, 0]], "whole number"),
        ([[0, 0], [0, 0]], "all counts are zero"),
        (pd.DataFrame({"A": [0, 1], "B": [2, 0], "Total": [5, 1]}, index=[*"AB"]), "'Total'"),
        (pd.DataFrame({"p": ["A"], "q": ["B"], "n": [3]}), "counts="),
    ],
)
def test_a_bad_matrix_is_refused(matrix, message):
    with pytest.raises(DataError, match=message):
        Comparisons.from_counts(matrix)


def test_wide_answers_may_name_the_preferred_item():
    frame = pd.DataFrame({"Unnamed: 0": [1, 2], "q1": ["tea", None], "tea : milk": ["Milk", "tie"]})
    assert rows(Comparisons.from_wide(frame), "outcome") == [
        ["tea", "milk", "loss"],
        ["tea", "milk", "draw"],
    ]
    assert Comparisons.from_wide(frame, pairs={"q1": ("tea", "ale")}).outcome.tolist() == [0, -1]
    with pytest.raises(DataError, match=r"'tea : milk'.*'Milk' at row 0"):
        Comparisons.from_wide(frame, levels=["tea", "tie", "ale"])
    with pytest.raises(DataError, match="separator="):
        Comparisons.from_wide(frame, separator=" vs ")


def test_two_surveys_do_not_share_their_unnamed_subjects():
    survey = Comparisons.from_wide({"A:B": [1, 2], "A:C": [2, 2]}, levels=[1, 2])
    assert_array_equal(bt.concat([survey, survey]).subject, [0, 0, 1, 1, 2, 2, 3, 3])


def test_ratings_are_graded_and_gaps_make_no_pair():
    frame = {"A": [5, 1], "B": [4, None], "C": [1, 1], "D": [None, None]}
    data = Comparisons.from_ratings(frame, items=[*"ABCD"], margins=(1, 3))
    assert data.items == ("A", "B", "C") and data.scores is None
    assert rows(data, "outcome", "subject") == [
        ["A", "B", "win by 1-2", 0],
        ["A", "C", "win by 3+", 0],
        ["B", "C", "win by 3+", 0],
        ["A", "C", "draw", 1],
    ]


def test_ratings_that_repeat_or_explode_are_refused():
    columns = {"subject": "who", "item": "item", "rating": "mark"}
    with pytest.raises(DataError, match="rated before, first 'a' at row 1"):
        Comparisons.from_ratings({"who": 1, "item": ["A", "a"], "mark": 1}, **columns)
    with pytest.raises(bt.LimitError, match="limit of 50,000,000"):
        Comparisons.from_ratings({"who": 1, "item": range(20_000), "mark": 1}, **columns)


def test_items_do_not_relabel_a_matrix_that_has_those_names():
    matrix = pd.DataFrame([[0, 7], [0, 0]], ["A", "B"], ["A", "B"])
    assert rows(Comparisons.from_counts(matrix, items=["B", "A"]), "count") == [["A", "B", 7]]


def test_numbers_with_a_unit_are_not_taken_for_labels():
    def read(distances):
        frame = {"winner": "A", "loser": "B", "far": [f"{km} km" for km in distances]}
        return Comparisons.from_wins(frame, covariates=["far"])

    assert read([5, 10, 5]).covariates["far"].labels == ("10 km", "5 km")
    with pytest.raises(DataError, match="cannot be read as a number, first '0 km'"):
        read(range(30))


def test_flags_are_not_taken_for_positions():
    data = Comparisons.from_wins({"winner": ITEMS, "loser": "E"})
    with pytest.raises(DataError, match="flags == 1"):
        data[np.array([0, 1, 1, 0])]
    assert data[[1, 0]].items == ("A", "B", "E")


def test_further_groupings_follow_the_rows():
    votes = {"winner": list("abab"), "loser": list("baba"), "judge": list("xxyy")}
    votes["prompt"] = ["p", "q", None, "q"]
    data = bt.Comparisons.from_wins(votes, subject=["judge", "prompt"])
    assert data.complete().tolist() == [True, True, False, True]
    joined = bt.concat([data[3:], data[:2]]).to_frame()
    assert joined[["subject", "prompt"]].sum(axis=1).tolist() == ["yq", "xp", "xq"]
    with pytest.raises(bt.DataError, match="differ in their groupings"):
        bt.concat([data, bt.Comparisons.from_wins(votes, subject="judge")])


def test_ratings_are_compared_within_each_judge_and_prompt():
    rows = {"judge": list("xxxx"), "prompt": list("ppqq"), "item": list("abab"), "n": [1, 2, 4, 3]}
    data = bt.Comparisons.from_ratings(rows, item="item", rating="n", subject=["judge", "prompt"])
    assert data.to_frame()["outcome"].tolist() == ["loss", "win"]


def test_wide_ratings_take_memory_for_each_comparison_and_not_for_each_column_too():
    frame = pd.DataFrame(np.random.default_rng(0).integers(10, size=(50, 100))).add_prefix("item ")
    tracemalloc.start()
    try:
        data = bt.Comparisons.from_ratings(frame, items=list(frame.columns))
        assert tracemalloc.get_traced_memory()[1] < 200 * len(data)
    finally:
        tracemalloc.stop()
