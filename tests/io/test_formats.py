"""Formats other than plain CSV, and what the parser must get right in large or odd files."""

import gzip
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from btlasso import Comparisons, DataError, read_table
from btlasso.io import delimited

GAMES = pd.DataFrame(
    {
        "date": pd.to_datetime(["2019-02-01", "2019-02-13", "2019-03-02"]),
        "home": ["Köln", "NA", "St. Pauli"],
        "away": ["NA", "St. Pauli", "Köln"],
        "hg": [2, 0, 1],
        "ag": [1, 0, None],
    }
)
ISO = {"date_format": "iso"}
WRITERS = {
    "a.parquet": GAMES.to_parquet,
    "a.feather": GAMES.to_feather,
    "a.xlsx": lambda path: GAMES.to_excel(path, index=False, engine="openpyxl"),
    "a.csv": GAMES.to_csv,
    "spaces.txt": lambda path: GAMES.to_csv(path, sep=" ", index=False, na_rep="NA"),
    "a.jsonl": lambda path: GAMES.to_json(path, orient="records", lines=True, **ISO),
    **{
        f"{orient}.json": lambda path, orient=orient: GAMES.to_json(path, orient=orient, **ISO)
        for orient in ("records", "columns", "split", "table")
    },
}


def read(source):
    data = Comparisons.from_matches(source, "home", "away", scores=("hg", "ag"), time="date")
    return data.to_frame().reset_index(drop=True)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="a.csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_reads_alike_as_a_file_packed_and_from_a_pipe(tmp_path, saved, monkeypatch, name):
    WRITERS[name](path := tmp_path / name)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    for source in (
        path,
        saved(gzip.compress(path.read_bytes()), f"{name}.gz"),
        "-",
        read_table("-"),
    ):
        assert_frame_equal(read(source), read(GAMES))
    assert list(read_table(path, columns=["HG", "home"])) == ["home", "hg"]
    with pytest.raises(DataError, match="no column 'hom'; did you mean 'home'"):
        read_table(path, columns=["hom"])


def test_data_frames_of_r_keep_their_dates_and_factors():
    path = Path(__file__).parent.parent / "data/r/frames.RData"
    with pytest.raises(DataError, match=r"holds the tables .* sheet='games'"):
        read_table(path)
    assert_frame_equal(read(read_table(path, sheet="games")), read(GAMES))
    assert Comparisons.from_counts(read_table(path, sheet="wins")).count.tolist() == [7, 3]


def test_json_may_nest_what_is_not_used(saved):
    votes = [{"winner": "A", "loser": "B", "turns": [{"text": "a\u2028b"}], "x": "1,200"}] * 2
    path = saved("\n".join(json.dumps(vote, ensure_ascii=False) for vote in votes), "a.jsonl")
    assert len(Comparisons.from_wins(path)) == 2
    with pytest.raises(DataError, match="'turns' must hold single values"):
        Comparisons.from_wins(path, subject="turns")
    with pytest.raises(DataError, match=r"read_table\(path, decimal='.'\) for thousands"):
        Comparisons.from_wins(path, count="x")
    assert Comparisons.from_wins(read_table(path, decimal="."), count="x").count[0] == 1200


def test_a_cell_may_hold_a_whole_answer(saved):
    answer = 'He said, "no".\nA,B,C\n' * 20_000
    frame = pd.DataFrame({"winner": [*"ABC"], "answer": [answer, "", answer], "loser": [*"BCA"]})
    found = read_table(saved(frame.to_csv(index=False)))
    assert found["loser"].tolist() == [*"BCA"] and found["answer"][2] == " ".join(answer.split())


def test_ragged_rows_keep_their_place_across_the_parsers_blocks(saved, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 256)
    endings = [",1,x", "", ",2", ',3,"a\nb"', ",4,y,,", ",5,z\n"]
    text = "winner,loser,n,note\n" + "".join(f"w{i},l{i}{endings[i % 6]}\n" for i in range(600))
    frame = read_table(saved(text))
    assert frame["loser"].tolist() == [f"l{i}" for i in range(600)]
    np.testing.assert_array_equal(frame["n"], [1, np.nan, 2, 3, 4, 5] * 100)
    with pytest.raises(DataError, match="line 702 has more cells"):
        read_table(saved(text + "a,b,1,x,stray\n"), columns=["winner"])


def test_spaces_before_quotes_and_columns_lined_up_by_spaces(saved):
    expected = [["Pauli, St.", "Ash"], ["Ash", "Man City"]]
    texts = [
        'winner, loser\n"Pauli, St.", "Ash"\nAsh,  "Man City"\n',
        'winner         loser\n"Pauli, St."   Ash  \n  Ash          "Man City"\n',
    ]
    for text, delimiter in zip(texts, [None, " "], strict=True):
        assert read_table(saved(text), delimiter=delimiter).to_numpy().tolist() == expected


def test_a_quote_left_open_in_the_last_column_swallows_no_rows(saved):
    with pytest.raises(DataError, match="line 2 opens a quote"):
        read_table(saved('winner,loser,note\nA,B,"close\nB,C,\nC,A,\n'))
    assert len(read_table(saved('winner,loser,note\nA,B,by 5"\nB,C,\nC,A,\n'))) == 3


def test_a_delimiter_may_be_named(saved):
    path = saved("winner~loser\nAsh, Jr~Elm, Sr\nElm, Sr~Ash, Jr\n")
    assert Comparisons.from_wins(read_table(path, delimiter="~")).items == ("Ash, Jr", "Elm, Sr")
    with pytest.raises(DataError, match="one character"):
        read_table(path, delimiter="::")


def test_unquoted_decimal_commas_are_not_taken_for_row_names(saved):
    with pytest.raises(DataError, match="line 2 has more cells"):
        read_table(saved("id,winner,loser,x\n1,A,B,1,5\n2,B,A,2,5\n"))


def test_columns_left_unread_still_show_the_decimal_mark_and_the_header(saved):
    path = saved("A\tB\tn\tx\nA\tB\t1.200\t0,5\nB\tA\t980\t1,5\nA\tB\t7\t1,5\n")
    assert Comparisons.from_wins(path, "A", "B", count="n").count.tolist() == [1200, 980, 7]
    assert len(Comparisons.from_wins(path, "A", "B")) == 3
    again = saved("A,B,n\nA,B,1\nC,D,2\nA,B,n\nD,C,3\n")
    assert Comparisons.from_wins(again, "A", "B").first.tolist() == [0, 2, 3]


def test_a_row_of_numbers_that_equals_the_header_is_kept(saved):
    assert len(read_table(saved("1,2,3\n1,2,3\n2,1,3\n3,2,1\n"))) == 3


def test_many_different_numbers_read_as_few_do(saved):
    values = np.random.default_rng(0).normal(0, 500, 3000).round(5)
    cells = [*map(str, values), "1.234", "1e-3", "12%", "n/a"]
    frame = read_table(saved("id,x\n" + "".join(f"a,{cell}\n" for cell in cells)))
    np.testing.assert_array_equal(frame["x"], [*values, 1.234, 0.001, 12, np.nan])


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["España", "Curaçao"]),
        ("cp1252", ["Brøndby", "Malmö"]),
        ("cp1252", ["Saint-Étienne", "Nîmes"]),
        ("cp1252", ["O’Neil", "D’Arcy"]),
        ("cp1254", ["Beşiktaş", "Başakşehir"]),
        ("cp1251", ["Спартак", "Локомотив"]),
    ],
)
def test_names_in_a_small_file_that_is_not_unicode(saved, encoding, names):
    text = "winner,loser\n{0},{1}\n{1},{0}\n".format(*names)
    data = Comparisons.from_wins(saved(text.encode(encoding)))
    assert data.items == tuple(sorted(names)) and encoding in data.notes[0]


def test_without_a_header_a_sparse_first_row_is_data(saved):
    frame = read_table(saved("Results\nA,B\nB,C,1,x\nC,A,2,y\n"), header=False)
    assert frame["1"].tolist() == [*"ABC"] and list(frame) == [*"1234"]
    with pytest.raises(DataError, match="line 2 has more cells"):
        read_table(saved("A,B\nPauli, St.,C\nC,A\n"), header=False)


def test_spaces_part_cells_that_hold_commas(saved):
    frame = read_table(saved('winner loser x\n"St. Pauli" Ash 1,5\nAsh Elm 2,5\n'))
    assert frame.to_numpy().tolist() == [["St. Pauli", "Ash", 1.5], ["Ash", "Elm", 2.5]]


def test_the_pairs_of_an_arena_are_positions_among_its_models(saved):
    def read(pairs):
        document = {"models": ["Ash", "Elm", "Oak"], "X": pairs, "Y": [[5, 2], [1, 0]]}
        return Comparisons.from_arena(saved(json.dumps(document), "a.json"))

    assert read([[0.0, 1.0], ["2", "1"]]).first.tolist() == [0, 0, 2]
    for stray in (-1, 3, None):
        with pytest.raises(DataError, match=r"X\[1\] is no pair of positions"):
            read([[0, 1], [stray, 1]])
    with pytest.raises(DataError, match="X has 3 pairs, but Y has counts for 2"):
        read([[0, 1], [1, 2], [0, 2]])


@pytest.mark.parametrize("delimiter", ",;\t")
def test_long_answers_do_not_hide_the_delimiter(saved, delimiter):
    rng = np.random.default_rng(0)
    words = ["the", "quick,", "brown", "fox;", "it's", '"lazy"', "dog.\n", "or", "|", "not"]
    answers = [" ".join(rng.choice(words, size)) for size in rng.integers(1, 2000, 40)]
    frame = pd.DataFrame({"model": "gpt 4", "answer": answers, "winner": "tie"})
    assert read_table(saved(frame.to_csv(sep=delimiter, index=False))).shape == (40, 3)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("pattern", ["Team {} / Partner", "Essay #{}", "Lee {}. / Park M."])
def test_spaces_within_names_are_no_delimiter(saved, delimiter, pattern):
    names = [pattern.format(number) for number in range(3)]
    frame = pd.DataFrame({"winner": names, "loser": names[1:] + names[:1]})
    found = read_table(saved(frame.to_csv(sep=delimiter, index=False)))
    assert found.to_dict("list") == frame.to_dict("list")
