"""`project.monitor`."""

import math
from typing import Annotated

import numpy as np

from sensepipe import Frame, Out, Vec3, Views, between
from sensepipe.geometry import ZERO
from sensepipe_plugins.project.off_axis import OffAxisProjector, covered_by
from sensepipe_plugins.project.perspective import ScreenPlane

INCH = 0.0254
ASSUMED_INCHES, FEWEST_INCHES, MOST_INCHES = 15.6, 5, 120
WORST_STRETCH = 1.15
"""Enough for a 16:9 picture on a 16:10 panel."""
_ASPECT_CODES = [(160, 90), (160, 100), (1600, 900), (1600, 1000)]
"""What televisions and projectors claim, to give their shape and no size."""


class MonitorProjector(OffAxisProjector):
    """Makes the renderer's monitor a window into the scene, at the size that the monitor reports.

    The monitor faces +z. A window shows the part of it that it covers.
    """

    whole: Out[Views]
    """A view of the whole monitor, whose `screen` has its corners. It is sent when they change."""
    top: Vec3 = ZERO
    """The middle of the picture's top edge, in the room."""
    diagonal_inches: Annotated[float, between(1, 500, "inches")] | None = None
    """The picture's size, for a monitor that reports none or a wrong one."""

    def start(self) -> None:
        self._window: object = None
        self._monitor: object = None
        self._place((16, 9), self.diagonal_inches or ASSUMED_INCHES)

    def step(self) -> None:
        frame = self.next_frame
        if frame[1:] != self._window:
            monitor = frame.monitor_size or frame.size, frame.monitor_mm
            if monitor != self._monitor:
                self._monitor = monitor
                self._place(monitor[0], self.diagonal_inches or self._reported_inches(frame))
            self._window, self._shown = frame[1:], covered_by(frame, self._whole)
        self._follow_eye()
        self._send_views(self._shown)

    def _reported_inches(self, frame: Frame) -> float:
        if frame.monitor_size is None:
            return ASSUMED_INCHES
        millimetres = frame.monitor_mm or (0, 0)
        if fault := size_fault(frame.monitor_size, millimetres):
            self.say(
                f"the monitor {fault}, so it is taken to be {ASSUMED_INCHES:g} inches. "
                "Give its true diagonal as diagonal_inches."
            )
            return ASSUMED_INCHES
        inches = math.hypot(*millimetres) / 1000 / INCH
        self.say(f"the monitor reports {inches:.1f} inches. If it is wrong, set diagonal_inches.")
        return inches

    def _place(self, pixels: tuple[int, int], inches: float) -> None:
        """Its shape is taken from its pixels, as many monitors round their size to centimetres."""
        width, height = np.array(pixels) * inches * INCH / math.hypot(*pixels)
        corners = np.array([(-0.5, -1, 0), (0.5, -1, 0), (-0.5, 0, 0)]) * (width, height, 0)
        self._whole = ScreenPlane(corners + self.top)
        self._face(self._whole.corners)
        self.whole.send(Views(views=(self._whole.view(self._eye, self.near, self.far),)))


def size_fault(pixels: tuple[int, int], millimetres: tuple[int, int]) -> str | None:
    """Why the size that a monitor reports cannot be its own. It may be turned on its side."""
    (short, long), (short_mm, long_mm) = sorted(pixels), sorted(millimetres)
    # Where a monitor is silent, X and glfw make up a size of 96 dots an inch.
    is_made_up = max(abs(long_mm - long * 25.4 / 96), abs(short_mm - short * 25.4 / 96)) < 1
    if short_mm <= 0 or is_made_up:
        return "reports no size"
    stretch = long_mm / short_mm * short / long
    inches = math.hypot(long_mm, short_mm) / 1000 / INCH
    is_likely = 1 / WORST_STRETCH < stretch < WORST_STRETCH and FEWEST_INCHES < inches < MOST_INCHES
    if not is_likely or (long_mm, short_mm) in _ASPECT_CODES:
        return "reports an unlikely size, {} by {} mm".format(*millimetres)
    return None
