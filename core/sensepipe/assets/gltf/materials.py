"""Reads the materials that a scene uses, and their pictures."""

import math
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

import numpy as np

from sensepipe.assets.gltf import schema
from sensepipe.assets.gltf.document import Document, embedded, is_embedded
from sensepipe.assets.gltf.schema import TextureInfo, item
from sensepipe.assets.materials import Filter, Material, Texture, Textures, Wrap
from sensepipe.geometry import Floats

_NEAREST = 9728
_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}
_MINIFY: dict[int, tuple[Filter, Filter | None]] = {
    9728: ("nearest", None),
    9729: ("linear", None),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
}
_ALPHA_MODES: dict[str, Literal["opaque", "mask", "blend"]] = {
    "OPAQUE": "opaque",
    "MASK": "mask",
    "BLEND": "blend",
}


class Materials:
    """Decodes the `used` materials' pictures together. Without `decode`, it only finds them."""

    def __init__(self, document: Document, used: Iterable[int], decode: Textures) -> None:
        self._document = document
        self._made: dict[tuple[int, int], Material] = {}
        materials = [item(document.gltf.materials, index, "material") for index in used]
        images = {self._image(info) for m in materials for info in _textures(m).values()}
        self._names = {i: self._name(i) for i in sorted(i for i in images if i is not None)}
        sources = {name: self._source(image) for image, name in self._names.items()}
        found = {name: source for name, source in sources.items() if source is not None}
        if decode == "normal":
            maps = {self._image(info) for m in materials if (info := _textures(m).get("normal"))}
            names = {name for image, name in self._names.items() if image in maps}
            found = {name: source for name, source in found.items() if name in names}
        self._pixels = document.files.decode(found) if decode else {}

    def get(self, index: int | None, uv_sets: int) -> Material | None:
        """For a primitive with so many sets of texture coordinates."""
        if index is None:
            return None
        if (index, uv_sets) not in self._made:
            self._made[index, uv_sets] = self._make(self._document.gltf.materials[index], uv_sets)
        return self._made[index, uv_sets]

    def _make(self, given: schema.Material, uv_sets: int) -> Material:
        textures = {role: self._texture(info, uv_sets) for role, info in _textures(given).items()}
        pbr, extensions = given.pbr_metallic_roughness, given.extensions
        red, green, blue, opacity = map(_share, pbr.base_color_factor)
        glow = [max(0, c * extensions.glow.emissive_strength) for c in given.emissive_factor]
        if extensions.unlit is not None or (given.emissive_texture and not textures["emissive"]):
            glow = [0, 0, 0]  # with its texture lost, all of it would glow
        material = Material(
            color=(red, green, blue),
            opacity=opacity,
            color_texture=textures.get("color"),
            metallic=_share(pbr.metallic_factor),
            roughness=_share(pbr.roughness_factor),
            metallic_roughness_texture=textures.get("metallic_roughness"),
            normal_texture=textures.get("normal"),
            normal_scale=given.normal_texture.scale if given.normal_texture else 1,
            occlusion_texture=textures.get("occlusion"),
            occlusion_strength=_share(t.strength) if (t := given.occlusion_texture) else 1,
            emissive=(glow[0], glow[1], glow[2]),
            emissive_texture=textures.get("emissive"),
            alpha_mode=_ALPHA_MODES[given.alpha_mode],
            alpha_cutoff=given.alpha_cutoff,
            lit=extensions.unlit is None,
            double_sided=given.double_sided,
        )
        if extensions.specular_glossiness is None or not material.lit:
            return material
        from sensepipe.assets.gltf.specular_glossiness import converted

        diffuse, specular = textures.get("diffuse"), textures.get("specular")
        if diffuse and specular and not _line_up(diffuse, specular):
            self._document.remark(
                "A specular texture that does not line up with its diffuse one is averaged."
            )
            mean = specular.pixels.mean(axis=(0, 1), keepdims=True)
            specular = replace(specular, pixels=np.rint(mean).astype(np.uint8))
        if sizes := [texture.pixels.shape[:2] for texture in (diffuse, specular) if texture]:
            self._document.reserve(7 * int(np.prod(np.max(sizes, axis=0))))
        return converted(material, extensions.specular_glossiness, diffuse, specular)

    def _texture(self, info: TextureInfo, uv_sets: int) -> Texture | None:
        gltf, transform = self._document.gltf, info.extensions.transform
        image = self._image(info)
        if image is None or (pixels := self._pixels.get(self._names[image])) is None:
            return None
        uv_set = info.tex_coord
        if transform and transform.tex_coord is not None:
            uv_set = transform.tex_coord
        if uv_set >= uv_sets:
            self._document.remark(f"A texture is left out, as its mesh has no TEXCOORD_{uv_set}.")
            return None
        number = gltf.textures[info.index].sampler
        sampler = schema.Sampler() if number is None else item(gltf.samplers, number, "sampler")
        return Texture(
            pixels,
            uv_set,
            None if transform is None else _uv_matrix(transform),
            (_WRAPS.get(sampler.wrap_s, "repeat"), _WRAPS.get(sampler.wrap_t, "repeat")),
            "nearest" if sampler.mag_filter == _NEAREST else "linear",
            *_MINIFY.get(sampler.min_filter, ("linear", "linear")),
        )

    def _image(self, info: TextureInfo) -> int | None:
        texture = item(self._document.gltf.textures, info.index, "texture")
        webp = texture.extensions.webp.source
        if webp is None and texture.source is None:
            self._document.remark(f"Texture {info.index} is left out: it is no PNG, JPEG or WebP.")
        return texture.source if webp is None else webp

    def _name(self, index: int) -> str:
        image = item(self._document.gltf.images, index, "image")
        if image.uri is not None and not is_embedded(image.uri):
            return unquote(image.uri)
        return f"Image {index} ({image.name})" if image.name else f"Image {index}"

    def _source(self, index: int) -> Path | bytes | None:
        image = self._document.gltf.images[index]
        if image.buffer_view is not None:
            data = self._document.view(image.buffer_view)
            self._document.reserve(len(data))
            return bytes(data)
        if image.uri is None:
            return b""
        return embedded(image.uri) if is_embedded(image.uri) else self._document.find(image.uri)


def _textures(material: schema.Material) -> dict[str, TextureInfo]:
    """Those that it is shown with, by their roles."""
    pbr = material.pbr_metallic_roughness
    roles = {"color": pbr.base_color_texture}
    if material.extensions.unlit is None:
        roles["metallic_roughness"] = pbr.metallic_roughness_texture
        if older := material.extensions.specular_glossiness:
            roles = {
                "diffuse": older.diffuse_texture,
                "specular": older.specular_glossiness_texture,
            }
        roles["normal"] = material.normal_texture
        roles["occlusion"] = material.occlusion_texture
        roles["emissive"] = material.emissive_texture
    return {role: info for role, info in roles.items() if info}


def _uv_matrix(transform: schema.TextureTransform) -> Floats:
    """glTF's v runs down the picture, and ours up."""
    cosine, sine = math.cos(transform.rotation), math.sin(transform.rotation)
    matrix = np.eye(3)
    matrix[:2, :2] = np.array([[cosine, sine], [-sine, cosine]]) * transform.scale
    matrix[:2, 2] = transform.offset
    flip = np.array([[1, 0, 0], [0, -1, 1], [0, 0, 1]])
    return np.asarray((flip @ matrix @ flip)[:2])


def _line_up(a: Texture, b: Texture) -> bool:
    first, second = (np.eye(2, 3) if t.transform is None else t.transform for t in (a, b))
    return a.uv_set == b.uv_set and np.allclose(first, second)


def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0)
