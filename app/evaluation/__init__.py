"""How good a model is, on its own rows or on new ones."""
