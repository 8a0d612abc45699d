"""Running independent tasks through joblib, with a progress bar on long runs."""

from collections.abc import Callable, Sequence
from typing import TypeVar

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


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
    from threadpoolctl import threadpool_limits
    from tqdm.auto import tqdm

    with threadpool_limits(1, "blas"):
        pool = Parallel(n_jobs=n_jobs or -1, prefer="threads", return_as="generator")
        results = pool(delayed(work)(task) for task in tasks)
        return list(tqdm(results, label, len(tasks), leave=False, delay=2, disable=not progress))
