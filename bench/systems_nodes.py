"""The table's own nodes, each of which also notes what it did, and saves that as it stops."""

import sys
import time

import numpy as np

from common import HERE
from sensepipe_plugins.project.screen import ScreenProjector
from sensepipe_plugins.render.window import Window
from sensepipe_plugins.sim.camera import SimulatedCamera
from sensepipe_plugins.track.bodies import BodyTracker
from sensepipe_plugins.track.viewer import ViewerTracker

sys.path.append(str(HERE.parent / "tests"))
from support.monitor import ModelledMonitor


class Noting:
    """Each row is when a step began and ended, and then what `noted` gives."""

    def noted(self) -> list[float]:
        return []

    def start(self) -> None:
        super().start()
        self._rows: list[list[float]] = []

    def step(self) -> None:
        began = self.now
        super().step()
        self._rows.append([began, self.now, *self.noted()])

    def stop(self) -> None:
        np.save(type(self).__name__, self._rows)
        super().stop()


class Camera(Noting, SimulatedCamera):
    def noted(self) -> list[float]:
        """Where the head truly is."""
        return self._home.to_room(self._offset * self.travel).tolist()


class Tracker(Noting, BodyTracker):
    def noted(self) -> list[float]:
        return [self.frame.latest().time]


class Viewer(Noting, ViewerTracker):
    def noted(self) -> list[float]:
        return [self.bodies.latest().time]


class Screen(Noting, ScreenProjector):
    def _follow_eye(self):
        self._measured = self.eye.latest()
        return super()._follow_eye()

    def noted(self) -> list[float]:
        """The time and place of the pose, and the eye that the frame is drawn for."""
        return [self._measured.time, *self._measured.position, *self._eye]


class OnMonitor(Window):
    by_timer: bool = False

    def open_display(self):
        window, now = super().open_display(), lambda: self.now
        # A little slower than the timer, as 59.94 Hz is, but the queue fills in 1 s and not in 30.
        return ModelledMonitor(window, now, time.sleep, true_rate=59, tells=not self.by_timer)

    def stop(self) -> None:
        np.save("OnMonitor", self.display.frames)
        super().stop()
