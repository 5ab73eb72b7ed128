"""Projectors, which give renderers their views."""

import sensepipe


@sensepipe.hookimpl
def sensepipe_nodes() -> dict[str, str]:
    return {
        "project.screen": "sensepipe_plugins.project.screen:ScreenProjector",
        "project.monitor": "sensepipe_plugins.project.monitor:MonitorProjector",
        "project.camera": "sensepipe_plugins.project.camera:CameraProjector",
        "project.headset": "sensepipe_plugins.project.headset:HeadsetProjector",
        "project.projector": "sensepipe_plugins.project.projector:VideoProjector",
    }
