"""Each row is a command with a gap, what is refused there, the advice, and what follows it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.remedies import ORDER, league

pytestmark = pytest.mark.usefixtures("files", "no_drawing")
READ = "a.csv --first first --second second --scores hg ag"
FIT, COMPARE = f"fit {READ} @", f"compare {READ} @"
FUSED, GOALS = f"{FIT} --abilities fused --no-prune", f"{FIT} --family poisson"
DRIFT = f"{FIT} --time day --drift"
TEAMS = f"{FIT} --abilities pooled --global-effect size"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    frame, teams = league(), pd.DataFrame({"team": ORDER, "size": [1, 2, 2, 1]})
    frame.assign(many=[f"v{row % 120}" for row in frame.index]).to_csv(
        folder / "a.csv", index=False
    )
    names = {"first": "HomeTeam", "second": "AwayTeam", "hg": "FTHG", "ag": "FTAG"}
    frame.rename(columns=names | {"z1": "HS", "z2": "AS"}).to_csv(folder / "E0.csv", index=False)
    teams.to_csv(folder / "teams.csv", index=False)
    with pd.ExcelWriter(folder / "teams.xlsx") as book:
        for year in ("2019", "2020"):
            teams.to_excel(book, sheet_name=year, index=False)
    return folder


@pytest.fixture
def files(originals, tmp_path, monkeypatch):
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def follow(btlasso, refused):
    def run(command, wrong, advice, right):
        assert advice in refused(command.replace("@", wrong))
        return json.loads(btlasso(f"{command.replace('@', right)} --json"))

    return run


def adding(command, wrong, flags):
    return command, wrong, flags, f"{wrong} {flags}"


def leaving_out(command, wrong, advice="cannot be used"):
    return command, wrong, advice, ""


@pytest.mark.parametrize(
    ("command", "wrong", "advice", "right"),
    [
        adding(FIT, "--split", "--order item"),
        adding(FIT, "--prior none", "--family poisson"),
        adding(FIT, "--lam 0.1", "--abilities fused"),
        adding(FUSED, "--norm l2", "--lambdas 100 10 1"),
        adding(FIT, "--order-effect who judge=who --pool", "--categorical who"),
        adding(FIT, "--by hand", "--subject-effect hand --pool"),
        adding(f"{FIT} --time day", "--at-time 2020-03-01", "--drift"),
        (FIT, "--drift", "with --time", "--drift --time day"),
        (FIT, "--half-life 90D", "with --time", "--half-life 90D --time day"),
        (FIT, "--order none --order-name H", "add --order global", "--order global --order-name H"),
        (FIT, "--order none --abilities none", "add --abilities free", "--abilities free"),
        (FIT, "--pool", "--abilities pooled in its place", "--abilities pooled"),
        (FIT, "--no-ordered --order global", "pass --order none", "--no-ordered --order none"),
        (FIT, "--center item", "without --item-effect", "--center item --item-effect z=z1,z2"),
        (FIT, "--select", "or --global-effect", "--select --global-effect z=z1,z2"),
        (FIT, "--no-fuse", "--subject-effect", "--no-fuse --subject-effect x"),
        (FIT, "--global-effect x", "or --order-effect", "--order-effect x"),
        (FIT, "--order-effect z=z1,z2", "or --global-effect", "--global-effect z=z1,z2"),
        (f"{DRIFT} --global-effect kit=hand,foot", "--fuse", "--pool in its place", "--pool"),
        (f"{DRIFT} --global-effect z=z1,z2", "--select", "--no-select in its", "--no-select"),
        adding(DRIFT, "--subject-effect x", "--pool"),
        adding(FIT, "--subject-effect many", "--pool"),
        leaving_out(f"{DRIFT} --family poisson", "--sample", "leave out --sample"),
        leaving_out(f"{GOALS} --subject who", "--sample", "leave out --sample"),
        leaving_out(f"{DRIFT} --family poisson", "--prior none", "keep the default prior"),
        leaving_out(FIT, "--indicators hand=left", "leave it out"),
        (FIT, "--order-effect x x", "drop one", "--order-effect x"),
        (
            FIT,
            "--contrast-scale logit",
            "--contrasts",
            "--contrast-scale logit --contrasts Ability",
        ),
        (f"{FIT} --link probit", "--family davidson", "--family cumulative", "--family cumulative"),
        (f"{FIT} --link probit", "--solver cvxpy", "pass --solver newton", "--solver newton"),
        (
            TEAMS,
            "--item-key team",
            "without --item-table",
            "--item-key team --item-table teams.csv",
        ),
        (f"{TEAMS} --item-table teams.xlsx", "", "with --item-sheet", "--item-sheet 2020"),
        (f"{FUSED} --folds 3", "--min-lambda 1e9", "lower it", "--min-lambda 0.01"),
        ("fit E0.csv --global-effect @", "Shot", "did you mean 'Shots'", "Shots"),
        (f"{FIT} --where first!=Ivy", "--where x>99", "leave out a --where", ""),
        leaving_out(f"{TEAMS} --item-table teams.csv", "--item-sheet A", "leave out --item-sheet"),
        leaving_out(f"{FIT} --time one", "--drift", "leave out --drift"),
        leaving_out(DRIFT, "--half-life 9D", "leave out --half-life"),
        leaving_out(FUSED, "--subject one", "leave out --subject"),
        leaving_out(FIT, "--no-ordered --order-effect x", "leave out --order-effect"),
        leaving_out(GOALS, "--order item", "leave out --order item"),
        leaving_out(GOALS, "--scale elo", "leave out --scale elo"),
        leaving_out(GOALS, "--lam 1"),
        leaving_out(GOALS, "--sample --bootstrap 9"),
        leaving_out(f"{FUSED} --criterion bic", "--folds 3"),
        leaving_out(f"{FUSED} --lambdas 1 0.1", "--n-lambdas 3"),
        leaving_out("fit E0.csv @", "E0.csv", "name it once"),
    ],
)
def test_advice_that_ends_in_a_ranking(follow, command, wrong, advice, right):
    ranking = follow(command, wrong, advice, right)["ranking"]
    assert [row["item"] for row in ranking[:4]] == ORDER


@pytest.mark.parametrize(
    ("command", "wrong", "advice", "right"),
    [
        adding(f"{COMPARE} --time day --rolling 999D", "", "--start 2020-03-13"),
        (f"{COMPARE} --time day", "--start 2020-03-01", "without --rolling", "--rolling 30D"),
        (COMPARE, "--models stack", "davidson poisson stack", "--models davidson poisson stack"),
        (COMPARE, "--models poisson odds", "leave odds out of --models", "--models poisson"),
        leaving_out(f"{COMPARE} --time one", "--rolling 1", "leave out --rolling"),
        leaving_out(COMPARE, "--margins 2", "without --margins"),
    ],
)
def test_advice_that_ends_in_a_comparison(follow, command, wrong, advice, right):
    assert all(row["log_loss"] < 0.95 for row in follow(command, wrong, advice, right)["scores"])


@pytest.mark.parametrize(
    ("command", "wrong", "advice", "right"),
    [
        adding("predict out a.csv @", "--max-goals 3", "--kind scores"),
        adding("predict out a.csv @", "--line 0.5", "--kind total"),
        ("predict out a.csv --out @", "a.csv", "choose another --out", "b.csv"),
        adding("predict out a.csv @", "--out teams.csv", "--force"),
    ],
)
def test_advice_on_predictions(btlasso, follow, command, wrong, advice, right):
    btlasso(f"fit {READ} --family poisson --out out")
    assert len(follow(command, wrong, advice, right)["predictions"]) == len(league())


def test_advice_on_contrasts(follow, monkeypatch):
    monkeypatch.setattr("btlasso.results.contrasts.MOST_PAIRED", 3)
    found = follow(f"fit {READ} --contrasts @", "Ability", "TERM=REF", "Ability=Yew")
    assert [row["estimate"] > 0 for row in found["contrasts"]][:3] == [True] * 3


def test_advice_on_profiles(follow):
    sides = [{"id": n // 2, "won": 1 - n % 2, "kit": "rbrbbr"[n % 6]} for n in range(60)]
    pd.DataFrame(sides).to_csv("sides.csv", index=False)
    command = "fit sides.csv --match id --score won --global-effect kit --order none @"
    for wrong, advice in [("--scale elo", "with --contrasts"), ("--abilities free", "use only")]:
        found = follow(command, wrong, advice, "--contrasts kit=b")["contrasts"]
        assert max(row["estimate"] for row in found) == pytest.approx(np.log(2), abs=0.01)


def test_advice_on_a_season(btlasso, follow):
    btlasso(f"fit {READ} --out out")
    season = follow("simulate out a.csv --played a.csv @", "", "--scores COL COL", "--scores hg ag")
    assert [row["item"] for row in season["season"]] == ORDER


def test_advice_on_the_effects_of_an_r_file(follow):
    shutil.copy(Path(__file__).parents[1] / "data/r/survey.RData", ".")
    command = "fit survey.RData --pool --subject-effect @"
    for wrong, advice in [("A=age", "give those alone"), ("age --where age>1", "cannot be used")]:
        terms = {row["term"] for row in follow(command, wrong, advice, "age")["coefficients"]}
        assert "age" in terms
