"""Asks of an X server what xdotool cannot."""

import ctypes
from contextlib import contextmanager
from ctypes import POINTER, byref, c_int, c_long, c_short, c_ulong, c_ushort, c_void_p

from support.desktop import _Crtc, _Resources

_CLIENT_MESSAGE, _SCREEN_SAVER_ACTIVE = 33, 1


class _Cursor(ctypes.Structure):
    """The start of XFixesCursorImage."""

    _fields_ = (
        ("position", c_short * 2),
        ("size", c_ushort * 2),
        ("hot_spot", c_ushort * 2),
        ("serial", c_ulong),
        ("pixels", POINTER(c_ulong)),
    )


class _ClientMessage(ctypes.Structure):
    """XClientMessageEvent, padded to an XEvent."""

    _fields_ = (
        ("type", c_int),
        ("serial", c_ulong),
        ("was_sent", c_int),
        ("display", c_void_p),
        ("window", c_ulong),
        ("message_type", c_ulong),
        ("format", c_int),
        ("data", c_long * 17),
    )


class Client:
    def __init__(self, desktop):
        self._x = x = ctypes.CDLL("libX11.so.6")
        x.XOpenDisplay.restype = c_void_p
        self._display = c_void_p(x.XOpenDisplay(desktop.name.encode()))
        self._root = c_ulong(x.XDefaultRootWindow(self._display))
        # Until a client has set one, the server shows no cursor at all.
        arrow = c_ulong(x.XCreateFontCursor(self._display, 68))
        x.XDefineCursor(self._display, self._root, arrow)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._x.XCloseDisplay(self._display)

    def is_cursor_visible(self):
        get = ctypes.CDLL("libXfixes.so.3").XFixesGetCursorImage
        get.restype = POINTER(_Cursor)
        cursor = get(self._display)[0]
        return any(pixel >> 24 & 255 for pixel in cursor.pixels[: cursor.size[0] * cursor.size[1]])

    def ask_to_close(self, window):
        """As a window manager does, for Alt-F4."""
        protocols, delete = (
            self._x.XInternAtom(self._display, name, 0)
            for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW")
        )
        event = _ClientMessage(_CLIENT_MESSAGE, window=window, message_type=protocols, format=32)
        event.data[0] = delete
        self._x.XSendEvent(self._display, c_ulong(window), 0, c_long(0), byref(event))
        self._x.XSync(self._display, 0)

    def start_screen_saver(self):
        self._x.XForceScreenSaver(self._display, _SCREEN_SAVER_ACTIVE)

    def is_screen_saver_on(self):
        info = (c_long * 8)()  # XScreenSaverInfo: a window, and then the state
        ctypes.CDLL("libXss.so.1").XScreenSaverQueryInfo(self._display, self._root, info)
        return info[1] & 0xFF == 1

    @contextmanager
    def monitor_off(self):
        """As a desktop does when a cable is pulled out."""
        randr = ctypes.CDLL("libXrandr.so.2")
        randr.XRRGetScreenResources.restype = POINTER(_Resources)
        randr.XRRGetCrtcInfo.restype = POINTER(_Crtc)
        resources = randr.XRRGetScreenResources(self._display, self._root)
        crtc, now = c_ulong(resources[0].crtcs[0]), c_ulong(0)
        mode = c_ulong(randr.XRRGetCrtcInfo(self._display, resources, crtc)[0].mode)
        outputs, common = resources[0].outputs, (self._display, resources, crtc, now, 0, 0)
        assert randr.XRRSetCrtcConfig(*common, c_ulong(0), 1, None, 0) == 0
        yield
        assert randr.XRRSetCrtcConfig(*common, mode, 1, outputs, 1) == 0
