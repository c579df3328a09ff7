"""The design matrix, a chunk at a time, and its moments."""
