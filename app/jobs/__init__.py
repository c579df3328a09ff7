"""Training in the background: the queue, the worker and the record of each job."""
