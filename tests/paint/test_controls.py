"""Navigation, the twist, the cube, undo, and what the screen tells."""

import numpy as np
import pytest

from sensepipe.geometry import rotation_matrix
from support.painter import ABOVE, CRIMSON, CUBE, WHITE, painter_of, write_canvas
from support.soak import in_soak


def painted(painter):
    return int((painter.model.colors != WHITE).any(axis=1).sum())


@pytest.mark.parametrize(("degrees", "seconds"), [(45, 0.25), (-60, 0.4), (120, 0.6)])
def test_each_twist_gives_the_next_tool(painter, degrees, seconds):
    painter.script.go(angles=np.radians([40, 80, 170]))
    for _ in range(3):
        painter.play(painter.script.twist(degrees, seconds))
    assert painter.tools_shown == ["Brush", "Fader", "Spray", "Brush"]


def test_a_twist_by_an_unsteady_hand_counts(painter):
    script = painter.script.wait(0.6).go((0.008, 0.005, ABOVE), 0.2, np.radians([12, -8, 55]))
    script.go((0.002, -0.004, ABOVE), 0.25, np.radians([-3, 2, 6])).wait(0.1)
    assert painter.play(script).tools_shown == ["Brush", "Fader"]


def test_other_turns_are_not_twists(painter):
    script = painter.script.twist(20).twist(70, seconds=2).wait(1)
    script.go(angles=(0, 0, 1.2)).wait(1).go(angles=(0, 0, 0)).wait(1)
    script.go(angles=(1, 0, 0)).go(angles=(0, 0, 0)).wait(1)
    script.go(angles=(0, 1, 0)).go(angles=(0, 0, 0)).wait(1)
    assert painter.play(script).tools_shown == ["Brush"]


@pytest.mark.parametrize("moving", [False, *in_soak(True)])
def test_a_minute_of_navigation_never_changes_the_tool(painter, moving):
    """A hand reaches for one pose after another, each in 0.4 to 1.5 s, and trembles."""
    rng, script = np.random.default_rng(1), painter.script.go((0, 0, 0.005))
    if moving:
        script.click(button=2)
    pose = np.zeros(6)
    while script.time < 60:
        goal = rng.uniform(-1, 1, 6) * (0.03, 0.03, 0.03, 0.8, 0.8, 1.0)
        for share in np.linspace(0, 1, rng.integers(8, 30))[1:]:
            now = pose + (goal - pose) * share**3 * (10 - 15 * share + 6 * share**2)
            script.go(now[:3], 0.05, now[3:] + rng.normal(0, 0.01, 3))
        pose = goal
    if moving:
        script.click(button=2)
    assert painter.play(script.go((0, 0, ABOVE))).tools_shown == ["Brush"]
    assert (len({tuple(model.position) for model in painter.models}) > 1000) == moving


def test_nothing_moves_until_the_stylus_has_been_to_the_middle(painter):
    start = painter.model.position
    painter.play(painter.script.press("move").wait(0.5))
    assert "middle" in painter.prompts[-1]
    painter.play(painter.script.go((0.012, 0, 0)).go((0.004, 0, 0), angles=(0.05, 0, 0)).wait(0.5))
    assert painter.model.position == pytest.approx(start, abs=5e-4)
    assert not painter.model.solid
    assert painter.play(painter.script.click()).model.solid
    assert not painted(painter)


@pytest.mark.parametrize("axis", range(3))
def test_an_offset_speeds_the_model_along_it(painter, axis):
    painter.play(painter.script.go((0, 0, 0)).click(button=2).go(np.eye(3)[axis] * 0.02, 0.02))
    places = [painter.play(painter.script.wait(0.15)).model.position for _ in range(3)]
    first, second = np.diff(places, axis=0)
    assert second[axis] > first[axis] > 0.001
    assert np.delete(second, axis) == pytest.approx(0)


def test_the_gimbals_turn_the_model_with_gains_of_2_3_and_a_fifth_of_3(tmp_path, canvas):
    turns = []
    for angles in np.radians([(0, 20, 0), (20, 0, 0), (0, 0, 20)]):
        with painter_of(canvas, tmp_path / "a.ply") as painter:
            script = painter.script.go((0, 0, 0)).click(button=2).go(None, 0.02, angles)
            matrix = rotation_matrix(painter.play(script.wait(0.5)).model.orientation)
            turns.append(np.arcsin((matrix - matrix.T)[[2, 0, 1], [1, 2, 0]] / 2))
    assert np.divide(turns, turns[0][0] / 2) == pytest.approx(np.diag([2, 3, 0.6]), abs=0.03)


def test_the_cube_fades_the_pull_and_the_motion_and_gives_its_colour(painter):
    painter.play(painter.script.go((0, 0, 0)).click(button=2).wait(0.1))
    assert painter.forces[-1].keys() == {"weight", "pull"}
    painter.play(painter.script.go(CUBE + np.array([0.014, 0, -0.014])).wait(0.5))
    rested = painter.model.position
    painter.play(painter.script.click().wait(0.2))
    assert painter.forces[-1].keys() == {"weight"}
    assert np.array_equal(painter.model.position, rested)
    painter.play(painter.script.go((0.02, 0, 0)).wait(0.2))
    assert painter.forces[-1].keys() == {"weight", "pull"}
    assert painter.things["swatch"].color == pytest.approx((1, 0.5, 0), abs=0.01)


def test_a_line_joins_the_brush_to_the_nearest_vertex_when_it_is_close(painter):
    assert "line" not in painter.things
    painter.play(painter.script.go((0.0102, 0.0049, 0.005)))
    ends = [(0.0102, 0.0049, 0.005), (0.01, 0.005, -0.003)]
    assert painter.things["line"].ends[0] == pytest.approx(np.array(ends), abs=1e-6)
    assert painted(painter.play(painter.script.click())) == 1
    assert tuple(painter.model.colors[35 * 61 + 40]) == CRIMSON


def test_spray_that_misses_slows_falls_and_dies(painter):
    script = painter.script.go((0, 0, ABOVE), angles=(np.pi / 2, 0, 0)).twist().twist().click(0.03)
    means = [painter.play(script.wait(0.25)).things["drops"].positions.mean(0) for _ in range(4)]
    steps = np.diff(means, axis=0)
    assert (np.diff(abs(steps[:, 0])) < 0).all()
    assert (steps[:, 1] < -0.003).all()
    assert "drops" not in painter.play(script.wait(0.45)).things
    assert not painted(painter)


def test_undo_takes_back_one_stroke_at_a_time(painter):
    counts = []
    for y in (0, 0.01, 0.02):
        counts.append(painted(painter.play(painter.script.stroke((0, y), (0.01, y)))))
    for _ in range(4):
        painter.type("z")
        counts.append(painted(painter))
    assert counts == [11, 22, 33, 22, 11, 0, 0]


def test_a_stroke_on_a_large_mesh_does_not_send_the_mesh(tmp_path):
    large = write_canvas(tmp_path / "large.ply", 549)
    with painter_of(large, tmp_path / "a.ply") as painter:
        idle = len(painter.play(painter.script.wait(0.1)).models)
        painter.play(painter.script.stroke((0, 0), (0.01, 0), seconds=0.1))
        assert painted(painter) > 20
    assert idle == 1
    for model in painter.models:
        assert model.mesh == str(large)
        assert model.colors.nbytes < large.stat().st_size / 10
