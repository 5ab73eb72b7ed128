"""The shipped `realsense-window.toml`."""

import numpy as np
import pytest
from PIL import Image

from sensepipe import Gesture, Lines, Pose, Scene, Text, vec
from sensepipe.testing import Rig
from support.command import eventually
from support.pictures import is_red, middle_of, pixel_where_line_meets_screen

MONITOR = [[-0.2656, -0.1494, 0], [0.2656, -0.1494, 0], [-0.2656, 0.1494, 0]]
DOT = [0.02, -0.01, -0.3]
ONLY_A_DOT = f"--set=models.objects={{dot={{mesh='sphere',size=0.015,position={DOT},color='red'}}}}"
WATCH = """
class Watch(Sink):
    eye: In[Pose]
    moves: Queue[Gesture]
    def step(self):
        log("eyes", *self.eye.latest().position)
        for move in self.moves:
            log("moves", move.name, move.began)
"""
WATCHED = ["--set=watch.type=mine:Watch", "--set=watch.in={eye='eye',moves='moves'}"]


def test_the_mouse_and_the_windows_place_each_change_the_picture_as_geometry_says(pipe, desktop):
    def settles(across, up):
        """Whether the eye is where the mouse puts it, and the dot where that eye must see it."""
        eyes, red = pipe.lines("eyes"), is_red(desktop.screenshot())
        if len(eyes) < 2 or not red.any():
            return False
        eye = np.array(eyes[-2].split(), float)
        expected = pixel_where_line_meets_screen(MONITOR, eye, DOT, (1400, 1100))
        follows = np.allclose(eye[:2], [0.25 * across, 0.08 + 0.12 * up], atol=0.035)
        return follows and np.allclose(middle_of(red), expected, atol=2)

    pipe.write("", WATCH)
    pipe.environment["PYTHONPATH"] = str(pipe.folder)
    pipe.start("run", "realsense-window.toml", ONLY_A_DOT, "--set=sight.objects={}", *WATCHED)
    window = eventually(lambda: desktop.xdotool("search", "--name", "sim.camera stands in"))
    for left, top, width, height, across, up in [
        (100, 100, 1200, 800, -0.8, 0),
        (100, 100, 1200, 800, 0.8, -0.5),
        (500, 300, 800, 500, 0.8, -0.5),
    ]:
        desktop.xdotool("windowsize", "--sync", window, width, height)
        desktop.xdotool("windowmove", window, left, top)
        desktop.xdotool("mousemove", left + width * (1 + across) / 2, top + height * (1 - up) / 2)
        eventually(lambda across=across, up=up: settles(across, up))
    assert "dodge_right True" in pipe.lines("moves")


def test_the_room_exactly_fills_the_monitor(pipe):
    empty = ["--set=window.background=black", "--set=models.objects={}", "--set=sight.objects={}"]
    inset = [
        "lower_left=[-0.332,-0.18675,0]",
        "lower_right=[0.332,-0.18675,0]",
        "upper_left=[-0.332,0.18675,0]",
    ]
    settings = [*empty, *(f"--set=screen.{corner}" for corner in inset)]
    pipe.run("--virtual-time", "--for=0.1", "--snapshot=.", *settings, file="realsense-window.toml")
    rows, columns = np.nonzero(np.asarray(Image.open(pipe.folder / "window.png")).any(axis=2))
    # This screen is a quarter larger than the monitor, so that the opening's edges show.
    assert [columns.min(), columns.max(), rows.min(), rows.max()] == pytest.approx(
        [128, 1152, 72, 648], abs=1
    )


def test_the_head_up_display_is_carried_by_the_predicted_eye():
    label = Text(text="a", position=vec(0, 0, -0.5))
    line = Lines(ends=np.zeros((1, 2, 3), np.float32))
    with Rig("scene.hud") as rig:
        rig.send(
            "content", Scene(objects={"a": label, "b": line, "c": label.replace(overlay=True)})
        )
        rig.send("eye", Pose(time=0, position=vec(0.1, 0.2, 0.6), velocity=vec(1, 0, 0)))
        rig.frame(ahead=0.02)
        carried, moved_line, overlay = rig.sent("scene")[0].objects.values()
    assert carried.position == pytest.approx([0.12, 0.2, 0.1])
    assert moved_line.position == pytest.approx([0.12, 0.2, 0.6])
    assert overlay == label.replace(overlay=True)


def test_the_head_up_display_says_once_that_it_drops_a_scenes_timing():
    with Rig("scene.hud") as rig:
        for frames in (None, 3, 3):
            rig.send("content", Scene(frames=frames))
            rig.frame()
            assert len(rig.said) == bool(frames)


def test_a_caption_names_a_gesture_while_it_lasts():
    with Rig("scene.caption") as rig:
        for began in (True, False):
            rig.send("gestures", Gesture(name="lean_in", began=began))
        during, after = rig.sent("scene")
    assert during.objects["caption"].text == "lean in" and after.objects == {}
