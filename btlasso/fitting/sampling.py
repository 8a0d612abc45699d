"""Draws from a goal model's posterior, by nutpie and ArviZ, which come with the extra ``bayes``."""

import sys
import warnings
from dataclasses import replace
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from ..arrays import Bools, Floats
from ..errors import LimitError, Message, ModelError, Option, Phrase, counted
from ..inference.gaussian import FromCovariance, Gaussian, square_root
from .coordinates import Coordinates
from .estimate import NO_GAUSSIAN, Estimate, Evidence, FitInfo, Lazy
from .fits import Fitter
from .smooth import Bounded

FIT_INSTEAD = Phrase("fit the model instead", "leave out --sample")
MAX_SAMPLED = 6_000
_GOOD_R_HAT = 1.01


class Draws(NamedTuple):
    """The sampler's draws, as (chain, draw, ...), and the diagnostics of those that tables show."""

    betas: Floats
    sigmas: Floats
    diverged: Bools
    diagnostics: pd.DataFrame


def optional(module: str) -> Any:
    """A module of the extra ``bayes``."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # ArviZ announces its next release
            return import_module(module)
    except ModuleNotFoundError as error:
        raise ModelError(
            f'sampling needs {error.name}; in the clone of btlasso, run: pip install ".[bayes]"'
        ) from error


def draw_posterior(
    fitter: Fitter, progress: bool, **settings: Any
) -> tuple[FitInfo, Estimate, Draws]:
    """Run the sampler with nutpie's `settings`, and note any sign that it went wrong."""
    values, diverged = _run_nuts(fitter.model.base, progress, **settings)
    encoding = fitter.design.encoding
    betas, sigmas = np.split(values, [encoding.size], axis=-1)
    betas = fitter.design.shown(betas)
    diagnostics = _diagnose(np.concatenate([betas[..., : encoding.n_shown], sigmas], axis=-1))
    notes = []
    if diverged.any():
        cause = f"{counted(diverged.sum(), 'draw')} diverged, so the draws may be biased; "
        notes.append(Message(cause, "sample again with ", Option("target_accept", 0.99), "."))
    if not (r_hat := diagnostics["r_hat"].max(skipna=False)) <= _GOOD_R_HAT:
        cause, more = f"The chains disagree (R-hat {r_hat:.3f}); ", 4 * settings["draws"]
        notes.append(Message(cause, "sample again with ", Option("draws", more), "."))
    info, mode = fitter.fit(0.0)
    spreads = info.spreads._replace(variance=sigmas.mean(axis=(0, 1)) ** 2)
    info = replace(info.with_notes(notes), spreads=spreads)
    return info, _summarised(betas, mode), Draws(betas, sigmas, diverged, diagnostics)


def _summarised(betas: Floats, mode: Estimate) -> Estimate:
    """The estimate at the draws' mean, with their covariance. Its other figures are the mode's."""
    draws = betas.reshape(-1, betas.shape[-1])
    mean, size = draws.mean(axis=0), draws.shape[1]
    root = square_root((draws - mean) / np.sqrt(len(draws)))
    gaussian = Gaussian(mean, np.arange(size), FromCovariance(csr_array((size, size)), root))
    evidence = Evidence(Lazy.known(gaussian), mode.evidence.tests)
    return replace(mode, beta=mean, evidence=evidence, predictive=NO_GAUSSIAN)


def _run_nuts(base: Bounded, progress: bool, **settings: Any) -> tuple[Floats, Bools]:
    """The coefficients and σs as (chain, draw, value), and which draws diverged."""
    nutpie, from_pyfunc = optional("nutpie"), optional("nutpie.compiled_pyfunc").from_pyfunc
    if base.design.encoding.size > MAX_SAMPLED:
        raise LimitError(f"sampling takes at most {MAX_SAMPLED:,} coefficients; ", FIT_INSTEAD)
    coordinates = Coordinates(base.design, base.fit)
    start = coordinates.start

    def expand(position: Floats) -> dict[str, Floats]:
        return {"draw_values": np.concatenate(coordinates.parameters(position))}

    model = from_pyfunc(
        len(start),
        lambda: coordinates.log_density,
        lambda *seeds: expand,
        [np.dtype("float64")],
        [(len(start) + 1,)],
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


def _diagnose(values: Floats) -> pd.DataFrame:
    """R-hat and the effective sample sizes of each value."""
    arviz = optional("arviz")
    draws = optional("xarray").Dataset({"x": (("chain", "draw", "value"), values)})
    measures = {
        "r_hat": arviz.rhat(draws),
        "ess_bulk": arviz.ess(draws, method="bulk"),
        "ess_tail": arviz.ess(draws, method="tail", prob=(0.05, 0.95)),
    }
    return pd.DataFrame({name: measure["x"].values for name, measure in measures.items()})
