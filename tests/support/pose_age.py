"""Holds a headset's `pose_age_ms` between bounds that its own node takes, on any machine."""

import numpy as np

TIMED = """
from {module} import {name}

class Timed({name}):
    _frames = 0

    def wait(self, timeout):
        due = super().wait(timeout)
        self._before_pose, self._drawn = self.now, None
        return due

    def start(self):
        super().start()
        present = self.display.present
        self.display.present = lambda: (self._note(), present())

    def step(self):
        self._after_pose = self.now

    def draw(self, ctx, view):
        time.sleep(0.02)
        self._drawn = self.now

    def _note(self):
        least = self._drawn - self._after_pose if self._drawn else 0
        log("bounds", least, self.now - self._before_pose)
        self._frames += bool(self._drawn)
        if self._frames == 5:
            self.end_run()
"""


def check_pose_age(pipe, target):
    module, name = target.split(":")
    pipeline = 'nodes.headset = { type = "mine:Timed", detail = 0.1, size = [32, 16] }'
    pipe.write(pipeline, TIMED.format(module=module, name=name))
    longest = pipe.run("--headless").nodes["headset"]["pose_age_ms"]["max"]
    least, most = 1000 * np.loadtxt(pipe.folder / "bounds").max(axis=0)
    assert 40 <= least - 0.001 <= longest <= most + 0.001
