"""Functions that minimise an objective and give evidence that they did."""
