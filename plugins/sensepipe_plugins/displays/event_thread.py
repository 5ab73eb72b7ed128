"""The thread that owns glfw and its windows, so that drawing and input never wait for each other.

On Windows, a window that is dragged holds its thread in a modal loop until it is let go. So the
thread that steps nodes only makes a context current and swaps its buffers, which glfw allows on
any thread. All else is done here, and callbacks come as things happen, even within such a loop.

Input is stamped there in native code, which never waits for the GIL. A second thread hands it on.
"""

import ctypes
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar

from sensepipe import NoDevice, platform
from sensepipe_plugins.displays import _input_queue

platform.prepare_windowing()
import glfw  # noqa: E402

glfw.ERROR_REPORTING = "ignore"  # each call that matters is checked

__all__ = ["InputEvent", "event_thread", "glfw", "last_error"]

T = TypeVar("T")
_MODAL_LOOP_PATIENCE = 0.02


class InputEvent(NamedTuple):
    """What one of glfw's callbacks was given."""

    window: int
    kind: int
    time: float
    """By `platform.monotonic`."""
    code: int
    action: int
    x: float
    y: float
    name: str
    """What is printed on a key, if anything is."""


class EventThread:
    """Runs glfw's event loop, and other threads' calls between its events."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Future[Any], Callable[[], Any]]] = SimpleQueue()
        self._listeners: dict[int, Callable[[InputEvent], None]] = {}
        self._listeners_lock, self._input_arrived = threading.Lock(), platform.Wakeup.create()
        functions = ("glfwWaitEvents", "glfwPollEvents", "glfwGetKeyName")
        wait_events, poll_events, key_name = (_address(getattr(glfw._glfw, f)) for f in functions)
        _input_queue.connect(wait_events, poll_events, key_name, self._input_arrived.handle.value)
        started: Future[int] = Future()
        threading.Thread(target=self._run, args=[started], name="windows", daemon=True).start()
        self._native_id = started.result()
        threading.Thread(target=self._hand_on_input, name="input", daemon=True).start()

    def listen(self, window: Any, listener: Callable[[InputEvent], None]) -> None:
        """Call this on the event thread. The listener is called on another, and must not raise."""
        self._listeners[_address(window)] = listener
        for name, callback in _input_queue.callbacks().items():
            register = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
            register(_address(getattr(glfw._glfw, name)))(_address(window), callback)

    def stop_listening(self, window: Any) -> None:
        with self._listeners_lock:
            del self._listeners[_address(window)]

    def before_driver(self, keeps_time: bool) -> None:
        """Call this before a frame's OpenGL, and `after_driver` when that is over.

        On X11 the driver shares glfw's socket, and any call may take events from it without waking
        glfw. So glfw is woken afterwards or, if input `keeps_time`, looks often all the while.
        """
        if keeps_time and platform.WINDOW_SYSTEM == "x11":
            _input_queue.set_polling(True)
            glfw.post_empty_event()

    def after_driver(self) -> None:
        _input_queue.set_polling(False)
        glfw.post_empty_event()

    def call_after_drag(self, function: Callable[[], None]) -> None:
        """Have it called there, and wait for that unless a drag is in the way.

        No input is stamped while it runs, so it should not have to share the GIL with a frame.
        """
        future = self._submit(function)
        if not wait([future], _MODAL_LOOP_PATIENCE).done and future.running():
            wait([future])

    def call(self, function: Callable[[], T]) -> T:
        """Have it called there now, and give its result. That cuts any drag short."""
        future = self._submit(function)
        while not wait([future], _MODAL_LOOP_PATIENCE).done and not future.running():
            platform.end_modal_loop(self._native_id)
        return future.result()

    def _submit(self, function: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._calls.put((future, function))
        _input_queue.leave()
        glfw.post_empty_event()
        return future

    def _run(self, started: Future[int]) -> None:
        _input_queue.raise_priority()
        _resolve(started, _initialise)
        while not started.exception():
            _input_queue.process_events()
            while not self._calls.empty():
                _resolve(*self._calls.get())

    def _hand_on_input(self) -> None:
        while True:
            self._input_arrived.wait(math.inf)
            while event := _input_queue.take():
                with self._listeners_lock:
                    if listener := self._listeners.get(event[0]):
                        listener(InputEvent(*event))


@cache
def event_thread() -> EventThread:
    """This process's. Raises NoDevice."""
    return EventThread()


def last_error() -> str:
    """Of the calling thread."""
    return str((glfw.get_error()[1] or b"no reason given").decode())


def _address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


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
