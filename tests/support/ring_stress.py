"""The processes of the ring's stress test. Each exits only if it sees something wrong."""

from collections import deque

from sensepipe.channels import _ring
from sensepipe.platform import SharedMemory

SIZES = [0, 8, 200_000, 64, 16_384, 16_392, 3000, 70_000, 8]


def payload(sequence, size):
    return (sequence.to_bytes(8, "little") * (size // 8 + 1))[:size]


def expected(sequence):
    return payload(sequence, SIZES[sequence % len(SIZES)])


def start_role(process, role, ring, progress):
    """Roles 0 to 2 read, and role 3 writes."""
    process.connection.send(bytes([role]), [ring.handle, progress.handle])
    return process


def main(connection):
    connection.send(b"ready")
    (role,), handles = connection.receive()
    ring, progress = (SharedMemory(handle, 3 * 8, "") for handle in handles)
    if role == 3:
        write_for_ever(ring)
    read_for_ever(ring, role, progress.map().cast("q"))


def write_for_ever(ring):
    writer = _ring.Writer(ring)
    while True:
        sequence = writer.head + 1
        writer.write([expected(sequence)], sequence, 0)
        if sequence % 50 == 0:
            writer.trim()  # so that extents move under the readers


def read_for_ever(ring, index, progress):
    """Reader 0 takes every message that it can; the others take the newest."""
    reader = _ring.Reader(ring, index)
    held = deque()
    while True:
        head = reader.head
        if head == reader.cursor:
            continue
        assert head > reader.cursor
        sequence = max(reader.cursor + 1, head - 700) if index == 0 else head
        if entry := reader.read(sequence):
            assert entry[0] == sequence and bytes(entry[2]) == expected(sequence)
            held.append((sequence, entry[2]))
            progress[index] = sequence
        reader.cursor = sequence
        if len(held) > 10 * index:
            old, data = held.popleft()
            assert bytes(data) == expected(old)
