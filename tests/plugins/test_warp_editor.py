"""`--edit-warp`: the editor by itself, and then in a real window."""

import errno
import os
import tomllib

import numpy as np
import pytest

from sensepipe import Blend, Key, Pointer, Warp, WarpShape
from sensepipe.tools import check, read
from sensepipe_plugins.displays.warp.autosave import Autosave, NeighborWatch
from sensepipe_plugins.displays.warp.editor import WarpEditor
from support.command import eventually

PIPELINE = '[nodes.w]\ntype = "support.projection:Swatches"  # mine\n'


def editing():
    return WarpEditor(Warp(renderer="w"), (400, 200))


def type_keys(editor, *names):
    for name in names:
        for pressed in (True, False):
            editor.handle(Key(time=0, name=name, pressed=pressed))


def drag(editor, *shares):
    for (x, y), buttons in [*((share, 1) for share in shares), (shares[-1], 0)]:
        editor.handle(Pointer(x=2 * x - 1, y=2 * y - 1, buttons=buttons))


def test_a_corner_follows_the_mouse_until_it_would_cross_and_a_drag_is_one_undo():
    editor = editing()
    drag(editor, (0.5, 0.5), (0.6, 0.6))
    assert editor.warp == Warp(renderer="w")
    drag(editor, (0.01, 0.02), (0.11, 0.12), (0.21, 0.32), (1.2, 0.5))
    assert editor.warp.corners[0] == (0.2, 0.3) and "cross" in editor.refusal
    type_keys(editor, "z")
    assert editor.warp == Warp(renderer="w")
    type_keys(editor, "y")
    assert editor.settled.corners[0] == (0.2, 0.3)


def test_arrows_nudge_by_pixels_as_the_viewer_sees_them_and_repeat_while_held():
    editor = editing()
    type_keys(editor, "tab", "left", "up", "f", "right")
    assert editor.warp.corners[1] == (398 / 400, 1 / 200)
    for name in ("left_shift", "up"):
        editor.handle(Key(time=0, name=name))
    for now in (0.1, 0.5, 0.6):
        editor.repeat_keys(now)
    assert editor.warp.corners[1][1] == 31 / 200 and editor.settled.corners[1][1] == 1 / 200


def test_a_mask_is_added_moved_reshaped_and_deleted():
    editor = editing()
    type_keys(editor, "m", "n")
    drag(editor, (0.5, 0.5), (0.6, 0.5))
    drag(editor, (0.7, 0.5), (0.9, 0.5))
    assert editor.warp.masks == (((0.5, 0.4), (0.7, 0.4), (0.9, 0.5), (0.7, 0.6), (0.5, 0.6)),)
    type_keys(editor, "delete", "delete", "delete", "delete", "tab", "left")
    assert editor.warp.masks == ()


def test_whatever_is_done_is_saved_passes_the_check_and_can_be_undone(tmp_path):
    (file := tmp_path / "p.toml").write_text(PIPELINE, "utf-8")
    editor, rng = editing(), np.random.default_rng(3)
    autosave, refusals = Autosave(file, editor.warp, lambda _: None), set()
    keys = [*"cggmmnnf+-rzy", "tab", "delete", "left", "up"]
    for step in range(100):
        type_keys(editor, rng.choice(keys))
        if len(handles := editor.shown_handles()):
            start = rng.choice(handles)
            drag(editor, start, start + rng.normal(0, 0.2, 2))
        refusals.add(editor.refusal[:14])
        if step % 20 == 19:
            autosave.save(editor.settled, 0)
            check(graph := read(file))
            saved = graph.nodes["w"].get("warp", {})
            assert np.array_equal(saved.get("corners", Warp().corners), editor.warp.corners)
    assert {"the grid folds", "the picture wo", "this mask's ed"} <= refusals
    type_keys(editor, *"z" * 200)
    autosave.finish(editor.warp)
    assert file.read_text("utf-8") == PIPELINE == (tmp_path / "p.toml.bak").read_text("utf-8")


@pytest.mark.wine
def test_on_a_full_disk_the_values_are_told_and_saved_once_there_is_room(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (file := tmp_path / "p.toml").write_text(PIPELINE, "utf-8")
    said, warp = [], Warp(renderer="w", mirror="both")
    autosave = Autosave(file, Warp(renderer="w"), said.append)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        autosave.save(warp, 0)
        autosave.save(warp, 10)
    assert "No space" in autosave.trouble and file.read_text("utf-8") == PIPELINE
    assert len(said) == 1 and said[0].endswith('\nwarp.mirror = "both"')
    autosave.save(warp, 20)
    assert not autosave.trouble and file.read_text("utf-8") == f'{PIPELINE}warp.mirror = "both"\n'


def test_a_blend_takes_up_what_is_saved_for_a_neighbour_unless_that_is_faulty(tmp_path):
    (file := tmp_path / "p.toml").write_text(PIPELINE, "utf-8")
    watch = NeighborWatch(file, Blend(places={}, others={"w": WarpShape()}))
    for line in ('warp.mirror = "both"', "warp.corners = [[0, 0]]", "warp ="):
        file.write_text(PIPELINE + line, "utf-8")
        assert watch.latest().others == {"w": WarpShape(mirror="both")}


WINDOW = """
nodes.notes = { type = "mine:Notes", in.pointer = "w" }
[nodes.w]  # by the door
type = "mine:White"
size = [600, 400]
title = "under test"
rate = 10
warp.corners = [[0.0, 0.0], [0.5, 0.0], [0.5, 0.5], [0.0, 0.5]]
"""
NODES = """
class White(Renderer):
    def draw(self, ctx, view):
        ctx.clear(1, 1, 1)

class Notes(Sink):
    pointer: Queue[Pointer]
    def step(self):
        for pointer in self.pointer:
            if pointer.buttons:
                log("notes", round(pointer.x, 2), round(pointer.y, 2))
"""


def test_a_drag_in_a_window_is_saved_at_once_and_only_then_does_the_pipeline_get_the_mouse(
    pipe, desktop
):
    pipe.write(WINDOW, NODES)
    file = pipe.folder / "p.toml"
    process = pipe.start("run", "p.toml", "--edit-warp")
    eventually(lambda: (desktop.screenshot() == (255, 224, 48)).all(axis=2).any())
    window = desktop.xdotool("search", "--name", "under test")
    move = ["mousemove", "--window", window]
    desktop.xdotool("windowfocus", "--sync", window, *move, 300, 200, "mousedown", 1)
    desktop.xdotool(*move, 300, 100, "mouseup", 1)
    eventually(lambda: file.read_text("utf-8") == WINDOW.replace("[0.5, 0.5]", "[0.5, 0.75]"))
    desktop.xdotool("key", "z", "h")
    eventually(lambda: (desktop.screenshot() == 255).all(axis=2).sum() == 300 * 200)
    desktop.xdotool(*move, 225, 350, "click", 1)
    eventually(pipe.lines)
    desktop.xdotool("key", "Escape")
    assert "p.toml.bak" in process.communicate()[1] and process.returncode == 0
    assert pipe.lines() == ["0.5 -0.5"]
    assert tomllib.loads(file.read_text("utf-8")) == tomllib.loads(WINDOW)
