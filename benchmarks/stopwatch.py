"""Time one piece of work in this process, and leave the figures for runner.py to read."""

import json
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

LONG = 10  # seconds; a call that takes so long is not repeated
REPEATING = 0.7  # seconds spent on later calls, of which there is at least one


def measure(work: Callable[[], Any], answer: Callable[[Any], Any] | None = None) -> None:
    """Write the quickest call's times, the peak memory, and the answer to compare."""
    processor: list[float] = []
    wall: list[float] = []
    done = threading.Event()
    threading.Thread(target=_cap_first_call, args=[done], daemon=True).start()
    while not processor or (processor[0] < LONG and sum(processor[1:]) < REPEATING):
        result = None  # so that peak memory holds one result
        start = time.process_time(), time.perf_counter()
        result = work()
        processor.append(time.process_time() - start[0])
        wall.append(time.perf_counter() - start[1])
        done.set()
    figures = {
        "seconds": min(processor),
        "wall": min(wall),
        "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        "answer": answer(result) if answer else {},
    }
    Path("figures.json").write_text(json.dumps(figures))


def _cap_first_call(done: threading.Event) -> None:
    """A timer of the system would do this too, but it makes the processor's clock coarse."""
    limit = time.process_time() + float(os.environ.get("CAP_SECONDS", "inf"))
    while not done.wait(0.5):
        if time.process_time() > limit:
            os.kill(os.getpid(), signal.SIGPROF)


def measure_case(cases: dict[str, Any]) -> None:
    """Measure the case that the command line names. It returns its work, and maybe its answer."""
    name, *arguments = sys.argv[1:]
    case = cases[name](*(int(word) if word.isdigit() else word for word in arguments))
    measure(*case if isinstance(case, tuple) else [case])
