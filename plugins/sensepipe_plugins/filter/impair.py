"""`filter.impair`."""

import math
from collections import deque
from collections.abc import Iterator
from statistics import median
from typing import Annotated, Any

import numpy as np

from sensepipe import (
    JOINTS,
    MAIN_JOINTS,
    DeviceError,
    Filter,
    Out,
    Queue,
    Raw,
    between,
    fields_in,
    raw_from,
)

Seconds = Annotated[float, between(0, 10, "seconds")]
Deviation = Annotated[float, between(0, 1e6)]
PLACES = ("position", "proxy", *MAIN_JOINTS)
HELD_SAMPLES, REPORT_EVERY = 31, 0.25
_PREDICTED_AWAY = (
    "prediction will make up for as much as 0.1 s of this delay. For a lag that is felt in full,"
    " set hidden = true. For one like a slow network's, set hidden = false."
)


class Impair(Filter):
    """Makes any stream worse, for experiments: late, uneven, noisy and patchy. Order is kept.

    The pipeline's `seed` decides its random numbers.
    """

    stream: Queue[Raw]
    impaired: Out[Raw]
    delay: Seconds = 0.0
    jitter: Seconds = 0.0
    """Each message waits up to this much more, evenly spread."""
    noise: Deviation | dict[str, Deviation] = 0.0
    """Normal noise's standard deviation: in metres on every position, or by field or joint."""
    loss: Annotated[float, between(0, 1)] = 0.0
    """The chance that a message is dropped."""
    outages: Annotated[float, between(0, 100, "a second")] = 0.0
    """How many begin in a second, on average. In one, every message is dropped."""
    outage: Seconds = 0.2
    """How long each lasts."""
    hidden: bool | None = None
    """Make delayed messages seem fresh, so that prediction does not make up for the delay.

    By default they keep their times, as over a slow network, and it says so if they are poses.
    """

    def tail_time(self) -> float:
        return self.delay + self.jitter

    def start(self) -> None:
        self.impaired.relay(self.stream)
        self._waiting: deque[tuple[float, Raw]] = deque()
        self._held: deque[float] = deque(maxlen=HELD_SAMPLES)
        self._report_at = -math.inf
        # Apart, so that changing one impairment leaves the others' draws as they were.
        self._jitters, self._noises, self._losses, self._outages = self.rng.spawn(4)
        self._outage_at = self._next_outage(self.now)
        noise = self.noise
        self._deviations = (
            noise if isinstance(noise, dict) else dict.fromkeys(PLACES, noise) if noise else {}
        )
        self._has_checked = not self._deviations
        self._may_mislead = self.hidden is None and self.delay > 0

    def step(self) -> None:
        for raw in self.stream:
            if self._may_mislead and '"angular_velocity":' in raw.schema:
                self._may_mislead = False
                self.say(_PREDICTED_AWAY)
            wait = self.delay + self.jitter * self._jitters.random()
            if not self._is_dropped(raw.sent):
                due = max(raw.sent + wait, self._waiting[-1][0] if self._waiting else 0)
                time = raw.time + (due - raw.sent) * bool(self.hidden)
                self._waiting.append((due, self._noisy(raw).replace(time=time, sent=raw.sent)))
                if due > self.now:
                    self.wake_at(due)
        while self._waiting and self._waiting[0][0] <= self.now:
            _, raw = self._waiting.popleft()
            self.impaired.send(raw)
            self._note_held(self.now - raw.sent)

    def _note_held(self, seconds: float) -> None:
        """A hidden delay is in no message, so this is how the inspector learns of it."""
        self._held.append(seconds)
        if self.now >= self._report_at:
            self._report_at = self.now + REPORT_EVERY
            self.set_details({"delay": {"held_ms": round(1000 * median(self._held), 2)}})

    def _is_dropped(self, sent: float) -> bool:
        while sent >= self._outage_at + self.outage:
            self._outage_at = self._next_outage(self._outage_at)
        return self._losses.random() < self.loss or sent >= self._outage_at

    def _next_outage(self, after: float) -> float:
        return after + self._outages.exponential(1 / self.outages) if self.outages else math.inf

    def _noisy(self, raw: Raw) -> Raw:
        if not self._has_checked:
            self._has_checked = True
            unknown = [name for name in self._deviations if f'"{name}":' not in raw.schema]
            if unknown and '"record":"Body"' in raw.schema:
                # Another tracker's joints are known only once a body has come.
                keys = set(_keys_in(fields_in(raw)))
                self._has_checked = "head" in keys
                known = {*JOINTS, *keys} if self._has_checked else set(unknown)
                unknown = [name for name in unknown if name not in known]
            if unknown and isinstance(self.noise, dict):
                raise DeviceError(f"noise.{unknown[0]} names no field or joint of its messages.")
            if len(unknown) == len(self._deviations):
                raise DeviceError("its messages hold no position. Name a field, as in noise.x = 1.")
        return raw_from(self._add_noise(fields_in(raw)), raw.schema) if self._deviations else raw

    def _add_noise(self, value: Any, deviation: float = 0) -> Any:
        if isinstance(value, dict):
            own = {"time": 0.0} | self._deviations
            # A body's head, hands and hip are in its joints too, and must stay the same there.
            copies = MAIN_JOINTS if _is_body(value) else ()
            if copies and not isinstance(self.noise, dict):
                own["joints"] = self.noise
            noisy_fields: dict[str, Any] = {
                key: None if key in copies else self._add_noise(item, own.get(key, deviation))
                for key, item in value.items()
            }
            return noisy_fields | {name: noisy_fields["joints"].get(name) for name in copies}
        if isinstance(value, list):
            return [self._add_noise(item, deviation) for item in value]
        if (
            not deviation
            or isinstance(value, bool)
            or not isinstance(value, float | int | np.ndarray)
        ):
            return value
        noisy = self._noises.normal(value, deviation)
        if not isinstance(value, np.ndarray):
            return round(float(noisy)) if isinstance(value, int) else noisy
        if value.dtype.kind in "iu":  # where 0 is no reading, as in depth
            limits = np.iinfo(value.dtype)
            noisy = np.rint(noisy).clip(limits.min, limits.max) * (value != 0)
        return np.asarray(noisy, value.dtype)


def _is_body(fields: dict[str, Any]) -> bool:
    return isinstance(fields.get("joints"), dict) and all(name in fields for name in MAIN_JOINTS)


def _keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _keys_in(item)
