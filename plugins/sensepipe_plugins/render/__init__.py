"""Drawing with OpenGL: what the driver of a display or a headset builds on.

This is the public face of `drawing`, `displays` and `headsets`. Importing it loads no OpenGL.
"""

import sensepipe
from sensepipe_plugins.displays.config import Detail, Shading
from sensepipe_plugins.displays.opening import open_shaded
from sensepipe_plugins.displays.stereo import EyeDistance, Stereo, side_by_side
from sensepipe_plugins.displays.warp.sharing import drop_local_warps
from sensepipe_plugins.drawing.last_pass_renderer import LastPassRenderer
from sensepipe_plugins.drawing.scene_renderer import SceneRenderer
from sensepipe_plugins.headsets.eyes import Eye, eye_views
from sensepipe_plugins.headsets.node import Headset
from sensepipe_plugins.headsets.play_area import Locomotion, Movable, Steering
from sensepipe_plugins.headsets.runtime import EYE_HEIGHT, Runtime, Sighting

__all__ = [
    "EYE_HEIGHT",
    "Detail",
    "Eye",
    "EyeDistance",
    "Headset",
    "LastPassRenderer",
    "Locomotion",
    "Movable",
    "Runtime",
    "SceneRenderer",
    "Shading",
    "Sighting",
    "Steering",
    "Stereo",
    "drop_local_warps",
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
    return {
        "window": "sensepipe_plugins.displays.opening:open_display",
        "warped": "sensepipe_plugins.displays.opening:ensure_warped",
    }


@sensepipe.hookimpl
def sensepipe_rewrites() -> dict[str, sensepipe.Rewrite]:
    # Before [machines], which takes away the renderers that run elsewhere.
    return {"edge_blend": sensepipe.Rewrite("sensepipe_plugins.render.warping:add_blend", order=50)}


@sensepipe.hookimpl
def sensepipe_flags() -> list[sensepipe.Flag]:
    text = "Drag each window's keystone, warp grid and masks, and save them in the pipeline."
    function = "sensepipe_plugins.render.warping:allow_editing"
    return [sensepipe.Flag("edit_warp", function, live_only=True, help=text)]


@sensepipe.hookimpl
def sensepipe_checks() -> dict[str, str]:
    return {
        "OpenGL": "sensepipe_plugins.displays.checks:opengl",
        "Desktop": "sensepipe_plugins.displays.checks:windows",
    }
