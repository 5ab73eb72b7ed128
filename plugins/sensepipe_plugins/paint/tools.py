"""The brush, the fader and the spray."""

from typing import NamedTuple

import numpy as np

from sensepipe import Lines, Model, Points, Pose, vec
from sensepipe.geometry import Floats, rotation_matrix
from sensepipe_plugins.paint.painting import Painting

CursorThings = dict[str, Model | Lines | Points]


class ToolSample(NamedTuple):
    """The use of a tool over one batch of ticks."""

    trail: Floats
    """Where the tip has been, at each tick."""
    orientation: Floats
    seconds: float
    color: Floats
    """sRGB, from 0 to 255."""


class Brush:
    """Colours the nearest vertex."""

    name, purpose = "Brush", "hold the button to colour the nearest vertex"
    REACH = 0.015

    def __init__(self, painting: Painting) -> None:
        self._painting = painting

    def apply(self, sample: ToolSample) -> None:
        self._painting.blend(self._painting.nearest(sample.trail, self.REACH), sample.color)

    def cursor(self, tip: Pose, color: Floats) -> CursorThings:
        points = self._painting.nearest(tip.position[None], self.REACH)
        if not len(points):
            return {}
        ends = np.array([[tip.position, self._painting.place_of(points[0])]], np.float32)
        return {
            "line": Lines(ends=ends),
            "vertex": Points(positions=ends[:, 1], color=scene_color(color), size=5),
        }


class Fader:
    """Blends the colour in around the tip."""

    name, purpose = "Fader", "hold the button to blend the colour in around the tip"
    RATE = 6.0
    """At the tip, all but 1/e of the way is gone in 1/RATE seconds."""
    NOISE = 10.0

    def __init__(self, painting: Painting, rng: np.random.Generator, radius: float) -> None:
        self._painting, self._rng, self._radius = painting, rng, radius

    def apply(self, sample: ToolSample) -> None:
        length = np.linalg.norm(sample.trail[-1] - sample.trail[0])
        dabs = min(1 + int(3 * length / self._radius), len(sample.trail))
        for piece in np.array_split(sample.trail, dabs):
            points, distances = self._painting.around(piece[-1], self._radius)
            doses = self.RATE * sample.seconds / dabs * (1 - distances / self._radius)
            colors = self._rng.normal(sample.color, self.NOISE, (len(points), 3))
            self._painting.blend(points, colors, 1 - np.exp(-doses))

    def cursor(self, tip: Pose, color: Floats) -> CursorThings:
        size = 2 * self._radius
        halo = Model(mesh="sphere", size=size, position=tip.position, color=scene_color(color))
        return {"halo": halo.replace(opacity=0.25, solid=False)}


class Spray:
    """A particle system, whose drops colour what they hit."""

    name, purpose = "Spray", "hold the button to spray along the stylus"
    RECOIL, LIFE = 0.3, 1.5
    RATE, SPEED, SPREAD = 600, 0.25, 0.1
    DRAG, GRAVITY = 2.5, 0.1
    NOISE, SPLASH = 18.0, 0.0006

    def __init__(self, painting: Painting, rng: np.random.Generator) -> None:
        self._painting, self._rng = painting, rng
        self._drops = np.zeros(
            0, [("place", "3f8"), ("velocity", "3f8"), ("color", "3f8"), ("age", "f8")]
        )

    def apply(self, sample: ToolSample) -> None:
        rng = self._rng
        new = np.zeros(rng.poisson(self.RATE * sample.seconds), self._drops.dtype)
        forward = -rotation_matrix(sample.orientation)[:, 2]
        # From just behind the tip, which may be resting on the surface.
        new["place"] = rng.choice(sample.trail, len(new)) - 0.001 * forward
        new["velocity"] = self.SPEED * rng.normal(forward, self.SPREAD, (len(new), 3))
        new["color"] = rng.normal(sample.color, self.NOISE, (len(new), 3)).clip(0, 255)
        self._drops = np.concatenate([self._drops, new])

    def advance(self, seconds: float) -> None:
        """Drops go on whichever tool is in the hand."""
        drops, painting = self._drops, self._painting
        if not len(drops):
            return
        drops["age"] += seconds
        drops["velocity"] *= np.exp(-self.DRAG * seconds)
        drops["velocity"] -= vec(0, self.GRAVITY * seconds, 0)
        moves = drops["velocity"] * seconds
        fractions = painting.hits(drops["place"], drops["place"] + moves)
        drops["place"] += moves * np.minimum(fractions, 1)[:, None]
        landed = drops[fractions < 1]
        painting.blend(painting.nearest(landed["place"]), landed["color"])
        for place, color in zip(landed["place"], landed["color"], strict=True):
            painting.blend(painting.around(place, self.SPLASH)[0], color)
        self._drops = drops[(fractions >= 1) & (drops["age"] < self.LIFE)]

    def clear(self) -> None:
        self._drops = self._drops[:0]

    def cursor(self, tip: Pose, color: Floats) -> CursorThings:
        aim = tip.to_room(np.array([[(0, 0, 0), (0, 0, -0.02)]]))
        return {"aim": Lines(ends=aim.astype(np.float32), color=scene_color(color))}

    def particles(self) -> CursorThings:
        places, colors = self._drops["place"].astype(np.float32), self._drops["color"]
        return (
            {"drops": Points(positions=places, colors=colors.astype(np.uint8))}
            if len(places)
            else {}
        )


def scene_color(color: Floats) -> tuple[float, float, float]:
    """A colour from 0 to 255, as a scene takes it."""
    red, green, blue = (color / 255).tolist()
    return red, green, blue
