"""`project.headset` and `oculus.display`."""

import numpy as np
import pytest
from PIL import Image
from scipy.interpolate import CubicSpline
from scipy.ndimage import center_of_mass, label, map_coordinates
from scipy.signal import butter, filtfilt
from scipy.spatial.transform import Rotation, Slerp

from sensepipe import BadPipeline, Pose, Text, vec
from sensepipe.testing import Rig
from support.pictures import dot, draw, is_red, middle_of, pixel_in_eye

PANEL, PANEL_METRES, LENSES_APART = (1920, 1080), (0.12576, 0.07074), 0.0635
SDK_TABLE = [1.003, 1.02, 1.042, 1.066, 1.094, 1.126, 1.162, 1.203, 1.25, 1.31, 1.38]
BEHIND = 'mesh = "box", position = [0, 0, 9]'
PIPELINE = """
nodes.head = { type = "sim.head", position = [0, 0, 0] }
nodes.eyes = { type = "project.headset", in.pose = "head" }
nodes.panel = { type = "oculus.display", in.views = "eyes", in.scene = "things" }
[nodes.things]
type = "scene.objects"
"""


def views_of(pose=None, **settings):
    with Rig("project.headset", **settings) as rig:
        rig.send("pose", pose or Pose(position=vec(0, 0, 0)))
        rig.frame()
        return rig.sent("views")[-1]


def on_panel(objects, views=None, size=PANEL, **settings):
    return draw(objects, views or views_of(), size, "oculus.display", **settings)


def run_panel(pipe, objects, *settings):
    """Through the command, in which the display tells the projector what it shows."""
    pipe.write(PIPELINE + "\n".join(f"objects.{n} = {{ {it} }}" for n, it in enumerate(objects)))
    pipe.run("--virtual-time", "--for=0.02", "--snapshot=.", *(f"--set={s}" for s in settings))
    return np.asarray(Image.open(pipe.folder / "panel.png"), int)


def seen_at(pixel, channel):
    """The tangents of the direction in which a pixel is seen, by the SDK's description."""
    x, y = (np.divide(pixel, PANEL) - 0.5) * PANEL_METRES * (1, -1)
    t = np.array([x - np.sign(x) * LENSES_APART / 2, y]) / 0.036
    colour = (0.985 - 0.02 * t @ t, 1, 1.025 + 0.02 * t @ t)[channel]
    return t * CubicSpline(np.linspace(0, 1, 11), SDK_TABLE)(t @ t) * colour


def through_classic_lenses(picture):
    height, width, _ = picture.shape
    rows, columns = np.indices((height, width))
    uv = np.dstack([(columns + 0.5) / width, (rows + 0.5) / height])
    centre = np.dstack([np.where(uv[..., 0] < 0.5, 0.25, 0.75), np.full_like(rows, 0.5, float)])
    theta = (uv - centre) * (4.2, 2.35)
    r2 = (theta**2).sum(axis=2, keepdims=True)
    bent = theta * (1 + 0.22 * r2 + 0.24 * r2**2) * (0.1469278, 0.2350845)
    places = [centre + bent * (0.986 + 0.0124 * r2), centre + bent, centre + bent * 1.029]
    channels = [
        map_coordinates(picture[..., c] * 1.0, [v * height - 0.5, u * width - 0.5], order=1)
        for c, (u, v) in enumerate(np.moveaxis(places, -1, 1))
    ]
    margin = ((0.25, 0.5) - abs(places[2] - centre)).min(axis=2, keepdims=True)
    return np.dstack(channels) * np.clip(30 * margin, 0, 1)


@pytest.fixture(scope="module")
def garden():
    with Rig("scene.garden") as rig:
        return rig.sent("scene")[0].objects


@pytest.mark.parametrize("frustum", [[], ["eyes.left_fov_deg=[60, 50, 55, 62]"]], ids=str)
def test_each_colour_is_seen_through_the_lenses_where_it_is(pipe, frustum):
    angles = [(0, 0), (15, 0), (30, 0), (42, 0), (-42, 0), (0, 25), (0, -50), (-30, 35), (33, -20)]
    true = np.tan(np.radians(angles))
    balls = [
        f'mesh = "sphere", size = 2, position = [{90 * x}, {90 * y}, -90], color = "black"'
        for x, y in true
    ]
    settings = ["eyes.eye_distance=0", "panel.background=white", *frustum]
    picture, errors = run_panel(pipe, balls, *settings), []
    for channel in range(3):
        dark = picture[..., channel] < 160
        spots, count = label(dark)
        surround = {*spots[[0, -1]].flat, *spots[:, [0, 959, 960, -1]].flat}
        small = sorted(set(range(1, count + 1)) - surround)
        assert len(small) == 2 * len(true)
        for row, column in center_of_mass(dark, spots, small):
            seen = seen_at((column + 0.5, row + 0.5), channel)
            errors.append(
                np.degrees(np.linalg.norm(np.arctan(seen) - np.arctan(true), axis=1).min())
            )
    print(f"{max(errors):.3f} degrees off at most")
    assert max(errors) < 0.1  # a pixel is 0.1 degrees


def test_the_frustum_just_fills_the_panel(pipe):
    for half in np.hsplit(run_panel(pipe, [BEHIND], "panel.background=white"), 2):
        rows, columns = np.nonzero(half[..., 1])
        assert (np.ptp(columns) + 1, np.ptp(rows) + 1) == pytest.approx((960, 1080), abs=2)
        edges = [half[540, 0], half[540, -1], half[0, 480], half[-1, 480]]
        assert np.max(edges) < 40, "more is drawn than can be shown"


def test_the_classic_lens_follows_its_formulas(garden):
    views = views_of(Pose(position=vec(0, 1.6, 0)))
    plain, bent = (
        on_panel(garden, views, lens=x, background="skyblue") for x in (False, "classic")
    )
    errors = abs(bent - through_classic_lenses(plain))
    print(f"mean error {errors.mean():.3f}/255")
    assert errors.mean() < 0.5
    assert np.percentile(errors, 99.9) < 3  # which a slip in the colours' formulas would pass


@pytest.mark.parametrize("lens", ["true", "classic"])
def test_a_sphere_straight_ahead_is_round_and_of_its_true_size(pipe, lens):
    ball = 'mesh = "sphere", size = 2, position = [0, 0, -10], color = "lime"'
    for half in np.hsplit(run_panel(pipe, [ball], f"panel.lens={lens}")[..., 1] > 20, 2):
        rows, columns = np.nonzero(half)
        pixels = 2 * 0.1 * 0.036 * 1920 / 0.12576  # by the lens's 36 mm, and the panel's width
        assert np.ptp(columns) + 1 == pytest.approx(np.ptp(rows) + 1, abs=1)
        assert np.ptp(columns) + 1 == pytest.approx(pixels, abs=3)


@pytest.mark.parametrize("seed", range(6))
def test_a_point_lands_on_its_pixel_in_each_eye(seed):
    rng = np.random.default_rng(seed)
    turn, head, edges = Rotation.random(rng=rng), rng.uniform(-3, 3, 3), rng.uniform(30, 60, (2, 4))
    point = head + turn.apply(rng.uniform((-0.1, -0.1, -0.6), (0.1, 0.1, -0.4)))
    fov = {"left_fov_deg": edges[0].tolist(), "right_fov_deg": edges[1].tolist()}
    views = views_of(Pose(position=head, orientation=turn.as_quat()), eye_distance=0.07, **fov)
    picture = on_panel({"dot": dot(point)}, views, (800, 400), lens=False)
    for half, side, angles in zip(np.hsplit(picture, 2), (-1, 1), edges, strict=True):
        eye, tangents = head + turn.apply([side * 0.035, 0, 0]), np.tan(np.radians(angles))
        expected = pixel_in_eye(point, eye, turn, tangents * (-1, 1, -1, 1), (400, 400))
        assert middle_of(is_red(half)) == pytest.approx(expected, abs=0.6)


def test_the_right_eye_mirrors_the_left_unless_it_is_given():
    mirrored = views_of(left_fov_deg=[50, 40, 55, 45])
    assert mirrored == views_of(left_fov_deg=[50, 40, 55, 45], right_fov_deg=[40, 50, 55, 45])


def test_colours_are_coded_as_srgb_once():
    assert on_panel({}, size=(192, 108), background="#408020")[54, 48].tolist() == [64, 128, 32]


@pytest.mark.parametrize(
    ("settings", "quarters"),
    [
        ({"size": (216, 384)}, 1),
        ({"turn_deg": 90}, 1),
        ({"turn_deg": 180}, 2),
        ({"turn_deg": 270}, 3),
    ],
)
def test_the_picture_is_turned_for_the_panel(settings, quarters):
    objects = {"dot": dot((0.5, 0.3, -1)), "other": dot((0, -0.1, -0.2), "blue")}
    upright = on_panel(objects, size=(384, 216), background="grey")
    turned = on_panel(objects, **{"size": (384, 216), **settings}, background="grey")
    assert abs(turned - np.rot90(upright, quarters)).max() <= 2


def test_an_overlay_floats_within_the_lenses_at_one_depth():
    sign = Text(text="O", position=vec(1, 1, 0), color="red", size=0.1, overlay=True)
    picture = on_panel({"sign": sign}, views_of(left_fov_deg=[45, 45, 54, 54]), lens=False)
    left, right = map(middle_of, np.hsplit(is_red(picture), 2))
    distance = 0.0635 / ((left[0] - right[0]) / 480)
    assert distance == pytest.approx(0.7, abs=0.03)
    assert left[1] == pytest.approx(right[1], abs=0.5)
    assert left[0] > 480 > 300 < left[1] < 540


def test_the_view_is_held_while_tracking_is_lost():
    with Rig("project.headset") as rig:
        rig.send("pose", Pose(position=vec(1, 2, 3), orientation=vec(0, 0.6, 0, 0.8)))
        rig.frame()
        for lost in [Pose(position=vec(0, 0, 0), tracked=False), Pose(position=vec(np.nan, 0, 0))]:
            rig.send("pose", lost)
            rig.frame()
        first, *later = rig.sent("views")
    assert [views.views for views in later] == [first.views] * 2


def test_position_is_predicted():
    with Rig("project.headset", eye_distance=0) as rig:
        rig.send("pose", Pose(position=vec(1, 2, 3), velocity=vec(1, 0, -2)))
        rig.frame(ahead=0.02)
        view = rig.sent("views")[0].views[0].view
    assert np.linalg.inv(view)[:3, 3] == pytest.approx([1.02, 2, 2.96])


def test_prediction_on_real_heads(data):
    clips = sorted(data.glob("skeletons/mocap/*.csv"))
    assert clips
    for clip in clips:
        turns = np.loadtxt(clip, delimiter=",", skiprows=1)[:, -4:]
        turns[1:] *= np.cumprod(np.sign((turns[1:] * turns[:-1]).sum(axis=1)))[:, None]
        heads = Rotation.from_quat(filtfilt(*butter(2, 6, fs=120), turns, axis=0))
        times, at = np.arange(len(turns)) / 120, np.arange(1, len(turns) - 4, 2)
        spins = (heads[at + 1] * heads[at - 1].inv()).as_rotvec() * 60
        with Rig("project.headset") as rig:
            for turn, spin in zip(heads[at].as_quat(), spins, strict=True):
                rig.send(
                    "pose", Pose(position=vec(0, 0, 0), orientation=turn, angular_velocity=spin)
                )
                rig.frame(ahead=0.02)
            drawn = Rotation.from_matrix([v.views[0].view[:3, :3].T for v in rig.sent("views")])
        truth = Slerp(times, heads)(times[at] + 0.02).inv()
        left = (drawn * truth).magnitude().mean() / (heads[at] * truth).magnitude().mean()
        print(f"{clip.stem}: {left:.2f} of the error is left")
        assert left < 0.25


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"eye_distance": 63.5}, "looks like millimetres. Try 0.0635"),
        ({"eye_distance": 6.35}, "0 to 0.5 metres"),
        ({"left_fov_deg": [-50, 50, -50, 50]}, "from straight ahead"),
    ],
)
def test_settings_in_the_wrong_terms_are_refused(settings, words):
    with pytest.raises(BadPipeline, match=words):
        Rig("project.headset", **settings)
