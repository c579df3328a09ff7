"""Linear, ridge, lasso, elastic net and logistic models: presets of one objective."""
