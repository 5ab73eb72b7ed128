"""The place of an entry in `scene.objects`."""

from typing import Any

import numpy as np

from sensepipe import EyeSide, Group, Record, Thing, Vec3
from sensepipe.geometry import ZERO, yaw_pitch_roll


class Placement(Record):
    """A group, as one writes it in a pipeline: only a place, for others to name as `parent`."""

    parent: str | None = None
    """Another object here, in whose frame its place is given."""
    position: Vec3 = ZERO
    """Where its origin goes or, for a mesh with a `size`, its middle."""
    rotation_deg: Vec3 = ZERO
    """Yaw about y, then pitch about x, then roll about z."""
    eye: EyeSide | None = None
    """The only eye of a stereo pair that sees it, and its children."""

    def thing(self) -> Thing:
        return Group(**self._place())

    def _place(self) -> dict[str, Any]:
        orientation = yaw_pitch_roll(np.radians(self.rotation_deg))
        place = {"parent": self.parent, "position": self.position, "orientation": orientation}
        return place | {"eye": self.eye}
