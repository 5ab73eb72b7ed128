"""`record.player`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from sensepipe import Out, Raw, Source, external, raw_from
from sensepipe_plugins.record.format import RecordedMessage
from sensepipe_plugins.record.recording import Recording


class RecordingPlayer(Source):
    """Sends a recording's messages again, each when it was first sent. `pipe replay` adds these."""

    recording: Path
    plays: dict[str, str]
    """For each of its outputs, a channel."""
    skips: float = 0
    """Seconds, at the start."""
    states: tuple[str, ...] = ()
    """The outputs that begin with the last message that was skipped."""
    ends_run_at: float | None = None

    def extra_ports(self) -> Mapping[str, Any]:
        return dict.fromkeys(self.plays, Annotated[Out[Raw], external()])

    def start(self) -> None:
        self._recording = Recording(self.recording)
        self._entries = {port: self._from_the_start(port) for port in self.plays}
        self._next = {port: next(entries, None) for port, entries in self._entries.items()}
        self._send_those_due(early=True)

    def step(self) -> None:
        self._send_those_due(early=False)
        dues = [entry.sent - self.skips for entry in self._next.values() if entry]
        if self.ends_run_at is not None and self.now >= self.ends_run_at:
            self.end_run("the recording is over")
        elif dues := dues if self.ends_run_at is None else [*dues, self.ends_run_at]:
            self.wake_at(min(dues))

    def _send_those_due(self, early: bool) -> None:
        for port, entries in self._entries.items():
            while (entry := self._next[port]) and (
                entry.early if early else entry.sent - self.skips <= self.now
            ):
                raw = raw_from(entry.fields, self._recording.channels[self.plays[port]] or "")
                # Its readers move the times within it by as much.
                getattr(self, port).send(raw.replace(time=raw.time - self.skips))
                self._next[port] = next(entries, None)

    def _from_the_start(self, port: str) -> Iterator[RecordedMessage]:
        """One that is started again, as by `--watch`, goes on from the run's own time."""
        start, skipped = self.skips + self.now, None
        for entry in self._recording.entries(self.plays[port], start):
            if entry.sent < start and not entry.early:
                skipped = entry._replace(early=True) if port in self.states else None
                continue
            yield from filter(None, [skipped, entry])
            skipped = None
        yield from filter(None, [skipped])
