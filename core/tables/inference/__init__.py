"""Deciding what each column is, from all of its cells."""
