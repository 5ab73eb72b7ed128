"""Simulated styluses and a physics world, joined by links that can be delayed, stalled and cut."""

from collections import deque
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from sensepipe import Model, Scene, vec
from sensepipe.testing import Rig
from sensepipe_plugins.physics.node import World
from support.touch import OMNI_PEAK, PREMIUM_PEAK, felt, write_path

COLUMNS = "time,x,y,z,button,grip"
TABLE = Model(mesh="box", size=(0.6, 0.05, 0.6), position=vec(0, -0.025, 0), friction=0.5)
"""Its top is at y = 0."""
STYLUS_STEP = 0.004
"""In real time, a stylus's Python side runs so often."""


def moves(start, *legs):
    """Rows of a smooth path. Each leg is seconds, a place or None, and perhaps button and grip."""
    rows = [(0, *start, 0, 1)]
    for seconds, place, *more in legs:
        time, *origin = rows[-1][:4]
        state = (*more, *rows[-1][4 + len(more) :])
        way = np.zeros(3) if place is None else np.subtract(place, origin)
        for t in np.linspace(0, 1, max(round(seconds * 500), 1) + 1)[1:]:
            rows.append((time + t * seconds, *(origin + way * t * t * (3 - 2 * t)), *state))
    return np.array(rows)


class Link:
    """Keeps its messages in order, and gives the newest of those that have arrived."""

    def __init__(self, delay):
        self._delay, self._waiting = delay, deque()

    def pass_on(self, messages, now):
        self._waiting += [(now + self._delay(now), message) for message in messages]
        newest = None
        while self._waiting and self._waiting[0][0] <= now + 1e-9:
            newest = self._waiting.popleft()[1]
        return newest


class Bench:
    """One stylus and its world. `delay(time)` is each way's, beyond that of their own steps."""

    def __init__(self, stack, stylus, things, delay, world_settings):
        self.stylus, self.given, self.scenes, self._states = stylus, things, [], []
        self._stack, self._world_settings = stack, world_settings
        self._links = {port: Link(delay) for port in ("couplings", "motions", "scene")}
        self._stalled_until = 0
        self.restart()

    def put(self, **things):
        """Add or replace things. None removes one."""
        self.given = {k: v for k, v in (self.given | things).items() if v is not None}
        self.world.send("scene", Scene(objects=self.given))

    def stall(self, seconds):
        """As a kill does too, until `restart`."""
        self._stalled_until = self.stylus.now + seconds

    def restart(self):
        self.world = Rig(World, **self._world_settings)
        self.world._clock.advance(self.stylus.now)
        self._stack.enter_context(self.world)
        self._stalled_until = 0
        self.put()

    def run(self, seconds=np.inf):
        end = self.stylus.now + seconds
        while self.stylus.now < end - 1e-9 and not self.stylus.finished:
            self._step()
        return self

    def felt(self):
        peak = PREMIUM_PEAK if self.stylus.node.model == "premium" else OMNI_PEAK
        result = felt(self._states, peak)
        result.held = np.array([state.held for state in self._states])
        result.touched = np.array([state.touched for state in self._states])
        return result

    def track(self, name, field="position"):
        """The times of the scenes that hold a thing, and one of its fields in each."""
        scenes = [scene for scene in self.scenes if name in scene.objects]
        values = [getattr(scene.objects[name], field) for scene in scenes]
        return np.array([scene.time for scene in scenes]), np.array(values)

    def top_speed(self, name):
        return np.linalg.norm(self.track(name, "velocity")[1], axis=1).max()

    def _step(self):
        stylus, world, links = self.stylus, self.world, self._links
        if stylus.now < self._stalled_until:
            world._clock.advance(STYLUS_STEP)
        else:
            world.run(STYLUS_STEP)
        scenes = world.sent("scene")
        self.scenes += scenes
        stylus.run(STYLUS_STEP)
        self._states += stylus.sent("state")
        for port, messages in (("scene", scenes), ("motions", world.sent("motions"))):
            if message := links[port].pass_on(messages, stylus.now):
                stylus.send(port, message)
        if message := links["couplings"].pass_on(stylus.sent("couplings")[-1:], stylus.now):
            world.send("stylus", message)


@contextmanager
def coupled(rows, things, delay=0.0, world=None, columns=COLUMNS, **settings):
    with ExitStack() as stack:
        path = write_path(Path(stack.enter_context(TemporaryDirectory()), "p.csv"), rows, columns)
        stylus = stack.enter_context(Rig("sim.stylus", path=path, **settings))
        delay_at = delay if callable(delay) else lambda _: delay
        yield Bench(stack, stylus, {"table": TABLE, **things}, delay_at, world or {})
