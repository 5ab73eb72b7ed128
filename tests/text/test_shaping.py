"""Text in many scripts, against Pillow, which lays it out with raqm and FriBiDi."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import uharfbuzz as hb
from PIL import Image, ImageDraw, ImageFont, features
from scipy.ndimage import gaussian_filter

from sensepipe import Text, platform
from sensepipe.assets import default_font, installed_fonts
from support.canvas import Canvas, font_file, inked

_NEEDED_TABLES = ("cmap", "glyf", "head", "hhea", "hmtx", "loca", "maxp")
EM = 32
SIZE = EM / 0.8 / 100  # of a line, in a picture 100 high


@pytest.fixture(scope="module")
def canvas():
    with Canvas((480, 100)) as canvas:
        yield canvas


@pytest.fixture
def few_fonts(tmp_path, monkeypatch):
    """Makes it seem that only some files are installed."""

    def install(*names):
        for name in names:
            shutil.copy(font_file(name), tmp_path)
        monkeypatch.setattr(platform, "font_folders", lambda: [tmp_path])
        forget()

    def forget():
        installed_fonts.cache_clear()
        default_font.cache_clear()

    yield install
    forget()


def by_pillow(text, file, engine=ImageFont.Layout.RAQM):
    if not features.check("raqm"):
        pytest.skip("Pillow has no raqm")
    large = Image.new("L", (8 * 480, 8 * 100))  # so that hinting moves nothing
    font = ImageFont.truetype(font_file(file), 8 * EM, layout_engine=engine)
    ImageDraw.Draw(large).text((80, 8 * 64), text, 255, font, anchor="ls")
    return np.asarray(large.reduce(8))


def difference(first, second):
    """The worst mismatch of ink over a few pixels, from 0 to 1, with the two laid together."""
    first, second = (inked(each > 0, each) for each in (first, second))
    shape = np.maximum(first.shape, second.shape) + 8
    first, second = (
        gaussian_filter(np.pad(each / 255, [(4, n - 4) for n in shape - each.shape]), 1.5)
        for each in (first, second)
    )
    shifts = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]
    return min(abs(np.roll(first, shift, (0, 1)) - second).max() for shift in shifts)


def ours(canvas, text, **style):
    return canvas.draw(Text(text=text, size=SIZE, overlay=True, **style))[..., 0]


@pytest.mark.parametrize(
    ("text", "file", "font"),
    [
        ("مرحبا بالعالم لا", "DejaVuSans.ttf", None),
        ("السعر (USD 12) فقط!", "DejaVuSans.ttf", None),
        ("abc שלום [עולם] 42, def", "DejaVuSans.ttf", None),
        ("שלום \u2066a, b!\u2069 עולם", "DejaVuSans.ttf", None),
        ("AVATAR Office Q\u0323\u0307 x\u0302", "DejaVuSans.ttf", None),
        ("क्षत्रियहिन्दीकर्म", "Lohit-Devanagari.ttf", "Lohit Devanagari"),
        ("น้ำที่นี่ปู่ญู", "Loma.otf", "loma"),
    ],
)
def test_it_is_shaped_as_raqm_shapes_it(canvas, text, file, font):
    expected = by_pillow(text, file)
    assert difference(ours(canvas, text, font=font), expected) < 0.1
    assert difference(by_pillow(text, file, ImageFont.Layout.BASIC), expected) > 0.2


@pytest.mark.parametrize(
    ("style", "file"),
    [
        ({"bold": True}, "DejaVuSans-Bold.ttf"),
        ({"font": "serif", "bold": True}, "DejaVuSerif-Bold.ttf"),
        ({"font": "monospace"}, "DejaVuSansMono.ttf"),
        ({"font": "DejaVu Sans Bold"}, "DejaVuSans-Bold.ttf"),
        ({"font": "Loma", "bold": True, "italic": True}, "Loma-BoldOblique.otf"),
        ({"font": Path("DejaVuSerif.ttf")}, "DejaVuSerif.ttf"),
        ({"font": "WenQuanYi Micro Hei"}, "wqy-microhei.ttc"),
    ],
)
def test_the_font_is_the_one_asked_for(canvas, style, file):
    if isinstance(style.get("font"), Path):
        style = {"font": font_file(file)}
    assert difference(ours(canvas, "Hamburg 19", **style), by_pillow("Hamburg 19", file)) < 0.1


def test_a_face_that_is_lacking_is_thickened_or_slanted(canvas):
    font = font_file("DejaVuSans.ttf")
    styles = [{}, {"bold": True}, {"italic": True}]
    plain, bold, italic = (ours(canvas, "l", font=font, **style) for style in styles)
    assert bold.sum() > 1.2 * plain.sum()
    top, *_, bottom = inked(italic > 128).argmax(axis=1)
    assert top - bottom >= 3


@pytest.mark.parametrize(
    ("text", "file"),
    [("你好世界", "wqy-microhei.ttc"), ("हिन्दी", "Lohit-Devanagari.ttf"), ("ที่นี่", "Loma.otf")],
)
def test_another_font_stands_in_for_what_the_first_lacks(few_fonts, text, file):
    expected = by_pillow(text, file)
    few_fonts("DejaVuSans.ttf", file)
    with Canvas((480, 100)) as canvas:
        picture = ours(canvas, f"|   {text}   |", font="DejaVu Sans")
    columns = np.flatnonzero(picture.any(axis=0))
    assert difference(picture[:, columns[0] + 10 : columns[-1] - 10], expected) < 0.15
    assert not canvas.said


@pytest.mark.wine
def test_with_no_font_installed_there_is_ascii_and_advice(few_fonts):
    few_fonts()
    with Canvas((480, 100)) as canvas:
        assert difference(ours(canvas, "ab"), ours(canvas, "cd")) > 0.3
        ours(canvas, "你好")
    (said,) = canvas.said
    assert "U+4F60" in said and platform.font_advice("Hani") in said


def test_plain_latin_needs_no_index_of_fonts(few_fonts):
    few_fonts("DejaVuSans.ttf")
    with Canvas((480, 100)) as canvas:
        assert ours(canvas, "Plain words").any()
    assert installed_fonts.cache_info().currsize == 0


def test_emoji_keep_their_colours_and_join(canvas):
    font_file("NotoColorEmoji.ttf")
    flag = canvas.draw(Text(text="🇺🇦", size=SIZE, color="red", overlay=True))
    flag = inked(flag.any(axis=2), flag)
    height, width, _ = flag.shape
    assert flag[height // 4, width // 2].argmax() == 2
    assert flag[3 * height // 4, width // 2, :2].min() > 180
    assert inked(ours(canvas, "👩\u200d🔬") > 0).shape[1] < 1.4 * EM


def test_a_glyph_of_coloured_layers_is_painted(canvas, tmp_path):
    """As Windows's emoji are. Here, DejaVu's "a" is given one layer: its "O", in orange."""
    source = font_file("DejaVuSans.ttf").read_bytes()
    glyph = hb.Font(hb.Face(source)).get_nominal_glyph
    tables = {tag.encode(): hb.Face(source).reference_table(tag).data for tag in _NEEDED_TABLES}
    tables[b"COLR"] = struct.pack(">HHIIH 3H 2H", 0, 1, 14, 20, 1, glyph(97), 0, 1, glyph(79), 0)
    tables[b"CPAL"] = struct.pack(">4HIH 4B", 0, 1, 1, 1, 14, 0, 0, 128, 255, 255)
    directory, body = struct.pack(">IH6x", 0x10000, len(tables)), b""
    for tag, table in sorted(tables.items()):
        directory += struct.pack(">4s4xII", tag, 12 + 16 * len(tables) + len(body), len(table))
        body += table + bytes(-len(table) % 4)
    (tmp_path / "a.ttf").write_bytes(directory + body)
    picture = canvas.draw(Text(text="a", size=SIZE, font=tmp_path / "a.ttf", overlay=True))
    assert picture.max(axis=(0, 1)).tolist() == [255, 128, 0]
    assert difference(picture[..., 0], by_pillow("O", "DejaVuSans.ttf")) < 0.1


def test_a_character_that_no_font_has_is_mentioned_once():
    with Canvas((64, 64)) as canvas:
        for count in range(3):
            canvas.draw(Text(text=f"{count}\t\u200b\U0010fffd\r\n"))
    (said,) = canvas.said
    assert "U+10FFFD" in said and platform.font_advice("Zzzz") in said


def test_an_unknown_font_is_mentioned_once_and_the_default_is_used(canvas):
    assert (ours(canvas, "a", font="Monospice") == ours(canvas, "a")).all()
    ours(canvas, "b", font="Monospice")
    (said,) = (each for each in canvas.said if "Monospice" in each)
    assert "Did you mean monospace?" in said
