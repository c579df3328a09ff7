"""How good a model is: splits, tuning, metrics and assumption checks."""
