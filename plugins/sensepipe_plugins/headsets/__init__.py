"""What all headsets with a VR runtime share. Its face is `render`."""
