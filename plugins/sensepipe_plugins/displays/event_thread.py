"""The thread that owns glfw and its windows, so that drawing and input never wait for each other.

On Windows, a window that is dragged holds its thread in a modal loop until it is let go. So the
thread that steps nodes only makes a context current and swaps its buffers, which glfw allows on
any thread. All else is done here, and callbacks come as things happen, even within such a loop.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache
from queue import SimpleQueue
from typing import Any, TypeVar

from sensepipe import NoDevice, platform

platform.prepare_windowing()
import glfw  # noqa: E402

glfw.ERROR_REPORTING = "ignore"  # each call that matters is checked

__all__ = ["event_thread", "glfw", "last_error"]

T = TypeVar("T")
_MODAL_LOOP_PATIENCE = 0.02


class EventThread:
    """Runs glfw's event loop, and other threads' calls between its events."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = SimpleQueue()
        started: Future[int] = Future()
        threading.Thread(target=self._run, args=[started], name="windows", daemon=True).start()
        self._native_id = started.result()

    def submit(self, function: Callable[[], T]) -> Future[T]:
        """Have it called there, after any drag."""
        future: Future[T] = Future()
        self._calls.put((future, function))
        self.wake()
        return future

    def call(self, function: Callable[[], T]) -> T:
        """Have it called there now, and give its result. That cuts any drag short."""
        future = self.submit(function)
        while not wait([future], _MODAL_LOOP_PATIENCE).done and not future.running():
            platform.end_modal_loop(self._native_id)
        return future.result()

    def wake(self) -> None:
        glfw.post_empty_event()

    def _run(self, started: Future[int]) -> None:
        _resolve(started, _initialise)
        while not started.exception():
            glfw.wait_events()
            while not self._calls.empty():
                _resolve(*self._calls.get())


@cache
def event_thread() -> EventThread:
    """This process's. Raises NoDevice."""
    return EventThread()


def last_error() -> str:
    """Of the calling thread."""
    return str((glfw.get_error()[1] or b"no reason given").decode())


def _initialise() -> int:
    platform.prepare_windowing()
    if not glfw.init():
        raise NoDevice(f"no window can be opened ({last_error()}). --headless needs none.")
    return threading.get_native_id()


def _resolve(future: Future[T], function: Callable[[], T]) -> None:
    future.set_running_or_notify_cancel()
    try:
        future.set_result(function())
    except Exception as error:
        future.set_exception(error)
