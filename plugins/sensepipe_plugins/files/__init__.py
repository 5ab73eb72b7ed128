"""Players of recorded files."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "files.depth": "sensepipe_plugins.files.depth:DepthClip",
        "files.bodies": "sensepipe_plugins.files.bodies:SkeletonClip",
    }
