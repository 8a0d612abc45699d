"""Formats, standard input, the flags for untidy rows, and the files that need no flags."""

import gzip
import io
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import btlasso as bt
from btlasso.io import read_sheet
from tests.cli.common import FIT, FOOTBALL, assert_wrote, comparisons

pytestmark = pytest.mark.usefixtures("no_figures")
ORDERED, PLAIN = bt.Model(bt.Order(), bt.Abilities()), bt.Model(bt.Abilities())
WRITERS = {
    "a.parquet": pd.DataFrame.to_parquet,
    "a.json": lambda table, name: table.to_json(name, orient="records"),
    "a.jsonl": lambda table, name: table.to_json(name, orient="records", lines=True),
    "a.csv.gz": lambda table, name: table.to_csv(name, index=False),
}


@pytest.fixture
def pipe(monkeypatch):
    return lambda raw: monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(raw)))


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_serves_for_data_items_and_fixtures(matches, btlasso, name):
    teams = pd.DataFrame({"Team": matches["Host"].unique(), "Value": [5, 1, 4, 2, 9]})
    WRITERS[name](matches, name)
    WRITERS[name](teams, f"teams-{name}")
    flags = f"--item-table teams-{name} --global-effect Value --abilities none"
    btlasso(f"{FIT.replace('matches.csv', name)} {flags}")
    data = comparisons(matches).with_item_covariates(teams, "Team")
    fit = bt.Model(bt.Order(), bt.GlobalEffect("Value")).fit(data)
    assert_wrote(fit.tidy())
    btlasso(f"predict out {name}")
    assert_wrote(matches[["Host", "Guest"]].join(fit.predict(matches)), "predictions.csv")


def test_standard_input(matches, btlasso, pipe):
    fit = ORDERED.fit(comparisons(matches))
    pipe(gzip.compress(Path("matches.csv").read_bytes()))
    btlasso(FIT.replace("matches.csv", "-"))
    assert_wrote(fit.tidy())
    for rows in (matches[:2], matches[:3]):  # the second replaces a file that exists
        pipe(rows.to_csv(index=False).encode())
        btlasso("predict out -")
        assert_wrote(rows[["Host", "Guest"]].join(fit.predict(rows)), "predictions.csv")


def test_only_the_columns_that_flags_name_are_read(matches, btlasso, monkeypatch):
    def spy(*args, **options):
        sheet = read_sheet(*args, **options)
        read.append(list(sheet.frame))
        return sheet

    read = []
    monkeypatch.setattr("btlasso.cli.reading.read_sheet", spy)
    btlasso(f"{FIT} --scores hg,gg --global-effect Run=HD,0")
    assert read == [["Host", "Guest", "HG", "GG", "HD"]]


def test_a_misspelt_column_gets_the_closest_of_the_whole_file(matches, refused):
    assert "did you mean 'Day'" in refused(f"{FIT} --time Dya")


@pytest.mark.parametrize(
    ("spoil", "advice", "copies"),
    [
        (lambda table: pd.concat([table, table[:1].assign(Guest=table["Host"])]), "--drop-self", 1),
        (lambda table: pd.concat([table, table]), "--allow-repeats", 2),
    ],
)
def test_refused_rows_are_taken_on_request(matches, btlasso, refused, spoil, advice, copies):
    spoil(matches).to_csv("matches.csv", index=False)
    assert advice in refused(f"{FIT} --time Day")
    btlasso(f"{FIT} --time Day {advice}")
    assert_wrote(ORDERED.fit(comparisons(pd.concat([matches] * copies))).tidy())


@pytest.mark.parametrize("word", ["void", "-x-", "it's off, sorry"])
def test_the_advice_on_a_stray_label_can_be_pasted(matches, btlasso, refused, word):
    result = np.sign(matches["HG"] - matches["GG"]).map({1: "H", 0: "D", -1: "A"})
    matches.assign(R=result.mask(matches.index < 3, word)).to_csv("a.csv", index=False)
    command = "fit a.csv --first Host --second Guest --outcome R --levels H D A --out out"
    advice = re.search(r"--missing[ =]('.*'|\S+?)(?=,? |$)", refused(command))[0]
    btlasso(f"{command} {advice}")
    assert_wrote(ORDERED.fit(comparisons(matches[3:])).tidy())


def test_codes_for_no_rating(matches, btlasso):
    ratings = pd.DataFrame(np.random.default_rng(0).integers(0, 6, (40, 3)), columns=list("abc"))
    ratings.replace(5, -99).to_csv("a.csv", index=False)
    btlasso("fit a.csv --items a b c --missing 0 -99 --out out")
    data = bt.Comparisons.from_ratings(ratings.replace([0, 5], np.nan), items=list("abc"))
    assert_wrote(PLAIN.fit(data).tidy())


def test_numbered_columns_are_mapped_to_pairs(matches, btlasso, refused):
    answers = pd.DataFrame(np.random.default_rng(0).integers(1, 3, (20, 3)))
    answers.set_axis(["V1", "V2", "b:c"], axis=1).to_csv("a.csv", index=False)
    command = "fit a.csv --levels 1 2 --out out --pairs b:c"
    btlasso(f"{command} V1=a,b V2=a:c")
    data = bt.Comparisons.from_wide(answers.set_axis(["a:b", "a:c", "b:c"], axis=1), levels=[1, 2])
    assert_wrote(PLAIN.fit(data).tidy())
    assert "as in V1=A,B" in refused(f"{command} V1=a")


def test_without_a_header_a_number_names_its_column(matches, btlasso):
    matches.to_csv("a.csv", index=False, header=False, sep="|")
    flags = "--first 1 --second 2 --scores 3 4 --global-effect Run=5,6 --out out"
    btlasso(f"fit a.csv --no-header --delimiter '|' {flags}")
    model = bt.Model(bt.Order(), bt.Abilities(), bt.GlobalEffect("Run"))
    assert_wrote(model.fit(comparisons(matches)).tidy())


def test_a_proxy_may_name_its_columns(matches, btlasso):
    matches[["HD", "GD"]] = matches[["HD", "GD"]].round() - 100
    matches.to_csv("matches.csv", index=False)
    btlasso(f"{FIT} --family poisson --proxy Run=HD,GD")
    assert_wrote(bt.GoalModel(proxy="Run").fit(comparisons(matches)).tidy())


def test_arena_votes_need_no_column_flags(matches, btlasso):
    lead = np.sign(matches["HG"] - matches["GG"])
    votes = pd.DataFrame({"model_a": matches["Host"], "model_b": matches["Guest"]})
    votes["winner"] = lead.map({1: "model_a", 0: "tie (bothbad)", -1: "model_b"})
    votes.assign(more=matches["HD"] - matches["GD"], day=matches["Day"]).to_csv("votes.csv")
    btlasso("fit votes.csv --global-effect Run=more,0 --no-scale --where 'day<2020-02' --out out")
    model = bt.Model(bt.Order(), bt.Abilities(), bt.GlobalEffect("Run"), scale=False)
    expected = model.fit(comparisons(matches[:31])).tidy()
    np.testing.assert_allclose(
        pd.read_csv("out/coefficients.csv")["estimate"], expected["estimate"], atol=1e-6
    )


def test_arena_counts_need_no_column_flags(matches, btlasso):
    counts = {"models": ["a", "b"], "X": [[0, 1]], "Y": [[50, 10, 15, 25]]}
    Path("arena.json").write_text(json.dumps(counts))
    best = json.loads(btlasso("fit arena.json --family binary --json"))["ranking"][0]
    assert (best["item"], best["strength"]) == ("a", pytest.approx(np.log(70 / 30) / 2, abs=1e-4))


@pytest.mark.parametrize(("flag", "neutral"), [("--neutral", True), ("--no-neutral", False)])
def test_the_venue_of_all_fixtures(matches, btlasso, refused, flag, neutral):
    training = matches.assign(N=matches.index % 5 == 0)
    training.to_csv("training.csv", index=False)
    btlasso(f"{FIT.replace('matches.csv', 'training.csv')} --neutral N")
    assert "which venues are neutral" in refused("predict out matches.csv")
    btlasso(f"predict out matches.csv {flag}")
    predictions = ORDERED.fit(comparisons(training, neutral="N")).predict(matches.assign(N=neutral))
    assert_wrote(matches[["Host", "Guest"]].join(predictions), "predictions.csv")


def test_a_copy_of_a_file_is_refused(matches, btlasso, refused):
    matches.to_parquet("copy.parquet")
    command = f"{FIT.replace('matches.csv', 'matches.csv copy.parquet')} --time Day"
    assert "--allow-repeats" in refused(command)
    btlasso(f"{command} --allow-repeats")
    assert_wrote(ORDERED.fit(comparisons(pd.concat([matches] * 2))).tidy())


def test_an_arenas_own_labels(matches, btlasso, refused):
    lead = np.sign(matches["HG"] - matches["GG"]).mask(matches.index < 3, 9)
    votes = pd.DataFrame({"model_a": matches["Host"], "model_b": matches["Guest"]})
    votes["winner"] = lead.map({1: "model_a", 0: "even", -1: "model_b", 9: "void"})
    votes.to_csv("votes.csv")
    assert "'void'" in refused("fit votes.csv")
    btlasso("fit votes.csv --draws even --missing void --out out")
    assert_wrote(ORDERED.fit(comparisons(matches[3:])).tidy())


def test_advice_on_a_football_file_leads_to_a_fit(matches, btlasso, refused):
    own = matches[:1].assign(Guest=matches["Host"])
    pd.concat([matches, own]).rename(columns=FOOTBALL).to_csv("E0.csv", index=False)
    assert "--drop-self" in refused("fit E0.csv")
    btlasso("fit E0.csv --drop-self --out out")
    assert_wrote(ORDERED.fit(comparisons(matches)).tidy())
