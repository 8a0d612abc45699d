"""Values as people type them, and the advice that errors give, followed as it stands."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from btlasso import Comparisons, DataError
from btlasso.data import rows_to_predict
from btlasso.io.publishers import publisher
from tests.data.common import advice, outcomes

SIDES = {"first": [*"BACA"], "second": [*"ACBB"]}
RESULTS = ["win", "draw", "loss", "win"]


def read(columns, **options):
    return Comparisons.from_matches(SIDES | columns, **options)


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["+1", "0", "−1", "1"], [1, 0, -1]),
        ([1, 0, -1, 1], ["+1", "±0", "−1"]),
        (["H*", "D (aet)", "A [1]", "H"], [*"HDA"]),
        (["1-0", "½–½", "0-1", "1-0"], ["1-0", "1/2-1/2", "0-1"]),
        (["B (OT)", "Tie*", "b", "A"], None),
        (["first", "tie (bothbad)", "second", "first"], None),
    ],
)
def test_marks_and_signs_on_outcomes(cells, levels):
    assert read({"r": cells}, outcome="r", levels=levels).outcome.tolist() == [0, 1, 2, 0]


def test_a_mark_that_makes_a_level_of_its_own_counts():
    levels = ["W", "W (OT)", "L (OT)", "L"]
    assert outcomes(read({"r": levels}, outcome="r", levels=levels)) == levels


def test_marks_on_scores_and_dates():
    columns = {
        "h": ["3*", "1 (4)", "2½", "-"],
        "a": ["0", "1 (3)", "3,5", "TBD"],
        "day": ["2019-02-01 (P)", "13/02/2019*", "1 Mar 2019 [a]", "TBC"],
    }
    data = read(columns, scores=("h", "a"), time="day")
    assert_array_equal(data.scores, [[3, 0], [1, 1], [2.5, 3.5], [np.nan, np.nan]])
    assert data.time.astype("M8[D]").astype(str).tolist() == [
        *("2019-02-01", "2019-02-13", "2019-03-01", "NaT")
    ]
    lines = read({"s": ["(4) 1–1 (3)", "1-1, 4-3 pens", "P-P", "v"]}, scores="s")
    assert outcomes(lines) == ["draw", "draw", None, None]


@pytest.mark.parametrize(
    "cell", ["6-4 3-6 2-6", "0-0 (abandoned)", "2019-02-01", "2-1,25", "2-Jan"]
)
def test_what_is_not_one_score_is_refused(cell):
    with pytest.raises(DataError, match="not of the form 2-1"):
        read({"s": ["1-0", cell, "1-0", "1-0"]}, scores="s")


def test_placeholders_are_no_items_and_no_subjects():
    columns = {
        "second": ["A", "TBD", "Bye", "B"],
        "s": ["1-0", "-", "1-0", "0-0"],
        "who": [*"?xxx"],
    }
    data = read(columns, scores="s", subject="who")
    assert (data.items, data.index.tolist(), data.subject.tolist()) == (("A", "B"), [0, 3], [-1, 0])
    assert data.notes == ("Left out 1 row with a bye.",)
    with pytest.raises(DataError, match=r"standing in for a name, first '\?' at row 1"):
        Comparisons.from_wins({"winner": ["A", "B"], "loser": ["B", "?"]})


def test_an_item_against_itself_can_be_left_out():
    def calls(**options):
        yield lambda: Comparisons.from_wins({"winner": [*"AAC"], "loser": [*"BBc"]}, **options)
        yield lambda: Comparisons.from_counts([[9, 2], [0, 4]], items=[*"AB"], **options)
        yield lambda: Comparisons.from_wide({"A:B": [*"AA"], "C:C": [*"CC"]}, **options)

    for refused, followed in zip(calls(), calls(drop_self=True), strict=True):
        assert advice(refused) == [{"drop_self": True}]
        assert followed().standings()["won"].to_dict() == {"A": 2, "B": 0}
    with pytest.raises(DataError, match="only rows of an item against itself"):
        Comparisons.from_wins({"x": [*"AB"]}, "x", "x", drop_self=True)


def test_a_label_for_no_outcome():
    columns, options = {"r": ["H", "void", "A", "H"]}, {"outcome": "r", "levels": ["H", "A"]}
    (remedy,) = advice(lambda: read(columns, **options))
    assert outcomes(read(columns, **options, **remedy)) == ["H", None, "A", "H"]


def test_levels_may_share_their_names_with_items():
    assert read({"r": [*"AAAB"]}, outcome="r", levels=[*"AB"]).outcome.tolist() == [0, 0, 0, 1]
    doubtful = {"r": [*"AABB"]}
    *_, insisted = advice(lambda: read(doubtful, outcome="r", levels=[*"AB"]))
    assert read(doubtful, outcome="r", **insisted).outcome.tolist() == [0, 0, 1, 1]
    with pytest.raises(DataError, match="leave out levels="):
        Comparisons.from_wide({"tea:ale": ["ale"], "milk:tea": ["tea"]}, levels=["tea", "ale"])


def test_advice_on_dates_counts_and_labels():
    columns = {"s": "1-0", "day": ["01/02/2019"] * 4, "n": [1, 0.5, 1, 1], "x": [1, 2, "many", 4]}
    orders = advice(lambda: read(columns, scores="s", time="day"))
    days = [str(read(columns, scores="s", time="day", **order).time[0])[:10] for order in orders]
    assert days == ["2019-02-01", "2019-01-02"]
    assert advice(lambda: read(columns, scores="s", count="n")) == [{"weight": ...}]
    assert read(columns, scores="s", weight="n").weight[1] == 0.5
    assert advice(lambda: read(columns, scores="s", covariates=["x"])) == [{"categorical": ...}]
    assert (
        "many"
        in read(columns, scores="s", covariates=["x"], categorical=["x"]).covariates["x"].labels
    )


def test_shares_of_several_votes_are_counts():
    data = read({"p": [0.67, 1, None, 0.25], "n": [3, 2, 5, 4]}, share="p", count="n")
    assert data.count.tolist() == [2, 1, 2, 5, 1, 3] and data.subject is None
    assert outcomes(data) == ["win", "loss", "win", None, "win", "loss"]
    with pytest.raises(DataError, match="not percentages"):
        read({"p": [67, 100, 0, 25]}, share="p")


def test_codes_for_no_rating_and_a_row_of_totals():
    frame = pd.DataFrame({"A": [5, -99, 1, 2], "B": [4, 3, "skip", 2], "C": [0, 1, 2, 3]})
    assert advice(lambda: Comparisons.from_ratings(frame, items=[*"ABC"])) == [{"missing": ...}]
    data = Comparisons.from_ratings(frame, items=[*"ABC"], missing=[0, -99, "skip"])
    assert data.subject.tolist() == [0, 1, 2, 3, 3, 3]
    clean = pd.DataFrame({"A": [5, 4, 1, 2], "B": [4, 3, 2, 2]})
    for summary in (clean.sum(), clean.mean().round(1)):
        data = Comparisons.from_ratings(pd.concat([clean, summary.to_frame().T]), items=[*"AB"])
        assert len(data) == 4 and "totals or means" in data.notes[0]


@pytest.mark.parametrize("n_items", [2, 3, 5])
@pytest.mark.parametrize(
    ("row", "column"), [("All", "All"), ("Summe", "Summe"), ("lost", "won"), (None, "Σ")]
)
def test_totals_of_a_matrix_are_known_by_their_sums(n_items, row, column):
    names = [*"ABCDE"][:n_items]
    wins = np.random.default_rng(n_items).integers(1, 9, (n_items, n_items))
    matrix = pd.DataFrame(wins * (1 - np.eye(n_items)), names, names)
    expected = Comparisons.from_counts(matrix).to_frame()
    matrix[column] = matrix.sum(axis=1)
    if row:
        matrix.loc[row] = matrix.sum()
    for frame in (matrix, matrix.reset_index()):
        call = partial(Comparisons.from_counts, frame)
        (options,) = advice(call) if n_items < 5 and row != "All" else [{}]
        pd.testing.assert_frame_equal(call(**options).to_frame(), expected)


def test_an_item_whose_wins_add_up_by_chance():
    ones = pd.DataFrame(1 - np.eye(3), [*"ABC"], [*"ABC"])
    assert Comparisons.from_counts(ones).items == ("A", "B", "C")
    (options,) = advice(lambda: Comparisons.from_counts(ones.replace(0, np.nan)))
    assert Comparisons.from_counts(ones.replace(0, np.nan), **options).items == ("A", "B")
    assert len(Comparisons.from_counts(ones.replace(0, np.nan), items=[*"ABC"])) == 6


def test_a_number_in_place_of_a_column():
    data = read({"s": "1-0", "more": [3, -1, 0, 2]}, scores="s", covariates={"Length": ("more", 0)})
    assert_array_equal(data.covariates["Length"].sides, [[3, -1, 0, 2], [0, 0, 0, 0]])
    new = rows_to_predict(data.schema, {"first": ["A"], "second": ["B"], "more": [5]}, ["Length"])
    assert_array_equal(new.covariates["Length"].sides, [[5], [0]])
    with pytest.raises(DataError, match=r"give it as 'more'$"):
        rows_to_predict(data.schema, SIDES, ["Length"])


def test_the_subject_may_be_a_covariate_too():
    data = read(
        {"s": "1-0", "subject": [*"xyxy"]}, scores="s", subject="subject", covariates=["subject"]
    )
    assert data.covariates["subject"].labels == data.subjects == ("x", "y")
    assert data.to_frame()["subject"].tolist() == [*"xyxy"]


def test_arena_votes_in_each_form(tmp_path):
    models = {"model_a": SIDES["first"], "model_b": SIDES["second"]}
    votes = pd.DataFrame(models | {"winner": ["model_a", "both_bad", "model_b", "model_a"]})
    flags = pd.get_dummies(votes.replace("both_bad", "tie"), columns=["winner"], dtype=int)
    for frame in (votes, flags):
        data = Comparisons.from_arena(frame)
        assert publisher([*frame]) == "arena" and data.ordered and outcomes(data) == RESULTS
    path = tmp_path / "arena.json"
    path.write_text('{"models": ["A", "B"], "X": [[0, 1]], "Y": [[7, 3, 1, 4]]}')
    data = Comparisons.from_arena(path)
    assert (data.count.tolist(), data.ordered) == ([7, 5, 3], False)
    with pytest.raises(DataError, match="not 'first' and 'second'"):
        Comparisons.from_arena(SIDES)


def test_fixtures_must_say_which_venues_are_neutral():
    schema = read({"s": "1-0", "venue": [0, 1, 0, 0]}, scores="s", neutral="venue").schema
    for new in (SIDES, read({"s": "1-0"}, scores="s")):
        with pytest.raises(DataError, match=r"'venue'.*neutral=False or neutral=True"):
            rows_to_predict(schema, new)
        assert rows_to_predict(schema, new, neutral=True).neutral.all()
        assert not rows_to_predict(schema, new, neutral=False).neutral.any()
    assert rows_to_predict(schema, SIDES | {"venue": [1, 0, 0, 0]}).neutral.tolist() == [
        True,
        *[False] * 3,
    ]


def test_fixtures_dates_have_the_order_of_the_training_file(tmp_path):
    path = tmp_path / "games.csv"
    path.write_text("winner,loser,day\nA,B,02/13/2019\nB,A,03/01/2019\n")
    fixtures = {"winner": ["A"], "loser": ["B"]}
    for frame in (path, pd.read_csv(path)):
        schema = Comparisons.from_wins(frame, time="day").schema
        for cell, day in [("04/05/2019", "2019-04-05"), ("14/05/2019", "2019-05-14")]:
            assert rows_to_predict(schema, fixtures | {"day": [cell]}, time=True).time[
                0
            ] == np.datetime64(day)
    assert rows_to_predict(schema, fixtures, time=True).time is None
    assert rows_to_predict(schema, fixtures | {"day": ["soon"]}).time is None
    with pytest.raises(DataError, match="cannot be read as a date"):
        rows_to_predict(schema, fixtures | {"day": ["soon"]}, time=True)


def test_advice_on_pairs_and_matches():
    survey = {"V1": [1, 2], "V2": [2, 2]}
    _, mapping = advice(lambda: Comparisons.from_wide(survey, levels=[1, 2]))
    table = Comparisons.from_wide(survey, levels=[1, 2], **mapping).standings()
    assert table["won"].to_dict() == {"C": 2, "A": 1, "B": 1}

    def by_sides(**options):
        rows = {"team": [*"ABAB"], "other": [*"BABA"], "day": 1, "leg": [1, 1, 2, 2]}
        return Comparisons.from_sides(
            rows | {"goals": [1, 0, 0, 2]}, "team", score="goals", **options
        )

    assert [*map(list, advice(by_sides))] == [["match"], ["opponent"], ["time"]]
    assert advice(lambda: by_sides(opponent="other", time="day")) == [{"match": ...}]
    assert outcomes(by_sides(match=["day", "leg"])) == ["win", "loss"]


def test_advice_on_a_table_of_counts_taken_for_a_matrix():
    table = {"p": ["A", "B"], "q": ["B", "C"], "won": [3, 1], "lost": [0, 2]}
    assert [*map(list, advice(lambda: Comparisons.from_counts(table)))] == [
        *(["first"], ["second"], ["counts"])
    ]
    data = Comparisons.from_counts(table, first="p", second="q", counts=["won", "lost"])
    assert data.standings()["won"].to_dict() == {"A": 3, "C": 2, "B": 1}
