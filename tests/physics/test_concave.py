"""Things that hold others."""

import numpy as np
import pytest

from sensepipe import Mesh, Model, state_folder, vec
from sensepipe_plugins.physics import hull_cache
from support.hollow import bowl, cup, room, turned
from support.physics import FLOOR, ball, block, world

pytestmark = pytest.mark.usefixtures("own_folders")


def test_a_cup_with_a_mass_holds_a_ball_as_it_falls_and_slides():
    things = {
        "floor": FLOOR,
        "cup": Model(mesh=cup(16), mass=0.2, position=vec(0, 0.02, 0), velocity=vec(0.5, 0, 0)),
        "ball": ball(y=0.08, size=0.02, mass=0.01),
    }
    with world(things) as w:
        things = w.run(0.5)
    inside = things["ball"].position - things["cup"].position
    assert things["cup"].position[0] > 0.03 and np.hypot(inside[0], inside[2]) < 0.028
    assert inside[1] == pytest.approx(0.004 + 0.01, abs=0.001)


def test_a_bowl_that_is_only_a_sheet_holds_a_ball_and_is_decomposed_once(tmp_path, monkeypatch):
    mesh, file = bowl(4, around=12), tmp_path / "bowl.obj"
    lines = [f"v {x} {y} {z}" for x, y, z in mesh.vertices]
    file.write_text(
        "\n".join(lines + [f"f {a} {b} {c}" for a, b, c in mesh.triangles + 1]), "utf-8"
    )
    things, paths = {"bowl": Model(mesh=str(file)), "ball": ball(x=0.05, y=0.08, size=0.02)}, []
    for _ in range(2):
        with world(things) as w:
            w.run(0.5)
        paths.append(np.array([state.position for state in w.states("ball")]))
        monkeypatch.setattr(hull_cache, "decompose", None)
    assert 0.009 < paths[0][:, 1].min() < 0.013 and paths[0][:, 0].min() < -0.03
    assert np.array_equal(*paths)


def test_a_damaged_cache_is_made_again():
    vertices, triangles = (mesh := cup()).vertices.astype(float), mesh.triangles.astype(int)
    first = hull_cache.cached_decomposition(vertices, triangles, 0.01)
    (file,) = (state_folder() / "hulls").iterdir()
    file.write_bytes(file.read_bytes()[:300])
    assert np.array_equal(hull_cache.cached_decomposition(vertices, triangles, 0.01)[1], first[1])


def test_a_room_keeps_a_ball_in_at_its_very_walls():
    with world(
        {"room": Model(mesh=room()), "ball": ball(y=1, velocity=(15, 9, 4), bounce=0.9)}
    ) as w:
        w.run(1)
    assert len(w.knocks) >= 4
    for knock in w.knocks:
        to_walls = np.abs(knock.point - (0, 1.5, 0)) - (2, 1.5, 2)
        assert to_walls.max() == pytest.approx(0, abs=0.02)
    assert all(np.all(np.abs(s.position - (0, 1.5, 0)) < (2, 1.5, 2)) for s in w.states("ball"))


@pytest.mark.parametrize("mesh", ["torus", turned([(0.05, 0), (0.025, 0)], 12)])
def test_a_hole_lets_a_small_ball_through_but_not_a_large_one(mesh):
    ring = Model(mesh=mesh, size=0.1)
    things = {"a": ring, "b": ring.replace(position=vec(1, 0, 0))}
    with world(things | {"small": ball(y=0.05), "large": ball(x=1, y=0.05, size=0.06)}) as w:
        things = w.run(0.3)
    assert things["small"].position[1] < -0.3 and things["large"].position[1] > 0


def test_a_tray_of_boxes_is_one_body_with_its_children():
    rim = Model(mesh="box", size=(0.01, 0.04, 0.2), parent="tray")
    things = {
        "floor": FLOOR.replace(friction=0),
        "tray": block(y=0.005, size=(0.2, 0.01, 0.2), mass=0.3),
        "left": rim.replace(position=vec(-0.1, 0.02, 0)),
        "right": rim.replace(position=vec(0.1, 0.02, 0)),
        "b": block(y=0.03, velocity=(0.8, 0, 0), friction=0),
    }
    with world(things) as w:
        sent = w.run(0.4)
    assert w.knocks[0].names in (("b", "right"), ("right", "b"))
    assert sent["tray"].velocity[0] == pytest.approx(0.8 * 0.1 / 0.4, rel=0.02)
    assert sent["right"] == things["right"]


@pytest.mark.parametrize("speed", [0.02, 0.31, 1.13])
def test_a_block_slides_over_the_joins_between_pieces(speed):
    step = speed / 47
    tile = Model(mesh="box", size=(step, 0.02, 0.1), friction=0)
    tiles = {
        str(i): tile.replace(position=vec(0.03 + (i + 0.5) * step, -0.01, 0)) for i in range(30)
    }
    start = tile.replace(size=(0.06, 0.02, 0.1), position=vec(0, -0.01, 0))
    with world(tiles | {"start": start, "b": block(x=0.008, velocity=(speed, 0, 0))}) as w:
        assert w.run(0.5)["b"].velocity[0] == pytest.approx(speed, rel=0.02)
    assert not w.knocks


def test_a_mesh_that_keeps_changing_is_taken_up_when_it_pauses():
    sheet = turned([(r, 0) for r in np.linspace(1, 0, 4)])

    def lowered(time):
        vertices = sheet.vertices - np.float32([0, time, 0])
        return {"sheet": Model(mesh=Mesh(vertices=vertices, triangles=sheet.triangles))}

    with world({"b": block()} | lowered(0)) as w:
        w.animate(0.2, lowered)
        assert w.rig.node._simulation.generation <= 3
        assert w.run(0.6)["b"].position[1] == pytest.approx(0.02 - 11 / 60, abs=0.001)
    assert len(w.rig.said) == 1 and '"sheet" keeps changing' in w.rig.said[0]
