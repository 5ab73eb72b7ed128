"""What of a renderer's warp matters to other renderers, which may be on other machines."""

from contextlib import suppress
from typing import Any

import msgspec

from sensepipe import WarpShape
from sensepipe_plugins.displays.warp.blending import lights_all_it_shows


def shape_table(warp: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in warp.items() if key in WarpShape.__struct_fields__}


def drop_local_warps(document: dict[str, Any]) -> None:
    """Take from a pipeline's TOML all of its warps that no other renderer depends on.

    Each machine saves its own alignment, so this is what two machines' files may differ in.
    """
    blend = document.get("edge_blend")
    blended = blend.get("renderers") if isinstance(blend, dict) else None
    for name, node in document.get("nodes", {}).items():
        if isinstance(node, dict) and isinstance(node.get("warp"), dict):
            table = shape_table(node.pop("warp"))
            if isinstance(blended, list) and name in blended and (shared := _shared(table)):
                node["warp"] = shared


def _shared(table: dict[str, Any]) -> dict[str, Any]:
    with suppress(ValueError, IndexError):  # the check will say what is wrong
        if lights_all_it_shows(msgspec.convert(table, WarpShape)):
            return {key: value for key, value in table.items() if key == "crop"}
    return table
