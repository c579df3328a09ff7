"""From a table's rows to fitted parameters."""
