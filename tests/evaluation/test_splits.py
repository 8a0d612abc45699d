"""Which rows train and which are held out."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import btlasso as bt

from .common import league, read

FRAME = league()


def held_out(splits):
    return [split.test.rows.tolist() for split in splits]


def test_folds_hold_each_row_out_once_and_follow_their_seed():
    data = read(FRAME)
    splits = bt.Folds(4, seed=1).split(data)
    assert sorted(np.concatenate(held_out(splits))) == list(range(120))
    for train, test, _ in splits:
        assert len(test.rows) == 30
        assert sorted([*train.rows, *test.rows]) == list(range(120))
    assert held_out(splits) == held_out(bt.Folds(4, seed=1).split(data))
    assert held_out(splits) != held_out(bt.Folds(4, seed=2).split(data))


@pytest.mark.parametrize(("pause", "n_seasons"), [("45D", 1), ("300D", 2)])
def test_a_summer_ends_a_season_and_a_winter_break_does_not(pause, n_seasons):
    data = read(FRAME.assign(day=FRAME.day + pd.Timedelta(pause) * (FRAME.index // 60)))
    splits = bt.Folds(3).split(data)
    assert [len(split.train.rows) for split in splits] == [80 / n_seasons] * 3 * n_seasons
    assert len(bt.Folds(3, within=None).split(data)) == 3


def test_labels_name_the_seasons():
    folds, data = bt.Folds(2, within=(row % 3 for row in range(120))), read(FRAME)
    for train, test, _ in folds.split(data):
        assert len({row % 3 for row in [*train.rows, *test.rows]}) == 1
    assert folds.describe(data) == "2 random folds within each of 3 seasons"


def test_subjects_stay_whole():
    data = read(FRAME.assign(judge=FRAME.index % 10), subject="judge")
    for train, test, _ in bt.Folds(5).split(data):
        assert not set(train.rows % 10) & set(test.rows % 10)


def test_a_count_is_spread_over_the_folds():
    data = read(FRAME.assign(n=50), count="n")
    for train, test, _ in bt.Folds(5).split(data):
        total = sum(np.bincount(part.rows, part.counts, 120) for part in (train, test))
        assert_array_equal(total, 50)
        assert 1000 < test.of(data).count.sum() < 1400


@pytest.mark.parametrize(
    ("time", "rolling"), [("day", bt.Rolling("7D", "2020-02-10")), ("round", bt.Rolling(7, 40))]
)
def test_a_backtest_trains_on_the_whole_past_and_nothing_else(time, rolling):
    frame = FRAME.assign(round=FRAME.index).sample(frac=1, random_state=0)
    data = read(frame, time=time)
    splits = [split for split in rolling.split(data) if split.scored]
    for start, (train, test, _) in zip(range(40, 120, 7), splits, strict=True):
        assert sorted(train.of(data).index) == list(range(start))
        assert sorted(test.of(data).index) == list(range(start, min(start + 7, 120)))


def test_by_default_the_first_fifth_only_trains():
    first = next(split for split in bt.Rolling("1D").split(read(FRAME)) if split.scored)
    assert len(first.train.rows) == 24


@pytest.mark.parametrize(
    ("make", "options", "message"),
    [
        (lambda: bt.Folds(1), {}, "at least 2"),
        (lambda: bt.Folds(within="year"), {}, "within must be"),
        (lambda: bt.Folds(within=3), {}, "within must be"),
        (lambda: bt.Folds(within=[1, 2]), {}, "each of the 120 rows"),
        (lambda: bt.Rolling(), {"time": None}, "time="),
        (lambda: bt.Rolling(7), {}, "duration"),
        (lambda: bt.Rolling("weekly"), {}, "duration"),
        (lambda: bt.Rolling("7D"), {"time": "x"}, "unit of the data's time"),
        (lambda: bt.Rolling(start="01/02/2020"), {}, "such as"),
        (lambda: bt.Rolling(start="2030-01-01"), {}, "from 2020-01-01 to 2020-04-29"),
        (lambda: bt.Rolling("365D"), {}, "shorter period"),
    ],
)
def test_bad_splits_are_refused(make, options, message):
    with pytest.raises(bt.BTLassoError, match=message):
        make().split(read(FRAME, **options))


def test_tournaments_are_not_taken_for_seasons():
    cups = [league(n_teams=40, n_rounds=1, seed=year)[:60] for year in range(3)]
    frame = pd.concat(
        cup.assign(day=cup.day + pd.DateOffset(years=n)) for n, cup in enumerate(cups)
    )
    assert bt.Folds(5).describe(read(frame)) == "5 random folds"


def test_six_m_is_neither_months_nor_minutes():
    for use in (lambda data: data.weights("6m"), bt.Rolling("6m").split):
        with pytest.raises(bt.ModelError, match="90min"):
            use(read(FRAME))


def test_a_period_under_a_second_is_refused():
    with pytest.raises(bt.ModelError, match="a second or more"):
        bt.Rolling("7ms").split(read(FRAME))
