"""The framebuffer that a frame is drawn in, whatever shows it afterwards."""

from collections.abc import Iterator, Sequence

import moderngl
import numpy as np
from numpy.typing import NDArray

from sensepipe import Color, DeviceError, View, rgb
from sensepipe_plugins.drawing.programs import is_software

_SRGB8_ALPHA8 = 0x8C43


class RenderTarget:
    """A framebuffer with depth, and with multisampling that is resolved into `resolved`.

    With `direct`, it is the window's own where it can be, which saves a copy of each frame.
    With `srgb`, it holds the same bytes, but `texture` gives linear light to a shader.
    """

    def __init__(
        self,
        ctx: moderngl.Context,
        size: tuple[int, int],
        background: Color,
        samples: int | None,
        direct: bool = False,
        srgb: bool = False,
    ) -> None:
        self._ctx = ctx
        self._format = _SRGB8_ALPHA8 if srgb else None
        self._background = rgb(background)
        wanted = min(samples or (1 if is_software(ctx) else 4), ctx.max_samples)
        self._samples = wanted if wanted > 1 else 0
        self.direct = direct and not self._samples
        self._allocate(size)

    def resize(self, size: tuple[int, int]) -> None:
        if size != self.size:
            for resource in self._resources:
                resource.release()
            self._allocate(size)

    def targets(self, views: Sequence[View]) -> Iterator[View]:
        self._drawn.use()
        self._drawn.scissor = (0, 0, *self.size)
        self._drawn.clear(*self._background, alpha=1)
        for view in views:
            left, bottom, width, height = np.multiply(view.viewport, self.size * 2)
            x, y = round(left), round(bottom)
            self._drawn.use()
            self._drawn.viewport = (x, y, round(left + width) - x, round(bottom + height) - y)
            self._ctx.enable_only(moderngl.DEPTH_TEST)
            yield view
        if self._drawn is not self.resolved:
            self._ctx.copy_framebuffer(self.resolved, self._drawn)

    def picture(self) -> NDArray[np.uint8]:
        width, height = self.size
        pixels = self.resolved.read((0, 0, width, height), components=3)
        return np.frombuffer(pixels, np.uint8).reshape(height, width, 3)[::-1]

    def _allocate(self, size: tuple[int, int]) -> None:
        ctx = self._ctx
        self.size = size
        self._resources: list[moderngl.Framebuffer | moderngl.Renderbuffer | moderngl.Texture] = []
        if self.direct:
            self._drawn = self.resolved = ctx.screen
            return
        if max(size) > (most := ctx.info["GL_MAX_TEXTURE_SIZE"]):
            raise DeviceError(f"a picture {max(size)} pixels across is past OpenGL's {most} here.")
        self.texture = ctx.texture(size, 4, internal_format=self._format)
        self.texture.repeat_x = self.texture.repeat_y = False
        depth = ctx.depth_renderbuffer(size, samples=self._samples)
        self._drawn = self.resolved = ctx.framebuffer(
            self.texture, None if self._samples else depth
        )
        self._resources += [self.resolved, self.texture, depth]
        if self._samples:
            color = (  # samples are resolved only between equal formats
                ctx.texture(size, 4, samples=self._samples, internal_format=self._format)
                if self._format
                else ctx.renderbuffer(size, samples=self._samples)
            )
            self._drawn = ctx.framebuffer(color, depth)
            self._resources += [self._drawn, color]
