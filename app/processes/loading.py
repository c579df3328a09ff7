"""Importing the libraries, which is most of a process's start."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """Goes around the imports, NumPy's first among them."""
    # Passes give each core a chunk, and OpenBLAS's own threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # Collecting while modules load frees nothing, and takes a quarter of the time.
    try:
        yield
    finally:
        gc.freeze()  # What is loaded is never scanned, and so stays shared with forked processes.
        gc.enable()
