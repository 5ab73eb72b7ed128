"""`sim.stylus`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from sensepipe import In, Key, Pointer, Problem, Queue, Stylus, optional, prepared_by
from sensepipe.tools import Graph, configured
from sensepipe_plugins.haptics import Device, StylusLoop, unrenderable_fields
from sensepipe_plugins.sim._hand import SimulatedHand
from sensepipe_plugins.sim.mouse_stylus import HINT, MouseStylus
from sensepipe_plugins.sim.pose_table import file_problems
from sensepipe_plugins.sim.stylus_path import read_stylus_path


class DeviceModel(NamedTuple):
    """The size, limits and mechanics of one model of device."""

    workspace: tuple[float, float, float]
    peak: float
    continuous: float
    stiffness: float
    mass: float
    friction: float
    encoder_step: float
    damping: float = 3.0
    weight: float = 0.23


DEVICE_MODELS = {
    "omni": DeviceModel((0.16, 0.12, 0.07), 3.3, 0.88, 700, 0.045, 0.1, 55e-6),
    "premium": DeviceModel((0.381, 0.267, 0.191), 8.5, 1.4, 800, 0.075, 0.04, 30e-6),
}


def check_fields(graph: Graph, name: str) -> None:
    """A model's limits are known before it is opened, as a real device's are not."""
    if isinstance(node := configured(graph, name), SimulatedStylus):
        model, delay = DEVICE_MODELS[node.model], 0 if node.hand == "rigid" else Device.delay
        graph.problems += unrenderable_fields(graph, name, model.stiffness, model.damping, delay)


@prepared_by("sensepipe_plugins.sim.stylus:check_fields")
class SimulatedStylus(StylusLoop):
    """A simulated PHANToM in a simulated hand, which follows the mouse or a path.

    The mouse moves it across and up, and the wheel in and out. The left button is its button, and
    holding the right reaches in until it touches. The arrows, Q and E turn it, and T twists it.
    """

    pointer: In[Pointer] = optional()
    keys: Queue[Key] = optional()
    path: Path | None = None
    """A CSV file of `time,x,y,z`, to follow in place of the mouse. The node finishes at its end."""
    hand: Literal["soft", "rigid"] = "soft"
    """A soft hand gives way to forces, as a real one does. A rigid one follows exactly."""
    model: Literal["omni", "premium"] = "omni"

    def check_settings(self) -> Iterator[Problem]:
        yield from super().check_settings()
        yield from file_problems("path", self.path, read_stylus_path)

    def is_finite(self) -> bool:
        return self.path is not None

    def open_device(self) -> Device:
        mechanics, rigid = DEVICE_MODELS[self.model], self.hand == "rigid"
        self._path = None
        if self.path:
            self._path, table = read_stylus_path(self.path)
            for note in table.notes():
                self.say(note)
        self._hand = SimulatedHand(mechanics, rigid, self._path)
        self._mouse = MouseStylus(np.array(mechanics.workspace), self.placement)
        return Device(
            table=self._hand.table,
            peak=mechanics.peak,
            continuous=mechanics.continuous,
            stiffness=mechanics.stiffness,
            damping=mechanics.damping,
            bounds=np.outer([-0.5, 0.5], mechanics.workspace),
            delay=0 if rigid else Device.delay,
            can_freeze=False,
            hint="" if self.path else HINT,
        )

    def tend_device(self, newest: Stylus | None) -> None:
        keys = list(self.keys)
        if newest and self._path is None:
            self._hand.aim(*self._mouse.aim(self.pointer.latest(), keys, newest))
        elif newest and self._path is not None and newest.time >= self._path[-1, 0]:
            self.finish()
