import shlex
from functools import partialmethod
from pathlib import Path

import pandas as pd
import pytest

import btlasso as bt
from btlasso.cli import main


@pytest.fixture
def matches(tmp_path, monkeypatch):
    """A small league as matches.csv, in a scratch folder that is the working directory."""
    monkeypatch.chdir(tmp_path)
    frame = bt.datasets.simulate_league(5, n_rounds=6)[0].to_frame()
    names = {"first": "Host", "second": "Guest", "score_first": "HG", "score_second": "GG"}
    names |= {"Distance_first": "HD", "Distance_second": "GD"}
    frame = frame.rename(columns=names)[list(names.values())]
    frame["Day"] = pd.date_range("2020-01-01", periods=len(frame), freq="D").strftime("%Y-%m-%d")
    frame.to_csv("matches.csv", index=False)
    return frame


@pytest.fixture
def no_drawing(monkeypatch):
    """Skip the slow part, for tests that do not look at figures."""

    def leave_empty(figure, target, **options):
        if isinstance(target, Path):
            target.touch()

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", leave_empty)


@pytest.fixture
def no_figures(no_drawing, monkeypatch):
    """Skip a plain fit's figures altogether, where only the way of reading differs."""
    monkeypatch.setattr(bt.Fit, "sections", partialmethod(bt.Fit.sections, figures=False))


@pytest.fixture
def btlasso(capsys):
    """Run a command that must succeed, and return what it printed."""

    def run(command):
        status, printed = main(shlex.split(command)), capsys.readouterr()
        assert status == 0, printed.err
        return printed.out

    return run


@pytest.fixture
def refused(capsys, tmp_path):
    """Run a command that must fail and change no file, and return its message."""

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def run(command):
        before = contents()
        status, printed = main(shlex.split(command)), capsys.readouterr()
        assert (status, printed.out) == (1, "")
        assert contents() == before
        return printed.err

    return run
