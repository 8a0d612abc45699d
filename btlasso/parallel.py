"""Running independent tasks through joblib, with a progress bar on long runs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from threading import Lock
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
    from tqdm import tqdm

    return tqdm(desc=label, total=total, leave=False, delay=2, disable=not shown)


def run_tasks(
    work: Callable[[_Task], _Result],
    tasks: Sequence[_Task],
    *,
    n_jobs: int | None,
    progress: bool,
    label: str,
) -> list[_Result]:
    """Apply `work` to each task and return the results in order.

    Threads are the default, because the kernels release the GIL. A surrounding
    ``joblib.parallel_config`` picks another back end, such as Dask.
    """
    from joblib import Parallel, delayed

    from .threads import active_backend

    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ModelError(f"n_jobs must be a number of workers, or -1 for all cores, not {n_jobs!r}")
    results = []
    with one_blas_thread(), progress_bar(label, len(tasks), progress) as bar:
        pool = Parallel(n_jobs or -1, active_backend(), return_as="generator")
        for result in pool(delayed(work)(task) for task in tasks):
            results.append(result)
            bar.update()
    return results
