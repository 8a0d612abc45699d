import numpy as np
import pandas as pd
import pytest

from btlasso.plots.intervals import plot_cogrouping, plot_intervals, plot_ranks
from tests.plots.looking import AWKWARD, assert_legible, panels, row_names
from tests.plots.tables import interval_table, rank_table, team_names


def bars(ax):
    return np.array([segment[:, 0] for segment in ax.collections[0].get_segments()])


@pytest.mark.parametrize("items", [AWKWARD, team_names(130)])
def test_each_row_has_its_own_name_estimate_and_interval(items):
    table = interval_table(items, ["Ability"])
    figure = plot_intervals(table)
    assert list(panels(figure)) == ["Ability", "Home"]
    ax = figure.axes[0]
    rows = table.query("term == 'Ability'").sort_values("estimate", ascending=False)
    assert row_names(ax) == list(rows["item"])
    np.testing.assert_array_equal(ax.lines[-1].get_xdata(), rows["estimate"])
    np.testing.assert_array_equal(bars(ax), rows[["lower", "upper"]])
    assert_legible(figure, ax.get_yticklabels())


def test_estimates_without_intervals_on_a_shared_range():
    table = interval_table(team_names(5)).drop(columns=["lower", "upper"])
    figure = plot_intervals(table, share_y=True)
    assert not any(ax.collections for ax in figure.axes)
    (low, high), *others = {ax.get_xlim() for ax in figure.axes}
    assert not others
    assert table.query("term != 'Threshold'")["estimate"].between(low, high).all()


def test_a_crowd_is_cut_to_its_extremes_and_says_so():
    ax = plot_intervals(interval_table(team_names(633)), terms="Ability").axes[0]
    assert len(row_names(ax)) == 50
    assert ax.texts[0].get_text() == "The 25 highest and lowest of 633"


def test_estimates_of_groups_that_never_met_are_not_mixed():
    rows = {"item": [*"abxy"], "estimate": [1, -1, 2, -2], "component": [1, 1, 2, 2]}
    table = pd.DataFrame(rows).assign(term="Ability")
    assert row_names(plot_intervals(table).axes[0]) == [*"abxy"]
    crowd = pd.DataFrame({"term": "Ability", "item": team_names(200), "estimate": 0.0})
    ax = plot_intervals(pd.concat([table, crowd.assign(component=1)])).axes[0]
    assert (row_names(ax)[0], row_names(ax)[-1]) == ("a", "b")
    assert ax.texts[0].get_text() == "The 25 highest and lowest of 202 in component 1"


def test_cogrouping_shows_the_shares_on_a_fixed_scale():
    shares = np.random.default_rng(0).uniform(0.2, 0.6, (6, 6))
    figure = plot_cogrouping(pd.DataFrame(shares, AWKWARD, AWKWARD), "$Shots_$")
    ax = figure.axes[0]
    np.testing.assert_array_equal(ax.images[0].get_array(), shares)
    assert ax.images[0].get_clim() == (0, 1)
    assert row_names(ax) == AWKWARD
    assert_legible(figure, [ax.title, *ax.get_xticklabels(), *ax.get_yticklabels()])


def test_groups_that_never_met_are_ranked_apart():
    small = rank_table(["x", "y"]).assign(component=1)
    large = rank_table(["a", "b", "c"]).assign(component=2)
    ax = plot_ranks(pd.concat([small, large])).axes[0]
    assert row_names(ax) == ["Component 2", "c", "b", "a", "Component 1", "y", "x"]
    assert ax.lines[0].get_xydata().tolist() == [[1, 1], [2, 2], [3, 3], [1, 5], [2, 6]]


def test_a_long_ranking_shows_its_top():
    ax = plot_ranks(rank_table(team_names(633))).axes[0]
    assert row_names(ax) == team_names(633)[:-51:-1]
    assert ax.texts[0].get_text() == "Showing 50 of 633 items."


@pytest.mark.filterwarnings("error")
def test_a_name_in_another_script_falls_back_on_a_font_that_has_it(monkeypatch):
    # STIX comes with matplotlib, and has this one letter that DejaVu lacks.
    monkeypatch.setattr("btlasso.plots.style._WIDER_FONTS", ("Absent Sans", "STIXGeneral"))
    figure = plot_intervals(interval_table(["\N{HIRAGANA LETTER NO}", "B"]))
    assert_legible(figure, figure.axes[0].get_yticklabels())
