"""A rigged figure that copies a tracked person."""
