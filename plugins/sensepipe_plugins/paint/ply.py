"""Lays a painting out as binary PLY, in double precision where single is too coarse."""

import math
import re
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile
from sensepipe.assets import Surface
from sensepipe.geometry import Floats

_SIGNATURE, _ORIENTATION = "comment sensepipe painting, format 1", "comment orientation"


class PlyEncoder:
    """Encodes one mesh again and again, with new colours."""

    def __init__(self, surface: Surface) -> None:
        vertices, triangles = surface.joined()
        # Single precision is what every tool reads, but is too coarse far from the origin.
        fits = abs(vertices).max() < 10 * np.ptp(surface.bounds, axis=0).max() < 1e30
        kind, dtype = ("float", "<3f4") if fits else ("double", "<3f8")
        self._vertices = np.zeros(len(vertices), [("place", dtype), ("color", "3u1")])
        self._vertices["place"] = vertices
        faces = np.zeros(len(triangles), [("count", "u1"), ("corners", "<3i4")])
        faces["count"], faces["corners"] = 3, triangles
        self._faces = faces.tobytes()
        self._elements = [
            f"element vertex {len(vertices)}",
            *(f"property {kind} {axis}" for axis in "xyz"),
            *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
            f"element face {len(triangles)}",
            "property list uchar int vertex_indices",
            "end_header\n",
        ]

    def encode(self, colors: NDArray[np.uint8], orientation: Floats) -> list[bytes]:
        """The file, in chunks."""
        self._vertices["color"] = colors
        facing = " ".join([_ORIENTATION, *map(repr, orientation.tolist())])
        lines = ["ply", "format binary_little_endian 1.0", _SIGNATURE, facing, *self._elements]
        return ["\n".join(lines).encode(), self._vertices.tobytes(), self._faces]


def saved_orientation(path: Path) -> Floats | None:
    """How a painting was turned in the workspace. None for a file that does not say."""
    with path.open("rb") as file:
        header = file.read(1024).partition(b"end_header")[0].decode("latin-1")
    if not (match := re.search(f"{_SIGNATURE}\\s+{_ORIENTATION} (.*)", header)):
        return None
    with suppress(ValueError):
        quaternion = np.array(match[1].split(), np.float64)
        if len(quaternion) == 4 and abs(math.hypot(*quaternion) - 1) < 0.01:
            return quaternion
    raise BadFile(path, f'its line "{_ORIENTATION}" is no unit quaternion. Set rotation_deg.')
