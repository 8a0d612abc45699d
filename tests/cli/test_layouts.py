"""The same matches give the library's coefficients through every layout's flags."""

import numpy as np
import pandas as pd
import pytest

import btlasso as bt
from tests.cli.common import FIT, FOOTBALL, assert_wrote, comparisons

pytestmark = pytest.mark.usefixtures("no_drawing")
WITH_RUN = bt.Model(bt.Order(), bt.Abilities(), bt.GlobalEffect("Run"))
PLAIN = bt.Model(bt.Abilities())


def test_several_files_with_labels(matches, btlasso):
    matches["Result"] = np.sign(matches["HG"] - matches["GG"])
    matches[:25].to_csv("a.csv", sep=";", decimal=",", index=False)
    matches[25:].to_csv("b.tsv", sep="\t", index=False)
    btlasso(
        "fit a.csv b.tsv --first Host --second Guest --outcome Result --levels 1 0 -1 "
        "--global-effect Run=HD,GD --out out"
    )
    assert_wrote(WITH_RUN.fit(comparisons(matches)).tidy())


def test_a_plus_merges_labels_unless_it_is_part_of_one(matches, btlasso):
    lead = np.clip(matches["HG"] - matches["GG"], -1, 2)
    matches["Result"] = lead.map({2: "big", 1: "small", 0: "+/-", -1: "1+"})
    matches.to_csv("a.csv", index=False)
    btlasso(
        "fit a.csv --first Host --second Guest --outcome Result --levels big+small +/- 1+ "
        "--order none --out out"
    )
    assert_wrote(PLAIN.fit(comparisons(matches)).tidy())


@pytest.mark.parametrize("pairing", ["--match Day", "--opponent Other --time Day"])
def test_sides(matches, btlasso, pairing):
    home = matches.set_axis(["Team", "Other", "Goals", "_", "Run", "__", "Day"], axis=1)
    away = matches.set_axis(["Other", "Team", "_", "Goals", "__", "Run", "Day"], axis=1)
    pd.concat([away.assign(Home=0), home.assign(Home=1)]).to_csv("sides.csv", index=False)
    columns = f"--item Team --home Home --score Goals {pairing}"
    btlasso(f"fit sides.csv {columns} --global-effect Run --out out")
    assert_wrote(WITH_RUN.fit(comparisons(matches)).tidy())


@pytest.mark.parametrize(
    ("columns", "flags"),
    [({"HD": "HS", "GD": "AS"}, "Shots"), ({}, "Shots=HD,GD")],
    ids=["statistic", "own columns"],
)
def test_football_data_needs_no_column_flags(matches, btlasso, columns, flags):
    matches.rename(columns=FOOTBALL | columns).to_csv("E0.csv", index=False)
    btlasso(f"fit E0.csv --margins 1 2 --global-effect {flags} --out out")
    expected = WITH_RUN.fit(comparisons(matches, margins=(1, 2))).tidy()
    assert_wrote(expected.replace({"term": {"Run": "Shots"}}))


def test_wins_and_their_matrix_get_no_order_term(matches, btlasso):
    decided = matches[matches["HG"] != matches["GG"]]
    won = decided["HG"] > decided["GG"]
    host, guest = decided["Host"], decided["Guest"]
    wins = pd.DataFrame({"W": host.where(won, guest), "L": guest.where(won, host)})
    wins.to_csv("wins.csv", index=False)
    pd.crosstab(wins["W"], wins["L"]).to_csv("matrix.csv")
    for command in ["wins.csv --winner W --loser L", "matrix.csv --layout matrix"]:
        btlasso(f"fit {command} --out out")
        assert_wrote(bt.Model(bt.Abilities(), family="binary").fit(comparisons(decided)).tidy())


def test_counts_add_columns(matches, btlasso):
    lead = matches["HG"] - matches["GG"]
    tally = matches.assign(big=lead > 1, small=lead == 1, drawn=lead == 0, lost=lead < 0)
    tally.groupby(["Host", "Guest"])[["big", "small", "drawn", "lost"]].sum().to_csv("counts.csv")
    btlasso("fit counts.csv --first Host --second Guest --counts big+small drawn lost --out out")
    assert_wrote(PLAIN.fit(comparisons(matches)).tidy())


def test_all_neutral_matches_get_no_order_term(matches, btlasso):
    matches.assign(Neutral=True).to_csv("matches.csv", index=False)
    btlasso(f"{FIT} --neutral Neutral")
    assert_wrote(PLAIN.fit(comparisons(matches)).tidy())


@pytest.mark.parametrize(
    "command",
    [
        "ratings.csv --items a b c",
        "long.csv --subject id --item variable --rating value",
        "ranks.csv --items a b c --no-higher-is-better",
        "wide.csv --layout wide --levels 1 0 -1",
        "bare.csv --items a b c --subject id --subject-table people.csv",
    ],
)
def test_surveys(matches, btlasso, command):
    rng = np.random.default_rng(0)
    ratings = pd.DataFrame(rng.integers(1, 5, (40, 3)), columns=list("abc"))
    people = pd.DataFrame({"id": range(40), "zone": rng.integers(1, 4, 40)})
    answers = {f"{a}:{b}": np.sign(ratings[a] - ratings[b]) for a, b in ["ab", "ac", "bc"]}
    tables = {
        "ratings": people.join(ratings),
        "long": people.join(ratings).melt(["id", "zone"]),
        "ranks": people.join(5 - ratings),
        "wide": people.assign(**answers),
        "bare": people[["id"]].join(ratings),
        "people": people[::-1],
    }
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    btlasso(f"fit {command} --subject-effect Zone=zone --categorical Zone --lam 1 --out out")
    data = bt.Comparisons.from_ratings(
        tables["ratings"], items=list("abc"), covariates={"Zone": "zone"}, categorical=["Zone"]
    )
    assert_wrote(bt.Model(bt.Abilities(), bt.SubjectEffect("Zone")).fit(data, 1).tidy())


def test_a_table_of_items(matches, btlasso, refused):
    teams = pd.DataFrame({"Team": matches["Host"].unique(), "Value": [5, 1, 4, 2, 9]})
    teams.to_csv("teams.csv", index=False)
    command = f"{FIT} --item-table teams.csv --global-effect Value"
    assert "--abilities fused" in refused(command)
    btlasso(f"{command} --abilities fused --lam 2")
    model = bt.Model(bt.Order(), bt.Abilities(fuse=True), bt.GlobalEffect("Value"))
    assert_wrote(model.fit(comparisons(matches).with_item_covariates(teams, "Team"), 2).tidy())


def test_an_r_file(matches, btlasso, real_data):
    file = real_data / "btllasso" / "GLESsmall.RData"
    btlasso(f"fit '{file}' --order none --subject-effect Age --lam 1 --out out")
    model = bt.Model(bt.Abilities(), bt.SubjectEffect("Age"))
    assert_wrote(model.fit(bt.datasets.load_gles(small=True), 1).tidy())


def test_a_list_may_be_typed_with_commas(matches, btlasso):
    btlasso(f"{FIT} --scores HG,GG --order none")
    assert_wrote(PLAIN.fit(comparisons(matches)).tidy())


def test_a_survey_model_says_what_its_fixtures_need(matches, btlasso, refused):
    pd.DataFrame({"a:b": [1, 2, 1], "b:c": [2, 1, 1]}).to_csv("wide.csv", index=False)
    btlasso("fit wide.csv --layout wide --levels 1 2 --out out")
    assert "wide.csv: rows to predict need one row a comparison" in refused("predict out wide.csv")
