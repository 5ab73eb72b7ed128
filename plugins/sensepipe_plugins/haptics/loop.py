"""The node that every stylus is."""

from functools import cache, partial
from pathlib import Path
from typing import Annotated

import numpy as np

from sensepipe import (
    DeviceError,
    Disconnected,
    HapticLoop,
    Many,
    Out,
    Placed,
    Scene,
    Stylus,
    between,
    external,
    optional,
)
from sensepipe.geometry import Floats
from sensepipe_plugins.haptics._safety import Cause
from sensepipe_plugins.haptics._servo import Servo
from sensepipe_plugins.haptics.collider_builder import ColliderBuilder
from sensepipe_plugins.haptics.coupling import Couplings, Motions, coupling_from, entries_of
from sensepipe_plugins.haptics.device import Device, Workspace
from sensepipe_plugins.haptics.effect_table import EffectTable
from sensepipe_plugins.haptics.effects import Damping, Forces, Impedance, Stiffness
from sensepipe_plugins.haptics.heat import HeatFile, HeatMemory
from sensepipe_plugins.haptics.rendering import shortfall
from sensepipe_plugins.haptics.scene_colliders import Material

TICK_TIMEOUT = 1.0
"""Seconds with no tick, after which a device's own thread is taken to have died."""
MOST_NAMED = 8
"""Of the effects that the device cannot render, as each message may bring new names."""
_NOTICES = {
    Cause.HEAT: "the force is eased toward {0.continuous:g} N, which the motors can keep up.",
    Cause.STIFFNESS: "held to {0.stiffness:g} N/m and {0.damping:g} N s/m, to stay stable.",
    Cause.UNSTABLE: "a curl or a custom effect made the stylus shake, so it was turned down.",
    Cause.LATE: "its physics world was late, so things felt softer or lighter than they are.",
    Cause.FROZEN: "the position has frozen, so there is no force until it moves.",
    Cause.NOT_A_NUMBER: "a position or a force was not a number, so the force was cut.",
    Cause.RUNAWAY: "the stylus moved too fast, so the force was cut.",
    Cause.STALLED: "its Python side stalled, so the force was cut.",
    Cause.CROWDED: "over 256 solids lie at the tip, so there is no force while it is among them.",
}


@cache
def _rule_names(causes: int) -> str:
    return " ".join(name.lower() for name, cause in Cause.__members__.items() if cause & causes)


class StylusLoop(HapticLoop, Placed):
    """Lets a stylus feel scenes and effects. A subclass opens the device."""

    scene: Many[Scene] = optional()
    """One source, or a list."""
    forces: Many[Forces] = optional()
    """Effects, from one source or a list."""
    motions: Many[Motions] = optional()
    """From the physics world that it pushes, which wires this by itself."""
    state: Out[Stylus] = external()
    """One for each tick."""
    workspace: Out[Workspace] = external()
    """Where it can reach, sent when the device opens."""
    couplings: Out[Couplings] = external()
    """For that world's `in.stylus`. It is sent only while `motions` is wired."""

    stiffness: Stiffness = 400.0
    """In N/m. This and the next two are for models that give none of their own."""
    friction: Annotated[float, between(0, 10)] = 0.0
    """Coulomb's coefficient."""
    damping: Damping = 0.0
    """Into a surface, in N s/m. It is never less than stability needs."""
    radius: Annotated[float, between(0, 0.05, "metres")] = 0.0
    """Of the tip. 0 is a point."""
    shading: bool = True
    """Whether facets that meet at under 40 degrees feel like one smooth surface."""
    libraries: tuple[Path, ...] = ()
    """Shared libraries with effects of your own."""

    _heat = HeatMemory(1, lambda: 0)
    """Until it is known, it may be anything."""

    def open_device(self) -> Device:
        """Called at the start, and after each disconnection. It may raise NoDevice."""
        raise NotImplementedError

    def tend_device(self, newest: Stylus | None) -> None:
        """Called in each step. Raise Disconnected here if the device has gone."""

    def close_device(self) -> None:
        """The ticks have ended."""

    def start(self) -> None:
        self._effects = EffectTable(self.forces, self.libraries, self._review)
        self._softened: set[str] = set()
        self._named = 0, ""
        self._device = device = self.open_device()
        try:
            self._servo = Servo(device, self.placement, self.radius, self.shading, self.stop_flag)
        except DeviceError:
            self.close_device()
            raise
        self._heat = self._heat_record(device)
        self._servo.heat = self._heat.current()
        material = Material(self.stiffness, self.friction, self.damping)
        self._colliders = ColliderBuilder(self.scene, material, self.run.watched, self.say)
        self._ticked_at: float | None = None
        self._unreported = dict(_NOTICES)
        low, high = device.bounds
        middle = self.placement.replace(position=self.placement.to_room((low + high) / 2))
        reach = Workspace(pose=middle, size=high - low, peak=device.peak, hint=device.hint)
        self.workspace.send(reach)

    def warm_up(self) -> None:
        self._update_servo(wait=True)

    def step(self) -> None:
        servo, now = self._servo, self.now
        servo.feed(now)
        self._update_servo(wait=self.run.virtual)
        if self.run.virtual:
            servo.tick(now)
        elif self._ticked_at is None:
            servo.start(self.now)
        ticks = servo.drain()
        if self.motions and len(ticks):
            self._send_couplings()
        self._heat.record(servo.heat)
        self.tend_device(self._publish(ticks))
        if len(ticks) or self._ticked_at is None:
            self._ticked_at = now
        elif now - self._ticked_at > TICK_TIMEOUT:
            raise Disconnected("its servo loop has stopped")

    def finish(self) -> None:
        self.end_ticks()
        super().finish()

    def end_ticks(self) -> None:
        self._servo.stop()
        self._unreported.clear()  # steps have ended before ticks, which is no stall
        self._publish(self._servo.drain())

    def stop(self) -> None:
        try:
            self.end_ticks()
            self._heat.close(self._servo.heat)
        finally:
            self._colliders.close()
            self.close_device()

    def _heat_record(self, device: Device) -> HeatMemory:
        if device.identity:
            try:
                return HeatFile(device)
            except OSError as error:
                self.say(f"its motors count as hot, as their heat cannot be kept: {error}")
        elif self.now == 0:  # the run is beginning
            return HeatMemory(0, lambda: self.now)
        return HeatMemory(self._heat.current(), lambda: self.now)

    def _update_servo(self, wait: bool) -> None:
        if (colliders := self._colliders.poll(self.now, wait)) is not None:
            self._servo.set_colliders(colliders)
        if self._effects.update(self.now):
            self._servo.set_effects(self._effects.entries(), self._effects.failed_senders())
        for reader in self.motions:
            if motions := reader.fresh():
                locate = partial(self._colliders.locate, reader.source.partition(".")[0])
                self._servo.set_motions([*entries_of(motions, locate)])

    def _send_couplings(self) -> None:
        time, position, rows = self._servo.couplings()
        couplings, peak = tuple(map(coupling_from, rows)), self._device.peak
        self.couplings.send(Couplings(time=time, position=position, peak=peak, couplings=couplings))

    def _publish(self, ticks: Floats) -> Stylus | None:
        state, realtime = None, self._servo.realtime
        for tick in ticks:
            buttons, touching, causes, cost, late, missed, copy = tick[26:33].tolist()
            touched, held = tick[33:35].view(np.int64).tolist()
            self.count_tick(cost, late, int(missed), realtime)
            if causes:
                self._report(int(causes))
            if tick[4:8].any():  # or else the device has never been read
                state = Stylus(
                    time=float(tick[0]),
                    position=tick[1:4],
                    orientation=tick[4:8],
                    proxy=tick[8:11],
                    force=tick[11:14],
                    requested=tick[14:17],
                    velocity=tick[17:20],
                    contact_point=tick[20:23],
                    contact_normal=tick[23:26],
                    touched=self._name_of(touched) if touching else "",
                    held=self._name_of(held),
                    touched_copy=int(copy),
                    buttons=int(buttons),
                    touching=bool(touching),
                    limited=bool(causes),
                    limited_by=_rule_names(int(causes)),
                )
                self.state.send(state)
        return state

    def _name_of(self, thing: int) -> str:
        if thing and thing != self._named[0]:
            self._named = thing, self._colliders.name_of(thing)
        return self._named[1] if thing else ""

    def _review(self, name: str, wanted: Impedance) -> None:
        device, named = self._device, self._softened
        if name in named or len(named) == MOST_NAMED:
            return
        if excess := shortfall(wanted, device.stiffness, device.damping, device.delay):
            named.add(name)
            self.say(f'"{name}" is softened, as it asks for {excess}.')

    def _report(self, causes: int) -> None:
        for cause in [cause for cause in self._unreported if cause & causes]:
            self.say(self._unreported.pop(cause).format(self._device))
