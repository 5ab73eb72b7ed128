"""`scene.room` and `scene.screen_room`."""

from typing import Annotated, Any

import numpy as np

from sensepipe import (
    Color,
    In,
    Instances,
    Length,
    Light,
    Lines,
    Many,
    Model,
    Out,
    Picture,
    Points,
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
from sensepipe.geometry import ZERO, Floats, quaternion_of, unit
from sensepipe_plugins.scene.content import TimingNotice, carried, gathered
from sensepipe_plugins.scene.screens import ScreenFinder

Cells = Annotated[int, between(1, 200)]

_LENGTHS: dict[type[Thing], tuple[str, ...]] = {
    Model: ("size",),
    Instances: ("size", "sizes", "positions"),
    Points: ("positions",),
    Lines: ("ends",),
    Text: ("size", "width"),
    Picture: ("size",),
    Video: ("size",),
    Light: ("range",),
}
"""The fields of each kind that are lengths in its own frame."""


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
    depth. Sizes, and places within a thing, are shares of its height."""
    scene: Out[Scene]
    depth: Annotated[float, between(0.01, 100)] = 1.1
    """As a share of its height."""
    cells: tuple[Cells, Cells, Cells] = (16, 9, 10)
    color: Color = "steelblue"

    def start(self) -> None:
        self._screen, self._notice = ScreenFinder(self.views, self.say), TimingNotice(self.say)
        self._corners: Floats | None = None

    def step(self) -> None:
        has_news = [source for source in self.content if source.fresh()]
        if (corners := self._screen.corners()) is None:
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
        objects = gathered(self.content, lambda thing: _fitted(thing, opening, size), self._notice)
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


def _fitted(thing: Thing, opening: Pose, room_size: Floats) -> Thing:
    height = float(room_size[1])
    lengths = next((names for kind, names in _LENGTHS.items() if isinstance(thing, kind)), ())
    changes = {name: _scaled(getattr(thing, name), height) for name in lengths}
    changes["position"] = thing.position * (room_size if thing.parent is None else height)
    return carried(thing.replace(**changes), opening)


def _scaled(length: Any, factor: float) -> Any:
    if isinstance(length, tuple):
        return tuple(factor * each for each in length)
    return None if length is None else factor * length
