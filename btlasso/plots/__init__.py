"""Figures drawn from plain tables. Results offer them as their ``plot`` methods."""
