"""`physics.world`."""

import math
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Annotated

from sensepipe import (
    Contact,
    Controller,
    DeviceError,
    Filter,
    Grab,
    Hands,
    In,
    Length,
    Many,
    Out,
    Pointer,
    Problem,
    Rumble,
    Scene,
    Vec3,
    Views,
    between,
    optional,
    prepared_by,
    vec,
)
from sensepipe.platform import install_command
from sensepipe_plugins.haptics import Couplings, Motions
from sensepipe_plugins.physics.grab import Grabber
from sensepipe_plugins.physics.grab_inputs import HandInputs
from sensepipe_plugins.physics.pacing import TimestepGovernor
from sensepipe_plugins.physics.scenes import SceneMerger, SceneWriter
from sensepipe_plugins.physics.styluses import Styluses

_LONGEST_LAG = 0.02
"""How far it may fall behind the clock. Time beyond that is dropped, and never made up."""
_STYLUS_RATE, _LONGEST_STYLUS_TIMESTEP = 250, 0.002
_STRONGEST_GRAVITY = 100
_MOST_WARNINGS = 50


@prepared_by("sensepipe_plugins.physics.stylus_wiring:wire_styluses")
class World(Filter):
    """Moves the models that have a `mass`, and passes the rest of its scenes on."""

    scene: Many[Scene]
    stylus: Many[Couplings] = optional()
    """Those that push it and pick things up. Each must feel its `scene`."""
    hands: Many[Controller | Hands | Pointer] = optional()
    """What grabs, carries and throws: controllers, tracked hands, or a window's mouse."""
    views: In[Views] = optional()
    """For the mouse: those of its window."""
    scene_: Out[Scene]
    """All that it was given, with each moving model's place and velocity in the room."""
    contacts: Out[Contact]
    """One for each knock."""
    motions: Out[Motions]
    """For its styluses, at least 250 times a second: how the things near them move."""
    grabs: Out[Grab]
    """Each time that a hand takes hold of a thing, or parts with it."""
    rumble: Out[Rumble]
    """For a headset: a short vibration as a controller grabs, and as what it holds is knocked."""
    rate = 120
    """How often it reads its inputs, and sends what has moved."""
    gravity: Vec3 = vec(0, -9.81, 0)
    """In metres a second squared."""
    timestep: Annotated[float, between(0.0001, 0.005, "seconds")] = 0.001
    """Of the simulation. Twice as long is half the work."""
    reach: Length = 0.08
    """How near to a thing's surface a hand must close, to grab it."""
    grab_buttons: Annotated[int, between(1, 31)] = 2
    """The sum of a controller's buttons that grab: 2 is its grip, and 3 is that or its trigger."""
    longest_timestep: Annotated[float, between(0.0001, 0.005, "seconds")] = 0.004
    """To keep real time, it may lengthen its `timestep` up to this, unless it has a stylus."""

    def check_settings(self) -> Iterator[Problem]:
        if not math.hypot(*self.gravity) <= _STRONGEST_GRAVITY:
            yield Problem(
                "gravity", f"must be at most {_STRONGEST_GRAVITY} metres a second squared."
            )

    def start(self) -> None:
        if find_spec("mujoco") is None:
            raise DeviceError(f"needs MuJoCo: {install_command('mujoco-core<5')}")
        from sensepipe_plugins.physics.simulation import Simulation

        self._warned: set[str] = set()
        self._period = 1 / (self.rate or 120)
        self._dropped = 0.0
        self._governor = TimestepGovernor(self.timestep, self.longest_timestep)
        self._simulation = Simulation(self.gravity, self.timestep, self.now, self._warn)
        self._merger = SceneMerger(self.scene, self._warn)
        self._writer = SceneWriter(self._simulation)
        self._styluses = Styluses(self.stylus, self._simulation)
        self._frame = -1
        inputs = HandInputs(self.hands, self.views, self.grab_buttons, self._warn)
        self._grabber = Grabber(self._simulation, inputs, self.reach, self.grabs, self.rumble)

    def warm_up(self) -> None:
        if self._read_scenes():
            self._send(has_news=True)

    def step(self) -> None:
        self._drop_lost_time()
        began, simulated = self.now, self._simulation.time
        self._styluses.read(self.now)
        self._grabber.read(self.now)
        deadline = began + max(self._period, _LONGEST_LAG)
        self._simulation.advance_to(self.now, lambda: self.now > deadline)
        self._grabber.finish()
        for knock in self._simulation.knocks:
            self.contacts.send(knock)
        has_stylus = any(reader.latest() for reader in self.stylus)
        if not has_stylus or self._serve_styluses():
            self._send(self._read_scenes())
        self._governor.count(self.now - began, self._simulation.time - simulated)
        longest = max(self.timestep, _LONGEST_STYLUS_TIMESTEP) if has_stylus else math.inf
        timestep = min(self._governor.timestep, longest)
        if timestep != self._simulation.timestep:
            self._simulation.set_timestep(timestep)
            self._report()

    def _serve_styluses(self) -> bool:
        """They need more steps than `rate` gives. Returns whether a scene is due in this one."""
        self.motions.send(self._styluses.motions())
        # Half way between a stylus's own steps, so that each reply is in time for its next.
        self.wake_at((math.floor(self.now * _STYLUS_RATE + 0.5 + 1e-6) + 0.5) / _STYLUS_RATE)
        last, self._frame = self._frame, math.floor(self.now / self._period + 1e-6)
        return self._frame != last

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
            self._report()
            if self._dropped > 1 + self.now / 10:
                self._warn("it cannot keep up, so things move slowly. Try fewer or simpler ones.")

    def _report(self) -> None:
        timestep, dropped = self._simulation.timestep, round(self._dropped, 2)
        self.set_details({"physics": {"timestep": timestep, "dropped_seconds": dropped}})

    def _warn(self, text: str) -> None:
        """Each thing is said once, and a stream of new things cannot flood the terminal."""
        if text not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(text)
            self.say(text)
