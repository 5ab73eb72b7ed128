"""Files of meshes, and the materials and shaders that colour them."""

import copy
import struct

import trimesh

import sensepipe as sp
from sensepipe import assets
from sensepipe.assets import load_surface, vertex_colors
from sensepipe.testing import Rig
from support.fuzz.damage import damaged, one_damaged, saved, twisted
from support.gltf import SQUARE, everything, picture


def meshes():
    box, kinds = trimesh.creation.box(), ["obj", "ply", "stl", "stl_ascii", "off", "glb"]
    files = [(kind[:3], box.export(file_type=kind)) for kind in kinds]
    files.append(("ply", box.export(file_type="ply", encoding="ascii")))

    def attempt(rng):
        kind, data = rng.choice(files)
        name = f"{rng.random()}.{kind}"  # as meshes are cached by name
        path = saved(name, damaged(data.encode() if isinstance(data, str) else data, rng))
        load_surface(str(path))
        with Rig("sim.stylus") as rig:
            rig.send("scene", sp.Scene(objects={"a": sp.Model(mesh=path, size=0.05)}))
            rig.run(0.005)

    return attempt


def textured_meshes():
    header = """ply
format {} 1.0
comment TextureFile a.png
element vertex 4
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
element face 2
property list uchar int vertex_indices
property list uchar float texcoord
property int texnumber
element tristrips 1
property list int int vertex_indices
element edge 1
property int vertex1
property int vertex2
end_header
"""
    records = [("3f3B", (*corner, 9, 99, 255)) for corner in SQUARE]
    records.append(("B3iB6fi", (3, 0, 1, 2, 6, 0, 0, 1, 0, 1, 1, 0)))
    records.append(("B4iB8fi", (4, 0, 1, 2, 3, 8, 0, 0, 1, 0, 1, 1, 0, 1, 0)))
    records += [("6i", (5, 0, 1, 3, 2, -1)), ("2i", (0, 2))]
    text = "".join(" ".join(map(str, values)) + "\n" for _, values in records)
    packed = b"".join(struct.pack(f">{layout}", *values) for layout, values in records)
    obj = b"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv .6 .2 0\nvt 0 0\nvt 1 1\nvn 0 0 1\n"
    mtl = b"newmtl a\nKd 1 .5 0\nKs 1 1 1\nNs 30\nd 0.5\nPr 0.3\nmap_Kd -s 2 2 -o .1 0 a.png\n"
    files = {
        "text.ply": (header.format("ascii") + text).encode(),
        "binary.ply": header.format("binary_big_endian").encode() + packed,
        "a.obj": obj + b"usemtl a\ns 1\nf 1/1/1 2/2/1 3/1/1 -1/2/1\nl 1 2\np 3\n",
        "a.mtl": mtl + b"map_d -clamp on a.png\nbump -bm 2 a.png\nmap_Pm -imfchan g a.png\n",
        "a.png": picture(),
    }

    def attempt(rng):
        name = one_damaged(files, rng)
        for part in load_surface(name if name.endswith(".ply") else "a.obj").parts:
            vertex_colors(part)

    return attempt


def gltf():
    whole = everything()

    def attempt(rng):
        file, is_binary, way = copy.copy(whole), rng.random() < 0.7, rng.random()
        if way < 0.25:
            file.data = bytearray(file.data)
            for at in rng.sample(range(len(file.data)), 6):
                file.data[at] = rng.choice([0, 0x7F, 0xFF, rng.randrange(256)])
        elif way < 0.75:
            file.json = twisted(file.json, rng)
        data = file.encoded(is_binary) if way < 0.75 else damaged(file.encoded(is_binary), rng)
        surface = load_surface(str(saved("a.glb" if is_binary else "a.gltf", data)))
        for part in surface.parts:
            vertex_colors(part)
        for clip in surface.rig.clips if surface.rig else ():
            surface.rig.pose(clip, [0, 0.5, 9])

    return attempt


def shaders():
    from sensepipe_plugins.drawing.shader_clock import with_exact_time

    files = {
        "a.glsl": b"""#version 330
#include "b.glsl"
uniform vec3 tints[COUNT];  // one for each band
uniform mat2x3 turn; uniform float time, gain = 2.0;
in vec2 uv; out vec4 result;
void main() { result = vec4(tints[1] * wave(sin(time * 3.0) + fract(time)), 1); }
""",
        "b.glsl": b"#define COUNT 2\n/* even */ float wave(float x) { return cos(x); }\n",
    }
    values = {"tints": ["red", [0, 1, 0]], "turn": [[1, 0], [0, 1], [0, 0]]}

    def attempt(rng):
        one_damaged(files, rng)
        source = assets.load_shader("a.glsl")
        with_exact_time("\n".join(source.lines))
        given = twisted(values, rng) if rng.random() < 0.3 else values
        assets.ShaderInterface(source, "model").pack(given)

    return attempt
