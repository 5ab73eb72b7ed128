"""Reads a recording. It streams, and runs nothing that the file names."""

import hashlib
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from os import PathLike
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import msgspec

from sensepipe import BadFile, BadMessage, Message, kinds_in, raw_from, schema_of, unpack
from sensepipe.platform import long_path
from sensepipe_plugins.record.columns import Columns, columns_of
from sensepipe_plugins.record.format import (
    FORMAT,
    PROFILE,
    End,
    Gap,
    RecordedMessage,
    RecordingHeader,
    WallClock,
    entry_in,
)
from sensepipe_plugins.record.layout import Layout
from sensepipe_plugins.record.sample_layout import SAMPLES_SCHEMA, SampleLayout
from sensepipe_plugins.record.schema import lost_fields, parse

if TYPE_CHECKING:
    from sensepipe_plugins.record.container import Chunk

BATCH_BYTES = 1 << 19
M = TypeVar("M", bound=Message)
T = TypeVar("T")
_YEAR_1970 = datetime(1970, 1, 1, tzinfo=UTC)


class Recording:
    """An MCAP file that sensepipe wrote. Raises BadFile, when opened or at a damaged part."""

    about: RecordingHeader
    """The pipeline, its seed, and the versions of what ran it."""
    channels: dict[str, str | None]
    """By "node.port", each with its schema; or None, if it holds nothing of a known type."""
    fallbacks: dict[str, str]
    gaps: list[Gap]
    seconds: float
    """When it ends, on the run's clock. It begins at `about.starts_at`."""
    end: End | None
    """None if the file was cut off."""
    wall_zero: datetime | None
    """When the run's clock stood at 0, in UTC. Virtual runs, replays and old files have None."""

    def __init__(self, path: str | PathLike[str]) -> None:
        from sensepipe_plugins.record.container import MAGIC, Container

        self.path = long_path(path)
        """Its file."""
        with self._opened() as file:
            if not MAGIC.startswith(file.read(len(MAGIC))):
                raise BadFile(path, "is not an MCAP file.")
            self._container = container = Container(file)
            self._check_format()
            self.about = self._notes("sensepipe", RecordingHeader)[0]
            self.fallbacks = next(iter(self._notes("fallbacks", dict[str, str])), {})
            """For each node that had a stand-in, which and why."""
            self.gaps = self._notes("gap", Gap)
            """Where messages were lost."""
            self.end = next(iter(self._notes("end", End)), None)
            zeros = [note.zero_us for note in self._notes("wall_clock", WallClock)]
            self.wall_zero = _YEAR_1970 + timedelta(microseconds=zeros[0]) if zeros else None
            container.learn_channels(file)
            self.channels = dict(self.about.channels)
            for channel in container.channels.values():
                if channel.topic in self.channels and channel.schema_id in container.schemas:
                    self.channels[channel.topic] = container.schemas[
                        channel.schema_id
                    ].data.decode()
            for schema in filter(None, self.channels.values()):
                kinds_in(schema)
                parse(schema)
        last = max((chunk.last for chunk in container.chunks), default=0)
        self.seconds = max(self.end.seconds if self.end else last, self.about.starts_at)

    def wall_time(self, time: float) -> datetime:
        """The date and time in UTC, to the microsecond, of a time on the run's clock."""
        if self.wall_zero is None:
            why = "it is of a virtual run or a replay, or from sensepipe 0.1"
            raise BadFile(self.path, f"does not hold the wall clock: {why}.")
        return self.wall_zero + timedelta(seconds=time)

    def messages(self, channel: str, type: type[M]) -> Iterator[M]:
        """One at a time, as that class."""
        self.check_fields(channel, schema_of(type))
        for entry in self.entries(channel):
            yield unpack(raw_from(entry.fields, self.channels[channel] or ""), type)

    def rows(self, channel: str, table: str = "") -> Iterator[dict[str, Any]]:
        """Those of its main table or a named one, which `pandas.DataFrame` takes as they are."""
        layout = self.layout(channel)
        if table not in (names := [own.name for own in layout.tables]):
            others = ", ".join(names[1:]) or "none"
            raise BadFile(
                self.path, f"has no table {table} in {channel}. Its others are: {others}."
            )
        for entry in self.entries(channel):
            rows = layout.rows_of(entry.fields, entry.sent)
            yield from (row for own, row in rows if own.name == table)

    def trials(self, channel: str, type: "type[Message] | None" = None) -> dict[int, list[Any]]:
        """By the number of each trial of a study, what was measured from its start to its end.

        That is the rows of the channel's main table or, given a `type`, its messages.
        """
        schemas = {name: schema for name, schema in self.channels.items() if schema}
        own = next((name for name in schemas if "TrialSpan" in kinds_in(schemas[name])), None)
        spans = list(self.rows(own)) if own else []
        if not spans:
            raise BadFile(self.path, "holds no trial of a study.")
        trials: dict[int, list[Any]] = {span["number"]: [] for span in spans}
        starts = [span["began"] for span in spans]
        for each in self.messages(channel, type) if type else self.rows(channel):
            time = each["time"] if isinstance(each, dict) else each.time
            span = spans[max(bisect_left(starts, time) - 1, 0)]
            if span["began"] <= time <= span["time"]:
                trials[span["number"]].append(each)
        return trials

    def layout(self, channel: str) -> Layout:
        """The tables and columns that a channel is exported as."""
        if self._schema_of(channel) == SAMPLES_SCHEMA:
            return SampleLayout(next((entry.fields for entry in self.entries(channel)), None))
        try:
            return Layout(self._schema_of(channel))
        except (ValueError, RecursionError) as error:
            raise BadFile(self.path, f"cannot give {channel} as a table: {error}.") from None

    def entries(self, channel: str, start: float = 0) -> Iterator[RecordedMessage]:
        """In order. Before `start`, all but the early ones and the last few may be skipped."""
        ids, chunks = self._chunks_of(channel)
        first_wanted = sum(chunk.last < start for chunk in chunks) - 1
        is_early = True
        with self._opened() as file:
            for index, chunk in enumerate(chunks):
                if is_early or index >= first_wanted:
                    for id, data in self._container.messages(file, chunk):
                        if id in ids:
                            yield (entry := entry_in(data))
                            is_early = entry.early

    def batches(self, channel: str, layout: Layout) -> Iterator[Columns | RecordedMessage]:
        """In order: many rows as columns where messages are plain and alike, or else each entry."""
        ids, chunks = self._chunks_of(channel)
        with self._opened() as file:
            messages = (each for chunk in chunks for each in self._container.messages(file, chunk))
            for stored in _in_batches(data for id, data in messages if id in ids):
                columns = columns_of(stored, layout)
                yield from [columns] if columns else map(entry_in, stored)

    def check_fields(self, channel: str, wanted: str) -> None:
        """Refuses a schema that has no place for a recorded field, as after a renaming."""
        recorded = self._schema_of(channel)
        if not recorded or kinds_in(wanted)[0] not in kinds_in(recorded):
            return  # which is refused as another type altogether
        if not (lost := lost_fields(parse(recorded), parse(wanted))):
            return
        names = "".join(filter(str.isprintable, ", ".join(lost)))
        text = f"holds {names} in {channel}, for which {kinds_in(wanted)[0]} now has no field."
        path, new = next(iter(lost.items()))
        hint = "Put each back under its recorded name."
        if new:
            example = f"{new[0]}: ... = msgspec.field(name={path.rpartition('.')[2]!r})"
            hint += f" If it was renamed, you may instead declare `{example}`."
        raise BadFile(self.path, f"{text} {hint}")

    def attachment(self, digest: str) -> bytes | None:
        """The content of the attached file with this SHA-256, if it is there and whole."""
        with self._opened() as file:
            data = self._container.attachment(file, digest)
        return data if data is not None and hashlib.sha256(data).hexdigest() == digest else None

    def warnings(self) -> list[str]:
        """What its user should know before trusting it."""
        cut = f"was cut off, and ends at {self.seconds:.2f} s."
        lost = f"has {len(self.gaps)} gaps, in {', '.join(sorted({g.channel for g in self.gaps}))}."
        texts = [cut] * (not self.end) + [lost] * bool(self.gaps)
        texts += [f"was made with a fallback: {why}" for why in self.fallbacks.values()]
        return [f"{self.path} {''.join(filter(str.isprintable, text))}" for text in texts]

    def _chunks_of(self, channel: str) -> tuple[set[int], list["Chunk"]]:
        self._schema_of(channel)
        ids = {id for id, own in self._container.channels.items() if own.topic == channel}
        return ids, [chunk for chunk in self._container.chunks if chunk.channels & ids]

    def _schema_of(self, channel: str) -> str | None:
        if channel not in self.channels:
            raise BadFile(self.path, f"has no {channel}. It holds: {', '.join(self.channels)}.")
        return self.channels[channel]

    def _check_format(self) -> None:
        container = self._container
        own = next((note.metadata for note in container.metadata if note.name == PROFILE), None)
        if container.profile not in (None, PROFILE) or (own is None and container.is_whole):
            raise BadFile(self.path, "is an MCAP file, but not one that sensepipe recorded.")
        if own is None:
            raise BadFile(self.path, "was cut off before anything was recorded.")
        if (version := int(own.get("format", ""))) > FORMAT:
            text = f"is of format {version}, and this sensepipe reads up to {FORMAT}. Upgrade it."
            raise BadFile(self.path, text)

    def _notes(self, name: str, kind: type[T]) -> list[T]:
        notes = [note.metadata for note in self._container.metadata if note.name == name]
        return [msgspec.json.decode(note.get("json", ""), type=kind) for note in notes]

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        from sensepipe_plugins.record.container import DAMAGE

        try:
            with self.path.open("rb") as file:
                yield file
        except OSError as error:
            raise BadFile(self.path, f"cannot be read: {error.strerror}.") from None
        except (*DAMAGE, msgspec.DecodeError, BadMessage, RecursionError) as error:
            raise BadFile(self.path, f"is damaged: {error}.") from None


def _in_batches(messages: Iterable[bytes]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for data in messages:
        batch.append(data)
        if (size := size + len(data)) >= BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
