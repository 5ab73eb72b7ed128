"""Drawing with OpenGL. The names here are for the drivers of displays, and import none of it."""

import sensepipe
from sensepipe_plugins.render.displays import open_shaded
from sensepipe_plugins.render.eyes import Eye, EyeDistance, eye_views, side_by_side
from sensepipe_plugins.render.headset import Headset
from sensepipe_plugins.render.options import Detail, Shading
from sensepipe_plugins.render.renderer import SceneRenderer
from sensepipe_plugins.render.runtime import EYE_HEIGHT, Runtime, Sighting
from sensepipe_plugins.render.wrappers import Stereo

__all__ = [
    "EYE_HEIGHT",
    "Detail",
    "Eye",
    "EyeDistance",
    "Headset",
    "Runtime",
    "SceneRenderer",
    "Shading",
    "Sighting",
    "Stereo",
    "eye_views",
    "open_shaded",
    "side_by_side",
]


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "render.window": "sensepipe_plugins.render.window:Window",
    }


@sensepipe.hookimpl
def sensepipe_displays() -> dict[str, str]:
    return {"window": "sensepipe_plugins.render.displays:open_display"}


@sensepipe.hookimpl
def sensepipe_checks() -> dict[str, str]:
    return {
        "OpenGL": "sensepipe_plugins.render.checks:opengl",
        "Desktop": "sensepipe_plugins.render.checks:windows",
    }
