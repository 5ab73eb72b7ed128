"""Materials, textures, and the files that a model names."""

import base64
import io
import math

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from sensepipe.assets import load_surface, vertex_colors
from support.gltf import BLUE, GREEN, QUARTERS, RED, SQUARE_UVS, WHITE, Gltf, picture

AS_PICTURED = [BLUE, WHITE, GREEN, RED]
"""The square's corners, anticlockwise from the lower left."""


def corners(surface):
    return [tuple(color) for color in np.rint(255 * vertex_colors(surface.parts[0])).tolist()]


def test_a_materials_numbers_and_maps(load):
    file = Gltf()
    info = {"index": file.texture(sampler=0)}
    file.add("samplers", magFilter=9728, minFilter=9985, wrapS=33071, wrapT=33648)
    file.add(
        "materials",
        pbrMetallicRoughness={
            "baseColorFactor": [0.1, 0.2, 0.3, 0.4],
            "roughnessFactor": 0.25,
            "metallicRoughnessTexture": info,
        },
        normalTexture=info | {"scale": 2},
        occlusionTexture=info | {"strength": 0.5, "texCoord": 1},
        emissiveFactor=[1, 0.5, 0],
        alphaMode="MASK",
        alphaCutoff=0.3,
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    )
    look = (
        load(file.shown(material=0, TEXCOORD_0=SQUARE_UVS, TEXCOORD_1=SQUARE_UVS)).parts[0].material
    )
    assert (*look.color, look.opacity, look.metallic, look.roughness) == (
        0.1,
        0.2,
        0.3,
        0.4,
        1,
        0.25,
    )
    assert (look.normal_scale, look.occlusion_strength, look.emissive) == (2, 0.5, (4, 2, 0))
    assert (look.alpha_mode, look.alpha_cutoff, look.double_sided) == ("mask", 0.3, False)
    texture = look.occlusion_texture
    assert (texture.uv_set, texture.wrap) == (1, ("clamp", "mirror"))
    assert (texture.magnify, texture.minify, texture.mipmap) == ("nearest", "linear", "nearest")
    assert texture.pixels is look.normal_texture.pixels is look.metallic_roughness_texture.pixels


def test_an_unlit_material_gives_off_nothing(load):
    unlit = {"emissiveFactor": [1, 1, 1], "extensions": {"KHR_materials_unlit": {}}}
    look = load(Gltf(materials=[unlit]).shown(material=0)).parts[0].material
    assert (look.lit, look.emissive) == (False, (0, 0, 0))


@pytest.mark.parametrize(
    ("transform", "expected"),
    [
        ({}, AS_PICTURED),
        ({"offset": [0.5, 0], "scale": [0.5, 0.5]}, [GREEN] * 4),
        ({"offset": [1, 1]}, AS_PICTURED),
        # The extension's own example: the lower left quarter, turned a right angle.
        ({"offset": [0, 1], "rotation": math.pi / 2, "scale": [0.5, 0.5]}, [BLUE] * 4),
        ({"offset": [0, 1], "rotation": math.pi / 2}, [WHITE, GREEN, RED, BLUE]),
    ],
)
def test_texture_transforms(load, transform, expected):
    file = Gltf()
    file.textured(file.texture(), extensions={"KHR_texture_transform": transform})
    assert corners(load(file)) == expected


@pytest.mark.parametrize(
    ("wrap", "color"), [(10497, [RED, GREEN]), (33648, [GREEN, RED]), (33071, [GREEN] * 2)]
)
def test_wrapping(load, wrap, color):
    file = Gltf(samplers=[{"wrapS": wrap}])
    file.textured(file.texture(sampler=0), [(1.25, 0.2), (1.75, 0.2)] * 2)
    assert corners(load(file))[:2] == color


def test_webp_is_preferred_and_a_data_uri_is_read(load):
    file = Gltf(extensionsRequired=["EXT_texture_webp"])
    uri = "data:image/webp;base64," + base64.b64encode(picture(kind="WEBP")).decode()
    webp = {"EXT_texture_webp": {"source": file.add("images", uri=uri)}}
    surface = load(file.textured(file.texture("absent.png", extensions=webp)))
    assert (corners(surface), surface.missing_files) == (AS_PICTURED, ())


def test_sixteen_bit_grey_and_a_palettes_transparency(load):
    Image.fromarray(np.full((2, 2), 0x8080, np.uint16)).save(deep := io.BytesIO(), "PNG")
    Image.new("P", (2, 2)).save(clear := io.BytesIO(), "PNG", transparency=0)
    for image, pixel in ((deep, [128] * 3), (clear, [0] * 4)):
        file = Gltf()
        (part,) = load(file.textured(file.texture(image.getvalue()))).parts
        assert part.material.color_texture.pixels[0, 0].tolist() == pixel


@pytest.mark.parametrize(
    ("diffuse", "specular", "color", "metallic"),
    [((0, 0, 0), (1, 0.77, 0.34), (1, 0.77, 0.34), 1), ((0.5, 0, 0), [0.04] * 3, (0.5, 0, 0), 0)],
)
def test_specular_glossiness_gold_and_plastic(load, diffuse, specular, color, metallic):
    older = {"diffuseFactor": [*diffuse, 1], "specularFactor": specular, "glossinessFactor": 0.7}
    file = Gltf(materials=[{"extensions": {"KHR_materials_pbrSpecularGlossiness": older}}])
    look = load(file.shown(material=0)).parts[0].material
    assert (*look.color, look.metallic, look.roughness) == approx((*color, metallic, 0.3), abs=1e-3)


def test_the_specular_glossiness_bottle_converts_to_its_twin(data):
    parts = load_surface(
        str(data / "models/SpecGlossVsMetalRough/SpecGlossVsMetalRough.gltf")
    ).parts
    a, b = (part.material for part in parts if part.material.normal_texture)
    for name, channels in (("color_texture", [0, 1, 2]), ("metallic_roughness_texture", [1, 2])):
        first, second = (getattr(look, name).pixels[..., channels].astype(int) for look in (a, b))
        assert (abs(first - second) <= 8).mean() > 0.95  # they differ where it is half metal


@pytest.mark.wine
@pytest.mark.parametrize(
    ("uri", "saved"),
    [
        ("my%20w%C3%B6%C3%B6d.png", "my wööd.png"),
        ("100%25.png", "100%.png"),
        ("50%50.png", "50%50.png"),
        ("Maps\\Wood.PNG", "maps/wood.png"),
        ("C:\\Users\\me\\maps\\wood.png", "maps/wood.png"),
        ("file:///home/me/wood.png", "wood.png"),
        ("../maps/wood.png", "../maps/wood.png"),
        ("wo\u0308rd.png", "w\u00f6rd.png"),
        ("https://example.invalid/wood.png", "wood.png"),
    ],
)
def test_a_texture_is_found_however_its_name_was_written(load, tmp_path, uri, saved):
    (tmp_path / "model").mkdir()
    (place := tmp_path / "model" / saved).parent.mkdir(exist_ok=True)
    place.write_bytes(picture())
    file = Gltf()
    surface = load(file.textured(file.texture(uri)), "model/a.glb")
    assert (corners(surface), surface.remarks) == (AS_PICTURED, ())
    assert [path.resolve() for path in surface.other_files] == [place.resolve()]


@pytest.mark.wine
@pytest.mark.parametrize("start", ["//", "\\\\", "%2F/", "file://", "http://", "\\\\?\\UNC\\"])
def test_a_url_or_a_network_path_is_never_opened(load, tmp_path, start):
    """Each has this folder's path after it, so that following it might find the picture."""
    (tmp_path / "wood.png").write_bytes(picture())
    file = Gltf()
    uri = start + "/".join([*tmp_path.parts[1:], "wood.png"])
    surface = load(file.textured(file.texture(uri)), "model/a.glb")
    assert (surface.other_files, surface.parts[0].material.color_texture) == ((), None)
    assert "is never fetched" in surface.remarks[0]


def test_a_texture_that_cannot_be_used_is_mentioned_and_left_out(load):
    file = Gltf()
    for image in ("absent.png", picture(np.kron(QUARTERS, np.ones((9, 9, 1))))[:-40], b"text"):
        file.textured(file.texture(image))
    surface = load(file.textured(file.texture(), texCoord=1))
    assert [part.material.color_texture for part in surface.parts] == [None] * 4
    assert surface.missing_files == ("absent.png",)
    assert surface.remarks == (
        "Image 1 is left out, as it cannot be read as a picture.",
        "Image 2 is left out, as it cannot be read as a picture.",
        "A texture is left out, as its mesh has no TEXCOORD_1.",
    )
