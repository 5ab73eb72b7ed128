"""Brings what workers print to the supervisor's console, to which they are not attached."""

import codecs
import msvcrt
import os
import subprocess
import threading
from contextlib import suppress
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPDWORD

from sensepipe.platform.windows.win32 import function

_get_console_mode = function("kernel32", "GetConsoleMode", BOOL, HANDLE, LPDWORD)


class ConsoleRelay:
    def __init__(self) -> None:
        self._sink: int | None = None

    def route(self, fd: int) -> int:
        """What to give a worker, for its output to reach `fd`."""
        try:
            handle = msvcrt.get_osfhandle(fd)
        except OSError:  # as under pythonw.exe
            return subprocess.DEVNULL
        try:
            _get_console_mode(handle, DWORD())
        except OSError:  # a file or a pipe, which any process can write to
            return fd
        if self._sink is None:
            source, self._sink = os.pipe()
            self._thread = threading.Thread(target=_copy, args=[source, fd], daemon=True)
            self._thread.start()
        return self._sink

    def close(self) -> None:
        if self._sink is not None:
            os.close(self._sink)
            self._sink = None
            self._thread.join(1)


def _copy(source: int, fd: int) -> None:
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    with open(fd, "w", encoding="utf-8", newline="", closefd=False) as console:
        while data := os.read(source, 4096):
            with suppress(OSError):  # a closed console must not hold the workers up
                print(decode(data), end="", file=console, flush=True)
    os.close(source)
