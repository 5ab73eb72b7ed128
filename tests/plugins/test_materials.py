"""Materials, lights and environments, each against what physics or glTF's specification says."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from sensepipe import Environment, Instances, Light, Model, vec
from sensepipe.geometry import facing
from sensepipe.testing import Rig
from support.easel import SCREEN, SIZE, Easel, at, light_of, write_square
from support.pictures import is_red, middle_of, pixel_where_line_meets_screen, views_of_screen

UPRIGHT = Rotation.from_euler("x", np.pi / 2).as_quat()
WALL = Model(mesh="plane", size=2.0, orientation=UPRIGHT, color="white", roughness=1, shadow=False)
BALL = Model(mesh="sphere", size=1.9, color="white", shadow=False)
GREY = Environment(source="uniform", intensity=0.5)
UNLIT = {"extensions": {"KHR_materials_unlit": {}}}
MATT = {"metallicFactor": 0}
RED, GREEN, BLUE, BLACK = [255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0]


@pytest.fixture(scope="module")
def draw():
    with Rig("render.window", size=(SIZE, SIZE), rate=100) as rig:
        yield Easel(rig)


@pytest.fixture
def square(tmp_path):
    return lambda *given, **named: Model(
        mesh=write_square(tmp_path / f"{len([*tmp_path.iterdir()])}.gltf", *given, **named),
        shadow=False,
    )


def sun(*direction, **fields):
    return Light(kind="sun", orientation=facing(vec(*direction)), **{"shadow": False} | fields)


def textured(material=UNLIT, **texture):
    return material | {"pbrMetallicRoughness": MATT | {"baseColorTexture": {"index": 0} | texture}}


@pytest.mark.wine
@pytest.mark.parametrize("intensity", [0.2, 1])
def test_a_white_sphere_is_no_brighter_than_a_white_environment(draw, intensity):
    sky = Environment(source="uniform", intensity=intensity, background=True)
    for metallic in (0, 0.5, 1):
        for roughness in (0, 0.1, 0.3, 0.6, 1):
            picture = draw(sky=sky, ball=BALL.replace(metallic=metallic, roughness=roughness))
            assert light_of(picture[0, 0]) == pytest.approx(intensity, rel=0.01)
            assert picture.max() <= picture[0, 0, 0]
            assert light_of(picture.min()) > 0.88 * intensity, "light has been lost"


def test_full_light_shows_a_base_colour_as_it_is(draw):
    ball = BALL.replace(color="#c04020", roughness=0.5)
    picture = draw(sky=Environment(source="uniform"), ball=ball)
    assert at(picture, 0) == pytest.approx([0xC0, 0x40, 0x20], abs=3)


def test_every_unlit_level_is_exact_under_any_light(draw):
    rows, columns = np.divmod(np.arange(256), 16)
    colors = np.c_[np.arange(256), np.arange(256)[::-1], np.arange(256) * 7 % 256]
    positions = np.c_[(columns - 7.5) / 8, (7.5 - rows) / 8, np.zeros(256)]
    tiles = Instances(mesh="box", size=(0.125, 0.125, 0.01), positions=positions, colors=colors)
    for lighting in ({}, {"sky": GREY, "sun": sun(0, 0, -1, intensity=100)}):
        picture = draw(tiles=tiles.replace(lit=False), **lighting)
        assert picture[2::4, 2::4].reshape(-1, 3).tolist() == colors.tolist()


def test_a_glow_in_the_dark_is_exact_and_lights_nothing(draw):
    ball = BALL.replace(size=1.0, emissive="#20e080", position=vec(0, 0, 0.5))
    picture = draw(wall=WALL, ball=ball, sun=sun(0, 0, -1, intensity=0))
    assert (at(picture, 0).tolist(), at(picture, 0.8).tolist()) == ([0x20, 0xE0, 0x80], BLACK)


def test_a_metal_under_the_default_sun_reflects_in_its_own_colour(draw):
    gold, clay = (draw(a=BALL.replace(color="gold", metallic=m, roughness=0.2)) for m in (1, 0))
    inside = clay.any(axis=2)
    assert np.median(gold[inside], axis=0)[0] > 90
    assert np.median(gold[inside], axis=0)[2] < 20
    assert abs(gold - clay)[inside].mean() > 15


def test_a_sun_is_in_lux_and_follows_the_cosine(draw):
    for angle in (0, 0.6, 1.0):
        picture = draw(wall=WALL, sun=sun(np.sin(angle), 0, -np.cos(angle), intensity=2))
        assert light_of(at(picture, 0)) == pytest.approx(2 * np.cos(angle) / np.pi, rel=0.04)


def test_a_point_is_in_candela_and_ends_at_its_range(draw):
    lamp = Light(kind="point", position=vec(0, 0, 0.7), intensity=1)
    picture = draw(wall=WALL, lamp=lamp)
    for x in (0.016, 0.484, 0.891):
        lux = 0.7 / np.hypot(x, 0.7) ** 3
        assert light_of(at(picture, x)) == pytest.approx(lux / np.pi, rel=0.05)
    picture = draw(wall=WALL, lamp=lamp.replace(range=1.0))
    assert at(picture, 0.65).all() and not at(picture, 0.75).any()


def test_a_lamp_with_no_intensity_suits_a_table_and_a_room(draw):
    near, far = (draw(wall=WALL, a=Light(kind="point", position=vec(0, 0, z))) for z in (0.3, 3))
    assert 100 < at(far, 0)[0] < at(near, 0)[0] < 250


def test_a_spot_fades_between_its_cones(draw):
    spot = Light(kind="spot", position=vec(0, 0, 2), intensity=8, inner_cone=0.2, outer_cone=0.4)
    picture, bare = (draw(wall=WALL, a=spot.replace(kind=kind)) for kind in ("spot", "point"))
    inside, between, outside = 2 * np.tan([0.18, 0.3, 0.41])
    assert (at(picture, inside) == at(bare, inside)).all()
    assert 0 < at(picture, between)[0] < at(bare, between)[0] - 40
    assert not at(picture, outside).any()


def test_a_highlight_lies_halfway_and_spreads_with_roughness(draw):
    light, areas = sun(-1, 0, -1, intensity=0.5), []
    for roughness in (0.25, 0.5):
        shine = draw(ball=BALL.replace(color="black", roughness=roughness), sun=light)[..., 0]
        bright = shine > 0.7 * shine.max()
        assert middle_of(bright) == pytest.approx([32 + 30.4 * np.sin(np.pi / 8), 32], abs=1.2)
        areas.append(bright.sum())
    assert areas[1] > 5 * areas[0]


@pytest.mark.parametrize("kind", ["sun", "spot"])
def test_a_shadow_lies_along_the_light_and_follows_what_moves(draw, kind):
    source = vec(1, 1.5, 3)
    light = Light(kind=kind, position=source, orientation=facing(-source), outer_cone=0.9)
    still = Model(mesh="box", size=0.01, position=vec(0.9, 0.9, 0.9))
    for place, shift in [(vec(0, 0, 0.6), 0), (vec(0.3, 0, 0.6), 0), (vec(0.3, 0, 0.6), 0.4)]:
        light = light.replace(position=source + vec(shift, 0, 0))
        ball = Model(mesh="sphere", size=0.2, position=place, emissive="red")
        picture = draw(
            wall=WALL, ball=ball, light=light, a=still, b=still.replace(position=-source)
        )
        ray = -source if kind == "sun" else place - light.position
        x, y, _ = place - ray * place[2] / ray[2]
        assert middle_of(~picture.any(axis=2)) == pytest.approx([32 + 32 * x, 32 - 32 * y], abs=1)
    assert draw(wall=WALL, ball=ball, light=light.replace(shadow=False)).any(axis=2).all()


def test_a_mask_cuts_the_picture_and_the_shadow(draw, square):
    material = textured({"alphaMode": "MASK"})
    card = square(material, [[[(*RED, 255), (*RED, 100)]]])
    card = card.replace(size=0.8, position=vec(0, 0.5, 1), shadow=True)
    picture = draw(wall=WALL, card=card, sun=sun(0, -1, -1, shadow=True))
    assert is_red(at(picture, -0.2, 0.5)) and not at(picture, -0.2, -0.5).any()
    assert (at(picture, 0.2, 0.5) > 150).all() and (at(picture, 0.2, -0.5) > 150).all()


def test_blended_triangles_are_sorted_within_one_part(draw, square):
    corners = [(-3, -1, 0), (3, -1, 0), (0, 3, 0)]
    panes = square(
        UNLIT | {"alphaMode": "BLEND", "doubleSided": True},
        indices=range(6),
        POSITION=[(x, y, z) for z in (0.1, -0.1) for x, y, _ in corners],
        COLOR_0=[(1, 0, 0, 0.5)] * 3 + [(0, 1, 0, 0.5)] * 3,
        NORMAL=None,
        TEXCOORD_0=None,
    )
    assert at(draw(a=panes), 0) == pytest.approx([128, 64, 0], abs=1)
    assert at(draw(a=panes.replace(orientation=vec(0, 1, 0, 0))), 0) == pytest.approx(
        [64, 128, 0], abs=1
    )


def test_opacity_is_ignored_unless_the_material_asks_for_it(draw, square):
    assert at(draw(a=square(textured(), [[[(*RED, 0)]]])), 0).tolist() == RED


def test_a_single_side_is_seen_from_its_front_even_when_mirrored(draw, square):
    card = square(textured(), [[[RED, GREEN]]])
    assert not draw(card=card.replace(orientation=vec(0, 1, 0, 0))).any()
    places, sizes = [(0, 0.5, 0), (0, -0.5, 0)], [(2, 1, 1), (-2, 1, 1)]
    picture = draw(cards=Instances(mesh=card.mesh, positions=places, sizes=sizes, shadow=False))
    assert [at(picture, -0.5, y).tolist() for y in (0.5, -0.5)] == [RED, GREEN]


@pytest.mark.parametrize(
    ("wrap", "seen"),
    [(10497, [RED, GREEN] * 2), (33648, [RED, GREEN, GREEN, RED]), (33071, [RED, *[GREEN] * 3])],
)
def test_samplers_and_transforms_on_a_second_uv_set(draw, square, wrap, seen):
    material = textured(texCoord=1, extensions={"KHR_texture_transform": {"scale": [2, 1]}})
    uvs = {"TEXCOORD_0": [(0, 0)] * 4, "TEXCOORD_1": [(0, 1), (1, 1), (1, 0), (0, 0)]}
    card = square(material, [[[RED, GREEN]]], {"magFilter": 9728, "wrapS": wrap}, **uvs)
    assert draw(card=card)[32, 8::16].tolist() == seen


@pytest.mark.parametrize("tangents", [None, [(1, 0, 0, 1)] * 4], ids=["derived", "given"])
def test_a_normal_map_leans_right_by_red_and_up_by_green(draw, square, tangents):
    material = {"pbrMetallicRoughness": MATT, "normalTexture": {"index": 0}, "doubleSided": True}
    leaning = vec(0.48, 0.36, 0.8)
    card = square(material, [[[np.rint(127.5 * leaning + 127.5)]]], TANGENT=tangents)
    poses = [({}, (1, 1, 1)), ({"size": (-2, 2, 2)}, (-1, 1, 1))]
    poses += [({"orientation": vec(0, 1, 0, 0)}, (1, -1, 1))]
    for pose, signs in poses:
        for toward in (vec(0.6, 0, 0.8), vec(0, -0.6, 0.8)):
            picture = draw(card=card.replace(**pose), sun=sun(*-toward, intensity=2))
            expected = 2 * (leaning * signs) @ toward / np.pi
            assert light_of(at(picture, 0)) == pytest.approx(expected, rel=0.05)


def test_occlusion_metalness_and_glow_come_from_their_maps(draw, square):
    material = {
        "pbrMetallicRoughness": {"metallicRoughnessTexture": {"index": 0}},
        "occlusionTexture": {"index": 0, "strength": 0.5},
        "emissiveTexture": {"index": 1},
        "emissiveFactor": [0, 0, 1],
    }
    maps = [[[(0, 255, 0), (255, 40, 255)]], [[(255, 255, 128)], [BLACK]]]
    card = square(material, maps)
    picture = draw(card=card, sky=GREY)
    assert light_of(at(picture, -0.5, -0.5)) == pytest.approx(0.25, rel=0.02)
    assert light_of(at(picture, 0.5, 0.5)) == pytest.approx([0.5, 0.5, 0.716], rel=0.02)
    aslant = {"sun": sun(-1, 0, -1, intensity=2)}
    clay, mirror = (at(draw(card=card, **aslant), x, -0.5)[0] for x in (-0.5, 0.5))
    assert clay > 170 and mirror < 30
    assert at(draw(card=card.replace(metallic=0, roughness=1), **aslant), 0.5, -0.5)[0] == clay


def test_authored_normals_are_kept(draw, square):
    card = square({"pbrMetallicRoughness": MATT}, NORMAL=[(0.8, 0, 0.6)] * 4)
    picture = draw(card=card, sun=sun(0, 0, -1, intensity=2))
    assert light_of(at(picture, 0)) == pytest.approx(1.2 / np.pi, rel=0.04)


def test_a_files_light_moves_and_scales_with_its_model(draw, square):
    spot = {"type": "spot", "spot": {"outerConeAngle": 0.5}, "range": 2}
    lamp = {"translation": [0.4, 0, 1], "extensions": {"KHR_lights_punctual": {"light": 0}}}
    more = {
        "extensions": {"KHR_lights_punctual": {"lights": [spot]}},
        "nodes": [{"mesh": 0, "children": [1]}, lamp],
    }
    card = square({"pbrMetallicRoughness": MATT}, more=more)
    whole = draw(card=card)
    half = draw(card=card.replace(size=1.0, orientation=vec(0, 0, 1, 0), position=vec(0, 0.3, 0)))
    assert middle_of(whole.any(axis=2)) == pytest.approx([32 * 1.4, 32], abs=0.5)
    assert middle_of(half.any(axis=2)) == pytest.approx([32 * 0.8, 32 * 0.7], abs=0.5)
    assert half.max() == pytest.approx(whole.max(), abs=2)


@pytest.mark.parametrize(("mode", "least", "most"), [(0, 16, 16), (1, 60, 68)])
def test_a_files_points_and_lines_are_drawn_unlit(draw, square, mode, least, most):
    card = square({}, indices=range(4), mode=mode, COLOR_0=[(0, 0, 1)] * 4).replace(size=1.01)
    assert least <= (draw(card=card, sky=GREY) == BLUE).all(axis=2).sum() <= most


def panorama(file, paint):
    """`paint` is given directions. -z is in the middle, and +x to its right."""
    down, across = np.meshgrid(
        *[(np.arange(n) + 0.5) / 128 * np.pi for n in (128, 256)], indexing="ij"
    )
    level = np.sin(down)
    rays = np.dstack([-level * np.sin(across), np.cos(down), level * np.cos(across)])
    Image.fromarray(np.uint8(paint(rays))).save(file)
    return Environment(source=file, background=True)


def test_a_background_lies_at_infinity_through_an_off_axis_screen(draw, tmp_path):
    mark, turn = vec(0.36, 0.48, -0.8), Rotation.from_euler("y", 0.5)
    sky = panorama(tmp_path / "a.png", lambda d: np.where((d @ mark > 0.997)[..., None], RED, 77))
    for eye in (vec(0.5, -0.7, 1.5), vec(-0.4, -0.2, 1)):
        picture = draw(views_of_screen(SCREEN, eye), sky=sky.replace(orientation=turn.as_quat()))
        expected = pixel_where_line_meets_screen(SCREEN, eye, eye + turn.apply(mark), (SIZE, SIZE))
        assert middle_of(is_red(picture)) == pytest.approx(expected, abs=0.8)
        assert (picture[-1] == 77).all(), "a photo's colours are exact"
    assert not draw(sky=sky.replace(background=False)).any()


def test_a_mirror_reflects_each_direction_and_clay_gathers_by_the_cosine(draw, tmp_path):
    sky = panorama(tmp_path / "a.png", lambda d: 200 * (d > 0)).replace(background=False)
    mirror, clay = (draw(sky=sky, a=BALL.replace(metallic=m, roughness=1 - m)) for m in (1, 0))
    for x, y in [(0.3, 0.3), (-0.3, 0.35), (0.4, -0.3), (-0.6, -0.55), (0.6, 0.6)]:
        normal = vec(x, y, np.sqrt(0.95**2 - x * x - y * y)) / 0.95
        reflected = 2 * normal[2] * normal - vec(0, 0, 1)
        assert at(mirror, x, y) == pytest.approx(200 * (reflected > 0), abs=12)
        assert light_of(at(clay, x, y)) == pytest.approx(light_of(200) * (1 + normal) / 2, abs=0.03)
