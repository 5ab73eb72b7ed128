"""The forces of surfaces and effects, against their formulas."""

import numpy as np
import pytest
import trimesh

from sensepipe import BadFile, BadMessage, Model, Scene, vec
from sensepipe_plugins.haptics import Custom, Forces, Push, Spring, Vibration, Viscosity
from support.command import ROOT
from support.system import IS_WINDOWS
from support.touch import FLOOR, as_model, at_speed, build_own, feel, run_out, stylus_on

PRESS = [(0, 0, 0.01, 0), (0.4, 0, 0.01, 0), (0.6, 0, -0.002, 0), (0.7, 0, -0.002, 0)]
STILL = [(0, 0.01, 0.02, 0.03), (1.5, 0.01, 0.02, 0.03)]


def feel_effects(rows, effects, **settings):
    with stylus_on(rows, **settings) as rig:
        rig.send("forces", Forces(effects=effects))
        return run_out(rig)


@pytest.mark.parametrize("radius", [0, 0.001])
def test_a_wall_is_a_spring(radius):
    touch = feel(PRESS, {"floor": FLOOR}, stiffness=300, radius=radius)
    expected = 300 * np.maximum(radius - touch.position[:, 1], 0)
    assert touch.force == pytest.approx(np.outer(expected, (0, 1, 0)), abs=0.002)
    assert touch.time == pytest.approx(np.arange(701) / 1000)
    assert not touch.limited.any()


def test_each_model_has_its_own_material():
    objects = {
        "soft": FLOOR.replace(position=vec(-0.15, -0.025, 0), stiffness=100),
        "hard": FLOOR.replace(position=vec(0.15, -0.025, 0)),
        "mist": FLOOR.replace(position=vec(0, -0.02, 0), solid=False),
    }
    rows = at_speed([(-0.02, 0.01, 0), (-0.02, -0.002, 0), (0.02, -0.002, 0)], 0.1, start=0.4)
    touch = feel(rows, objects, stiffness=500)
    assert touch.force[600] == pytest.approx((0, 0.2, 0), abs=0.003)
    assert touch.force[-1] == pytest.approx((0, 1.0, 0), abs=0.003)


@pytest.mark.parametrize("own", [False, True])
def test_friction_holds_and_then_slides_by_coulombs_law(own):
    floor, settings = (FLOOR.replace(friction=0.5), {}) if own else (FLOOR, {"friction": 0.5})
    touch = feel([*PRESS, (1.7, 0.01, -0.002, 0)], {"floor": floor}, **settings)
    assert touch.proxy[790, 0] == pytest.approx(0, abs=1e-9)
    assert touch.force[790, 0] == pytest.approx(-400 * 0.0009, rel=0.01)
    assert touch.force[-1] == pytest.approx((-0.4, 0.8, 0), abs=0.005)


def test_damping_resists_going_in_and_never_pulls():
    rows = [*PRESS[:2], (0.7, 0, -0.005, 0), (0.75, 0, 0.005, 0)]
    touch = feel(rows, {"floor": FLOOR}, damping=2)
    assert touch.force[680, 1] == pytest.approx(400 * 0.004 + 2 * 0.05, abs=0.005)
    assert touch.force[:, 1].min() >= 0


def test_shading_hides_facets_and_keeps_edges():
    ball, around = trimesh.creation.icosphere(2, 0.05), np.linspace(0, 2, 200)
    arc = 0.047 * np.column_stack([np.cos(around), np.sin(around) * 0.6, np.sin(around) * 0.8])
    rows = at_speed([(0.06, 0, 0), *arc], 0.1)

    def worst_degrees_off_radial(shading):
        touch = feel(rows, {"ball": as_model(ball.vertices, ball.faces)}, shading=shading)
        force, radial = (v[400:] for v in (touch.force, touch.proxy))
        sines = np.linalg.norm(np.cross(force, radial), axis=1) / touch.newtons[400:] / 0.05
        return np.degrees(np.arcsin(sines.max()))

    assert worst_degrees_off_radial(True) < 2 < 7 < worst_degrees_off_radial(False)
    beside_an_edge = FLOOR.replace(position=vec(0.149, -0.025, 0))
    assert feel(PRESS, {"floor": beside_an_edge}).force[-1] == pytest.approx((0, 0.8, 0), abs=0.003)


def test_a_placed_stylus_works_in_the_rooms_frame():
    wall = Model(mesh="box", size=0.1, position=vec(1, 2, 3 - 0.06))
    rows = [(0, 0, 0, 0), (0.4, 0, 0, 0), (0.6, 0.012, 0, 0)]
    touch = feel(rows, {"wall": wall}, position=[1, 2, 3], rotation_deg=[90, 0, 0])
    assert touch.position[-1] == pytest.approx((1, 2, 3 - 0.012))
    assert touch.force[-1] == pytest.approx((0, 0, 0.8), abs=0.003)


def test_a_model_that_vanishes_lets_go_gently():
    with stylus_on([*PRESS, (1, 0, -0.002, 0)], {"floor": FLOOR}) as rig:
        touch = run_out(rig, lambda time: time > 0.75 and rig.send("scene", Scene()))
    assert touch.newtons[740] > 0.79
    assert touch.steps.max() < 0.05
    assert touch.newtons[-1] == 0


def test_effects_add_up():
    effects = {
        "spring": Spring(anchor=vec(0, 0.02, 0.02), stiffness=30),
        "weight": Push(force=vec(0, 0.23, 0)),
    }
    assert feel_effects(STILL, effects).force[-1] == pytest.approx((-0.3, 0.23, -0.3))


def test_a_push_may_turn_with_the_stylus():
    rows = [(0, 0, 0, 0, 90), (0.5, 0, 0, 0, 90)]
    recoil = {"recoil": Push(force=vec(0, 0, 0.3), with_stylus=True)}
    touch = feel_effects(rows, recoil, columns="time,x,y,z,yaw_deg")
    assert touch.force[-1] == pytest.approx((0.3, 0, 0), abs=1e-9)


def test_viscosity_and_vibration():
    rows = [(0, 0, 0, 0), (1, 0.1, 0, 0)]
    effects = {
        "honey": Viscosity(damping=2),
        "hum": Vibration(amplitude=vec(0, 0.2, 0), frequency=80),
    }
    touch = feel_effects(rows, effects)
    assert touch.force[400:, 0] == pytest.approx(-0.2)
    assert touch.force[400:, 1] == pytest.approx(
        0.2 * np.sin(160 * np.pi * touch.time[400:]), abs=1e-9
    )


def test_an_effect_fades_in_changes_and_fades_out():
    with stylus_on([(0, 0, 0, 0), (2, 0, 0, 0)]) as rig:
        for newtons in (None, 0.4, 0.8, None):
            effects = {"push": Push(force=vec(newtons, 0, 0), fade=0.2)} if newtons else {}
            rig.send("forces", Forces(effects=effects))
            rig.run(0.5)
        touch = run_out(rig)
    expected = np.interp(touch.time, [0.5, 0.7, 1, 1.2, 1.5, 1.7], [0, 0.4, 0.4, 0.8, 0.8, 0])
    assert touch.force[:, 0] == pytest.approx(expected, abs=0.005)


def test_an_effect_that_is_not_renewed_lapses():
    touch = feel_effects(STILL, {"push": Push(force=vec(0.5, 0, 0), lasts=0.5)})
    assert touch.force[[490, 610], 0] == pytest.approx([0.5, 0])


def test_a_torrent_of_effects_leaves_none_behind():
    with stylus_on([(0, 0, 0, 0), (3, 0, 0, 0)]) as rig:
        for batch in range(20):
            push = Push(force=vec(0.01, 0, 0), fade=1)
            rig.send("forces", Forces(effects={f"{batch} {n}": push for n in range(32)}))
            rig.run(0.02)
        assert run_out(rig).force[-1] == pytest.approx((0.32, 0, 0))
    with pytest.raises(BadMessage, match="33 effects"):
        feel_effects(STILL, dict.fromkeys(map(str, range(33)), push))


@pytest.mark.parametrize("fields", [{"stiffness": -1}, {"stiffness": np.nan}, {"fade": -1.0}])
def test_a_faulty_effect_is_refused_by_name(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        Spring(**{"anchor": vec(0, 0, 0), "stiffness": 1} | fields)


def test_the_example_effect_in_c(tmp_path, pipe):
    example = ROOT / "examples/detents"
    library = build_own(example / "detents.c", tmp_path)
    detents = Custom(function="detents", numbers=(0.01, 0.4), stiffness=250)
    touch = feel_effects([(0, 0, 0, 0), (1, 0.05, 0, 0)], {"it": detents}, libraries=[library])
    expected = -0.4 * np.sin(2 * np.pi * touch.position[400:, 0] / 0.01)
    assert touch.force[400:, 0] == pytest.approx(expected)
    with pytest.raises(BadMessage, match="sp_effect_detents"):
        feel_effects(STILL, {"it": detents})
    pipe.write((example / "detents.toml").read_text().replace("libdetents.so", library.name))
    assert pipe.run("--virtual-time", "--for", 0.1, "--headless").nodes["stylus"]["steps"] == 100


def test_a_library_of_another_system_is_refused_by_name(tmp_path):
    (library := tmp_path / "theirs.lib").write_bytes((b"\x7fELF" if IS_WINDOWS else b"MZ") * 99)
    cause = "not a 64-bit Windows DLL" if IS_WINDOWS else "invalid ELF header"
    with pytest.raises(BadFile, match=f"theirs.lib: cannot be loaded .*{cause}"):
        feel_effects(STILL, {}, libraries=[library])
