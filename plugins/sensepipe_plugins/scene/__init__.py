"""Nodes that make scenes."""

import sensepipe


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
