"""What there is to see and touch."""

import math
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import UNROTATED, ZERO, Quaternion, Vec3
from sensepipe.records import Message, Record
from sensepipe.settings import Color, Length, between, rgb


class Mesh(Record):
    """Triangles made at run time."""

    vertices: NDArray[np.float32]
    """N by 3."""
    triangles: NDArray[np.uint32]
    """M by 3 indices into `vertices`."""
    colors: NDArray[np.uint8] | None = None
    """N by 3, sRGB."""
    normals: NDArray[np.float32] | None = None
    """N by 3. They save a renderer much work, on a mesh that changes often."""


class Model(Record, tag="model"):
    """A solid thing in a scene."""

    mesh: str | Mesh
    """A shape's name, a file's absolute path, or triangles."""
    size: Length | tuple[Length, Length, Length] | None = None
    """The longest side, or all three, about the middle. None keeps the mesh's scale and origin."""
    position: Vec3 = ZERO
    orientation: Quaternion = UNROTATED
    color: Color | None = None
    """None keeps the mesh's own colours."""
    shadow: bool = True
    """Whether it casts one."""
    colors: NDArray[np.uint8] | None = None
    """N by 3, sRGB: a colour for each vertex, in place of the mesh's own and its textures."""
    opacity: float = 1.0
    solid: bool = True
    """Whether a stylus feels it."""
    stiffness: float | None = None
    """In newtons a metre. For this and the next two, None leaves it to the stylus."""
    friction: float | None = None
    """Coulomb's coefficient."""
    damping: float | None = None
    """In newton seconds a metre."""

    def __post_init__(self) -> None:
        _make_plain(self, "mesh")
        _make_plain(self, "size")
        for name in ("opacity", "stiffness", "friction", "damping"):
            if not 0 <= (getattr(self, name) or 0) < math.inf:
                raise ValueError(f"{name} must be finite and not negative: {getattr(self, name)}")
        _check_color(self)

    def is_present(self) -> bool:
        """False if it has no triangles, or if whatever tracks it has given it no usable place."""
        is_empty = isinstance(self.mesh, Mesh) and not self.mesh.triangles.size
        numbers = np.hstack([self.position, self.orientation, self.size or 1])
        return not is_empty and bool(np.isfinite(numbers).all() and self.orientation.any())


class Text(Record, tag="text"):
    """Words in a scene. They always face the viewer."""

    text: str
    position: Vec3 = ZERO
    """Their middle: in the room or, for an overlay, from -1 to 1 across and up the picture."""
    size: Annotated[float, between(0.001, 100)] = 0.05
    """A line's height: in metres or, for an overlay, as a share of the picture's."""
    color: Color = "white"
    overlay: bool = False
    backing: Color | None = None
    """A translucent plate behind them."""

    def __post_init__(self) -> None:
        _check_color(self)
        _make_plain(self, "backing")
        rgb(self.backing or "black")


class Picture(Record, tag="picture"):
    """Pixels in a scene, unlit. It faces the viewer, and is placed as a `Text` is."""

    pixels: NDArray[np.uint8]
    """Rows of sRGB from the top, perhaps with opacity as a fourth byte."""
    position: Vec3 = ZERO
    size: float = 0.2
    """Its height."""
    overlay: bool = False

    def __post_init__(self) -> None:
        if np.shape(self.pixels)[2:] not in [(3,), (4,)] or not np.size(self.pixels):
            raise ValueError("the pixels of a Picture are rows by columns by 3 or 4")


class Points(Record, tag="points"):
    """Dots, unlit."""

    positions: NDArray[np.float32]
    """N by 3."""
    colors: NDArray[np.uint8] | None = None
    """N by 3, sRGB, in place of `color`."""
    color: Color = "white"
    size: float = 2
    """In pixels."""

    def __post_init__(self) -> None:
        _check_color(self)
        shape = np.shape(self.positions)
        if shape[1:] != (3,) or (self.colors is not None and np.shape(self.colors) != shape):
            raise ValueError("the positions and colors of Points are each N by 3")


class Lines(Record, tag="lines"):
    """Straight lines, unlit and one pixel wide."""

    ends: NDArray[np.float32]
    """N by 2 by 3."""
    color: Color = "white"

    def __post_init__(self) -> None:
        _check_color(self)
        if np.shape(self.ends)[1:] != (2, 3):
            raise ValueError("the ends of Lines are N by 2 by 3")


Thing = Model | Text | Picture | Points | Lines


class Scene(Message):
    """Everything that one node shows. It is always complete, never a change."""

    objects: dict[str, Thing] = {}


def _check_color(thing: Model | Text | Points | Lines) -> None:
    """So that a slip fails where it is made, and not in a renderer."""
    _make_plain(thing, "color")
    if thing.color is not None:
        rgb(thing.color)


def _make_plain(record: Record, name: str) -> None:
    """Let people give a `vec` where a tuple is declared, and a `Path` for a string."""
    value = getattr(record, name)
    if isinstance(value, np.ndarray):
        msgspec.structs.force_setattr(record, name, tuple(value.tolist()))
    elif isinstance(value, Path):
        msgspec.structs.force_setattr(record, name, str(value.absolute()))
