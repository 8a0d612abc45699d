"""Rankings and choices on the command line."""

from pathlib import Path

import pandas as pd
import pytest

import btlasso as bt
from tests.cli.common import assert_wrote

pytestmark = pytest.mark.usefixtures("no_drawing")
LONG = "races.csv --contest Race --item Driver --rank Place"


@pytest.fixture
def races(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = bt.datasets.simulate_races(5, n_races=30, size=3)[0].to_frame()
    frame = frame.rename(columns={"contest": "Race", "item": "Driver", "place": "Place"})
    frame["Grid"], frame["Won"] = frame.index % 3 + 1, frame["Place"] == 1
    frame.drop(columns="neutral").to_csv("races.csv", index=False)
    return frame.drop(columns="neutral")


def test_every_layout_gives_the_same_fit(races, btlasso):
    data = bt.Comparisons.from_rankings(races, "Race", "Driver", "Place")
    expected = bt.Model(bt.Abilities()).fit(data).tidy()
    races.pivot(index="Race", columns="Driver", values="Place").to_csv("items.csv", index=False)
    orders = races.pivot(index="Race", columns="Place", values="Driver")
    orders.add_prefix("P").to_csv("places.csv")
    lines = [f"# ALTERNATIVE NAME {i}: {name}" for i, name in enumerate(data.items, 1)]
    lines += [f"1: {','.join(str(data.items.index(x) + 1) for x in row)}" for row in orders.values]
    Path("votes.soi").write_text("\n".join(lines))
    races.assign(Place=10 - races["Place"]).to_csv("points.csv")
    races.pivot(index="Race", columns="Grid", values="Driver").assign(
        Best=orders[1], Worst=orders[3]
    ).to_csv("tasks.csv")
    for flags in [
        LONG,
        LONG.replace("races", "points") + " --higher-is-better",
        "items.csv --layout rankings --items '*'",
        "places.csv --places 'P*'",
        "votes.soi",
        "tasks.csv --shown 1,2,3 --chosen Best --worst Worst",
    ]:
        assert "30 contests among 5 items" in btlasso(f"fit {flags} --out out")
        assert_wrote(expected)
    assert "--unranked last" in " ".join(btlasso("fit votes.soi --out out").split())


def test_fit_predict_and_simulate(races, btlasso):
    btlasso(f"fit {LONG} --position Grid --global-effect Practice --out out")
    data = bt.Comparisons.from_rankings(
        races, "Race", "Driver", "Place", position="Grid", covariates=["Practice"]
    )
    fit = bt.Model(bt.Order(), bt.Abilities(), bt.GlobalEffect("Practice")).fit(data)
    assert_wrote(fit.tidy())
    btlasso("predict out races.csv --level 0.9")
    expected = races[["Race", "Driver"]].join(fit.predict(data, level=0.9))
    pd.testing.assert_frame_equal(pd.read_csv("out/predictions.csv"), expected)
    races.assign(Place=races["Place"].where(races["Race"] <= 20)).to_csv("season.csv", index=False)
    assert "from the 20 results" in btlasso(
        "simulate out season.csv --rank Place --points 5 2 -n 50"
    )
    expected = fit.simulate(data[60:], data[:60], 50, points=[5, 2]).rename(columns=str)
    pd.testing.assert_frame_equal(pd.read_csv("out/season.csv"), expected)


def test_choices_among_profiles(races, btlasso):
    btlasso("fit races.csv --contest Race --chosen Won --global-effect Practice --out out")
    data = bt.Comparisons.from_choices(races, "Race", None, "Won", covariates=["Practice"])
    assert_wrote(bt.Model(bt.GlobalEffect("Practice")).fit(data).tidy())


def test_a_position_that_one_item_always_has_is_left_out(races, btlasso):
    races.assign(Grid=2 - (races["Driver"] == "Elm"))[
        races.groupby("Race")["Driver"].transform(lambda names: "Elm" in set(names))
    ].to_csv("races.csv")
    assert "abilities would hide it" in btlasso(f"fit {LONG} --position Grid --out out")


def test_compare(races, btlasso, refused):
    btlasso(f"compare {LONG} --position Grid --time time --half-life 9 --rolling 8 --out out")
    models = ["Plackett-Luce", "Without position", "Without time"]
    assert pd.read_csv("out/scores.csv")["model"].tolist() == models
    assert "one likelihood" in refused(f"compare {LONG} --models poisson")
