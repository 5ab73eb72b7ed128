"""The processes of the ring's stress test. Each exits only if it sees something wrong."""

import os
from collections import deque

from sensepipe.channels import _ring

SIZES = [0, 8, 200_000, 64, 16_384, 16_392, 3000, 70_000, 8]


def payload(sequence, size):
    return (sequence.to_bytes(8, "little") * (size // 8 + 1))[:size]


def expected(sequence):
    return payload(sequence, SIZES[sequence % len(SIZES)])


def write_for_ever(path):
    writer = _ring.Writer(os.open(path, os.O_RDWR))
    while True:
        sequence = writer.head + 1
        writer.write([expected(sequence)], sequence, 0)


def read_for_ever(path, index, progress):
    """Reader 0 takes every message that it can; the others take the newest."""
    reader = _ring.Reader(os.open(path, os.O_RDWR), index)
    held = deque()
    while True:
        head = reader.head
        if head == reader.cursor:
            continue
        assert head > reader.cursor
        sequence = max(reader.cursor + 1, head - 700) if index == 0 else head
        if parcel := reader.read(sequence):
            assert parcel[0] == sequence and bytes(parcel[2]) == expected(sequence)
            held.append((sequence, parcel[2]))
            progress[index] = sequence
        reader.cursor = sequence
        if len(held) > 10 * index:
            old, data = held.popleft()
            assert bytes(data) == expected(old)
