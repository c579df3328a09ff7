"""Where work runs: threads, spilling to disk and Dask."""
