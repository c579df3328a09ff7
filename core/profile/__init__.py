"""What is in a table, and what to do about it before training."""
