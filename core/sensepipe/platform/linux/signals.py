"""Stop requests and interruptions, which are signals here."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sensepipe.platform.interfaces import Interrupted

CTRL_C_STATUS = 128 + signal.SIGINT.value
"""The exit status of a process that Ctrl-C stopped."""

# Ctrl-Z too: it would suspend the supervisor alone, and leave a stylus pushing.
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGTSTP)
_CHECK_EVERY = 0.2


def on_stop_request(handler: Callable[[int], None]) -> None:
    """When the process is asked to end, call `handler` with the status that it should exit with."""
    for number in _STOP_SIGNALS:
        under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
        if not under_nohup:
            signal.signal(number, lambda number, _frame: handler(128 + number))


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


@contextmanager
def interrupt_when(condition: Callable[[], bool]) -> Iterator[None]:
    """Raise `Interrupted` in the block soon after `condition` holds, if this is the main thread."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def check(*_: object) -> None:
        if condition():
            raise Interrupted

    handler = signal.signal(signal.SIGALRM, check)
    timer = signal.setitimer(signal.ITIMER_REAL, _CHECK_EVERY, _CHECK_EVERY)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)
