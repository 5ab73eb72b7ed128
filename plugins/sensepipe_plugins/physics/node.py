"""`physics.world`."""

import math
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Annotated

from sensepipe import Contact, DeviceError, Filter, Many, Out, Problem, Scene, Vec3, between, vec
from sensepipe_plugins.physics.scenes import SceneMerger, SceneWriter

_LONGEST_LAG = 0.02
"""How far it may fall behind the clock. Time beyond that is dropped, and never made up."""
_STRONGEST_GRAVITY = 100
_MOST_WARNINGS = 50


class World(Filter):
    """Moves the models that have a `mass`, and passes the rest of its scenes on."""

    scene: Many[Scene]
    scene_: Out[Scene]
    """All that it was given, with each moving model's place and velocity in the room."""
    contacts: Out[Contact]
    """One for each knock."""
    rate = 120
    """How often it reads its inputs, and sends what has moved."""
    gravity: Vec3 = vec(0, -9.81, 0)
    """In metres a second squared."""
    timestep: Annotated[float, between(0.0001, 0.005, "seconds")] = 0.001
    """Of the simulation. Twice as long is half the work."""

    def check_settings(self) -> Iterator[Problem]:
        if not math.hypot(*self.gravity) <= _STRONGEST_GRAVITY:
            yield Problem(
                "gravity", f"must be at most {_STRONGEST_GRAVITY} metres a second squared."
            )

    def start(self) -> None:
        if find_spec("mujoco") is None:
            raise DeviceError('needs MuJoCo: pip install "sensepipe[physics]"')
        from sensepipe_plugins.physics.simulation import Simulation

        self._warned: set[str] = set()
        self._period = 1 / (self.rate or 120)
        self._dropped = 0.0
        self._simulation = Simulation(self.gravity, self.timestep, self.now, self._warn)
        self._merger = SceneMerger(self.scene, self._warn)
        self._writer = SceneWriter(self._simulation)

    def warm_up(self) -> None:
        if self._read_scenes():
            self._send(has_news=True)

    def step(self) -> None:
        self._drop_lost_time()
        deadline = self.now + max(self._period, _LONGEST_LAG)
        self._simulation.advance_to(self.now, lambda: self.now > deadline)
        for knock in self._simulation.knocks:
            self.contacts.send(knock)
        self._send(self._read_scenes())

    def _read_scenes(self) -> bool:
        simulation, merger = self._simulation, self._merger
        if has_news := merger.read():
            simulation.layout.update(merger.things, merger.stamps, simulation.time, self._period)
            simulation.take_changes()
        return has_news

    def _send(self, has_news: bool) -> None:
        if (things := self._writer.changed_things(has_news)) is not None:
            scene = Scene(time=self._simulation.time, objects=things, label=self._merger.label)
            self.scene_.send(scene)

    def _drop_lost_time(self) -> None:
        simulation = self._simulation
        excess = self.now - simulation.time - self._period - simulation.timestep - _LONGEST_LAG
        if excess > 0 and simulation.bodies:
            simulation.skip_to(simulation.time + excess)
            self._dropped += excess
            self.set_details({"physics": {"seconds dropped": round(self._dropped, 2)}})
            if self._dropped > 1 + self.now / 10:
                self._warn("it cannot keep up, so things move slowly. Try a longer `timestep`.")

    def _warn(self, text: str) -> None:
        """Each thing is said once, and a stream of new things cannot flood the terminal."""
        if text not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(text)
            self.say(text)
