"""joblib's thread back end, without its pause between looking for results."""

from typing import Any

from joblib.parallel import ThreadingBackend, get_active_backend


class _PromptThreads(ThreadingBackend):
    """Waits on each result. Polling every 10 ms would add a quarter to a short run."""

    supports_retrieve_callback = False
    supports_return_generator = True

    def retrieve_result(self, out: Any, timeout: float | None = None) -> Any:
        while not out.ready():
            out.wait(0.2)  # on Windows, Ctrl-C cannot break a wait without an end
        return self.retrieve_result_callback(out.get())


def active_backend() -> Any:
    """The back end of a surrounding ``joblib.parallel_config``, or else threads."""
    backend, _ = get_active_backend(prefer="threads")
    if type(backend) is ThreadingBackend:
        return _PromptThreads(nesting_level=backend.nesting_level)
    return backend
