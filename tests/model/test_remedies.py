"""Each row is a call with a gap, what is refused in that gap, the advice, and what follows it."""

import re

import numpy as np
import pytest
from sklearn.model_selection import KFold, ShuffleSplit

import btlasso as bt
from btlasso.sklearn import PairClassifier
from tests.remedies import ORDER, league

FRAME = league()
COVARIATES = {name: name for name in ("x", "hand", "gap", "one")} | {"z": ("z1", "z2")}
COVARIATES["kit"] = ("hand", "foot")


def read(frame=FRAME, **options):
    options = {"scores": ("hg", "ag"), "covariates": COVARIATES, "allow_repeats": True} | options
    return bt.Comparisons.from_matches(frame, **options)


def fit(*terms, data=None, lam=None, **options):
    return bt.Model(bt.Abilities(), *terms, **options).fit(data or read(), lam)


def reloaded(result):
    result.save("result.json")
    return bt.load("result.json")


NAMES = {name: getattr(bt, name) for name in bt.__all__} | {
    **{function.__name__: function for function in (read, fit, reloaded, KFold, ShuffleSplit)},
    "PairClassifier": PairClassifier,
    "frame": FRAME,
    "data": read(),
    "dated": read(time="day"),
    "plain": bt.Model(bt.Abilities()),
    "fused": bt.Model(bt.Abilities(fuse=True)),
    "drifting": bt.Model(bt.Abilities(drift=True)),
    "home": bt.Model(bt.Order()),
}


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(call, wrong, advice, right):
        with pytest.raises(bt.BTLassoError, match=re.escape(advice)):
            eval(call.replace("@", wrong), NAMES)
        return eval(call.replace("@", right), NAMES)

    return run


DRIFT = "drifting.fit(read(@))"
ABILITIES = "Model(Abilities(@)).fit(dated)"
GOALS = "GoalModel(@).fit(data)"
CV = "fused.cv(data, Grid(4), @, prune=False).best"
FITS = [
    (DRIFT, "", "read the data with time=", "time='day'"),
    (DRIFT, "time='gap'", "drop such rows", "frame.dropna(), time='who'"),
    ("Model(Abilities(@)).fit(read(time='one'))", "drift=True", "leave out drift=True", ""),
    (ABILITIES, "drift=True, pool=False", "leave out pool=False", "drift=True"),
    (ABILITIES, "fuse=True, pool=True", "leave one out", "pool=True"),
    ("Model(Abilities(drift=True), @).fit(dated)", "half_life='9D'", "leave out half_life=", ""),
    ("fit(half_life='90D', data=read(@))", "", "read it with time=", "time='day'"),
    ("fit(half_life=@, data=dated)", "'P6M'", 'write "183D"', "'183D'"),
    ("fit(@)", "OrderEffect('one')", "remove it from the model", ""),
    ("fit(@)", "OrderEffect('x'), OrderEffect('x')", "remove one", "OrderEffect('x')"),
    ("fit(@, data=read(ordered=False))", "Order()", "remove it", "GlobalEffect('z')"),
    ("fit(GlobalEffect(@))", "['z']", "as in GlobalEffect('A', 'B')", "'z'"),
    ("fit(SubjectEffect('x', @))", "pool=True, on='Ash'", "only one of", "on='Ash'"),
    ("fit(SubjectEffect('x', on=@))", "'Ahs'", "did you mean 'Ash'", "'Ash'"),
    ("fit(OrderEffect('hand'), indicators={'hand': @})", "'lft'", "mean 'left'", "'left'"),
    ("fit(OrderEffect('x'), @)", "indicators={'x': 1}", "leave it out", ""),
    ("fit(@)", "indicators={'hand': 'left'}", "leave it out", ""),
    ("fit(link='probit', @)", "family='davidson'", "family='cumulative'", "family='cumulative'"),
    ("fit(SubjectEffect('x', through=@))", "'kit'", "must be a number", "'z'"),
    ("fit(@)", "lam=1", "leave out lam=", ""),
    ("fused.fit(data, @)", "", "pass lam= (0 for no penalty)", "lam=0"),
    ("fused.path(data, Grid(3, @))[-1]", "minimum=1e9", "lower it", "minimum=0.01"),
    (CV, "ShuffleSplit(3)", "such as KFold", "KFold(3)"),
    (CV, "[0] * len(data)", "at least two different labels", "frame['who'] % 3"),
    ("fused.cv(read(@), Grid(4), prune=False).best", "subject='one'", "leave out subject=", ""),
    ("plain.fit(@)", "frame", "Comparisons.from_matches", "read(frame)"),
    ("plain.fit(@)", "[data[:70], data[70:]]", "with concat", "concat([data[:70], data[70:]])"),
    (GOALS, "inflate_draws=True", "family='bivariate'", "'bivariate', inflate_draws=True"),
    ("GoalModel(drift=True, @).fit(dated)", "prior=None", "keep the default prior", ""),
    (
        "Model(Abilities(drift=True), GlobalEffect('kit', @)).fit(dated)",
        "fuse=True",
        "pass pool=True in its place",
        "pool=True",
    ),
    (GOALS, "terms=[ItemEffect('z')]", "GlobalEffect without select", "terms=[GlobalEffect('z')]"),
    (
        "@.fit(read(frame.assign(hg=frame.hg + 0.5)))",
        "GoalModel()",
        'GoalModel("normal")',
        'GoalModel("normal")',
    ),
    ("GoalModel(drift=True).@(dated)", "sample", "fit the model instead", "fit"),
    ("GoalModel().@(read(subject='who'))", "sample", "fit the model instead", "fit"),
    ("GoalModel().fit(data, start=@)", "plain", "an earlier fit", "GoalModel().fit(data[:70])"),
    ("PairClassifier(@).fit(frame, frame.hg > frame.ag).fit_", "fit()", "takes a Model", "plain"),
]
FITTED = "fit(GlobalEffect('z'), SubjectEffect('hand', pool=True))"
RANKINGS = [
    ("GoalModel().fit(data).ranking(@)", "scale='elo'", "leave out scale='elo'", ""),
    (f"{FITTED}.ranking(at=@)", "'mean'", '"own" or "equal"', "'equal'"),
    (f"{FITTED}.ranking(at={{'z': @}})", "'high'", "a finite number", "1"),
    (f"{FITTED}.ranking(by='hand', at=@)[:4]", "'own'", "values of other covariates", "{'z': 0}"),
]


@pytest.mark.parametrize(("call", "wrong", "advice", "right"), FITS + RANKINGS)
def test_advice_that_ends_in_a_ranking(follow, call, wrong, advice, right):
    result = follow(call, wrong, advice, right)
    ranking = result.ranking() if hasattr(result, "ranking") else result
    assert ranking["item"].tolist() == ORDER


BOARD = "compare({'Teams': plain, 'Home': home}, @)"
BESIDE = "compare({'Teams': @, 'Home': home}, data)"
ODDS = "compare({'Teams': plain, 'Odds': Odds()}, read(@))"
SEEN = "compare({'Teams': Model(Abilities(), GlobalEffect('z')), 'Home': home}, @)"
PRICES = "odds=['price'] * 3"
WEEKLY = "Rolling('30D')"


@pytest.mark.parametrize(
    ("call", "wrong", "advice", "right"),
    [
        (BOARD, "frame", "Comparisons.from_matches", "read(frame)"),
        (BOARD, "data, 5", "like Folds(5)", "data, Folds(5)"),
        (BOARD, "read(time='one'), Rolling(1)", "use Folds()", "read(time='one'), Folds()"),
        (BOARD, "dated, Rolling('999D')", "a shorter period", f"dated, {WEEKLY}"),
        *(
            (BOARD.replace("@", "dated, Rolling('30D', @)"), wrong, right, right)
            for wrong, right in [("'1/3/20'", "start='2020-03-13'"), ("'2021'", "'2020-03-13'")]
        ),
        (BESIDE, "fit()", "an unfitted model", "plain"),
        (BESIDE, "Stack()", "Stack(davidson, GoalModel())", "Stack(plain, GoalModel())"),
        (
            BESIDE,
            "Model(Abilities(fuse=True), norm='l2')",
            ".tuned(lambdas=[100, 10, 1])",
            "Model(Abilities(fuse=True), norm='l2').tuned(lambdas=[100, 10, 1])",
        ),
        (ODDS, "", "any draw, and loss in odds=", PRICES),
        (ODDS, f"{PRICES}, margins=[2]", "without margins=", PRICES),
        (
            SEEN,
            f"dated, {WEEKLY}",
            "known_before=['z']",
            f"read(time='day', known_before=['z']), {WEEKLY}",
        ),
        (SEEN, f"dated, {WEEKLY}", "use Folds()", "dated, Folds()"),
        (
            "compare({'Teams': plain, @}, read(frame.assign(price=0), odds=['price'] * 3))",
            "'Odds': Odds()",
            "leave a model out",
            "'Home': home",
        ),
    ],
)
def test_advice_that_ends_in_a_comparison(follow, call, wrong, advice, right):
    losses = follow(call, wrong, advice, right).tidy().set_index("model")["log_loss"]
    assert losses.idxmin() == "Teams" and losses["Teams"] < 0.95 < losses.max()


SEASON = "fit(@).simulate(frame, n=200)"


@pytest.mark.parametrize(
    ("call", "wrong", "advice", "right", "check"),
    [
        (
            "fit(data=read(@)).misfit('subject')",
            "",
            "read it with subject=",
            "subject='who'",
            lambda table: len(table) == 24,
        ),
        (
            "fit(Order(), data=@).likelihood_ratio(fit(data=data[:100]))",
            "data",
            "different comparisons",
            "data[:100]",
            lambda test: test.df == 1,
        ),
        (
            "fit(OrderEffect('gap')).likelihood_ratio(fit(data=@))",
            "data",
            "fit to data.dropna()",
            "data.dropna()",
            lambda test: test.df == 1 and test.p_value > 0.05,
        ),
        (
            "fit(Order()).likelihood_ratio(fit(@))",
            "link='probit'",
            "the same family= and link=",
            "",
            lambda test: test.df == 1,
        ),
        (
            "fit(Order()).@",
            "likelihood_ratio(fit(GlobalEffect('z')))",
            "compare their aic",
            "aic",
            np.isfinite,
        ),
        (
            "fit(SubjectEffect('x'), lam=0.5).@",
            "likelihood_ratio(fit())",
            "use tests()",
            "tests()",
            lambda table: table.query("term == 'x'")["p_value"].min() > 0.05,
        ),
        (
            "fit(Order()).likelihood_ratio(@)",
            "plain",
            "takes another fit",
            "plain.fit(data)",
            lambda test: test.df == 1,
        ),
        (
            "drifting.fit(dated).@",
            "bootstrap(3)",
            "trajectories have bands",
            "trajectories()",
            lambda table: (table["lower"] < table["upper"]).all(),
        ),
        (
            "fit().contrasts(@)",
            "'Abilty'",
            "did you mean 'Ability'",
            "'Ability'",
            lambda table: len(table) == 6,
        ),
        (
            "fit(GlobalEffect('z')).contrasts(@, {'Ability': 'Yew'})",
            "['z']",
            "list it among the terms",
            "['Ability']",
            lambda table: (table["estimate"] >= 0).all(),
        ),
        (
            "GoalModel().fit(data).contrasts('Attack', 'Yew', @)",
            "scale='probability'",
            'leave out scale="probability"',
            "",
            lambda table: (table["estimate"] >= 0).all(),
        ),
        (
            "GoalModel().fit(data).predict(data, @)",
            "line=0.5",
            "kind='total'",
            "line=0.5, kind='total'",
            lambda table: table["over"].min() > 0.9,
        ),
        (
            SEASON,
            "OrderEffect('gap')",
            "a model without match statistics",
            "",
            lambda table: table["item"].tolist() == ORDER,
        ),
        (
            "fit().simulate(frame[:1], @, n=9)",
            "frame[1:]",
            "such as those of Comparisons.from_matches",
            "read(frame[1:])",
            lambda table: table["item"].tolist() == ORDER,
        ),
        (
            "@(compare({'Teams': plain}, data)).forecasts()",
            "reloaded",
            "run compare again",
            "",
            lambda table: len(table) == len(FRAME),
        ),
        (
            "compare({'Teams': plain, @}, read(odds=['price'] * 3)).plot_edges()",
            "",
            "such as Odds()",
            "'Odds': Odds()",
            lambda figure: figure.axes,
        ),
    ],
)
def test_advice_on_what_a_result_gives(follow, call, wrong, advice, right, check):
    assert check(follow(call, wrong, advice, right))


@pytest.mark.parametrize(
    ("limit", "value", "row"),
    [
        (
            "fitting.sampling.MAX_SAMPLED",
            2,
            ("GoalModel().@(data)", "sample", "fit the model", "fit"),
        ),
        (
            "design.limits._STATED_PAIR",
            10**10,
            (
                "Model(Abilities(fuse=True), @).fit(data, 0.1)",
                "solver='cvxpy'",
                "pass solver='newton'",
                "solver='newton'",
            ),
        ),
    ],
)
def test_advice_past_a_limit(follow, monkeypatch, limit, value, row):
    monkeypatch.setattr(f"btlasso.{limit}", value)
    assert follow(*row).ranking()["item"].tolist() == ORDER
