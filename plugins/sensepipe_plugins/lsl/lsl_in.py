"""`lsl.in`."""

import re
import time
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from sensepipe import (
    DeviceClock,
    DeviceError,
    Disconnected,
    Marker,
    NoDevice,
    Out,
    Samples,
    Source,
    between,
    external,
    platform,
)
from sensepipe_plugins.lsl.description import channels_in, text_of
from sensepipe_plugins.lsl.discovery import local_streams
from sensepipe_plugins.lsl.library import Reach, library

ANSWER_TIMEOUT = 5.0
"""Seconds for a stream that was found to answer, and for a silent one to be unseen."""
FARTHEST_STAMP = 3600
"""Seconds. A stream whose first stamp is farther than this from now does not use LSL's clock."""
MOST_VALUES = 1 << 16


class LslIn(Source):
    """Reads an LSL stream, with its times put on the run's clock.

    A stream of text, or of one whole number whose type is "Markers", comes out on `markers`.
    Any other comes out on `samples`.
    """

    samples: Out[Samples] = external()
    markers: Out[Marker] = external()
    name: str
    """The stream's."""
    source_id: str | None = None
    """To choose among several of that name."""
    reach: Reach = "computer"
    """With "network", it also looks on other computers, any of which can pose as the stream."""
    timeout: Annotated[float, between(0, 3600, "seconds")] = 2
    """How long it looks for the stream at the start."""
    chunk_seconds: Annotated[float, between(0, 10, "seconds")] = 0.01
    """The least time between two messages on `samples`."""

    def start(self) -> None:
        self._lsl = library()
        self._correction, self._most_samples, self._is_markers = 0.0, 0, False
        pylsl = self._lsl.pylsl
        self._failures = (pylsl.util.LostError, pylsl.util.TimeoutError)
        is_remote = self.reach == "network"
        self._resolver = (
            pylsl.ContinuousResolver(forget_after=ANSWER_TIMEOUT) if is_remote else None
        )
        try:
            self._connect(self._find())
        except DeviceError:
            self.stop()
            raise
        self._chunks: list[tuple[NDArray[Any], NDArray[np.float64]]] = []
        self._send_at = self._heard_at = platform.monotonic()
        self._own_clock: DeviceClock | None = None
        self._has_judged_clock = False
        self._loss: str | None = None

    def warm_up(self) -> None:
        if not self.now:
            self._inlet.flush()  # what came while other nodes started is from before the run

    def wait(self, timeout: float) -> bool:
        if self._chunks:
            timeout = min(timeout, self._send_at - platform.monotonic())
        try:
            values, stamps = self._inlet.pull_chunk(
                max(timeout, 0), self._most_samples, min_samples=1, as_numpy=True
            )
            if len(stamps):
                self._heard_at = platform.monotonic()
                self._chunks.append((values, self._times_of(stamps)))
                self._correction = self._inlet.time_correction(ANSWER_TIMEOUT)
            elif self._has_vanished():
                self._loss = "no longer answers"
        except self._failures:
            self._loss = "has ended"
        is_due = self._is_markers or platform.monotonic() >= self._send_at
        return bool(self._loss or (self._chunks and is_due))

    def step(self) -> None:
        if self._chunks:
            values, times = map(np.concatenate, zip(*self._chunks, strict=True))
            self._chunks, self._send_at = [], platform.monotonic() + self.chunk_seconds
            if self._is_markers:
                for row, at in zip(values.tolist(), times.tolist(), strict=True):
                    self.markers.send(_marker_from(row, self._about["channels"], at))
            else:
                chunk = Samples(time=float(times[-1]), times=times, values=values, **self._about)
                self.samples.send(chunk)
        if self._loss:
            raise Disconnected(f"the LSL stream {self.name!r} {self._loss}.")

    def stop(self) -> None:
        self._inlet: Any = None
        self._resolver = None

    def _find(self) -> Any:
        # While it waits for a lost stream to come back, the node must stay quick to stop.
        until = platform.monotonic() + (min(self.timeout, 1) if self.now else self.timeout)
        while True:
            seen = self._streams()
            named = [info for info in seen if text_of(info.name) == self.name]
            found = [info for info in named if self.source_id in (None, text_of(info.source_id))]
            if len(found) == 1:
                return found[0]
            if found:
                ids = " or ".join(sorted(repr(text_of(info.source_id)) for info in found))
                raise DeviceError(f"several streams are {self.name!r}. Set `source_id` to {ids}.")
            if platform.monotonic() >= until:
                raise NoDevice(self._absence(seen, named))

    def _streams(self) -> list[Any]:
        if self._resolver is None:
            return local_streams(self._lsl, 0.25)
        time.sleep(0.5)
        return list(self._resolver.results())

    def _absence(self, seen: list[Any], named: list[Any]) -> str:
        wanted = f"{self.name!r}" + f" with the source_id {self.source_id!r}" * bool(named)
        listed = {repr(text_of(info.source_id if named else info.name)) for info in named or seen}
        where, advice = "the network", ""
        if self.reach == "computer":
            where, advice = "this computer", ' For another computer\'s, set reach = "network".'
        seen_text = ", ".join(sorted(listed)) or "none"
        return f"there is no LSL stream {wanted} on {where}. It saw: {seen_text}.{advice}"

    def _connect(self, found: Any) -> None:
        pylsl = self._lsl.pylsl
        try:
            # liblsl's own recovery would ask the whole network, and tell nobody of the gap.
            self._inlet = pylsl.StreamInlet(found, recover=False)
            self._inlet.open_stream(ANSWER_TIMEOUT)
            info = self._inlet.info(ANSWER_TIMEOUT)
            self._correction = self._inlet.time_correction(ANSWER_TIMEOUT)
        except (*self._failures, RuntimeError):
            text = f"the LSL stream {self.name!r} was found, but does not answer."
            raise DeviceError(f"{text} A firewall may be in the way.") from None
        if not (channels := channels_in(info)):
            raise DeviceError(f"the LSL stream {self.name!r} has no channels.")
        self._uid, self._most_samples = found.uid(), max(2, min(1024, MOST_VALUES // len(channels)))
        format, rate = info.channel_format(), info.nominal_srate()
        is_code = len(channels) == 1 and format not in (pylsl.cf_float32, pylsl.cf_double64)
        is_event = text_of(info.type).lower() == "markers" and not rate
        self._is_markers = format == pylsl.cf_string or (is_code and is_event)
        self._about: dict[str, Any] = {
            "channels": tuple(channel.label for channel in channels),
            "units": tuple(channel.unit for channel in channels),
            "nominal_rate": rate,
        }
        pace = f" at {rate:g} Hz" * bool(rate)
        gives = f"`samples`: {len(channels)} channel{'s' * (len(channels) != 1)}{pace}"
        gives = "`markers`" if self._is_markers else gives
        self.say(f"{self.name!r}, from {text_of(found.hostname)!r}, comes out on {gives}.")

    def _times_of(self, stamps: NDArray[np.float64]) -> NDArray[np.float64]:
        stamps, last = stamps + self._correction, float(stamps[-1]) + self._correction
        if not self._has_judged_clock and abs(last - self._lsl.now()) > FARTHEST_STAMP:
            self._own_clock = DeviceClock(self)
            self.say("its stamps are not on LSL's clock, so times go by when samples arrive.")
        self._has_judged_clock = True
        if self._own_clock:
            return np.asarray(stamps - last + self._own_clock.run_time(last))
        return np.asarray(self._lsl.time_of(stamps, self.run))

    def _has_vanished(self) -> bool:
        """A computer that has lost its power or its cable closes no connection."""
        if self._resolver is None or platform.monotonic() - self._heard_at < ANSWER_TIMEOUT:
            return False
        self._heard_at = platform.monotonic() - ANSWER_TIMEOUT + 1
        return all(info.uid() != self._uid for info in self._resolver.results())


def _marker_from(row: list[Any], labels: tuple[str, ...], time: float) -> Marker:
    """Its code is a channel of that name, or else its text if that is a whole number."""
    texts = [
        each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in row
    ]
    code = texts.pop(labels.index("code")) if "code" in labels[1:] else texts[0]
    is_number = re.fullmatch(r"-?[0-9]{1,18}", code.strip())
    if code and not is_number and len(texts) < len(row):
        texts.insert(labels.index("code"), code)
    return Marker(time=time, text="\t".join(texts), code=int(code) if is_number else None)
