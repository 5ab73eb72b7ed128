"""What only Windows does to a window, or to drawing without one."""

import ctypes
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from ctypes import byref
from ctypes.wintypes import HANDLE, POINT, RECT

import pytest

from sensepipe.testing import Rig
from support.command import eventually
from support.standins import build
from support.system import IS_WINDOWS, windows_only

pytestmark = [pytest.mark.wine, windows_only("it calls the Windows API")]
user32 = ctypes.WinDLL("user32") if IS_WINDOWS else None

WM_CLOSE, WM_SYSCOMMAND, SC_MOVE, SC_SIZE = 0x10, 0x112, 0xF010, 0xF000
WM_KEYDOWN, VK_RETURN, VK_RIGHT = 0x100, 0x0D, 0x27
PIPELINE = """
nodes.where.type = "mine:Where"
nodes.beside = { type = "mine:Count", rate = 20, group = "window" }
nodes.note = { type = "mine:Note", in.number = "beside", group = "window" }
[nodes.window]
type = "render.window"
in.views = "where"
size = [200, 100]
rate = 20
title = "dragged"
monitor = "DISPLAY1"
group = "window"
"""
WHERE = """
import ctypes
ctypes.windll.user32.SetProcessDPIAware()  # as pyautogui does. It is not for each monitor

class Where(Projector):
    views: Out[Views]
    def step(self):
        log("frames", *self.next_frame.position, *self.next_frame.size)
"""


def drawn_area(window):
    corner, area = POINT(), RECT()
    user32.ClientToScreen(window, byref(corner))
    user32.GetClientRect(window, byref(area))
    return [corner.x, corner.y, area.right, area.bottom]


def has_the_mouse_captured(window):
    """As its modal loop does."""
    info = (ctypes.c_uint64 * 9)(72)  # GUITHREADINFO
    user32.GetGUIThreadInfo(user32.GetWindowThreadProcessId(window, None), info)
    return info[3] == window


@contextmanager
def moving_whole_windows():
    """As Windows does by default. Wine drags an outline."""
    get, put, before = 0x26, 0x25, ctypes.c_int()
    user32.SystemParametersInfoW(get, 0, byref(before), 0)
    user32.SystemParametersInfoW(put, True, None, 1)
    try:
        yield
    finally:
        user32.SystemParametersInfoW(put, before.value, None, 1)


def test_a_window_that_is_held_stops_nothing_and_the_projector_follows_it(pipe, desktop):
    def last_frame():
        return [int(word) for word in pipe.lines("frames")[-2].split()]

    def hold_and_drag(command, changed):
        def is_followed():
            user32.PostMessageW(window, WM_KEYDOWN, VK_RIGHT, 0)
            time.sleep(0.1)
            return last_frame()[changed] > start[changed] + 20

        user32.PostMessageW(window, WM_SYSCOMMAND, command, 0)
        eventually(lambda: has_the_mouse_captured(window))
        eventually(is_followed)
        steps = len(pipe.lines())
        eventually(lambda: len(pipe.lines()) > steps + 10 and last_frame() == drawn_area(window))
        assert has_the_mouse_captured(window)

    pipe.write(PIPELINE, WHERE)
    with moving_whole_windows():
        run = pipe.start("run", "p.toml")
        eventually(lambda: len(pipe.lines("frames")) > 1)
        window, outline = user32.FindWindowW(None, "dragged"), RECT()
        user32.GetWindowRect(window, byref(outline))
        start = drawn_area(window)
        assert (outline.left, outline.top) == (0, 0), "its title bar is off the screen"
        assert last_frame() == start and start[2:] == [200, 100]
        awareness = HANDLE(user32.GetWindowDpiAwarenessContext(window))
        assert user32.GetAwarenessFromDpiAwarenessContext(awareness) == 2  # for each monitor

        hold_and_drag(SC_SIZE, changed=2)
        user32.PostMessageW(window, WM_KEYDOWN, VK_RETURN, 0)
        eventually(lambda: not has_the_mouse_captured(window))
        hold_and_drag(SC_MOVE, changed=0)
    user32.PostMessageW(window, WM_CLOSE, 0, 0)  # while it is still held
    assert (run.communicate()[1], run.returncode) == ("", 0)


def test_a_service_has_no_desktop_and_is_told_how_to_reach_one(pipe):
    pipe.write('nodes.w = { type = "mine:Window", fullscreen = true }', "class Window(Renderer): 0")
    pipe.environment["DISPLAY"] = ""  # so that the run is not made headless
    own, all_access = user32.GetProcessWindowStation(), 0x37F
    unseen = user32.CreateWindowStationW(None, 0, all_access, None)
    assert user32.SetProcessWindowStation(unseen)
    try:
        run = pipe.start("run", "p.toml")
    finally:
        user32.SetProcessWindowStation(own)
    (line,) = run.communicate()[1].splitlines()
    assert "fullscreen needs a display" in line and "Task Scheduler" in line


def test_microsofts_own_opengl_is_one_line_on_how_to_get_a_driver(pipe):
    library = build("gdi_opengl_standin.c", pipe.folder / "gdi_opengl.dll")
    pipe.environment["GLCONTEXT_WIN_LIBGL"] = str(library)
    pipe.write('nodes.w.type = "mine:Window"', "class Window(Renderer): 0")
    (line,) = pipe.run("--headless", status=1).stderr.splitlines()
    assert "OpenGL 3.3 is not available" in line and "only OpenGL 1.1: install" in line


def test_the_hidden_window_of_headless_drawing_answers_other_programs():
    with Rig("render.window", size=(8, 8)) as rig, ThreadPoolExecutor() as other:
        window = user32.WindowFromDC(HANDLE(ctypes.windll.opengl32.wglGetCurrentDC()))
        answer = other.submit(user32.SendMessageTimeoutW, window, 0, 0, 0, 0, 20_000, None)
        eventually(lambda: (rig.run(0.02), answer.done())[1])
        assert answer.result()
