"""`project.camera`."""

import math
from collections.abc import Iterator
from typing import Annotated

from sensepipe import In, Pose, Problem, Vec3, View, Views, between, optional, vec
from sensepipe.geometry import ZERO, frustum, rotation_matrix, unit, view_matrix
from sensepipe_plugins.project.clipping import ClippingProjector
from sensepipe_plugins.project.perspective import aimed_view, predicted_if_valid
from sensepipe_plugins.render import side_by_side


class CameraProjector(ClippingProjector):
    """An ordinary perspective camera, fixed or carried by a pose.

    In stereo, `look_at` appears on the screen, and the eyes are a thirtieth of its distance apart.
    """

    pose: In[Pose] = optional()
    """Places and aims the camera, in place of `position` and `look_at`."""
    position: Vec3 = vec(0, 0, 1)
    look_at: Vec3 = ZERO
    fov_deg: Annotated[float, between(1, 170, "degrees")] = 50.0
    """From the bottom of the picture to the top."""

    def check_settings(self) -> Iterator[Problem]:
        yield from super().check_settings()
        if not 1e-9 < math.dist(self.position, self.look_at) < 1e9:
            yield Problem("look_at", "must be somewhere other than position, and within sight.")

    def start(self) -> None:
        x, y, z = unit(self.look_at - self.position).tolist()
        up = vec(0, 1, 0) if math.hypot(x, z) > 1e-9 else vec(0, 0, y)
        self._view = aimed_view(self.position, self.look_at, up)

    def step(self) -> None:
        frame = self.next_frame
        if pose := predicted_if_valid(self.pose.latest(), frame.time):
            self._view = view_matrix(rotation_matrix(pose.orientation).T, pose.position)
        top = math.tan(math.radians(self.fov_deg) / 2)
        right = top * frame.size[0] / frame.size[1]

        def view(shift: float) -> View:
            """From one side, by a share of the distance to `look_at`."""
            moved = self._view.copy()
            moved[0, 3] -= (
                shift * math.hypot(*(self._view @ [*self.look_at, 1])[:3]) if shift else 0
            )
            edges = (-right - shift, right - shift, -top, top)
            return View(view=moved, projection=frustum(*edges, self.near, self.far))

        views = side_by_side(view(-1 / 60), view(1 / 60)) if frame.stereo else (view(0),)
        self.views.send(Views(views=views))
