"""Starts each worker as a new interpreter, with a hidden console and a job object of its own.

The console is its own so that Ctrl-C, Ctrl-Break and a closed window reach only the supervisor,
which stops the workers in order. The job is held by the worker, not the supervisor: or a killed
supervisor would take a worker with it before that had set its stylus's force to zero.
"""

import _winapi
import importlib
import os
import subprocess
import sys
from contextlib import ExitStack, suppress

from sensepipe.platform import _native
from sensepipe.platform._native import Handle
from sensepipe.platform.interfaces import Connection, OutputStreams, Process
from sensepipe.platform.windows.connection import PipeEnd, pipe_pair
from sensepipe.platform.windows.console import ConsoleRelay
from sensepipe.platform.windows.processes import KILLED_STATUS, enter_own_job

KILL_TIMEOUT = 60.0


class SpawnLauncher:
    def __init__(self, module: str) -> None:
        self._module, self._console = module, ConsoleRelay()

    def launch(self, name: str, streams: OutputStreams) -> Process:
        (control, their_control), (lifeline, their_lifeline) = pipe_pair(), pipe_pair()
        inherited = [their_control, their_lifeline]
        with ExitStack() as given:
            for handle in inherited:
                given.callback(_winapi.CloseHandle, handle)
                os.set_handle_inheritable(handle, True)
            # Last, for those who read the command lines in Task Manager.
            label = "".join(filter(str.isprintable, name[:40]))
            child = self._start([self._module, *map(str, inherited), label], inherited, streams)
        return _Worker(child, control, Handle(lifeline))

    def close(self) -> None:
        self._console.close()

    def _start(
        self, arguments: list[str], inherited: list[int], streams: OutputStreams
    ) -> "subprocess.Popen[bytes]":
        # A pool of spinning BLAS threads in every process would starve the others.
        environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ}
        environment["PYTHONIOENCODING"] = "utf-8:backslashreplace"
        # A virtual environment's python.exe only starts the real one, as another process.
        interpreter = getattr(sys, "_base_executable", sys.executable)
        if interpreter != sys.executable:
            environment["__PYVENV_LAUNCHER__"] = sys.executable
        return subprocess.Popen(
            [interpreter, "-P", "-c", f"from {__name__} import main; main()", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=self._console.route(streams.stdout),
            stderr=self._console.route(streams.stderr),
            env=environment,
            startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": inherited}),
            creationflags=subprocess.CREATE_NO_WINDOW,
        )


class _Worker:
    def __init__(self, child: "subprocess.Popen[bytes]", control: int, lifeline: Handle) -> None:
        self._child = child
        self._process = Handle(_winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, child.pid))
        self.connection: Connection = PipeEnd(control, self._process, lifeline)

    def has_exited(self, seconds: float = 0) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(seconds)
        return self._child.returncode is not None

    def kill(self) -> int | None:
        with suppress(PermissionError):  # it has exited
            _winapi.TerminateProcess(self._process.value, KILLED_STATUS)
        self.has_exited(KILL_TIMEOUT)
        self.connection.close()
        return self._child.returncode


def main() -> None:
    module, control, lifeline = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    for handle in (control, lifeline):
        os.set_handle_inheritable(handle, False)
    enter_own_job()
    _native.start_orphan_watchdog(lifeline)
    importlib.import_module(module).main(PipeEnd(control))
