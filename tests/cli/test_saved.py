"""The commands that start from a saved result."""

from pathlib import Path

import pandas as pd
import pytest

import btlasso as bt
from tests.cli.common import FIT, assert_wrote, comparisons, listed

FUSED = bt.Model(bt.Order(), bt.Abilities(fuse=True), bt.GlobalEffect("Run"))


@pytest.fixture
def cv(matches):
    result = FUSED.cv(comparisons(matches, time="Day"), bt.Grid(4), folds=2)
    result.save("out/model.json")
    return result


def test_plot_passes_its_options_on(cv, btlasso):
    btlasso(
        "plot out/model.json --out paper --terms Run Ability --share-y --per-unit "
        "--no-log-lambda --highlight Elm --subtitles 'Run=in km'"
    )
    figure = cv.plot_paths(
        terms=["Run", "Ability"],
        **{"share_y": True, "per_unit": True, "log_lambda": False},
        highlight=["Elm"],
        subtitles={"Run": "in km"},
    )
    figure.savefig("expected.png", dpi=150)
    assert Path("paper/coefficient-paths.png").read_bytes() == Path("expected.png").read_bytes()
    assert len(listed("paper")) == 4


@pytest.mark.parametrize(
    ("part", "figures"),
    [
        ("path", {"coefficient-paths.svg", "variable-importance.svg", "estimates.svg"}),
        ("best", {"estimates.svg"}),
    ],
)
def test_plot_takes_other_results(cv, btlasso, part, figures):
    getattr(cv, part).save("saved.json")
    btlasso("plot saved.json --out paper --format svg --terms Ability")
    assert listed("paper") == figures
    assert all("<svg" in Path("paper", name).read_text("utf-8") for name in figures)


def test_predictions_name_their_fixtures(cv, matches, btlasso):
    fixtures = matches.drop(columns=["HG", "GG"])[:3].assign(Day="01/02/2021", HD=[110, None, 118])
    fixtures.to_csv("next.csv", index=False)
    assert "no prediction for 1 row" in btlasso("predict out/model.json next.csv")
    expected = fixtures[["Day", "Host", "Guest"]].join(cv.predict(fixtures))
    assert_wrote(expected, "predictions.csv")


def test_a_goal_model_predicts_a_new_team_on_request(matches, btlasso, refused):
    fit = bt.GoalModel().fit(comparisons(matches))
    fit.save("goals.json")
    fixtures = pd.DataFrame({"first": ["Elm"], "second": ["=New"]})
    fixtures.to_csv("next.csv", index=False)
    command = "predict goals.json next.csv --kind goals --out out/goals.csv"
    assert "--unknown average" in refused(command)
    btlasso(f"{command} --unknown average")
    names = pd.DataFrame({"first_item": ["Elm"], "second_item": ["'=New"]})
    assert_wrote(names.join(fit.predict(fixtures, "goals", "average")), "goals.csv")


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--kind total --line 3", {"kind": "total", "line": 3}),
        ("--kind handicap --line -0.75", {"kind": "handicap", "line": -0.75}),
        ("--kind both_score", {"kind": "both_score"}),
        ("--kind scores --max-goals 2", {"kind": "scores", "max_goals": 2}),
    ],
)
def test_markets(matches, btlasso, refused, flags, options):
    fit = bt.GoalModel().fit(comparisons(matches))
    fit.save("out/model.json")
    btlasso(f"predict out matches.csv {flags}")
    expected = matches[["Host", "Guest"]].join(fit.predict(matches, **options))
    assert_wrote(expected, "predictions.csv")
    assert "--kind total" in refused("predict out matches.csv --line 2")


def test_missing_venues_are_asked_for_with_flags(matches, btlasso, refused):
    data = comparisons(matches.assign(Away=matches.index % 4 == 0), neutral="Away")
    fit = bt.Model(bt.Order(), bt.Abilities()).fit(data)
    fit.save("out/model.json")
    assert "--no-neutral or --neutral" in refused("predict out matches.csv")
    btlasso("predict out matches.csv --no-neutral")
    expected = matches[["Host", "Guest"]].join(fit.predict(matches, neutral=False))
    assert_wrote(expected, "predictions.csv")


def test_plot_draws_the_chosen_trajectories(matches, btlasso):
    fit = bt.Model(bt.Abilities(drift=True)).fit(comparisons(matches, time="Day"))
    fit.save("out/model.json")
    btlasso("plot out --items Elm")
    fit.plot_trajectories("Elm").savefig("expected.png", dpi=150)
    assert Path("out/strength-over-time.png").read_bytes() == Path("expected.png").read_bytes()


def test_predictions_from_two_rows_a_match(matches, btlasso, no_drawing):
    rows = [(m, team, home, goals) for m, (host, guest, a, b, *_) in enumerate(matches.to_numpy())
            for team, home, goals in [(guest, 0, b), (host, 1, a)]]  # fmt: skip
    pd.DataFrame(rows, columns=["Id", "Team", "Home", "Goals"]).to_csv("sides.csv", index=False)
    btlasso("fit sides.csv --item Team --match Id --home Home --score Goals --out out")
    btlasso("predict out/model.json sides.csv")
    written = pd.read_csv("out/predictions.csv")
    assert written["Id"].tolist() == list(matches.index)
    assert written[["first", "second"]].to_numpy().tolist() == matches.iloc[:, :2].values.tolist()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("plot absent.json", "absent.json: No such file"),
        ("plot matches.csv", "not a saved btlasso result"),
        ("plot out/model.json --terms Rum", "did you mean 'Run'"),
        ("plot fit.json --highlight Elm", "no path"),
        ("plot fit.json --items Elm", "--drift"),
        ("predict fit.json matches.csv --line 2", "--line needs --kind handicap"),
        ("predict fit.json matches.csv --kind handicap --line 2", "--family normal"),
        ("predict fit.json matches.csv --max-goals 2", "without a goal model"),
        ("simulate path.json matches.csv", "not one fitted model"),
        ("simulate out matches.csv -n 0", "--n must be"),
        ("predict path.json matches.csv", "not one fitted model"),
        ("predict out/model.json matches.csv --out matches.csv", "would overwrite"),
        ("predict out/model.json matches.csv --kind goals", "--kind goals is not one of"),
    ],
)
def test_errors(cv, refused, command, message):
    cv.best.save("fit.json")
    cv.path.save("path.json")
    assert message in refused(command)


def test_fixtures_keep_their_dates_whatever_the_case_of_their_headings(matches, btlasso):
    btlasso(f"{FIT} --time Day")
    fixture = {"DAY": [20200314], "HOST": matches["Host"][:1], "GUEST": matches["Guest"][:1]}
    pd.DataFrame(fixture).to_csv("next.csv", index=False)
    btlasso("predict out/model.json next.csv")
    names = pd.read_csv("out/predictions.csv").iloc[0, :3].to_dict()
    assert names == {"Day": "2020-03-14", "Host": matches["Host"][0], "Guest": matches["Guest"][0]}


def test_predictions_replace_only_predictions(cv, btlasso, refused):
    Path("notes.csv").write_text("Host,Guest\nmy,own\n")
    assert "--force" in refused("predict out matches.csv --out notes.csv")
    btlasso("predict out matches.csv --out notes.csv --force")
    assert "Wrote notes.csv" in btlasso("predict out matches.csv --out notes.csv")


def test_a_result_without_figures_is_not_plotted(matches, refused):
    bt.Stack(bt.GoalModel(), bt.Model(bt.Abilities())).fit(comparisons(matches)).save("stack.json")
    assert "no figures" in refused("plot stack.json --out paper")
