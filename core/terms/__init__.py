"""From a column's values to columns of the design, and from coefficients to effects."""
