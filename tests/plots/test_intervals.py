import numpy as np
import pandas as pd
import pytest

from btlasso.plots.heatmaps import plot_cogrouping
from btlasso.plots.intervals import plot_intervals, plot_ranks
from tests.plots.looking import AWKWARD, assert_legible, panels, row_names
from tests.plots.tables import interval_table, rank_table, team_names


def dots(ax):
    """The points of all dots, from the top down."""
    points = np.concatenate([line.get_xydata() for line in ax.lines if line.get_marker() == "o"])
    return points[np.argsort(points[:, 1])]


def bars(ax):
    """The bounds of all intervals, from the top down."""
    broken = [line for line in ax.lines if np.isnan(line.get_xdata()[2::3]).any()]
    lines = [line.get_xydata() for line in broken if line.get_marker() != "o"]
    points = np.concatenate([np.empty((0, 2)), *lines]).reshape(-1, 3, 2)
    return points[np.argsort(points[:, 0, 1]), :2, 0]


def estimates(table, term, items):
    return table[table["term"] == term].set_index("item").loc[items, "estimate"].tolist()


@pytest.mark.parametrize("items", [AWKWARD, team_names(130)])
def test_each_row_has_its_own_name_estimate_and_interval(items):
    table = interval_table(items, ["Ability"])
    figure = plot_intervals(table)
    assert list(panels(figure)) == ["Global effects", "Ability"]
    ax = panels(figure)["Ability"]
    rows = table.query("term == 'Ability'").sort_values("estimate", ascending=False)
    assert row_names(ax) == list(rows["item"])
    np.testing.assert_array_equal(dots(ax)[:, 0], rows["estimate"])
    np.testing.assert_array_equal(bars(ax), rows[["lower", "upper"]])
    assert_legible(figure, ax.get_yticklabels())


def test_global_effects_share_one_forest_plot():
    rows = [
        ("Home", "", 0.3, 0.1, 0.5),
        *[("$Fused_$", item, -0.002, -0.004, 0.001) for item in "ab"],
        ("Money", "", 2e-9, 1e-9, 3e-9),
        ("French", "Paris", 1.0, np.nan, np.nan),
        *[("Bounds differ", item, 0.0, -width, width) for item, width in [("a", 1), ("b", 2)]],
    ]
    table = pd.DataFrame(rows, columns=["term", "item", "estimate", "lower", "upper"])
    figure = plot_intervals(table)
    assert list(panels(figure)) == ["Global effects", "Bounds differ"]
    ax = figure.axes[0]
    assert row_names(ax) == ["Home", "$Fused_$", "Money", "French: Paris"]
    assert dots(ax)[:, 0].tolist() == [0.3, -0.002, 2e-9, 1.0]
    numbers = [
        "0.30  (0.10 to 0.50)",
        "−0.0020  (−0.0040 to 0.0010)",
        "2.0e−09  (1.0e−09 to 3.0e−09)",
        "1.00",
    ]
    assert [text.get_text() for text in ax.texts] == numbers
    assert_legible(figure, [*ax.texts, *ax.get_yticklabels()])


@pytest.mark.parametrize("order", [None, ["Team 003", "Elsewhere", "Team 001"]])
def test_panels_keep_one_order_of_items(order):
    terms = [f"Term {number}" for number in range(7)]
    table = interval_table(team_names(6), terms).sample(frac=1, random_state=0)
    figure = plot_intervals(table, terms=terms, order=order)
    ranked = table.query("term == 'Term 0'").sort_values("estimate", ascending=False)["item"]
    items = [*dict.fromkeys([*(["Team 003", "Team 001"] if order else []), *ranked])]
    assert [row_names(ax) for ax in figure.axes if row_names(ax)] == [items, items]
    for term, ax in panels(figure).items():
        assert dots(ax)[:, 0].tolist() == estimates(table, term, items)
    assert_legible(figure, [ax.title for ax in figure.axes])


def test_the_next_panel_orders_items_that_the_first_has_fused():
    terms = ["Home"] * 3 + ["Ability"] * 3
    table = pd.DataFrame({"term": terms, "item": [*"abcabc"], "estimate": [0, 0, 1, -1, 3, -2]})
    assert row_names(plot_intervals(table).axes[0]) == [*"cba"]


def test_an_item_that_a_term_lacks_leaves_its_row_empty():
    table = interval_table([*"abcd"]).query("term != 'Ability' or item != 'a'")
    ability, distance = plot_intervals(table, terms=["Ability", "Distance"]).axes
    assert row_names(ability)[-1] == "a"
    assert np.isnan(dots(ability)[-1, 0])
    assert dots(distance)[:, 0].tolist() == estimates(table, "Distance", row_names(ability))


def test_judges_have_their_own_order_even_if_they_are_numbered_like_the_items():
    judges = interval_table([*map(str, range(30))], ["Bias"]).query("term == 'Bias'")
    table = pd.concat([judges, interval_table([*"012"], ["Ability"])])
    found = panels(plot_intervals(table, order=[*"120"]))
    assert row_names(found["Ability"]) == [*"120"]
    assert row_names(found["Bias"]) == list(judges.sort_values("estimate")["item"])[::-1]


def test_estimates_without_intervals_on_a_shared_range():
    table = interval_table(team_names(5)).drop(columns=["lower", "upper"])
    figure = plot_intervals(table, share_y=True)
    assert not any(len(bars(ax)) for ax in figure.axes)
    (low, high), *others = {ax.get_xlim() for ax in figure.axes}
    assert not others
    assert table.query("term != 'Threshold'")["estimate"].between(low, high).all()


@pytest.mark.parametrize("count", [151, 5000])
def test_a_crowd_is_drawn_whole_and_its_extremes_are_named(count):
    table = interval_table(team_names(count), ["Ability"])
    figure = plot_intervals(table, terms="Ability")
    ax = figure.axes[0]
    rows = table.query("term == 'Ability'").sort_values("estimate", ascending=False)
    items = list(rows["item"])
    assert row_names(ax) == [*items[:25], f"{count - 50:,} more", *items[-25:]]
    np.testing.assert_array_equal(dots(ax)[:, 0], rows["estimate"])
    np.testing.assert_array_equal(bars(ax), rows[["lower", "upper"]])
    named = np.delete(ax.get_yticks(), 25)
    np.testing.assert_array_equal(dots(ax)[np.r_[:25, -25:0], 1], named)
    assert figure.texts[0].get_text().startswith(f"All {count:,} are drawn")
    assert_legible(figure, [*ax.get_yticklabels(), *figure.texts])


def test_estimates_of_groups_that_never_met_are_not_mixed():
    rows = {"item": [*"abxy"], "estimate": [1, -1, 2, -2], "component": [1, 1, 2, 2]}
    table = pd.DataFrame(rows).assign(term="Ability")
    assert row_names(plot_intervals(table).axes[0]) == [*"abxy"]
    home = table.assign(term="Home", component=1)
    assert row_names(plot_intervals(pd.concat([home, table])).axes[0]) == [*"abxy"]
    crowd = pd.DataFrame({"term": "Ability", "item": team_names(200), "estimate": 0.0})
    names = row_names(plot_intervals(pd.concat([table, crowd.assign(component=1)])).axes[0])
    # Among too many to name, the named ends are those of the largest group.
    assert [names[0], names[-1]] == [*"ab"] and "x" not in names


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
    assert row_names(ax) == [*"cbayx"]
    assert dots(ax)[:, 0].tolist() == [1, 2, 3, 1, 2]
    assert [segment[0, 1] for segment in ax.collections[1].get_segments()] == [2.5]
    assert "never met" in ax.texts[0].get_text()


def test_a_long_ranking_is_drawn_whole():
    table = rank_table(team_names(633))
    ax = plot_ranks(table).axes[0]
    assert row_names(ax)[:26] == [*team_names(633)[:-26:-1], "583 more"]
    np.testing.assert_array_equal(bars(ax), table[["lower", "upper"]][::-1])


def test_a_ranking_is_drawn_with_the_bounds_of_its_ranks_not_of_its_strengths():
    table = pd.DataFrame({"item": [*"ab"], "rank": [1, 2], "lower": -0.5, "upper": 0.5})
    ax = plot_ranks(table.assign(rank_lower=1, rank_upper=2)).axes[0]
    assert bars(ax).tolist() == [[1, 2], [1, 2]]


@pytest.mark.filterwarnings("error")
def test_a_name_in_another_script_falls_back_on_a_font_that_has_it(monkeypatch):
    # STIX comes with matplotlib, and has this one letter that DejaVu lacks.
    monkeypatch.setattr("btlasso.plots.style._EAST_ASIAN_FONTS", ("Absent Sans", "STIXGeneral"))
    figure = plot_intervals(interval_table(["\N{HIRAGANA LETTER NO}", "B"]))
    assert_legible(figure, panels(figure)["Ability"].get_yticklabels())
