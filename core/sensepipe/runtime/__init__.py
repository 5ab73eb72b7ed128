"""Runs a plan: a supervisor, and workers that each schedule the nodes of one process."""

WORKER_MODULE = "sensepipe.runtime.worker"
"""Whose `main` a launcher runs in each worker."""
