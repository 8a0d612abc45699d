"""The scoreboard's file, report and figures."""

import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import btlasso as bt

from ..plots.looking import AWKWARD, assert_legible, panels, row_names
from .common import Constant, league, read


@pytest.fixture(scope="module")
def board():
    models = {name: Constant(0.4 + k / 50, 0.3, 0.3 - k / 50) for k, name in enumerate(AWKWARD)}
    return bt.compare(models | {"$Book$": bt.Odds()}, read(league(n_rounds=10)))


def test_a_saved_scoreboard_keeps_its_tables_and_no_matches(board, tmp_path):
    board.save(tmp_path / "board.json")
    loaded = bt.load(tmp_path / "board.json")
    assert_frame_equal(loaded.tidy(), board.tidy(), check_exact=True)
    assert_frame_equal(loaded.differences("rps"), board.differences("rps"), check_exact=True)
    for table in ("calibration", "edges"):
        assert_frame_equal(getattr(loaded, table), getattr(board, table), check_exact=True)
    assert loaded.summary() == board.summary()
    assert "T00" not in (tmp_path / "board.json").read_text(encoding="utf-8")
    with pytest.raises(bt.ModelError, match="holds no matches"):
        loaded.forecasts()


def test_the_forecasts_name_their_fixtures(board):
    table, frame = board.forecasts(), league(n_rounds=10)
    expected = frame.loc[table.index, ["home", "away", "day"]]
    assert (table[["first", "second", "time"]].to_numpy() == expected.to_numpy()).all()


def test_the_report_has_both_figures_and_keeps_names_as_text(board, tmp_path):
    board.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("data:image/png") == 2
    assert "100% &lt;b&gt;" in page
    assert "100% <b>" not in page


def test_the_calibration_figure_draws_each_model_under_its_own_name(board):
    figure = board.plot_calibration()
    names = figure.legends[0].get_texts()
    assert [name.get_text() for name in names] == [*AWKWARD, "$Book$"]
    assert_legible(figure, names)
    bins = board.calibration.query("model == '$Book$' and outcome == 'draw'")
    assert_allclose(panels(figure)["Draws"].lines[-1].get_xydata(), bins[["forecast", "observed"]])
    assert bins["n"].tolist() == [75] * 4


def test_the_box_plots_show_every_model_but_the_baseline(board):
    figure = board.plot_edges()
    ax = panels(figure)["All matches"]
    assert row_names(ax) == AWKWARD
    assert_legible(figure, [*ax.get_yticklabels(), *figure.texts])
    spans = [box.get_path().get_extents().intervalx for box in ax.patches]
    assert_allclose(spans, board.edges.query("outcome == 'all'")[["q1", "q3"]])


def test_one_model_has_no_box_plots():
    alone = bt.compare({"Book": bt.Odds()}, read(league()))
    assert [section.title for section in alone.sections()] == ["Findings", "Calibration"]
    with pytest.raises(bt.ModelError, match="only one model"):
        alone.plot_edges()
