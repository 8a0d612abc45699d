"""Each row is a call with a gap, what is refused in that gap, the advice, and what follows it."""

import re
from pathlib import Path

import pandas as pd
import pytest

import btlasso as bt
from btlasso.data import rows_to_predict

HERE = Path(__file__).parent
GAMES = {"winner": [*"AAB"], "loser": [*"BCC"], "x": [1, 2, 3], "o": 2.0, "s": "1-0", "n": 1}
SIDES = {"team": [*"ABACBC"], "id": [1, 1, 2, 2, 3, 3], "g": [1, 0] * 3, "r": [*"WL"] * 3}
MATRIX = [[0, 1, 1], [0, 0, 1], [0, 0, 0]]


def wins(changes=(), **options):
    return bt.Comparisons.from_wins(GAMES | dict(changes), **options)


def matches(changes=(), **options):
    return bt.Comparisons.from_matches(GAMES | dict(changes), "winner", "loser", **options)


def sides(changes=(), item="team", **options):
    options = options if "outcome" in options else options | {"score": "g"}
    return bt.Comparisons.from_sides(SIDES | dict(changes), item, match="id", **options)


def saved(text, name="a.csv"):
    Path(name).write_text(text.replace("/", "\n"))
    return name


NAMES = {name.removeprefix("from_"): getattr(bt.Comparisons, name) for name in dir(bt.Comparisons)}
NAMES |= {function.__name__: function for function in (wins, matches, sides, saved)}
NAMES |= {"rows_to_predict": rows_to_predict}
NAMES |= {"bt": bt, "pd": pd, "from_wins": bt.Comparisons.from_wins}
NAMES |= {"GAMES": GAMES, "SIDES": SIDES, "MATRIX": MATRIX, "R": HERE / "r"}


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(call, wrong, advice, right):
        with pytest.raises(bt.BTLassoError, match=re.escape(advice)):
            eval(call.replace("@", wrong), NAMES)
        return eval(call.replace("@", right), NAMES)

    return run


TABLE = "wins().with_item_covariates({'k': @, 'p': 1}, 'k')"
FILE = "from_wins(bt.read_table(saved('winner,loser/A,B/A,C/B,C'), @))"
RATINGS = "ratings({'A': [3], 'B': [2], 'C': [1]}, items=@)"
DAYS = "wins({'t': @}, time='t')"
ISO = "['2019-08-31'] * 3"
FOOTBALL = "saved('HomeTeam,AwayTeam,FTHG,FTAG/A,B,1,0/A,C,1,0/B,C,1,0')"


@pytest.mark.parametrize(
    ("call", "wrong", "advice", "right"),
    [
        ("from_wins(@)", "[GAMES]", "DataFrame or a file", "pd.DataFrame(GAMES)"),
        ("wins(@)", "{'x': [1]}", "do not make a table", ""),
        ("wins(winner=@)", "[['winner']]", "the name of one column", "'winner'"),
        ("wins(winner=@)", "'winer'", "did you mean 'winner'", "'winner'"),
        ("wins({'loser': ['B', @, 'C']})", "None", "fill in the name", "'C'"),
        ("wins({'loser': ['B', @, 'C']})", "'TBD'", "fill in the name", "'C'"),
        ("wins({'n': [1, @, 1]}, count='n')", "-1", "correct or drop", "1"),
        ("wins({'n': [1, @, 1]}, weight='n')", "'1e999'", "correct or empty", "None"),
        ("wins({'n': [0, @, 1]}, neutral='n')", "2", "1 or 0", "1"),
        ("wins({'o': @}, odds=['o', 'o'])", "0.5", "include the stake", "1.5"),
        ("wins(odds=@)", "['o']", "on win, any draw, and loss", "['o', 'o']"),
        ("wins(covariates={'X': @})", "('x', 'x', 'x')", "or a pair", "('x', 'x')"),
        ("wins(@, categorical=['x'])", "{}", "in covariates=", "covariates=['x']"),
        ("(d := wins(covariates=@), d.to_frame())[0]", "{'first': 'x'}", "rename it", "['x']"),
        (DAYS, "['31 Aug'] * 3", "such as 2019-08-31", ISO),
        (DAYS, "['31/08/19', '08/31/19', '']", "in one order", "['31/08/19'] * 3"),
        (DAYS, "[201951, 201952, 202001]", "number the periods 1, 2, 3", "[1, 2, 3]"),
        ("wins()[@]", "[1, 1, 0]", "flags == 1", "pd.Series([1, 1, 1]) == 1"),
        ("bt.concat(@)", "wins()", "a list of", "[wins()]"),
        ("matches(scores=@)", "['n', 'o', 'x']", "two columns", "['o', 'n']"),
        ("matches(scores='s', margins=@)", "(2, 1)", "like (1, 2)", "(1, 2)"),
        ("matches(outcome='n', levels=@)", "[1]", "two or more different", "[1, 2]"),
        ("sides({'id': [1, 1, 2, 2, 3, @]})", "None", "fill in", "3"),
        ("sides({'h': [1, @] * 3}, home='h')", "1", "mark one side", "0"),
        ("sides(item=@)", "None", "own team in item=", "'team'"),
        ("sides({'r': ['W', @] * 3}, outcome='r', levels=[*'WL'])", "'W'", "own side's", "'L'"),
        ("counts(MATRIX, items=@)", "[*'AB']", "one name for each row", "[*'ABC']"),
        ("counts(MATRIX, items=@)", "[*'ABa']", "a name of its own", "[*'ABC']"),
        (
            "counts(GAMES | {'l': 0}, 'winner', 'loser', counts=['n', 'l'], @)",
            "items=['A']",
            "leave it out",
            "",
        ),
        (
            "arena({'model_a': [*'AAB'], 'model_b': [*'BCC'], 'winner': 'left'}, @)",
            "",
            "list them in levels=",
            "levels=['left', 'right']",
        ),
        (
            "arena({'model_a': [*'AAB'], 'model_b': [*'BCC'], "
            "'winner_model_a': 1, 'winner_model_b': 0}, @)",
            "draws=['x']",
            "are not for counts",
            "",
        ),
        ("wins({'x': @}, covariates=['x'])", "'1,200'", "store them as numbers", "1200"),
        (RATINGS, "['A']", "two or more different items", "[*'ABC']"),
        (
            "ratings({'w': @, 'i': [*'ABC'], 'r': [3, 2, 1]}, subject='w', item='i', rating='r')",
            "[1, 2, 3]",
            "check the column of subjects",
            "1",
        ),
        (TABLE, "['A', 'B', 'c', 'C']", "one row for each name", "[*'ABC']"),
        (TABLE, "[*'AB']", "add a row to that table", "[*'ABC']"),
        (
            "wins().with_item_covariates(pd.DataFrame({'p': 1}, @))",
            "[*'ABC', None]",
            "drop those rows",
            "[*'ABC']",
        ),
        (
            "wins().with_item_covariates({'k': [*'ABC'], 'p': 1}, 'k', {'P': @})",
            "('p', 'p')",
            "one column of this table",
            "'p'",
        ),
        (FILE, "delimiter=',,'", "one character", "delimiter=','"),
        (FILE, "sheet='Games'", "leave out sheet='Games'", ""),
        ("from_wins(saved('winner,loser,x/A,B,@/A,C,/B,C,'))", "1,5", "put quotes", '"1,5"'),
        ("from_wins(saved('winner,loser,x/A,B,@/A,C,/B,C,'))", '"so', "close it", '"so"'),
        ("from_wins(saved('winner,loser/A,B/A,C/B,C', @))", "'a.dta'", "as CSV", "'a.csv'"),
        ("football_data(@)", "", "one or more files", FOOTBALL),
    ],
)
def test_advice_that_ends_in_three_wins(follow, call, wrong, advice, right):
    table = follow(call, wrong, advice, right).standings()
    assert table["won"].to_dict() == {"A": 2, "B": 1, "C": 0}


@pytest.mark.parametrize(
    ("call", "wrong", "advice", "right", "n_rows"),
    [
        ("r(R / 'list.rds', @)", "", "choose one with response=", "response='again'", 3),
        ("r(R / 'survey.RData', subject=@)", "'agee'", "did you mean 'age'", "'age'", 6),
        ("r(R / 'separate.RData', X=@)", "'Y'", "pass X=None", "None", 3),
        ("bt.read_table(R / 'frames.RData', sheet=@)", "'game'", "mean 'games'", "'games'", 3),
        (
            "rows_to_predict(wins({'t': '2019-08-31'}, time='t').schema, "
            "bt.read_table(saved('winner,loser,t/A,B,1.2.2020'), @), time=True)",
            "",
            "those of read_table",
            "dayfirst=True",
            1,
        ),
        (
            "rows_to_predict(sides().schema, @)",
            "{'team': ['A'], 'id': [1]}",
            "columns 'first' and 'second'",
            "{'first': ['A'], 'second': ['B']}",
            1,
        ),
    ],
)
def test_advice_on_other_objects(follow, call, wrong, advice, right, n_rows):
    assert len(follow(call, wrong, advice, right)) == n_rows
