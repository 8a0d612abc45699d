"""The simulated league and its truth."""

import numpy as np
import pandas as pd
import pytest

import btlasso as bt
from btlasso.datasets import simulate_league


@pytest.mark.parametrize("n_teams", [2, 5, 18, 23])
def test_each_pair_meets_home_and_away_and_nobody_plays_twice_a_day(n_teams):
    data, truth = simulate_league(n_teams)
    frame = data.to_frame()
    assert len(data.items) == n_teams
    assert len(frame.drop_duplicates(["first", "second"])) == len(data) == n_teams * (n_teams - 1)
    assert not frame.melt("time", ["first", "second"]).duplicated(["time", "value"]).any()
    assert truth.query("term == 'Ability'")["item"].tolist() == list(data.items)


def test_the_seed_decides_the_season():
    one, again, other = (simulate_league(seed=seed)[0].to_frame() for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(one, again)
    assert not one.equals(other)
    assert one["BallPossession_first"].corr(one["CompletionRate_first"]) > 0.2


def test_groups_count_from_the_highest_effect_and_zero_is_none():
    terms = simulate_league()[1].groupby("term")
    assert set(terms.get_group("Offside")["group"]) == {0}
    assert set(terms.get_group("Home")["group"]) == {1}
    assert terms.get_group("ShotsonGoal")["group"].value_counts().to_dict() == {0: 12, 1: 6}
    assert terms.get_group("Ability").sort_values("estimate")["group"].tolist() == [
        *range(18, 0, -1)
    ]


def test_a_long_league_gives_back_the_truth():
    data, truth = simulate_league(6, n_rounds=400)
    effects = bt.ItemEffect(*data.covariates, center="item", fuse=False, select=False)
    model = bt.Model(bt.Order(per_item=True, fuse=False, name="Home"), bt.Abilities(), effects)
    both = model.fit(data).tidy().merge(truth, on=["term", "item"], suffixes=["", "_true"])
    assert len(both) == len(truth)
    assert (np.abs(both["estimate"] - both["estimate_true"]) < 4 * both["std_error"]).all()
    np.testing.assert_allclose(
        both["per_unit"] * both["estimate_true"], both["per_unit_true"] * both["estimate"]
    )


def test_cross_validation_finds_most_true_groups():
    data, truth = simulate_league()
    effects = bt.ItemEffect(*data.covariates, center="item")
    model = bt.Model(bt.Order(per_item=True, name="Home"), bt.Abilities(), effects)
    found = model.cv(data, seed=0, n_jobs=1).best.tidy()
    both = found.merge(truth, on=["term", "item"]).set_index("term")
    exact = [
        (both.loc[name, "group_x"] == both.loc[name, "group_y"]).all() for name in data.covariates
    ]
    assert sum(exact) > len(exact) / 2
