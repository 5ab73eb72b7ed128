"""The real window, under Xvfb. What only Windows does is in `test_window_win32.py`."""

import numpy as np
import pytest
from PIL import Image

from sensepipe import DeviceError
from sensepipe_plugins.displays import monitors
from support.command import TABLE, eventually
from support.desktop import Monitor
from support.pictures import is_red, middle_of
from support.system import linux_only

PIPELINE = """
nodes.camera = { type = "project.camera" }
nodes.ball = { type = "scene.objects", objects.a = { mesh = "sphere", size = 0.3, color = "red" } }
nodes.keys = { type = "mine:Keys", in.keys = "window" }
[nodes.window]
type = "render.window"
in = { views = "camera", scene = "ball" }
size = [300, 200]
background = "blue"
title = "under test"
"""
KEYS = """
class Keys(Sink):
    keys: Queue[Key]
    def step(self):
        for key in self.keys:
            log("notes", key.name, key.pressed)
"""


def extent(mask):
    return int(mask.any(axis=0).sum()), int(mask.any(axis=1).sum())


def shows(desktop, size):
    """Whether the window has this size, with a round ball in its middle."""
    picture = desktop.screenshot()
    window, ball = picture.any(axis=2), is_red(picture)
    return (
        extent(window) == size
        and ball.any()
        and np.allclose(middle_of(ball), middle_of(window), atol=1)
        and np.allclose(extent(ball), 0.325 * size[1], atol=2)
    )


@pytest.mark.parametrize(
    "extra",
    [pytest.param([], marks=pytest.mark.wine), ["--snapshot", "."], ["--set", "window.samples=4"]],
    ids=str,
)
def test_keys_arrive_a_resize_is_followed_and_escape_ends_the_run(pipe, desktop, extra):
    pipe.write(PIPELINE, KEYS)
    process = pipe.start("run", "p.toml", *extra)
    eventually(lambda: shows(desktop, (300, 200)))
    window = desktop.xdotool("search", "--name", "under test")
    desktop.xdotool("windowsize", window, 500, 640)
    eventually(lambda: shows(desktop, (500, 640)))
    desktop.xdotool("windowfocus", "--sync", window, "key", "a", "space", "Left", "Escape")
    assert process.communicate()[1] == "" and process.returncode == 0
    typed = [f"{name} {down}" for name in ("a", "space", "left") for down in (True, False)]
    assert pipe.lines()[:7] == [*typed, "escape True"]
    if "--snapshot" in extra:
        assert Image.open(pipe.folder / "window.png").size == (500, 640)


def test_a_key_is_stamped_and_sent_in_the_middle_of_a_slow_frame(pipe, desktop):
    slow = """
class Slow(Renderer):
    def step(self):
        log("began", self.now)
        while not Path("notes").exists():
            time.sleep(0.01)
        log("ended", self.now)
        self.end_run()
"""
    pipeline = """
        nodes.window = { type = "mine:Slow", size = [32, 32], title = "under test" }
        nodes.keys = { type = "mine:Keys", in.keys = "window" }
    """
    pipe.write(pipeline, KEYS.replace("key.pressed", "key.time") + slow)
    run = pipe.start("run", "p.toml")
    (began,) = eventually(lambda: pipe.lines("began"))
    desktop.xdotool("search", "--name", "under test", "windowfocus", "--sync", "key", "a")
    assert run.wait() == 0
    name, pressed_at = pipe.lines()[0].split()
    assert name == "a" and float(began) < float(pressed_at) < float(pipe.lines("ended")[0])


MONITORS = [
    monitors.Monitor(["DISPLAY1", "DELL U2412M"], (0, 0), (1920, 1200), 59.95),
    monitors.Monitor(["DISPLAY3", "EPSON PJ"], (-1280, 0), (1280, 800), 60),
    monitors.Monitor(["DISPLAY2", "DELL U2412M"], (1920, -200), (1920, 1200), 59.95),
]


@pytest.mark.parametrize(
    ("wanted", "number"), [(None, 0), (2, 2), ("DISPLAY2", 2), ("Epson PJ", 1)]
)
def test_a_monitor_is_chosen_by_its_number_its_output_or_its_model(wanted, number):
    assert monitors.choose_monitor(MONITORS, wanted) is MONITORS[number]


def test_a_name_that_two_monitors_share_is_refused_with_where_each_is():
    with pytest.raises(DeviceError, match="several monitors are called DELL U2412M") as refusal:
        monitors.choose_monitor(MONITORS, "DELL U2412M")
    assert "1 (DISPLAY3 or EPSON PJ, 1280 by 800 at -1280, 0)" in str(refusal.value)


def test_full_screen_fills_the_chosen_monitor(pipe, desktop):
    pipe.write(PIPELINE, KEYS)
    assert "The monitors are: 0" in pipe.run("--set", "window.monitor=3", status=1).stderr
    pipe.start("run", "p.toml", "--set", "window.fullscreen=true", "--set", "window.monitor=0")
    eventually(lambda: shows(desktop, (1400, 1100)))


@linux_only("it sets the rates through RandR")
def test_full_screen_keeps_the_monitors_refresh_rate(pipe, desktop):
    telling = """
    class Window(Renderer):
        def step(self):
            log("notes", self.display.rate)
    """
    pipe.write('nodes.window = { type = "mine:Window", fullscreen = true }', telling)
    with Monitor(desktop, rates=[75, 60, 144]) as monitor:
        assert monitor.rate == 75
        pipe.start("run", "p.toml")
        assert float(eventually(pipe.lines)[0]) == monitor.rate == 75


@linux_only("it unsets DISPLAY")
@pytest.mark.parametrize("setting", ["fullscreen=true", "monitor=0"])
def test_asking_for_a_monitor_with_no_display_fails_unless_that_is_meant(pipe, setting):
    pipe.write(PIPELINE, KEYS)
    flags = ["--for=0.05", f"--set=window.{setting}"]
    said = pipe.run(*flags, status=1).stderr
    assert "needs a display" in said and "--headless" in said and "Traceback" not in said
    for meant in ("--headless", "--virtual-time"):
        assert pipe.run(*flags, meant).nodes["window"]["steps"]


def test_the_mouse_moves_the_simulated_viewer_and_the_title_says_so(pipe, desktop):
    def rabbit_x():
        red = is_red(desktop.screenshot())
        return middle_of(red)[0] if red.any() else np.nan

    pipe.write(TABLE)
    pipe.start("run", "p.toml")
    window = eventually(lambda: desktop.xdotool("search", "--name", "sim.camera stands in"))
    desktop.xdotool("windowmove", window, 0, 0)
    # The rabbit stands on the table, so its picture leans away from the eye.
    desktop.xdotool("mousemove", 5, 500)
    eventually(lambda: rabbit_x() > 385)
    desktop.xdotool("mousemove", 1275, 500)
    eventually(lambda: rabbit_x() < 325)


@linux_only("it sets DISPLAY")
def test_a_display_that_is_not_there_is_one_line(pipe):
    pipe.write(PIPELINE, KEYS)
    pipe.environment["DISPLAY"] = str(pipe.folder / "no-server:0")
    (line,) = pipe.run(status=1).stderr.splitlines()
    assert "no window can be opened" in line and "--headless" in line
