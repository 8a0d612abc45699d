"""Folds and bootstrap draws, as row weights over one design."""
