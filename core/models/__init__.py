"""Fitting each model family, its stored form, and the scorer."""
