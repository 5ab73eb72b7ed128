"""How long a depth camera may be silent, on a clock that its own stream advances."""

import numpy as np

from sensepipe import DepthCamera, DepthFrame, DeviceError, Intrinsics
from sensepipe.testing import Rig

LENS = Intrinsics(fx=1, fy=1, cx=0, cy=0)


class Slow(DepthCamera):
    opens_in: float = 0
    warms_up_in: float = 0
    lasts: float = 99
    _seconds = 0

    def is_live(self):
        return False

    def open_camera(self):
        self._seconds += self.opens_in
        self._opened_at = self.now
        return self

    def read(self, timeout):
        self._seconds += timeout
        if not 0 <= self.now - self._opened_at - self.warms_up_in < self.lasts:
            return None
        return DepthFrame(time=self.now, depth=np.ones((1, 1), "u2"), scale=1, intrinsics=LENS)

    def is_attached(self):
        return True

    def close(self):
        pass

    @property
    def now(self):
        return self._seconds


def watch(camera):
    """When its first frame came, and when it was given up."""
    first = None
    try:
        while camera.now < 60:
            if camera.wait(0.25) and first is None:
                first = camera.now
    except DeviceError:
        return first, camera.now
    return first, None


def test_the_time_that_a_camera_takes_to_open_and_warm_up_is_not_silence():
    with Rig(Slow, opens_in=20, warms_up_in=6) as rig:
        assert watch(rig.node) == (26, None)


def test_a_camera_that_falls_silent_is_given_up_sooner_than_one_that_never_spoke():
    with Rig(Slow, opens_in=5, lasts=1) as rig:
        assert watch(rig.node) == (5.25, 9)
    with Rig(Slow, opens_in=5, lasts=0) as rig:
        assert watch(rig.node) == (None, 15.25)
