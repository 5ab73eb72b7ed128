"""`project.headset`."""

import math
from collections.abc import Iterator
from typing import Annotated

from sensepipe import In, Pose, Problem, Views, between, vec
from sensepipe.geometry import ZERO
from sensepipe_plugins.project.clipping import ClippingProjector
from sensepipe_plugins.project.perspective import predicted_if_valid
from sensepipe_plugins.render import Eye, EyeDistance, eye_views

Angle = Annotated[float, between(-80, 80, "degrees")]
Edges = tuple[Angle, Angle, Angle, Angle]
Tangents = tuple[float, float, float, float]

DEFAULT_FOV_DEG = (48.0, 48.0, 54.0, 54.0)
"""About the DK2's, for a display that has no lenses to ask."""


class HeadsetProjector(ClippingProjector):
    """A view for each eye of a headset, side by side.

    The pose is predicted to when the frame will be seen. While it is lost, the view holds.
    """

    pose: In[Pose]
    """Of the point midway between the eyes."""
    eye_distance: EyeDistance = 0.0635
    """In metres."""
    left_fov_deg: Edges | None = None
    """How far the left eye sees: left, right, down and up. By default, what the display shows."""
    right_fov_deg: Edges | None = None
    """The same, for the right eye. Without it, the left's mirror image."""

    def check_settings(self) -> Iterator[Problem]:
        yield from super().check_settings()
        for key in ("left_fov_deg", "right_fov_deg"):
            left, right, down, up = getattr(self, key) or DEFAULT_FOV_DEG
            if min(left + right, down + up) < 5:
                text = "is under 5 degrees across. Give each edge's angle from straight ahead, such"
                yield Problem(key, f"{text} as [50, 45, 55, 55]: left, right, down and up.")

    def start(self) -> None:
        self._head = Pose(position=ZERO, tracked=False)

    def step(self) -> None:
        pose = predicted_if_valid(self.pose.latest(), self.next_frame.time)
        if pose and (pose.tracked or not self._head.tracked):
            self._head = pose
        head = self._head
        places = head.to_room(vec(-0.5, 0.5)[:, None] * vec(self.eye_distance, 0, 0))
        left, right = (
            Eye(head.replace(position=place), tangents)
            for place, tangents in zip(places, self._frusta(), strict=True)
        )
        self.views.send(Views(views=eye_views(head, left, right, self.near, self.far)))

    def _frusta(self) -> tuple[Tangents, Tangents]:
        shown = self.next_frame.tangents or _tangents(DEFAULT_FOV_DEG)
        left = _tangents(self.left_fov_deg) if self.left_fov_deg else shown
        mirrored = (-left[1], -left[0], left[2], left[3])
        return left, _tangents(self.right_fov_deg) if self.right_fov_deg else mirrored


def _tangents(degrees: Edges) -> Tangents:
    left, right, down, up = (math.tan(math.radians(angle)) for angle in degrees)
    return -left, right, -down, up
