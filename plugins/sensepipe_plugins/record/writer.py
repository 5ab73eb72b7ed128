"""`record.writer`."""

import datetime
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import msgspec

from sensepipe import DeviceError, Many, OutputPath, Raw, Sink, fields_in, kinds_in
from sensepipe_plugins.record import baggage
from sensepipe_plugins.record.format import (
    FORMAT,
    PROFILE,
    About,
    End,
    Entry,
    Gap,
    nanoseconds,
    stored,
)
from sensepipe_plugins.record.recording import Recording

CHUNK_BYTES = 4 << 20


class Recorder(Sink):
    """Writes messages to an MCAP file. `--record` adds one, and fills in its settings."""

    channels: Many[Raw]
    rate = 4
    """How often it writes. A run that is killed loses only what has come since."""
    file: OutputPath
    about: str
    """The pipeline, as JSON."""

    def start(self) -> None:
        from mcap.writer import Writer

        self._ids: dict[tuple[str, str], int] = {}
        self._sequences: dict[str, int] = {}
        self._has_stepped = self._has_failed = False
        self._from_the_start = self.now == 0
        with self._writing():
            self._file = self.file.open("xb")
            self._writer: Any = Writer(self._file, CHUNK_BYTES)
            self._writer.start(PROFILE, f"sensepipe {metadata.version('sensepipe')}")
            self._describe(msgspec.json.decode(self.about, type=About))
        self.say(f"recording to {self.file}")

    def warm_up(self) -> None:
        self._take(early=self._from_the_start)

    def step(self) -> None:
        if not self._has_stepped:
            self._has_stepped = True
            with self._writing():
                self._note("fallbacks", self._replayed_fallbacks | self.run.fallbacks)
        self._take(early=False)

    def stop(self) -> None:
        try:
            if not self._has_failed:
                self.step()
                seconds = min(self.now, self.run.seconds or self.now)
                with self._writing():
                    self._note("end", End(seconds, seconds == self.run.seconds))
                    self._writer.finish()
                    self._file.flush()
        finally:
            with suppress(OSError):
                self._file.close()

    def _describe(self, about: About) -> None:
        about.began = datetime.datetime.now().astimezone().isoformat(timespec="seconds")
        plugins = [point.dist for point in metadata.entry_points(group="sensepipe") if point.dist]
        about.versions = {"python": platform.python_version(), "numpy": metadata.version("numpy")}
        about.versions |= {plugin.name: plugin.version for plugin in plugins}
        self._replayed_fallbacks: dict[str, str] = {}  # or simulated data would pass for real
        players = [n for n in about.pipeline["nodes"].values() if n["type"] == "record.player"]
        for path in {player["recording"] for player in players}:
            self._replayed_fallbacks |= Recording(path).fallbacks
        attachments: dict[str, bytes] = {}
        for carried in about.files:
            files, left = baggage.packed(Path(carried.path))
            for path in left:
                self.say(f"{path} is not carried along, so a replay will need it there.")
            carried.digests = {name: baggage.digest_of(data) for name, data in files.items()}
            attachments |= {carried.digests[name]: data for name, data in files.items()}
        self._note(PROFILE, about, format=str(FORMAT))
        for digest, data in attachments.items():
            self._writer.add_attachment(0, 0, digest, "application/octet-stream", data)
        self._writer.flush()

    def _take(self, early: bool) -> None:
        """Each channel has chunks of its own, so that a reader unpacks only what it needs."""
        with self._writing():
            for channel in self.channels:
                for raw in channel:
                    self._write(channel.source, raw, early)
                self._writer.flush()

    def _write(self, topic: str, raw: Raw, early: bool) -> None:
        if (topic, raw.schema) not in self._ids:
            schema = self._writer.register_schema(
                kinds_in(raw.schema)[0], PROFILE, raw.schema.encode()
            )
            self._ids[topic, raw.schema] = self._writer.register_channel(topic, "msgpack", schema)
        last = self._sequences.get(topic, 0 if self._from_the_start else raw.sequence - 1)
        self._sequences[topic] = raw.sequence
        if lost := raw.sequence - last - 1:
            self._note("gap", Gap(topic, lost, raw.sent))
        self._writer.add_message(
            self._ids[topic, raw.schema],
            log_time=nanoseconds(raw.sent),
            publish_time=nanoseconds(raw.time),
            sequence=raw.sequence % 2**32,
            data=stored(Entry(raw.sent, early, fields_in(raw))),
        )

    def _note(self, name: str, content: object, **more: str) -> None:
        self._writer.add_metadata(name, {"json": msgspec.json.encode(content).decode(), **more})

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """A run that is no longer recorded ends, rather than waste a participant's hour."""
        try:
            yield
        except OSError as error:
            self._has_failed = True
            text = f"{self.file} cannot be written: {error.strerror}. What it holds so far is safe."
            raise DeviceError(text) from None
