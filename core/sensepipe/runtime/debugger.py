"""The worker's half of `breakpoint()`: a pdb whose input and output pass through the supervisor.

A worker has no terminal of its own. `debug_relay.py` is the supervisor's half.
"""

import io
import os
import pdb
import sys
import threading
import traceback
from collections.abc import Callable
from queue import SimpleQueue
from types import FrameType
from typing import IO, Any

from sensepipe.node import Node
from sensepipe.runtime.failures import DebuggerQuit
from sensepipe.runtime.protocol import (
    DebuggerDetach,
    DebuggerInput,
    DebuggerOutput,
    DebuggerPrompt,
    Notification,
    Paused,
    Resumed,
)

# Stepping out into one of these is `continue`, as a `next` there might never end.
_MAIN_LOOPS = ("sensepipe.runtime.scheduler", "sensepipe.runtime.worker", "threading")


class DebugSession:
    """Lasts from a breakpoint until `continue` or `quit`, for one thread at a time."""

    def __init__(self, notify: Callable[[Notification], None], now: Callable[[], float]) -> None:
        self.replies: SimpleQueue[DebuggerInput | DebuggerDetach] = SimpleQueue()
        self.detach: DebuggerDetach | None = None
        """Set once breakpoints are to be ignored."""
        self.main_loops: set[FrameType] = set()
        self.depth = 0
        """How many prompts are open. pdb's `debug` command opens one within another."""
        self._notify, self._now = notify, now
        self._pid = os.getpid()
        self._turn = threading.Lock()
        self._thread: int | None = None
        self._partial_line = ""

    def install(self) -> None:
        """Take the place of pdb's class, on which `breakpoint()` and other debuggers build."""
        RelayedPdb.session = self
        pdb.Pdb = RelayedPdb  # type: ignore[misc]

    @property
    def is_this_threads(self) -> bool:
        return self._thread == threading.get_ident()

    def begin(self) -> bool:
        """Wait for this thread's turn at the terminal. False if the breakpoint is to be ignored."""
        if os.getpid() != self._pid:
            print("A breakpoint in a node's own subprocess has no terminal.", file=sys.__stderr__)
            return False
        if self.is_this_threads:
            return True
        frames = [frame for frame, _ in traceback.walk_stack(sys._getframe())]
        self._turn.acquire()
        if not self.detach:
            self._notify(Paused(_node_name(frames), self._now()))
            self._next_reply()
        if self.detach:
            self._turn.release()
            return False
        self._thread = threading.get_ident()
        self.main_loops = {f for f in frames if f.f_globals.get("__name__") in _MAIN_LOOPS}
        self._streams = sys.stdin, sys.stdout, sys.stderr
        sys.stdin, sys.stdout, sys.stderr = (_RelayedStream(self, each) for each in self._streams)
        return True

    def end(self, quit: bool) -> None:
        sys.stdin, sys.stdout, sys.stderr = self._streams
        if self._partial_line:
            self.write("\n")
        self._thread, self.main_loops = None, set()
        self._notify(Resumed(quit))
        self._turn.release()

    def write(self, text: str) -> None:
        """An unfinished line is kept back, as it may be the prompt."""
        lines, newline, self._partial_line = (self._partial_line + text).rpartition("\n")
        if newline:
            self._notify(DebuggerOutput(lines + newline))

    def read_line(self) -> str:
        prompt, self._partial_line = self._partial_line, ""
        if self.detach:
            return ""
        self._notify(DebuggerPrompt(prompt))
        return self._next_reply()

    def _next_reply(self) -> str:
        if isinstance(reply := self.replies.get(), DebuggerInput):
            return reply.line
        self.detach = reply
        return ""


class RelayedPdb(pdb.Pdb):
    session: DebugSession

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.nosigint = True  # Ctrl-C reaches the supervisor alone
        if self.stdout is sys.stdout:
            self.stdin = _RelayedStream(self.session, self.stdin)
            self.stdout = _RelayedStream(self.session, self.stdout)
        self._is_stepping = False

    def set_trace(self, frame: FrameType | None = None, **options: Any) -> None:
        if self.session.begin():
            super().set_trace(frame or sys._getframe(1), **options)

    def stop_here(self, frame: FrameType) -> bool:
        """`step` must not lead from a `print` into the relay."""
        callers = (caller.f_code for caller, _ in traceback.walk_stack(frame))
        return super().stop_here(frame) and _RelayedStream.write.__code__ not in callers

    def set_continue(self) -> None:
        self._is_stepping = False
        super().set_continue()

    def do_quit(self, arg: str) -> bool:
        """End the run. The call that was stopped goes no further, and each node is stopped."""
        self.set_quit()
        return True

    do_q = do_exit = do_quit

    def interaction(self, frame: FrameType | None, traceback: Any) -> None:
        session = self.session
        if not session.begin():
            self.set_continue()
            return
        self.quitting, self._is_stepping = False, frame is not None  # or else it is a post-mortem
        session.depth += 1
        try:
            if frame in session.main_loops:
                self.message("The node has returned, so the run continues.")
                self.set_continue()
            else:
                super().interaction(frame, traceback)
        finally:
            session.depth -= 1
        if session.depth or (self._is_stepping and not self.quitting):
            return
        quit = session.detach.quit if session.detach else self.quitting
        self.quitting = False  # or bdb would raise an error of its own
        session.end(quit)
        if quit:
            is_main = threading.current_thread() is threading.main_thread()
            raise DebuggerQuit if is_main else SystemExit  # which ends a thread in silence


class _RelayedStream(io.TextIOWrapper):
    """A standard stream, which leads to the supervisor for the thread that is being debugged."""

    def __init__(self, session: DebugSession, original: IO[str]) -> None:
        super().__init__(io.BytesIO(), "utf-8")
        self._session, self._original = session, original

    def write(self, text: str) -> int:
        if not self._session.is_this_threads:
            return self._original.write(text)
        self._session.write(text)
        return len(text)

    def readline(self, size: int = -1) -> str:  # type: ignore[override]
        if not self._session.is_this_threads:
            return self._original.readline(size)
        return self._session.read_line()

    @property
    def buffer(self) -> Any:
        return self._original.buffer  # type: ignore[attr-defined]


def _node_name(frames: list[FrameType]) -> str | None:
    """That of the innermost node with a method on the stack."""
    for frame in frames:
        node = frame.f_locals.get("self")
        if isinstance(node, Node) and hasattr(node, "_sensepipe_host"):
            return node._sensepipe_host.name
    return None
