"""Finds the window that a calibration must draw in, and puts a renderer of its own there."""

from typing import Any, cast

from sensepipe import Renderer, Warp
from sensepipe_plugins.calibrate.sampling import CalibrationRun
from sensepipe_plugins.render import SceneRenderer

_PLACE = ("size", "title", "fullscreen", "monitor", "rate")


def windows_of(rig: CalibrationRun, projector: str) -> list[str]:
    """The renderers that draw a projector's views."""
    return [
        name
        for name, facts in rig.facts.items()
        if facts.kind == "Renderer" and any(f"{projector}.views" in w.sources for w in facts.wires)
    ]


def window_of(rig: CalibrationRun, projector: str, given: str | None) -> str:
    return rig.choose(f"renderer of {projector}", "--window", given, windows_of(rig, projector))


def draws_only_scenes(rig: CalibrationRun, window: str) -> bool:
    return getattr(rig.facts[window].cls, "draw", None) is SceneRenderer.draw


def renderer_of(rig: CalibrationRun, window: str) -> Renderer:
    return cast(Renderer, rig.node(window))


def warp_of(renderer: Renderer) -> Warp | None:
    """None if it has no warp. A user's renderer may have an unrelated setting of that name."""
    warp: object = getattr(renderer, "warp", None)
    return warp if isinstance(warp, Warp) else None


def replace_renderer(rig: CalibrationRun, window: str, kind: str) -> dict[str, Any]:
    """Replaces a renderer by another in just the same window, and gives its new table."""
    renderer, old = renderer_of(rig, window), rig.graph.nodes[window]
    table = {key: value for key in _PLACE if (value := getattr(renderer, key)) is not None}
    table |= {"type": kind, "size": list(renderer.size)}
    if "warp" in old and warp_of(renderer):
        table["warp"] = old["warp"]
    rig.graph.nodes[window] = table
    return table
