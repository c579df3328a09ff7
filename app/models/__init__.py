"""Trained models: their versions, aliases and figures."""
