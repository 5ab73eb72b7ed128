"""Writes glTF files, as the specification lays them out."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
SQUARE = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
SQUARE_UVS = [(0, 1), (1, 1), (1, 0), (0, 0)]
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
QUARTERS = [[RED, GREEN], [BLUE, WHITE]]


def picture(pixels=QUARTERS, kind="PNG"):
    Image.fromarray(np.uint8(pixels)).save(file := io.BytesIO(), kind, lossless=True)
    return file.getvalue()


def turn(degrees, axis=(0, 0, 1)):
    half = np.radians(degrees) / 2
    return [*(np.sin(half) * np.array(axis)).tolist(), float(np.cos(half))]


class Gltf:
    """With no `scenes`, every node is shown."""

    def __init__(self, **top):
        self.json, self.data = {"asset": {"version": "2.0"}, **top}, b""

    def add(self, kind, **fields):
        self.json.setdefault(kind, []).append(fields)
        return len(self.json[kind]) - 1

    def view(self, data, **fields):
        start, self.data = len(self.data), self.data + data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **fields)

    def accessor(self, values, dtype="float32", **fields):
        array = np.array(values, dtype).reshape(len(values), -1)
        described = {
            "componentType": COMPONENTS.get(dtype, 5126),
            "count": len(array),
            "type": TYPES[array.shape[1]],
        }
        if "bufferView" not in fields:
            described["bufferView"] = self.view(array.tobytes())
        given = {key: value for key, value in (described | fields).items() if value is not None}
        return self.add("accessors", **given)

    def attributes(self, given):
        """Each is an accessor's number, or floats."""
        return {k: v if isinstance(v, int) else self.accessor(v) for k, v in given.items()}

    def mesh(self, indices=(0, 1, 2, 0, 2, 3), weights=None, **fields):
        """Fields in capitals are attributes. It is a square unless they say otherwise."""
        attributes = {"POSITION": SQUARE} | {k: fields.pop(k) for k in list(fields) if k.isupper()}
        if indices is not None:
            fields["indices"] = self.accessor(indices, "uint16")
        if "targets" in fields:
            fields["targets"] = [self.attributes(target) for target in fields["targets"]]
        primitives = [{"attributes": self.attributes(attributes), **fields}]
        return self.add("meshes", primitives=primitives, **{"weights": weights} if weights else {})

    def node(self, **fields):
        return self.add("nodes", **fields)

    def shown(self, **fields):
        self.node(mesh=self.mesh(**fields))
        return self

    def texture(self, image=None, **fields):
        """`image` is a picture's bytes, or its URI."""
        image = picture() if image is None else image
        where = {"uri": image} if isinstance(image, str) else {"bufferView": self.view(image)}
        return self.add("textures", source=self.add("images", **where), **fields)

    def textured(self, texture, uvs=SQUARE_UVS, **info):
        colored = {"baseColorTexture": {"index": texture, **info}}
        return self.shown(
            TEXCOORD_0=uvs, material=self.add("materials", pbrMetallicRoughness=colored)
        )

    def clip(self, name, *channels):
        """Each channel is a node, a path, times, values and perhaps an interpolation."""
        samplers = [
            {"input": self.accessor(times), "output": self.accessor(values)}
            | ({"interpolation": how[0]} if how else {})
            for _, _, times, values, *how in channels
        ]
        targets = [{"node": node, "path": path} for node, path, *_ in channels]
        listed = [{"sampler": number, "target": target} for number, target in enumerate(targets)]
        self.add("animations", name=name, samplers=samplers, channels=listed)

    def encoded(self, binary=True, uri=None):
        buffer = {"byteLength": len(self.data)}
        if not binary:
            inline = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
            buffer["uri"] = uri or inline
        text = json.dumps({"buffers": [buffer]} | self.json).encode()
        if not binary:
            return text
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.data), b"BIN\0") + self.data
        return struct.pack("<4s2I", b"glTF", 2, 12 + len(chunks)) + chunks

    def save(self, path, uri=None):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.encoded(path.suffix in (".glb", ".vrm"), uri))
        return str(path)

    def draco(self, vertices, triangles, metadata=False, **extra):
        """A mesh whose other attributes have ids in no particular order."""
        import DracoPy

        ids = {name: 9 - number for number, name in enumerate(extra)}
        data = DracoPy.encode(
            np.float32(vertices),
            np.uint32(triangles),
            quantization_bits=20,
            compression_level=7,
            create_metadata=metadata,
            generic_attributes={ids[name]: values for name, values in extra.items()},
        )
        (position,) = [a for a in DracoPy.decode(data).attributes if a["attribute_type"] == 0]
        packed = {"bufferView": self.view(data), "attributes": ids}
        ids["POSITION"] = position["unique_id"]
        attributes = {
            name: self.accessor(values, str(values.dtype), bufferView=None)
            for name, values in ({"POSITION": np.float32(vertices)} | extra).items()
        }
        primitive = {
            "attributes": attributes,
            "indices": self.accessor(np.ravel(triangles), "uint32", bufferView=None),
            "extensions": {"KHR_draco_mesh_compression": packed},
        }
        return self.add("meshes", primitives=[primitive])

    def meshopt(self, rows, mode="ATTRIBUTES", name="EXT_meshopt_compression", **fields):
        """A view whose plain buffer is not there."""
        import meshopt

        data = meshopt.encode_gltf_buffer(rows, mode, int(name.startswith("KHR")))
        number = self.view(data)
        view = self.json["bufferViews"][number]
        packed = view | {"byteStride": rows[0].nbytes, "count": len(rows), "mode": mode} | fields
        view |= {"buffer": 1, "byteLength": rows.nbytes, "extensions": {name: packed}}
        if mode == "ATTRIBUTES":
            view["byteStride"] = rows[0].nbytes
        return number


def bending_arm():
    """A strip along x from 0 to 2, with a shoulder at 0 and an elbow at 1 that "bend" raises."""
    file = Gltf()
    mesh = file.mesh(
        None,
        mode=5,
        POSITION=[(x, 0, z) for x in (0, 1, 2) for z in (0, 1)],
        NORMAL=[(0, 1, 0)] * 6,
        JOINTS_0=file.accessor([(0, 1, 0, 0)] * 6, "uint8"),
        WEIGHTS_0=[(1 - w, w, 0, 0) for w in (0, 0, 0.5, 0.5, 1, 1)],
    )
    elbow = file.node(name="elbow", translation=[1, 0, 0])
    shoulder = file.node(name="shoulder", children=[elbow])
    binds = np.tile(np.eye(4), (2, 1, 1))
    binds[1, 3, 0] = -1  # by columns
    skin = file.add("skins", joints=[shoulder, elbow], inverseBindMatrices=file.accessor(binds))
    file.node(mesh=mesh, skin=skin, translation=[50, 0, 0])
    file.clip("bend", (elbow, "rotation", [0, 2], [turn(0), turn(90)]))
    return file


def everything():
    """A file with a little of each feature."""
    file = bending_arm()
    sampler = file.add("samplers", wrapS=33648, minFilter=9984)
    moved = {"KHR_texture_transform": {"offset": [0.5, 0], "rotation": 1, "texCoord": 0}}
    info = {"index": file.texture(sampler=sampler), "extensions": moved}
    older = {"diffuseTexture": info, "specularGlossinessTexture": info, "glossinessFactor": 0.5}
    material = file.add(
        "materials",
        emissiveFactor=[1, 0, 0],
        normalTexture=info | {"scale": 2},
        extensions={"KHR_materials_pbrSpecularGlossiness": older},
    )
    mesh = file.mesh(
        material=material,
        TEXCOORD_0=SQUARE_UVS,
        NORMAL=[(0, 0, 1)] * 4,
        TANGENT=[(1, 0, 0, 1)] * 4,
        COLOR_0=[(1, 1, 1, 0.5)] * 4,
        targets=[{"POSITION": SQUARE, "NORMAL": SQUARE}],
        weights=[0.5],
    )
    places = file.attributes({"TRANSLATION": SQUARE, "SCALE": [(1, -1, 1)] * 4})
    copied = file.node(mesh=mesh, extensions={"EXT_mesh_gpu_instancing": {"attributes": places}})
    file.clip(
        "swell",
        (copied, "weights", [0, 1], [0, 0, 1, 0, 1, 0], "CUBICSPLINE"),
        (copied, "scale", [0, 1], [(1, 1, 1), (2, 2, 2)], "STEP"),
    )
    file.json["extensions"] = {"KHR_lights_punctual": {"lights": [{"type": "spot", "range": 2}]}}
    lit = {"KHR_lights_punctual": {"light": 0}}
    file.node(mesh=file.mesh(mode=2), matrix=np.eye(4).ravel().tolist(), extensions=lit)
    file.node(mesh=file.draco(SQUARE, [(0, 1, 2), (0, 2, 3)], TEXCOORD_0=np.float32(SQUARE_UVS)))
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(b"\2"), "componentType": 5121},
        "values": {"bufferView": file.view(np.float32([3, 3, 3]).tobytes())},
    }
    packed = file.accessor(SQUARE, bufferView=file.meshopt(np.float32(SQUARE)), sparse=sparse)
    file.shown(POSITION=packed, mode=0, material=material, TEXCOORD_0=SQUARE_UVS)
    file.json["scenes"] = [{"nodes": list(range(1, len(file.json["nodes"])))}]
    return file


def slider():
    """A square, 0.2 wide, that "slide" takes along x from -0.8 to 0.8 in a second."""
    file = Gltf()
    node = file.node(mesh=file.mesh(POSITION=np.multiply(SQUARE, 0.1)))
    file.clip("slide", (node, "translation", [0, 1], [(-0.8, 0, 0), (0.8, 0, 0)]))
    file.clip("rise", (node, "translation", [0, 1], [(0, 0, 0), (0, 0.8, 0)]))
    return file
