"""What lights a scene. One that holds neither of these has a sun and a sky of its own."""

import math
from typing import Literal

from sensepipe.messages.fields import check_color, make_plain
from sensepipe.messages.visible import VisibleThing
from sensepipe.settings import Color


class Light(VisibleThing):
    """A sun, a point or a spot, as glTF's KHR_lights_punctual has them. It shines along its -z.

    ```python
    Light(kind="spot", position=vec(0, 1, 0), orientation=geometry.facing(vec(0, -1, 0)))
    ```
    """

    kind: Literal["sun", "point", "spot"]
    """A sun's rays are parallel. A point shines every way, and a spot in a cone."""
    color: Color = "white"
    """Of its light."""
    intensity: float | None = None
    """Lux for a sun, or else candela. Pi lux shows a colour in full. None suits a table or room."""
    range: float | None = None
    """The distance, in metres, by which a point or a spot has faded to nothing."""
    outer_cone: float = math.pi / 6
    """The angle from a spot's axis at which its light ends, in radians, up to a right angle."""
    inner_cone: float | None = None
    """The angle at which it begins to fade. None is two thirds of `outer_cone`."""
    shadow: bool = True
    """Whether a sun or a spot casts shadows. A point casts none."""

    def __post_init__(self) -> None:
        VisibleThing.__post_init__(self)
        check_color(self, "color")
        if self.kind not in ("sun", "point", "spot"):
            raise ValueError(f'a Light is a "sun", a "point" or a "spot", not {self.kind!r}')
        _check_intensity(self.intensity or 0)
        if self.range is not None and not self.range > 0:
            raise ValueError(f"a Light's range must be more than 0: {self.range}")
        if not 0 < self.outer_cone <= math.pi / 2 + 1e-6:
            raise ValueError("a Light's outer cone must be more than 0, and at most a right angle")
        if not 0 <= (self.inner_cone or 0) <= self.outer_cone:
            raise ValueError("a Light's inner cone must lie within its outer cone")


class Environment(VisibleThing):
    """Light from all around, which metals also reflect. Its `orientation` turns it.

    ```python
    Environment(source="studio", intensity=0.5, background=True)
    ```
    """

    source: str = "studio"
    """One of "studio" and "uniform", or the absolute path of an equirectangular `.hdr` or photo."""
    color: Color = "white"
    """Tints it."""
    intensity: float = 1.0
    """Multiplies its light."""
    background: bool = False
    """Whether it is also seen, behind everything."""

    def __post_init__(self) -> None:
        VisibleThing.__post_init__(self)
        make_plain(self, "source")
        check_color(self, "color")
        _check_intensity(self.intensity)


def _check_intensity(intensity: float) -> None:
    if not 0 <= intensity < math.inf:
        raise ValueError(f"intensity must be finite and not negative: {intensity}")
