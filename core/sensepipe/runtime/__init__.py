"""Runs a plan: a supervisor, and workers that each schedule the nodes of one process."""
