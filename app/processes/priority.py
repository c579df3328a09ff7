"""The fork server imports this first, so that it and every child give way to predictions."""

import os
from contextlib import suppress

os.nice(10)
# Linux lets even a nice process finish its time slice. One in the idle class is put aside at once.
with suppress(AttributeError, OSError):
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))

# Passes give each core a chunk, and in a new child OpenBLAS's own threads would only spin.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
