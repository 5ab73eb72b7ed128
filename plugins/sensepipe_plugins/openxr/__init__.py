"""Headsets, through any OpenXR runtime."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"openxr.headset": "sensepipe_plugins.openxr.headset:OpenXRHeadset"}


@sensepipe.hookimpl
def sensepipe_checks() -> dict[str, str]:
    return {"OpenXR": "openxr.headset"}
