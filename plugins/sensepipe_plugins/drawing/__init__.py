"""Draws scenes in an OpenGL context, and knows nothing of windows. Its face is `render`."""
