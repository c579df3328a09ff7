"""From parameters and raw rows to predictions."""
