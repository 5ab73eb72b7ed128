"""Each limit that the docs state for a kind of file, at it and just past it."""

import os
import wave
from contextlib import closing, nullcontext
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sensepipe import BadFile, BadPipeline, assets
from sensepipe.testing import Rig
from support.canvas import font_file, write_video
from support.gltf import SQUARE, Gltf, bending_arm
from support.soak import in_soak

MIB = 1 << 20


def sound(frames=10, rate=1000, channels=1):
    with wave.open("a.wav", "wb") as file:
        file.setparams((channels, 1, rate, frames, "NONE", ""))
        file.writeframes(bytes(frames * channels))
    assert assets.load_sound("a.wav").frames.shape == (frames, channels)


def panorama(width=1, height=1):
    Path("a.hdr").write_bytes(
        b"#?RGBE\n\n-Y %d +X %d\n" % (height, width) + b"@" * 4 * width * height
    )
    assert assets.load_panorama("a.hdr").shape == (height, width, 3)


def photo(height):
    Image.new("1", (10_000, height)).save("a.png")
    assert assets.load_picture("a.png").shape == (height, 10_000, 3)


def video(height):
    def enlarge(movie, stream):
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = 8192, height, "gray"

    write_video(Path("a.mkv"), [0], "ffv1", adjust=enlarge)
    with closing(assets.VideoFile("a.mkv")) as file:
        assert file.frame_at(0).pixels.shape == (height, 8192, 3)


def font(size):
    Path("a.ttf").write_bytes(font_file("DejaVuSans.ttf").read_bytes())
    os.truncate("a.ttf", size)
    assert assets.load_font(str(Path("a.ttf").absolute())).has("a")


def shader_bytes(size):
    Path("a.glsl").write_bytes(b"uniform float a; //".ljust(size))
    assert assets.load_shader("a.glsl").lines[0].startswith("uniform")


def shader_files(count):
    for number in range(count):
        Path(f"{number}.glsl").write_bytes(b'#include "%d.glsl"' % ((number + 1) % count))
    assert len(assets.load_shader("0.glsl").files) == count


def loaded(file):
    return assets.load_surface(file.save(Path("a.glb")))


def textures(*sizes):
    file = Gltf()
    for number, size in enumerate(sizes):
        Image.new("1", size).save(f"{number}.png")
        file.textured(file.texture(f"{number}.png"))
    assert not loaded(file).remarks


def nodes(count):
    assert loaded(Gltf(nodes=[{}] * (count - 1)).shown()).parts


def primitives(count):
    file = Gltf().shown()
    file.json["meshes"][0]["primitives"] *= 2
    file.json["nodes"] *= 50_000
    file.json["nodes"] += [{"mesh": file.mesh()}] * (count - 100_000)
    assert len(loaded(file).joined()[1]) == 2 * count


def joints(count):
    file = bending_arm()
    file.json["skins"] = [{"joints": [0, 1, *(file.node() for _ in range(count - 2))]}]
    assert loaded(file).rig


def morph_targets(count):
    file = Gltf()
    assert loaded(file.shown(targets=[{"POSITION": file.accessor(SQUARE)}] * count)).rig


def points(count):
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {count}\n"
    header += "".join(f"property uchar {axis}\n" for axis in "xyz") + "end_header\n"
    Path("a.ply").write_bytes(header.encode() + b"\1\1\1" + bytes(3 * count - 3))
    assert len(assets.load_surface("a.ply").points[0].vertices) == count


def concave_face(corners):
    turns, radii = np.linspace(0, 2 * np.pi, corners, endpoint=False), 2 - np.arange(corners) % 2
    lines = [
        f"v {r * np.cos(t):.7f} {r * np.sin(t):.7f} 0" for r, t in zip(radii, turns, strict=True)
    ]
    Path("a.obj").write_text("\n".join([*lines, f"f {' '.join(map(str, range(1, corners + 1)))}"]))
    assert len(assets.load_surface("a.obj").parts[0].triangles) == corners - 2


def first_body(name, text):
    Path(name).write_text(text, "utf-8")
    with Rig("files.bodies", file=name) as rig:
        rig.run(0.001)
        return rig.sent("bodies")[0].bodies[0]


def bvh(joints, frames=1):
    bones = "".join(f"JOINT b{n}\n{{\nOFFSET 0 0.01 0\n}}\n" for n in range(joints - 1))
    text = f"HIERARCHY\nROOT Hips\n{{\nOFFSET 0 0 0\nCHANNELS 1 Xposition\n{bones}}}\nMOTION\n"
    text += f"Frames: {frames}\nFrame Time: 0.1\n" + "0\n" * frames
    assert len(first_body("a.bvh", text).joints) == joints


def motive(markers):
    columns = [["", "", "", "Frame", 0], ["Type", "Name", "", "Time", 0]]
    columns += [["Marker", f"m{n}", "Position", axis, 1] for n in range(markers) for axis in "XYZ"]
    rows = [",".join(map(str, row)) for row in zip(*columns, strict=True)]
    text = "\n".join(["Format Version,1.23,Length Units,Meters", *rows])
    assert len(first_body("a.csv", text).joints) == markers


def title(lines):
    assert (
        first_body("a.csv", "A take\n" * lines + "time,head_x,head_y,head_z\n0,0,1,2\n").head[2]
        == 2
    )


QUICK = {
    "a sound's length": (lambda n: sound(frames=600_000 + n), "limit of 600 seconds"),
    "a sound's highest rate": (lambda n: sound(rate=384_000 + n), "from 1000 to 384000"),
    "a sound's lowest rate": (lambda n: sound(rate=1000 - n), "from 1000 to 384000"),
    "a sound's channels": (lambda n: sound(channels=2 + n), "mono or stereo"),
    "a panorama's width": (lambda n: panorama(width=8192 + n), "limit is 8192 by 4096"),
    "a panorama's height": (lambda n: panorama(height=4096 + n), "limit is 8192 by 4096"),
    "a font": (lambda n: font(128 * MIB + n), "limit of 128 MiB"),
    "a shader's size": (lambda n: shader_bytes(MIB + n), "limit of 1 MiB"),
    "a shader's files": (lambda n: shader_files(64 + n), "at most 64 files"),
    "a texture's side": (lambda n: textures((16_384 + n, 1)), "limit of 16384 pixels a side"),
    "glTF's joints": (lambda n: joints(4096 + n), "limit of 4,096 joints"),
    "morph targets": (lambda n: morph_targets(1024 + n), "limit of 1,024 morph targets"),
    "BVH's joints": (lambda n: bvh(256 + n), "limit of 256"),
    "Motive's markers": (lambda n: motive(256 + n), "limit of 256"),
    "a table's title": (lambda n: title(99 + n), "needs a header"),
}
SLOW = {
    "a sound's size": (lambda n: sound(64 * MIB + n, 384_000, 2), "limit of 174 seconds"),
    "a whole panorama": (lambda n: panorama(8192, 4096 + n), "limit is 8192 by 4096"),
    "a photo": (lambda n: photo(8000 + n), "limit of 80 million pixels"),
    "a video": (lambda n: video(4320 + n), "limit of 8192 by 4320"),
    "a texture": (lambda n: textures((16_384, 8192 + n)), "16384 by 8193, past the limit"),
    "all textures": (lambda n: textures(*[(4096, 4096)] * 32, *[(1, 1)] * n), "textures pass"),
    "glTF's nodes": (lambda n: nodes(100_000 + n), "nodes, past the limit of 100,000"),
    "glTF's primitives": (lambda n: primitives(100_000 + n), "limit of 100,000 primitives"),
    "points": (lambda n: points(15_000_000 + n), "limit of 15,000,000"),
    "a concave face": (lambda n: concave_face(50_000 + n), "limit of 50,000 corners"),
    "motion capture's points": (lambda n: bvh(250, 40_000 + n), "limit of 40,000 frames"),
}


@pytest.mark.parametrize("past", [0, 1], ids=["at", "past"])
@pytest.mark.parametrize("limit", [*QUICK, *in_soak(*SLOW)])
def test_a_file(limit, past, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    read, words = (QUICK | SLOW)[limit]
    with pytest.raises((BadFile, BadPipeline), match=words) if past else nullcontext():
        read(past)
