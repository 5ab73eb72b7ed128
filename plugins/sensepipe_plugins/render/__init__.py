"""Drawing with OpenGL."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "render.window": "sensepipe_plugins.render.window:Window",
    }


@sensepipe.hookimpl
def sensepipe_displays() -> dict[str, str]:
    return {"window": "sensepipe_plugins.render.displays:open_display"}
