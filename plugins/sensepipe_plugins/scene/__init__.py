"""Scenes, and the meshes that they name."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "scene.objects": "sensepipe_plugins.scene.objects:Objects",
    }
