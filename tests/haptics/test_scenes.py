"""Parents, instances and large scenes are felt where they are drawn."""

import os

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from sensepipe import BadMessage, Group, Instances, Model, Scene, Text, Thing, vec
from sensepipe_plugins.haptics import collision_meshes
from sensepipe_plugins.sim.stylus import SimulatedStylus
from support.touch import FLOOR, as_model, at_speed, feel, run_out, stylus_on

PRESS = [(0, 0, 0.002, 0), (0.1, 0, -0.002, 0), (0.7, 0, -0.002, 0)]
PITCH = 0.004
GRID = np.array([(x, 0, z) for x in range(-50, 50) for z in range(-50, 50)]) * PITCH
MIDDLE = 5050


class Beacon(Thing):
    """A kind that no stylus knows."""


class WatchedStylus(SimulatedStylus):
    def start(self):
        self.run.watched = True
        super().start()


def beads(positions, **fields):
    return Instances(mesh="box", size=0.003, positions=positions, **fields)


def feel_changing(objects_at, rows=PRESS):
    with stylus_on(rows, objects_at(0)) as rig:
        return run_out(rig, lambda time: rig.send("scene", Scene(objects=objects_at(time))))


@pytest.fixture
def trees(monkeypatch):
    """The trees that are built."""
    built, build = [], collision_meshes.Tree
    collision_meshes._load_named.cache_clear()
    monkeypatch.setattr(collision_meshes, "Tree", lambda *a: built.append(build(*a)) or built[-1])
    return built


def test_a_model_is_felt_in_its_parents_frame():
    quarter_turn = Rotation.from_euler("z", 90, degrees=True).as_quat()
    objects = {
        "arm": Group(position=vec(0, -0.1, 0), orientation=quarter_turn),
        "beacon": Beacon(parent="arm", position=vec(0.05, 0, 0)),
        "plate": Model(
            mesh="box", size=(0.02, 0.1, 0.1), parent="beacon", position=vec(0.04, 0, 0)
        ),
        "label": Text(text="not solid"),
    }
    assert feel(PRESS, objects).force[-1] == pytest.approx((0, 0.8, 0), abs=0.005)


@pytest.mark.parametrize("child", [FLOOR, Instances(mesh="plane", positions=[(0, 0, 0)])])
def test_a_parent_that_moves_carries_the_proxy(child):
    child = child.replace(parent="lift")
    touch = feel_changing(
        lambda time: {"lift": Group(position=vec(0, min(time / 100, 0.005), 0)), "it": child}
    )
    assert touch.proxy[-1] == pytest.approx((0, 0.005, 0), abs=2e-5)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("shape", [(12,), (12, 3)])
def test_instances_feel_like_one_mesh_of_the_same_boxes(seed, shape):
    rng = np.random.default_rng(seed)
    places = np.float32([(0.03 * i, *rng.normal(0, 0.002, 2)) for i in range(12)])
    turns, outer = Rotation.random(12, rng), Rotation.random(None, rng)
    sizes = np.float32(rng.uniform(0.003, 0.016, shape))
    sides = np.broadcast_to(sizes.reshape(12, -1), (12, 3))
    copies = Instances(
        mesh="box",
        positions=places,
        orientations=turns.as_quat(),
        sizes=sizes * rng.choice([-1, 1], shape),
        orientation=outer.as_quat(),
    )
    unit = trimesh.creation.box()
    corners = [turns[i].apply(unit.vertices * sides[i]) + places[i] for i in range(12)]
    faces = [unit.faces + 8 * i for i in range(12)]
    merged = as_model(outer.apply(np.vstack(corners)), np.vstack(faces))
    jabs = [place + np.array([0, height, 0]) for place in places for height in (0.03, 0, 0.03)]
    rows = at_speed(outer.apply(jabs), 0.6)
    ours, theirs = (feel(rows, {"it": it}, radius=0.001, friction=5) for it in (copies, merged))
    assert theirs.touching.sum() > 100
    assert np.percentile(np.linalg.norm(ours.proxy - theirs.proxy, axis=1), 98) < 2e-5


@pytest.mark.parametrize("as_instances", [True, False])
def test_any_of_ten_thousand_is_felt_and_they_share_a_tree(as_instances, trees):
    rng = np.random.default_rng(0)
    sizes = rng.uniform(0.001, 0.003, len(GRID))
    objects = {"all": Instances(mesh="box", positions=GRID, sizes=sizes)}
    if not as_instances:
        models = (
            Model(mesh="box", position=p, size=s) for p, s in zip(GRID, sizes.tolist(), strict=True)
        )
        objects = {str(index): model for index, model in enumerate(models)}
    chosen = rng.choice(len(GRID), 8)
    rows = [
        (0.1 * turn + time, *GRID[index] + (0, height, 0))
        for turn, index in enumerate(chosen)
        for time, height in [(0, 0.01), (0.02, -0.005), (0.04, -0.005), (0.06, 0.01)]
    ]
    assert feel(rows, objects).proxy[30::100, 1] == pytest.approx(sizes[chosen] / 2, abs=1e-5)
    assert len(trees) == 1


def test_a_model_that_changes_size_or_shares_its_triangles_builds_no_tree(trees):
    def scene(time):
        box = trimesh.creation.box()
        return {n: as_model(box.vertices, box.faces, size=0.002 + time / 500) for n in "abc"}

    assert feel_changing(scene).proxy[-1, 1] == pytest.approx(0.0017, abs=1e-4)
    assert len(trees) == 1


def test_one_that_comes_from_afar_among_many_is_felt():
    still = {str(i): FLOOR.replace(position=vec(i, -1, 0)) for i in range(300)}
    rows = [(0, 0, 0.002, 0), (0.3, 0, 0.002, 0), (0.4, 0, -0.002, 0), PRESS[-1]]
    touch = feel_changing(lambda time: still | ({"299": FLOOR} if time > 0.2 else {}), rows)
    assert touch.force[-1] == pytest.approx((0, 0.8, 0), abs=0.005)


def test_one_copy_that_rises_lifts_the_proxy():
    def scene(time):
        positions = GRID.copy()
        positions[MIDDLE, 1] = 0.01 * (time > 0.4)
        return {"it": beads(positions)}

    assert feel_changing(scene).proxy[-1] == pytest.approx((0, 0.0115, 0), abs=2e-5)


@pytest.mark.parametrize("later", [GRID[1:], GRID[::-1], np.vstack([[1, 1, 1], GRID])])
def test_rows_that_shift_do_not_drag_the_proxy(later):
    touch = feel_changing(lambda time: {"it": beads(later if time > 0.4 else GRID)})
    assert abs(touch.proxy[100:] - (0, 0.0015, 0)).max() < 2e-5


def test_it_leaves_a_copy_that_it_starts_in_and_then_feels_it():
    rows = [(0, 0, 0, 0), (0.4, 0, 0.004, 0), (0.5, 0, 0, 0), (0.6, 0, 0, 0)]
    touch = feel(rows, {"it": beads(GRID)})
    assert not touch.newtons[:400].any()
    assert touch.force[-1] == pytest.approx((0, 0.6, 0), abs=0.005)


@pytest.mark.parametrize(
    "lost",
    [
        {"it": beads([(np.nan, 0, 0), (1, 0, 0)], parent="frame")},
        {"it": beads([(0, 0, 0), (1, 0, 0)], orientations=np.zeros((2, 4)))},
        {"frame": Group(position=vec(np.nan, 0, 0))},
    ],
)
def test_a_lost_copy_is_held_for_a_quarter_of_a_second(lost):
    objects = {"frame": Group(), "it": beads([(0, 0, 0), (1, 0, 0)], parent="frame")}
    with stylus_on(PRESS, objects) as rig:
        rig.run(0.3)
        rig.send("scene", Scene(objects=objects | lost))
        touch = run_out(rig)
    assert touch.touching[100:548].all()
    assert not touch.touching[552:].any()


def test_a_name_may_change_its_kind():
    plane = Instances(mesh="plane", positions=[(0, 0, 0)])
    kinds = [plane, FLOOR, plane, plane.replace(solid=False), beads([])]
    touch = feel_changing(lambda time: {"it": kinds[min(int(time / 0.15), 4)]})
    assert touch.touching[100:440].all()
    assert not touch.touching[500:].any()


def test_the_force_is_cut_in_a_pile_of_too_many_and_comes_back():
    rows = [(0, 0, 0.01, 0), (0.1, 0, 0, 0), (0.4, 0, 0, 0), (0.5, 0, 0.01, 0), (0.6, 0.1, 0.01, 0)]
    rows += [(0.7, 0.1, 0, 0), (1.3, 0.1, 0, 0)]
    for count, newtons in [(256, 0.6), (257, 0), (10_000, 0)]:
        touch = feel(rows, {"pile": beads([(0, 0, 0)] * count + [(0.1, 0, 0)])})
        assert touch.newtons[390] == pytest.approx(newtons, abs=0.005)
        assert touch.limited[390] == (count > 256)
        assert touch.newtons[-1] == pytest.approx(0.6, abs=0.005)


def test_the_limit_on_solids():
    with pytest.raises(BadMessage, match="1,000,001 solid models and instances"):
        feel(PRESS, {"floor": FLOOR, "sand": beads(np.zeros((1_000_000, 3), np.float32))})


@pytest.mark.parametrize("watched", [True, False])
def test_a_saved_mesh_is_read_again_only_when_watched(tmp_path, watched):
    def save(height):
        file.write_text(f"v -1 {height} -1\nv 1 {height} -1\nv 0 {height} 1\nf 1 2 3\n")
        os.utime(file, (1e6 * height, 1e6 * height))

    file = tmp_path / "sheet.obj"
    save(0)
    objects = {"sheet": Model(mesh=file)}
    with stylus_on(PRESS, objects, node=WatchedStylus if watched else SimulatedStylus) as rig:
        rig.run(0.3)
        save(0.001)
        rig.send("scene", Scene(objects=objects))
        assert run_out(rig).proxy[-1, 1] == pytest.approx(0.001 * watched, abs=2e-5)


@pytest.mark.parametrize("solid", [True, False])
def test_timed_scenes_are_pointed_out_once_if_they_can_be_felt(solid):
    later = Scene(objects={"floor": FLOOR.replace(solid=solid)})
    with stylus_on(PRESS) as rig:
        for _ in range(2):
            rig.send("scene", Scene(frames=3, then=(later,)))
            rig.run(0.01)
    assert sum("times its scenes" in text for text in rig.said) == solid
