"""`make soak`: a kiosk comes back by itself, a hundred times over."""

import os
import random
import time

import numpy as np
import pytest

from support.exhibit import WORKERS, Exhibit, Screen, ServiceManager
from support.usage import usage_of

DRIVERS = ["freenect", "openni", "realsense"]
ROUNDS = int(os.environ.get("SOAK_ROUNDS", 34))
pytestmark = pytest.mark.timeout(60 * ROUNDS + 300)


@pytest.mark.parametrize("driver", DRIVERS)
def test_each_round_loses_the_camera_the_display_and_a_node(pipe, driver):
    rng, waits, usage = random.Random(driver), [], []
    with Screen() as screen, ServiceManager(pipe) as manager:
        exhibit = Exhibit(pipe, driver, screen)
        manager.await_status("camera waits", "window waits")
        exhibit.plug.touch()
        screen.start()
        exhibit.await_picture()
        for _ in range(ROUNDS):
            for fault in rng.sample([exhibit.plug.unlink, screen.kill], 2):
                fault()
            manager.await_status("camera waits", "window")
            mends = [exhibit.plug.touch, screen.start]
            mends.append(lambda: exhibit.kill_worker(rng.choice(WORKERS[:2])))
            for mend in rng.sample(mends, 3):
                mend()
            mended_at = time.monotonic()
            exhibit.await_picture()
            waits.append(time.monotonic() - mended_at)
            usage.append(usage_of([exhibit.run.pid]))
        exhibit.run.terminate()
        assert exhibit.run.wait() == 143
    early, late = np.median(usage[2:7], axis=0), np.median(usage[-5:], axis=0)
    print(
        f"{driver}: back {len(waits)} times, in {np.median(waits):.1f} s, and {max(waits):.1f} s at"
        f" most. The supervisor's memory, rings and files go from {early} to {late}"
    )
    assert late[0] < early[0] + 2 and late[2] <= early[2] + 1
