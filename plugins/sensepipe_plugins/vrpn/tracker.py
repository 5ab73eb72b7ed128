"""`vrpn.tracker`."""

import math
from typing import Annotated, Literal

import numpy as np

from sensepipe import (
    Check,
    DeviceClock,
    DeviceError,
    Disconnected,
    Key,
    Out,
    Placed,
    Pose,
    Source,
    Vec3,
    VelocityEstimator,
    between,
    external,
    vec,
)
from sensepipe.geometry import ZERO, unit, yaw_pitch_roll
from sensepipe_plugins.vrpn import protocol
from sensepipe_plugins.vrpn.address import parse_address
from sensepipe_plugins.vrpn.connection import ServerConnection
from sensepipe_plugins.vrpn.messages import Analogs
from sensepipe_plugins.vrpn.protocol import Report

LOST_AFTER, PATIENCE = 0.25, 2.0
FARTHEST = 100
"""Metres. No room is so large, so a position past this is in other units, or means "hidden"."""
_METRES = {"m": 1, "cm": 0.01, "mm": 0.001, "in": 0.0254}


def _check_address(text: str) -> None:
    parse_address(text)


class VrpnTracker(Source, Placed):
    """One sensor of a VRPN device, as Vicon, OptiTrack, ART and Polhemus rigs serve them.

    `position` and `rotation_deg` are of the server's origin, in the room.
    """

    pose: Out[Pose] = external()
    """Each report. After 0.25 s without one, the last is sent again as not tracked."""
    buttons: Out[Key] = external()
    """Each press and release, named by the button's number unless `button_names` names it."""
    analogs: Out[Analogs] = external()
    address: Annotated[str, Check(_check_address, "a VRPN address")]
    """The device's name and its server: "Head@localhost", or with a port, "Head@lab:3883"."""
    sensor: Annotated[int, between(0, 2**31 - 1)] = 0
    up: Literal["y", "z"] = "y"
    """The server's upward axis. With "z", its +y is forward."""
    units: Literal["m", "cm", "mm", "in"] = "m"
    """Of the server's positions. VRPN asks for metres."""
    offset: Vec3 = ZERO
    """From the sensor to the point that is wanted, such as between the eyes, on its own axes."""
    offset_rotation_deg: Vec3 = ZERO
    """From the way that the sensor faces to the way that is wanted: yaw, pitch, then roll."""
    button_names: tuple[str, ...] = ()
    """The keys that the first buttons stand for, such as "space"."""

    _has_found_device = _has_said_too_far = False

    def start(self) -> None:
        self._device, host, port = parse_address(self.address)
        self._server = ServerConnection(host, port)
        turn = yaw_pitch_roll(np.radians(self.offset_rotation_deg))
        self._placement, self._offset = self.placement, Pose(position=self.offset, orientation=turn)
        self._clock, self._velocities = DeviceClock(self), VelocityEstimator()
        self._stamp, self._lead = math.nan, math.nan
        self._tracked: Pose | None = None
        self._down: set[int] = set()
        self._sensors: set[int] = set()
        self._review_at, self._heard_at = self.now + PATIENCE, self.now

    def wait(self, timeout: float) -> bool:
        reports = self._server.receive(timeout)
        self._reports = [report for report in reports if report.device == self._device]
        self._has_found_device |= bool(self._reports)
        if not self._reports and self.now > self._heard_at + LOST_AFTER:
            self._lose()
        if self.now > self._review_at:
            self._review_at = math.inf
            self._review()
        return bool(self._reports)

    def step(self) -> None:
        for report in self._reports:
            if report.type == protocol.POSE:
                self._take_pose(report)
            elif report.type == protocol.BUTTON:
                number, state = report.numbers("2i")
                self._set_button(int(number), bool(state), self._time_of(report))
            elif report.type == protocol.ALL_BUTTONS:
                for number, state in enumerate(report.counted("i")):
                    self._set_button(number, bool(state), self._time_of(report))
            elif report.type == protocol.ANALOGS:
                self.analogs.send(Analogs(channels=report.counted("d"), time=self._time_of(report)))
        if self.now > self._heard_at + LOST_AFTER:  # though other sensors report
            self._lose()

    def stop(self) -> None:
        self._server.close()
        self._lose()
        for number in sorted(self._down):
            self._set_button(number, False, self.now)

    def _take_pose(self, report: Report) -> None:
        sensor, _, x, y, z, *turn = report.numbers("2i7d")
        if len(self._sensors) < 100:
            self._sensors.add(int(sensor))
        # Some servers go on reporting a hidden sensor, with NaNs or with zeros for a quaternion.
        if sensor != self.sensor or not (math.isfinite(x + y + z) and 0.5 < math.hypot(*turn) < 2):
            return
        if self.up == "z":
            y, z, turn = z, -y, [turn[0], turn[2], -turn[1], turn[3]]
        position, orientation = vec(x, y, z) * _METRES[self.units], unit(vec(*turn))
        if (distance := math.hypot(*position)) > FARTHEST:
            if not self._has_said_too_far:
                self.say(f'the sensor is {distance:.4g} m away, so it is lost. Is units = "mm"?')
            self._has_said_too_far = True
            return
        # A server that does not stamp its reports gives them all one time.
        stamp = self.now if report.stamp == self._stamp else report.stamp
        time = self._clock.run_time(stamp)
        self._stamp, self._lead, self._heard_at = report.stamp, time - report.stamp, self.now
        velocity, spin = self._velocities.update(stamp, position, orientation)
        own = Pose(
            position=position, orientation=orientation, velocity=velocity, angular_velocity=spin
        )
        self._tracked = self._placement.carrying(own.carrying(self._offset)).replace(time=time)
        self.pose.send(self._tracked)

    def _time_of(self, report: Report) -> float:
        """Buttons are too rare to find the server's clock by, so they go by the poses'."""
        time = report.stamp + self._lead
        return time if self.now - LOST_AFTER < time < self.now else self.now

    def _set_button(self, number: int, is_down: bool, time: float) -> None:
        if 0 <= number < 256 and is_down != (number in self._down):
            self._down ^= {number}
            name = self.button_names[number] if number < len(self.button_names) else str(number)
            self.buttons.send(Key(name=name, pressed=is_down, time=time))

    def _lose(self) -> None:
        if last := self._tracked:
            still = last.replace(velocity=ZERO, angular_velocity=ZERO)
            self.pose.send(still.replace(time=self.now, tracked=False))
        self._tracked = None

    def _review(self) -> None:
        """By now a server has named its devices, and those in view have reported."""
        decoder = self._server.decoder
        if self._device not in decoder.devices:
            names = ", ".join(sorted(decoder.devices)[:50]) or "none"
            fault = f'the server has no device "{self._device}". It has: {names}.'
            # One that is starting again may have yet to load them.
            kind = Disconnected if self._has_found_device else DeviceError
            raise kind(fault if decoder.is_greeted else "what answers there sent no VRPN greeting.")
        if not self._has_found_device:
            self.say(f"{self._device} has sent nothing yet. Is it on, and in view?")
        elif self._sensors and self.sensor not in self._sensors:
            numbers = ", ".join(map(str, sorted(self._sensors)))
            self.say(f"sensor {self.sensor} is awaited. Those that report are: {numbers}.")
