"""`scene.room`."""

from typing import Annotated

import numpy as np

from sensepipe import Color, Length, Lines, Out, Scene, Source, Vec3, between, computed
from sensepipe.geometry import ZERO

Cells = Annotated[int, between(1, 200)]


class Room(Source):
    """A room of grid lines, open toward +z. Straight lines show parallax best."""

    scene: Out[Scene] = computed()
    size: tuple[Length, Length, Length]
    """Its width, height and depth, in metres."""
    position: Vec3 = ZERO
    """The middle of its opening."""
    cells: tuple[Cells, Cells, Cells] = (16, 9, 10)
    color: Color = "steelblue"

    def start(self) -> None:
        xs, ys, zs = (np.linspace(0, 1, count + 1) for count in self.cells)
        ends = [
            *[((x, y, 0), (x, y, 1)) for x in xs for y in (0, 1)],
            *[((x, y, 0), (x, y, 1)) for x in (0, 1) for y in ys],
            *[((0, y, z), (1, y, z)) for y in (0, 1) for z in zs],
            *[((x, 0, z), (x, 1, z)) for x in (0, 1) for z in zs],
            *[((x, 0, 0), (x, 1, 0)) for x in xs],
            *[((0, y, 0), (1, y, 0)) for y in ys],
        ]
        in_room = (np.array(ends) - (0.5, 0.5, 1)) * self.size + self.position
        grid = Lines(ends=in_room.astype(np.float32), color=self.color)
        self.scene.send(Scene(objects={"grid": grid}))
