"""Running independent tasks in threads or through joblib, with a progress bar on long runs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from threading import Lock, RLock, Thread
from typing import Any, TypeVar

import numpy as np

from .errors import ModelError, check_number

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
_lock = Lock()
_holds: list[Any] = []


@cache
def _thread_pools() -> Any:
    import scipy.linalg  # noqa: F401  # its BLAS must be loaded before the search
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread: faster on small matrices, and the same rounding on any machine.

    The setting belongs to the process, so the first one in sets it and the last one out undoes it.
    """
    with _lock:
        _holds.append(_holds[0] if _holds else _thread_pools().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            limit = _holds.pop()
            if not _holds:
                limit.restore_original_limits()


def random_seeds(seed: int | None) -> np.random.SeedSequence:
    """The root of a run's random numbers. Each task spawns its own, whichever worker runs it."""
    if seed is not None:
        check_number("seed", seed, whole=True)
    return np.random.SeedSequence(seed)


def progress_bar(label: str, total: int, shown: bool) -> Any:
    """A bar on standard error that appears only once a run has taken two seconds."""
    bar = _bar_class()
    return bar(desc=label, total=total, leave=False, delay=2, miniters=1, disable=not shown)


@cache
def _bar_class() -> Any:
    """tqdm's own lock would fix the program's start method, and its monitor would outlive a run."""
    from tqdm import tqdm

    class Bar(tqdm):
        monitor_interval = 0

    Bar.set_lock(RLock())
    return Bar


def run_tasks(
    work: Callable[[_Task], _Result],
    tasks: Sequence[_Task],
    *,
    n_jobs: int | None,
    progress: bool,
    label: str,
    most_at_once: int | None = None,
) -> list[_Result]:
    """Apply `work` to each task and return the results in order.

    Threads are the default, because the kernels release the GIL. A surrounding
    ``joblib.parallel_config`` picks another back end, such as Dask. It also gives the number of
    workers where `n_jobs` is None, which otherwise means all cores, up to `most_at_once`.
    """
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ModelError(f"n_jobs must be a number of workers, or -1 for all cores, not {n_jobs!r}")
    results = []
    with one_blas_thread(), progress_bar(label, len(tasks), progress) as bar:
        for result in _started(work, tasks, n_jobs, most_at_once or len(tasks)):
            results.append(result)
            bar.update()
    return results


def _started(
    work: Callable[[_Task], _Result], tasks: Sequence[_Task], n_jobs: int | None, most_at_once: int
) -> Iterable[_Result]:
    """The results in order as they come, from whichever workers are asked for."""
    if n_jobs == 1 or not tasks:
        return map(work, tasks)
    from joblib.parallel import Parallel, delayed, get_active_backend

    # Two questions, because joblib reports one worker whenever it follows a preference for threads.
    asked = n_jobs or get_active_backend(prefer=None)[1]
    backend, _ = get_active_backend(prefer="threads")
    n_jobs = asked or min(backend.effective_n_jobs(-1), most_at_once)
    if not getattr(backend, "uses_threads", False):
        return_as = "generator" if backend.supports_return_generator else "list"
        calls = (delayed(_with_one_blas_thread)(work, task) for task in tasks)
        return Parallel(n_jobs, return_as=return_as)(calls)
    n_threads = min(backend.effective_n_jobs(n_jobs), len(tasks))
    return _in_threads(work, tasks, n_threads) if n_threads > 1 else map(work, tasks)


def _with_one_blas_thread(work: Callable[[_Task], _Result], task: _Task) -> _Result:
    with one_blas_thread():  # the caller's limit does not reach another process
        return work(task)


def _in_threads(
    work: Callable[[_Task], _Result], tasks: Sequence[_Task], n_threads: int
) -> Iterator[_Result]:
    """Run the tasks in daemon threads, and drop those that have not begun on leaving.

    joblib's own threads are polled, which adds 20 to 45 ms to even the shortest run. Those of
    `concurrent.futures` would keep Python from exiting after Ctrl-C until their tasks had ended.
    multiprocessing's `ThreadPool` would fix the program's start method.
    """
    from joblib import parallel_config

    futures = [Future[_Result]() for _ in tasks]
    waiting = iter(list(zip(tasks, futures, strict=True)))

    def serve() -> None:
        for task, future in waiting:
            if not future.set_running_or_notify_cancel():
                return
            try:
                with parallel_config(n_jobs=1):  # a task's own tasks start no further threads
                    future.set_result(work(task))
            except BaseException as error:  # the caller would wait for ever after a SystemExit
                future.set_exception(error)

    try:
        for _ in range(n_threads):
            Thread(target=serve, daemon=True).start()
        for future in futures:
            while not future.done():
                wait([future], 0.2)  # on Windows, Ctrl-C cannot break a wait without an end
            yield future.result()
    finally:
        for future in futures:
            future.cancel()
