"""How numba kernels are compiled and cached, and the line that tells users when it happens."""

import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.errors import NumbaError
from numba.extending import is_jitted

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
# A loop with a call cannot be vectorised. And a call would reach the callee's own code in the run
# that compiled it, but the caller's copy in later ones, whose sums may be in another order.
_OPTIONS["forceinline"] = True


def _if_known(**options: bool) -> dict[str, bool]:
    """These undocumented options, or none if this numba lacks one. They only save time."""
    try:
        known = cast(Any, njit(lambda: None)).targetdescr.options
    except AttributeError:
        return {}
    return options if all(hasattr(known, name) for name in options) else {}


# docs/performance.md gives what each of these saves.
_NO_C_WRAPPER = _if_known(no_cfunc_wrapper=True)
_NO_PYTHON_WRAPPER = _if_known(no_cpython_wrapper=True)
_REFERENCE_COUNTS, _NO_REFERENCE_COUNTS = _if_known(_nrt=True), _if_known(_nrt=False)

# For numba's `overload`, as `inner`.
INNER: Any = _OPTIONS | _NO_C_WRAPPER | _NO_PYTHON_WRAPPER | _NO_REFERENCE_COUNTS


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _compiled(function, nogil=True, **_NO_REFERENCE_COUNTS)


def allocating_kernel(function: _Function) -> _Function:
    """As `kernel`, for a function that makes arrays of its own."""
    return _compiled(function, nogil=True, **_REFERENCE_COUNTS)


def inner(function: _Function) -> _Function:
    """Compile a function that only other kernels call, which skips the costly Python wrapper."""
    return _compiled(function, **INNER)


def inlined(function: _Function) -> _Function:
    """Compile a function only within its one caller. Each level compiles all below it again."""
    return _compiled(function, inline="always")


def _compiled(function: _Function, **options: Any) -> _Function:
    # numba's cache watches only the kernel's own file, and would keep an old callee after an
    # upgrade. Cache files go by this name, so any change in the folder gives them a new one.
    function.__qualname__ += f"_{_digest(Path(function.__code__.co_filename).parent)}"
    options |= _OPTIONS | _NO_C_WRAPPER | {"pipeline_class": _AnnouncingCompiler}
    try:
        dispatcher = njit(cache=True, **options)(function)
    except RuntimeError:  # with nowhere to write, each process compiles for itself
        dispatcher = njit(**options)(function)
    if is_jitted(dispatcher):  # NUMBA_DISABLE_JIT=1 leaves a plain function
        _survive_damaged_cache(dispatcher)
    return cast(_Function, dispatcher)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Pause the garbage collector, which would search the compiler's many objects in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _survive_damaged_cache(dispatcher: Any) -> None:
    """Make a kernel whose cache is unreadable or wrong empty it and compile again.

    numba has no hook for this, and would fail in every run until someone deleted the cache. A numba
    that no longer calls `compile` loses the repair and nothing else.
    """
    load_or_compile = dispatcher.compile

    @_without_collecting()
    def compile(signature: Any) -> Any:
        try:
            compiled = load_or_compile(signature)
            # Two first runs at once may save to one file, which then holds another family's kernel.
            if signature in dispatcher.signatures or not isinstance(signature, tuple):
                return compiled
        except NumbaError:
            raise
        except Exception:  # a damaged pickle can raise anything
            pass
        dispatcher.recompile()
        return load_or_compile(signature)

    dispatcher.compile = compile


@cache
def _digest(folder: Path) -> str:
    families = Path(__file__).with_name("families")  # their kernels are compiled into the solvers'
    sources = [Path(__file__), *sorted([*folder.glob("*.py"), *families.rglob("*.py")])]
    return sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:8]


class _AnnouncingCompiler(CompilerBase):
    """numba's usual compiler, which explains the pause when a kernel is not in the cache."""

    def define_pipelines(self) -> list[Any]:
        _announce_once()
        return [DefaultPassBuilder.define_nopython_pipeline(self.state)]


@cache
def _announce_once() -> None:
    notice = "compiling the solver once for this kind of model; later runs start at once"
    print(f"btlasso: {notice}", file=sys.stderr)
