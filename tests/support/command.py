"""Runs the `pipe` command as a user would."""

import contextlib
import ctypes
import json
import os
import re
import signal
import subprocess
import sys
import textwrap
import time
import uuid
from pathlib import Path

import psutil

from support.system import IS_WINDOWS

if IS_WINDOWS:
    from support import win32

PIPE = Path(sys.executable).with_stem("pipe")
SIGKILL = 9  # which Windows has no name for
ROOT = Path(__file__).parents[2]
TABLE = (ROOT / "pipelines/kinect-table.toml").read_text()
IMPORTS = """\
import os, sys, time, threading
from pathlib import Path
import numpy as np
from numpy.typing import NDArray
from sensepipe import *

class Number(Message):
    value: int

def log(name, *words):
    with open(name, "a") as file:
        file.write(" ".join(map(str, words)) + "\\n")

class Count(Source):
    number: Out[Number]
    upto: int | None = None
    rate = 100
    _sent = 0

    def is_finite(self):
        return self.upto is not None

    def step(self):
        self._sent += 1
        self.number.send(Number(value=self._sent))
        if self._sent == self.upto:
            self.finish()

class Note(Sink):
    number: Queue[Number]
    to: str = "notes"

    def step(self):
        if lines := "\\n".join(str(number.value) for number in self.number):
            log(self.to, lines)
"""


def eventually(condition, patience=60):
    """Wait for something that must happen. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + patience
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return outcome


def as_a_user():
    """For `preexec_fn`: no real-time priority, nor writing in read-only folders, even as root."""
    import resource

    resource.setrlimit(resource.RLIMIT_RTPRIO, (0, 0))
    drop_from_bounding_set, override_permissions, set_priority = 24, 1, 23
    for capability in (override_permissions, set_priority):
        ctypes.CDLL(None).prctl(drop_from_bounding_set, capability)


class Command(subprocess.Popen):
    @property
    def supervisor(self):
        """The id of the process that runs the command's Python."""
        return win32.interpreter_of(self.pid) if IS_WINDOWS else self.pid

    def send_signal(self, number):
        """On Windows, SIGINT is Ctrl-C, SIGBREAK is Ctrl-Break, and SIGTERM a closed console."""
        with contextlib.suppress(psutil.NoSuchProcess):
            if not IS_WINDOWS:
                super().send_signal(number)
            elif number == SIGKILL:
                psutil.Process(self.supervisor).kill()
            elif self.poll() is None:
                events = [signal.SIGINT, signal.SIGBREAK, signal.SIGTERM]
                win32.send_console_event(self.supervisor, events.index(number))

    def next_notice(self):
        """The next line of its standard error, but for a notice of a slow start."""
        while ": is slow to start." in (line := self.stderr.readline()):
            pass
        return line

    def communicate(self, *arguments, **options):
        """Leaves out the notice of a slow start, which any run may give on a busy computer."""
        stdout, stderr = super().communicate(*arguments, **options)
        if isinstance(stderr, str):
            stderr = re.sub(r"(?m)^.*: is slow to start\..*\n", "", stderr)
        return stdout, stderr


class Pipe:
    def __init__(self, folder):
        self.folder = folder
        self._mark = uuid.uuid4().hex
        self.environment = {**os.environ, "PIPE_TEST_MARK": self._mark}
        self.environment.pop("DISPLAY", None)

    def write(self, pipeline, nodes=""):
        """Save `p.toml`, and beside it `mine.py`, which has `Count` and `Note` to start with."""
        (self.folder / "p.toml").write_bytes(textwrap.dedent(pipeline).encode())
        (self.folder / "mine.py").write_text(IMPORTS + textwrap.dedent(nodes), "utf-8")

    def start(self, *arguments, **options):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        options = {"cwd": self.folder, "env": self.environment, **streams, **options}
        # Windows has no DISPLAY to unset, and a stray window would spoil other tests' screenshots.
        draws = arguments[:1] in [("run",), ("replay",)] and "--headless" not in arguments
        if IS_WINDOWS and draws and "DISPLAY" not in self.environment:
            arguments += ("--headless",)
        return Command([PIPE, *map(str, arguments)], **options)

    def __call__(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate()
        assert process.returncode == status, stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def run(self, *arguments, file="p.toml", status=0):
        """`pipe run`. The result's `nodes` and `seconds` are the report's."""
        result = self("run", file, "--report", "report.json", *arguments, status=status)
        vars(result).update(self.report())
        return result

    def report(self):
        return json.loads((self.folder / "report.json").read_text())

    def lines(self, name="notes"):
        path = self.folder / name
        return path.read_text().splitlines() if path.exists() else []

    def numbers(self, name="notes"):
        return list(map(int, self.lines(name)))

    def processes(self):
        """Every living process that descends from a command run here."""
        found = []
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                if psutil.Process(pid).environ().get("PIPE_TEST_MARK") == self._mark:
                    found.append(pid)
        return found

    def kill_all(self):
        """As a power cut would: none of them gets to notice that another has gone."""
        depths = {}
        for pid in self.processes():
            with contextlib.suppress(psutil.Error):
                (process := psutil.Process(pid)).suspend()
                depths[process] = len(process.parents())
        # Children first, as Linux wakes a stopped group whose parent dies.
        for process in sorted(depths, key=depths.get, reverse=True):
            with contextlib.suppress(psutil.Error):
                process.kill()
