"""Tables, files and figures of fits and posteriors."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import btlasso as bt

from ..plots.looking import AWKWARD, assert_legible, panels
from .leagues import estimates, league, read

FRAME = league().replace({f"T{team:02}": name for team, name in enumerate(AWKWARD)})
QUICK = {"draws": 150, "tune": 150, "chains": 2}


@pytest.fixture(scope="module")
def posterior():
    return bt.GoalModel("bivariate", inflate_draws=True).sample(read(FRAME), **QUICK)


@pytest.fixture(params=["shrunk", "likelihood", "posterior"])
def result(request):
    if request.param == "posterior":
        return request.getfixturevalue("posterior")
    prior = "hierarchical" if request.param == "shrunk" else None
    return bt.GoalModel("dixon_coles", prior=prior, half_life="90D").fit(read(FRAME, time="day"))


def test_a_saved_result_has_identical_tables_and_predictions(result, tmp_path):
    result.save(tmp_path / "goals.json")
    loaded = bt.load(tmp_path / "goals.json")
    fixtures = FRAME[:20].replace("Köln", "Promoted")
    for table in ("tidy", "ranking", "goal_counts"):
        assert_frame_equal(getattr(loaded, table)(), getattr(result, table)(), check_exact=True)
    for kind in ("outcomes", "goals", "scores"):
        both = [each.predict(fixtures, kind, "average") for each in (loaded, result)]
        assert_frame_equal(*both, check_exact=True)
    assert (loaded.summary(), repr(loaded)) == (result.summary(), repr(result))


def test_intervals_follow_their_level(result):
    wide, narrow = (result.tidy(level).dropna() for level in (0.95, 0.5))
    assert (wide["lower"] < narrow["lower"]).all()
    assert (narrow["upper"] < wide["upper"]).all()
    with pytest.raises(bt.ModelError, match="between 0 and 1"):
        result.tidy(95)


def test_the_best_defence_concedes_least(result):
    conceded = read(FRAME).standings()["conceded"]
    ranking = result.ranking().set_index("item")
    assert ranking["defence"].corr(conceded) < -0.9
    assert ranking["strength"].is_monotonic_decreasing


def test_the_report_holds_three_figures_and_keeps_names_as_text(posterior, tmp_path):
    posterior.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("data:image/png") == 3
    assert "100% &lt;b&gt;" in page
    assert "100% <b>" not in page
    assert "divergence" in posterior._repr_html_()


@pytest.mark.parametrize("frame", [FRAME, league(20, 1), league(70, 1)], ids=["odd", "20", "70"])
def test_attack_against_defence_names_its_points_legibly(frame):
    fit = bt.GoalModel().fit(read(frame))
    figure, ranking = fit.plot_attack_defence(), fit.ranking().set_index("item")
    names = [text for text in figure.axes[0].texts if text.get_text() in fit.items]
    assert len(names) == min(len(fit.items), 40)
    for text in names:
        assert_allclose(text.xy, ranking.loc[text.get_text(), ["attack", "defence"]])
        text.arrow_patch = None  # a leader may cross another name's box
    assert_legible(figure, names)


def test_the_goals_figure_draws_the_observed_shares():
    figure = bt.GoalModel().fit(read(FRAME)).plot_goals()
    bars = panels(figure)["Second (away) team"].patches
    assert_allclose([bar.get_height() for bar in bars[:4]], np.bincount(FRAME.y)[:4] / len(FRAME))


def test_strength_is_drawn_against_the_attack_of_the_same_team():
    data = read(league())
    goals, paired = bt.GoalModel().fit(data), bt.Model(bt.Abilities(), family="davidson").fit(data)
    for text in goals.plot_strength_attack(paired).axes[0].texts:
        if (team := text.get_text()) in goals.items:
            point = estimates(goals)["Attack", team], estimates(paired)["Ability", team]
            assert_allclose(text.xy, point)
    assert len(goals.plot_strength_attack(paired).axes[0].collections[0].get_offsets()) == 6


def test_the_scatter_of_scores_counts_each_match():
    fit = bt.GoalModel().fit(read(FRAME.assign(n=2), count="n"))
    texts = fit.plot_score_counts().axes[0].texts
    written = {t.get_position(): int(t.get_text()) for t in texts if t.get_text().isdecimal()}
    assert written == (2 * FRAME.value_counts(["x", "y"])).to_dict()


def test_the_report_opens_with_its_answer_and_shows_drift():
    fit = bt.GoalModel(drift=True).fit(read(league(), time="day"))
    sections = {section.title: section for section in fit.sections()}
    assert sections["Findings"].answer.startswith(f"{fit.ranking()['item'][0]} ranks first")
    assert f"goals by {np.exp(estimates(fit)['Home', '']):.2f}" in sections["Findings"].answer
    assert len(sections["Strength over time"].figures) == 1


def test_the_summary_of_many_teams_is_short():
    rng = np.random.default_rng(0)
    home, (x, y) = np.arange(6_000) % 2_000, rng.poisson(1.3, (2, 6_000))
    away = (home + rng.integers(1, 2_000, 6_000)) % 2_000
    summary = bt.GoalModel().fit(read({"home": home, "away": away, "x": x, "y": y})).summary()
    assert len(summary.splitlines()) < 50
    assert "1,970 more" in summary


def test_arviz_gets_labelled_draws_and_draws_a_pair_plot(posterior):
    import arviz
    from matplotlib import pyplot

    trace = posterior.to_arviz()
    defence = trace.posterior["Defence"].sel(item="Köln")
    assert defence.shape == (2, 150)
    assert float(defence.mean()) == pytest.approx(estimates(posterior)["Defence", "Köln"])
    r_hat = float(arviz.rhat(trace, var_names=["Home"])["Home"])
    assert r_hat == pytest.approx(estimates(posterior, "r_hat")["Home", ""])
    arviz.plot_pair(trace, var_names=["Mean", "Home"])
    assert pyplot.gcf().axes[0].has_data()
    pyplot.close("all")


def test_the_seed_decides_the_draws():
    one, same, other = (
        bt.GoalModel().sample(read(FRAME), seed, draws=10, tune=50, chains=2) for seed in (1, 1, 2)
    )
    assert_array_equal(one.betas, same.betas)
    assert not np.allclose(one.betas, other.betas)
    assert "The chains disagree" in one.notes[-1]


def test_divergences_are_counted_and_noted():
    model = bt.GoalModel("bivariate", "both")
    rough = model.sample(read(FRAME[:8]), draws=100, tune=50, chains=2, target_accept=0.5)
    assert rough.divergences > 0
    assert any("target_accept=0.99" in note for note in rough.notes)


@pytest.mark.parametrize(
    "options", [{"draws": 0}, {"tune": 1.5}, {"chains": 1}, {"target_accept": 1}, {"seed": -1}]
)
def test_bad_sampler_settings_are_refused(options):
    with pytest.raises(bt.ModelError, match=next(iter(options))):
        bt.GoalModel().sample(read(FRAME), **options)


def test_sampling_refuses_subjects():
    with pytest.raises(bt.ModelError, match="data with subjects"):
        bt.GoalModel().sample(read(FRAME.assign(who=FRAME.index // 10), subject="who"))


def test_sampling_needs_a_prior():
    with pytest.raises(bt.ModelError, match="needs a prior"):
        bt.GoalModel(prior=None).sample(read(FRAME))


def test_without_the_extra_only_sampling_is_refused(posterior, monkeypatch):
    for module in ("nutpie", "arviz"):
        monkeypatch.setitem(sys.modules, module, None)
    for call in (lambda: bt.GoalModel().sample(read(FRAME)), posterior.to_arviz):
        with pytest.raises(bt.ModelError, match=r'pip install "\.\[bayes\]"'):
            call()
    assert "R-hat" in posterior.summary()


def test_strengths_have_the_errors_of_their_gaps_to_the_mean_team():
    data = read(league(n_rounds=200, shared=0))
    pooled, free = (bt.GoalModel(prior=p).fit(data).ranking() for p in ("hierarchical", None))
    assert pooled["std_error"].to_numpy() == pytest.approx(free["std_error"], rel=0.02)


@pytest.mark.parametrize("unit", [0.25, 4])
def test_the_errors_of_a_proxy_do_not_depend_on_its_unit(unit):
    frame = league(n_rounds=50, shared=0)
    data = read(frame.assign(u=unit * frame.x, v=unit * frame.y), covariates={"Tries": ("u", "v")})
    errors = (estimates(bt.GoalModel(proxy=p).fit(data), "std_error") for p in ("Tries", None))
    found, expected = (each["Home"].item() for each in errors)
    assert found == pytest.approx(expected, rel=0.1)
