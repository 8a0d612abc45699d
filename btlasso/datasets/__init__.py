"""Real data sets, downloaded once and cached, and a simulated league."""

from .loaders import load_bundesliga, load_football_data, load_gles
from .simulation import simulate_league

__all__ = ["load_bundesliga", "load_football_data", "load_gles", "simulate_league"]
