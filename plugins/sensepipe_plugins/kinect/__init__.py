"""Kinect and other OpenNI2 depth cameras."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "kinect.camera": "sensepipe_plugins.kinect.camera:KinectCamera",
    }


@sensepipe.hookimpl
def sensepipe_checks() -> dict[str, str]:
    return {"Kinect": "kinect.camera"}
