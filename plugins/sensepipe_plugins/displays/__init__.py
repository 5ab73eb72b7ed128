"""Windows, offscreen displays, stereo and post-processing. Its face is `render`."""
