"""3D screens."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from sensepipe import Text, vec
from support.pictures import (
    dot,
    draw,
    is_red,
    middle_of,
    pixel_where_line_meets_screen,
    views_of_camera,
    views_of_screen,
)

CORNERS = [[-0.2, -0.15, 0], [0.2, -0.15, 0], [-0.2, 0.15, 0]]
EYE, POINT, SIZE = vec(0.05, 0.1, 0.6), vec(0.03, 0.04, 0.2), (400, 300)


def pixel(eye, size):
    return pixel_where_line_meets_screen(CORNERS, eye, POINT, size)


@pytest.mark.parametrize(
    ("stereo", "split", "size"),
    [("side_by_side", np.hsplit, (200, 300)), ("top_bottom", np.vsplit, (400, 150))],
)
@pytest.mark.parametrize("roll", [0, 0.5])
def test_each_half_is_what_its_eye_sees(stereo, split, size, roll):
    turn = Rotation.from_rotvec([0, 0, roll])
    views = views_of_screen(CORNERS, EYE, stereo=True, orientation=turn.as_quat())
    halves = split(is_red(draw({"dot": dot(POINT)}, views, SIZE, stereo=stereo)), 2)
    for half, side in zip(halves, (-1, 1), strict=True):
        expected = pixel(EYE + turn.apply([side * 0.0315, 0, 0]), size)
        assert middle_of(half) == pytest.approx(expected, abs=0.6)


@pytest.mark.parametrize("color", ["white", "red"])
def test_in_an_anaglyph_the_left_eye_has_the_red_and_the_right_the_rest(color):
    views = views_of_screen(CORNERS, EYE, stereo=True)
    picture = draw({"dot": dot(POINT, color)}, views, SIZE, stereo="anaglyph") > 100
    for channel, side in [(0, -1), (1, 1)]:
        expected = pixel(EYE + vec(side * 0.0315, 0, 0), SIZE)
        assert middle_of(picture[..., channel]) == pytest.approx(expected, abs=0.6)


def test_an_anaglyph_keeps_greys():
    views = views_of_screen(CORNERS, EYE, stereo=True)
    assert abs(draw({}, views, stereo="anaglyph", background="#808080") - 128).max() <= 1


def test_a_camera_puts_what_it_looks_at_on_the_screen():
    views = views_of_camera(SIZE, stereo=True, position=[1, 1, 3], look_at=[0, 1, 0])
    objects = {"at": dot((0, 1, 0)), "nearer": dot((0.5, 1.2, 1.5), "lime")}
    left, right = np.hsplit(draw(objects, views, SIZE, stereo="side_by_side"), 2)
    assert middle_of(is_red(left)) == pytest.approx(middle_of(is_red(right)), abs=1.1)
    assert middle_of(left[..., 1])[0] > middle_of(right[..., 1])[0] + 3


def test_a_view_for_neither_eye_is_shown_to_both():
    picture = draw({"dot": dot(POINT)}, views_of_screen(CORNERS, EYE), SIZE, stereo="top_bottom")
    for half in np.vsplit(is_red(picture), 2):
        assert middle_of(half) == pytest.approx(pixel(EYE, (400, 150)), abs=0.6)


def test_an_overlay_has_its_shape_once_the_screen_has_stretched_it():
    sign = {"sign": Text(text="HHHH", color="red", size=0.2, overlay=True)}
    flat = is_red(draw(sign, views_of_screen(CORNERS, EYE), SIZE))
    both = is_red(draw(sign, views_of_screen(CORNERS, EYE, True), SIZE, stereo="side_by_side"))
    for half in np.hsplit(both, 2):
        assert 2 * np.ptp(np.nonzero(half)[1]) == pytest.approx(np.ptp(np.nonzero(flat)[1]), abs=4)


def test_one_setting_makes_the_table_stereo(pipe):
    flags = ["--virtual-time", "--for=0.1", "--snapshot=.", "--set=window.stereo=side_by_side"]
    pipe.run(*flags, file="kinect-table.toml")
    left, right = np.hsplit(is_red(Image.open(pipe.folder / "window.png")), 2)
    assert middle_of(left)[0] > middle_of(right)[0] + 3  # the rabbit stands out of the table
