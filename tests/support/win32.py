"""Consoles, console events and committed memory, straight from the Windows API."""

import _winapi
import ctypes
import msvcrt
import os
import subprocess
import sys
from contextlib import contextmanager
from ctypes import byref, c_size_t, sizeof
from ctypes.wintypes import DWORD, HANDLE, LPVOID
from pathlib import Path

import psutil

CTRL_C_EVENT, CTRL_BREAK_EVENT, CTRL_CLOSE_EVENT = range(3)
kernel = ctypes.WinDLL("kernel32")


@contextmanager
def opened(pid):
    handle = _winapi.OpenProcess(_winapi.PROCESS_ALL_ACCESS, False, pid)
    try:
        yield HANDLE(handle)
    finally:
        _winapi.CloseHandle(handle)


def send_console_event(pid, event):
    """As the console does: on a new thread, in a routine that every process has at one address."""
    routine = ctypes.cast(ctypes.WinDLL("kernelbase").CtrlRoutine, LPVOID)
    with opened(pid) as process:
        thread = kernel.CreateRemoteThread(process, None, 0, routine, LPVOID(event), 0, None)
    kernel.CloseHandle(thread)


class _Region(ctypes.Structure):
    """MEMORY_BASIC_INFORMATION."""

    _fields_ = (
        *((name, c_size_t) for name in ("start", "allocation")),
        *((name, DWORD) for name in ("first_protection", "partition")),
        ("size", c_size_t),
        *((name, DWORD) for name in ("state", "protection", "type")),
    )


def committed_shared_bytes(pid):
    """In all the writable views that a process has mapped."""
    committed, read_write, mapped = 0x1000, 4, 0x40000
    total, address, region = 0, 0, _Region()
    with opened(pid) as process:
        while kernel.VirtualQueryEx(process, LPVOID(address), byref(region), sizeof(region)):
            if (region.state, region.protection, region.type) == (committed, read_write, mapped):
                total += region.size
            address = region.start + region.size
    return total


_SHELL = """
import os, subprocess, sys
keys, screen = (os.open(name, os.O_RDWR) for name in ("CONIN$", "CONOUT$"))
sys.exit(subprocess.call(sys.argv[1:], stdin=keys, stdout=screen, stderr=screen))
"""


class PseudoConsole:
    """A command in a console, whose keyboard and screen are pipes."""

    def __init__(self, command, folder, environment):
        (keys, self._keys), (self._screen, screen) = os.pipe(), os.pipe()
        ends, self._console = [HANDLE(msvcrt.get_osfhandle(fd)) for fd in (keys, screen)], HANDLE()
        assert kernel.CreatePseudoConsole(200 << 16 | 120, *ends, 0, byref(self._console)) == 0
        os.close(keys)
        os.close(screen)
        attributes, pseudo_console = ctypes.create_string_buffer(256), c_size_t(0x20016)
        kernel.InitializeProcThreadAttributeList(attributes, 1, 0, byref(c_size_t(256)))
        value = self._console, c_size_t(sizeof(HANDLE))
        assert kernel.UpdateProcThreadAttribute(attributes, 0, pseudo_console, *value, None, None)
        # STARTUPINFOEXW, with its size first, and PROCESS_INFORMATION.
        startup, started = (c_size_t * 14)(112), (c_size_t * 3)()
        startup[13] = ctypes.addressof(attributes)
        command = [sys._base_executable, "-S", "-c", _SHELL, *command]
        variables = "".join(f"{name}={text}\0" for name, text in environment.items())
        extended, unicode = 0x80000, 0x400
        assert kernel.CreateProcessW(
            None,
            ctypes.create_unicode_buffer(subprocess.list2cmdline(command)),
            *(None, None, False, extended | unicode),
            *(ctypes.create_unicode_buffer(variables), str(folder), startup, started),
        )
        self._process, self.pid = started[0], started[2] & 0xFFFFFFFF

    def read(self):
        try:
            waiting, _ = _winapi.PeekNamedPipe(msvcrt.get_osfhandle(self._screen))
        except OSError:  # it has closed
            return b""
        return os.read(self._screen, waiting)

    def write(self, keys):
        if keys == b"\x03":
            self._send(CTRL_C_EVENT)
            keys = b"\n"  # Windows's Ctrl-C also ends a read
        os.write(self._keys, keys.replace(b"\n", b"\r").replace(b"\x04", b"\x1a\r"))

    def poll(self):
        if _winapi.WaitForSingleObject(self._process, 0) == _winapi.WAIT_OBJECT_0:
            return _winapi.GetExitCodeProcess(self._process)
        return None

    def hang_up(self):
        self._send(CTRL_CLOSE_EVENT)

    def _send(self, event):
        """Wine's pseudo-console sends none, so this sends the one that Windows would."""
        (command,) = psutil.Process(self.pid).children()
        send_console_event(interpreter_of(command.pid), event)

    def close(self):
        os.close(self._keys)
        os.close(self._screen)
        kernel.ClosePseudoConsole(self._console)


def interpreter_of(pid):
    """pipe.exe only starts a virtual environment's python.exe, and that only the real one."""
    while image_of(pid).parent.name.lower() == "scripts":
        children = [child.pid for child in psutil.Process(pid).children()]
        if not (pythons := [child for child in children if image_of(child).stem == "python"]):
            break
        pid = pythons[0]
    return pid


def image_of(pid):
    name = ctypes.create_unicode_buffer(1000)
    with opened(pid) as process:
        kernel.QueryFullProcessImageNameW(process, 0, name, byref(DWORD(len(name))))
    return Path(name.value)
