"""Scenes, and the meshes that they name."""

import sensepipe
from sensepipe_plugins.scene.loading import Shape, load_surface
from sensepipe_plugins.scene.pictures import coded, depth_colors
from sensepipe_plugins.scene.scenery import merged, tree
from sensepipe_plugins.scene.shapes import grid_triangles
from sensepipe_plugins.scene.surface import PLAIN_GREY, Part, Surface, linear, model_matrix, srgb

__all__ = [
    "PLAIN_GREY",
    "Part",
    "Shape",
    "Surface",
    "coded",
    "depth_colors",
    "grid_triangles",
    "linear",
    "load_surface",
    "merged",
    "model_matrix",
    "srgb",
    "tree",
]


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "scene.objects": "sensepipe_plugins.scene.objects:Objects",
        "scene.garden": "sensepipe_plugins.scene.garden:Garden",
        "scene.people": "sensepipe_plugins.scene.people:People",
        "scene.relief": "sensepipe_plugins.scene.relief:Relief",
        "scene.room": "sensepipe_plugins.scene.room:Room",
        "scene.turntable": "sensepipe_plugins.scene.turntable:Turntable",
        "scene.hud": "sensepipe_plugins.scene.hud:HeadUp",
        "scene.caption": "sensepipe_plugins.scene.hud:Caption",
    }
