"""What the defaults decide, each rule with its reason.

The rest of the package measures the data and carries these rules out. ``benchmarks/rules.py``
switches each one off, and shows what is lost without it.
"""

from typing import Literal, NamedTuple

import numpy as np

from .arrays import Floats

# 1. Maximum likelihood, or a learnt prior?

# Once the typical item has met three quarters of the others, maximum likelihood is safe, and is
# what readers of a league or a survey expect. The prior fades out from a half on, so that no single
# row changes much.
MET_SHARE = 0.5, 0.75
# It fades towards this variance, under which a typical posterior mean is the likelihood's estimate.
NEUTRAL_VARIANCE = 4.0
# An item of which a half-life has left less than this many comparisons is all but unknown, and
# under maximum likelihood its doubt would blur the mean of all.
FADED = 0.25
# A newcomer or two may be unbounded. Any more, and too few are left to say what gaps are usual.
MOST_UNBOUNDED = 2
# One race gives a driver a finite estimate, but its interval covers only 87%. So among contests of
# more than two, maximum likelihood also waits until each item has had the second number of them.
FEWEST_CONTESTS = 1, 5


# 2. Do abilities resemble their opponents'?

# Only if the schedule mixes more slowly than random pairs do: at the first ratio of their speeds it
# starts to count as structured, and at the second it does so in full. Otherwise a season's first
# rounds would pass for a ladder.
MIXING_RATIO = 0.8, 0.4
# And only as far as results did not choose the opponents, or they would count twice. The signs of
# that are correlations, which count from the first size on, and in full from the second.
SIGN_OF_ADAPTING = 0.05, 0.3
# Chance alone gives such a sign a deviation of 1.3/√rows, and twice that is taken off.
CHANCE = 2.6
# A knockout chooses only among its entrants, who may still be alike.
KNOCKOUT_SHARE = 0.5
# A newcomer who meets items from all over a ladder is a stranger to them. That shows once its
# opponents vary so many times as much as is usual.
USUAL_SCATTER = 3.0
# So is an item whose results put it more than so many deviations from where its prior holds it.
SURPRISE = 2.25
# Hubs flatten the fit that finds the strangers, if they have over this share of all games.
FEW_GAMES = 0.01
# It is then made up to so many times, while the variance among all items grows by this factor.
MOST_PASSES, GROWTH = 4, 1.3
# A small group that hardly meets the rest would drift further off with each pass. So in measuring
# the strengths, this share of them at either end is drawn in.
TAIL = 0.05
# A stranger whose variance has grown by this factor is also tied to the mean of all. Otherwise a
# group that hangs on it would be held by nothing.
LOOSE = 1.01
# Resembling its opponents says next to nothing of a group that hardly ever meets the others. If it
# also won or lost every such meeting, the gap has this variance.
BRIDGE_VARIANCE = 9.0

Source = Literal["given", "time", "order", "assumed"]


class Schedule(NamedTuple):
    """The decisions of parts 1 and 2, as a fit prints and saves them."""

    completeness: float  # 1 where most pairs have met
    structure: float  # 0 where pairs could be random, and 1 in divisions, regions or a ladder
    adaptivity: float  # 0 if the schedule owes nothing to these results, and 1 if they chose it
    source: Source  # of `adaptivity`
    breadth: float = 1.0  # the variance among all items, over that of one around its opponents

    @property
    def rho(self) -> float:
        """How far an ability is expected to follow its opponents'."""
        return self.structure * (1 - self.adaptivity)

    @property
    def least_variance(self) -> float:
        """Of the default prior, which gives way to maximum likelihood."""
        return NEUTRAL_VARIANCE * self.completeness**3


def completeness(met_share: float, fewest_comparisons: float) -> float:
    """From the share of the others that the typical item has met."""
    return round(min(_between(met_share, MET_SHARE), fewest_comparisons / FADED), 8)


def enough_contests(fewest: float) -> float:
    """What remains of that, given the fewest contests of any item."""
    return _between(fewest, FEWEST_CONTESTS)


def structure(mixing_ratio: float) -> float:
    """From how fast the schedule mixes, against random pairs."""
    return round(_between(mixing_ratio, MIXING_RATIO), 2)


def adaptivity(matching: float, elimination: float, n_comparisons: float) -> float:
    """From the signs that equal records meet, and that winners play again sooner."""
    sign = max(matching, KNOCKOUT_SHARE * elimination) - CHANCE / n_comparisons**0.5
    return round(_between(sign, SIGN_OF_ADAPTING), 2)


def room_for_strangers(
    among: Floats, force: Floats, information: Floats, n_opponents: Floats, overall: float
) -> Floats:
    """What adds to each item's variance, from that `among` its opponents and its results' `force`.

    The fit that measured them held the strangers too close, so an excess counts threefold. Each of
    up to four opponents allows half of the `overall` variance, or one win could top a ranking.
    """
    # Their mean is in doubt too, and one more opponent could have come from anywhere.
    scatter = (among + overall / n_opponents) * (1 + 1 / n_opponents)
    scatter -= USUAL_SCATTER * np.median(scatter)
    scatter = np.maximum(scatter, scatter_of_hubs(among, n_opponents, overall))
    excess = np.maximum(scatter, (force**2 / information - SURPRISE**2) / information)
    return np.clip(3 * excess, 0, overall * np.minimum(n_opponents, 4) / 2)


def variance_among_all(growth: Floats, overall: float, breadth: float) -> Floats:
    """Of that tie. As far as its variance has grown, a stranger is one of all items.

    The longer a ladder is, as `Schedule.breadth` measures, the less its middle says.
    """
    return breadth / 2 * overall / (1 - 1 / growth)


def scatter_of_hubs(among: Floats, n_opponents: Floats, overall: float) -> Floats:
    """Positive for items that meet opponents from all over, and not just a few from afar."""
    scatter = among * (1 + 1 / n_opponents)
    return scatter - USUAL_SCATTER * np.median(scatter) - overall / 4


def _between(value: float, ends: tuple[float, float]) -> float:
    return float(min(max((value - ends[0]) / (ends[1] - ends[0]), 0), 1))


# 3. Estimates that the data does not bound

# A row is decided without a doubt if its η moves this far when the small ridge shrinks by a factor
# e. Such rows move by about 1, and others by under 0.01.
SEPARATED = 0.5
# An unbounded item is tied to the opponents within this of its nearest one. Otherwise its wins over
# weak items would pull it down.
CLOSE = 0.25
# Any other unbounded coefficient gets this variance.
UNBOUNDED_VARIANCE = 4.0


def share_of_ridge(n_items: int) -> float:
    """The small ridge adds up over the abilities, and in full it would flatten a long ladder."""
    return min(max((100 / n_items) ** 2, 0.01), 1)


# 4. Time

# Items that first appear once the others have had so many comparisons each, as promoted teams do,
# get a mean of their own if there are at least two. Without it, a new team would be flattered.
HEAD_START, FEWEST_ENTRANTS = 10, 2
# The gap between that mean and the others' has this variance. Data soon outweighs it.
ENTRY_VARIANCE = 1.0
# How a proxy for goals is counted can change, so under drift it is converted at the rate of each
# team's last matches.
RECENT_MATCHES = 30


# 5. The pilot of the adaptive weights, and the grid

# A spread of at least this variance keeps the pilot's differences from being all rounding error.
LEAST_PILOT_VARIANCE = 0.003
# A normal prior would flatten a lone outlier. So up to three coefficients whose score passes
# Bonferroni's test at this level get this variance of their own.
MOST_OUTLIERS, OUTLIER_LEVEL, OUTLIER_VARIANCE = 3, 0.05, 4.0
# The grid reaches down to where every term has fanned out, which is at about this share of the λ
# at which it begins to part.
FANNED_OUT = 0.1
# Most of a path's time goes to the lower half of the grid. A bootstrap draw leaves that out if the
# score halfway is already so many standard errors above the best.
CLEARLY_WORSE = 1.0


# 6. Pruning

# The chance of keeping any false split, in the whole model.
FALSE_SPLIT = 0.05
# A path picks the shape of a split too. Those of a large set amount to about this many tries.
MOST_SHAPES = 8
# Pieces merge whole, which can carry an item across a border. So items then move to the group that
# suits them, in up to so many rounds.
MOST_REASSIGNMENTS = 3
# The folds can choose a λ before an effect appears. A term's test with a smaller p-value than this
# puts it back.
BEYOND_DOUBT = 0.001


# 7. Errors

# Pairs' own effects are looked for once a typical pair has met so often. With fewer comparisons
# they add next to nothing to any error.
MANY_COMPARISONS = 5
# They count if a test at this level shows them.
PAIR_EFFECT_LEVEL = 0.05
# Where a few large pairs decide the estimates that test is weak, so they also count if they add
# this share to a typical variance, and there are so many pairs beyond those that the fit takes up.
LARGE_SHARE, ENOUGH_PAIRS = 0.5, 15
# Over thousands of pairs the test also finds the slight error of its own approximations. Effects
# that add less than this share would change no interval, and cost a whole covariance.
SMALL_SHARE = 0.05


# 8. Judges

# A judge whose answers set it apart from the typical ones has a weight of this variance around 0.
APART_VARIANCE = 1.0
# That takes so much information on its weight, as from a dozen votes. Judges with less could only
# show a mixture by the shape of their noise, so they all count as typical.
TELLING = 3.0
# Beside a penalty or a prior, habits that are not pooled have a weak one too. Without it a weight
# could grow as the abilities shrink, and pruning could not tell those who never tie from the rest.
HABIT_VARIANCE = 25.0
# Where the rows' mean weight is below this, equal weights miss the ranking and no path from the top
# would turn it round. So fused weights are then solved from below.
CANCELLED = 0.3
# A median weight above this shows that the value they are measured from says next to nothing.
OUT_OF_SCALE = 8.0


def judge_flags(weight: Floats, upper: Floats) -> list[str]:
    """Flag who is nearer to random answers than to typical ones, and clearly below the typical."""
    is_flagged = (weight < 0.5) & (upper < 1)
    return np.where(is_flagged, np.where(weight < -0.5, "reversed", "random"), "").tolist()
