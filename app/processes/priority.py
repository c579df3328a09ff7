"""The fork server imports this first, so that it and every child give way to predictions."""

import gc
import os

os.nice(10)
# Passes give each core a chunk, and in a new child OpenBLAS's own threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Collecting while modules load frees nothing and takes a quarter of the time. Children resume it.
gc.disable()
