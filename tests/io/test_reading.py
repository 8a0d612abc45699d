"""Files as people save them."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from btlasso import Comparisons, DataError, read_table
from btlasso.io.publishers import publisher

CLEAN = """\
Date,Home,Away,HG,AG,Distance,Possession,Crowd,Neutral
2019-02-01,1. FC Köln,NA,2,1,112.5,54,49500,FALSE
2019-02-13,NA,St. Pauli,0,0,,47,1200,TRUE
2019-03-02,St. Pauli,1. FC Köln,1,3,-0.25,61,980,FALSE
"""
HEADER, BODY = CLEAN.split("\n", 1)
EXPECTED = pd.DataFrame(
    {
        "Date": np.array(["2019-02-01", "2019-02-13", "2019-03-02"], "datetime64[us]"),
        "Home": ["1. FC Köln", "NA", "St. Pauli"],
        "Away": ["NA", "St. Pauli", "1. FC Köln"],
        "HG": [2, 0, 1],
        "AG": [1, 0, 3],
        "Distance": [112.5, np.nan, -0.25],
        "Possession": [54, 47, 61],
        "Crowd": [49500, 1200, 980],
        "Neutral": [False, True, False],
    }
)


def changed(*pairs, text=CLEAN):
    for old, new in pairs:
        text = text.replace(old, new)
    return text


def dated(*dates):
    return changed(*zip(["2019-02-01", "2019-02-13", "2019-03-02"], dates, strict=True))


GERMAN = changed((",", ";"), ("2.5", "2,5"), ("0.25", "0,25"))
VARIANTS = {
    "clean": CLEAN,
    "tabs": changed((",", "\t")),
    "decimal commas": GERMAN,
    "thousands points": changed(("49500", "49.500"), ("1200", "1.200"), text=GERMAN),
    "thousands commas": changed(("49500", '"49,500"'), ("1200", '"1,200"')),
    "thousands spaces": changed(("49500", "49\u202f500")),
    "delimiter hint": "sep=;\n" + GERMAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": changed(("\n", "\r\n")).encode("cp1252"),
    "utf-16": changed((",", "\t")).encode("utf-16"),
    "old mac": changed(("\n", "\r")),
    "decomposed": changed(("ö", "o\u0308")),
    "title": "Results, spring 2019\n\n" + CLEAN,
    "padded title": "Results,,,,,,,,\n,,,,,,,,\n" + CLEAN,
    "empty rows": changed(("\n", "\n\n")) + ",,,,,,,,\n",
    "ragged": changed(("TRUE", "TRUE,,,")),
    "margin": "".join(f",{line},\n" for line in CLEAN.splitlines()) + ",,,,,,,,,,\n",
    "note in the margin": changed(("\n", ",\n"), ("TRUE,", "TRUE,check this")),
    "header again": changed(("TRUE\n", f"TRUE\n{HEADER}\n")),
    "spaces": changed((",", "\xa0 , "), ("St. ", "St.\xa0")),
    "percent": changed(("54", "54%"), ("47", "47 %")),
    "minus sign": changed(("-0.25", "−0.25")),
    "full-width digits": changed(("112.5", "１１２．５"), ("54", "５４％")),
    "missing": changed((",,", ",NA,")),
    "day first": dated("01/02/19", "13/02/2019", "2/3/19"),
    "month first": dated("2/1/2019", "2/13/2019", "3/2/2019"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="matches.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_a_file_reads_the_same_however_it_was_saved(saved, content):
    pd.testing.assert_frame_equal(read_table(saved(content)), EXPECTED)


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    path = tmp_path / "matches.xlsx"
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"About": ["Spring"]}).to_excel(book, sheet_name="Cover", index=False)
        EXPECTED.to_excel(book, sheet_name="Games", index=False, startrow=2, startcol=1)
        book.sheets["Games"]["A1"] = "Results"
        pd.DataFrame({"Cup": ["DFB"], "Year": [2019]}).to_excel(book, sheet_name="Cup", index=False)
    pd.testing.assert_frame_equal(read_table(path), EXPECTED)
    assert len(read_table(path, sheet="Cup")) == 1
    with pytest.raises(DataError, match="did you mean 'Games'"):
        read_table(path, sheet="Game")


def test_a_workbook_with_a_sheet_for_each_season_is_not_cut_short(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "seasons.xlsx", engine="openpyxl") as book:
        EXPECTED.to_excel(book, sheet_name="2018", index=False)
        EXPECTED[:2].assign(Odds=2).to_excel(book, sheet_name="2019", index=False, startrow=1)
    with pytest.raises(DataError, match="'2018' and '2019' begin with the same columns"):
        read_table(path)
    assert len(read_table(path, sheet="2019")) == 2


def test_dates_that_a_spreadsheet_half_converted_are_refused(tmp_path):
    def read(*dates):
        EXPECTED.assign(Date=dates).to_excel(path := tmp_path / "dates.xlsx", index=False)
        return Comparisons.from_matches(path, "Home", "Away", scores=("HG", "AG"), time="Date")

    with pytest.raises(DataError, match="swapped day and month"):
        read(datetime(2019, 1, 2), "13/02/2019", datetime(2019, 2, 3))
    typed_in = read(datetime(2019, 2, 1), "13/02/2019", datetime(2019, 3, 22))
    assert typed_in.time[1] == np.datetime64("2019-02-13")


def test_a_late_accent_decides_the_encoding(saved):
    text = "winner,loser\n" + "Bremen,Mainz\n" * 20_000 + "Köln,Mainz\n"
    for encoding in ("utf-8", "cp1252"):
        assert read_table(saved(text.encode(encoding)))["winner"].iloc[-1] == "Köln"


def test_identifiers_keep_their_digits(saved):
    frame = read_table(saved("winner,loser\n007,9007199254740993\n7,9007199254740992\n"))
    assert len(Comparisons.from_wins(frame).items) == 4


def test_a_name_that_looks_like_a_number_is_one_name_in_both_columns(saved):
    frame = read_table(saved("winner,loser,x\n5%,10%,2.50\n10%,Control,NA\n"))
    assert Comparisons.from_wins(frame).items == ("10%", "5%", "Control")
    assert frame["x"][0] == 2.5


def test_two_names_that_are_one_number_are_not_merged(saved):
    frame = read_table(saved("winner,loser,x\n3.1,3.2,2.5\n3.10,3.2,2.50\n3.2,3.9,1\n"))
    with pytest.raises(DataError, match=r"'winner' has the names '3.1' and '3.10'"):
        Comparisons.from_wins(frame)
    renamed = frame.assign(winner=["v3.1", "v3.10", "3.2"])
    assert Comparisons.from_wins(renamed, weight="x").weight.tolist() == [2.5, 2.5, 1]


def test_an_open_date_order_is_refused_until_it_is_settled(saved):
    path = saved(dated("01/02/19", "03/02/19", "02/03/19"))
    with pytest.raises(DataError, match=r"'01/02/19' at row 0.*dayfirst="):
        Comparisons.from_wins(read_table(path), "Home", "Away", time="Date")
    assert read_table(path, dayfirst=False)["Date"][0] == pd.Timestamp("2019-01-02")
    assert Comparisons.from_football_data(path).time[0] == np.datetime64("2019-02-01")


def test_an_open_decimal_mark_is_refused_until_it_is_settled(saved):
    path = saved("winner;loser;x\nA;B;1.200\nB;A;980\n")
    with pytest.raises(DataError, match=r"'1.200' of column 'x'.*decimal="):
        read_table(path)
    assert read_table(path, decimal=",")["x"].tolist() == [1200, 980]
    assert read_table(path, decimal=".")["x"].tolist() == [1.2, 980]
    with pytest.raises(DataError, match=r"'1,200' at line 2.*decimal="):
        Comparisons.from_wins(saved("winner;loser;x\nA;B;1,200\nB;A;980\n"), weight="x")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "it is empty"),
        ("\n , \n", "a.csv", "holds no table"),
        (changed(("NA,St. Pauli", "NA,Pauli, St.")), "a.csv", "line 3 has more cells"),
        (changed(("NA,St.", 'NA,"St.')), "a.csv", "line 3 opens a quote that is never closed"),
        (changed(("Pauli", "Pa\0uli")), "a.csv", "not plain text"),
        (CLEAN, "a.xlsx", "not a workbook"),
        ("<table></table>", "a.xml", "not supported"),
        ('{"winner": "A"}\n{"winner": "B', "a.jsonl", "line 2 is not JSON"),
        ('[\n{"winner": "A",}]', "a.json", "line 2 is not JSON"),
        ("3", "a.json", "holds no table"),
        (CLEAN, "a.parquet", "Parquet"),
        (CLEAN, "a.rds", "as R data"),
        (b"\x1f\x8b\x08\x00", "a.csv.gz", "damaged"),
    ],
)
def test_a_broken_file_is_refused_by_name(saved, content, name, message):
    with pytest.raises(DataError, match=f"{name}.*{message}"):
        read_table(saved(content, name))


def test_an_error_gives_the_line_that_an_editor_or_a_spreadsheet_shows(saved, tmp_path):
    text = "Results\n\n" + changed(("TRUE\n", "TRUE\n\n"), (",1,3,", ",one,3,"))
    with pytest.raises(DataError, match="'one' at line 7;"):
        Comparisons.from_football_data(saved(text))
    book = tmp_path / "matches.xlsx"
    EXPECTED.assign(HG=[2, 0, "one"]).to_excel(book, index=False, startrow=3, startcol=2)
    with pytest.raises(DataError, match="'one' at line 7;"):
        Comparisons.from_matches(book, "Home", "Away", scores=("HG", "AG"))


def test_dates_that_lost_their_format_in_a_spreadsheet(saved):
    path = saved(dated("43497", "43509.75", ""))
    expected = np.array(["2019-02-01", "2019-02-13T18:00", "NaT"], "datetime64[us]")
    np.testing.assert_array_equal(Comparisons.from_football_data(path).time, expected)
    rounds = read_table(path).rename(columns={"Date": "Round"})
    assert Comparisons.from_wins(rounds, "Home", "Away", time="Round").time[0] == 43497


def test_a_day_that_does_not_exist_is_refused(saved):
    with pytest.raises(DataError, match="as a date, first '2019-02-30' at line 3"):
        Comparisons.from_football_data(saved(dated("2019-02-01", "2019-02-30", "2019-03-02")))


def test_a_word_processor_does_not_split_a_name(saved):
    text = "winner,loser\nM'gladbach,Rot-Weiss\nRot–Weiss,M’gladbach\nM'gladbach,Rot-Weiss\n"
    assert Comparisons.from_wins(saved(text)).items == ("M'gladbach", "Rot-Weiss")


def test_a_long_file_keeps_each_row_with_its_own_cells(saved):
    frame = read_table(saved(HEADER + "\n" + BODY * 200))
    pd.testing.assert_frame_equal(frame, pd.concat([EXPECTED] * 200, ignore_index=True))


def test_a_missing_file_is_refused_by_name(tmp_path):
    with pytest.raises(DataError, match=r"absent.csv: No such file"):
        read_table(tmp_path / "absent.csv")


MAIN = """\
Div,Date,HomeTeam,AwayTeam,FTHG,FTAG,HS,AS,WHH,WHD,WHA,B365H,B365D,B365A
X1,01/08/03,Ash,Elm,2,0,11,4,1.4,4,7,1.5,4.2,6,,9
X1,02/08/03,Elm,Oak,,,,,2,3,4,0,0,0
"""
EXTRA = """\
Country,League,Season,Date,Time,Home,Away,HG,AG,Res,PSCH,PSCD,PSCA,B365CH,B365CD,B365CA
X,Y,2018/2019,03/04/2019,20:00,Oak,ASH,1,1,D,2.1,3.1,3.5,,,
X,Y,2019/2020,03/09/2019,20:00,Ash,Oak,0,1,A,2.2,3.2,3.6,2,3,4
"""


def test_football_data_of_both_formats_needs_no_column_names(saved):
    main, extra = saved(MAIN, "main.csv"), saved(EXTRA, "extra.csv")
    data = Comparisons.from_football_data(main, extra)
    assert data.items == ("Ash", "Elm", "Oak")
    assert data.outcome.tolist() == [0, -1, 1, 2]
    assert data.time[2] == np.datetime64("2019-04-03")
    np.testing.assert_array_equal(data.odds[:, 0], [1.5, np.nan, 2.1, 2.2])
    np.testing.assert_array_equal(data.covariates["Shots"].second, [4, np.nan, np.nan, np.nan])
    assert Comparisons.from_football_data(main, bookmaker="WH").odds[0, 0] == 1.4
    assert len(Comparisons.from_football_data(saved(MAIN.replace("Team", " Team")))) == 2
    assert publisher(read_table(main).columns) == "football-data" != publisher(["Home", "Away"])


def test_only_the_publishers_own_format_may_have_spare_cells(saved):
    assert len(read_table(saved(MAIN))) == 2
    with pytest.raises(DataError, match="line 2 has more cells"):
        Comparisons.from_football_data(saved("Home,Away,HG,AG\nAsh,Elm,1,5,0\nElm,Ash,1,1\n"))


def test_football_data_errors_name_the_file(saved):
    with pytest.raises(DataError, match=r"matches.csv: .*use from_matches"):
        Comparisons.from_football_data(saved("winner,loser\nA,B\n"))
    with pytest.raises(DataError, match=r"matches.csv: .*did you mean 'B365'"):
        Comparisons.from_football_data(saved(MAIN), bookmaker="Bet365")


def test_football_data_keeps_to_bet365_across_a_few_gaps(saved):
    lines = [f"0{day}/02/19,A,B,1,0,{odds},3,4,2.5,3,4" for day, odds in enumerate("222 ", 1)]
    text = "\n".join(["Date,HomeTeam,AwayTeam,FTHG,FTAG,B365H,B365D,B365A,PSH,PSD,PSA", *lines])
    odds = Comparisons.from_football_data(saved(text)).odds
    np.testing.assert_array_equal(odds[:, 0], [2, 2, 2, np.nan])


def test_files_that_overlap_are_refused(saved):
    with pytest.raises(DataError, match="file 2 repeats matches"):
        Comparisons.from_football_data(saved(MAIN, "early.csv"), saved(MAIN, "late.csv"))
