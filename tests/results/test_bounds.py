"""The bounds of forecasts."""

import numpy as np
import pandas as pd
import pytest

import btlasso as bt


def test_doubt_about_a_tie_habit_moves_the_thresholds_and_not_the_strengths():
    rng, n = np.random.default_rng(0), 3000
    frame = pd.DataFrame({"first": "A", "second": "B", "late": 1 * (np.arange(n) < 150)})
    frame["x"], frame["y"] = rng.integers(0, 3, n), rng.integers(0, 2, n)
    options = {"scores": ("x", "y"), "covariates": ["late"], "ordered": False}
    data = bt.Comparisons.from_matches(frame, "first", "second", **options)
    fit = bt.Model(bt.Abilities(pool=False), bt.TieEffect("late")).fit(data)
    match = {"first": ["A", "B"], "second": ["B", "A"], "late": [1, 1]}
    one_way, other_way = fit.predict(match, "outcomes", level=0.9).to_numpy().reshape(2, 3, 3)
    assert one_way == pytest.approx(other_way[::-1], abs=1e-9)
