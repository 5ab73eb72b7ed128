"""`scene.objects`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from sensepipe import (
    BadFile,
    Color,
    Length,
    Model,
    Out,
    Problem,
    Record,
    Scene,
    Source,
    Text,
    Vec3,
    between,
    computed,
)
from sensepipe.geometry import ZERO, yaw_pitch_roll
from sensepipe_plugins.scene.loading import Shape, load_surface


class Prop(Record):
    """A model, as one writes it in a pipeline."""

    mesh: Shape | Path
    """A shape, or an OBJ, PLY, STL, OFF or glTF file."""
    size: Length | tuple[Length, Length, Length] | None = None
    """The longest side, or all three, in metres. Without it, a file keeps its scale and origin."""
    position: Vec3 = ZERO
    """Where its middle goes or, without `size`, its origin."""
    rotation_deg: Vec3 = ZERO
    """Yaw about y, then pitch about x, then roll about z."""
    color: Color | None = None
    """Replaces the mesh's own colours and textures."""
    shadow: bool = True
    """Whether it casts one. Turn this off for a floor, to keep the other shadows sharp."""
    opacity: Annotated[float, between(0, 1)] = 1.0
    solid: bool = True
    """Whether a stylus feels it."""
    stiffness: Annotated[float, between(0, 1e6, "N/m")] | None = None
    """In N/m. Without it, the stylus's; and so for `friction`, and `damping` in N s/m."""
    friction: Annotated[float, between(0, 10)] | None = None
    damping: Annotated[float, between(0, 1e3, "N s/m")] | None = None

    def model(self) -> Model:
        return Model(
            mesh=str(self.mesh),
            size=self.size,
            position=self.position,
            orientation=yaw_pitch_roll(np.radians(self.rotation_deg)),
            color=self.color,
            shadow=self.shadow,
            opacity=self.opacity,
            solid=self.solid,
            stiffness=self.stiffness,
            friction=self.friction,
            damping=self.damping,
        )


class Objects(Source):
    """A still scene of shapes, mesh files and text."""

    scene: Out[Scene] = computed()
    objects: dict[str, Prop | Text] = {}
    """By any name. One with `mesh` is a Prop, and one with `text` is a Text."""

    def check_settings(self) -> Iterator[Problem]:
        for name, entry in self.objects.items():
            if isinstance(entry, Prop) and isinstance(entry.mesh, Path):
                try:
                    load_surface(str(entry.mesh))
                except BadFile as error:
                    yield Problem(f"objects.{name}.mesh", str(error))

    def start(self) -> None:
        objects: dict[str, Any] = {
            k: v.model() if isinstance(v, Prop) else v for k, v in self.objects.items()
        }
        self.scene.send(Scene(objects=objects))
