"""Fixtures that every test shares."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

os.environ.setdefault("MPLBACKEND", "Agg")
if "BTLASSO_DATA" in os.environ:  # some tests change the working directory
    os.environ["BTLASSO_DATA"] = str(Path(os.environ["BTLASSO_DATA"]).resolve())


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets, which belong to others and are not in this repository."""
    if "BTLASSO_DATA" not in os.environ:
        pytest.skip("needs the real data sets: set BTLASSO_DATA to their folder (docs/datasets.md)")
    return Path(os.environ["BTLASSO_DATA"])
