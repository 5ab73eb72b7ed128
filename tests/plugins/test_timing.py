"""When frames are shown and keys are pressed, in real windows and real pictures."""

import ctypes
import time
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image

from sensepipe import Model, Picture, Scene, Text, platform
from sensepipe.testing import Rig
from sensepipe_plugins.displays.swap_times import SwapTimer, oml_swap_wait
from support.command import eventually
from support.pictures import draw, views_of_camera
from support.standins import build_named
from support.system import linux_only, windows_only

ON_X11 = linux_only("GLX is part of X11")
WALL = {"wall": Model(mesh="box", size=20.0, color="#808080", lit=False)}


def photos(scenes, **settings):
    """The first frame after each scene."""
    with Rig("render.window", size=(40, 30), **settings) as rig:
        rig.send("views", views_of_camera(stereo="stereo" in settings))
        for scene in scenes:
            rig.send("scene", scene)
            rig.run(1 / 60 - 1e-6)
        return [photo.pixels for photo in rig.sent("photos")]


@pytest.mark.parametrize(
    ("settings", "patch"),
    [
        ({"photodiode": "top_left", "samples": 4}, np.s_[:7, :7]),
        ({"photodiode": "bottom_right", "stereo": "anaglyph"}, np.s_[-7:, -7:]),
        ({"photodiode": "top_right", "stereo": "top_bottom"}, np.s_[:7, -7:]),
    ],
)
def test_the_photodiodes_patch_flips_with_each_new_label(settings, patch):
    scenes = [Scene(objects=WALL, label=label) for label in (None, "a", "a", "b", None, "b")]
    pictures = photos(scenes, photodiode_size=7, **settings)
    levels = [np.unique(picture[patch]).tolist() for picture in pictures]
    assert levels == [[0], [255], [255], [0], [0], [255]]
    assert all((abs(picture - 128.0) > 2).any(axis=2).sum() == 49 for picture in pictures)


def test_a_scene_that_waits_is_loaded_ahead_and_leaves_no_mark(tmp_path):
    file = tmp_path / "red.png"
    Image.new("RGB", (4, 4), "red").save(file)
    things = {"picture": Picture(file=file, size=3.0, overlay=True), "words": Text(text="now")}
    expected = draw(things, views_of_camera(), (40, 30), background="blue")
    with Rig("render.window", size=(40, 30), background="blue") as rig:
        rig.send("views", views_of_camera())
        rig.send("scene", Scene(at=0.02, frames=2, then=(Scene(objects=things),)))
        rig.run(0.001)
        file.unlink()
        rig.run(0.04)
        *before, last = [photo.pixels for photo in rig.sent("photos")]
    assert len(before) == 2 and (np.array(before) == (0, 0, 255)).all()
    assert (last == expected).all() and (last[0, 0] == (255, 0, 0)).all()


INPUT = """
import ctypes

class Busy(Renderer):
    def step(self):
        if self.now > 0.1 and not Path("began").exists():
            log("began", platform.monotonic() - self.now)
            # One long call that holds the GIL, as a slow frame in moderngl is.
            if sys.platform == "win32":
                ctypes.PyDLL("kernel32").Sleep(4000)
            else:
                ctypes.PyDLL(None).usleep(1_500_000)
            log("ended", self.now)

class Keys(Sink):
    keys: Queue[Key]
    def step(self):
        for key in self.keys:
            log("notes", key.name, key.pressed, key.x, key.y, key.time)
            if key.name == "q":
                self.end_run("the participant withdrew")
"""


def test_keys_and_clicks_are_stamped_while_the_gil_is_held(pipe, desktop):
    pipeline = """
        nodes.keys = { type = "mine:Keys", in.keys = "window" }
        [nodes.window]
        type = "mine:Busy"
        size = [200, 100]
        title = "under test"
        clicks_are_keys = true
        escape_ends_run = false
    """
    pipe.write(pipeline, "from sensepipe import platform\n" + INPUT)
    run = pipe.start("run", "p.toml", "--report", "report.json")
    eventually(lambda: pipe.lines("began") or run.poll() is not None)
    assert run.poll() is None, run.stderr.read()
    (epoch,) = pipe.lines("began")
    desktop.xdotool("search", "--name", "under test", "windowfocus", "--sync")
    window = desktop.xdotool("search", "--name", "under test")
    began = platform.monotonic() - float(epoch)
    moves = [["mousemove", "--window", window, x, 25] for x in (50, 150)]
    desktop.xdotool("key", "Escape", "sleep", 0.1, *moves[0], "click", 1, *moves[1], "click", 3)
    done = platform.monotonic() - float(epoch)
    eventually(lambda: pipe.lines("ended"))
    desktop.xdotool("key", "q")
    assert run.wait() == 0 and pipe.report()["ended"] == "keys: the participant withdrew"
    events, times = zip(*(line.rsplit(" ", 1) for line in pipe.lines()[:6]), strict=True)
    places = {"escape": "None None", "mouse_left": "-0.5 0.5", "mouse_right": "0.5 0.5"}
    assert list(events) == [
        f"{k} {down} {xy}" for k, xy in places.items() for down in (True, False)
    ]
    times = list(map(float, times))
    assert times == sorted(times) and times[2] - times[0] > 0.05
    assert began < times[0] and times[-1] < done + 0.2


@pytest.fixture(scope="module")
def glx(tmp_path_factory):
    return build_named("glx_oml_standin.c", tmp_path_factory.mktemp("glx"), "oml")


ON_A_MONITOR = """
import ctypes
from sensepipe_plugins.render.window import Window

class OnMonitor(Window):
    def start(self):
        from sensepipe_plugins.displays.event_thread import glfw
        stand_in = ctypes.CDLL(os.environ["GLX_STANDIN"])
        ctypes.c_int64.in_dll(stand_in, "period_us").value = 16_800
        address = ctypes.cast(stand_in.glXWaitForSbcOML, ctypes.c_void_p)
        real = glfw.get_proc_address
        glfw.extension_supported = lambda name: name == "GLX_OML_sync_control"
        glfw.get_proc_address = lambda name: address.value if name.endswith("OML") else real(name)
        super().start()

class Study(Filter):
    shown: Queue[Shown]
    scene: Out[Scene]
    def step(self):
        for shown in self.shown:
            log("frames", shown.time, shown.period, shown.missed, shown.source, shown.synced)
            if shown.frame == 5:
                self.scene.send(Scene(label="target", at=shown.time + 0.2, frames=12))
            for each in shown.ended:
                log("notes", each.frames, each.began, shown.time)
                self.end_run()
"""


@ON_X11
def test_frames_take_the_drivers_times_and_a_replay_gives_the_same(pipe, desktop, glx):
    pipeline = """
        nodes.camera.type = "project.camera"
        nodes.study = { type = "mine:Study", in.shown = "window" }
        [nodes.window]
        type = "mine:OnMonitor"
        size = [32, 32]
        in = { views = "camera", scene = "study" }
    """
    pipe.write(pipeline, ON_A_MONITOR)
    pipe.environment["GLX_STANDIN"] = str(glx)
    pipe.run("--record", "run.mcap")
    frames = [line.split() for line in pipe.lines("frames")]
    assert {tuple(frame[3:]) for frame in frames} == {("glx_oml", "True")}
    for before, after in pairwise(frames):
        gap = float(after[0]) - float(before[0])
        assert gap == pytest.approx((1 + int(after[2])) * 0.0168, abs=1e-4)
    assert 1 / 60 < float(frames[-1][1]) <= 0.0168
    count, began, ended = map(float, pipe.lines()[0].split())
    assert count == round((ended - began) / 0.0168) >= 12
    pipe("replay", "run.mcap", "p.toml", "--virtual-time", "--headless")
    assert list(map(float, pipe.lines()[1].split())) == pytest.approx([count, began, ended])


PACED = """
class Paced(OnMonitor):
    frames = 0
    def start(self):
        super().start()
        wait = self.display._wait_for_swap
        self.display._wait_for_swap = lambda: log(self.title, (found := wait()).time) or found
    def step(self):
        log(f"{self.title} expected", self.next_frame.time)
        self.frames += 1
        if self.frames == 3:
            self.finish()
    def is_finite(self):
        return True
"""


@ON_X11
def test_untimed_frames_follow_the_refreshes_unless_that_would_hold_up_a_group(pipe, desktop, glx):
    window = 'type = "mine:Paced", size = [32, 32], in.views'
    pipeline = f"""
        nodes.view.type = "project.camera"
        nodes.other_view.type = "project.camera"
        nodes.neighbour = {{ type = "scene.objects", group = "shared" }}
        nodes.alone = {{ title = "alone", {window} = "view" }}
        nodes.grouped = {{ title = "grouped", group = "shared", {window} = "other_view" }}
    """
    pipe.write(pipeline, ON_A_MONITOR + PACED)
    pipe.environment["GLX_STANDIN"] = str(glx)
    pipe.run()
    shown, expected = (np.loadtxt(pipe.folder / name) for name in ("alone", "alone expected"))
    periods = (expected[1] - shown[0]) * 60
    assert periods > 0.5 and periods == pytest.approx(round(periods))
    assert len(pipe.lines("grouped expected")) == 3 and not pipe.lines("grouped")


@ON_X11
def test_a_timed_window_says_that_it_holds_up_another_in_its_group(pipe, desktop, glx):
    window = 'type = "mine:Paced", size = [32, 32], group = "both", in.views'
    pipeline = f"""
        nodes.view.type = "project.camera"
        nodes.other_view.type = "project.camera"
        nodes.study = {{ type = "mine:Study", in.shown = "timed" }}
        nodes.timed = {{ title = "timed", {window} = "view" }}
        nodes.other = {{ title = "other", {window} = "other_view" }}
    """
    pipe.write(pipeline, ON_A_MONITOR + PACED)
    pipe.environment["GLX_STANDIN"] = str(glx)
    assert pipe.run().stderr.count("holds up the other renderer") == 1


@ON_X11
def test_a_drivers_time_on_another_clock_is_not_believed(glx):
    library = ctypes.CDLL(str(glx))
    handle = ctypes.CFUNCTYPE(ctypes.c_ulong)(lambda: 1)
    functions = {"glXWaitForSbcOML": library.glXWaitForSbcOML}
    wait = oml_swap_wait(
        lambda name: ctypes.cast(functions.get(name, handle), ctypes.c_void_p).value
    )
    timer = SwapTimer(50, True, lambda: None, wait)
    assert timer.presented(platform.monotonic(), True).source == "glx_oml"
    ctypes.c_int64.in_dll(library, "clock_offset_us").value = 1_700_000_000 * 10**6
    found = timer.presented(before := platform.monotonic(), True)
    assert found.source == "swap" and before < found.time < platform.monotonic()


@pytest.fixture
def clock(monkeypatch):
    now = [100.0]
    monkeypatch.setattr(platform, "monotonic", lambda: now[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now.append(now.pop() + seconds + 1e-4))
    monkeypatch.setattr(platform, "compositor_refresh", lambda: None)
    return now


def test_swaps_that_wait_for_no_refresh_are_found_out(clock):
    timer = SwapTimer(60, True, lambda: time.sleep(0.002), None)
    periods = [timer.presented(clock[0], True).period for _ in range(5)]
    assert periods[0] and periods[-1] is None and timer.next_refresh(clock[0]) is None


@pytest.mark.parametrize(
    ("blocked", "refresh"), [(0.001, 100.015), (0.0155, 100.015), (0.04, 100.035)]
)
def test_on_windows_a_swap_is_put_at_the_refresh_that_took_it(clock, monkeypatch, blocked, refresh):
    monkeypatch.setattr(platform, "compositor_refresh", lambda: (99.975, 0.02))
    found = SwapTimer(50, True, lambda: time.sleep(blocked), None).presented(100, True)
    assert (found.time, found.source) == (pytest.approx(refresh), "dwm") and clock[0] >= refresh
    for rate, is_main in (144, True), (50, False):  # the compositor's are another monitor's
        assert SwapTimer(rate, True, lambda: None, None).presented(100, is_main).source == "swap"


@pytest.mark.wine
@windows_only("only Windows has the Desktop Window Manager")
def test_the_compositors_refresh_is_on_our_clock():
    if (found := platform.compositor_refresh()) is None:
        pytest.skip("this desktop has no compositor")
    assert found[0] == pytest.approx(platform.monotonic(), abs=5) and 0.002 < found[1] < 0.05
