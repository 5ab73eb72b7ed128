"""Intel RealSense depth cameras."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"realsense.camera": "sensepipe_plugins.realsense.camera:RealSenseCamera"}


@sensepipe.hookimpl
def sensepipe_checks() -> dict[str, str]:
    return {"RealSense": "realsense.camera"}
