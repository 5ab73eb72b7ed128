"""The ring against a plain list, and under stress from other processes."""

import random
import time

import numpy as np
import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from sensepipe import platform
from sensepipe.channels import _ring
from support.command import eventually
from support.launching import launcher_for
from support.ring_stress import payload, start_role

LARGE = _ring.SMALL_BYTES + 1
SIZES = st.sampled_from([0, 1, 64, _ring.SMALL_BYTES, LARGE, 100_000, 300_000, 1 << 20])


@pytest.fixture
def memory():
    return _ring.create("test")


def memory_used(memory):
    return _ring.Ring(memory).committed_bytes


class RingAgainstList(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.memory = _ring.create("test")
        self.writer = _ring.Writer(self.memory)
        self.readers = [_ring.Reader(self.memory, index) for index in range(3)]
        self.writer.keep_backlog(0, True)
        self.written = []
        self.held = []

    @rule(size=SIZES, in_place=st.booleans())
    def write(self, size, in_place):
        data = payload(len(self.written) + 1, size)
        lease = self.writer.borrow(size // 2) if in_place else None
        if lease is not None:
            memoryview(lease)[:] = data[: size // 2]
        self.writer.write(
            [data if lease is None else data[size // 2 :]], len(self.written), 0, lease
        )
        self.written.append(data)

    @rule(size=SIZES)
    def writer_dies_in_mid_message(self, size):
        memoryview(self.writer.borrow(size))[:] = bytes(size)
        self.writer = _ring.Writer(self.memory)

    @precondition(lambda self: self.written)
    @rule(reader=st.integers(1, 2), back=st.integers(0, 5))
    def read_and_hold(self, reader, back):
        sequence = max(1, len(self.written) - back)
        entry = self.readers[reader].read(sequence)
        assert entry or back, "the newest message is always there"
        if entry:
            assert entry[0] == sequence - 1
            self.held.append((entry[2], self.written[sequence - 1]))

    @rule()
    def queue_catches_up(self):
        queue = self.readers[0]
        for sequence in range(queue.cursor + 1, len(self.written) + 1):
            self.held.append((queue.read(sequence)[2], self.written[sequence - 1]))
            queue.cursor = sequence

    @rule()
    def trim(self):
        self.writer.trim()

    @precondition(lambda self: self.held)
    @rule(which=st.integers(0))
    def let_go(self, which):
        del self.held[which % len(self.held)]

    @invariant()
    def nothing_held_has_changed(self):
        assert all(bytes(data) == expected for data, expected in self.held)


TestRingAgainstList = RingAgainstList.TestCase


def test_every_reader_may_hold_any_number_of_messages(memory):
    writer = _ring.Writer(memory)
    readers = [_ring.Reader(memory, index) for index in range(_ring.MAX_READERS)]
    held = []
    for sequence in range(1, 1001):  # each reader pins different slots
        writer.write([payload(sequence, LARGE)], 0, 0)
        held.append(readers[sequence % len(readers)].read(sequence)[2])
    assert [bytes(data) for data in held] == [payload(n, LARGE) for n in range(1, 1001)]
    assert sum(isinstance(data, _ring.Lease) for data in held) == 4 * len(readers)


def test_a_reader_that_keeps_up_costs_only_a_few_slots(memory):
    writer, reader = _ring.Writer(memory), _ring.Reader(memory, 0)
    for sequence in range(1, 200):
        writer.write([bytes(1 << 20)], 0, 0)
        held = reader.read(sequence)
    assert held and memory_used(memory) < 4 << 20


@pytest.mark.parametrize("size, kept", [(8, _ring.DEPTH), (_ring.SMALL_BYTES, 256), (LARGE, 64)])
def test_a_queue_that_falls_behind_loses_only_the_oldest(memory, size, kept):
    writer, reader = _ring.Writer(memory), _ring.Reader(memory, 0)
    writer.keep_backlog(0, True)
    for sequence in range(1, 2 * kept + 1):
        writer.write([payload(sequence, size)], 0, 0)
    found = {n: bytes(p[2]) for n in range(1, 2 * kept + 1) if (p := reader.read(n))}
    assert found.keys() >= set(range(kept + 1, 2 * kept + 1)) and 1 not in found
    assert all(data == payload(sequence, size) for sequence, data in found.items())


def test_the_size_limit_is_exact(memory):
    writer, most = _ring.Writer(memory), np.zeros(_ring.MAX_MESSAGE_BYTES, np.uint8)
    writer.write([most], 0, 0)
    with pytest.raises(ValueError, match="too long"):
        writer.write([most, b"x"], 0, 0)
    assert writer.head == 1


def test_nothing_tears_or_wedges_while_readers_and_writers_are_killed(memory):
    ring, counters = _ring.Ring(memory), platform.SharedMemory.create("progress", 3 * 8)
    progress = counters.map().cast("q")
    ring.keep_backlog(0, True)

    def everyone_makes_progress():
        goal = ring.head + 500
        eventually(lambda: min(progress) > goal or any(p.has_exited() for p in processes))
        assert not any(process.has_exited() for process in processes), "one saw a torn message"

    with launcher_for("support.ring_stress") as launch:
        spares = [launch() for _ in range(22)]  # now, as beside four that spin a start is slow
        for spare in spares:
            spare.connection.receive()
        processes = [start_role(spares.pop(), role, memory, counters) for role in range(4)]
        chance = random.Random(1)
        for victim in [3, 0, 3, 1, 3, 2] * 3:
            everyone_makes_progress()
            time.sleep(chance.random() / 100)
            assert processes[victim].kill() != 1, "it saw a torn message"
            if victim < 3:
                ring.unpin_all(victim)
            processes[victim] = start_role(spares.pop(), victim, memory, counters)
        everyone_makes_progress()
    assert memory_used(memory) < 40 << 20


def test_small_messages_do_not_count_against_the_backlog_of_large_ones(memory):
    writer, reader = _ring.Writer(memory), _ring.Reader(memory, 0)
    writer.keep_backlog(0, True)
    sizes = [LARGE, *[8] * 20] * 64
    for sequence, size in enumerate(sizes, 1):
        writer.write([payload(sequence, size)], 0, 0)
    assert all(bytes(reader.read(n)[2]) == payload(n, size) for n, size in enumerate(sizes, 1))


def test_trimming_gives_back_only_what_nobody_needs(memory):
    writer, reader = _ring.Writer(memory), _ring.Reader(memory, 0)
    writer.keep_backlog(0, True)
    for sequence in range(1, 41):
        writer.write([payload(sequence, 1 << 20)], 0, 0)
    held, reader.cursor = reader.read(3)[2], 35
    writer.trim(), writer.trim()
    assert 6 << 20 <= memory_used(memory) < 7 << 20 and bytes(held) == payload(3, 1 << 20)
    assert all(bytes(reader.read(n)[2]) == payload(n, 1 << 20) for n in range(36, 41))


def test_a_slot_shrinks_to_the_messages_that_it_now_holds(memory):
    writer = _ring.Writer(memory)
    for size in [20 << 20, LARGE, LARGE, LARGE]:
        writer.write([payload(1, size)], 0, 0)
    writer.trim()
    assert memory_used(memory) < 1 << 20 and bytes(_ring.Reader(memory, 0).read(4)[2]) == payload(
        1, LARGE
    )


def test_a_ring_of_a_few_small_messages_commits_little(memory):
    writer = _ring.Writer(memory)
    for _ in range(100):
        writer.write([bytes(100)], 0, 0)
    assert memory_used(memory) < 512 << 10


def test_what_outgrows_a_lease_is_whole_and_next_time_has_room(memory):
    writer, reader = _ring.Writer(memory), _ring.Reader(memory, 0)
    for sequence in (1, 2):
        data, lease = payload(sequence, 1 << 20), writer.borrow(LARGE)
        in_place = memoryview(lease)
        in_place[:] = data[:LARGE]
        writer.write([data[LARGE:]], 0, 0, lease)
        received = memoryview(reader.read(sequence)[2])
        assert received == data
    in_place[0] = 99
    assert received[0] == 99, "the second was copied too"
