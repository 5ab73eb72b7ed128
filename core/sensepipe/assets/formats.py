"""Reads PLY, STL, OFF and glTF files, through trimesh."""

import codecs
import io
import logging
import re
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from sensepipe.assets.materials import Material, Texture
from sensepipe.assets.surface import Part, Surface, linear
from sensepipe.geometry import Floats

# trimesh logs a traceback for a missing texture. The resolver notes those instead.
logging.getLogger("trimesh").addHandler(logging.NullHandler())


class _Resolver(trimesh.resolvers.FilePathResolver):
    def __init__(self, path: Path) -> None:
        super().__init__(str(path))
        self.missing: list[str] = []
        self.found: list[Path] = []
        self._folder = path.parent

    def get(self, name: str) -> Any:
        try:
            data = super().get(name)
        except OSError:
            self.missing.append(name)
            raise
        places = [self._folder / name.strip(), self._folder / Path(name.strip()).name]
        self.found += [place for place in places if place.is_file()][:1]
        return data


def read_with_trimesh(path: Path) -> Surface:
    """Raises ValueError if the file is faulty."""
    kind = path.suffix[1:].lower()
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    _check_whole(kind, data)
    resolver = _Resolver(path)
    try:
        scene = trimesh.load_scene(io.BytesIO(data), kind, resolver, process=False)
        if kind == "ply" and resolver.missing:  # its vertex colours will have to do
            options: dict[str, Any] = {"skip_materials": True, "fix_texture": False}
            scene = trimesh.load_scene(io.BytesIO(data), kind, process=False, **options)
        placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
        parts = [
            _part(scene.geometry[name], matrix, is_gltf=kind in ("glb", "gltf"))
            for matrix, name in placed
            if len(getattr(scene.geometry[name], "faces", ()))
        ]
    except Exception as error:  # a faulty file raises whatever it first trips over
        raise ValueError(f"it is damaged or cut short ({type(error).__name__}: {error})") from None
    return Surface(tuple(parts), tuple(resolver.missing), tuple(resolver.found))


def _check_whole(kind: str, data: bytes) -> None:
    """Of a text file that is cut short, trimesh would give the part that is there."""
    if kind == "ply" and re.match(rb"ply\s+format ascii", data):
        header, _, body = data.partition(b"end_header")
        promised = sum(map(int, re.findall(rb"(?m)^element \S+ (\d+)", header)))
    elif kind == "off":
        counts = re.search(rb"OFF\s*(\d+)\s+(\d+).*", data := re.sub(rb"#.*", b"", data))
        promised, body = (
            (int(counts[1]) + int(counts[2]), data[counts.end() :]) if counts else (0, b"")
        )
    else:
        return
    lines = [line for line in body.splitlines() if line.strip()]
    last = lines[-1].split() if lines else []
    cut_in_face = bool(last) and last[0] in (b"3", b"4") and len(last) <= int(last[0])
    if len(lines) < promised or cut_in_face:
        raise ValueError("it is cut short: its header promises more than it holds")


def _part(mesh: Any, matrix: Floats, is_gltf: bool) -> Part:
    def decode(rgba: Any) -> Floats:
        shares: Floats = trimesh.visual.color.to_rgba(rgba)[..., :3] / 255
        return shares if is_gltf else linear(shares)  # glTF's colours are linear already

    vertices = trimesh.transform_points(mesh.vertices, matrix)
    triangles, visual = np.asarray(mesh.faces, dtype=np.intp), mesh.visual
    colors: Floats | None = None
    if visual.kind == "face":
        colors = np.repeat(decode(visual.face_colors), 3, axis=0)
        corners = np.arange(triangles.size).reshape(-1, 3)
        return Part(vertices[triangles.ravel()], corners, colors=colors)
    if visual.kind != "texture":
        colors = decode(visual.vertex_colors) if visual.kind == "vertex" else None
        return Part(vertices, triangles, colors=colors)
    material = visual.material
    image = getattr(material, "baseColorTexture" if is_gltf else "image", None)
    # For a texture that it cannot find, trimesh makes up a tiny grey one.
    textured = image is not None and visual.uv is not None and (is_gltf or image.size != (2, 2))
    tints = [getattr(material, "baseColorFactor", None), visual.vertex_attributes.get("color")]
    own = mesh.vertex_attributes.get("color", ())
    if not textured and len(own) == len(vertices):
        tints.append(own)
    for tint in tints:
        if tint is not None:
            colors = decode(tint) * (np.ones_like(vertices) if colors is None else colors)
    if not (textured and image):
        return Part(vertices, triangles, None, colors)
    look = Material(color_texture=Texture(np.asarray(image.convert("RGB"))))
    return Part(vertices, triangles, None, colors, (visual.uv,), look)
