"""`webcam-window.toml`, and the nodes that fit it to a monitor."""

import numpy as np
import pytest
from PIL import Image

from sensepipe import Instances, Lines, Model, Scene, Text, Tone, vec
from sensepipe.testing import Rig
from support.pictures import views_of_camera

HD = (1920, 1080)


def sides(views):
    corners = views.views[0].screen
    return np.linalg.norm(corners[1:] - corners[0], axis=1)


def on_monitor(pixels, millimetres, **settings):
    with Rig("project.monitor", **settings) as rig:
        for _ in range(2):
            rig.frame(
                size=(960, 540), position=(960, 0), monitor_size=pixels, monitor_mm=millimetres
            )
        return rig.sent("whole")[-1], rig.sent("views")[-1], rig.said


@pytest.mark.wine
def test_a_window_shows_its_own_part_of_the_monitor_at_the_size_reported():
    whole, shown, said = on_monitor(HD, (294, 165), top=[0, -0.01, 0])
    assert sides(whole) == pytest.approx([0.294, 0.165], abs=0.001)
    top_right_quarter = [[0, -0.0925, 0], [0.147, -0.0925, 0], [0, -0.01, 0]]
    assert shown.views[0].screen == pytest.approx(np.array(top_right_quarter), abs=0.001)
    assert said == ["the monitor reports 13.3 inches. If it is wrong, set diagonal_inches."]
    assert sides(on_monitor(HD[::-1], (527, 296))[0]) == pytest.approx([0.296, 0.527], abs=0.001)


@pytest.mark.parametrize(
    "claimed", [(0, 0), (508, 285), (16, 9), (160, 90), (1600, 900), (300, 300)]
)
def test_a_size_that_is_absent_or_absurd_is_told_and_can_be_given(claimed):
    whole, _, (notice,) = on_monitor(HD, claimed)
    assert "taken to be 15.6 inches" in notice
    assert sides(whole) == pytest.approx([0.345, 0.194], abs=0.001)
    whole, _, said = on_monitor(HD, claimed, diagonal_inches=24)
    assert sides(whole) == pytest.approx([0.531, 0.299], abs=0.001)
    assert not said


def test_the_room_and_its_content_fit_whatever_screen_there_is():
    ball = Model(mesh="sphere", size=0.5, position=vec(0.5, -0.25, -1))
    with Rig("scene.screen_room", depth=2) as rig:
        rig.send("content", Scene(objects={"ball": ball}))
        for width, height in [(0.294, 0.165), (0.597, 0.336)]:
            rig.send("views", on_monitor(HD, (1000 * width, 1000 * height))[0])
            rig.frame()
            rig.frame()
            (scene,) = rig.sent("scene")
            grid, model = scene.objects.values()
            ends = grid.ends.reshape(-1, 3)
            assert ends.min(axis=0) == pytest.approx([-width / 2, -height, -2 * height], abs=0.001)
            assert ends.max(axis=0) == pytest.approx([width / 2, 0, 0], abs=0.001)
            assert model.position == pytest.approx(
                [width / 2, -0.75 * height, -2 * height], abs=0.001
            )
            assert model.size == pytest.approx(height / 2, abs=0.001)


def test_every_kind_of_content_is_scaled_by_the_height_of_the_screen():
    content = {
        "copies": Instances(mesh="box", size=0.1, positions=[(1, 0, 0)]),
        "line": Lines(ends=[[(0, 0, 0), (0, 1, 0)]]),
        "words": Text(text="a", size=0.1, width=0.5),
        "tone": Tone(frequency=440),
    }
    with Rig("scene.screen_room") as rig:
        rig.send("content", Scene(objects=content))
        rig.send("views", on_monitor(HD, (480, 270))[0])
        rig.frame()
        _, copies, line, words, tone = rig.sent("scene")[0].objects.values()
    lengths = copies.size, copies.positions[0, 0], line.ends[0, 1, 1], words.size, words.width
    assert lengths == pytest.approx(0.27 * vec(0.1, 1, 1, 0.1, 0.5), rel=0.001)
    assert words.facing == "viewer" and not tone.is_spatial()


@pytest.mark.parametrize("node, settings", [("screen_room", {}), ("showcase", {"mesh": "box"})])
def test_views_with_no_screen_are_pointed_out_once(node, settings):
    with Rig(f"scene.{node}", **settings) as rig:
        rig.send("views", views_of_camera((8, 8)))
        rig.frame()
        rig.frame()
    assert ["project.screen" in text for text in rig.said] == [True]


def test_with_no_webcam_it_draws_the_room_to_the_edges_for_a_simulated_viewer(pipe):
    small = ["--set=window.size=[320,180]", "--set=window.background=black"]
    result = pipe.run(
        "--virtual-time", "--for=0.2", "--snapshot=.", *small, file="webcam-window.toml"
    )
    assert result.nodes["camera"]["type"] == "sim.camera"
    picture = np.asarray(Image.open(pipe.folder / "window.png").convert("RGB")).astype(int)
    assert all(edge.any() for edge in (picture[:2], picture[-2:], picture[:, :2], picture[:, -2:]))
    assert (picture[..., 0] > picture[..., 2] + 30).mean() > 0.02  # the warm-coloured models
