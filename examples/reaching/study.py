"""Centre-out reaches of 10 cm, in the upright plane. The blocks are in study.toml."""

import numpy as np

from sensepipe import Model, Study, Stylus, Tone, vec
from sensepipe_plugins.haptics import Channel, Field, curl_matrix

HOME = vec(0, 0, 0)
GOAL = Model(mesh="sphere", size=0.012, color="gold", lit=False)
CURSOR = Model(mesh="sphere", size=0.006, color="white", lit=False)


def turned(point, degrees, z=0.0):
    place = complex(point[0], point[1]) * np.exp(1j * np.radians(degrees))
    return vec(place.real, place.imag, z)


def gap(state, place):
    return np.linalg.norm((state.position - place)[:2])


class Reaching(Study):
    def trial(self, direction: float, curl: float = 0, rotation: float = 0, clamp: bool = False):
        target = turned(vec(0.1, 0, 0), direction)
        aim = turned(target, -rotation)  # where the hand is when the cursor is on the target
        yield self.show(lambda: self.view(HOME, rotation))
        yield self.arrive(HOME, hold=1)
        depth = self.stylus.latest().position * vec(0, 0, 1)  # which the screen does not show
        channel = Channel(start=HOME + depth, end=aim + depth, stiffness=800, damping=1.5)
        yield self.push(channel if clamp else Field(damping=curl_matrix(curl, axis=(0, 0, 1))))
        yield self.show(lambda: self.view(target, rotation))
        yield self.pause(self.rng.uniform(0.5, 1))
        go = yield self.play(Tone(frequency=880, seconds=0.1), marker="go")
        there = yield self.arrive(aim, hold=0.3, within=3)
        reach = [state for state in self.stylus if state.time >= go.time]
        if there is None or gap(reach[0], HOME) > 0.01:
            return {"spoilt": "too early" if there else "too slow"}
        fastest = max(reach, key=lambda state: np.linalg.norm(state.velocity))
        left = turned(aim, 90) / np.linalg.norm(aim)
        path = np.round([state.position[:2] for state in reach[::10]], 4)
        return {"error": fastest.position @ left, "force": fastest.force @ left, "path": path}

    def arrive(self, place, **timing):
        self._place = place  # for `simulate`
        return self.until(self.stylus, lambda state: gap(state, place) < 0.006, **timing)

    def view(self, goal, rotation):
        state = self.stylus.latest()
        cursor = turned(state.position if state else HOME, rotation, z=0.01)
        return [GOAL.replace(position=goal), CURSOR.replace(position=cursor)]

    def simulate(self, asked, curl=0, clamp=False):
        """For `--pilot`: a smooth reach, which the curl bends, by somebody who never learns."""
        for time in np.arange(0, 1.4, 0.005):
            part = np.clip(2 * time - 0.5, 0, 1)
            speed, done = np.sin(np.pi * part), (1 - np.cos(np.pi * part)) / 2
            bend = turned(self._place, -90) * speed**2 * curl / 60 * (not clamp)
            position, velocity = done * self._place + bend, np.pi * speed * self._place
            yield Stylus(time=asked.time + time, position=position, velocity=velocity)
