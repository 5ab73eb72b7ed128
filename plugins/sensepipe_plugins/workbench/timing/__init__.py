"""`pipe timing`."""
