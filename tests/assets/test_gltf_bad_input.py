"""What is refused, and in what words."""

import codecs
import json
import struct
import tracemalloc
import zlib

import numpy as np
import pytest

from sensepipe import BadFile
from sensepipe.assets import load_surface
from support.gltf import SQUARE, Gltf, bending_arm, picture


def claiming(width, height):
    """A PNG of a few bytes whose header gives this size."""
    data = picture()
    header = b"IHDR" + struct.pack(">2I", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def test_a_required_extension_is_refused_by_name_whatever_else_is_odd(load):
    file = Gltf(extensionsRequired=["KHR_texture_basisu", "KHR_materials_unlit"], accessors=[{}])
    with pytest.raises(BadFile, match="requires KHR_texture_basisu, which") as refusal:
        load(file)
    assert "damaged" not in str(refusal.value)


def test_an_optional_extension_is_mentioned_if_it_changes_the_look(load):
    used = ["KHR_materials_sheen", "KHR_xmp_json_ld", "KHR_materials_unlit", "KHR_materials_volume"]
    (remark,) = load(Gltf(extensionsUsed=used).shown()).remarks
    assert "without KHR_materials_sheen and KHR_materials_volume," in remark


def test_gltf_1_is_refused_as_that(load):
    with pytest.raises(BadFile, match=r"it is glTF 1\.0, and only"):
        load(Gltf(asset={"version": "1.0"}, nodes={"a": {}}), "a.gltf")


def test_a_byte_order_mark_and_the_wrong_suffix_do_no_harm(tmp_path):
    (tmp_path / "a.GLB").write_bytes(codecs.BOM_UTF8 + Gltf().shown().encoded(binary=False))
    (tmp_path / "b.gltf").write_bytes(Gltf().shown().encoded())
    for name in ("a.GLB", "b.gltf"):
        assert np.array_equal(load_surface(str(tmp_path / name)).parts[0].vertices, SQUARE)


def test_whole_numbers_may_be_written_with_a_point(tmp_path):
    text = Gltf().shown(mode=4).encoded(binary=False)
    (tmp_path / "a.gltf").write_text(json.dumps(json.loads(text, parse_int=float)), "utf-8")
    assert np.array_equal(load_surface(str(tmp_path / "a.gltf")).parts[0].vertices, SQUARE)


@pytest.mark.parametrize("binary", [False, True])
def test_a_file_that_is_cut_anywhere_is_refused(tmp_path, binary):
    whole = Gltf().shown().encoded(binary)
    for length in range(4, len(whole), 7):
        (tmp_path / "a.glb").write_bytes(whole[:length])
        with pytest.raises(BadFile, match="cut short"):
            load_surface(str(tmp_path / "a.glb"))


@pytest.mark.parametrize(
    ("uri", "words"),
    [
        ("absent.bin", "needs absent.bin, which is not found"),
        ("https://example.invalid/b.bin", "b.bin, which is never fetched"),
        ("short.bin", "short.bin is cut short"),
        ("../secret.key", "outside its folder"),
    ],
)
def test_a_buffer_that_cannot_be_had_is_named(load, tmp_path, uri, words):
    (tmp_path / "model").mkdir()
    file = Gltf().shown()
    (tmp_path / "model/short.bin").write_bytes(file.data[:-8])
    (tmp_path / "secret.key").write_bytes(file.data)
    with pytest.raises(BadFile, match=words):
        load(file, "model/a.gltf", uri=uri)


def changed(file, *path, to):
    table = file.json
    for key in path[:-1]:
        table = table[key]
    table[path[-1]] = to
    return file


def textures(*sizes):
    file = Gltf()
    for size in sizes:
        file.textured(file.texture(claiming(*size)))
    return file


def many_instances():
    file = Gltf()
    places = {"TRANSLATION": file.accessor(SQUARE, bufferView=None, count=3_000_000)}
    file.node(mesh=file.mesh(), extensions={"EXT_mesh_gpu_instancing": {"attributes": places}})
    return file


def meshopt_bomb():
    file = Gltf()
    view = file.meshopt(np.float32(SQUARE), count=10**9)
    return file.shown(POSITION=file.accessor(SQUARE, bufferView=view))


def draco_bomb():
    file = Gltf()
    file.node(mesh=file.draco(SQUARE, [(0, 1, 2), (0, 2, 3)]))
    file.data = file.data[:13] + b"\xff\xff\xff\x7f" + file.data[17:]
    return file


FAULTS = {
    "own ancestor": lambda: changed(bending_arm(), "nodes", 0, "children", to=[1]),
    "two parents": lambda: changed(bending_arm(), "nodes", 2, "children", to=[0]),
    "mesh 7, which is not there": lambda: changed(bending_arm(), "nodes", 2, "mesh", to=7),
    r"\$.nodes\[2\].scale": lambda: changed(bending_arm(), "nodes", 2, "scale", to=[1]),
    "joint that is not there": lambda: changed(bending_arm(), "skins", 0, "joints", to=[0]),
    "does not fit in buffer view": lambda: changed(Gltf().shown(), "accessors", 1, "count", to=5),
    "vertex that is not there": lambda: Gltf().shown(indices=[0, 1, 4]),
    "NORMAL does not fit": lambda: Gltf().shown(NORMAL=SQUARE[:3]),
    "not finite": lambda: Gltf().shown(POSITION=[(np.nan, 0, 0)] * 4),
    "has no mesh": lambda: Gltf(nodes=[{}]),
    "limit of 100,000": lambda: Gltf(nodes=[{}] * 100_001),
    "limit of 4,096 joints": lambda: changed(bending_arm(), "skins", 0, "joints", to=[0] * 4097),
    "limit of 1,024 morph targets": lambda: Gltf().shown(targets=[{}] * 1025),
    "limit of 5,000,000 triangles": many_instances,
    "limit of 2 GiB": meshopt_bomb,
    "holds more than its accessors say": draco_bomb,
    "16385 by 2, past the limit": lambda: textures((16385, 2)),
    "Image 0 is past the limit": lambda: textures((16000, 16000)),
    "textures pass the limit": lambda: textures(*[(8192, 8192 - n) for n in range(9)]),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_fault_or_an_excess_is_named_before_much_is_decoded(tmp_path, words):
    path = FAULTS[words]().save(tmp_path / "a.glb")
    tracemalloc.start()
    try:
        with pytest.raises(BadFile, match=words):
            load_surface(path)
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()
