"""Finds people in depth, and follows them."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "track.bodies": "sensepipe_plugins.track.bodies:BodyTracker",
        "track.face": "sensepipe_plugins.track.face:Face",
        "track.gestures": "sensepipe_plugins.track.gestures:Gestures",
        "track.viewer": "sensepipe_plugins.track.viewer:Viewer",
    }
