"""The figure of the judges' habits."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from . import style
from .rows import Rows, strips_of_panels

# Each column's title, the label of its axis, and where the lines of reference lie.
_PANELS = {
    "side_bias": ("Side bias", "Towards the first side", (0,)),
    "tie_habit": ("Tie habit", "Times the typical judge's", (1,)),
    "weight": ("Weight", "0 is random, 1 typical", (0, 1)),
}
_FLAGGED = style.PALETTE[1]


def plot_judges(table: pd.DataFrame) -> Figure:
    """Draw a panel for each habit in the table of `Fit.judges`, with the flagged judges marked."""
    names, rows = [name for name in _PANELS if name in table], Rows(pd.Index(table["judge"]))
    is_flagged = (table.get("flag", pd.Series("", table.index)) != "").to_numpy()
    remarks = ["Orange diamonds: answers at random or in reverse."] if is_flagged.any() else []
    titles = [_PANELS[name][0] for name in names]
    figure = strips_of_panels([(rows, titles)], "Judges", remarks=remarks)
    for ax, name in zip(figure.axes, names, strict=True):
        _, label, references = _PANELS[name]
        # Over a narrow range, a logarithmic axis would have no tick but 1.
        if name == "tie_habit" and (ratio := table[name].max() / table[name].min()) > 4:
            ax.set_xscale("log")
            ax.xaxis.set_major_locator(LogLocator(subs=(1,) if ratio > 100 else (1, 2, 5)))
            ax.xaxis.set_major_formatter("{x:g}")
            ax.xaxis.set_minor_locator(NullLocator())
        values = table.rename(columns={f"{name}_lower": "lower", f"{name}_upper": "upper"})
        rows.draw(ax, values, name, names=name == names[0])
        marked = table[name][is_flagged], rows.y[is_flagged], (18 * rows.named + 3)[is_flagged]
        ax.scatter(*marked, color=_FLAGGED, marker="D", lw=0, zorder=3)
        for x in references:
            ax.axvline(x, color=style.MUTED, linewidth=0.6, zorder=1)
        ax.set_xlabel(label)
    return figure
