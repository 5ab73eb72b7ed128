"""A display whose frames reach their window through a renderer's `warp`."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

import moderngl

from sensepipe import Frame, Key, Pointer, Renderer, View, Warp
from sensepipe_plugins.displays.config import WindowConfig, WindowOpener
from sensepipe_plugins.displays.decorator import DisplayDecorator
from sensepipe_plugins.displays.warp.warp_pass import Rectangle, WarpPass
from sensepipe_plugins.drawing.fullscreen_pass import FULL_VIEW
from sensepipe_plugins.drawing.render_target import RenderTarget

_WHOLE = [FULL_VIEW]
_SIDE_BY_SIDE = [FULL_VIEW.replace(viewport=(left, 0, 0.5, 1)) for left in (0, 0.5)]
_STACKED = [FULL_VIEW.replace(viewport=(0, bottom, 1, 0.5)) for bottom in (0, 0.5)]


class WarpedDisplay(DisplayDecorator):
    """Opens its own window, so that the window's pointer can be mapped back to the picture."""

    is_editing = False

    def __init__(
        self,
        renderer: Renderer,
        warp: Warp,
        config: WindowConfig,
        open_window: WindowOpener,
    ) -> None:
        self._warp = warp
        own_config = config._replace(multisampled=False, input_filter=self._filter_input)
        window = open_window(renderer, own_config)
        with ExitStack() as on_failure:
            on_failure.callback(window.close)
            super().__init__(window)
            samples = renderer.samples if config.multisampled else 1
            self._target = RenderTarget(self.ctx, (1, 1), renderer.background, samples, srgb=True)
            self._pass = WarpPass(self.ctx, warp, self.is_editing)
            self._resize(renderer.size)
            on_failure.pop_all()

    def begin(self) -> Frame:
        frame = super().begin()
        if frame.size != self._size:
            self._resize(frame.size)
        return frame._replace(size=self._target.size)

    def targets(self, views: Sequence[View]) -> Iterator[View]:
        yield from self._target.targets(views)
        ctx = self.ctx
        wireframe, ctx.wireframe = ctx.wireframe, False
        for part in super().targets(_parts_for(views)):
            ctx.fbo.clear(0, 0, 0, 1, viewport=ctx.viewport)  # not the background: no light at all
            ctx.enable_only(moderngl.NOTHING)
            self._draw(part.viewport)
        ctx.wireframe = wireframe

    def _draw(self, part: Rectangle) -> None:
        self._pass.draw(self._target.texture, part)

    def _resize(self, size: tuple[int, int]) -> None:
        """What is cropped is drawn larger, so that the part that is shown has a window's pixels."""
        self._size, (*_, width, height) = size, self._warp.crop
        self._target.resize((round(size[0] / width), round(size[1] / height)))
        self._pass.set(self._warp, size)

    def _filter_input(self, message: Key | Pointer) -> Key | Pointer | None:
        if message.x is None or message.y is None:
            return message
        shares = self._warp.to_picture([(message.x + 1) / 2, (message.y + 1) / 2])
        x, y = (2 * shares - 1).tolist()
        return message.replace(x=x, y=y)


def _parts_for(views: Sequence[View]) -> list[View]:
    """A 3D projector stretches each eye's half over its whole picture, so each is warped alone."""
    lefts, rights = ([v.viewport[0] for v in views if v.eye == eye] for eye in ("left", "right"))
    if not (lefts and rights):
        return _WHOLE
    return _STACKED if math.isclose(lefts[0], rights[0], abs_tol=1e-6) else _SIDE_BY_SIDE
