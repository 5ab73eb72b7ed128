"""Stop requests, which are console events here, and interruptions."""

import ctypes
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPVOID
from functools import cache
from types import FrameType

from sensepipe.platform._native import Handle
from sensepipe.platform.interfaces import Interrupted
from sensepipe.platform.windows.win32 import function

CTRL_C_STATUS = 128 + signal.SIGINT.value
"""The exit status of a process that Ctrl-C stopped."""

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
_CTRL_CLOSE_EVENT = 2  # and those above it are for logging off and shutting down
_CLOSE_GRACE = 20  # longer than Windows gives
_THREAD_TERMINATE = 1
_CHECK_EVERY = 0.2

_open_thread = function("kernel32", "OpenThread", HANDLE, DWORD, BOOL, DWORD)
_cancel_synchronous_io = function("kernel32", "CancelSynchronousIo", BOOL, HANDLE)


def on_stop_request(handler: Callable[[int], None]) -> None:
    """When the process is asked to end, call `handler` with the status that it should exit with."""
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda number, _frame: handler(128 + number))
    _handle_closing()


@contextmanager
def stop_requests_to(handler: Callable[[int], None]) -> Iterator[None]:
    """`on_stop_request` for one block. It does nothing unless this is the main thread."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = {number: signal.getsignal(number) for number in _STOP_SIGNALS}
    on_stop_request(handler)
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)


@cache  # which also keeps the callback alive
def _handle_closing() -> object:
    callback = ctypes.WINFUNCTYPE(BOOL, DWORD)(_on_console_event)
    function("kernel32", "SetConsoleCtrlHandler", BOOL, LPVOID, BOOL)(callback, True)
    return callback


def _on_console_event(event: int) -> bool:
    """Windows ends the process as soon as this returns from a closed console, so it does not."""
    if event >= _CTRL_CLOSE_EVENT:
        signal.raise_signal(signal.SIGTERM)
        time.sleep(_CLOSE_GRACE)
    return False


@contextmanager
def interrupt_when(condition: Callable[[], bool]) -> Iterator[None]:
    """Raise `Interrupted` in the block soon after `condition` holds, if this is the main thread."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    main_thread = Handle(_open_thread(_THREAD_TERMINATE, False, threading.get_native_id()))
    is_due, has_ended = threading.Event(), threading.Event()

    def watch() -> None:
        while not has_ended.wait(_CHECK_EVERY):
            if condition():
                is_due.set()
                signal.raise_signal(signal.SIGINT)  # the only one that ends a sleep
                with suppress(OSError):
                    _cancel_synchronous_io(main_thread.value)  # and this ends a read

    def on_signal(number: int, frame: FrameType | None) -> None:
        if not is_due.is_set():  # a real Ctrl-C
            if callable(earlier):
                earlier(number, frame)
        elif not has_ended.is_set():
            raise Interrupted

    earlier = signal.signal(signal.SIGINT, on_signal)
    watcher = threading.Thread(target=watch, daemon=True)
    try:
        watcher.start()
        yield
    except Exception:
        if is_due.is_set():  # a read that is cancelled fails with an error of its own
            raise Interrupted from None
        raise
    finally:
        has_ended.set()
        watcher.join()
        signal.signal(signal.SIGINT, earlier)
