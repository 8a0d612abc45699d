"""Time one piece of work in this process, and leave the figures for speed.py to read."""

import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

SECONDS = 3  # spent on warm calls, of which there is at least one


def measure(work: Callable[[], Any], answer: Callable[[Any], Any], folder: Path) -> None:
    """Write the first call's time, the median of the later ones, and the answer to compare."""
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < SECONDS:
        result = None  # so that peak memory holds one result
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    figures = {"first": times[0], "warm": statistics.median(times[1:]), "answer": answer(result)}
    (folder / "figures.json").write_text(json.dumps(figures))
