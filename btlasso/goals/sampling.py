"""The calls to nutpie and ArviZ, which come with the extra ``bayes``."""

import sys
import warnings
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats
from ..errors import ModelError
from .coordinates import Coordinates
from .density import Density
from .layout import Layout


def _optional(module: str) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # ArviZ announces its next release
            return import_module(module)
    except ModuleNotFoundError as error:
        raise ModelError(
            f'sampling needs {error.name}; install it with: pip install "btlasso[bayes]"'
        ) from error


def run_nuts(density: Density, progress: bool, **settings: Any) -> tuple[Floats, Bools]:
    """The coefficients and σs as (chain, draw, value), and which draws diverged."""
    nutpie, from_pyfunc = _optional("nutpie"), _optional("nutpie.compiled_pyfunc").from_pyfunc
    coordinates = Coordinates(density)
    start = coordinates.start

    def expand(position: Floats) -> dict[str, Floats]:
        return {"draw_values": np.concatenate(coordinates.parameters(position))}

    model = from_pyfunc(
        len(start),
        lambda: coordinates.log_density,
        lambda *seeds: expand,
        [np.dtype("float64")],
        [start.shape],
        ["draw_values"],
        make_initial_point_fn=lambda seed: np.random.default_rng(seed).normal(start, 0.2),
    )
    show = progress and (sys.stderr.isatty() or "ipykernel" in sys.modules)
    # Each gradient needs the GIL, so a second thread only slows the first. A blocking call
    # would answer Ctrl-C by returning unfinished chains.
    sampler = nutpie.sample(
        model, cores=1, blocking=False, save_warmup=False, progress_bar=show, **settings
    )
    try:
        trace = sampler.wait()
    except BaseException:
        sampler.cancel()
        raise
    return trace["posterior"]["draw_values"].values, trace["sample_stats"]["diverging"].values


def diagnose(values: Floats) -> pd.DataFrame:
    """R-hat and the effective sample sizes of each value."""
    arviz = _optional("arviz")
    draws = _optional("xarray").Dataset({"x": (("chain", "draw", "value"), values)})
    measures = {
        "r_hat": arviz.rhat(draws),
        "ess_bulk": arviz.ess(draws, method="bulk"),
        "ess_tail": arviz.ess(draws, method="tail", prob=(0.05, 0.95)),
    }
    return pd.DataFrame({name: measure["x"].values for name, measure in measures.items()})


def to_arviz(layout: Layout, values: Floats, diverged: Bools) -> Any:
    """Labelled draws: InferenceData for ArviZ 0.x, and for later releases a DataTree."""
    arviz, xarray, sample = _optional("arviz"), _optional("xarray"), ("chain", "draw")
    variables: dict[str, Any] = {
        name: ((*sample, "item"), values[..., block])
        if name in layout.team_blocks
        else (sample, values[..., block.start])
        for name, block in layout.blocks.items()
    }
    variables["Sigma"] = ((*sample, "effect"), values[..., layout.size :])
    numbers = {name: np.arange(size) for name, size in zip(sample, diverged.shape, strict=True)}
    names = {"item": list(layout.items), "effect": list(layout.team_blocks)}
    groups = {
        "posterior": xarray.Dataset(variables, numbers | names),
        "sample_stats": xarray.Dataset({"diverging": (sample, diverged)}, numbers),
    }
    if arviz.__version__.startswith("0."):
        return arviz.InferenceData(**groups)
    return xarray.DataTree.from_dict(groups)
