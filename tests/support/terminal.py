"""A command in the foreground of a terminal, with someone at its keyboard."""

import codecs
import contextlib
import os
import re
import select
import signal
import subprocess

from support.command import eventually
from support.system import IS_WINDOWS

if IS_WINDOWS:
    from support import win32


class PseudoTerminal:
    def __init__(self, command, folder, environment):
        self._fd, theirs = os.openpty()
        self._process = subprocess.Popen(
            command, cwd=folder, env=environment, preexec_fn=lambda: os.login_tty(theirs)
        )
        os.close(theirs)
        self.poll = self._process.poll

    def read(self):
        with contextlib.suppress(OSError):
            if self._fd is not None and select.select([self._fd], [], [], 0)[0]:
                return os.read(self._fd, 1 << 20)
        return b""

    def write(self, keys):
        os.write(self._fd, keys)

    def hang_up(self):
        self.close()
        self._process.send_signal(signal.SIGHUP)

    def close(self):
        if self._fd is not None:
            os.close(self._fd)
        self._fd = None


class Terminal:
    def __init__(self, pipe, *command):
        kind = win32.PseudoConsole if IS_WINDOWS else PseudoTerminal
        environment = pipe.environment | {"TERM": "xterm", "COLUMNS": "120"}
        self._device = kind(command, pipe.folder, environment)
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._unread = ""
        self.hang_up = self._device.hang_up

    def read(self):
        """What has been shown since `until` last found its text."""
        self._unread += self._decode(self._device.read())
        if IS_WINDOWS:  # whose console redraws its screen, and steps over spaces
            moved = re.sub(r"\x1b\[(\d*)C", lambda step: " " * int(step[1] or 1), self._unread)
            self._unread = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", moved)
        return self._unread

    def until(self, text):
        """What is shown before it."""
        eventually(lambda: text in self.read())
        before, _, self._unread = self._unread.partition(text)
        return before

    def type(self, keys):
        self._device.write(keys.encode())

    def status(self):
        eventually(lambda: (self.read(), self._device.poll())[1] is not None)
        assert "Traceback" not in self.read(), self.read()
        status = self._device.poll()
        self._device.close()
        return status
