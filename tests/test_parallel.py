"""Tasks run where they are asked to, come back in order, and stop on an error or Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading
from functools import partial
from operator import call

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from btlasso import Abilities, Model, ModelError, datasets
from btlasso.fitting.pooled import PooledModel
from btlasso.parallel import run_tasks

run = partial(run_tasks, n_jobs=None, progress=False, label="")
THREAD_IDS = [threading.get_ident] * 6


@pytest.mark.parametrize("n_jobs", [None, 1, 3, -1, -100])
def test_results_come_back_in_order(n_jobs):
    assert run(abs, range(0, -50, -1), n_jobs=n_jobs) == list(range(50))
    assert run(abs, [], n_jobs=n_jobs) == []


@pytest.mark.parametrize(
    ("config", "n_jobs"),
    [
        ({}, 1),
        ({"n_jobs": 3}, 1),
        ({"n_jobs": 1}, None),
        ({"backend": "threading", "n_jobs": 1}, None),
        ({"backend": "loky", "n_jobs": 1}, None),
        ({"backend": "sequential"}, 3),
    ],
)
def test_one_worker_is_the_calling_thread(config, n_jobs):
    with joblib.parallel_config(**config):
        assert set(run(call, THREAD_IDS, n_jobs=n_jobs)) == {threading.get_ident()}


@pytest.mark.parametrize("method", ["cv", "bootstrap"])
def test_fits_that_fill_the_memory_run_one_at_a_time(method, monkeypatch):
    monkeypatch.setattr("btlasso.design.limits._peak_bytes", lambda *_: 4_000_000_000)
    monkeypatch.setattr("btlasso.parallel._in_threads", None)
    monkeypatch.setattr("joblib._parallel_backends.cpu_count", lambda: 8)
    season, _ = datasets.simulate_league()
    model = Model(Abilities(fuse=True))
    work = (
        partial(model.cv, season) if method == "cv" else partial(model.fit(season, 1).bootstrap, 4)
    )
    work()
    with pytest.raises(TypeError, match="not callable"):  # unless more are asked for
        work(n_jobs=2)


@pytest.mark.parametrize(
    ("config", "n_jobs"),
    [
        ({}, 5),
        ({"n_jobs": 1}, 5),
        ({"n_jobs": 5}, None),
        ({"n_jobs": 5, "prefer": "threads"}, None),
    ],
)
def test_as_many_threads_run_at_once_as_were_asked_for(config, n_jobs):
    barrier = threading.Barrier(5, timeout=30)

    def meet(task):
        barrier.wait()
        return threading.get_ident()

    with joblib.parallel_config(**config):
        assert len(set(run(meet, range(10), n_jobs=n_jobs))) == 5


def test_a_task_runs_its_own_tasks_itself():
    def nested(task):
        return set(run(call, THREAD_IDS)) == {threading.get_ident()}

    assert all(run(nested, range(4), n_jobs=2))


@pytest.mark.parametrize("backend", ["multiprocessing", "loky"])
def test_a_process_back_end_takes_the_tasks(backend):
    with joblib.parallel_config(backend, n_jobs=2):
        *numbers, process = run(call, [*(partial(abs, -n) for n in range(5)), os.getpid])
    assert numbers == list(range(5)) and process != os.getpid()


@pytest.mark.parametrize("kind", [ModelError, SystemExit])
def test_an_error_reaches_the_caller_and_drops_the_waiting_tasks(kind):
    begun, released, threads = [], threading.Event(), set()

    def work(task):
        begun.append(task)
        threads.add(threading.current_thread())
        if task == 0:
            raise kind("no fit")
        released.wait(30)

    with pytest.raises(kind, match="no fit"):
        run(work, range(100), n_jobs=2)
    released.set()
    for thread in list(threads):
        thread.join(30)
    assert len(begun) <= 3


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_ends_the_program_while_tasks_are_running():
    script = """
import signal, time
from btlasso.parallel import run_tasks
signal.signal(signal.SIGINT, signal.default_int_handler)
def work(task):
    print("begun", flush=True)
    time.sleep(600)
run_tasks(work, range(4), n_jobs=2, progress=False, label="")
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all"])
def test_a_bad_number_of_workers_is_refused(n_jobs):
    with pytest.raises(ModelError, match="number of workers"):
        run(abs, [1], n_jobs=n_jobs)


def test_the_pilot_of_a_grid_runs_on_one_blas_thread(monkeypatch):
    seen, pilot = [], PooledModel.pilot

    def watched(model, weight):
        seen.extend(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
        return pilot(model, weight)

    monkeypatch.setattr(PooledModel, "pilot", watched)
    with threadpool_limits(2, "blas"):
        Model(Abilities(fuse=True)).path(datasets.simulate_league(n_teams=6)[0])
    assert set(seen) == {1}


def test_a_run_leaves_the_program_as_it_found_it(tmp_path):
    script = """
import multiprocessing, os, tempfile
import btlasso as bt
season, _ = bt.datasets.simulate_league(4)
bt.Model(bt.Abilities(fuse=True)).cv(season, n_jobs=2).best.save("fit.json")
multiprocessing.set_start_method("spawn")
assert os.listdir() == os.listdir(tempfile.gettempdir()) == ["fit.json"]
"""
    settings = os.environ | {"TMPDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=settings, check=True)
