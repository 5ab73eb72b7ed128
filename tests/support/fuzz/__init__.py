"""Feeds damaged input to what we parse: `python -m support.fuzz TARGET CASES SEED`.

A target is a function that prepares, and returns one that tries a case with a random generator.
Each case must succeed, or raise a SensepipeError, within its time and memory. The one that did
not is left in the current folder, as `case`.
"""

TARGETS = {
    "own_formats": ["layouts", "pipelines", "recordings"],
    "models": ["meshes", "textured_meshes", "gltf", "shaders"],
    "media": ["clips", "pictures", "panoramas", "videos", "footage", "sounds", "fonts"],
    "tables": ["typed_files", "controller_paths", "motion_capture", "joint_rows", "studies"],
    "protocols": ["link_packets", "link_pieces", "lsl", "vrpn", "datagrams"],
}
"""By module."""
