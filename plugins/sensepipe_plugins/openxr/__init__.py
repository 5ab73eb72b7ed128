"""Headsets, through any OpenXR runtime."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"openxr.headset": "sensepipe_plugins.openxr.headset:OpenXRHeadset"}
