"""Cross-validation and the bootstrap."""

import json
import os
import signal
import subprocess
import sys
import time

import joblib
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import sem
from threadpoolctl import threadpool_info, threadpool_limits

import btlasso as bt
from benchmarks import simulations as sim
from btlasso.fitting.bootstrap import Resampler
from btlasso.fitting.crossval import FoldScore, Scores, scores_until_worse
from btlasso.fitting.folds import Cells
from btlasso.fitting.sample import Sample
from btlasso.parallel import one_blas_thread

from .common import EVERY_TERM, column, random_frame, read, records

PLAIN, TIERS = bt.Model(bt.Abilities()), bt.Model(bt.Order(), bt.Abilities(fuse=True))


@pytest.fixture(scope="module")
def cv():
    return bt.Model(*EVERY_TERM).cv(read(random_frame(0, 300)), bt.Grid(8), folds=3)


@pytest.mark.parametrize("metric", ["rps", "deviance"])
def test_scores_are_those_of_separate_fits(metric):
    frame, lambdas = random_frame(1), [3.0, 0.5, 0.1]
    labels = np.arange(150) % 4
    expected = np.zeros(3)
    for fold in range(4):
        train, test = frame[labels != fold], frame[labels == fold]
        seen = np.eye(5)[test["outcome"]]
        for at, lam in enumerate(lambdas):
            chances = TIERS.fit(read(train), lam * len(train) / 150).predict(test).to_numpy()
            if metric == "rps":
                expected[at] += ((chances - seen).cumsum(axis=1) ** 2).sum()
            else:
                expected[at] -= 2 * (seen * np.log(chances)).sum()
    cv = TIERS.cv(read(frame), lambdas, folds=labels, metric=metric)
    assert cv.scores["score"].to_numpy() == pytest.approx(expected)
    assert cv.scores["mean"].to_numpy() == pytest.approx(expected / 150)
    assert cv.lam == lambdas[expected.argmin()]


def test_equal_folds_give_the_standard_error_of_their_mean():
    means = np.random.default_rng(0).random((5, 3))
    scores = Scores.of([FoldScore(30 * mean, 30.0) for mean in means])
    assert scores.std_error == pytest.approx(sem(means))


def test_the_one_standard_error_rule():
    cv = bt.Model(*EVERY_TERM).cv(read(random_frame(2)), rule="1se")
    best = cv.scores.loc[cv.scores["mean"].idxmin()]
    within = cv.scores[cv.scores["mean"] <= best["mean"] + best["std_error"]]
    assert cv.lam == within["lam"].max() > best["lam"]


def test_a_lambda_on_the_edge_of_the_grid_is_noted():
    data = read(random_frame(0, 400))
    top = TIERS.path(data).lambda_max
    assert "lower edge" in TIERS.cv(data, [top, top / 2]).notes[0]


def test_subjects_stay_whole_and_counts_are_split():
    rng, subject = np.random.default_rng(0), np.arange(60) // 5
    cells = Cells.whole(60, None, (subject,)).in_random_folds(4, rng).redrawn(rng)
    by_subject = pd.DataFrame({"fold": cells.fold, "count": cells.count}).groupby(subject)
    assert (by_subject.nunique() == 1).all(axis=None) and cells.count.sum() == 60
    assert np.bincount(cells.fold).tolist() == [15] * 4 and cells.count.max() > 1

    cells = Cells.whole(2, np.array([900.0, 100.0])).in_random_folds(4, rng)
    assert np.bincount(cells.row, cells.count).tolist() == [900, 100] and len(cells.row) == 8


def test_the_bootstrap_draws_whole_subjects():
    frame = random_frame(3, 200).reset_index(names="who")
    once, copies = (
        PLAIN.fit(read(frame.loc[frame.index.repeat(n)], subject="who")) for n in (1, 9)
    )
    for view in (lambda fit: fit, lambda fit: fit.bootstrap(100)):
        expected = column(view(once), "std_error")
        assert column(view(copies), "std_error").to_numpy() == pytest.approx(expected, rel=1e-3)


def test_bootstrap_and_wald_errors_agree_on_the_arena_counts(real_data):
    arena = json.loads((real_data / "llm-votes/chatbotarena_20240814.json").read_text())
    frame = pd.DataFrame(arena["Y"], columns=["win", "loss", "tie", "bad"])
    frame[["first", "second"]] = np.array(arena["models"])[arena["X"]]
    fit = PLAIN.fit(bt.Comparisons.from_counts(frame, counts=["win", ("tie", "bad"), "loss"]))
    ratio = column(fit.bootstrap(600), "std_error") / column(fit, "std_error")
    assert fit.n_obs == 1_670_250 and ratio.between(0.9, 1.1).all()


def test_workers_do_not_change_the_result(cv):
    data, model = read(random_frame(0, 300)), bt.Model(*EVERY_TERM)
    assert_frame_equal(model.cv(data, bt.Grid(8), 3, n_jobs=1).scores, cv.scores, check_exact=True)
    one, three = cv.bootstrap(12, n_jobs=1), cv.bootstrap(12, n_jobs=3)
    assert_frame_equal(one.tidy(), three.tidy(), check_exact=True)
    assert len(set(one.lambdas)) > 1 and not one.tidy().equals(cv.bootstrap(12, seed=1).tidy())


def test_fits_that_overlap_in_time_leave_blas_as_they_found_it():
    def blas_threads():
        # cvxpy's SCS brings a BLAS that is built without threads.
        pools = [pool for pool in threadpool_info() if pool.get("threading_layer") != "disabled"]
        return {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"}

    PLAIN.fit(read(random_frame(5)))  # loads every BLAS
    with threadpool_limits(2, "blas"):
        early, late = one_blas_thread(), one_blas_thread()
        early.__enter__()
        late.__enter__()
        early.__exit__(None, None, None)
        assert blas_threads() == {1}
        late.__exit__(None, None, None)
        assert blas_threads() == {2}


def test_a_dask_cluster_gives_the_same_result(cv):
    from distributed import Client

    expected = cv.bootstrap(6).tidy()
    cluster = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **cluster) as client, joblib.parallel_config("dask"):
        found = cv.bootstrap(6).tidy()
        worked = client.run(lambda: "btlasso.solvers.newton" in sys.modules)
    assert any(worked.values())
    assert_frame_equal(found, expected, check_exact=True)


def test_the_tables_of_a_bootstrap_describe_its_draws():
    frame = random_frame(4, 600, 6)
    noise = np.random.default_rng(0).standard_normal((600, 2))
    frame[["n1", "n2"]] = noise
    terms = *EVERY_TERM, bt.ItemEffect("noise")
    fit = bt.Model(*terms).path(read(frame, covariates={"noise": ("n1", "n2")})).select("bic")
    boot = fit.bootstrap(100, level=0.8)
    table, rows = boot.tidy(), fit.tidy()["term"] == "Ability"
    assert table["draw_lower"].to_numpy() == pytest.approx(np.quantile(boot.betas, 0.1, axis=0))
    assert table["lower"].equals(np.minimum(table["draw_lower"], fit.intervals(0.8)["lower"]))
    shares = boot.selection().set_index("term")
    assert shares.sum(axis=1).to_numpy() == pytest.approx(1)
    assert shares.loc["g", "global"] == 1 and shares.loc["noise", "excluded"] > 0.5
    one, other = boot.betas[:, rows][:, :2].T
    assert boot.cogrouping("Ability").loc["item00", "item01"] == np.mean(one == other)
    ranks = boot.ranks()
    assert ranks["rank"].between(ranks["lower"], ranks["upper"]).all()
    assert (ranks["upper"] - ranks["lower"]).min() < 5


def test_draws_that_lack_an_item_are_counted_and_do_not_bend_the_others():
    solid = [("A", "B", 3000), ("B", "A", 1000), ("B", "C", 2000), ("C", "B", 2000)]
    boot = bt.Model(bt.Abilities(pool=False)).fit(records(*solid, ("rare", "A", 1))).bootstrap(200)
    table = boot.tidy().set_index("item")
    assert table["draws"]["A"] == 200 and 100 < table["draws"]["rare"] < 150
    assert any("no evidence" in note and "rare" in note for note in boot.notes)
    assert table["lower"]["A"] < table["estimate"]["A"] < table["upper"]["A"]


@pytest.mark.parametrize("outcome", [0, 1], ids=["won", "drawn"])
def test_one_match_does_not_make_an_item_well_known(outcome):
    frame = random_frame(1, 400, n_levels=3)
    frame.loc[0, ["first", "outcome"]] = "new", outcome
    fit = PLAIN.fit(read(frame, 3))
    boot = fit.bootstrap(1000)
    wald, drawn = (column(result, "std_error")["Ability", "new"] for result in (fit, boot))
    assert wald > 1 and drawn == pytest.approx(wald, rel=0.15)
    assert boot.ranks().set_index("item").loc["new", ["lower", "upper"]].tolist() == [1, 6]


def test_draws_without_a_finite_estimate_are_counted():
    def notes(n_losses):
        return PLAIN.fit(records(("A", "B", 70), ("B", "A", n_losses))).bootstrap(100).notes

    assert "no finite bound" in notes(2)[0] and not notes(30)


def test_repeated_comparisons_are_dealt_into_equal_folds():
    data = records(("A", "B", 12), ("B", "A", 8))
    # Leaving out one win or one loss predicts it by the share of the other 19.
    expected = 12 * (8 / 19) ** 2 + 8 * (12 / 19) ** 2
    assert PLAIN.cv(data, folds=20).scores["score"][0] == pytest.approx(expected, rel=1e-4)
    assert PLAIN.cv(records(("A", "B", 3e9), ("B", "A", 1e9))).scores["mean"][0] == pytest.approx(
        3 / 16, rel=1e-3
    )


def test_a_bootstrap_does_not_ignore_its_grid():
    with pytest.raises(bt.ModelError, match="no penalty"):
        bt.Model(bt.Abilities(True)).cv(read(random_frame(0)), [0]).bootstrap(4, lambdas=[9])


def test_failed_draws_are_counted_or_refused(monkeypatch):
    fit, draw = PLAIN.fit(read(random_frame(5))), Resampler.__call__

    def fail_every(nth):
        def failing(self, seed):
            return draw(self, seed) if seed.spawn_key[0] % nth else None

        monkeypatch.setattr(Resampler, "__call__", failing)

    fail_every(20)
    boot = fit.bootstrap(40)
    assert boot.n_failed == 2 and "Left out 2 draws" in boot.summary()
    fail_every(4)
    with pytest.raises(bt.ConvergenceError, match="10 of 40 draws"):
        fit.bootstrap(40)


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_run_that_shows_its_progress(cv):
    script = (
        "import signal, btlasso as bt; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "bt.Model(bt.Abilities(True)).cv(bt.datasets.simulate_league()[0]).bootstrap(100_000)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as process:
        shown = b""
        while b"Bootstrap" not in shown and process.poll() is None:
            shown += process.stderr.read1()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
    assert b"/100000" in shown


def test_what_the_tests_find_beyond_doubt_is_put_back_whatever_the_grid():
    data, _ = sim.season(0)
    best = bt.Model(*sim.MODEL_I_TERMS).cv(data, [1e6, 1e5], 3, n_jobs=1).best
    structure = best.effects().groupby("term")["structure"].first()
    assert structure[["Distance", "ShotsonGoal", "Offside"]].tolist() == [
        "global",
        "grouped",
        "excluded",
    ]


def test_a_draw_scores_the_lower_half_of_the_grid_only_if_the_best_may_be_there():
    found = bt.Model(*sim.MODEL_I_TERMS).cv(sim.season(0)[0], bt.Grid(12), 2, n_jobs=1)
    model = found.fitter.model
    sample = Sample.of(model.design).in_random_folds(10, np.random.default_rng(0))
    sample = sample.redrawn(np.random.default_rng(0))
    for grid, n_scored in ((found.path.lambdas, 6), (found.path.lambdas[:4], 4)):
        whole, short = (scores_until_worse(model, sample, grid, "rps", at) for at in (0, np.inf))
        assert (len(whole.mean), len(short.mean)) == (len(grid), n_scored)
        assert short.mean == pytest.approx(whole.mean[:n_scored], abs=1e-6)
        assert short.choose("min") == whole.choose("min")
