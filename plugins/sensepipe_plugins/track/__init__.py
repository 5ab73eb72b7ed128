"""Finds people in depth, and follows them."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "track.bodies": "sensepipe_plugins.track.bodies:BodyTracker",
        "track.viewer": "sensepipe_plugins.track.viewer:Viewer",
    }
