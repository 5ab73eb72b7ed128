"""Shared memory, wake-ups and the clock, within a process and between two."""

import threading

import pytest

from sensepipe import platform
from sensepipe.platform import SharedMemory, Wakeup
from support import remote_calls as remote
from support.remote_calls import call, reply, request


@pytest.mark.parametrize("size", [1, 4097, 3 << 20])
def test_memory_starts_as_zeros_and_all_views_agree(size):
    memory = SharedMemory.create("a label / with ünusual \udc80 letters" * 20, size)
    one, other = memory.map(), memory.map()
    assert one == bytes(size)
    one[-1] = 7
    assert other[-1] == 7


def test_a_view_outlives_its_handle():
    view = SharedMemory.create("test", 100).map()
    other = SharedMemory.create("test", 100).map()
    view[:5] = b"still"
    assert view[:5] == b"still" and other == bytes(100)


def test_each_memory_has_its_own_id():
    assert len({SharedMemory.create("test", 1).id for _ in range(50)}) == 50


def test_a_handle_closes_with_its_last_reference():
    assert len({Wakeup.create().handle.value for _ in range(1000)}) < 10


def test_hundreds_of_handles_reach_a_worker_in_order(worker):
    platform.raise_handle_limit()
    memories = [SharedMemory.create("test", 64) for _ in range(600)]
    for number, memory in enumerate(memories):
        memory.map()[0] = number % 7
    firsts = call(worker, remote.fill, 64, handles=[memory.handle for memory in memories])
    assert firsts == [number % 7 for number in range(600)]
    assert all(memory.map() == bytes([n % 256]) * 64 for n, memory in enumerate(memories))


def test_a_signal_ends_one_wait_however_often_it_was_given():
    wakeup = Wakeup.create()
    assert not wakeup.wait(0)
    for _ in range(1000):
        wakeup.signal()
    assert wakeup.wait(0) and not wakeup.wait(0)


def test_a_wait_lasts_its_whole_time():
    began = platform.monotonic()
    assert not Wakeup.create().wait(0.03)
    assert platform.monotonic() - began >= 0.03


def test_other_threads_run_during_a_wait():
    wakeup = Wakeup.create()
    threading.Timer(0.02, wakeup.signal).start()
    assert wakeup.wait(float("inf"))


def test_a_wakeup_crosses_processes_both_ways(worker):
    wakeup = Wakeup.create()
    request(worker, remote.wait, 60, handles=[wakeup.handle])
    assert not worker.connection.poll(0.05)
    wakeup.signal()
    assert reply(worker) is True and not wakeup.wait(0)
    call(worker, remote.signal, handles=[wakeup.handle])
    assert wakeup.wait(0)


def test_processes_share_one_clock(worker):
    assert platform.monotonic() < call(worker, remote.clock) < platform.monotonic()


def test_the_clock_is_fine_grained():
    readings = [platform.monotonic() for _ in range(10_000)]
    assert readings == sorted(readings) and len(set(readings)) > 1000
