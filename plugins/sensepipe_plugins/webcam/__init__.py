"""Webcams, and videos or pictures that stand for one."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"webcam.camera": "sensepipe_plugins.webcam.camera:Webcam"}


@sensepipe.hookimpl
def sensepipe_checks() -> dict[str, str]:
    return {"Webcams": "sensepipe_plugins.webcam.choosing:check"}
