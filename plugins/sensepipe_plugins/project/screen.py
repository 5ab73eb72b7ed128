"""`project.screen`."""

import math
from collections.abc import Iterator

import numpy as np

from sensepipe import Pose, Problem, Vec3
from sensepipe.geometry import Floats, unit
from sensepipe_plugins.project.off_axis import OffAxisProjector, covered_by
from sensepipe_plugins.project.perspective import FARTHEST_EYE, ScreenPlane

SHORTEST_SIDE, LONGEST_SIDE = 0.005, 30.0
OUT_OF_SQUARE_DEG = 2.0
_CORNERS_ADVICE = "Give the corners as the viewer sees them: left and right may be swapped"
_FACING_AWAY = """The screen faces away from the eye.
Its left and right corners may be swapped,
or the tracker's rest may lie behind it."""


class ScreenProjector(OffAxisProjector):
    """Makes a real screen a window into the scene, for a tracked eye.

    The eye is predicted to the time at which the frame will be seen.
    """

    lower_left: Vec3
    """The picture's corners in the room, in metres, as the viewer sees them."""
    lower_right: Vec3
    upper_left: Vec3
    follow_window: bool = False
    """Take the corners to be the whole monitor's, and show the part that the window covers."""
    keep_proportions: bool = False
    """Trim the screen to the window's shape, so that corners that are a guess stretch nothing."""
    walk_around: bool = False
    """Whether the viewer is meant to go behind it, as with one face of a cube of screens."""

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
        corners = np.array([self.lower_left, self.lower_right, self.upper_left])
        self._whole = self._shown = ScreenPlane(corners)
        self._warned: set[bool] = set()
        self._has_been_in_front = {False: False, True: False}  # by whether it was tracked
        self._notice: str | None = None
        self._window: object = None
        self._face(corners)

    def step(self) -> None:
        frame = self.next_frame
        if (self.follow_window or self.keep_proportions) and frame[1:] != self._window:
            self._window = frame[1:]
            self._shown = covered_by(frame, self._whole) if self.follow_window else self._whole
            if self.keep_proportions:
                self._shown = _trimmed(self._shown, frame.size[0] / frame.size[1])
        if (pose := self._follow_eye()) and not self.walk_around:
            self._check_side(pose)
        self._send_views(self._shown, self._notice)

    def _check_side(self, eye: Pose) -> None:
        """A tracked eye in front proves the corners right. One at rest there does not."""
        if self._whole.faces(eye.position):
            self._has_been_in_front[eye.tracked] = True
        else:
            self._warn_behind(eye)
        is_proven = self._has_been_in_front[True] or self._has_been_in_front[eye.tracked]
        self._notice = None if is_proven else _FACING_AWAY

    def _warn_behind(self, eye: Pose) -> None:
        """Once for an eye that is only assumed, and once for one that is seen."""
        if eye.tracked not in self._warned:
            self._warned.add(eye.tracked)
            which = "eye" if eye.tracked else "untracked eye"
            text = f"the screen faces away from the {which}, at {_format_position(eye.position)}"
            rest = "" if eye.tracked else " If they are right, move the tracker's rest."
            self.say(f"{text}, so it shows nothing true. {_CORNERS_ADVICE}.{rest}")


def _trimmed(screen: ScreenPlane, aspect: float) -> ScreenPlane:
    """Its largest middle part that is `aspect` times as wide as it is high."""
    width, height = (math.dist(screen.corners[0], corner) for corner in screen.corners[1:])
    across, up = min(aspect * height / width, 1) / 2, min(width / aspect / height, 1) / 2
    return screen.part(0.5 - across, 0.5 - up, 0.5 + across, 0.5 + up)


def _format_position(place: Floats) -> str:
    return "[{:.3g}, {:.3g}, {:.3g}]".format(*place.round(3))
