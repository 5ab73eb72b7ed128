"""Thin shells are open at their mouths, and scans are closed at their holes."""

import numpy as np
import pytest
import trimesh

from sensepipe import Model, Scene, vec
from sensepipe.assets import load_surface
from sensepipe.geometry import unit
from support.touch import as_model, at_speed, feel, run_out, stylus_on

BODY = [(0, -0.03), (0.025, -0.03), (0.025, 0.02)]
BOWL = [(0.025 * np.sin(a), -0.025 * np.cos(a)) for a in np.linspace(0, 2.8, 24)]
PROFILES = {
    "jar": [*BODY, (0.013, 0.027), (0.013, 0.032)],
    "bottle": [*BODY, (0.003, 0.022), (0.003, 0.04)],
    "can": [*BODY, (0.004, 0.02)],
    "bowl": BOWL,
    "cup": BODY,
    "tube": [(0.005, -0.04), *BODY[1:], (0.005, 0.03)],
}


def lathed(profile, sides=24):
    """About the y axis, with the seam and the poles left unwelded, as a script would make it."""
    radius, height = np.transpose(profile)[:, :, None]
    around = np.linspace(0, 2 * np.pi, sides + 1)
    rings = np.broadcast_arrays(radius * np.cos(around), height, radius * np.sin(around))
    index = np.arange(rings[0].size).reshape(rings[0].shape)
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    return np.dstack(rings).reshape(-1, 3), np.dstack([a, b, c, a, c, d]).reshape(-1, 3)


@pytest.mark.parametrize(("sides", "flip"), [(24, 1), (24, -1), (4, 1)])
@pytest.mark.parametrize("name", PROFILES)
def test_it_goes_in_feels_the_wall_from_within_and_comes_out(name, sides, flip):
    vertices, triangles = lathed(PROFILES[name], sides)
    points = [(0, 0.05, 0), (0, 0, 0), (0.03, 0, 0), (0.03, 0.012, 0), (0, 0, 0), (0, 0.05, 0)]
    model = as_model(vertices, triangles[:, ::flip])

    def jostle(time):
        rig.send("scene", Scene(objects={"it": model.replace(position=vec(0, time * 1e-3, 0))}))

    with stylus_on(at_speed(points, 0.5), {"it": model}) as rig:
        touch = run_out(rig, jostle)
    assert not touch.touching[:100].any()
    assert 0.023 < touch.proxy[:, 0].max() <= 0.025
    assert not touch.touching[-90:].any()


def test_a_ragged_bowl_is_open():
    ball = trimesh.creation.icosphere(3, 0.03)
    bowl = as_model(ball.vertices, ball.faces[ball.triangles_center[:, 1] < 0.028])
    touch = feel(at_speed([(0, 0.04, 0), (0, -0.035, 0)], 0.5), {"it": bowl})
    assert touch.proxy[-1, 1] == pytest.approx(-0.03, abs=5e-4)


def test_a_flaw_in_a_jar_is_closed():
    vertices, triangles = lathed([*BODY[:2], (0.025, -0.002), (0.025, 0.002), *PROFILES["jar"][2:]])
    middles = vertices[triangles].mean(axis=1)
    flaw = np.linalg.norm(middles - (0.025, 0, 0.002), axis=1).argmin()
    rows = at_speed([(0, 0.05, 0), (0, 0, 0), 1.2 * middles[flaw]], 0.5)
    touch = feel(rows, {"it": as_model(vertices, np.delete(triangles, flaw, axis=0))})
    assert 0.024 < touch.proxy[-1, 0] <= 0.025


def test_a_tip_that_starts_in_a_ball_with_a_pinhole_walks_out():
    profile = [(0.025 * np.sin(a), -0.025 * np.cos(a)) for a in np.linspace(0, 3.08, 24)]
    rows = at_speed([(0, 0, 0), (0.04, 0, 0)], 0.5)
    assert not feel(rows, {"it": as_model(*lathed(profile))}).touching.any()


def test_the_holes_under_the_bunny_do_not_let_it_in(data):
    file = data / "meshes/stanford/stanford-bunny.obj"
    bunny = trimesh.Trimesh(*load_surface(str(file)).joined())
    open_edges = bunny.edges_sorted[trimesh.grouping.group_rows(bunny.edges_sorted, 1)]
    holes = trimesh.graph.connected_components(open_edges)
    assert len(holes) >= 4
    for hole in holes:
        middle = bunny.vertices[hole].mean(axis=0)
        outward = unit(bunny.vertex_normals[hole].mean(axis=0))
        rows = at_speed(middle + np.outer([0.005, -0.015, 0.005], outward), 0.5)
        touch = feel(rows, {"it": Model(mesh=file)})
        assert ((touch.proxy - middle) @ outward).min() > -0.006
        assert not touch.touching[-1]
