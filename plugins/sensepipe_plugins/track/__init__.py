"""Finds bodies, faces, hands and touches in depth or colour, and follows them."""

import sensepipe
from sensepipe_plugins.track.angles import Angles, BodyAngles
from sensepipe_plugins.track.messages import Jump, Player

__all__ = ["Angles", "BodyAngles", "Jump", "Player"]


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "track.angles": "sensepipe_plugins.track.angles:AngleMeter",
        "track.bodies": "sensepipe_plugins.track.bodies:BodyTracker",
        "track.face": "sensepipe_plugins.track.face:FaceTracker",
        "track.gestures": "sensepipe_plugins.track.gestures:GestureDetector",
        "track.hands": "sensepipe_plugins.track.hands:HandTracker",
        "track.jumps": "sensepipe_plugins.track.jumps:JumpDetector",
        "track.player": "sensepipe_plugins.track.player:PlayerTracker",
        "track.presence": "sensepipe_plugins.track.presence:PresenceDetector",
        "track.surface": "sensepipe_plugins.track.surface.node:SurfaceTracker",
        "track.viewer": "sensepipe_plugins.track.viewer:ViewerTracker",
    }


@sensepipe.hookimpl
def sensepipe_commands() -> dict[str, str]:
    return {"models": "sensepipe_plugins.track.landmarks.command:models"}
