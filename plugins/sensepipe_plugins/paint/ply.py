"""Lays a painting out as binary PLY. trimesh would round every vertex to single precision."""

import numpy as np
from numpy.typing import NDArray

from sensepipe_plugins.scene import Surface


class Ply:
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
        lines = [
            "ply",
            "format binary_little_endian 1.0",
            "comment sensepipe painting, format 1",
            f"element vertex {len(vertices)}",
            *(f"property {kind} {axis}" for axis in "xyz"),
            *(f"property uchar {channel}" for channel in ("red", "green", "blue")),
            f"element face {len(triangles)}",
            "property list uchar int vertex_indices",
            "end_header\n",
        ]
        self._header = "\n".join(lines).encode()

    def pieces(self, colors: NDArray[np.uint8]) -> list[bytes]:
        self._vertices["color"] = colors
        return [self._header, self._vertices.tobytes(), self._faces]
