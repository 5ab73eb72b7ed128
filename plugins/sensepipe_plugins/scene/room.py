"""`scene.room` and `scene.screen_room`."""

from typing import Annotated

import numpy as np

from sensepipe import (
    Color,
    In,
    Length,
    Lines,
    Many,
    Model,
    Out,
    Picture,
    Pose,
    Projector,
    Scene,
    Source,
    Text,
    Thing,
    Vec3,
    Video,
    Views,
    between,
    computed,
    optional,
)
from sensepipe.geometry import ZERO, Floats, compose, quaternion_of, unit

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
        in_room = _grid(self.cells) * self.size + self.position
        grid = Lines(ends=in_room.astype(np.float32), color=self.color)
        self.scene.send(Scene(objects={"grid": grid}))


class ScreenRoom(Projector):
    """A room of grid lines that exactly fills a screen of any size, with its content to scale."""

    views: In[Views]
    """The `whole` of `project.monitor`, or the `views` of `project.screen`."""
    content: Many[Scene] = optional()
    """Positions are from the middle of the screen, as shares of the room's width, height and
    depth. Sizes are shares of its height."""
    scene: Out[Scene]
    depth: Annotated[float, between(0.01, 100)] = 1.1
    """As a share of its height."""
    cells: tuple[Cells, Cells, Cells] = (16, 9, 10)
    color: Color = "steelblue"

    def start(self) -> None:
        self._corners: Floats | None = None

    def step(self) -> None:
        has_news = [source for source in self.content if source.fresh()]
        views = self.views.latest()
        if not views or (corners := views.views[0].screen) is None:
            return
        if not has_news and self._corners is not None and (corners == self._corners).all():
            return
        self._corners = corners
        across, up = corners[1:] - corners[0]
        width, height = np.linalg.norm([across, up], axis=1)
        axes = np.column_stack([unit(across), unit(up), unit(np.cross(across, up))])
        opening = Pose(position=corners[1:].mean(axis=0), orientation=quaternion_of(axes))
        size = np.array([width, height, self.depth * height])
        ends = opening.to_room(_grid(self.cells) * size).astype(np.float32)
        objects = {
            f"{source.source} {name}": _fitted(thing, opening, size, source.source)
            for source in self.content
            if (scene := source.latest())
            for name, thing in scene.objects.items()
        }
        self.scene.send(Scene(objects={"grid": Lines(ends=ends, color=self.color), **objects}))


def _grid(cells: tuple[int, int, int]) -> Floats:
    """The ends of the lines of a unit room, whose opening is about the origin."""
    xs, ys, zs = (np.linspace(0, 1, count + 1) for count in cells)
    ends = [
        *[((x, y, 0), (x, y, 1)) for x in xs for y in (0, 1)],
        *[((x, y, 0), (x, y, 1)) for x in (0, 1) for y in ys],
        *[((0, y, z), (1, y, z)) for y in (0, 1) for z in zs],
        *[((x, 0, z), (x, 1, z)) for x in (0, 1) for z in zs],
        *[((x, 0, 0), (x, 1, 0)) for x in xs],
        *[((0, y, 0), (1, y, 0)) for y in ys],
    ]
    return np.asarray(np.array(ends) - (0.5, 0.5, 1))


def _fitted(thing: Thing, opening: Pose, size: Floats, source: str) -> Thing:
    if isinstance(thing, Text | Picture | Video) and thing.overlay:
        return thing
    if isinstance(thing, Model | Text | Picture | Video) and thing.size is not None:
        scaled = np.multiply(thing.size, size[1]).tolist()
        thing = thing.replace(size=tuple(scaled) if isinstance(scaled, list) else scaled)
    if thing.parent is not None:
        return thing.replace(parent=f"{source} {thing.parent}", position=thing.position * size[1])
    orientation = compose(opening.orientation, thing.orientation)
    return thing.replace(position=opening.to_room(thing.position * size), orientation=orientation)
