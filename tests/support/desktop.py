"""A virtual X server, with a hand on its keyboard and mouse."""

import ctypes
import os
import subprocess
import time
from contextlib import ExitStack
from ctypes import POINTER, c_char_p, c_int, c_uint, c_ulong, c_void_p

import numpy as np
from PIL import ImageGrab

from sensepipe import platform
from support.command import ROOT
from support.system import run_on_host


class Desktop:
    def __init__(self, size=(1400, 1100)):
        self.size = size
        reading, writing = os.pipe()
        command = ["Xvfb", "-displayfd", str(writing), "-screen", "0", "{}x{}x24".format(*size)]
        command += ["-nolisten", "tcp", "-noreset"]
        self._server = subprocess.Popen(command, pass_fds=[writing], stderr=subprocess.DEVNULL)
        os.close(writing)
        with os.fdopen(reading) as announcement:
            self.name = ":" + announcement.readline().strip()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.terminate()
        self._server.wait()

    def xdotool(self, *arguments):
        environment = {**os.environ, "DISPLAY": self.name}
        command = ["xdotool", *map(str, arguments)]
        return subprocess.run(
            command, env=environment, capture_output=True, text=True
        ).stdout.strip()

    def screenshot(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.name).convert("RGB"))


class WineDesktop:
    """The X server that Wine is on. It cannot be changed, so tests take turns with it.

    With no window manager, Wine takes 2 s to close a window, which is too long after Ctrl-C.
    """

    size = (1400, 1100)

    def __enter__(self):
        self.name = os.environ["DISPLAY"]
        while True:
            with ExitStack() as attempt:
                if attempt.enter_context(platform.name_lock(ROOT / f"screen {self.name[1:]}")):
                    self._turn = attempt.pop_all()
                    return self
            time.sleep(0.1)

    def __exit__(self, *_):
        with self._turn:
            self.xdotool("mouseup", 1, "mouseup", 3, "keyup", "w", "mousemove", 700, 550)

    def xdotool(self, *arguments):
        script = f'DISPLAY={self.name} xdotool "$@" || true'
        return run_on_host("sh", "-c", script, "sh", *arguments).strip()

    def screenshot(self):
        time.sleep(0.2)  # each is costly here, and tests poll
        return np.asarray(ImageGrab.grab().convert("RGB"))


class _Mode(ctypes.Structure):
    """XRRModeInfo."""

    _fields_ = (
        ("id", c_ulong),
        ("size", c_uint * 2),
        ("dot_clock", c_ulong),
        *((name, c_uint) for name in ("h_start", "h_end", "h_total", "h_skew")),
        *((name, c_uint) for name in ("v_start", "v_end", "v_total")),
        ("name", c_char_p),
        ("name_length", c_uint),
        ("flags", c_ulong),
    )


class _Resources(ctypes.Structure):
    """The start of XRRScreenResources."""

    _fields_ = (
        ("times", c_ulong * 2),
        ("crtc_count", c_int),
        ("crtcs", POINTER(c_ulong)),
        ("output_count", c_int),
        ("outputs", POINTER(c_ulong)),
    )


class _Crtc(ctypes.Structure):
    """The start of XRRCrtcInfo."""

    _fields_ = (("time", c_ulong), ("rectangle", c_int * 4), ("mode", c_ulong))


class Monitor:
    """Gives a desktop's monitor a choice of refresh rates through RandR, and sets the first."""

    def __init__(self, desktop, rates):
        self._x, self._randr = x, randr = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXrandr.so.2")
        x.XOpenDisplay.restype, x.XDefaultRootWindow.restype = c_void_p, c_ulong
        randr.XRRCreateMode.restype = c_ulong
        randr.XRRGetScreenResources.restype = POINTER(_Resources)
        randr.XRRGetCrtcInfo.restype = POINTER(_Crtc)
        self._display = display = c_void_p(x.XOpenDisplay(desktop.name.encode()))
        root = c_ulong(x.XDefaultRootWindow(display))
        self._resources = resources = randr.XRRGetScreenResources(display, root)
        self._crtc, output = c_ulong(resources[0].crtcs[0]), c_ulong(resources[0].outputs[0])
        width, height = desktop.size
        self._rates = {}
        for rate in rates:
            name = f"at {rate}".encode()
            mode = _Mode(size=desktop.size, dot_clock=width * height * rate, name=name)
            mode.h_total, mode.v_total, mode.name_length = width, height, len(name)
            made = randr.XRRCreateMode(display, root, ctypes.byref(mode))
            randr.XRRAddOutputMode(display, output, c_ulong(made))
            self._rates[made] = rate
        first, unrotated, outputs = c_ulong(next(iter(self._rates))), 1, ctypes.byref(output)
        resources = randr.XRRGetScreenResources(display, root)
        now = c_ulong(0)
        randr.XRRSetCrtcConfig(
            display, resources, self._crtc, now, 0, 0, first, unrotated, outputs, 1
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._x.XCloseDisplay(self._display)

    @property
    def rate(self):
        crtc = self._randr.XRRGetCrtcInfo(self._display, self._resources, self._crtc)
        return self._rates[crtc[0].mode]
