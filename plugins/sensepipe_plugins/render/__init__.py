"""Drawing with OpenGL."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "render.window": "sensepipe_plugins.render.window:Window",
    }
