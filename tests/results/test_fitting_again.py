"""What results hand over to be fitted again: refits and bootstrap draws."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import btlasso as bt

SEASON, _ = bt.datasets.simulate_league()
TERMS = bt.Order(per_item=True), bt.Abilities(), bt.ItemEffect("Distance", "ShotsonGoal")


def test_a_pruned_refit_is_what_cross_validation_keeps_at_that_lambda(tmp_path):
    cv = bt.Model(*TERMS).cv(SEASON, [0.3], folds=2)
    shrunk = cv.path[0]
    before = shrunk.tidy()
    pruned = shrunk.refit(prune=True)
    assert_frame_equal(shrunk.tidy(), before)
    assert pruned.df < shrunk.refit().df
    assert_frame_equal(pruned.tidy(), cv.tidy())
    assert "pruned and refitted" in pruned.summary()
    assert pruned.refit(prune=True) is pruned
    shrunk.save(tmp_path / "fit.json")
    assert_frame_equal(bt.load(tmp_path / "fit.json").refit(SEASON, prune=True).tidy(), cv.tidy())
    assert_frame_equal(shrunk.refit().refit(prune=True).tidy(), cv.tidy(), atol=1e-5)


def test_without_groups_nothing_is_pruned():
    plain = bt.Model(bt.Abilities()).fit(SEASON)
    assert plain.refit(prune=True) is plain
    smooth = bt.Model(*TERMS, norm="l2").fit(SEASON, 1.0)
    assert_frame_equal(smooth.refit(prune=True).tidy(), smooth.refit().tidy())


def test_a_bootstrap_takes_any_whole_number_of_folds_and_no_other():
    cv = bt.Model(*TERMS).cv(SEASON, bt.Grid(12), folds=6)
    own, python, numpy = (
        cv.bootstrap(4, n_jobs=1, folds=folds).lambdas.tolist() for folds in (None, 2, np.int64(2))
    )
    assert numpy == python != own
    for wrong in (0, 2.5):
        with pytest.raises(bt.ModelError, match="folds must be a whole number"):
            cv.bootstrap(4, n_jobs=1, folds=wrong)
