"""The frozen plan that turns typed columns into model terms."""
