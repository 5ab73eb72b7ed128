"""Gathers a study's messages: live from its ports or, in a replay, just as they once arrived.

Times alone decide a trial, but a message that arrives after the study has moved on can no longer
count. Which had arrived is the one thing that a replay cannot work out, so the journal keeps it.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sensepipe import BadFile, Controller, Key, Message, Played, Shown, Stylus, kinds_in
from sensepipe_plugins.record import Recording
from sensepipe_plugins.study.context import Context
from sensepipe_plugins.study.messages import JournalEntry
from sensepipe_plugins.study.streams import Stream

_LONGEST_STEP = 60.0
_EVENTS = ("keys", "stylus", "controllers", "shown", "played")


class Inbox:
    """Hands each message to its streams, and to whatever else has a use for it."""

    def __init__(self, context: Context, say: Callable[[str], None]) -> None:
        self.streams: list[Stream] = []
        self.newest: dict[str, float] = {}
        self.late_answers: list[Key] = []
        """Those that were pressed in time, but arrived after their wait had given up."""
        self.context, self._say = context, say

    def open(self, port: str, source: str, kinds: Sequence[type[Message]]) -> Stream:
        self.streams.append(stream := Stream(port, source, kinds, lambda: self.context.time))
        return stream

    def deliver(self, stream: Stream, message: Message) -> None:
        stream.add(message)
        if stream.source:
            self.newest[_key(stream)] = message.time
        if stream.port in _EVENTS:
            self.notice(message, stream.source)

    def notice(self, message: Message, source: str = "") -> None:
        context = self.context
        if isinstance(message, Key):
            context.presses.add(message)
            if message.pressed and context.missed(message):
                self.late_answers.append(message)
                text = f"an answer took {context.now - message.time:.2f} s to arrive"
                self._say(f"{text}, which was too late for it to count. Raise input_delay.")
        elif isinstance(message, Stylus | Controller):
            context.presses.add_state(source, message)
        elif isinstance(message, Shown):
            context.stage.on_shown(message)
        elif isinstance(message, Played):
            context.stage.on_played(message)


class LiveFeed:
    def __init__(self, inbox: Inbox, readers: Sequence[tuple[Stream, Any]]) -> None:
        self._inbox, self._readers = inbox, readers
        for stream, reader in readers:  # a state's input must keep every message too
            for message in reader if stream.port in _EVENTS else filter(None, [reader.latest()]):
                inbox.deliver(stream, message)
            reader.want(True)

    def read(self) -> None:
        for stream, reader in self._readers:
            for message in reader:
                self._inbox.deliver(stream, message)
            stream.withdrawn = reader.withdrawn


class RecordedFeed:
    def __init__(self, inbox: Inbox, recording: Recording) -> None:
        self._inbox, self._path = inbox, recording.path
        self._streams = [stream for stream in inbox.streams if stream.source]
        self._unread = {
            _key(stream): _recorded(recording, stream.source, stream.kinds)
            for stream in self._streams
        }
        self._next = {key: next(unread, None) for key, unread in self._unread.items()}

    def read_until(self, time: float, limit: JournalEntry | None) -> None:
        """For what is drawn between two steps of the journal. It never reads past the later."""
        for stream in self._streams:
            key = _key(stream)
            while (each := self._next[key]) and each[0] < time:
                if limit and self._inbox.newest.get(key) == limit.newest.get(key):
                    break
                self._deliver(stream, each[1])

    def read_as_at(self, entry: JournalEntry) -> None:
        """Those that had arrived. Raises BadFile if one is missing, as after a crash."""
        for stream in self._streams:
            key = _key(stream)
            newest = entry.newest.get(key)
            while newest is not None and self._inbox.newest.get(key) != newest:
                if not (each := self._next[key]) or each[0] > entry.time + _LONGEST_STEP:
                    text = (
                        f"lacks part of {stream.source}, so the replay stops at {entry.time:.1f} s."
                    )
                    raise BadFile(self._path, text)
                self._deliver(stream, each[1])
            while (each := self._next[key]) and each[1].time == newest and each[0] <= entry.time:
                self._deliver(stream, each[1])

    def _deliver(self, stream: Stream, message: Message) -> None:
        self._inbox.deliver(stream, message)
        self._next[_key(stream)] = next(self._unread[_key(stream)], None)


def _key(stream: Stream) -> str:
    return f"{stream.port} {stream.source}"


def _recorded(
    recording: Recording, channel: str, kinds: Sequence[type[Message]]
) -> Iterator[tuple[float, Message]]:
    """Each with when it was sent."""
    schema = recording.channels.get(channel)
    held = kinds_in(schema) if schema else ()
    kind = next((each for each in kinds if each.__name__ in held), kinds[0])
    sent = (entry.sent for entry in recording.entries(channel))
    return zip(sent, recording.messages(channel, kind), strict=True)
