"""The brush, the fader and the spray."""

from typing import NamedTuple

import numpy as np

from sensepipe import Lines, Model, Points, Pose, vec
from sensepipe.geometry import Floats, rotation_matrix
from sensepipe_plugins.paint.painting import Painting

Marks = dict[str, Model | Lines | Points]


class Touch(NamedTuple):
    """A moment's use of a tool."""

    trail: Floats
    """Where the tip has been, at each tick."""
    orientation: Floats
    seconds: float
    color: Floats
    """sRGB, from 0 to 255."""


class Brush:
    name, purpose = "Brush", "hold the button to colour the nearest vertex"
    REACH = 0.015

    def __init__(self, painting: Painting) -> None:
        self._painting = painting

    def apply(self, touch: Touch) -> None:
        self._painting.blend(self._painting.nearest(touch.trail, self.REACH), touch.color)

    def marks(self, tip: Pose, color: Floats) -> Marks:
        spots = self._painting.nearest(tip.position[None], self.REACH)
        if not len(spots):
            return {}
        ends = np.array([[tip.position, self._painting.place_of(spots[0])]], np.float32)
        return {
            "line": Lines(ends=ends),
            "vertex": Points(positions=ends[:, 1], color=shade(color), size=5),
        }


class Fader:
    name, purpose = "Fader", "hold the button to blend the colour in around the tip"
    PACE = 6.0
    """At the tip, all but 1/e of the way is gone in 1/PACE seconds."""
    NOISE = 10.0

    def __init__(self, painting: Painting, rng: np.random.Generator, radius: float) -> None:
        self._painting, self._rng, self._radius = painting, rng, radius

    def apply(self, touch: Touch) -> None:
        length = np.linalg.norm(touch.trail[-1] - touch.trail[0])
        dabs = min(1 + int(3 * length / self._radius), len(touch.trail))
        for piece in np.array_split(touch.trail, dabs):
            spots, distances = self._painting.around(piece[-1], self._radius)
            doses = self.PACE * touch.seconds / dabs * (1 - distances / self._radius)
            colors = self._rng.normal(touch.color, self.NOISE, (len(spots), 3))
            self._painting.blend(spots, colors, 1 - np.exp(-doses))

    def marks(self, tip: Pose, color: Floats) -> Marks:
        size = 2 * self._radius
        halo = Model(mesh="sphere", size=size, position=tip.position, color=shade(color))
        return {"halo": halo.replace(opacity=0.25, solid=False)}


class Spray:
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

    def apply(self, touch: Touch) -> None:
        rng = self._rng
        new = np.zeros(rng.poisson(self.RATE * touch.seconds), self._drops.dtype)
        forward = -rotation_matrix(touch.orientation)[:, 2]
        # From just behind the tip, which may be resting on the surface.
        new["place"] = rng.choice(touch.trail, len(new)) - 0.001 * forward
        new["velocity"] = self.SPEED * rng.normal(forward, self.SPREAD, (len(new), 3))
        new["color"] = rng.normal(touch.color, self.NOISE, (len(new), 3)).clip(0, 255)
        self._drops = np.concatenate([self._drops, new])

    def fly(self, seconds: float) -> None:
        """Drops go on whichever tool is in the hand."""
        drops, painting = self._drops, self._painting
        if not len(drops):
            return
        drops["age"] += seconds
        drops["velocity"] *= np.exp(-self.DRAG * seconds)
        drops["velocity"] -= vec(0, self.GRAVITY * seconds, 0)
        moves = drops["velocity"] * seconds
        shares = painting.hits(drops["place"], drops["place"] + moves)
        drops["place"] += moves * np.minimum(shares, 1)[:, None]
        landed = drops[shares < 1]
        painting.blend(painting.nearest(landed["place"]), landed["color"])
        for place, color in zip(landed["place"], landed["color"], strict=True):
            painting.blend(painting.around(place, self.SPLASH)[0], color)
        self._drops = drops[(shares >= 1) & (drops["age"] < self.LIFE)]

    def clear(self) -> None:
        self._drops = self._drops[:0]

    def marks(self, tip: Pose, color: Floats) -> Marks:
        aim = tip.to_room(np.array([[(0, 0, 0), (0, 0, -0.02)]]))
        return {"aim": Lines(ends=aim.astype(np.float32), color=shade(color))}

    def mist(self) -> Marks:
        places, colors = self._drops["place"].astype(np.float32), self._drops["color"]
        return (
            {"mist": Points(positions=places, colors=colors.astype(np.uint8))}
            if len(places)
            else {}
        )


def shade(color: Floats) -> tuple[float, float, float]:
    """A colour from 0 to 255, as a scene takes it."""
    red, green, blue = (color / 255).tolist()
    return red, green, blue
