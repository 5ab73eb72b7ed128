"""A display with no window, through EGL."""

from typing import Any

import moderngl

from sensepipe import Frame, NoDevice, Renderer
from sensepipe_plugins.render.canvas import GET_OPENGL, Canvas
from sensepipe_plugins.render.options import WindowOptions

_EGL: dict[str, Any] = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}


def headless_context() -> moderngl.Context:
    try:
        return moderngl.create_context(330, standalone=True, **_EGL)
    except Exception as error:  # moderngl raises nothing more exact
        raise NoDevice(f"OpenGL 3.3 is not available ({error}). {GET_OPENGL}") from None


class Offscreen:
    def __init__(self, renderer: Renderer, options: WindowOptions) -> None:
        self._renderer = renderer
        self.rate = options.usual_rate
        self.ctx: Any = headless_context()
        samples = 1 if options.flat else renderer.samples
        self._canvas = Canvas(self.ctx, renderer.size, renderer.background, samples)
        self.targets = self._canvas.targets
        self.picture = self._canvas.picture

    def activate(self) -> None:
        self.ctx.__enter__()

    def begin(self) -> Frame:
        period = 1 / (self._renderer.rate or self.rate)
        return Frame(self._renderer.now + period, self._canvas.size)

    def present(self) -> None:
        self.ctx.finish()  # or the driver would queue frames without end

    def close(self) -> None:
        self.ctx.release()
