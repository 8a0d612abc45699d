"""A long column of Python's objects is coded just as pandas codes it."""

import numpy as np
import pandas as pd
import pytest

from btlasso.io.names import Coded


def test_equal_names_in_other_objects_and_gaps_keep_their_codes():
    cells = np.random.default_rng(0).choice(np.array(["a", "b", None, np.nan, 7], object), 70_001)
    cells[-3:] = ["".join(["la", end]) for end in ("te", "st", "te")]
    coded, (codes, values) = Coded.of(cells), pd.factorize(cells)
    assert (coded.codes == codes).all()
    assert coded.values == values.tolist()


@pytest.mark.parametrize("others", [[], [None, np.nan, pd.NA], [7, None], [b"a", ("a", 1)], [""]])
@pytest.mark.parametrize("has_private_table", [True, False])
def test_a_string_for_each_row_is_coded_alike(others, has_private_table, monkeypatch):
    names = [f"Kö{number % 300}" for number in range(70_000)]
    cells = np.fromiter([*names, *others, "late"], object)
    codes, values = pd.factorize(cells)
    if not has_private_table:
        monkeypatch.delattr("pandas._libs.hashtable.StringHashTable", raising=False)
        monkeypatch.setattr(pd, "factorize", lambda cells, size_hint: (codes, values))
    coded = Coded.of(cells)
    assert (coded.codes == codes).all()
    assert coded.values == values.tolist()
