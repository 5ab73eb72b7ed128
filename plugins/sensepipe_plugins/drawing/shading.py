"""Chooses the shaders for a part, from its material and what its model asks for.

In software, a shader pays for every feature that it has, used or not. So each is a `#define`.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import moderngl
import numpy as np

from sensepipe import rgb
from sensepipe.assets import Material, Texture, linear
from sensepipe_plugins.drawing.gpu_mesh import GpuPart
from sensepipe_plugins.drawing.skinning import Table
from sensepipe_plugins.drawing.textures import MATERIAL_UNITS, GpuPicture, MeshPictures

PLAIN_ROUGHNESS = 0.6
"""Of a mesh that does not say, when it must be shaded for each pixel."""
USER = "user"
"""Stands for the names of the shaders, in the `Variant` of a model that has its own."""
_SHADOW_CUTOFF = 0.5  # a blended part casts a shadow where it is more opaque than this
_SRGB_MAPS = ("color", "emissive")


class Finish(NamedTuple):
    """What a model puts in the place of its mesh's own materials."""

    metallic: float | None = None
    roughness: float | None = None
    emissive: str | tuple[float, float, float] | None = None
    lit: bool = True


class Style(NamedTuple):
    """All that models must have in common to be one draw, besides their mesh."""

    keeps_colors: bool
    is_translucent: bool
    finish: Finish | None


class Variant(NamedTuple):
    """Names a program."""

    vertex: str
    fragment: str
    defines: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Shading:
    """How to draw one part."""

    part: GpuPart
    variant: Variant
    uniforms: dict[str, Any]
    maps: list[tuple[GpuPicture, Texture, int]]
    """Each with its unit."""
    is_blended: bool = False
    tables: tuple[Table, ...] = ()

    def sorts_triangles(self, is_outside: bool) -> bool:
        """Whether a blended part's own triangles may lie over each other, and are worth sorting."""
        is_cheap = self.variant.vertex == "plain" and self.part.material.alpha_mode != "blend"
        return self.is_blended and not is_cheap and not (self.part.closed and is_outside)


def shading_of(part: GpuPart, pictures: MeshPictures, style: Style, has_lights: bool) -> Shading:
    """`has_lights` is whether the scene has lighting of its own."""
    material = _finished(part.material, style.finish or Finish())
    is_blended = style.is_translucent or material.alpha_mode == "blend"
    defines, uniforms = _opacity_of(part, material)
    defines += ["TRANSLUCENT"] * is_blended + ["PAINTED"] * (not style.keeps_colors)
    maps = {"color": material.color_texture if style.keeps_colors or uniforms else None}
    if not material.lit:
        shader = "unlit"
        defines += ["POINTS"] * (part.mode == moderngl.POINTS)
        defines += ["WHITE"] * (part.is_bare and part.material.lit and style.keeps_colors)
    elif not has_lights and _is_plain(material) and "normal" in part.attributes:
        shader = "plain"
    else:
        shader = "pbr"
        maps |= {
            "metallic_roughness": material.metallic_roughness_texture,
            "normal": material.normal_texture,
            "occlusion": material.occlusion_texture,
            "emissive": material.emissive_texture if any(material.emissive) else None,
        }
        defines += ["EMISSIVE"] * any(material.emissive)
        uniforms |= _factors_of(material, style.finish or Finish())
    return _with_maps(part, pictures, (shader, shader), defines, uniforms, maps, is_blended)


def user_shading_of(part: GpuPart, pictures: MeshPictures, style: Style) -> Shading:
    """For a shader of the user's. Its texture is on unit 0, as its file has it: in sRGB."""
    material, maps = part.material, []
    defines = [f"HAS_{n.upper()}" for n in ("normal", "vertex_opacity") if n in part.attributes]
    defines += ["POINTS"] * (part.mode == moderngl.POINTS)
    defines += ["WHITE"] * (part.is_bare and style.keeps_colors)
    uv_sets = int("uv0" in part.attributes)
    if (texture := material.color_texture) and (index := part.uv_indices.get(texture)) is not None:
        defines, uv_sets = [*defines, f"COLOR_POINT texture_points[{index}]"], index + 1
        maps = [(pictures.get(texture, False), texture, 0)] if style.keeps_colors else []
    variant = Variant(USER, USER, (f"UV_SETS {uv_sets}", *defines))
    uniforms = {"sensepipe_opacity": 1 if material.alpha_mode == "opaque" else material.opacity}
    is_blended = style.is_translucent or material.alpha_mode == "blend"
    return Shading(part, variant, uniforms, maps, is_blended)


def shadow_shading_of(part: GpuPart, pictures: MeshPictures) -> Shading:
    material = part.material
    if material.alpha_mode == "blend":
        material = replace(material, alpha_mode="mask", alpha_cutoff=_SHADOW_CUTOFF)
    defines, uniforms = _opacity_of(part, material)
    maps = {"color": material.color_texture if uniforms else None}
    return _with_maps(part, pictures, ("unlit", "depth"), [*defines, "PAINTED"], uniforms, maps)


def _finished(material: Material, finish: Finish) -> Material:
    changes: dict[str, Any] = {"lit": material.lit and finish.lit}
    if finish.metallic is not None:
        changes |= {"metallic": finish.metallic, "roughness": _roughness_of(material)}
    if finish.roughness is not None:
        changes["roughness"] = finish.roughness
    if finish.emissive is not None:
        changes |= {"emissive": tuple(linear(rgb(finish.emissive))), "emissive_texture": None}
    return replace(material, **changes)


def _is_plain(material: Material) -> bool:
    has_more = material.metallic or material.normal_texture or any(material.emissive)
    return material.roughness is None and not has_more


def _roughness_of(material: Material) -> float:
    return PLAIN_ROUGHNESS if material.roughness is None else material.roughness


def _opacity_of(part: GpuPart, material: Material) -> tuple[list[str], dict[str, Any]]:
    if material.alpha_mode == "opaque":
        return [], {}
    defines = ["MASKED" if material.alpha_mode == "mask" else "BLENDED"]
    return defines, {"material_opacity": material.opacity, "alpha_cutoff": material.alpha_cutoff}


def _factors_of(material: Material, finish: Finish) -> dict[str, Any]:
    return {
        "metallic_roughness": (material.metallic, _roughness_of(material)),
        "ignores_map": (finish.metallic is not None, finish.roughness is not None),
        "normal_strength": material.normal_scale,
        "occlusion_strength": material.occlusion_strength,
        "emissive": np.array(material.emissive),
    }


def _with_maps(
    part: GpuPart,
    pictures: MeshPictures,
    shaders: tuple[str, str],
    defines: list[str],
    uniforms: dict[str, Any],
    maps: dict[str, Texture | None],
    is_blended: bool = False,
) -> Shading:
    bound, uv_sets = [], 0
    for (name, texture), unit in zip(maps.items(), MATERIAL_UNITS, strict=False):
        if texture is None or (index := part.uv_indices.get(texture)) is None:
            continue
        point, uv_sets = f"texture_points[{index}]", max(uv_sets, index + 1)
        if "mirror" in texture.wrap:
            along_u, along_v = (int(wrap == "mirror") for wrap in texture.wrap)
            point = f"mirrored({point}, vec2({along_u}, {along_v}))"
        defines.append(f"{name.upper()}_POINT {point}")
        uniforms[f"{name}_map"] = unit
        bound.append((pictures.get(texture, name in _SRGB_MAPS), texture, unit))
    optional = ("normal", "tangent", "vertex_opacity")
    defines += [f"HAS_{name.upper()}" for name in optional if name in part.attributes]
    variant = Variant(*shaders, (*defines, f"UV_SETS {uv_sets}"))
    return Shading(part, variant, uniforms, bound, is_blended)
