"""Whether a model can be trusted: its diagnostics, the drift of new rows, and its report."""
