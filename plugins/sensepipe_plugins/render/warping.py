"""The `[edge_blend]` table and `--edit-warp`, which tell renderers of the pipeline around them."""

from itertools import combinations
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from sensepipe import Renderer, Warp, WarpShape, has_warp_setting, platform
from sensepipe.geometry import Floats, unit
from sensepipe.tools import Graph, NodeInfo, configured, suggest, survey, table_as
from sensepipe_plugins.displays.warp.blending import clearance, in_other_picture, shown_points
from sensepipe_plugins.displays.warp.sharing import shape_table

_OUT_OF_PLANE = 0.01
"""As a share of a screen's diagonal."""


class _Table(msgspec.Struct, forbid_unknown_fields=True):
    renderers: list[str]


def allow_editing(graph: Graph, _: bool) -> None:
    """`--edit-warp`."""
    options = graph.options
    for flag, is_given, why in [
        ("--kiosk", options.kiosk, "visitors must not move the picture"),
        ("--headless", options.headless, "it needs a window"),
        ("--watch", options.watch, "each save would restart the window"),
    ]:
        if is_given:
            raise ValueError(f"leave out {flag}: {why}.")
    if not platform.long_path(Path(graph.name)).exists():
        copy = f"pipe new mine.toml --from {graph.name}"
        raise ValueError(f"this saves into the pipeline, which is shipped. Copy it first: {copy}")
    facts = survey(graph)
    names = [name for name, own in facts.items() if has_warp_setting(own.cls)]
    if not names and len(facts) == len(graph.nodes):
        raise ValueError("the pipeline has no renderer that takes a warp.")
    for name in names:
        if isinstance(warp := graph.nodes[name].setdefault("warp", {}), dict):
            warp["renderer"] = name


def add_blend(graph: Graph, table: Any) -> None:
    """Give each renderer that the table names the places and the warps of all the others."""
    names, facts = table_as(table, _Table).renderers, survey(graph)
    if len(facts) < len(graph.nodes):
        return  # the check will say what is wrong
    renderers = [name for name, own in facts.items() if has_warp_setting(own.cls)]
    for name in names:
        if name not in renderers:
            raise ValueError(f'"{name}" is no renderer with a warp. {suggest(name, renderers)}')
    if len(set(names)) < max(len(names), 2):
        raise ValueError("renderers needs two or more names, each of them once.")
    nodes = {name: node for name in names if isinstance(node := configured(graph, name), Renderer)}
    if len(nodes) < len(names) or (places := _places(graph, facts, nodes)) is None:
        return
    warps = {name: node.warp or Warp() for name, node in nodes.items()}
    if loners := " and ".join(_loners(warps, places)):
        raise ValueError(
            f"{loners} must each overlap another. Widen their screens, or their crops."
        )
    shapes = {name: shape_table(graph.nodes[name].get("warp", {})) for name in names}
    for name in names:
        others = {other: shapes[other] for other in names if other != name}
        blend = {"places": {key: place.tolist() for key, place in places.items()}, "others": others}
        graph.nodes[name].setdefault("warp", {}).update(renderer=name, blend=blend)


def _places(
    graph: Graph, facts: dict[str, NodeInfo], nodes: dict[str, Renderer]
) -> dict[str, Floats] | None:
    """Three corners of each one's picture, on the surface. None if a projector is faulty."""
    names = list(nodes)
    projectors = [_source_of_views(facts[name]) for name in names]
    if all(node and "lower_left" in facts[node].settings for node in projectors):
        screens = {str(node): configured(graph, str(node)) for node in projectors}
        if None in screens.values():
            return None
        corners = [_corners(str(node), screens[str(node)]) for node in projectors]
        return dict(zip(names, _flattened(names, np.array(corners)), strict=True))
    tables = [node and graph.standalone(node) for node in projectors]
    if any(table != tables[0] for table in tables):
        raise ValueError(
            "it cannot be told where these pictures overlap. Give each renderer a project.screen,"
            " or give them all the same view, and each its own warp.crop."
        )
    first = nodes[names[0]]
    width, height = np.divide(first.size, (first.warp or Warp()).crop[2:])
    return dict.fromkeys(names, np.array([[0, 0], [width / height, 0], [0, 1]]))


def _source_of_views(renderer: NodeInfo) -> str | None:
    wires = (wire for wire in renderer.wires if wire.place[2:] == ("in", "views"))
    return next((wire.sources[0].partition(".")[0] for wire in wires), None)


def _corners(name: str, screen: Any) -> list[Floats]:
    for key in ("follow_window", "keep_proportions"):
        if getattr(screen, key, False):
            raise ValueError(f"with {name}.{key}, its corners are not its picture's. Leave it out.")
    return [screen.lower_left, screen.lower_right, screen.upper_left]


def _flattened(names: list[str], corners: Floats) -> Floats:
    """In the first screen's plane."""
    origin, right, top = corners[0]
    across, normal = unit(right - origin), unit(np.cross(right - origin, top - origin))
    places = (corners - origin) @ np.column_stack([across, np.cross(normal, across), normal])
    for name, gap in zip(names, np.abs(places[..., 2]).max(axis=1), strict=True):
        if gap > _OUT_OF_PLANE * np.linalg.norm(top - right):
            text = f"the screen of {name} is {gap:.3g} m out of the plane of that of {names[0]}."
            raise ValueError(f"{text} Only screens in one plane are blended.")
    return np.asarray(places[..., :2])


def _loners(warps: dict[str, Warp], places: dict[str, Floats]) -> list[str]:
    """Masks and keystone are left out, so that no drag can make a pipeline faulty."""
    overlapping: set[str] = set()
    for pair in combinations(warps, 2):
        for own, other in (pair, pair[::-1]):
            theirs = in_other_picture(shown_points(warps[own], 33), places[own], places[other])
            if clearance(WarpShape(crop=warps[other].crop), theirs).any():
                overlapping.update(pair)
    return [name for name in warps if name not in overlapping]
