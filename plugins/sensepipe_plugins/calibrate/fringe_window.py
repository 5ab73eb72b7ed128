"""The windows of `pipe calibrate projector`, which stand in for the pipeline's own."""

from pathlib import Path
from typing import Any

import numpy as np

from sensepipe import DepthFrame, DeviceError, Queue, Renderer, View
from sensepipe_plugins.calibrate.capture import FringeCapture
from sensepipe_plugins.calibrate.fringes import GREY, Fringe

FRAME_TIMEOUT, FRAMES_WITHOUT_COLOR = 30.0, 60
_NO_COLOR = (
    "the camera sends depth, but no colour to see the patterns in. It needs a colour camera that "
    "its driver aligns with depth, as a Kinect, an Xtion Live and most RealSenses have. To try a "
    "simulated rig, pass sim.camera's frames through sim.projector."
)


class BlackWindow(Renderer):
    """Keeps another projector dark."""

    rate = 2


class FringeWindow(Renderer):
    """Shows each pattern in turn, and leaves what the camera saw in a file, as a `Footage`."""

    frames: Queue[DepthFrame]
    file: str
    rate = 10

    def start(self) -> None:
        vertex, fragment = (
            Path(__file__).with_name(f"fringe.{stage}.glsl").read_text("utf-8")
            for stage in ("vert", "frag")
        )
        ctx = self.display.ctx
        self._triangle = ctx.vertex_array(ctx.program(vertex, fragment), [])
        self._capture, self._size = FringeCapture(), self.size
        self._fringe: Fringe | None = GREY
        self._last_frame_at, self._without_color = self.now, 0

    def step(self) -> None:
        for frame in self.frames:
            self._capture.keep(frame)
            self._last_frame_at = self.now
            self._without_color = self._without_color + 1 if frame.color is None else 0
        if self._without_color > FRAMES_WITHOUT_COLOR:
            raise DeviceError(_NO_COLOR)
        if self.now - self._last_frame_at > FRAME_TIMEOUT:
            raise DeviceError(f"the camera has sent no frame for {FRAME_TIMEOUT:g} s.")
        if self._fringe != GREY and self.next_frame.size != self._size:
            raise DeviceError("the window was resized while it showed the patterns.")
        self._fringe, self._size = self._capture.pattern_at(self.now), self.next_frame.size
        if self._fringe is None:
            self.end_run()

    def draw(self, ctx: Any, view: View) -> None:
        self._triangle.program["cycles"], self._triangle.program["phase"] = self._fringe or GREY
        self._triangle.render(vertices=3)

    def stop(self) -> None:
        found = {} if self._fringe else self._capture.footage(self._size)._asdict()
        with Path(self.file).open("wb") as file:
            np.savez(file, **found)
