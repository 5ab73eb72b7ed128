"""Stop requests, interruptions and the stop flag."""

import ctypes
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sensepipe import platform


def test_ctrl_c_goes_to_the_handler_only_within_the_block():
    statuses, before = [], signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with platform.stop_requests_to(statuses.append):
            signal.raise_signal(signal.SIGINT)
        with pytest.raises(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, before)
    assert statuses == [platform.CTRL_C_STATUS]


def test_a_request_to_terminate_is_not_taken_for_ctrl_c():
    statuses = []
    with platform.stop_requests_to(statuses.append):
        signal.raise_signal(signal.SIGTERM)
    assert len(statuses) == 1 and statuses[0] not in (0, platform.CTRL_C_STATUS)


@pytest.mark.parametrize("work", [lambda: time.sleep(600), lambda: None], ids=["asleep", "busy"])
def test_a_block_is_interrupted_though_it_catches_every_exception(work):
    with pytest.raises(platform.Interrupted), platform.interrupt_when(lambda: True):
        while True:
            try:
                work()
            except Exception:
                continue


def test_a_block_is_left_alone_until_the_condition_holds_and_once_it_has_ended():
    has_ended = False
    with platform.interrupt_when(lambda: has_ended):
        time.sleep(0.3)
    has_ended = True
    began = platform.monotonic()
    time.sleep(0.3)
    assert platform.monotonic() - began > 0.25


def test_other_threads_may_enter_both_blocks():
    def enter():
        with platform.stop_requests_to(print), platform.interrupt_when(lambda: True):
            return "done"

    with ThreadPoolExecutor() as pool:
        assert pool.submit(enter).result() == "done"


def test_the_stop_flag_can_be_set_and_cleared():
    flag = ctypes.c_int64.from_address(platform.stop_flag_address())
    platform.set_stop_flag(True)
    was_set = flag.value
    platform.set_stop_flag(False)
    assert was_set and not flag.value
