"""OBJ's materials, as exporters write them."""

import numpy as np
import pytest
from PIL import Image

from sensepipe import BadFile
from sensepipe.assets import load_surface

OBJ = "mtllib my look.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl a b\nf 1/1 2/1 3/1\n"
PICTURES = {
    "2 old wood.png": [[(200, 100, 0), (0, 100, 200)]],
    "leaf.png": [[(0, 255, 0, 255), (0, 255, 0, 0)]],
    "grey.png": [[64, 192]],
    "flat.png": [[(128, 128, 255)]],
    "hill.png": [[0, 0, 0], [0, 255, 0], [0, 0, 0]],
}


@pytest.fixture
def load(tmp_path):
    def load(statements):
        (tmp_path / "my look.mtl").write_text(f"newmtl a b\n{statements}\n", "utf-8")
        return load_surface(str(tmp_path / "a.obj"))

    for name, pixels in PICTURES.items():
        Image.fromarray(np.array(pixels, np.uint8)).save(tmp_path / name)
    (tmp_path / "a.obj").write_text(OBJ, "utf-8")
    return load


@pytest.fixture
def material(load):
    def material(statements):
        surface = load(statements)
        assert not surface.missing_files and not surface.remarks
        return surface.parts[0].material

    return material


def test_a_material_of_the_old_kind_is_only_a_colour(load):
    (part,) = load("Ns 250\nKa 1 1 1\nKd 1 0 0\nKs .5 .5 .5\nKe 0 0 0\nNi 1.45\nd 1\nillum 2").parts
    assert part.material is None and part.colors.tolist() == [[1, 0, 0]] * 3


@pytest.mark.wine
@pytest.mark.parametrize(
    "statement, read_at, wrap",
    [
        ("map_Kd 2 old wood.png", (1, 1), "repeat"),
        ('map_kd -blendu off -texres 512 "C:\\art\\2 Old Wood.PNG" # oak', (1, 1), "repeat"),
        ("map_Kd -s 2 3 1 -o -.5 2.5e-1 0 2 old wood.png", (1.5, 3.25), "repeat"),
        ("map_Kd -s 2 -clamp on -mm 0 1 2 old wood.png", (2, 1), "clamp"),
        ("map_Kd\t2 old wood.png -o 1 2 -clamp off", (2, 3), "repeat"),
    ],
)
def test_texture_options(material, statement, read_at, wrap):
    look = material(statement)
    texture = look.color_texture
    assert texture.pixels.tolist() == [[[200, 100, 0], [0, 100, 200]]]
    assert (
        tuple((np.eye(2, 3) if texture.transform is None else texture.transform).sum(1)) == read_at
    )
    assert texture.wrap == (wrap, wrap) and look.roughness is None and look.alpha_mode == "opaque"


@pytest.mark.parametrize(
    "statements, opacity",
    [("d 0.25", 0.25), ("Tr 0.25", 0.75), ("d 0.25\nTr 0.25", 0.25), ("Tr 1\nPr 1", 1)],
)
def test_opacity(material, statements, opacity):
    look = material(statements)
    assert (look.opacity, look.alpha_mode) == (opacity, "blend" if opacity < 1 else "opaque")


@pytest.mark.parametrize(
    "statements, second_pixel, mode",
    [
        ("map_Kd leaf.png\nmap_d leaf.png", [0, 255, 0, 0], "mask"),
        ("map_Kd 2 old wood.png\nmap_d 2 old wood.png", [0, 100, 200, 255], "mask"),
        ("map_Kd 2 old wood.png\nmap_d grey.png", [0, 100, 200, 192], "blend"),
        ("map_Kd flat.png\nmap_d -mm 0 0.5 grey.png", [128, 128, 255, 96], "blend"),
        ("map_d -imfchan b 2 old wood.png", [255, 255, 255, 200], "blend"),
    ],
)
def test_an_opacity_map(material, statements, second_pixel, mode):
    look = material(statements)
    assert (look.color_texture.pixels[0, 1].tolist(), look.alpha_mode) == (second_pixel, mode)


def test_emission(material):
    assert material("Ke 4 0 4").emissive == pytest.approx((4, 0, 4))
    look = material("Ke 0 0 0\nmap_Ke leaf.png")
    assert look.emissive == (1, 1, 1) and look.emissive_texture.pixels[0, 1].tolist() == [0, 255, 0]


def test_roughness_and_metal(material):
    look = material("Pr 0.25\nPm 1")
    assert (look.roughness, look.metallic) == (0.25, 1)
    look = material("Pr 0.5\nPm 0\nmap_Pr grey.png\nmap_Pm -imfchan r 2 old wood.png")
    assert (look.roughness, look.metallic) == (1, 1)
    assert look.metallic_roughness_texture.pixels[0, :, 1:].tolist() == [[64, 200], [192, 0]]


@pytest.mark.parametrize("keyword", ["norm", "bump", "map_Bump"])
def test_a_normal_map_by_any_keyword(material, keyword):
    look = material(f"{keyword} -bm 0.5 flat.png")
    assert look.normal_texture.pixels.tolist() == [[[128, 128, 255]]] and look.normal_scale == 0.5


def test_normals_lean_away_from_a_hill_in_a_height_map(material):
    x, y, z = np.moveaxis(material("bump hill.png").normal_texture.pixels - 127.5, 2, 0)
    assert x[1, 0] < -1 and x[1, 2] > 1 and y[0, 1] > 1 and y[2, 1] < -1 and z.min() > 120


def test_what_is_not_shown_is_mentioned(load):
    surface = load("Pc 0.5\nPs 0\nmap_Ks grey.png\ndisp grey.png\nmap_Kd lost.png\nKd 0 1 0")
    assert surface.remarks == ("These are not shown in its materials: Pc, disp, map_Ks.",)
    assert surface.missing_files == ("lost.png",)
    assert surface.parts[0].colors.tolist() == [[0, 1, 0]] * 3


def test_a_faulty_number_is_named(load):
    with pytest.raises(BadFile, match=r"my look\.mtl, line 2 has '0,5'"):
        load("Kd 0,5 0,5 0,5")
