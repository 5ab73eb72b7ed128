"""Scenes, and the meshes that they name."""

import sensepipe
from sensepipe_plugins.scene.loading import load_surface
from sensepipe_plugins.scene.surface import Part, Surface, linear, model_matrix

__all__ = ["Part", "Surface", "linear", "load_surface", "model_matrix"]


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "scene.objects": "sensepipe_plugins.scene.objects:Objects",
        "scene.people": "sensepipe_plugins.scene.people:People",
        "scene.room": "sensepipe_plugins.scene.room:Room",
        "scene.hud": "sensepipe_plugins.scene.hud:HeadUp",
        "scene.caption": "sensepipe_plugins.scene.hud:Caption",
    }
