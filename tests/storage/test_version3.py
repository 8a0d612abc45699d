"""Format 3: what a file gives back, what it holds, and how it grows."""

import json
import re
from dataclasses import asdict, dataclass, replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import btlasso as bt
from btlasso.design.scale_terms import ScaleTerm
from btlasso.errors import Message, Option, Phrase
from btlasso.evaluation.forecasters import WithDraws
from btlasso.fitting.estimate import FitInfo
from btlasso.inference.gaussian import Centring
from btlasso.loading import Saved
from btlasso.loading.version1 import FromVariances
from btlasso.storage import envelope, records
from tests.conftest import ROOT

from ..evaluation.common import Constant
from .test_version1 import FRAMES, read

MATCHES = FRAMES["matches"].assign(
    topic=lambda frame: [f"topic{row % 12}" for row in frame.index],
    size_h=lambda frame: frame["home"].str.len(),
    size_a=lambda frame: frame["away"].str.len(),
)
COVARIATES = {name: name for name in ("age", "surface", "topic")}
COVARIATES |= {name: (f"{name}_h", f"{name}_a") for name in ("run", "size")}
OPTIONS = {"scores": ("goals_h", "goals_a"), "covariates": COVARIATES, "neutral": "neutral"}
DATA = bt.Comparisons.from_matches(MATCHES, "home", "away", time="date", **OPTIONS)
JUDGED = bt.Comparisons.from_matches(MATCHES, "home", "away", subject="judge", **OPTIONS)
FUSED = bt.Model(bt.Order(per_item=True), bt.Abilities(fuse=True), bt.ItemEffect("run"))
POOLED = bt.Model(
    bt.Abilities(pool=True),
    bt.SubjectEffect("topic", pool=True),
    bt.OrderEffect("surface", pool=True),
)
TARGETED = bt.Model(
    bt.Order(),
    bt.Abilities(),
    bt.SubjectEffect("age", on="Ash"),
    bt.SubjectEffect("age", through="size"),
    link="probit",
)
FITS = {
    "pooled": lambda: POOLED.fit(JUDGED),
    "drifting": lambda: bt.Model(bt.Order(), bt.Abilities(drift=True)).fit(DATA),
    "targeted": lambda: TARGETED.fit(JUDGED),
    "compact": lambda: bt.Model(bt.Abilities(), bt.SubjectEffect("topic")).fit(DATA, 1),
    "pruned": lambda: FUSED.cv(JUDGED, bt.Grid(3), folds=3).best,
    "goals": lambda: bt.GoalModel("bivariate", "both", terms=[bt.GlobalEffect("run")]).fit(DATA),
    "goals by likelihood": lambda: bt.GoalModel(prior=None).fit(JUDGED),
    "drifting goals": lambda: bt.GoalModel(drift=True).fit(DATA),
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "result.json"


def reloaded(result, file):
    result.save(file)
    return bt.load(file)


def tables(fit):
    strangers = MATCHES.replace({"Ash": "Newcomer", "topic1": "new topic"})
    yield from (fit.tidy(), fit.intervals(), fit.tests(), fit.spreads(), fit.ranking())
    yield from (fit.predict(MATCHES), fit.predict(strangers, unknown="average"))
    yield fit.contrast("Ash", "Elm").to_frame()
    yield from (table for section in fit.sections(figures=False)[:1] for table in section.tables)
    if fit.info.encoding.knots:
        yield fit.trajectories()


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_fit_has_exactly_the_same_tables(name, file):
    fit = FITS[name]()
    loaded = reloaded(fit, file)
    for found, expected in zip(tables(loaded), tables(fit), strict=True):
        assert_frame_equal(found, expected, check_exact=True)
    assert (type(loaded), loaded.summary()) == (type(fit), fit.summary())
    assert asdict(loaded.info.encoding.spec) == asdict(fit.info.encoding.spec)
    text = file.read_text(encoding="utf-8")
    assert "judge" not in text
    json.loads(text, parse_constant=pytest.fail)  # NaN and Infinity are not JSON


def test_what_the_fits_of_a_path_share_is_stored_once(file):
    loaded = reloaded(FUSED.cv(DATA, bt.Grid(4), folds=MATCHES.index % 3), file)
    contents = json.loads(file.read_bytes())["result"]
    assert len(contents["encodings"]) == len(contents["evidence"]) == 1
    assert loaded.best.estimate.evidence is loaded.path[0].estimate.evidence
    assert loaded.own_folds and loaded.fold_labels is None


def test_a_file_grows_with_the_pairs_that_met(file):
    n, rng = 1500, np.random.default_rng(0)
    first = np.tile(np.arange(n), 4)
    frame = {"first": first, "second": (first + rng.integers(1, n, 4 * n)) % n}
    frame = pd.DataFrame(frame | {"judge": np.arange(4 * n) // 2})
    frame = pd.concat(
        [frame.assign(x=1, y=0), frame.assign(x=0, y=1, judge=frame["judge"] + 4 * n)]
    )
    data = bt.Comparisons.from_matches(frame, "first", "second", scores=("x", "y"), subject="judge")
    fit = bt.Model(bt.Abilities(pool=False)).fit(data)
    fit.save(file)
    covariance = fit.estimate.evidence.posterior().covariance
    assert file.stat().st_size < 120 * 4 * n  # one dense triangle would be 2,000 bytes a pair
    loaded = bt.load(file).estimate.evidence.posterior().covariance
    assert np.array_equal(loaded.precision, covariance.precision)
    assert np.array_equal(loaded.meat, covariance.meat)


def test_a_new_field_of_a_class_changes_no_file(file):
    @dataclass(frozen=True, eq=False)
    class Later(FitInfo):
        more: int = 1

    fit = bt.Model(bt.Abilities()).fit(DATA)
    fit.save(file)
    before = file.read_bytes()
    replace(fit, info=Later(**vars(fit.info))).save(file)
    assert file.read_bytes() == before


def test_notes_keep_their_options(file):
    parts = "Try ", Option("lambdas", [1, 2]), Option("lam"), Phrase(" here", " there")
    fit = bt.Model(bt.Abilities()).fit(DATA)
    (note,) = reloaded(replace(fit, info=replace(fit.info, notes=(Message(*parts),))), file).notes
    assert note == "Try lambdas=[1, 2]lam= here"
    assert [note.parts[1].value, note.parts[2].value, note.parts[3]] == [[1, 2], ..., parts[3]]


def test_columns_named_by_numbers_and_gaps_in_a_table_of_items_survive(file):
    frame = MATCHES[["home", "away", "goals_h", "goals_a"]].set_axis(range(4), axis=1)
    teams = {"team": ["Ash", "Birch", "Cedar", "Elm", "Öland"], "budget": [1, 2, 3, 5, np.nan]}
    data = bt.Comparisons.from_matches(frame, 0, 1, scores=(2, 3))
    fit = bt.Model(bt.GlobalEffect("budget")).fit(data.with_item_covariates(teams, "team"))
    found, expected = (
        each.predict(frame, unknown="average") for each in (reloaded(fit, file), fit)
    )
    assert_frame_equal(found, expected, check_exact=True)


def test_a_stack_with_a_foreign_member_says_why_it_cannot_be_saved(file):
    fit = bt.Stack(Constant(0.4, 0.3, 0.3), splits=bt.Folds(2)).fit(read())
    with pytest.raises(bt.StorageError, match="holds a Constant"):
        fit.save(file)
    assert not file.exists()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"type": "Fit"', '"type": "os.system"'),
        ('"dtype": "float64"', '"dtype": "object"'),
        ('"n_obs"', '"rows"'),
        ('"penalised": false', '"penalised": "perhaps"'),
        ('"encoding": 0', '"encoding": 7'),
        ('"values": [0, 0, 1,', '"values": [0, 0, 99,'),
    ],
)
def test_wrong_contents_are_refused_even_under_a_right_checksum(old, new, file):
    bt.Model(bt.Abilities()).fit(DATA).save(file)
    text = file.read_text(encoding="utf-8")
    assert old in text
    document = json.loads(text.replace(old, new))
    file.write_text(json.dumps(document))
    with pytest.raises(bt.StorageError, match="changed since it was saved"):
        bt.load(file)
    file.write_text(json.dumps(document | {"sha256": envelope._digest(document["result"])}))
    with pytest.raises(bt.StorageError, match="damaged"):
        bt.load(file)


def test_the_document_names_every_object_and_field():
    words = set(re.findall(r"\w+", (ROOT / "docs" / "format.md").read_text(encoding="utf-8")))
    saved = set(reachable([*get_args(Saved), WithDraws, FromVariances])) - {ScaleTerm}
    assert {bt.TieEffect, FitInfo, Centring} <= saved
    for record in saved:
        assert {record.__name__, *records.saved_fields(record)} <= words


def reachable(annotations):
    """The records that some annotations name, with their subclasses and all that those hold."""
    for annotation in annotations:
        yield from reachable(get_args(annotation))
        if isinstance(annotation, type):
            for record in records.records_among(annotation).values():
                yield record
                yield from reachable(records.saved_fields(record).values())
