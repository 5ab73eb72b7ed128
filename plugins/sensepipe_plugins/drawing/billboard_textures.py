"""Keeps the textures of lines of text, of pictures and of videos."""

import math
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from sensepipe import BadMessage, Video
from sensepipe.assets import VideoFrame, load_picture
from sensepipe_plugins.drawing.programs import is_software
from sensepipe_plugins.drawing.recent_cache import RecentCache
from sensepipe_plugins.drawing.video_player import VideoPlayer

if TYPE_CHECKING:
    from sensepipe_plugins.drawing.text.shaping import Box, Line

MAX_VIDEOS = 32
_LARGEST_EM, _LARGEST_LINE = 512, 1 << 21  # in pixels
_TEXT_MIPMAPS = 3


class Sprite(NamedTuple):
    """Textures, and the rectangle that they fill."""

    box: "Box"
    """In ems for a line of text, and for a picture in units of its height."""
    coverage: moderngl.Texture | None = None
    """Of ink. Its rows run from the bottom, and so do those of its `colors`."""
    colors: moderngl.Texture | None = None
    """Premultiplied by any opacity. A picture's rows run from the top."""

    def bytes(self) -> int:
        ink, colors = (math.prod(each.size) if each else 0 for each in self[1:])
        return ink + 4 * colors

    def release(self) -> None:
        for texture in filter(None, self[1:]):
            texture.release()


class _Playing:
    def __init__(self, player: VideoPlayer) -> None:
        self.player = player
        self.frame: VideoFrame | None = None
        self.sprite: Sprite | None = None

    def release(self) -> None:
        self.player.close(waits=False)
        if self.sprite:
            self.sprite.release()


class BillboardTextures:
    """Files stay loaded for a time, so that a stimulus that comes back costs no frame."""

    def __init__(self, ctx: moderngl.Context, say_once: Callable[[str], None]) -> None:
        self._ctx, self._say_once = ctx, say_once
        self._largest: int = ctx.info["GL_MAX_TEXTURE_SIZE"]
        self._anisotropy = 1 if is_software(ctx) else min(ctx.max_anisotropy, 16)
        self._lines = RecentCache(256, 32 << 20, Sprite.bytes, Sprite.release)
        self._files = RecentCache(1024, 512 << 20, Sprite.bytes, Sprite.release)
        self._pixels = RecentCache(16, 16 << 20, Sprite.bytes, Sprite.release)
        self._videos = RecentCache(2, release=_Playing.release)
        self._moments: dict[Hashable, dict[float, int]] = {}

    def next_frame(self) -> None:
        self._moments = {}
        for cache in (self._lines, self._files, self._pixels, self._videos):
            cache.next_frame()

    def close_videos(self) -> None:
        for playing in self._videos.values():
            playing.player.close(waits=True)

    def largest_em(self, ink: "Box") -> float:
        """The most pixels to the em that a line with this box is given."""
        width, height = ink[2] - ink[0], max(ink[3] - ink[1], 0.1)
        widest = (self._largest - 16) / max(width, height)
        return min(_LARGEST_EM, math.sqrt(_LARGEST_LINE / (width * height)), widest)

    def of_line(self, line: "Line", ink: "Box", em: float, has_mipmaps: bool) -> Sprite:
        def made() -> Sprite:
            from sensepipe_plugins.drawing.text.rasterizing import rasterize

            coverage, colors, box = rasterize(line, ink, em, 4 if has_mipmaps else 1)
            levels = _TEXT_MIPMAPS if has_mipmaps else 0
            emoji = None if colors is None else self._upload(colors, levels)
            return Sprite(box, self._upload(coverage[..., None], levels), emoji)

        return self._lines.get((line, em, has_mipmaps), made)

    def of_pixels(self, key: Hashable, pixels: NDArray[np.uint8]) -> Sprite:
        return self._pixels.get(key, lambda: self._picture(pixels))

    def of_file(self, file: str, stamp: object) -> Sprite:
        return self._files.get((file, stamp), lambda: self._picture(load_picture(file)))

    def of_video(self, video: Video, stamp: object, now: float, waits: bool) -> Sprite | None:
        """Copies that show the same moment share a decoder, which outlasts a change of start."""
        source = (video.file, stamp, video.loop)
        moments = self._moments.setdefault(source, {})
        copy = moments.setdefault(video.start_time, len(moments))
        if sum(map(len, self._moments.values())) > MAX_VIDEOS:
            raise BadMessage(f"its scenes have more than the limit of {MAX_VIDEOS} videos")
        playing = self._videos.get(
            (source, copy), lambda: _Playing(VideoPlayer(video.file, video.loop, self._say_once))
        )
        frame = playing.player.frame(now - video.start_time, waits)
        if frame is not None and frame is not playing.frame:
            playing.frame, playing.sprite = frame, self._refilled(playing.sprite, frame)
        return playing.sprite

    def _refilled(self, sprite: Sprite | None, frame: VideoFrame) -> Sprite:
        """In software, a new texture costs several times as much as writing over an old one."""
        if sprite and (texture := sprite.colors):
            if frame.pixels.shape == (texture.height, texture.width, 3):
                texture.write(frame.pixels.data)
                texture.build_mipmaps()
                return sprite
            sprite.release()
        return self._picture(frame.pixels, frame.aspect)

    def _picture(self, pixels: NDArray[np.uint8], aspect: float | None = None) -> Sprite:
        half = (aspect or pixels.shape[1] / pixels.shape[0]) / 2
        shrinking = math.ceil(max(pixels.shape[:2]) / self._largest)
        if pixels.shape[2] == 4 or shrinking > 1:
            from PIL import Image

            image = Image.fromarray(np.ascontiguousarray(pixels))
            image = image.convert("RGBa") if image.mode == "RGBA" else image
            pixels = np.asarray(image.reduce(shrinking))
        return Sprite((-half, -0.5, half, 0.5), colors=self._upload(pixels, 1000))

    def _upload(self, pixels: NDArray[np.uint8], mipmaps: int) -> moderngl.Texture:
        height, width, components = pixels.shape
        texture = self._ctx.texture((width, height), components, np.ascontiguousarray(pixels).data)
        texture.repeat_x = texture.repeat_y = False
        if mipmaps:
            texture.build_mipmaps(max_level=mipmaps)
            texture.anisotropy = self._anisotropy
        return texture
