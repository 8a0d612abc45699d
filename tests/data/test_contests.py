"""Reading rankings and choices."""

import gzip

import numpy as np
import pandas as pd
import pytest

import btlasso as bt
from btlasso.data.usable import usable_rows

INF = np.inf
rankings, choices = bt.Comparisons.from_rankings, bt.Comparisons.from_choices


def places(data):
    """For each contest, its entrants' places, with "worst" for that choice."""
    frame = data.to_frame().astype({"place": object})
    if "worst" in frame:
        frame.loc[frame["worst"], "place"] = "worst"
    groups = frame.groupby(data.contests.contest)
    return [dict(zip(rows["item"], rows["place"], strict=True)) for _, rows in groups]


def race(*results, **columns):
    return {"contest": 1, "item": list("abcde"[: len(results)]), "place": results, **columns}


HEADER = "# FILE NAME: x.toi\n# NUMBER VOTERS: 6\n" + "".join(
    f"# ALTERNATIVE NAME {number}: {name}\n"
    for number, name in enumerate(["c", "b: 2", "a", "z"], 1)
)
ORDERS = "3: 2, {1,3}\n2: 3,1\n1: 2\n"


def test_all_layouts_of_rankings_agree():
    expected = [{"a": 2, "b": 1, "c": 3}, {"a": 1, "c": 2}]
    long = {"race": list("xyxyx"), "who": list("aabcc"), "at": [2, 1, 1, 2, 3]}
    by_item = {"a": [2, 1], "b": [1, 0], "c": [3, 2]}
    by_place = {"p_10": ["c", None], "p_2": ["a", "c"], "p_1": ["b", "a"]}
    assert places(rankings(long, "race", "who", "at")) == expected
    assert places(rankings(by_item, items=list("abc"))) == expected
    assert places(rankings(by_item, items="*")) == expected
    assert places(rankings(by_place, places="P_*")) == expected
    assert rankings(long, "race", "who", "at").to_frame()["item"].tolist() == long["who"]


@pytest.mark.parametrize("none", [None, "", "DNF", "Ret", r"\N", 0, INF, "dsq (fuel)"])
def test_an_entrant_without_a_place_comes_behind_unless_absent(none):
    table = race(2, 1, none, none)
    data = rankings(table)
    assert places(data) == [{"a": 2, "b": 1, "c": INF, "d": INF}]
    assert "2 entrants" in data.notes[0] and "unranked='absent'" in data.notes[0]
    assert places(rankings(table, unranked="absent")) == [{"a": 2, "b": 1}]
    assert not rankings(table, unranked="last").notes


def test_places_as_people_write_them():
    expected = [{"a": 1, "b": 2, "c": 2, "d": 4}]
    assert places(rankings(race("1st", "T2", "=2", "4.", "DNS"))) == expected
    assert places(rankings(race(1, "W", 2), missing=["W"])) == [{"a": 1, "b": INF, "c": 2}]
    points = rankings(race(0, 25, None), higher_is_better=True)
    assert places(points) == [{"a": 0, "b": -25, "c": INF}]
    times = race(*pd.to_timedelta(["61s", "59s", None]))
    assert places(rankings(times)) == [{"a": 61, "b": 59, "c": INF}]
    from_zero = rankings(race(1, 0, 2))
    assert places(from_zero) == [{"a": 1, "b": 0, "c": 2}] and "missing=[0]" in from_zero.notes[0]
    assert places(rankings(race(1, 0, 2), missing=[0])) == [{"a": 1, "b": INF, "c": 2}]


def test_scores_of_zero_and_less_need_to_be_declared():
    for scores in ([0, 0, 4, 8], [-5, 0, 2, 3]):
        with pytest.raises(bt.DataError, match=r"higher_is_better=False.*missing="):
            rankings(race(*scores))
        assert rankings(race(*scores), higher_is_better=False).contests.place.tolist() == scores
    assert rankings(race(0, 0, 4, 8), missing=[0]).contests.place.tolist() == [INF, INF, 4, 8]


def test_a_spoilt_place_on_a_ballot_is_no_candidate():
    ballots = {"1": ["a", "overvote"], "2": ["Skipped", "b"], "3": ["b", "a"], "4": "undervote"}
    assert places(rankings(ballots, places="*")) == [{"a": 1, "b": 3}, {"b": 2, "a": 3}]


def test_an_item_that_is_not_listed_is_absent_unless_last():
    by_item = {"a": [1, 2, 1], "b": [2, "DNF", None], "c": [None, 1, None]}
    data = rankings(by_item, items="*")
    assert places(data) == [{"a": 1, "b": 2}, {"a": 2, "b": INF, "c": 1}]
    assert any("1 contest with fewer than two" in note for note in data.notes)
    behind = places(rankings(by_item, items="*", unranked="last"))
    assert behind[2] == {"a": 1, "b": INF, "c": INF}
    by_place = {"1": ["a", "c"], "2": ["b", None], "age": [30, 40]}
    data = rankings(by_place, places=["1", "2"], unranked="last", covariates=["age"])
    assert places(data) == [{"a": 1, "b": 2, "c": INF}, {"a": INF, "b": INF, "c": 1}]
    assert data.covariates["age"].first.tolist() == [30] * 3 + [40] * 3


def test_zero_pads_a_row_of_ids_unless_an_id_follows_it():
    assert rankings({"x": [1, 2], "y": [2, 1], "z": [3, 0]}, places="*").items == ("1", "2", "3")
    assert rankings({"x": [0, 2], "y": [2, 1], "z": [1, 0]}, places="*").items == ("0", "1", "2")
    assert rankings({"x": "a", "y": "b", "z": ["c", "NA"]}, places="*").items == ("a", "b", "c")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("votes.toi", HEADER + ORDERS),
        ("votes.txt", (HEADER + ORDERS).replace("\n", "\r\n")),
        ("votes.toi.gz", "4\n1,c \n2,b: 2\n3,a\n4,z\n6,6,3\n" + ORDERS.replace(": ", ",")),
    ],
)
def test_preflib(tmp_path, name, text):
    (path := tmp_path / name).write_bytes(gzip.compress(text.encode()))
    data = rankings(path)
    assert places(data) == [{"b: 2": 1, "c": 2, "a": 2}, {"a": 1, "c": 2}]
    assert data.count.tolist() == [3, 3, 3, 2, 2]
    data = rankings(bt.read_table(path), unranked="last")
    assert places(data)[2] == {"a": INF, "b: 2": 1, "c": INF, "z": INF}
    assert data.count.tolist() == [3] * 4 + [2] * 4 + [1] * 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "6: 1,1\n", "line 7 lists an alternative twice"),
        (HEADER + "6: 1,9\n", "line 7 .* has no name"),
        (HEADER + "6: 1,{2,3\n", "line 7 is no order"),
        (HEADER + "5: 1,2\n", "counts 6 voters"),
        (HEADER.replace(": z", ": A") + ORDERS, "two alternatives are named 'A'"),
        (ORDERS, "ALTERNATIVE NAME"),
        ("9\n1,a\n", "9 alternatives"),
    ],
)
def test_a_damaged_preflib_file(tmp_path, text, message):
    (path := tmp_path / "votes.soi").write_text(text)
    with pytest.raises(bt.DataError, match=message):
        rankings(path)


def test_all_layouts_of_choices_agree():
    expected = [{"a": "worst", "b": 1, "c": INF}, {"c": 1, "a": INF, "b": "worst"}]
    long = {"contest": [1, 1, 1, 2, 2, 2], "item": list("abccab")}
    answers = [
        {"chosen": [0, 1, 0, 1, 0, 0], "worst": [True, False, False, False, False, True]},
        {"chosen": ["", "x", "", "x", "", ""], "worst": ["x", None, None, None, None, "x"]},
        {"chosen": list("bbbccc"), "worst": ["a", None, None, "B", None, None]},
    ]
    for columns in answers:
        assert places(choices(long | columns, worst="worst")) == expected
    both = long | {"chosen": [-1, 1, 0, 1, 0, -1]}
    assert places(choices(both)) == places(choices(both, worst="chosen")) == expected
    wide = {"s1": ["a", "c"], "s2": ["b", "a"], "s3": ["c", "b"]}
    for best, worst in [("bc", "ab"), ([2, 1], [1, 3]), (["s2", "s1"], ["s1", "s3"])]:
        table = wide | {"chosen": list(best), "worst": list(worst)}
        assert places(choices(table, shown="s*", worst="worst")) == expected
    lettered = choices({"x": ["tea"], "y": ["ale"], "chosen": ["B"]}, shown=["x", "y"])
    assert places(lettered) == [{"tea": INF, "ale": 1}]


def test_items_named_like_flags_can_be_chosen_by_name():
    table = {"contest": [1, 1, 2, 2], "item": [0, 1, 0, 1], "chosen": [0, 0, 1, 1]}
    assert places(choices(table)) == [{"0": 1, "1": INF}, {"0": INF, "1": 1}]


def test_covariates_of_one_row_a_contest():
    trips = {"chosen": ["bus", "car"], "cost_bus": [1, 2], "cost_car": [5, 6], "age": [20, 50]}
    for cost in ("cost_{item}", ["cost_car", "cost_bus"]):
        data = choices(trips, items=["car", "bus"], covariates={"cost": cost, "age": "age"})
        assert [side.tolist() for side in data.covariates["cost"].sides] == [[5, 1, 6, 2]] * 2
        assert [side.tolist() for side in data.covariates["age"].sides] == [[20, 20, 50, 50]]


def test_position_and_side_tables():
    table = race(1, 2, 3, grid=[2, 1, 0], judge="Kim") | {"contest": [1, 1, 1]}
    other = race(1, 2, grid=[1, 2], judge="Lee") | {"contest": [2, 2]}
    frame = pd.concat(map(pd.DataFrame, [table, other]), ignore_index=True)
    data = rankings(frame, position="grid", subject="judge")
    assert data.ordered and data.neutral.tolist() == [True, False, True, False, True]
    assert not rankings(frame).ordered
    data = data.with_item_covariates({"name": list("cba"), "size": [3, 2, 1]}, "name")
    data = data.with_subject_covariates({"name": ["Lee", "Kim"], "age": [40, 30]}, "name")
    assert data.to_frame()[["size", "age"]].to_numpy().T.tolist() == [
        [1, 2, 3, 1, 2],
        [30, 30, 30, 40, 40],
    ]


@pytest.mark.parametrize(
    ("read", "table", "options", "message"),
    [
        (rankings, race(1, 2, 3, item=["a", "b", "A "]), {}, "twice in one contest.*row 2"),
        (rankings, race(1, 2, 1, contest=[1, 1, 2]), {}, "contest of one.*row 2"),
        (rankings, race(1, 2, contest=[1, None]), {}, "name the contest"),
        (rankings, race(1, "out"), {}, "'out'.*missing="),
        (rankings, race(1, 2, -99), {}, "below zero.*missing="),
        (rankings, race(1, 2, w=[1, 2]), {"weight": "w"}, "'w'.*first row of their contest"),
        (rankings, race(1, 2, j=["x", "y"]), {"subject": "j"}, "'j'.*contest="),
        (rankings, race(1, 2, x=[1, None]), {"subject_covariates": ["x"]}, "in covariates="),
        (rankings, race(1, 2, x=1), {"covariates": {"X": ("x", "x")}}, "takes one column"),
        (rankings, race(1, 2, at=[3, 4]), {"position": "at"}, "no position 1"),
        (rankings, race(1, 2), {"unranked": "first"}, "not one of"),
        (rankings, race(1, 2), {"items": "*", "rank": "x"}, "each row is a whole contest"),
        (rankings, race(1, 2), {"items": "*", "places": "*"}, "keep one"),
        (rankings, race(1, 2), {"places": "rank*"}, "two or more different columns"),
        (rankings, {"a": [0, 1], "b": [1, 0], "c": [2, 2]}, {"items": "*"}, r"missing=\[0\]"),
        (rankings, {"x": ["a"], "y": ["a"]}, {"places": "*"}, "twice in one contest"),
        (rankings, {"a": [1], "b": [None]}, {"items": "*"}, "unranked='last'"),
        (choices, race(1, 1, 0), {"chosen": "place"}, "two or more choices"),
        (choices, race(*"abb"), {"chosen": "place"}, "two or more choices"),
        (choices, race(1, -1, -1), {"chosen": "place"}, "two or more choices"),
        (choices, race(1, 0, w=[1, 0]), {"chosen": "place", "worst": "w"}, "also the best"),
        (choices, race(*"zz"), {"chosen": "place"}, "naming no entrant"),
        (choices, {"x": ["a"], "y": [None], "chosen": ["a"]}, {"shown": "*"}, "contest of one"),
    ],
)
def test_bad_input(read, table, options, message):
    with pytest.raises(bt.BTLassoError, match=message):
        read(table, **options)


def test_the_limit_on_a_contest(monkeypatch):
    monkeypatch.setattr("btlasso.data.layouts.entrants.MOST_ENTRANTS", 2)
    with pytest.raises(bt.LimitError, match="3 entrants"):
        rankings(race(1, 2, 3))


def test_a_contest_needs_an_order_among_its_complete_entrants():
    table = {
        "contest": [1, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 5],
        "item": list("abcababcabab"),
        "place": [1, 2, 3, 1, 2, 1, 2, 2, 1, 1, None, None],
        "z": [1, None, 3, None, 2, None, 1, 2, 1, 2, 1, 2],
    }
    data = rankings(table, covariates=["z"])
    usable = usable_rows(data, ["z"])
    assert places(usable.data) == places(data.dropna()) == [{"a": 1, "c": 3}]
    assert "'z' in 3" in usable.notes[0] and "3 contests with no entrant ahead" in usable.notes[1]
    assert data[5:].contests.names == (3, 4, 5) and data[5:].contests.contest.max() == 2
    only_worst = race(0, -1, 0)
    assert choices(only_worst, chosen="place").complete().all()


def test_concat_keeps_contests_apart_and_takes_wins():
    one = rankings(race(2, 1, 3, z=[1, 2, 3]), covariates=["z"])
    games = {"first": ["a"], "second": ["d"], "score": ["1-1"], "za": [7], "zb": [8]}
    games["won"] = ["d"]
    pairs = bt.Comparisons.from_matches(games, outcome="won", covariates={"z": ("za", "zb")})
    data = bt.concat([pairs, one, one])
    assert places(data) == [{"a": 2, "d": 1}, *places(one), *places(one)]
    assert data.covariates["z"].second.tolist() == [7, 8, 1, 2, 3, 1, 2, 3]
    assert data.neutral.tolist() == [False] + [True] * 7
    assert places(rankings(data.to_frame())) == places(data)
    with pytest.raises(bt.DataError, match="only wins and losses"):
        bt.concat([one, bt.Comparisons.from_matches(games, scores="score")])


def test_standings_share_the_points_of_tied_places():
    table = {"contest": [1] * 4 + [2] * 2, "item": list("abcdab"), "place": [1, 1, 3, None, 9, 5]}
    data = rankings(table | {"n": [1] * 4 + [2] * 2}, count="n")
    standings = data.standings([10, 6, 4, 1])
    assert standings["points"].to_dict() == {"b": 28, "a": 20, "c": 4, "d": 0}
    assert standings["won"].tolist() == [2.5, 0.5, 0, 0]
    assert data.standings()["points"].to_dict() == {"b": 4.5, "a": 2.5, "c": 1, "d": 0}


def test_ratings_that_are_ranks_point_to_rankings():
    ranks = bt.Comparisons.from_ratings({"a": [1, 3], "b": [2, 1], "c": [3, 2]}, items=list("abc"))
    marks = bt.Comparisons.from_ratings({"a": [1, 3], "b": [2, 3], "c": [3, 2]}, items=list("abc"))
    assert "from_rankings" in ranks.notes[0] and not marks.notes


def test_a_column_called_item_keeps_its_values_beside_one_row_a_task():
    tasks = {"x": ["a", "b"], "y": ["b", "c"], "chosen": ["a", "c"], "item": ["q1", "q2"]}
    assert choices(tasks, shown=["x", "y"], subject="item").subjects == ("q1", "q2")


def test_wins_by_a_margin_lose_it_among_contests():
    pairs = bt.Comparisons.from_matches({"first": ["a"], "second": ["b"], "by": [3]}, margin="by")
    assert "margin" not in bt.concat([pairs, rankings(race(1, 2))]).to_frame()


def test_the_entrant_of_an_unconnected_group_is_the_one_named():
    races = {"contest": np.arange(8) // 2, "item": list("ababcdcd"), "place": [1, 2, 2, 1] * 2}
    fit = bt.Model(bt.Abilities(pool=False)).fit(rankings(races))
    with pytest.raises(bt.DataError, match=r"'c' and 'a' \(row 3\)"):
        fit.predict({"contest": [1, 1, 2, 2], "item": list("abac")})
