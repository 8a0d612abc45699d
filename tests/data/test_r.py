"""Files saved by R. The script beside them shows what they hold."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from btlasso import Comparisons, DataError

FOLDER = Path(__file__).parent / "r"


def pairs(data):
    return [
        f"{data.items[a]}:{data.items[b]}" for a, b in zip(data.first, data.second, strict=True)
    ]


def test_separate_objects_are_matched_by_their_names():
    data = Comparisons.from_r(FOLDER / "separate.RData")
    assert pairs(data) == ["Köln:Pauli", "Pauli:St.Pauli", "St.Pauli:Köln"]
    assert (data.levels, data.outcome.tolist()) == (("1", "2", "3"), [0, 2, 2])
    assert (data.subject.tolist(), data.neutral.tolist()) == ([1, 0, 1], [False, True, False])
    assert list(data.covariates) == ["Age", "km.run"]
    assert_array_equal(data.covariates["Age"].first, [20, np.nan, 20])
    assert_array_equal(data.covariates["km.run"].sides, [[6, 3, 2], [4, 1, 6]])


def test_a_response_is_chosen_from_a_list():
    assert list(Comparisons.from_r(FOLDER / "list.rds", "again").covariates) == ["Age"]
    assert not Comparisons.from_r(FOLDER / "list.rds", "Y", X=None).covariates


def test_a_paircomp_in_a_data_frame_brings_both_kinds_of_covariate():
    data = Comparisons.from_r(FOLDER / "survey.RData")
    assert pairs(data) == ["tea:ale", "tea:milk", "ale:milk"] * 2
    assert (data.levels, data.outcome.tolist()) == (
        ("2", "1", "0", "-1", "-2"),
        [0, 3, -1, 2, 1, 4],
    )
    assert not data.ordered
    frame = data.to_frame()
    assert frame["sex"].tolist() == [*"fffmmm"] and frame["age"].tolist() == [30] * 3 + [40] * 3
    assert frame["price_first"].tolist() == [3, 3, 5] * 2


def test_an_ordered_paircomp_has_both_orders():
    data = Comparisons.from_r(FOLDER / "ordered.rds")
    assert pairs(data) == ["a:b", "a:c", "b:c", "b:a", "c:a", "c:b"]
    assert data.ordered and data.outcome.tolist() == [0, 0, 0, 1, 1, 0]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("list.rds", {}, "'Y' and 'again'; choose one with response="),
        ("list.rds", {"response": "agian"}, "did you mean 'again'"),
        ("separate.RData", {"X": "unnamed"}, "row names of unnamed"),
        ("separate.RData", {"Z1": "partial"}, "partial needs a column"),
        ("separate.RData", {"Z2": "Z1"}, "in two matrices"),
        ("separate.RData", {"Z2": "Z11"}, "did you mean 'Z1'"),
        ("numbers.rds", {}, "holds no response"),
        ("make.R", {}, "as R data"),
        ("absent.rds", {}, "No such file"),
    ],
)
def test_what_cannot_be_read_is_refused(name, options, message):
    with pytest.raises(DataError, match=message):
        Comparisons.from_r(FOLDER / name, **options)
