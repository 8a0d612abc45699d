"""An installed copy runs the demo outside the checkout, on this environment's dependencies."""

import filecmp
import os
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check", "--no-cache-dir"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A copy of what the package is built from, with any changes that are not yet committed."""
    copy = tmp_path / "source"
    shutil.copytree(
        ROOT / "btlasso", copy / "btlasso", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ["pyproject.toml", "README.md", "LICENSE", ".gitignore"]:
        shutil.copy(ROOT / name, copy)
    return copy


def wheel(source):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", source.parent, source)
    return next(source.parent.glob("*.whl"))


def git_url(source):
    if not shutil.which("git"):
        pytest.skip("needs git")
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    # Neither the user's settings nor a surrounding git command may reach this repository.
    alone = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    alone |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for step in [["init"], ["add", "."], ["commit", "--message", "Copy"]]:
        run(*git, *step, env=alone)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Both installs go to the same place, so that the solver is compiled only once."""
    return tmp_path_factory.mktemp("home")


@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_installed_demo_runs(source, home, tmp_path, package):
    site = home / "site"
    shutil.rmtree(site, ignore_errors=True)
    run(*PIP, "install", *OFFLINE, "--no-compile", "--target", site, package(source))
    shutil.rmtree(source / "btlasso")
    settings = {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": str(home / "cache"), "PYTHONUTF8": "1"}
    elsewhere = {"cwd": tmp_path, "env": os.environ | settings}
    located = run(sys.executable, "-c", "import btlasso; print(btlasso.__file__)", **elsewhere)
    assert located.startswith(str(site))
    assert (site / "btlasso" / "py.typed").exists()
    command = shutil.which("btlasso", path=site / "bin")
    assert "True groups" in run(command, "demo", **elsewhere)
    if package is wheel:  # the run that compiles gives the same digits as those after it
        run(command, "demo", "--out", "again", **elsewhere)
        saved = [tmp_path / folder / "model.json" for folder in ("btlasso-demo", "again")]
        assert filecmp.cmp(*saved, shallow=False)
    assert (tmp_path / "btlasso-demo" / "report.html").read_text("utf-8").count("<img") == 4
