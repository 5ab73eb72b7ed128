"""`project.headset`."""

import math
from collections.abc import Iterator
from typing import Annotated

from sensepipe import In, Pose, Problem, Views, between, vec
from sensepipe.geometry import ZERO
from sensepipe_plugins.project.clipping import Clipped
from sensepipe_plugins.project.perspective import usable_at
from sensepipe_plugins.render import Eye, EyeDistance, eye_views

Angle = Annotated[float, between(-80, 80, "degrees")]
Edges = tuple[Angle, Angle, Angle, Angle]

# What the DK2's lens pass reads, at its lenses' 36 mm of panel for each unit of tangent. That
# picture's pixels are not square, so these are not in the proportion of 960 to 1080.
DK2_FOV_DEG = (54.755, 54.755, 60.652, 60.652)


class HeadsetEyes(Clipped):
    """A view for each eye of a headset, side by side. The defaults are the Oculus DK2's.

    The pose is predicted to when the frame will be seen. While it is lost, the view holds.
    """

    pose: In[Pose]
    """Of the point midway between the eyes."""
    eye_distance: EyeDistance = 0.0635
    """In metres."""
    left_fov_deg: Edges = DK2_FOV_DEG
    """How far the left eye sees: to the left, to the right, down and up."""
    right_fov_deg: Edges | None = None
    """The same, for the right eye. Without it, the left's mirror image."""

    def check_settings(self) -> Iterator[Problem]:
        yield from super().check_settings()
        for key in ("left_fov_deg", "right_fov_deg"):
            left, right, down, up = getattr(self, key) or DK2_FOV_DEG
            if min(left + right, down + up) < 5:
                text = "is under 5 degrees across. Give each edge's angle from straight ahead, such"
                yield Problem(key, f"{text} as [50, 45, 55, 55]: left, right, down and up.")

    def start(self) -> None:
        left, right, down, up = self.left_fov_deg
        edges = (self.left_fov_deg, self.right_fov_deg or (right, left, down, up))
        self._tangents = [_tangents(*angles) for angles in edges]
        self._head = Pose(position=ZERO, tracked=False)

    def step(self) -> None:
        pose = usable_at(self.pose.latest(), self.next_frame.time)
        if pose and (pose.tracked or not self._head.tracked):
            self._head = pose
        head = self._head
        places = head.to_room(vec(-0.5, 0.5)[:, None] * vec(self.eye_distance, 0, 0))
        left, right = (
            Eye(head.replace(position=place), tangents)
            for place, tangents in zip(places, self._tangents, strict=True)
        )
        self.views.send(Views(views=eye_views(head, left, right, self.near, self.far)))


def _tangents(*degrees: float) -> tuple[float, float, float, float]:
    left, right, down, up = (math.tan(math.radians(angle)) for angle in degrees)
    return -left, right, -down, up
