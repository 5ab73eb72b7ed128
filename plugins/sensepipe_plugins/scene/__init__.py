"""Nodes that make scenes."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "scene.objects": "sensepipe_plugins.scene.objects:Objects",
        "scene.drag": "sensepipe_plugins.scene.drag:DragByTouch",
        "scene.garden": "sensepipe_plugins.scene.garden:Garden",
        "scene.hands": "sensepipe_plugins.scene.hands:HandFigures",
        "scene.people": "sensepipe_plugins.scene.people:People",
        "scene.avatar": "sensepipe_plugins.scene.avatar.node:Avatar",
        "scene.angles": "sensepipe_plugins.scene.angles:AnglePanel",
        "scene.pond": "sensepipe_plugins.scene.pond:Pond",
        "scene.relief": "sensepipe_plugins.scene.relief:Relief",
        "scene.room": "sensepipe_plugins.scene.room:Room",
        "scene.screen_room": "sensepipe_plugins.scene.room:ScreenRoom",
        "scene.showcase": "sensepipe_plugins.scene.showcase:Showcase",
        "scene.turntable": "sensepipe_plugins.scene.turntable:Turntable",
        "scene.hud": "sensepipe_plugins.scene.hud:HeadUp",
        "scene.caption": "sensepipe_plugins.scene.hud:Caption",
        "scene.clock": "sensepipe_plugins.scene.clock:Clock",
    }


@sensepipe.hookimpl
def sensepipe_rewrites() -> dict[str, str]:
    return {"clock": "sensepipe_plugins.scene.clock:add_clock"}
