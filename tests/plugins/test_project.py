import numpy as np
import pytest

from sensepipe import Model, Pose, vec
from sensepipe.geometry import rotation
from sensepipe.testing import Rig
from support.command import TABLE
from support.pictures import (
    draw,
    is_red,
    middle_of,
    pixel_where_line_meets_screen,
    views_of_camera,
    views_of_screen,
)

WALL = {"lower_left": [-1, -1, 0], "lower_right": [1, -1, 0], "upper_left": [-1, 1, 0]}


def eye_of(views):
    return np.linalg.inv(views.views[0].view)[:3, 3]


@pytest.mark.parametrize("seed", range(25))
def test_a_point_is_drawn_where_the_line_from_the_eye_meets_the_screen(seed):
    rng = np.random.default_rng(seed)
    right, up = np.linalg.qr(rng.normal(size=(3, 3)))[0][:2]
    normal, origin = np.cross(right, up), rng.uniform(-2, 2, 3)
    width = rng.uniform(0.2, 3)
    across = right * width
    upward = (up + right * rng.uniform(-0.03, 0.03)) * width * rng.uniform(0.5, 1.5)  # by tape
    corners = [origin, origin + across, origin + upward]
    eye = (
        origin + rng.uniform(-0.5, 1.5, 2) @ [across, upward] + normal * width * rng.uniform(0.5, 2)
    )
    on_screen = origin + rng.uniform(0.1, 0.9, 2) @ [across, upward]
    depth = rng.uniform(0.3, 3)  # below 1 is between the eye and the screen
    point, size = eye + depth * (on_screen - eye), tuple(rng.integers(300, 700, 2).tolist())
    dot = Model(mesh="sphere", size=0.015 * width * depth, position=point, color="red")
    picture = draw({"dot": dot}, views_of_screen(corners, eye), size)
    expected = pixel_where_line_meets_screen(corners, eye, point, size)
    assert np.linalg.norm(middle_of(picture.any(axis=2)) - expected) < 1


def test_the_eye_is_predicted_to_the_frame_and_the_views_keep_its_time():
    with Rig("project.screen", **WALL) as rig:
        rig.run(1)
        rig.send("eye", Pose(time=0.98, position=vec(0, 0, 1), velocity=vec(1, 0, 0)))
        rig.frame(ahead=0.03)
        (views,) = rig.sent("views")
    assert eye_of(views) == pytest.approx([0.05, 0, 1]) and views.time == 0.98


@pytest.mark.parametrize(
    "pose",
    [
        None,
        Pose(position=vec(0, 0, 0)),
        Pose(position=vec(-1, -1, 0)),
        Pose(position=vec(0, 0, -3)),
        Pose(position=vec(np.nan, 0, 1)),
        Pose(position=vec(0, 0, np.inf)),
        Pose(position=vec(1e300, 0, 1)),
        Pose(position=vec(0, 0, 1), velocity=vec(np.nan, 0, 0)),
        Pose(position=vec(0, 0, 1), angular_velocity=vec(1e308, 1e308, 1e308)),
        Pose(position=vec(0, 0, 1), orientation=vec(0, 0, 0, 0)),
    ],
)
@pytest.mark.parametrize("node, port, settings", [("screen", "eye", WALL), ("camera", "pose", {})])
def test_no_pose_gives_an_unusable_matrix(pose, node, port, settings):
    with Rig(f"project.{node}", **settings) as rig:
        if pose:
            rig.send(port, pose)
        rig.frame(ahead=0.05)
        (view,) = rig.sent("views")[0].views
    assert np.isfinite(np.linalg.inv(view.projection @ view.view)).all()


def test_an_eye_behind_the_screen_is_told_once():
    with Rig("project.screen", **WALL) as rig:
        for z, said in [(1, 0), (-1, 1), (-2, 1), (1, 1), (-1, 1)]:
            rig.send("eye", Pose(position=vec(0.25, 0, z)))
            rig.frame()
            assert len(rig.said) == said
    assert "faces away from the eye, at [0.25, 0, -1]" in rig.said[0]


@pytest.mark.parametrize(
    ("eyes", "has_words"),
    [
        ([(-1, True)], True),
        ([(-1, False)], True),
        ([(1, False), (-1, True)], True),
        ([(-1, True), (1, True)], False),
        ([(1, True), (-1, True)], False),
        ([(1, True), (-1, False)], False),
    ],
)
def test_the_window_has_words_until_the_eye_has_been_in_front(eyes, has_words):
    with Rig("project.screen", **WALL) as rig:
        for z, tracked in eyes:
            rig.send("eye", Pose(position=vec(0, 0, z), tracked=tracked))
            rig.frame()
        views = rig.sent("views")[-1]
    assert draw({}, views).any() == has_words


def test_a_screen_that_is_walked_around_says_nothing():
    with Rig("project.screen", **WALL, walk_around=True) as rig:
        rig.send("eye", Pose(position=vec(0, 0, -1)))
        rig.frame()
        assert rig.sent("views")[0].views[0].notice is None
    assert rig.said == []


def moved(node, *corners):
    return [f"--set={node}.{key}={corner}" for key, corner in zip(WALL, corners, strict=True)]


def test_a_calibration_opens_though_its_screen_faces_away_from_a_stale_rest(pipe):
    corners = ([-0.3, 0.2, 0], [0.3, 0.2, 0], [-0.3, -0.2, 0])
    pipe("check", "realsense-window.toml", *moved("screen", *corners))


def test_the_run_tells_of_swapped_corners(pipe):
    pipe.write(TABLE)
    corners = ([0.5, -0.3, 1], [-0.5, -0.3, 1], [0.5, -0.3, 0])
    flags = [*moved("table", *corners), "--set=window.size=[32, 32]"]
    said = pipe.run("--virtual-time", "--for=0.5", *flags).stderr
    assert "table: the screen faces away from the eye" in said


def test_a_nan_pose_keeps_the_last_eye():
    with Rig("project.screen", **WALL) as rig:
        for x in (0.3, np.nan):
            rig.send("eye", Pose(position=vec(x, 0, 1)))
            rig.frame()
        assert eye_of(rig.sent("views")[-1]) == pytest.approx([0.3, 0, 1])


def test_the_camera_is_a_pinhole_with_the_windows_aspect():
    views = views_of_camera((400, 200), position=[0, 0, 2], fov_deg=90)
    dot = Model(mesh="sphere", size=0.1, position=vec(1, 0.5, 0), color="red")
    assert middle_of(is_red(draw({"dot": dot}, views, (400, 200)))) == pytest.approx(
        [250, 75], abs=1
    )


def test_a_pose_aims_the_camera():
    with Rig("project.camera") as rig:
        rig.send("pose", Pose(position=vec(1, 0, 0), orientation=rotation(vec(0, np.pi / 2, 0))))
        rig.frame()
        (view,) = rig.sent("views")[0].views
    assert view.view @ [-2, 0, 0, 1] == pytest.approx([0, 0, -3, 1])
