"""The row filter keeps the rows that pandas would."""

import numpy as np
import pandas as pd
import pytest

import btlasso as bt
from btlasso.cli import main
from tests.cli.common import FIT, FOOTBALL, assert_wrote, comparisons

pytestmark = pytest.mark.usefixtures("no_figures")
MODEL = bt.Model(bt.Order(), bt.Abilities())


@pytest.fixture
def table(matches):
    table = matches.assign(
        Lang=np.resize(["English", "German", None, "Korean, South"], len(matches)),
        Turn=np.resize([1, 2, 10], len(matches)),
        Code=np.resize([True, False, True], len(matches)),
        Packed=matches["Day"].str.replace("-", "").astype(int) - 10_000 * (matches.index < 9),
        Year=np.resize([2019, 2020], len(matches)),
        At=matches["Day"] + " 18:30",
        Written=pd.to_datetime(matches["Day"]).dt.strftime("%d/%m/%Y"),
    )
    table.to_csv("matches.csv", index=False)
    return table


@pytest.mark.parametrize(
    ("conditions", "query"),
    [
        (["lang=english"], "Lang == 'English'"),
        (["Lang = English, German"], "Lang in ['English', 'German']"),
        (["Lang==Korean, South"], "Lang == 'Korean, South'"),
        (["Lang!=English"], "Lang != 'English'"),
        (["Lang!="], "Lang.notna()"),
        (["Turn>=2"], "Turn >= 2"),
        (["Turn=1.0,10"], "Turn != 2"),
        (["Code=true"], "Code"),
        (["Day>=2020-01-10", "Turn<10"], "Day >= '2020-01-10' and Turn < 10"),
        (["At<=2020-01-31"], "Day < '2020-02'"),
        (["At>2020-01"], "Day >= '2020-02'"),
        (["Written=2020-02"], "Day >= '2020-02'"),
        (["Packed>=2020"], "Packed >= 20200101"),
        (["Year>=2020"], "Year == 2020"),
        (["Day=2020", "Turn!=1"], "Turn != 1"),
    ],
)
def test_rows_kept(table, btlasso, conditions, query):
    printed = btlasso(FIT + "".join(f" --where '{condition}'" for condition in conditions))
    kept = table.query(query)
    assert f"Kept {len(kept)} of {len(table)} rows" in printed
    assert_wrote(MODEL.fit(comparisons(kept)).tidy())


def test_a_file_may_have_none_of_the_rows(table, btlasso):
    is_english = table["Lang"] == "English"
    table[is_english].to_csv("a.csv", index=False)
    table[~is_english].to_csv("b.csv", index=False)
    btlasso(f"{FIT.replace('matches.csv', 'b.csv a.csv')} --where Lang=English")
    assert_wrote(MODEL.fit(comparisons(table[is_english])).tidy())


def test_a_football_file(table, btlasso):
    table.rename(columns=FOOTBALL).to_csv("E0.csv", index=False)
    btlasso("fit E0.csv --where 'Date<2020-02-10' --out out")
    assert_wrote(MODEL.fit(comparisons(table[:40])).tidy())


def test_a_fault_keeps_its_line_and_one_left_out_does_no_harm(table, btlasso, refused):
    table.assign(HG=table["HG"].astype(str).mask(table.index == 4, "many")).to_csv("matches.csv")
    assert "line 6" in refused(f"{FIT} --where Turn=2")
    btlasso(f"{FIT} --where 'Turn!=2'")
    assert_wrote(MODEL.fit(comparisons(table.query("Turn != 2"))).tidy())


def test_a_doubtful_date_needs_its_order(table, btlasso, refused):
    table[:12].to_csv("matches.csv", index=False)
    command = f"{FIT} --where 'Written>2020-01-02'"
    assert "--dayfirst" in refused(command)
    assert "Kept 10 of 12" in btlasso(f"{command} --dayfirst")


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("Lang=English,Germn", "did you mean 'German'"),
        ("Lnag=English", "did you mean 'Lang'"),
        ("Turn>10", "no row has Turn>10"),
        ("Turn>exit()", "needs a number"),
        ("Lang>3", "column 'Lang'"),
        ("Day>01/02/2020", "needs a date such as"),
        ("Day>2020-02-31", "no real date"),
    ],
)
def test_errors(table, refused, condition, message):
    assert message in refused(f"{FIT} --where '{condition}'")


@pytest.mark.parametrize("condition", ["Day", "Turn=>2", "=2"])
def test_a_condition_needs_its_three_parts(capsys, condition):
    with pytest.raises(SystemExit, match="2"):
        main(["fit", "a.csv", "--where", condition])
    assert "inside quotes" in capsys.readouterr().err
