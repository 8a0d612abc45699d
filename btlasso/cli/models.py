"""From flags to models, with defaults that fit the data."""

from typing import Any

import numpy as np

import btlasso as bt

from ..data.covariates import Covariate, check_covariates
from ..design.scale_terms import has_middle_levels
from ..design.terms import Term
from ..errors import Message, Option
from .covariates import HABITS
from .flags import Flags, UsageError
from .parser.models import GOAL_MODELS, POOLING

_TERM_OPTIONS = ("order_name", "split", "abilities", "center", "fuse", "select", "on", "through")
_MODEL_OPTIONS = (
    *("link", "adaptive", "balance", "scale", "norm", "ridge", "pilot_ridge", "solver"),
    "pair_effects",
)
_GOAL_OPTIONS = ("prior", "shared_rate", "inflate_draws", "proxy")
_SCALES = {"tie_effect": bt.TieEffect, "discrimination": bt.Discrimination}


def goal_model(flags: Flags, data: bt.Comparisons) -> bt.GoalModel:
    """The goal model that the flags describe."""
    paired = ["item_effect", "subject_effect", "indicators", *_TERM_OPTIONS, *_MODEL_OPTIONS]
    flags.refuse([*paired, *_SCALES, "judges"], "with a goal model")
    if flags.order == "item":
        raise UsageError("a goal model has one home effect for all teams; leave out --order item")
    if flags.order == "none":
        flags.refuse(["order_effect"], "with a goal model under --order none")
    options = _options(flags, "half_life", "drift", "pairing", *_GOAL_OPTIONS)
    if flags.proxy:
        options["proxy"], _ = flags.proxy
    return bt.GoalModel(GOAL_MODELS[flags.family], **options, terms=_common_effects(flags, data))


def paired_model(flags: Flags, data: bt.Comparisons, order: str) -> bt.Model:
    """The Bradley-Terry model that the flags describe."""
    flags.refuse([*_GOAL_OPTIONS, "sample"], "without a goal model, such as --family poisson")
    usual = "free" if data.schema.has_names else "none"
    terms = [*_order(flags, order), *abilities(flags, usual), *_subject_effects(flags, data)]
    terms += [*_item_effects(flags), *_common_effects(flags, data), *_habits(flags, data, order)]
    if not terms:
        raise UsageError("the model has no terms; add --abilities free, or an effect")
    options = flags.given("family", "half_life", *_MODEL_OPTIONS)
    return bt.Model(*terms, indicators=dict(flags.indicators or ()), **options)


def abilities(flags: Flags, usual: str = "free") -> list[bt.Abilities]:
    """The term of ``--abilities`` and ``--drift``, if any."""
    kind = flags.abilities or usual
    if kind in ("none", "unpooled"):
        flags.refuse(["drift", "pairing"], f"with --abilities {kind}; leave one out")
    if kind == "none":
        return []
    return [bt.Abilities(kind == "fused", POOLING.get(kind), bool(flags.drift), flags.pairing)]


def pooled_ids(flags: Flags, data: bt.Comparisons) -> tuple[list[str], list[str]]:
    """The effect whose numbers must be ids for ``--pool`` to have a meaning, and notes on it."""
    if not flags.pool:
        return [], []
    common, habits = flags.effects("global_effect"), list(dict.fromkeys(flags.effects(*HABITS)))
    check_covariates(common + habits, data.covariates)
    ids = [name for name in habits if _may_be_ids(data.covariates[name])]
    per_item = any(term.per_item for term in _subject_effects(flags, data))
    per_item = per_item or bool(flags.item_effect) or flags.order == "item"
    if per_item or _categories(flags, data):
        return [], [Message(_not_pooled(name), ".") for name in ids]
    if len(ids) == 1:
        return ids, [f"The numbers of {ids[0]!r} are taken as ids, since --pool needs categories."]
    ids += [name for name in common if _may_be_ids(data.covariates[name])]
    raise UsageError(
        "--pool has nothing to act on; for the abilities, use --abilities pooled in its place",
        Message(". ", _not_pooled(ids[0])) if ids else "",
    )


def _may_be_ids(covariate: Covariate) -> bool:
    numbers = np.unique(covariate.first[~np.isnan(covariate.first)])
    return covariate.labels is None and len(numbers) > 2 and not (numbers % 1).any()


def _not_pooled(name: str) -> Message:
    advice = Option("categorical", [name])
    return Message(f"{name!r} is taken as a number, and not pooled; if it holds ids, add ", advice)


def _order(flags: Flags, order: str) -> list[Term]:
    if order != "item":
        flags.refuse(["split"], "without --order item")
        by_value = flags.global_effect or flags.tie_effect or flags.discrimination
        if not (flags.item_effect or flags.subject_effect or (flags.fuse and by_value)):
            flags.refuse(["fuse"], "without --item-effect, --subject-effect or --order item")
    if order == "none":
        flags.refuse(["order_name"], "without an order term; add --order global")
        return []
    options = flags.given(*["split", "fuse", "pool"] if order == "item" else [])
    return [bt.Order(order == "item", name=flags.order_name or bt.Order().name, **options)]


def _item_effects(flags: Flags) -> list[Term]:
    if names := flags.effects("item_effect"):
        return [bt.ItemEffect(*names, **_options(flags, "fuse", "select", "center", "pool"))]
    flags.refuse(["center"], "without --item-effect")
    if not flags.global_effect:
        flags.refuse(["select"], "without --item-effect or --global-effect")
    return []


def _subject_effects(flags: Flags, data: bt.Comparisons) -> list[bt.SubjectEffect]:
    terms = []
    for name in flags.effects("subject_effect"):
        options = flags.given("fuse", "pool")
        if words := _on(flags, name):
            options = {"on": [i for w in words for i in ([w] if w in data.items else w.split(","))]}
        elif flags.through:
            options = {"through": flags.through[0]}
        terms.append(bt.SubjectEffect(name, **options))
    if not terms:
        flags.refuse(["on"], "without --subject-effect")
    if not any(term.through for term in terms):
        flags.refuse(["through"], "without a --subject-effect that --on leaves to it")
    return terms


def _on(flags: Flags, name: str) -> list[str]:
    """The words of ``--on`` for one subject effect: ``NAME=ITEM``, and any plain ``ITEM``."""
    words = []
    for word in flags.entries("on"):
        effect, _, item = word.partition("=")
        if not item or effect not in flags.effects("subject_effect"):
            words.append(word)
        elif effect == name:
            words.append(item)
    return words


def _categories(flags: Flags, data: bt.Comparisons) -> list[str]:
    """The effects for all items that ``--pool`` or ``--fuse`` acts on."""
    names = flags.effects("global_effect", *HABITS) if flags.pool or flags.fuse else []
    marked = dict(flags.indicators or ())
    return [name for name in names if data.covariates[name].labels and name not in marked]


def _common_effects(flags: Flags, data: bt.Comparisons) -> list[bt.GlobalEffect | bt.OrderEffect]:
    categories, terms = _categories(flags, data), list[bt.GlobalEffect | bt.OrderEffect]()
    for name in flags.effects("global_effect"):
        by_value = flags.given("pool", "fuse") if name in categories else {}
        terms.append(bt.GlobalEffect(name, **flags.given("select"), **by_value))
    for name in flags.effects("order_effect"):
        terms.append(bt.OrderEffect(name, pool=bool(flags.pool) and name in categories))
    return terms


def _habits(flags: Flags, data: bt.Comparisons, order: str) -> list[Term]:
    """The terms that scale the comparisons, and those that ``--judges`` stands for."""
    categories, terms = _categories(flags, data), list[Term]()
    is_by_item = flags.item_effect or flags.subject_effect or order == "item"
    if flags.fuse and not (categories or is_by_item):
        categories = flags.effects(*HABITS)  # nothing else could be meant, so numbers are refused
    for option, kind in _SCALES.items():
        for name in flags.effects(option):
            terms.append(kind(name, **(flags.given("pool", "fuse") if name in categories else {})))
    if judge := flags.judges:
        family = bt.Model(bt.Abilities(), **flags.given("family")).spec.family_for(len(data.levels))
        if order != "none" and judge not in flags.effects("order_effect"):
            terms.append(bt.OrderEffect(judge, pool=True))
        if has_middle_levels(data, family) and judge not in flags.effects("tie_effect"):
            terms.append(bt.TieEffect(judge, pool=True))
        if judge not in flags.effects("discrimination"):
            terms.append(bt.Discrimination(judge, pool=True))
    return terms


def _options(flags: Flags, *options: str) -> dict[str, Any]:
    """The options that the user set, with the word none as None."""
    values = flags.given(*options)
    return {option: None if value == "none" else value for option, value in values.items()}
