"""One renderer that many tests draw with, and small glTF files for them to draw."""

import base64
import io
import json

import numpy as np
from PIL import Image

from sensepipe import Scene
from support.pictures import views_of_screen

SIZE = 64
SCREEN = [[-1, -1, 0], [1, -1, 0], [-1, 1, 0]]
_SQUARE = {
    "POSITION": [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)],
    "NORMAL": [(0, 0, 1)] * 4,
    "TEXCOORD_0": [(0, 1), (1, 1), (1, 0), (0, 0)],
}


class Easel:
    """It looks from far along +z at the square from -1 to 1."""

    def __init__(self, rig):
        self.rig, self.views = rig, views_of_screen(SCREEN, (0, 0, 20))

    def __call__(self, views=None, **objects):
        self.rig.send("views", views or self.views)
        self.rig.send("scene", Scene(objects=objects))
        self.rig.run(0.01)
        return self.rig.node.display.picture().astype(int)


def at(picture, x, y=0.0):
    return picture[int((1 - y) * SIZE / 2), int((1 + x) * SIZE / 2)]


def light_of(levels):
    """By the sRGB standard."""
    coded = np.asarray(levels) / 255
    return np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)


def write_square(
    file,
    material,
    pictures=(),
    sampler=None,
    indices=(0, 1, 2, 0, 2, 3),
    mode=4,
    more=(),
    **columns,
):
    """A glTF of one primitive. Each picture is a texture, and an attribute of None is left out."""
    arrays = {k: np.float32(v) for k, v in (_SQUARE | columns).items() if v is not None}
    primitive = {"attributes": {name: index for index, name in enumerate(arrays)}, "material": 0}
    every = [*arrays.values(), np.uint32(indices)[:, None]]
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive | {"indices": len(arrays), "mode": mode}]}],
        "materials": [material],
        "buffers": [{"uri": _uri(each.tobytes()), "byteLength": each.nbytes} for each in every],
        "bufferViews": [{"buffer": i, "byteLength": each.nbytes} for i, each in enumerate(every)],
        "accessors": [_accessor(index, each) for index, each in enumerate(every)],
        "images": [{"uri": _uri(_png(picture))} for picture in pictures],
        "samplers": [sampler or {"magFilter": 9728}],
        "textures": [{"source": index, "sampler": 0} for index in range(len(pictures))],
    }
    file.write_text(json.dumps(document | dict(more)), encoding="utf-8")
    return str(file)


def _accessor(index, array):
    return {
        "bufferView": index,
        "componentType": 5126 if array.dtype == np.float32 else 5125,
        "count": len(array),
        "type": f"VEC{array.shape[1]}".replace("VEC1", "SCALAR"),
    }


def _png(rows):
    Image.fromarray(np.uint8(rows)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _uri(data):
    return f"data:application/octet-stream;base64,{base64.b64encode(data).decode()}"
