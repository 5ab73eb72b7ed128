"""MTL's texture statements: their options, and their pictures in the channels that glTF uses."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sensepipe.assets.materials import Texture, Wrap
from sensepipe.assets.named_files import Pixels

BUMP_DEPTH = 0.01
"""From black to white in a height map, as a share of the picture's width. MTL gives no unit."""

_NUMBER = r"[-+]?(?:\d{1,30}(?:\.\d*)?|\.\d+)(?:e[-+]?\d\d?)?"
# A name may begin with a number, so each option takes no more than it can have.
_OPTION = re.compile(
    rf"""-(?: (o|s|t) ((?:\s+{_NUMBER}){{1,3}})
            | (mm) ((?:\s+{_NUMBER}){{1,2}})
            | (bm|boost|texres|blendu|blendv|cc|clamp|imfchan|type|colorspace) \s+ (\S+)
         ) \s+""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class MapStatement:
    """A picture's name, and the words after each of its options."""

    name: str
    options: dict[str, list[str]]

    def numbers(self, option: str, *defaults: float) -> list[float]:
        words = self.options.get(option, [])
        given = [float(word) for word in words if re.fullmatch(_NUMBER, word)]
        return [*given, *defaults[len(given) :]][: len(defaults)]

    @property
    def channel(self) -> str:
        """Where a map of one number is read: r, g, b, m for alpha, or l for luminance."""
        return self.options.get("imfchan", [""])[0]

    @property
    def bump_multiplier(self) -> float:
        return self.numbers("bm", 1)[0]

    @property
    def not_shown(self) -> list[str]:
        return ["-t"] if any(self.numbers("t", 0, 0)) else []


def parse_map(text: str) -> MapStatement | None:
    """What follows a keyword such as map_Kd. None if it names no picture."""
    text, options = re.split(r"\s#(?:\s|$)", f" {text}")[0].strip(), {}

    def take(match: re.Match[str]) -> None:
        option, words = filter(None, match.groups())
        options[option.lower()] = words.lower().split()

    while match := _OPTION.match(text):
        take(match)
        text = text[match.end() :]
    # Some exporters put options after the name.
    if after := re.search(rf"(?<=\s){_OPTION.pattern}", f"{text} ", _OPTION.flags):
        for match in _OPTION.finditer(f"{text} ", after.start()):
            take(match)
        text = text[: after.start()]
    name = text.strip().strip('"')
    return MapStatement(name, options) if name.strip(".") else None


class MapTextures:
    """Makes the textures of one model. Materials that use pictures alike share the result."""

    def __init__(self, remarks: list[str]) -> None:
        self._remarks = remarks
        self._made: dict[tuple[object, ...], Pixels] = {}

    def open(self, statement: MapStatement, pixels: Pixels) -> Texture:
        scale, offset = statement.numbers("s", 1, 1), statement.numbers("o", 0, 0)
        moved = scale != [1, 1] or any(offset)
        transform = np.column_stack([np.diag(scale), offset]).astype(np.float64) if moved else None
        wrap: Wrap = "clamp" if statement.options.get("clamp") == ["on"] else "repeat"
        base, gain = statement.numbers("mm", 0, 1)
        if (base, gain) != (0, 1):
            pixels = self._once(("mm", id(pixels), base, gain), lambda: _levels(pixels, base, gain))
        return Texture(pixels, transform=transform, wrap=(wrap, wrap))

    def without_opacity(self, texture: Texture) -> Texture:
        rgb = self._once(
            ("rgb", id(texture.pixels)), lambda: np.ascontiguousarray(texture.pixels[..., :3])
        )
        return replace(texture, pixels=rgb)

    def with_opacity(
        self, color: Texture | None, opacity: Texture, channel: str
    ) -> tuple[Texture, bool]:
        """A colour map with alpha, and whether that only cuts holes, with at most soft edges."""
        if not channel and opacity.pixels.shape[2] == 4 and opacity.pixels[..., 3].min() < 255:
            channel = "m"
        elif not channel and color and color.pixels is opacity.pixels:
            channel = "m"  # Blender names the colour map again, even if it has no alpha
        rgb = [(color, name) if color else None for name in "rgb"]
        texture = self._merged([*rgb, (opacity, channel)])
        alpha = texture.pixels[..., 3]
        return texture, bool(np.count_nonzero((alpha > 16) & (alpha < 240)) < 0.05 * alpha.size)

    def packed(
        self, roughness: tuple[Texture, str] | None, metallic: tuple[Texture, str] | None
    ) -> Texture:
        return self._merged([None, roughness, metallic])

    def normal_map(self, texture: Texture) -> Texture:
        """Exporters write normal maps as bump maps too. A grey picture is one of heights."""
        pixels = texture.pixels
        red, green, blue = pixels[::4, ::4, :3].mean(axis=(0, 1))
        if blue > max(red, green) + 32:
            return self.without_opacity(texture)
        normals = self._once(("normals", id(pixels)), lambda: _normals_of(_channel(pixels, "l")))
        return replace(texture, pixels=normals)

    def _merged(self, channels: list[tuple[Texture, str] | None]) -> Texture:
        """A channel from each, at the size of the largest. None is white."""
        first, *others = sources = [each[0] for each in channels if each]
        if any(_placement(other) != _placement(first) for other in others):
            self._remarks.append(
                "map_d is shown with the options of map_Kd, and map_Pm with those of map_Pr."
            )
        height, width = np.max([source.pixels.shape[:2] for source in sources], axis=0).tolist()

        def merge() -> Pixels:
            merged = np.full((height, width, len(channels)), 255, np.uint8)
            for index, each in enumerate(channels):
                if each:
                    merged[..., index] = _resized(_channel(each[0].pixels, each[1]), width, height)
            return merged

        key = tuple(each and (id(each[0].pixels), each[1]) for each in channels)
        return replace(first, pixels=self._once(key, merge))

    def _once(self, key: tuple[object, ...], make: Callable[[], Pixels]) -> Pixels:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]


def _placement(texture: Texture) -> object:
    return texture.wrap, None if texture.transform is None else texture.transform.tolist()


def _levels(pixels: Pixels, base: float, gain: float) -> Pixels:
    table = np.clip(np.rint(255 * base + gain * np.arange(256)), 0, 255).astype(np.uint8)
    return np.dstack([table[pixels[..., :3]], pixels[..., 3:]])


def _channel(pixels: Pixels, name: str) -> Pixels:
    from PIL import Image

    if name in ("r", "g", "b"):
        return pixels[..., "rgb".index(name)]
    if name == "m":
        return pixels[..., 3] if pixels.shape[2] == 4 else np.full_like(pixels[..., 0], 255)
    return np.asarray(Image.fromarray(pixels).convert("L"))


def _resized(grey: Pixels, width: int, height: int) -> Pixels:
    from PIL import Image

    if grey.shape == (height, width):
        return grey
    return np.asarray(Image.fromarray(grey).resize((width, height), Image.Resampling.BILINEAR))


def _normals_of(heights: Pixels) -> Pixels:
    """A tangent-space normal map, with green up the picture, of a height map that tiles."""
    relief = heights * np.float32(BUMP_DEPTH * heights.shape[1] / 255)
    leftward = (np.roll(relief, 1, axis=1) - np.roll(relief, -1, axis=1)) / 2
    downward = (np.roll(relief, -1, axis=0) - np.roll(relief, 1, axis=0)) / 2
    scale = 127.5 / np.sqrt(leftward**2 + downward**2 + 1)
    channels = [leftward * scale, downward * scale, scale]
    return np.dstack([(channel + 128).astype(np.uint8) for channel in channels])
