"""Reads OBJ's material libraries, and brings their materials to glTF's model."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from sensepipe.assets.materials import Material, Texture, Textures
from sensepipe.assets.mtl_maps import MapStatement, MapTextures, parse_map
from sensepipe.assets.named_files import NamedFiles
from sensepipe.assets.surface import linear
from sensepipe.assets.text_lines import plain_text
from sensepipe.geometry import Floats

_NUMBERS = ("kd", "ke", "d", "tr", "pr", "pm", "ps", "pc", "aniso")
_NORMAL_MAPS = ("norm", "bump")
_MAPS = ("map_kd", "map_d", "map_ke", "map_pr", "map_pm", *_NORMAL_MAPS)
_ALIASES = {
    "map_bump": "bump",
    "map_kn": "norm",
    "map_norm": "norm",
    "map_normal": "norm",
    "map_opacity": "map_d",
    "map_emissive": "map_ke",
}
_EFFECTS_NOT_SHOWN = {"ps": "Ps", "pc": "Pc", "aniso": "aniso"}
_PLAIN = Material()


@dataclass(frozen=True)
class MtlMaterial:
    """The default is for a material that no library defines."""

    color: Floats | None = None
    """Kd, in linear RGB. A colour map takes its place, as exporters leave anything there."""
    has_color_map: bool = False
    textured: Material | None = None
    """None if it has no maps."""
    untextured: Material | None = None
    """None if it says no more than its colour."""

    @property
    def has_textures(self) -> bool:
        return self.textured is not None

    def material(self, with_textures: bool) -> Material | None:
        return (with_textures and self.textured) or self.untextured


@dataclass
class _Statements:
    folder: Path
    numbers: dict[str, list[float]] = field(default_factory=dict)
    maps: dict[str, MapStatement] = field(default_factory=dict)
    not_shown: list[str] = field(default_factory=list)


def read_materials(
    libraries: list[str], used: set[str], files: NamedFiles, decode: Textures
) -> defaultdict[str, MtlMaterial]:
    """The materials that are `used`, by name, with their maps if it is to `decode` them.

    Raises ValueError if a library is faulty.
    """
    defined: dict[str, _Statements] = {}
    for library in libraries:
        if path := files.find(library):
            try:
                defined |= _parse(path)
            except ValueError as error:
                raise ValueError(f"in {path.name}, {error}") from None
    if (unknown := sorted(used - {"", *defined})) and libraries and not files.missing:
        names = ", ".join(map(repr, unknown[:5]))
        files.remarks.append(f"No library defines the material {names}, so grey is shown.")
    wanted = {name: each for name, each in defined.items() if name in used}
    if not_shown := sorted({what for each in wanted.values() for what in each.not_shown}):
        files.remarks.append(f"These are not shown in its materials: {', '.join(not_shown)}.")
    paths = {
        (each.folder, statement.name): files.find(statement.name, each.folder)
        for each in defined.values()
        for statement in each.maps.values()
    }
    needed = [
        paths[each.folder, statement.name]
        for each in wanted.values()
        for keyword, statement in each.maps.items()
        if decode != "normal" or keyword in _NORMAL_MAPS
    ]
    pictures = files.decode({str(path): path for path in needed if path and decode})
    textures, materials = MapTextures(files.remarks), defaultdict(MtlMaterial)
    for name, each in wanted.items():
        maps = {
            keyword: textures.open(statement, pixels)
            for keyword, statement in each.maps.items()
            if (pixels := pictures.get(str(paths[each.folder, statement.name]))) is not None
        }
        materials[name] = _material(each, maps, textures)
        if each.numbers.get("d", [1])[0] <= 0:
            files.remarks.append(f"Its material {name!r} cannot be seen, as its d is 0.")
    return materials


def _parse(path: Path) -> dict[str, _Statements]:
    # Only names can be other than ASCII, and this keeps their bytes whatever their encoding.
    text = plain_text(path.read_bytes()).decode("utf-8", "surrogateescape").replace("\\\n", " ")
    defined, current = {}, _Statements(path.parent)
    for number, line in enumerate(text.split("\n"), 1):
        written, rest, *_ = [*line.strip().split(maxsplit=1), "", ""]
        keyword = _ALIASES.get(written.lower(), written.lower())
        words = rest.partition("#")[0].split()
        if keyword == "newmtl":
            current = defined[" ".join(words)] = _Statements(path.parent)
        elif keyword in _NUMBERS and words:
            if words[0] in ("spectral", "xyz", "-halo"):
                current.not_shown.append(f"{written} {words[0]}")
                continue
            current.numbers[keyword] = [_number(word, number) for word in words[:3]]
            if keyword in _EFFECTS_NOT_SHOWN and current.numbers[keyword][0]:
                current.not_shown.append(_EFFECTS_NOT_SHOWN[keyword])
        elif keyword in _MAPS and (statement := parse_map(rest)):
            current.maps[keyword] = statement
            current.not_shown += statement.not_shown
        # The ambient map is the colour map again, as exporters write it.
        elif rest and keyword != "map_ka" and re.fullmatch(r"map_\w+|disp|decal|refl", keyword):
            current.not_shown += [] if keyword in _MAPS else [written]
    return defined


def _number(word: str, line: int) -> float:
    try:
        if math.isfinite(value := float(word)):
            return value
    except ValueError:
        pass
    hint = ". Write decimals with a point" if "," in word else ""
    raise ValueError(f"line {line} has {word[:20]!r} for a number{hint}")


def _material(said: _Statements, maps: dict[str, Texture], textures: MapTextures) -> MtlMaterial:
    numbers = said.numbers
    fractions = {keyword: min(max(values[0], 0), 1) for keyword, values in numbers.items()}
    # Tr is 1 - d, but some exporters write it as d. None means a wholly invisible material.
    opacity = fractions.get("d", 1 - fractions.get("tr", 0) or 1)
    glow = np.resize(numbers.get("ke", [0]), 3)
    strength = max(glow.max(), 1)
    red, green, blue = (linear(glow / strength) * strength).tolist()
    plain = Material(
        opacity=opacity,
        alpha_mode="blend" if opacity < 1 else "opaque",
        emissive=(red, green, blue),
        metallic=fractions.get("pm", 0),
        roughness=fractions.get("pr"),
    )
    return MtlMaterial(
        color=linear(np.resize(numbers["kd"], 3)) if "kd" in numbers else None,
        has_color_map="map_kd" in maps,
        textured=_with_maps(plain, said, maps, textures) if maps else None,
        untextured=None if vars(plain) == vars(_PLAIN) else plain,
    )


def _with_maps(
    material: Material, said: _Statements, maps: dict[str, Texture], textures: MapTextures
) -> Material:
    def channel(keyword: str) -> tuple[Texture, str] | None:
        return (maps[keyword], said.maps[keyword].channel) if keyword in maps else None

    if opacity := channel("map_d"):
        texture, is_cutout = textures.with_opacity(maps.get("map_kd"), *opacity)
        cuts = is_cutout and material.opacity == 1
        material = replace(material, color_texture=texture, alpha_mode="mask" if cuts else "blend")
    elif "map_kd" in maps:
        material = replace(material, color_texture=textures.without_opacity(maps["map_kd"]))
    if "map_ke" in maps:
        glow = material.emissive if any(material.emissive) else (1, 1, 1)
        texture = textures.without_opacity(maps["map_ke"])
        material = replace(material, emissive=glow, emissive_texture=texture)
    if "map_pr" in maps or "map_pm" in maps:
        material = replace(
            material,
            metallic_roughness_texture=textures.packed(channel("map_pr"), channel("map_pm")),
            roughness=1 if "map_pr" in maps else material.roughness,
            metallic=1 if "map_pm" in maps else material.metallic,
        )
    if keyword := next((keyword for keyword in _NORMAL_MAPS if keyword in maps), None):
        texture, scale = textures.normal_map(maps[keyword]), said.maps[keyword].bump_multiplier
        material = replace(material, normal_texture=texture, normal_scale=scale)
    return material
