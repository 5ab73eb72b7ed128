"""How text is wrapped, aligned and turned, and how it looks."""

import gc
from itertools import groupby

import moderngl
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensepipe import Group, Model, Picture, Pose, Scene, Text, Views, vec
from sensepipe.testing import Rig
from sensepipe_plugins.render import Eye, eye_views
from support.canvas import Canvas, bounds, font_file, inked
from support.pictures import is_red, middle_of, pixel_in_eye, views_of_screen

WIDTH, HEIGHT = 320, 200
SENTENCE = "Please stand on the yellow mark, and keep looking at the rabbit until it has gone. "
RED = np.full((1, 4, 3), (255, 0, 0), np.uint8)
TANGENTS = (-0.8, 0.8, -1, 1)


@pytest.fixture(scope="module")
def canvas():
    with Canvas((WIDTH, HEIGHT)) as canvas:
        yield canvas


def overlay(canvas, text, **fields):
    return canvas.draw(Text(text=text, overlay=True, **{"size": 0.1, **fields}))[..., 0]


def lines_in(picture):
    return sum(has_ink for has_ink, _ in groupby(picture.any(axis=1)))


def headset(head, cant=0):
    def eye(side):
        turn = Rotation.from_quat(head.orientation) * Rotation.from_euler("y", -side * cant)
        place = head.to_room(vec(side * 0.03, 0, 0))
        return Eye(Pose(position=place, orientation=turn.as_quat()), TANGENTS)

    eyes = eye(-1), eye(1)
    return Views(views=eye_views(head, *eyes, 0.05, 10)), eyes


@pytest.mark.parametrize("position", [(0, 0), (0.95, 0.95), (-0.7, -0.99)])
@pytest.mark.parametrize("align", ["left", "center", "right"])
def test_an_overlay_sentence_is_whole_wherever_it_is_put(canvas, position, align):
    words = sum(overlay(canvas, word).sum() for word in SENTENCE.split())
    picture = overlay(canvas, SENTENCE, position=vec(*position, 0), align=align)
    assert picture.sum() == pytest.approx(words, rel=0.005)


@pytest.mark.parametrize("text", [SENTENCE * 12, "W" * 300, "Congratulations", "漢字かな" * 60])
def test_an_overlay_that_is_too_large_is_made_to_fit(canvas, text):
    left, top, right, bottom = bounds(overlay(canvas, text, size=0.3))
    assert 0 < left < right < WIDTH and 0 < top < bottom < HEIGHT and right - left > 0.7 * WIDTH


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("one two three", "one two\nthree"),
        ("one two\xa0three", "one\ntwo three"),
        ("well-meaning", "well-\nmeaning"),
        ("Donau\xaddampfer", "Donau-\ndampfer"),
        ("mmmmmmm", "mmmmm\nmm"),
        ("MMMMMe\u0301MM", "MMMMMe\u0301\nMM"),
        ("一二三四五。六七", "一二三四\n五。六七"),  # no line begins with a full stop
        ("ภาษาไทยประเทศ", "ภาษาไทย\nประเทศ"),
        ("שלום עולם שלום", "שלום עולם\nשלום"),  # noqa: RUF001
    ],
)
def test_lines_break_where_unicode_allows(canvas, text, lines):
    font = font_file({"一": "wqy-microhei.ttc", "ภ": "Loma.otf"}.get(text[0], "DejaVuSans.ttf"))
    wrapped = overlay(canvas, text, width=0.41, font=font)
    assert lines_in(wrapped) >= 2 and abs(wrapped - overlay(canvas, lines, font=font)).max() <= 1


def test_a_long_text_in_the_room_wraps_and_a_short_one_does_not(canvas):
    long, short = (canvas.draw(Text(text=t, size=0.04))[..., 0] for t in (SENTENCE * 2, "on it"))
    assert 4 * inked(short > 0).shape[0] < inked(long > 0).shape[0] * 2
    assert 200 < inked(long > 0).shape[1] < 30 * 0.04 * 215  # pixels a metre, as the camera sees


def test_alignment_chooses_the_corner_that_lies_at_the_position(canvas):
    def plate(**fields):
        return bounds(overlay(canvas, "HHHH\nH", backing="red", color="red", **fields))

    assert plate(align="left", valign="top")[:2] == (160 - 6, 100)
    assert plate(align="right", valign="bottom")[2:] == (160 + 6, 100)
    lines = np.vsplit(overlay(canvas, "HHHH\nH", align="right") > 128, 2)
    assert [bounds(line)[2] for line in lines] == pytest.approx([158.5] * 2, abs=1)


@pytest.mark.wine
def test_the_colour_is_exact_and_an_edge_is_sharp_however_close(canvas):
    for size in (0.5, 4, 30):
        picture = canvas.draw(
            Text(text="/", size=size, color="#80c040", position=vec(0.03 * size, 0, 0))
        )
        assert (picture == (128, 192, 64)).all(axis=2).sum() > 200
        row = picture[HEIGHT // 2, :, 1]
        assert row.min() == 0 and row.max() == 192 and ((row > 5) & (row < 187)).sum() <= 4


def test_words_show_on_a_picture_on_a_wall_and_through_each_other(canvas):
    turn = {"orientation": Rotation.from_euler("y", 0.6).as_quat()}
    wall = Model(mesh="box", size=(2, 2, 0.2), position=vec(0, 0, -0.1), color="blue", parent="g")
    fixed = {"parent": "g", "facing": "fixed"}
    words = Text(text="OO", size=0.2, color="lime", **fixed)
    alone = canvas.draw(words, g=Group(**turn))[..., 1]
    near = Text(text="‾       _", size=0.3, color="black", position=vec(0, 0, 0.1))
    picture = canvas.draw(
        near, words, Picture(pixels=RED, size=0.3, **fixed), wall, g=Group(**turn)
    )
    assert abs(picture[..., 1] - alone)[80:120, 130:190].max() <= 1 and alone.max() == 255
    assert not picture[80:120, 130:190, 2].any()


@pytest.mark.parametrize("roll", [0, 0.6, 2.5])
def test_a_billboard_faces_the_head_upright_and_is_one_thing_to_both_eyes(canvas, roll):
    head = Pose(position=vec(0, 0, 1), orientation=Rotation.from_euler("YZ", [0.1, roll]).as_quat())
    views, eyes = headset(head, cant=0.15)
    ends = np.zeros((9, 36, 3), np.uint8)
    ends[:3, :3, 0] = ends[6:, 33:, 2] = 255
    picture = canvas.draw(Picture(pixels=ends, size=0.18), views=views)
    for half, (pose, _) in zip(np.hsplit(picture, 2), eyes, strict=True):
        eye = pose.position, Rotation.from_quat(pose.orientation), TANGENTS, (WIDTH / 2, HEIGHT)
        for channel, point in [(0, (-0.33, 0.06, 0)), (2, (0.33, -0.06, 0))]:
            seen = middle_of(half[..., channel] > 128)
            assert seen == pytest.approx(pixel_in_eye(point, *eye), abs=0.7)


def test_it_may_be_shown_to_one_eye(canvas):
    views, _ = headset(Pose(position=vec(0, 0, 1)))
    things = Text(text="H", size=0.3, color="lime", eye="left"), Picture(pixels=RED, eye="right")
    left, right = np.hsplit(canvas.draw(*things, views=views), 2)
    assert [eye.max(axis=(0, 1)).tolist() for eye in (left, right)] == [[0, 255, 0], [255, 0, 0]]


def test_on_a_table_it_lies_as_the_picture_does(canvas):
    table = [[-0.8, 0.002, 0.5], [0.8, -0.002, 0.5], [-0.8, 0.002, -0.5]]  # as it was measured
    picture = canvas.draw(Picture(pixels=RED), views=views_of_screen(table, (0.3, 1, 1)))
    assert bounds(is_red(picture)) == pytest.approx((80, 80, 240, 120), abs=1)


def test_an_orientation_is_taken_and_a_parents_only_if_it_is_fixed(canvas):
    quarter, bar = Rotation.from_euler("z", np.pi / 2).as_quat(), Picture(pixels=RED, size=0.1)

    def is_standing(thing):
        height, width = inked(is_red(canvas.draw(thing, g=Group(orientation=quarter)))).shape
        return height > width

    assert is_standing(Picture(pixels=RED, size=0.1, orientation=quarter))
    assert is_standing(bar.replace(orientation=quarter))
    assert is_standing(bar.replace(orientation=quarter, overlay=True))
    assert is_standing(bar.replace(parent="g", facing="fixed"))
    assert not is_standing(bar.replace(parent="g"))
    assert Text(text="a", orientation=vec(0, 0, 0, 1)).facing == "fixed"


def test_a_head_up_display_rolls_with_the_head(canvas):
    pictures = []
    for roll in (0, 0.7):
        head = Pose(position=vec(0, 1, 0), orientation=Rotation.from_euler("z", roll).as_quat())
        with Rig("scene.hud") as hud:
            hud.send("eye", head)
            hud.send("content", Scene(objects={"a": Picture(pixels=RED, position=vec(0, 0.2, -1))}))
            hud.frame()
            things = hud.sent("scene")[-1].objects.values()
        pictures.append(bounds(is_red(canvas.draw(*things, views=headset(head)[0]))))
    assert pictures[0] == pytest.approx(pictures[1], abs=1)


def test_a_clock_keeps_a_bounded_number_of_textures():
    def textures():
        gc.collect()
        return sum(isinstance(each, moderngl.Texture) for each in gc.get_objects())

    with Canvas((32, 32)) as canvas:
        counts = []
        for start, stop in [(0, 280), (280, 320)]:
            for tick in range(start, stop):
                canvas.draw(Text(text=f"{tick}", overlay=True))
            counts.append(textures())
    assert counts[1] <= counts[0]


@pytest.mark.parametrize(
    "fields", [{"width": 0}, {"align": "centre"}, {"valign": "up"}, {"facing": "me"}]
)
def test_a_slip_fails_where_it_is_made(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        Text(text="a", **fields)


def test_odd_texts_are_harmless(canvas):
    texts = [
        "",
        " ",
        "\n\n",
        "\xad",
        "\u0301",
        "\x00\x1b",
        "\u202e",
        "\u2067א",
        "   a",
        "a" * 99,
    ]
    for text in texts:
        canvas.draw(
            Text(text=text, width=1e-9, size=1e-3), Text(text=text[:99], overlay=True, size=90)
        )
    canvas.draw(Text(text="a" * 10_001))
    assert canvas.said[-1:] == ["a text is cut off at the limit of 10,000 characters."]
