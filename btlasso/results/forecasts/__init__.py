"""Forecasts of new comparisons and of whole seasons."""
