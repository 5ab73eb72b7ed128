"""Keystone, the warp grid, mirroring, masks and blending, judged by the pictures that come out."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from sensepipe import BadPipeline, DeviceError, Renderer, View, Views, Warp
from sensepipe.testing import Rig
from sensepipe.tools import RunOptions, check, read
from sensepipe_plugins.displays.config import WindowConfig
from sensepipe_plugins.displays.offscreen import OffscreenDisplay
from sensepipe_plugins.render import Stereo, drop_local_warps
from sensepipe_plugins.render.window import Window
from support.projection import (
    Swatches,
    VideoProjector,
    blend_errors,
    blend_rigs,
    light_of,
    photo,
    rectangle,
)
from support.studies import Screen

SIZE = (160, 120)
NOISE = np.random.default_rng(0).integers(0, 256, (120, 160, 3), np.uint8)
WHITE = {"size": SIZE, "colors": [(255, 255, 255)], "background": "blue"}
INSET = [[0.25, 0.25], [0.75, 0.25], [0.75, 0.75], [0.25, 0.75]]
VERTEX = """#version 330
out vec2 uv;
void main() { uv = 2.0 * vec2(gl_VertexID % 2, gl_VertexID / 2); gl_Position = vec4(2 * uv - 1, 0, 1); }
"""  # noqa: E501
FRAGMENT = """#version 330
uniform sampler2D slide; in vec2 uv; out vec4 color;
void main() { color = texture(slide, uv); }
"""


class Slide(Renderer):
    """A user's own, which binds its texture once and for all, and draws a frame unseen first."""

    pixels: np.ndarray

    def start(self):
        ctx, data = self.display.ctx, self.pixels[::-1].astype(np.uint8).tobytes()
        texture = ctx.texture(self.pixels.shape[1::-1], 3, data)
        texture.filter = (ctx.NEAREST, ctx.NEAREST)
        texture.use(0)
        self._cover = ctx.vertex_array(ctx.program(VERTEX, FRAGMENT), [])
        list(self.display.targets([]))

    def draw(self, ctx, view):
        self._cover.render(vertices=3)


def slide(pixels, node=Slide, samples=1, **warp):
    return photo(node, size=SIZE, pixels=pixels, samples=samples, warp=warp)


def dots_at(shares):
    """Each share must lie between pixels."""
    pixels = np.zeros((120, 160, 3), np.uint8)
    for x, y in np.rint(np.multiply(shares, SIZE)).astype(int):
        pixels[118 - y : 122 - y, x - 2 : x + 2] = 255
    return pixels


def misses(picture, shares):
    """In pixels, from each share to the nearest dot."""
    light = light_of(picture[::-1, :, 0])
    labels, count = ndimage.label(light > 0)
    found = np.array(ndimage.center_of_mass(light, labels, range(1, count + 1)))[:, ::-1] + 0.5
    assert count == len(shares)
    return np.linalg.norm(found - np.multiply(shares, SIZE)[:, None], axis=-1).min(axis=1)


@pytest.mark.wine
def test_a_keystone_puts_each_point_where_a_tilted_projector_needs_it():
    projector = VideoProjector((-2, 1, 2.6), (-36, -17, 4), SIZE)
    marks = np.array([(x, y) for x in (0.1, 0.5, 0.8) for y in (0.2, 0.5, 0.9)])
    corners = projector.shares_at(rectangle(-0.8, -0.6, 0.8, 0.6)).tolist()
    wanted = projector.shares_at((marks - 0.5) * (1.6, 1.2))
    assert misses(slide(dots_at(marks), corners=corners), wanted).max() < 0.15
    assert np.allclose(Warp(corners=corners).to_picture(wanted), marks)


def test_a_grid_passes_through_its_points_and_the_pointer_is_mapped_back_through_it():
    grid = np.stack(np.meshgrid(*[np.linspace(0, 1, 5)] * 2), axis=-1)
    marks = grid[1:-1, 1:-1].reshape(-1, 2).copy()
    grid += np.random.default_rng(1).uniform(-0.04, 0.04, grid.shape)
    assert (
        misses(slide(dots_at(marks), grid=grid.tolist()), grid[1:-1, 1:-1].reshape(-1, 2)).max()
        < 0.2
    )
    corners = [[0.1, 0], [1, 0.2], [0.9, 0.8], [0, 1]]
    settings = {"grid": grid.tolist(), "corners": corners, "mirror": "horizontal"}
    between, warp = np.array([(0.1, 0.4), (0.6, 0.1), (0.85, 0.65)]), Warp(**settings)
    assert misses(slide(dots_at(between), **settings), warp.to_window(between)).max() < 0.2
    assert np.allclose(warp.to_picture(warp.to_window(between)), between, atol=1e-6)
    assert np.isfinite(warp.to_picture([(-50, 3), (50, -50)])).all()


@pytest.mark.parametrize(
    ("warp", "expected"),
    [
        ({}, NOISE),
        ({"mirror": "horizontal", "samples": 4}, NOISE[:, ::-1]),
        ({"mirror": "vertical"}, NOISE[::-1]),
        ({"mirror": "both", "crop": [0.5, 0, 0.5, 1]}, NOISE[::-1, :79:-1].repeat(2, axis=1)),
    ],
    ids=["nothing", "horizontal", "vertical", "cropped"],
)
def test_mirroring_and_cropping_change_no_pixel(warp, expected):
    assert np.array_equal(slide(NOISE, **warp), expected)


def test_fine_stripes_that_are_shrunk_become_an_even_half_of_the_light():
    stripes = np.zeros((120, 160, 3), np.uint8)
    stripes[:, ::2] = 255
    picture = slide(stripes, corners=[[0.35, 0.2], [0.62, 0.25], [0.6, 0.8], [0.37, 0.75]])
    assert np.abs(light_of(picture[40:80, 62:93]) - 0.5).max() < 0.1


def test_edges_are_smooth_and_beyond_them_is_no_light():
    picture = photo(Swatches, **WHITE, warp={"corners": [[0, 0], [1, 0.2], [1, 1], [0, 1]]})
    heights = 120 * (1 - 0.2 * (np.arange(160) + 0.5) / 160)
    assert np.abs(light_of(picture[..., 0]).sum(axis=0) - heights)[1:-1].max() < 0.1
    assert not picture[-1, 20:].any()


def test_a_mask_hides_its_polygon_on_the_glass_whatever_the_mirror():
    warp = {"masks": [[[0, 0], [0.5, 0], [0, 0.5]]], "mirror": "both"}
    light = light_of(photo(Swatches, **WHITE, warp=warp)[..., 2])
    assert light.mean() == pytest.approx(7 / 8, abs=0.002) and light[-5, 5] == 0
    assert ((light > 0.2) & (light < 0.8)).sum() > 20


@pytest.mark.parametrize(
    ("mode", "top", "bottom"),
    [("L", 255, 0), ("RGBA", (0, 0, 0, 0), (0, 0, 0, 255)), ("LA", (255, 255), (255, 0))],
)
def test_a_mask_may_be_a_picture_painted_in_black_or_in_white(tmp_path, mode, top, bottom):
    image = Image.new(mode, (30, 40), top)
    image.paste(bottom, (0, 20, 30, 40))
    image.save(file := tmp_path / "mask.png")
    picture = photo(Swatches, **WHITE, warp={"mask_picture": str(file)})
    assert (picture[:55] == 255).all() and not picture[65:].any()


@pytest.mark.parametrize(
    ("stereo", "shape"), [("side_by_side", (1, 2)), ("top_bottom", (2, 1)), ("anaglyph", (1, 1))]
)
def test_each_eye_is_warped_alone_and_the_photodiode_patch_stays_on_the_glass(stereo, shape):
    class Flashing(Window):
        def _count_onsets(self):
            return 1

    settings = {"stereo": stereo, "photodiode": "top_left", "photodiode_size": 8}
    with Rig(Flashing, size=SIZE, background="white", warp={"corners": INSET}, **settings) as rig:
        rig.sent("photos")
        rig.send("views", Views(views=(View(view=np.eye(4), projection=np.eye(4)),)))
        rig.run(0.001)
        is_lit = rig.sent("photos")[-1].pixels[..., 0] > 128
    height, width = 120 // shape[0], 160 // shape[1]
    eye = np.pad(np.ones((height // 2, width // 2), bool), [[height // 4] * 2, [width // 4] * 2])
    expected = np.tile(eye, shape)
    expected[:8, :8] = True
    assert np.array_equal(is_lit, expected)


def test_a_display_of_the_users_own_is_warped_once_or_refused():
    class OwnDisplay(Slide):
        def open_display(self):
            return OffscreenDisplay(self, WindowConfig())

    class Decorated(Slide):
        def open_display(self):
            return Stereo(super().open_display())

    assert np.array_equal(slide(NOISE, OwnDisplay, mirror="vertical"), NOISE[::-1])
    assert (slide(dots_at([(0.5, 0.9)]), Decorated, mirror="vertical")[:60] == 0).all()
    with pytest.raises(DeviceError, match="cannot take a warp"):
        photo(Screen, warp={"mirror": "both"})


def test_a_renderer_with_its_own_use_for_the_name_keeps_it():
    class WithSetting(Renderer):
        warp: float = 0

        def draw(self, ctx, view):
            ctx.clear(self.warp, 0, 0)

    class WithMethod(Renderer):
        def warp(self, ctx):
            ctx.clear(1, 0, 0)

        def draw(self, ctx, view):
            self.warp(ctx)

    assert (photo(WithSetting, size=(4, 4), warp=1) == (255, 0, 0)).all()
    assert (photo(WithMethod, size=(4, 4)) == (255, 0, 0)).all()


@pytest.mark.parametrize(
    ("rig", "extra"),
    [
        ("a strip", {"gamma": 2.6, "masks": [[[0.8, 0.4], [0.87, 0.45], [0.8, 0.6]]]}),
        ("one turned", {}),
        ("cut by the windows' own edges", {}),
    ],
    ids=["masked", "turned", "cut"],
)
def test_the_light_of_projectors_that_overlap_adds_up_evenly(tmp_path, rig, extra):
    colors = [(255, 255, 255), (128, 128, 128), (40, 110, 200)]
    errors = blend_errors(tmp_path, *blend_rigs((256, 144))[rig], colors, margin=10, **extra)
    assert errors.shape[1] > 3000 and errors.max() < 0.02


def fault_of(folder, text, **options):
    (file := folder / "p.toml").write_text(text, "utf-8")
    graph = read(file)
    graph.options = RunOptions(**options)
    with pytest.raises(BadPipeline) as raised:
        check(graph)
    ((place, text),) = raised.value.problems
    return f"{place}: {text}"


BAD_WARPS = {
    "corners = [[0, 0], [1, 0], [0, 1], [1, 1]]": "corners: the corners cross",
    "corners = [[0, 1], [1, 1], [1, 0], [0, 0]]": "corners: the corners run clockwise",
    "corners = [[0, 0], [1, 0], [0.3, 0.3], [0, 1]]": "corners: the picture would fold at",
    "corners = [[0, 0], [0, 0], [1, 1], [0, 1]]": "corners: the picture would fold",
    "corners = [[0, 0], [1, 0], [1, 1]]": "corners: needs 4 corners, not 3",
    "corners = [[0, 0], [1, 0], [1, nan], [0, 1]]": "corners[2][1]: needs a finite number",
    "corners = [[0, 0], [1280, 0], [1280, 720], [0, 720]]": "corners: 1280 is far out",
    "corners = [[2, 0], [3, 0], [3, 1], [2, 1]]": "corners: next to none",
    "grid = [[[0, 0], [1, 0]], [[0, 1]]]": "grid: row 1 has 1 points",
    "grid = []": "grid: needs from 2 to 17 rows",
    "grid = [[[0, 0], [0.5, 0], [1, 0]], [[0, 1], [1.2, 1], [1, 1]]]": "grid: the grid folds near",
    "masks = [[[0, 0], [1, 0]]]": "masks[0]: a mask needs from 3",
    "masks = [[[0, 0], [1, 1], [1, 0], [0, 1]]]": "masks[0]: this mask's edges cross",
    "crop = [0.5, 0, 1, 1]": "crop: is left, bottom, width and height",
    'mask_picture = "lost.png"': "mask_picture: ",
    'mask_picture = "p.toml"': "mask_picture: p.toml cannot be read as a picture",
    "corner = []": "corner: this table has no such setting. Did you mean corners?",
}


@pytest.mark.parametrize("line", BAD_WARPS)
def test_a_bad_warp_is_refused_by_name(tmp_path, line):
    fault = fault_of(tmp_path, f'[nodes.w]\ntype = "support.projection:Swatches"\nwarp.{line}')
    assert fault.startswith(f"nodes.w.warp.{BAD_WARPS[line]}")


WALL = (Path(__file__).parents[2] / "pipelines/wall.toml").read_text("utf-8")
PAIR = """
nodes.a = { type = "support.projection:Swatches", warp.crop = [0, 0, 0.5, 1] }
nodes.b = { type = "support.projection:Swatches", warp.crop = [0.5, 0, 0.5, 1] }
"""


@pytest.mark.parametrize(
    ("pipeline", "names", "told"),
    [
        (WALL, ["left", "middle"], "out of the plane"),
        (PAIR, ["a", "bb"], '"bb" is no renderer'),
        (PAIR, ["a", "a"], "two or more names"),
        (PAIR, ["a", "b"], "a and b must each overlap another"),
    ],
    ids=["angled", "unknown", "twice", "apart"],
)
def test_a_blend_that_cannot_be_worked_out_is_refused(tmp_path, pipeline, names, told):
    assert told in fault_of(tmp_path, f"{pipeline}\n[edge_blend]\nrenderers = {names}")


@pytest.mark.parametrize("flag", ["headless", "watch", "kiosk"])
def test_editing_is_refused_where_it_would_do_harm(tmp_path, flag):
    options = {flag: True, "plugin_flags": {"edit_warp": True}}
    assert f"leave out --{flag}" in fault_of(tmp_path, PAIR, **options)


def test_machines_may_differ_in_just_what_their_neighbours_do_not_depend_on():
    def compared(warp, blended):
        document = tomllib.loads(f"edge_blend.renderers = {blended}\n[nodes.a]\n{warp}")
        drop_local_warps(document)
        return document

    within, beyond = (f"warp.corners = [[0, 0], [{x}, 0], [1, 1], [0, 1]]" for x in (0.9, 1.1))
    assert compared(within, ["a"]) == compared("", ["a"]) != compared(beyond, ["a"])
    assert compared(beyond, []) == compared("", [])
