"""From what a `Model` names to its triangles."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np

from sensepipe import BadFile, BadMessage, Mesh
from sensepipe.assets import shapes
from sensepipe.assets.mannequin import mannequin
from sensepipe.assets.materials import Textures
from sensepipe.assets.rabbit import rabbit
from sensepipe.assets.surface import Part, Surface, linear
from sensepipe.platform import long_path

Shape = Literal["box", "cone", "cylinder", "disc", "plane", "rabbit", "sphere", "torus"]
"""The name of a built-in mesh, which a `Model` may give as its `mesh`."""

MAX_FILE_BYTES = 512 << 20
_SHAPES: dict[str, Callable[[], Part]] = {
    "box": shapes.box,
    "cone": shapes.cone,
    "cylinder": shapes.cylinder,
    "disc": shapes.disc,
    "plane": shapes.plane,
    "rabbit": rabbit,
    "sphere": shapes.sphere,
    "torus": shapes.torus,
}
_SUFFIXES = (".obj", ".ply", ".stl", ".off", ".glb", ".gltf", ".vrm")


def load_surface(mesh: str | Mesh, textures: Textures = True) -> Surface:
    """Load a shape, a file, or triangles from a message. Raises BadFile or BadMessage.

    Without `textures`, a reader may save time by finding its pictures but not decoding them.
    With "normal", it decodes only normal maps.
    """
    if isinstance(mesh, Mesh):
        colors = None if mesh.colors is None else linear(mesh.colors / 255)
        normals = None if mesh.normals is None else mesh.normals.astype(np.float64)
        part = Part(
            mesh.vertices.astype(np.float64), mesh.triangles.astype(np.intp), normals, colors
        )
        try:
            return Surface((part,))
        except ValueError as error:
            raise BadMessage(f"a Mesh cannot be used: {error}") from None
    if mesh in _SHAPES:
        return Surface((_SHAPES[mesh](),))
    if mesh == "mannequin":
        return mannequin()
    try:
        return _read(long_path(mesh), textures)
    except OSError as error:
        raise BadFile(mesh, f"cannot be read: {error.strerror}.") from None
    except (ValueError, OverflowError) as error:
        raise BadFile(mesh, f"cannot be used as a mesh: {error}.") from None


def file_stamp(mesh: str) -> tuple[int, int] | None:
    """Something that changes when a mesh's file is saved. None for a shape, or a missing file."""
    try:
        status = None if mesh in _SHAPES else long_path(mesh).stat()
    except (OSError, ValueError):
        return None
    return status and (status.st_mtime_ns, status.st_size)


def _read(path: Path, textures: Textures) -> Surface:
    if path.suffix.lower() not in _SUFFIXES:
        raise ValueError(f"give one of {', '.join(_SHAPES)}, or a file of {', '.join(_SUFFIXES)}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is past the limit of {MAX_FILE_BYTES >> 20} MiB")
    if path.suffix.lower() in (".glb", ".gltf", ".vrm"):
        from sensepipe.assets.gltf import read_gltf

        return read_gltf(path, textures)
    from sensepipe.assets.formats import read_mesh

    return read_mesh(path, textures)
