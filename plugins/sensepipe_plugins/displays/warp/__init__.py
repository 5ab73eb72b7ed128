"""Fits a renderer's picture to what a video projector shines on, and lets the user drag it."""
