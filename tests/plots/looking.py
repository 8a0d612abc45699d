"""Reading back what a drawn figure shows."""

from itertools import combinations

from matplotlib.backends.backend_agg import FigureCanvasAgg

AWKWARD = ["$a^$", "_hidden", "100% <b>", r"back\slash", "Köln", "US$ 5 to US$ 6"]


def panels(figure):
    return {ax.get_title(): ax for ax in figure.axes}


def edge_names(ax):
    """The names at the right edge, from the top down."""
    names = [text for text in ax.texts if text.get_position()[0] == 1]
    return sorted(names, key=lambda text: -text.get_position()[1])


def row_names(ax):
    return [text.get_text() for text in ax.get_yticklabels()]


def assert_legible(figure, texts):
    """Once drawn, the texts are literal, lie inside the figure and do not overlap."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    boxes = [text.get_window_extent(canvas.get_renderer()) for text in texts]
    assert boxes
    assert not any(text.get_parse_math() for text in texts)
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.get_points())
    assert not any(a.fully_overlaps(b) for a, b in combinations(boxes, 2))
