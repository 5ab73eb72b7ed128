"""Paintings on disk."""

import errno
import os
import re
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh

from sensepipe.assets import load_surface
from sensepipe.errors import BadPipeline
from sensepipe.platform import saving
from support.painter import CRIMSON, painter_of, read_painting
from support.system import windows_only
from support.touch import real_meshes


def brushed(file):
    return int((read_painting(file)[1] == CRIMSON).all(axis=1).sum())


@pytest.mark.parametrize("offset", [0, 6.4e6])
def test_a_painting_opens_again_with_nothing_changed(tmp_path, offset):
    ball = trimesh.creation.icosphere(3)
    lines = [f"v {x!r} {y!r} {z!r}" for x, y, z in (ball.vertices + offset).tolist()]
    lines += [f"f {a} {b} {c}" for a, b, c in ball.faces + 1]
    (tmp_path / "ball.obj").write_text("\n".join(lines))
    with painter_of(tmp_path / "ball.obj", tmp_path / "a.ply") as painter:
        painter.play(painter.script.twist().stroke((-0.01, 0), (0.01, 0)))
        painter.type("s")
    with painter_of(tmp_path / "a.ply", tmp_path / "a.ply") as again:
        again.type("s")
    assert len(np.unique(painter.model.colors, axis=0)) > 5
    assert np.array_equal(again.model.colors, painter.model.colors)
    assert (tmp_path / "a-2.ply").read_bytes() == (tmp_path / "a.ply").read_bytes()
    assert read_painting(tmp_path / "a.ply")[0] - offset == pytest.approx(ball.vertices, abs=1e-7)


@pytest.mark.parametrize("file", ["a.ply", "a-unsaved.ply"])
def test_a_painting_opens_facing_as_it_was_left(tmp_path, canvas, file):
    with painter_of(canvas, tmp_path / "a.ply", rotation_deg=[5, 0, 40]) as painter:
        first = painter.model.orientation
        painter.play(painter.script.stroke((0, 0), (0.01, 0))).type("m")
        painter.play(painter.script.go((0, 0, 0)).go(angles=(0.6, 0, 0)).wait(0.5)).type("m")
        if file == "a.ply":
            painter.type("s")
    assert abs(painter.model.orientation @ first) < 0.99
    with painter_of(tmp_path / file, tmp_path / "b.ply") as again:
        assert again.model.orientation == pytest.approx(painter.model.orientation)
    with painter_of(tmp_path / file, tmp_path / "b.ply", rotation_deg=[0, 0, 0]) as told:
        assert told.model.orientation.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("mesh", ["rabbit", "cone"])
def test_a_painting_with_no_orientation_opens_whole_and_faces_as_its_model(tmp_path, mesh):
    with painter_of(mesh, tmp_path / "a.ply") as painter:
        painter.play(painter.script.stroke((0, 0), (0.01, 0))).type("s")
    saved = (tmp_path / "a.ply").read_bytes()
    (tmp_path / "old.ply").write_bytes(re.sub(rb"comment orientation .*\n", b"", saved, count=1))
    with painter_of(tmp_path / "old.ply", tmp_path / "b.ply") as again:
        again.type("s")
    assert again.model.orientation == pytest.approx(painter.model.orientation)
    assert (tmp_path / "b.ply").read_bytes() == saved


def test_every_shade_of_a_coloured_mesh_is_kept(tmp_path):
    ball = trimesh.creation.icosphere(3)
    ball.visual.vertex_colors = colors = np.uint8(np.arange(642 * 3).reshape(-1, 3) % 256)
    ball.export(tmp_path / "ball.ply")
    with painter_of(tmp_path / "ball.ply", tmp_path / "a.ply") as painter:
        painter.type("s")
    assert np.array_equal(read_painting(tmp_path / "a.ply")[1], colors)


def test_a_file_that_takes_the_name_meanwhile_is_left_alone(tmp_path, painter):
    (tmp_path / "painting.ply").write_text("somebody's")
    for y in (0, 0.01):
        painter.play(painter.script.stroke((0, y), (0.01, y))).type("s")
    assert (tmp_path / "painting.ply").read_text() == "somebody's"
    assert brushed(tmp_path / "painting-2.ply") == 22
    assert len(list(tmp_path.glob("painting*"))) == 2


def test_the_last_stroke_is_kept_on_stopping(tmp_path, canvas):
    with painter_of(canvas, tmp_path / "a.ply") as painter:
        painter.play(painter.script.stroke((0, 0), (0.01, 0)))
    assert brushed(tmp_path / "a-unsaved.ply") == 11


def test_a_full_disk_loses_neither_the_painting_nor_the_last_good_file(
    tmp_path, painter, monkeypatch
):
    def no_room(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    painter.play(painter.script.stroke((0, 0), (0.01, 0))).type("s")
    good = (tmp_path / "painting.ply").read_bytes()
    with monkeypatch.context() as full:
        full.setattr(os, "fsync", no_room)
        painter.play(painter.script.stroke((0, 0.01), (0.01, 0.01))).type("s")
    assert "No space left on device" in painter.things["status"].text
    assert (tmp_path / "painting.ply").read_bytes() == good
    assert not list(tmp_path.rglob("*.part"))
    painter.play(painter.script.wait(1.1))
    assert brushed(tmp_path / "painting-unsaved.ply") == 22
    painter.type("s")
    assert brushed(tmp_path / "painting.ply") == 22
    assert not list(tmp_path.rglob("*unsaved*"))


def test_every_real_mesh_takes_paint_and_is_saved_whole(tmp_path, data):
    for index, file in enumerate(real_meshes(data)):
        vertices, triangles = load_surface(str(file)).joined()
        used = vertices[triangles].reshape(-1, 3)
        low, high = used.min(axis=0), used.max(axis=0)
        with painter_of(file, tmp_path / f"{index}.ply", size=0.04) as painter:
            corner = painter.model.position + (used[0] - (low + high) / 2) * 0.04 / max(high - low)
            painter.play(painter.script.go(corner, 0.02).click(0.02)).type("s")
        saved = trimesh.load(tmp_path / f"{index}.ply", process=False)
        assert np.array_equal(saved.faces, triangles), file
        assert abs(saved.vertices - vertices).max() < 1e-5 * max(high - low), file
        assert (saved.visual.vertex_colors[triangles[0, 0], :3] == CRIMSON).all(), file


@pytest.mark.parametrize(
    "settings", [{"output": "a.obj"}, {"weight": -1}, {"size": float("nan")}, {"fader_radius": 0}]
)
def test_a_faulty_setting_is_refused_by_name(canvas, settings):
    with (
        pytest.raises(BadPipeline, match=next(iter(settings))),
        painter_of(canvas, **{"output": "a.ply", **settings}),
    ):
        pass


@pytest.mark.wine
@windows_only("an open file can be replaced on Linux")
def test_a_painting_that_another_program_holds_open_is_saved_beside_it(tmp_path, painter):
    painter.play(painter.script.stroke((0, 0), (0.01, 0))).type("s")
    with (tmp_path / "painting.ply").open("rb"):
        painter.play(painter.script.stroke((0, 0.01), (0.01, 0.01))).type("s")
    assert "painting-2.ply, as painting.ply is in use" in painter.things["status"].text
    assert [brushed(tmp_path / name) for name in ("painting.ply", "painting-2.ply")] == [11, 22]
    assert not [*tmp_path.rglob("*unsaved*"), *tmp_path.rglob("*.part")]


@windows_only("an open file can be replaced on Linux")
def test_a_painting_that_is_held_for_a_moment_keeps_its_name(tmp_path, painter, monkeypatch):
    painter.play(painter.script.stroke((0, 0), (0.01, 0))).type("s")
    with (tmp_path / "painting.ply").open("rb") as scanner:
        monkeypatch.setattr(saving, "time", SimpleNamespace(sleep=lambda _: scanner.close()))
        painter.play(painter.script.stroke((0, 0.01), (0.01, 0.01))).type("s")
    assert [brushed(file) for file in tmp_path.glob("painting*")] == [22]
