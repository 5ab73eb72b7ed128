"""Writes an MCAP file from a thread of its own, so that the recorder is always free to read.

A ring keeps few large messages, and would overflow during compression or a stall of the disk.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib import metadata
from typing import Any, BinaryIO, NamedTuple

import msgspec

from sensepipe import kinds_in
from sensepipe_plugins.record.format import PROFILE, nanoseconds

CHUNK_BYTES = 4 << 20
MOST_QUEUED_BYTES = 128 << 20
"""With more than this waiting for the disk, the caller waits too."""


class Encoded(NamedTuple):
    schema: str
    sequence: int
    sent: float
    time: float
    data: bytes


class McapWriter:
    """If a write fails, `on_failure` is called from the thread, and `check` raises the OSError."""

    def __init__(self, file: BinaryIO, on_failure: Callable[[], None]) -> None:
        from mcap.writer import Writer

        self._file, self._on_failure, self._has_failed = file, on_failure, False
        self._writer: Any = Writer(file, CHUNK_BYTES)
        self._ids: dict[tuple[str, str], int] = {}
        self._held: dict[str, list[Encoded]] = {}
        self._held_bytes: dict[str, int] = {}
        self._thread = ThreadPoolExecutor(1)
        self._jobs: deque[tuple[Future[None], int]] = deque()
        self._queued_bytes = 0
        self._submit(lambda: self._writer.start(PROFILE, f"sensepipe {metadata.version(PROFILE)}"))

    @property
    def holds_messages(self) -> bool:
        return bool(self._held)

    def add_message(self, topic: str, message: Encoded) -> None:
        """Each channel has chunks of its own, so that a reader unpacks only what it needs."""
        self._held.setdefault(topic, []).append(message)
        self._held_bytes[topic] = self._held_bytes.get(topic, 0) + len(message.data)
        if self._held_bytes[topic] >= CHUNK_BYTES:
            self._release(topic)

    def add_note(self, name: str, content: object) -> None:
        self._submit(partial(self._write_note, name, content))

    def add_header(
        self, gather: Callable[[], tuple[object, dict[str, bytes]]], **more: str
    ) -> None:
        """`gather` gives the first note and the attachments. It is slow, so the thread calls it."""

        def write() -> None:
            content, attachments = gather()
            self._write_note(PROFILE, content, **more)
            for name, data in attachments.items():
                self._writer.add_attachment(0, 0, name, "application/octet-stream", data)

        self._submit(write)

    def flush(self) -> None:
        for topic in list(self._held):
            self._release(topic)

    def check(self, wait: bool = False) -> None:
        while self._jobs and (
            wait
            or self._has_failed
            or self._jobs[0][0].done()
            or self._queued_bytes > MOST_QUEUED_BYTES
        ):
            job, size = self._jobs.popleft()
            self._queued_bytes -= size
            job.result()

    def finish(self) -> None:
        self._submit(self._writer.finish)
        self.check(wait=True)

    def close(self) -> None:
        self._thread.shutdown()
        with suppress(OSError):
            self._file.close()

    def _release(self, topic: str) -> None:
        write = partial(self._write_messages, topic, self._held.pop(topic))
        self._submit(write, self._held_bytes.pop(topic))
        self.check()

    def _submit(self, write: Callable[[], None], size: int = 0) -> None:
        self._jobs.append((self._thread.submit(self._run, write), size))
        self._queued_bytes += size

    def _run(self, write: Callable[[], None]) -> None:
        if self._has_failed:  # whatever followed half a record could not be read
            return
        try:
            write()
            self._writer.flush()
        except BaseException:
            self._has_failed = True
            self._on_failure()
            raise

    def _write_note(self, name: str, content: object, **more: str) -> None:
        self._writer.add_metadata(name, {"json": msgspec.json.encode(content).decode(), **more})

    def _write_messages(self, topic: str, messages: list[Encoded]) -> None:
        for schema, sequence, sent, time, data in messages:
            if (topic, schema) not in self._ids:
                id = self._writer.register_schema(kinds_in(schema)[0], PROFILE, schema.encode())
                self._ids[topic, schema] = self._writer.register_channel(topic, "msgpack", id)
            self._writer.add_message(
                self._ids[topic, schema],
                log_time=nanoseconds(sent),
                publish_time=nanoseconds(time),
                sequence=sequence % 2**32,
                data=data,
            )
