import pandas as pd
import pytest

from btlasso.plots.judges import plot_judges


@pytest.mark.parametrize("most", [1.02, 1.5, 2.1, 3.5, 30])
def test_the_axis_of_tie_habits_has_several_ticks_at_any_range(most):
    habit = pd.Series([1 / most, 1, most])
    bounds = {"tie_habit_lower": habit / 1.1, "tie_habit_upper": habit * 1.1}
    (ax,) = plot_judges(pd.DataFrame({"judge": [*"abc"], "tie_habit": habit} | bounds)).axes
    low, high = ax.get_xlim()
    assert sum(low <= tick <= high for tick in ax.get_xticks()) >= 3
