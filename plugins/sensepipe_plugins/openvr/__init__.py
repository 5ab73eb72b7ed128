"""Headsets, through SteamVR."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {"openvr.headset": "sensepipe_plugins.openvr.headset:OpenVRHeadset"}


@sensepipe.hookimpl
def sensepipe_checks() -> dict[str, str]:
    return {"OpenVR": "openvr.headset"}
