"""How numba kernels are compiled, and the line that tells users when it happens."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "cache": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz"},
    "no_cfunc_wrapper": True,
}


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return cast(_Function, njit(nogil=True, **_OPTIONS)(function))


def inner(function: _Function) -> _Function:
    """Compile a function that only other kernels call, which skips the costly Python wrapper."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, **_OPTIONS}
    return cast(_Function, njit(**options)(function))


def inlined(function: _Function) -> _Function:
    """Paste a function into its one caller. Each level of calls compiles all below it again."""
    return cast(_Function, njit(inline="always", **_OPTIONS)(function))


class _Announcer(event.Listener):
    """Explains the pause when a kernel is not in the cache."""

    said = False

    def on_start(self, event: Any) -> None:
        if not self.said and event.data["dispatcher"].py_func.__module__.startswith("btlasso."):
            self.said = True
            print("btlasso: compiling the solver once; later runs start at once", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
