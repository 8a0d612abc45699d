"""The comparisons to make next, from a fit's strengths and their posterior."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..choices import SEED
from ..data import Comparisons, find_items, rows_to_predict
from ..design.goal_terms import Parameter
from ..errors import DataError, LimitError, ModelError, Option, check_number, counted, suggestion
from ..inference.gaussian import FromCovariance
from ..inference.selection import Beliefs, Selection, balance_sides, doubt_about_top
from ..io import Sheet
from ..io.names import clean, name_keys
from ..parallel import one_blas_thread
from .base import Estimated
from .forecasts.prediction import NewRows
from .strengths import Strengths, centred

Names: TypeAlias = str | Iterable[str]
Pairs: TypeAlias = NewRows | Iterable[tuple[str, str]]

MOST_PAIRS = 100_000
_MOST_LEVELS = 32  # of unconnected groups; the items of any smaller ones vary alone
_N_GAPS = 100


class Planning(Estimated):
    """The part of a fitted model that plans further comparisons."""

    @one_blas_thread()
    def next_pairs(
        self,
        n: int,
        top: int | None = None,
        *,
        new: Names = (),
        among: Names | None = None,
        exclude: Pairs | None = None,
    ) -> pd.DataFrame:
        """The comparisons that are expected to say most about the strengths of `ranking`.

        Pairs that join unconnected groups or new items come first. A study whose pairs are chosen
        in this way is adaptive, so fit it with ``Abilities(pairing="adaptive")``.

        Parameters
        ----------
        n : the number of pairs. None comes twice, unless there are fewer than `n` to choose from.
        top : aim at finding the best so many items, and not at the strengths of all.
        new : items that have not been compared yet.
        among : choose only among these items and the new ones, as when others have retired.
        exclude : pairs to leave out, either way round: rows as for `predict`, or pairs of names.

        Returns
        -------
        The columns first and second, in the order of choice. Each item is first as often as
        second, give or take one.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league()
        >>> fit = bt.Model(bt.Abilities()).fit(season)
        >>> "Yucca" in fit.next_pairs(5, new="Yucca").loc[0].tolist()
        True
        """
        check_number("n", n, 1, whole=True)
        if self.info.encoding.schema.lineups:
            raise ModelError(
                "the next pairs are single items, and this fit is of line-ups; to choose among "
                "matches, predict them with ",
                Option("level", 0.95),
                " and play those with the widest intervals",
            )
        if n > MOST_PAIRS:
            raise LimitError(f"a batch has at most {MOST_PAIRS:,} pairs; lower ", Option("n"))
        # Each batch of a study has its own draws, so that no item is always put first.
        rng = np.random.default_rng([SEED, self.info.n_obs])
        known = self.info.encoding.items
        names = (*known, *_unknown(known, new))
        items = np.arange(len(names))
        if among is not None:
            items = np.union1d(_find(names, _listed(among), "among"), items[len(known) :])
        if len(items) < 2:
            raise ModelError(Option("among"), " must name at least two items")
        items = rng.permutation(items)  # so that names do not decide between equals

        beliefs, group = _with_strangers(
            _beliefs(self, rng), self.info.encoding.component, len(names)
        )
        beliefs = Beliefs._make(part[items] for part in beliefs)
        weight: Floats = np.ones(len(items))
        if top is not None:
            check_number("top", top, 1, whole=True)
            if top >= len(items):
                raise ModelError(
                    f"there are only {counted(len(items), 'item')}; lower ", Option("top", top)
                )
            weight = doubt_about_top(beliefs, top)
        place = np.full(len(names), -1)
        place[items] = np.arange(len(items))
        excluded = place[_excluded(self, names, exclude)]
        information = _information(self, float(np.ptp(beliefs.mean)) + self.info.encoding.unit)
        selection = Selection(
            beliefs, weight, information, group[items], excluded[:, (excluded >= 0).all(axis=0)]
        )
        if not selection.n_partners.any():
            raise ModelError(Option("exclude"), " leaves no pair to choose; list fewer pairs there")
        pairs = items[balance_sides(selection.choose(n), rng)]
        return pd.DataFrame(np.array(names, object)[pairs], columns=["first", "second"])


def _listed(names: Names) -> list[str]:
    is_one = isinstance(names, str) or not np.iterable(names)
    return [clean(names)] if is_one else [clean(name) for name in names]


def _unknown(known: Sequence[str], new: Names) -> list[str]:
    """Each new name once. One that the fit has by now is no longer new."""
    if not (names := _listed(new)):
        return []
    if not all(names):
        raise DataError(Option("new"), " holds an empty name; leave it out")
    found = zip(name_keys(names), names, find_items(known, names, "average"), strict=True)
    return list({key: name for key, name, position in found if position < 0}.values())


def _find(known: Sequence[str], names: Sequence[str], option: str) -> Ints:
    position = find_items(known, names, "average")
    if (position < 0).any():
        name = names[int(position.argmin())]
        raise DataError(
            Option(option),
            f" names the unknown item {name!r}; {suggestion(name, known)}\n",
            "Correct the spelling, or add it with ",
            Option("new", [name]),
        )
    return position


def _excluded(fit: Estimated, names: Sequence[str], exclude: Pairs | None) -> Ints:
    """The pairs to leave out, as (side, pair)."""
    if exclude is None:
        exclude = []
    if not isinstance(exclude, Comparisons | pd.DataFrame | Mapping | Sheet):
        pairs = list(exclude) if np.iterable(exclude) else [exclude]
        if any(np.shape(pair) != (2,) for pair in pairs):
            raise DataError(Option("exclude"), " takes a table, or pairs such as [('a', 'b')]")
        if not pairs:
            return np.zeros((2, 0), int)
        exclude = pd.DataFrame(pairs, columns=["first", "second"])
    data = exclude
    if not isinstance(data, Comparisons):
        data = rows_to_predict(fit.info.encoding.schema, data, (), neutral=False, time=False)
    if data.contests is not None:
        raise DataError(
            Option("exclude"), " takes pairs and not contests; list them under first and second"
        )
    first, second, _ = data.slots.meetings()
    return _find(names, data.items, "exclude")[np.array([first, second])]


def _beliefs(fit: Estimated, rng: np.random.Generator) -> Beliefs:
    """The strengths' posterior, which under a penalty is that of the pooled model."""
    strengths, posterior = Strengths(fit.info), fit.estimate.evidence.posterior()
    mean = strengths.of(posterior.mean if posterior else fit.estimate.beta)
    if posterior and isinstance(form := posterior.covariance, FromCovariance):
        local, factor = form.of_sums(posterior.variable[strengths.column], strengths.value)
        if np.isfinite(local.diagonal()).all():
            return Beliefs(mean, local.diagonal(), factor)
    elif posterior and np.isfinite(covariance := strengths.covariance(posterior)).all():
        return Beliefs.of(mean, covariance, rng)
    # Some large fits have no errors, and files of format 1 may lack those of the strengths. An
    # item is then as well known as its number of comparisons says.
    counts = fit.info.comparisons
    if counts is None:
        counts = np.full(len(mean), 2 * fit.info.n_obs / len(mean))
    variance = 1 / (_information(fit, 1.0)(np.zeros(1)) * (counts + 1))
    return Beliefs(mean, variance, np.zeros((len(mean), 0)))


def _with_strangers(beliefs: Beliefs, component: Ints, size: int) -> tuple[Beliefs, Ints]:
    """The beliefs about `size` items, of which the last are new, and the group of each.

    A new item, or the level of an unconnected group, is as open as the strength of any one item.
    """
    mean, own = centred(beliefs.mean, component), beliefs.own
    factor = beliefs.factor
    if factor.size:
        factor = centred(factor.T, component).T
    spread = max(mean.var() + np.median(Beliefs(mean, own, factor).variance), 1e-6)
    if component.any():
        levels = component[:, None] == np.arange(min(component.max() + 1, _MOST_LEVELS))
        factor = np.hstack([factor, spread**0.5 * levels])
        own = own + spread * (component >= _MOST_LEVELS)
    n_new = size - len(mean)
    # Items that the model cannot tell apart still take turns.
    own = np.append(own + 1e-6 * spread, np.full(n_new, spread))
    group = np.append(component, component.max() + 1 + np.arange(n_new))
    return Beliefs(np.pad(mean, (0, n_new)), own, np.pad(factor, ((0, n_new), (0, 0)))), group


def _information(fit: Estimated, widest: float) -> Callable[[Floats], Floats]:
    """What one result says of a gap up to `widest`: its mean's squared slope, over its variance."""
    encoding, beta = fit.info.encoding, fit.estimate.beta
    family, gaps = encoding.family, widest * np.linspace(0, 1, _N_GAPS) ** 2
    eta = np.zeros((_N_GAPS, family.n_predictors))
    for block in encoding.blocks:
        if isinstance(block.term, Parameter):
            eta[:, block.term.predictors] += beta[block.start]
    eta[:, : family.n_rates] += np.outer(gaps, [1.0] if family.n_rates == 1 else [0.5, -0.5])
    mean, variance = family.result_moments(beta[: family.n_thresholds], eta)
    information = np.gradient(mean, gaps) ** 2 / (variance + 1e-12 * encoding.unit**2)
    if family.has_log_rates:  # the many goals of a mismatch may as well be due to pace
        information /= np.cosh(gaps / 2) ** 2
    information = np.maximum(information, 1e-9 * information[0])
    return lambda gap: np.interp(gap, gaps, information)
