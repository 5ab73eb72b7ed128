"""The supervisor's half of `breakpoint()`: it relays one worker's debugger to the user's terminal.

The supervisor does nothing else meanwhile. What other workers send is kept for afterwards, their
own breakpoints included, and no timeout runs out.
"""

import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from sensepipe import platform
from sensepipe.runtime.listener import RunListener
from sensepipe.runtime.protocol import (
    CutForces,
    DebuggerDetach,
    DebuggerInput,
    DebuggerOutput,
    DebuggerPrompt,
    Event,
    ForcesCut,
    Notification,
    Paused,
    RestoreForces,
    Resumed,
)
from sensepipe.runtime.run_state import RunState
from sensepipe.runtime.stats import State
from sensepipe.runtime.worker_handle import WorkerHandle
from sensepipe.runtime.worker_pool import WorkerPool

POLL_EVERY = 0.02
FORCE_CUT_TIMEOUT = 1.0
"""A worker that takes longer to answer is not feeding its tick either, which cuts the force too."""
FORCE_SETTLING = 0.1
"""For the tick to see the flag, and the device to obey."""


class DebugRelay:
    def __init__(self, pool: WorkerPool, state: RunState, listener: RunListener) -> None:
        self._pool, self._state, self._listener = pool, state, listener
        self._held: deque[tuple[WorkerHandle, Notification]] = deque()
        self._without_force: list[WorkerHandle] = []
        self._paused_at: float | None = None
        self._paused_for = 0.0
        self._is_interrupted = self._ignores_breakpoints = False

    def timeout_clock(self) -> float:
        """A monotonic clock that stands still at a breakpoint."""
        return (self._paused_at or time.monotonic()) - self._paused_for

    def on_stop_request(self, status: int) -> None:
        """Ctrl-C away from a prompt leaves breakpoints on, as it is how one reaches a `stop`."""
        if self._paused_at or status != platform.CTRL_C_STATUS:
            self._is_interrupted = self._ignores_breakpoints = True

    def serve(self, worker: WorkerHandle, paused: Paused) -> None:
        """Returns when the worker's thread has left the debugger."""
        if self._ignores_breakpoints:
            worker.send(DebuggerDetach(quit=False))
            return
        began = self._paused_at = time.monotonic()
        self._state.virtual_time = paused.time
        try:
            self._cut_forces()
            with self._listener.suspended(), self._marked_as_paused(worker):
                node = paused.node or worker.label
                self._listener.event(paused.time, node, "stopped at a breakpoint.")
                self._relay(worker, node)
        finally:
            self._pool.inbox.extendleft(reversed(self._held))
            self._held.clear()
            seconds = time.monotonic() - began
            self._paused_for, self._paused_at = self._paused_for + seconds, None
            for each in self._pool.living():
                each.extend_timeouts(seconds)

    def restore_forces(self) -> None:
        """Call this once no other breakpoint awaits its turn. Each tick ramps its force back up."""
        while self._without_force:
            self._without_force.pop().send(RestoreForces())

    def _cut_forces(self) -> None:
        if self._without_force or self._state.options.virtual:  # where no tick outlasts its step
            return
        self._without_force = [
            worker
            for worker in self._pool.living()
            if any(spec.kind == "HapticLoop" for node in worker.nodes for spec in node.specs)
        ]
        for worker in self._without_force:
            worker.send(CutForces())
        awaited, deadline = set(self._without_force), time.monotonic() + FORCE_CUT_TIMEOUT
        while awaited and time.monotonic() < deadline:
            for worker, notification in self._receive():
                if isinstance(notification, ForcesCut):
                    awaited.discard(worker)
                else:
                    self._held.append((worker, notification))
        time.sleep(FORCE_SETTLING if self._without_force else 0)

    @contextmanager
    def _marked_as_paused(self, worker: WorkerHandle) -> Iterator[None]:
        """Or the inspector would show its nodes as hung."""
        stats = [self._state.stats[node.name] for node in worker.nodes]
        for each in (each for each in stats if each.state == State.RUNNING):
            each.set_state(State.PAUSED, "its process is stopped at a breakpoint.")
        try:
            yield
        finally:
            for each in (each for each in stats if each.state == State.PAUSED):
                each.set_state(State.RUNNING)

    def _relay(self, worker: WorkerHandle, node: str) -> None:
        worker.send(DebuggerInput(""))
        while not self._is_interrupted and worker not in self._pool.exited:
            for sender, notification in self._receive():
                match notification if sender is worker else None:
                    case DebuggerOutput(text):
                        _show(text)
                    case Event(name, now, text):
                        self._listener.event(now, name, text)
                    case DebuggerPrompt(prompt):
                        self._answer(worker, node, prompt)
                    case Resumed(quit):
                        if quit:
                            self._ignores_breakpoints = True
                            self._state.end(0, "the debugger was quit")
                        return
                    case _:
                        self._held.append((sender, notification))
        worker.send(DebuggerDetach(quit=True))

    def _answer(self, worker: WorkerHandle, node: str, prompt: str) -> None:
        def is_pointless() -> bool:
            return self._is_interrupted or worker in self._pool.exited

        try:
            with self._polling_in_background(), platform.interrupt_when(is_pointless):
                line = _read_line(prompt)
        except platform.Interrupted:
            _show("\n")
        except UnicodeError as error:
            _show(f"*** {error}\n")
            worker.send(DebuggerInput("pass\n"))  # an empty line would repeat the last command
        except (EOFError, OSError, RuntimeError, ValueError) as error:
            if isinstance(error, EOFError) and _is_terminal(sys.stdin):  # Ctrl-D
                worker.send(DebuggerInput(""))
                return
            _show("\n")
            text = "the debugger has no input to read, so the run continues past all breakpoints."
            self._listener.event(self._state.now(), node, text)
            self._ignores_breakpoints = True
            worker.send(DebuggerDetach(quit=False))
        else:
            worker.send(DebuggerInput(line + "\n"))

    def _receive(self) -> Iterator[tuple[WorkerHandle, Notification]]:
        if not self._pool.inbox:
            self._pool.poll(POLL_EVERY)
        while self._pool.inbox:
            yield self._pool.inbox.popleft()

    @contextmanager
    def _polling_in_background(self) -> Iterator[None]:
        """Or a worker would block once its socket was full.

        `input` keeps this thread, as there it can be interrupted, and works in a notebook.
        """
        done = threading.Event()

        def poll() -> None:
            while not done.is_set():
                self._pool.poll(POLL_EVERY)

        thread = threading.Thread(target=poll, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


def _read_line(prompt: str) -> str:
    if _is_terminal(sys.stdin) and _is_terminal(sys.stdout):
        with suppress(ImportError):
            import readline  # noqa: F401  (it gives `input` line editing and history)
        return input(prompt)
    if _output() is sys.stdout:
        return input(prompt)
    _show(prompt)
    return input()


def _show(text: str) -> None:
    with suppress(OSError):
        output = _output()
        encoding = output.encoding or "utf-8"
        output.write(text.encode(encoding, "backslashreplace").decode(encoding))
        output.flush()


def _output() -> TextIO:
    """Standard output, as for any pdb, unless only standard error leads to the user."""
    is_redirected = _is_terminal(sys.stderr) and not _is_terminal(sys.stdout)
    return sys.stderr if is_redirected else sys.stdout


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and not stream.closed and stream.isatty()
