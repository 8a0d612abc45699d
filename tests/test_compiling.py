"""Kernels are compiled once, never served stale, and run where nothing can be cached."""

import os
import subprocess
import sys

import pytest

CALLEE = "from btlasso.compiling import inner\n@inner\ndef value():\n    return {}\n"
CALLER = """
import gc
from btlasso.compiling import kernel
from callee import value
@kernel
def double():
    return 2 * value()
print(double(), gc.isenabled())
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    (tmp_path / "caller.py").write_text(CALLER)
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def start(**settings):
        # The module's name makes its kernels count as btlasso's own.
        script = "import runpy; runpy.run_path('caller.py', run_name='btlasso.caller')"
        return subprocess.Popen(
            [sys.executable, "-B", "-c", script],
            cwd=tmp_path,
            env=inherited | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


def outcome(process):
    """The kernel's answer, and whether it was compiled."""
    out, err = process.communicate()
    assert out.endswith(" True\n"), err
    return int(out.split()[0]), "compiling the solver once" in err


def test_processes_share_a_cache_that_notices_a_change_in_another_file(start, tmp_path):
    first = [outcome(process) for process in [start(), start(), start()]]
    assert {answer for answer, _ in first} == {2} and any(compiled for _, compiled in first)
    assert outcome(start()) == (2, False)
    (tmp_path / "callee.py").write_text(CALLEE.format(5))
    assert outcome(start()) == (10, True)


@pytest.mark.skipif(os.name != "posix", reason="moves the home folder")
@pytest.mark.parametrize("has_home", [True, False])
def test_a_read_only_install_caches_at_home_or_not_at_all(start, tmp_path, has_home):
    blocked = tmp_path / "__pycache__"
    blocked.touch()  # a file in the folder's place stops even root
    home = str(tmp_path / "home" if has_home else blocked)
    settings = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], home)
    assert outcome(start(**settings)) == (2, True)
    assert outcome(start(**settings)) == (2, not has_home)
