"""`record.writer`."""

import datetime
import platform
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import ClassVar

import msgspec

from sensepipe import DeviceError, Many, OutputPath, Raw, Reader, Sink, fields_in, observer
from sensepipe.platform import wall_clock_ns_at
from sensepipe_plugins.record import attachments
from sensepipe_plugins.record.format import (
    End,
    Gap,
    RecordedMessage,
    RecordingHeader,
    WallClock,
    format_for,
    stored,
)
from sensepipe_plugins.record.home_paths import expanded
from sensepipe_plugins.record.mcap_writer import Encoded, McapWriter
from sensepipe_plugins.record.recording import Recording

WRITE_AFTER = 0.25
"""Seconds. A run that is killed loses only what has come in about this long."""
START_UP = 1.0
"""An output whose only message came within this many seconds has sent it once, at the start."""


@dataclass
class _History:
    """By channel: the last sequence number, and the messages from before the clock began."""

    sequences: dict[str, int] = field(default_factory=dict)
    early: dict[str, list[Encoded]] = field(default_factory=dict)


@observer
class Recorder(Sink):
    """Writes messages to an MCAP file. `--record` adds one, and fills in its settings."""

    channels: Many[Raw]
    file: OutputPath
    about: str
    """The pipeline, as JSON."""
    events: tuple[str, ...] = ()
    """The channels whose last message is no state for a new file to begin with."""

    # With --watch, each edit makes a new recorder in the same process, which goes on from this.
    _last_history: ClassVar[_History] = _History()

    def start(self) -> None:
        about = msgspec.json.decode(self.about, type=RecordingHeader)
        self._from_the_start = self.now == 0
        self._history = _History() if self._from_the_start else Recorder._last_history
        Recorder._last_history = self._history
        self._has_stepped = self._has_failed = False
        self._write_at: float | None = None
        self._replayed_fallbacks = _fallbacks_in_replayed(about)
        with self._writing(), ExitStack() as on_failure:  # after which no `stop` is called
            self._mcap = McapWriter(self.file.open("xb"), self.wake)
            on_failure.callback(self._mcap.close)
            if self._from_the_start:
                self._add_header(about)
                self._mcap.check(wait=True)
            else:
                self._begin_midway(about)
            on_failure.pop_all()
        self.say(f"recording to {self.file}")
        self.wake_at(self.now)

    def warm_up(self) -> None:
        with self._writing():
            self._take(early=self._from_the_start)

    def step(self) -> None:
        with self._writing():
            if not self._has_stepped:
                self._has_stepped = True
                self._mcap.add_note("fallbacks", self._replayed_fallbacks | self.run.fallbacks)
                if not (self.run.virtual or self.run.replayed):
                    zero = wall_clock_ns_at(self.run.epoch)
                    self._mcap.add_note("wall_clock", WallClock((zero + 500) // 1000))
            self._take(early=False)
            if self._write_at is not None and self.now >= self._write_at:
                self._mcap.flush()
                self._write_at = None
            if self._write_at is None and self._mcap.holds_messages:
                self._write_at = self.now + WRITE_AFTER
                self.wake_at(self._write_at)
            self._mcap.check()

    def stop(self) -> None:
        try:
            if not self._has_failed:
                self.step()
                seconds = min(self.now, self.run.seconds or self.now)
                with self._writing():
                    self._mcap.flush()
                    self._mcap.add_note("end", End(seconds, seconds == self.run.seconds))
                    self._mcap.finish()
        finally:
            self._mcap.close()

    def _begin_midway(self, about: RecordingHeader) -> None:
        """The file must replay by itself, so it first gets what earlier messages had set up."""
        about.starts_at = self.now
        unread = {channel.source: list(channel) for channel in self.channels}
        earlier = {
            channel.source: self._still_in_force(channel, about, bool(unread[channel.source]))
            for channel in self.channels
        }
        about.starts_at = min(
            [about.starts_at, *(raws[0].sent for raws in unread.values() if raws)]
        )
        self._add_header(about)
        for topic, raws in unread.items():
            for message in earlier[topic]:
                self._mcap.add_message(topic, message)
            for raw in raws:
                self._add(topic, raw, early=False)

    def _still_in_force(
        self, channel: Reader[Raw], about: RecordingHeader, has_news: bool
    ) -> list[Encoded]:
        """What it sent before the clock began, and the state that it last gave."""
        topic = channel.source
        early = self._history.early.get(topic, [])
        kept = [message for message in early if about.channels.get(topic) in (None, message.schema)]
        last = None if has_news else channel.latest()
        if last is None or (kept and last.sequence == kept[-1].sequence):
            return kept
        is_state = topic not in self.events or (last.sequence == 1 and last.sent < START_UP)
        is_unwritten = last.sequence > self._history.sequences.get(topic, last.sequence)
        self._note_any_gap(topic, last)
        return [*kept, _encoded(last, early=True)] if is_state or is_unwritten else kept

    def _add_header(self, about: RecordingHeader) -> None:
        about.began = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
        version = format_for(about.channels.values())
        self._mcap.add_header(lambda: self._completed(about), format=str(version))

    def _completed(self, about: RecordingHeader) -> tuple[RecordingHeader, dict[str, bytes]]:
        """With its versions, and the contents of the files that it carries."""
        plugins = [point.dist for point in metadata.entry_points(group="sensepipe") if point.dist]
        about.versions = {"python": platform.python_version(), "numpy": metadata.version("numpy")}
        about.versions |= {plugin.name: plugin.version for plugin in plugins}
        contents: dict[str, bytes] = {}
        for carried in about.files:
            files, left = attachments.packed(Path(expanded(carried.path)))
            for path in left:
                self.say(f"{path} is not carried along, so a replay will need it there.")
            carried.digests = {name: attachments.digest_of(data) for name, data in files.items()}
            contents |= {carried.digests[name]: data for name, data in files.items()}
        return about, contents

    def _take(self, early: bool) -> None:
        for channel in self.channels:
            for raw in channel:
                self._add(channel.source, raw, early)

    def _add(self, topic: str, raw: Raw, early: bool) -> None:
        self._note_any_gap(topic, raw)
        self._mcap.add_message(topic, message := _encoded(raw, early))
        if early:
            self._history.early.setdefault(topic, []).append(message)

    def _note_any_gap(self, topic: str, raw: Raw) -> None:
        last = self._history.sequences.get(topic, 0 if self._from_the_start else raw.sequence - 1)
        self._history.sequences[topic] = raw.sequence
        if (lost := raw.sequence - last - 1) > 0:
            self._mcap.add_note("gap", Gap(topic, lost, raw.sent))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """A run that is no longer recorded ends, rather than waste a participant's hour."""
        try:
            yield
        except OSError as error:
            self._has_failed = True
            text = f"{self.file} cannot be written: {error.strerror}. What it holds so far is safe."
            raise DeviceError(text) from None


def _encoded(raw: Raw, early: bool) -> Encoded:
    data = stored(RecordedMessage(raw.sent, early, fields_in(raw)), raw.schema)
    return Encoded(raw.schema, raw.sequence, raw.sent, raw.time, data)


def _fallbacks_in_replayed(about: RecordingHeader) -> dict[str, str]:
    """They are passed on, or simulated data would pass for real."""
    players = [node for node in about.pipeline["nodes"].values() if node["type"] == "record.player"]
    paths = sorted({expanded(player["recording"]) for player in players})
    return {node: why for path in paths for node, why in Recording(path).fallbacks.items()}
