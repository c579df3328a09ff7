"""Whether a model can be trusted: checks of its assumptions, and drift of new rows."""
