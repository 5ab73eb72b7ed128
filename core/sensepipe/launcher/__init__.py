"""Starts a run and shows its progress, for `sensepipe.run` and the command line alike."""
