"""`project.screen`."""

import math
from collections.abc import Iterator

import numpy as np

from sensepipe import In, Pose, Problem, Vec3, Views
from sensepipe.geometry import unit
from sensepipe_plugins.project.clipping import Clipped
from sensepipe_plugins.project.perspective import FARTHEST_EYE, off_axis_view, usable_at

SHORTEST_SIDE, LONGEST_SIDE = 0.005, 30.0
OUT_OF_SQUARE_DEG = 2.0


class Screen(Clipped):
    """Makes a real screen a window into the scene, for a tracked eye.

    The eye is predicted to the time at which the frame will be seen.
    """

    eye: In[Pose]
    lower_left: Vec3
    """The picture's corners in the room, in metres, as the viewer sees them."""
    lower_right: Vec3
    upper_left: Vec3

    def check_settings(self) -> Iterator[Problem]:
        yield from super().check_settings()
        sides = {key: getattr(self, key) - self.lower_left for key in ("lower_right", "upper_left")}
        faults = []
        for (key, side), extent in zip(sides.items(), ["wide", "high"], strict=True):
            length = math.hypot(*side)
            if length < SHORTEST_SIDE:
                faults.append(Problem(key, "is at lower_left, so the corners make no rectangle."))
            elif length > LONGEST_SIDE:
                text = f"makes the screen {length:.0f} m {extent}; the limit is {LONGEST_SIDE:g}."
                faults.append(Problem(key, f"{text} Units are metres."))
        if not faults and math.hypot(*self.lower_left) > FARTHEST_EYE / 10:
            faults.append(Problem("lower_left", "is over a kilometre away. Units are metres."))
        yield from faults
        if not faults:
            cosine = unit(sides["lower_right"]) @ unit(sides["upper_left"])
            angle = math.degrees(math.acos(np.clip(cosine, -1, 1)))
            if abs(angle - 90) > OUT_OF_SQUARE_DEG:
                text = f"the corners make no rectangle: the sides meet at {angle:.1f} degrees here."
                yield Problem("lower_left", f"{text} Check lower_right and upper_left.")

    def start(self) -> None:
        self._corners = np.array([self.lower_left, self.lower_right, self.upper_left])
        across, upward = self._corners[1:] - self.lower_left
        # Until there is an eye, look from straight in front.
        away = unit(np.cross(across, upward)) * math.hypot(*(across + upward))
        self._eye = self._corners[1:].mean(axis=0) + away

    def step(self) -> None:
        if pose := usable_at(self.eye.latest(), self.next_frame.time):
            self._eye = pose.position
        view = off_axis_view(self._corners, self._eye, self.near, self.far)
        self.views.send(Views(views=(view,)))
