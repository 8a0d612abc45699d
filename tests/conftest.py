"""Fixtures that every test shares."""

import hashlib
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def kernel_digest():
    sources = (path.read_bytes() for path in sorted((ROOT / "btlasso").rglob("*.py")))
    kernels = b"".join(source for source in sources if b"compiling import" in source)
    return hashlib.sha256(kernels).hexdigest()[:12]


# numba's cache misses an edit to a callee in another file, so each set of sources gets its own.
os.environ.setdefault("NUMBA_CACHE_DIR", str(ROOT / ".numba_cache" / kernel_digest()))
os.environ.setdefault("MPLBACKEND", "Agg")
if "BTLASSO_DATA" in os.environ:  # some tests change the working directory
    os.environ["BTLASSO_DATA"] = str(Path(os.environ["BTLASSO_DATA"]).resolve())


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data sets, which belong to others and are not in this repository."""
    if "BTLASSO_DATA" not in os.environ:
        pytest.skip("needs the real data sets: set BTLASSO_DATA to their folder (docs/datasets.md)")
    return Path(os.environ["BTLASSO_DATA"])
