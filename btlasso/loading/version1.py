"""The migration from format 1, in which a file was the fields of that release's classes."""

import json
import re
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..arrays import Floats, Ints
from ..data import Schema
from ..data.covariates import Source
from ..data.layouts.sides import Pairing
from ..design import terms
from ..design.encoding import Block, Encoding
from ..design.goal_terms import HOME, MEAN, Parameter, TeamEffect
from ..design.scaling import Scaling
from ..design.spec import Spec
from ..errors import Message, Option
from ..evaluation import OddsFit, Scoreboard, StackFit
from ..evaluation.forecasters import WithDraws
from ..evaluation.pooling import Pool
from ..fitting.estimate import Estimate, Evidence, FitInfo, Lazy
from ..inference.gaussian import FromCovariance, Gaussian, square_root
from ..inference.spreads import Spreads
from ..results.bootstrap import Bootstrap
from ..results.crossval import CrossValidation
from ..results.fit import Fit
from ..results.goals import GoalFit
from ..results.path import Path
from ..results.posterior import Posterior

# The classes that still take the fields which they had.
_UNCHANGED = Source, Pairing, Schema, OddsFit, Pool, StackFit, Scoreboard
_GOAL_FAMILIES = ("poisson", "dixon_coles", "bivariate", "bivariate")
_WITH_EXTRA_DRAWS = 3
_GOAL_TITLE = re.compile(
    r".*?(?: on (?P<proxy>.*))?, (?P<prior>hierarchical|maximum likelihood)"
    r"(?:, half-life (?P<half_life>.*))?",
    re.DOTALL,
)
_SINGLE_TERMS: dict[str, terms.Term] = {
    "Mean": MEAN,
    "Home": HOME,
    "Shared": Parameter("Shared", (2,), 0.0, 10.0, -2.0),
    "Dependence": Parameter("Dependence", (2,), 0.0, 0.25, 0.0),
    "Inflation": Parameter("Inflation", (3,), -4.0, 1.5, -4.0),
    "DrawGoals": Parameter("DrawGoals", (4,), 0.0, 1.0, 0.0),
}
_ABOUT_OWN_MEANS = Message(
    "As when this fit was saved, its ranking takes each item at its own mean of every "
    "covariate. To hold them equal for all items, pass ",
    Option("at", "equal"),
    ".",
)


@dataclass(frozen=True, eq=False)
class FromVariances:
    """A covariance of which only the diagonal is known, as format 1 kept no more of some fits."""

    variances: Floats

    def entries(self, rows: Ints, columns: Ints) -> Floats:
        """The covariance of pairs of variables, which broadcast."""
        return np.where(rows == columns, self.variances[rows], np.nan)

    def within_rows(self, variables: Ints, value: Floats) -> Floats:
        """As `Gaussian.of_sums`, by variable."""
        among = self.entries(variables[:, :, None], variables[:, None])
        return value @ among @ value.swapaxes(1, 2)

    def undetermined_share(self) -> Floats:
        """What was left open already has NaN for its variance."""
        return np.zeros(len(self.variances))


class _Old(SimpleNamespace):
    """An object of format 1."""

    def fields(self, *names: str, **changed: Any) -> dict[str, Any]:
        """The named fields, or else all, with some `changed`."""
        return {name: vars(self)[name] for name in names or vars(self)} | changed


def migrate(value: Any) -> Any:
    """A result, or a part of one, from its JSON."""
    if isinstance(value, list):
        return tuple(map(migrate, value))
    if not isinstance(value, dict):
        return value
    match value["type"]:
        case "float":
            return float(value["value"])
        case "dict":
            return dict(migrate(value["pairs"]))
        case "array" if isinstance(value["values"], str):
            numbers = np.frombuffer(b64decode(value["values"]), value["dtype"])
            return numbers.reshape(value["shape"]).copy()
        case "array":
            return np.array(migrate(value["values"]), value["dtype"]).reshape(value["shape"])
        case "table":
            return pd.DataFrame(dict(migrate(value["columns"])))
    fields = {name: migrate(field) for name, field in value["fields"].items()}
    return _record(value["type"], _Old(**fields))


def _record(kind: str, old: _Old) -> Any:
    """Today's record for an object whose fields are migrated. One that has none stays as it is."""
    match kind:
        case "Order":  # alone, `split` had no effect
            return terms.Order(**old.fields(split=old.split and old.per_item))
        case "Abilities":
            return terms.Abilities(old.fuse, pool=False)
        case "SubjectEffect" | "ItemEffect" | "GlobalEffect":
            return getattr(terms, kind)(*vars(old).pop("names"), **old.fields())
        case "Scaling":  # every covariate was ranked as a trait of the item
            return Scaling(**old.fields(is_trait=True))
        case "Fit":
            info = _info(old.setting)
            return Fit(info, _estimate(old.estimate, old.setting, info))
        case "Path":
            info = _info(old.setting)
            estimates = tuple(_estimate(each, old.setting, info) for each in old.estimates)
            return Path(info, estimates, Lazy.known(old.lambda_max))
        case "CrossValidation":
            return CrossValidation(old.path.info, old.path.estimates[old.chosen], **old.fields())
        case "Bootstrap":
            info = _info(old.setting)
            draws = old.fields("lambdas", "n_failed", "level", "tuned", betas=old.betas[:, :-1])
            estimate = _estimate(old.estimate, old.setting, info)
            return Bootstrap(info, estimate, **draws, widened=False)
        case "GoalFit":
            return _goal_fit(old)
        case "Posterior":
            return _posterior(old)
        case "WithDraws":
            return WithDraws(old.fit, old.drawish, old.closeness)
    unchanged = {cls.__name__: cls for cls in _UNCHANGED}
    return unchanged[kind](**old.fields()) if kind in unchanged else old


def _info(setting: _Old) -> FitInfo:
    old, spec = setting.encoding, Spec(**setting.spec.fields())
    blocks, size = [], old.blocks[-1].stop
    for block in old.blocks:
        has_centre = block.term.per_item and not block.term.sum_zero
        blocks.append(Block(**block.fields(), centre=size if has_centre else None))
        size += has_centre
    layout = old.items, old.component, old.data_levels, tuple(blocks), size + 1
    return FitInfo(
        Encoding(spec, *layout, old.schema),
        **setting.fields("n_obs", "n_subjects", "penalised", "unbounded"),
        comparisons=None,
        notes=setting.notes + (_ABOUT_OWN_MEANS,) * _credits_circumstances(spec, old.schema),
        spread_names=(),
        spreads=_spreads(np.zeros(0)),
    )


def _credits_circumstances(spec: Spec, schema: Schema) -> bool:
    """Whether a new fit might rank otherwise, by holding a covariate equal for all items."""
    return any(isinstance(term, terms.Abilities) for term in spec.terms) and any(
        schema.covariates[name].by_item is None
        for term in spec.terms
        if isinstance(term, terms.GlobalEffect | terms.ItemEffect) and term.center != "item"
        for name in term.names
    )


def _estimate(old: _Old, setting: _Old, info: FitInfo) -> Estimate:
    # The hidden coefficients are not in use, and so are zero as the anchor is.
    variable = np.minimum(np.arange(info.encoding.size), len(old.beta) - 1)
    beta, posterior = old.beta[variable], None
    if old.covariance is not None:
        posterior = Gaussian(beta, variable, _dense(old.covariance))
    return Estimate(
        **old.fields("lam", "loglik", "objective", "optimality"),
        stage="optimum" if setting.groups_of is None else "refit",
        beta=beta,
        df=Lazy.known(old.df),
        evidence=Evidence(Lazy.known(posterior), Lazy.known(None)),
    )


def _goal_fit(old: _Old) -> GoalFit:
    info, order, sign = _goal_info(old.setting, old.sigmas)
    covariance: Any
    if old.covariance is None:
        covariance = FromVariances(_with_anchor(old.errors[order] ** 2))
    else:
        matrix = old.covariance[np.ix_(order, order)] * sign * sign[:, None]
        covariance = _dense(np.pad(matrix, (0, 1)))
    beta = _with_anchor(old.beta[order] * sign)
    estimate = _goal_estimate(beta, covariance, old.loglik, averages=old.covariance is not None)
    return GoalFit(info, estimate, goal_shares=Lazy.known(old.goal_shares))


def _posterior(old: _Old) -> Posterior:
    n_spreads = len(set(old.setting.layout.terms) - _SINGLE_TERMS.keys())
    values, sigmas = np.split(old.values, [-n_spreads], axis=-1)
    info, order, sign = _goal_info(old.setting, sigmas.mean(axis=(0, 1)))
    betas = _with_anchor(values[..., order] * sign)
    draws = betas.reshape(old.diverged.size, -1)
    root = square_root((draws - draws.mean(axis=0)) / np.sqrt(len(draws)))
    covariance = FromCovariance(csr_array((len(root), len(root))), root)
    rows = np.append(order, len(order) + np.arange(n_spreads))
    return Posterior(
        info,
        _goal_estimate(draws.mean(axis=0), covariance, np.nan, averages=False),
        goal_shares=Lazy.known(old.goal_shares),
        betas=betas,
        sigmas=sigmas,
        diverged=old.diverged,
        diagnostics=old.diagnostics.iloc[rows].reset_index(drop=True),
    )


def _goal_info(setting: _Old, sigmas: Floats) -> tuple[FitInfo, Ints, Floats]:
    """Also the old place and sign of each coefficient: teams now go by connected group."""
    layout, schema = setting.layout, setting.schema
    teams = np.argsort(setting.component, kind="stable")
    blocks, order, sign = list[Block](), list[int](), list[float]()
    for name in layout.terms:
        term = _SINGLE_TERMS.get(name) or TeamEffect(name, pool=len(sigmas) > 0)
        own, start = teams.tolist() if term.per_item else [0], len(order)
        blocks.append(Block(term, None, start, start + len(own), bool(term.pool)))
        order += [start + at for at in own]
        sign += [-1.0 if name == "Defence" else 1.0] * len(own)
    spec = _goal_spec(setting, tuple(block.term for block in blocks))
    items, component = tuple(layout.items[team] for team in teams), setting.component[teams]
    info = FitInfo(
        Encoding(spec, items, component, schema.levels, tuple(blocks), len(order) + 1, schema),
        **setting.fields("n_obs", "notes"),
        n_subjects=0,
        comparisons=None,
        penalised=False,
        unbounded=(),
        spread_names=tuple(block.name for block in blocks if block.pooled),
        spreads=_spreads(sigmas),
    )
    return info, np.array(order), np.array(sign)


def _goal_spec(setting: _Old, goal_terms: tuple[terms.Term, ...]) -> Spec:
    """Format 1 kept the proxy and the half-life only in the model's title."""
    if not (title := _GOAL_TITLE.fullmatch(setting.name)):
        raise ValueError(f"no goal model is called {setting.name!r}")
    half_life: Any = title["half_life"]
    with suppress(TypeError, ValueError):  # a number, unless it is None or such as "100D"
        half_life = json.loads(half_life)
    family = setting.layout.family
    options = {"inflate_draws": family == _WITH_EXTRA_DRAWS, "proxy": title["proxy"]}
    return Spec(goal_terms, _GOAL_FAMILIES[family], half_life, **options)


def _goal_estimate(beta: Floats, covariance: Any, loglik: float, *, averages: bool) -> Estimate:
    """`averages` says whether forecasts average over the posterior."""
    posterior = Gaussian(beta, np.arange(len(beta)), covariance)
    evidence, df = Evidence(Lazy.known(posterior), Lazy.known(None)), Lazy.known(np.nan)
    predictive = Lazy.known(posterior if averages else None)
    return Estimate(0.0, "optimum", beta, loglik, np.nan, np.nan, df, evidence, predictive)


def _with_anchor(values: Floats) -> Floats:
    return np.insert(values, values.shape[-1], 0.0, axis=-1)


def _spreads(sigmas: Floats) -> Spreads:
    return Spreads(sigmas**2, *np.full((3, len(sigmas)), np.nan))


def _dense(covariance: Floats) -> FromCovariance:
    return FromCovariance(csr_array(covariance), covariance[:, :0])
