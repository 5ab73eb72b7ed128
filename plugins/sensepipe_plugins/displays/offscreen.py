"""A display with no window."""

from typing import Any

import moderngl

from sensepipe import Frame, NoDevice, Renderer, platform
from sensepipe_plugins.displays.config import WindowConfig
from sensepipe_plugins.drawing.programs import is_software
from sensepipe_plugins.drawing.render_target import RenderTarget


def headless_context() -> moderngl.Context:
    """On the first device that is a GPU and works, or failing that, in software."""
    working: list[Any] = []
    faults = []
    for index, device in enumerate(platform.headless_gl_options()):
        try:
            working.append(moderngl.create_context(330, standalone=True, **device))
        except Exception as error:  # moderngl raises nothing more exact
            if index and "requested device index" in str(error):  # there are no more
                break
            faults.append(str(error))
        else:
            if not is_software(working[-1]):
                break
    if not working:
        reasons = "; ".join(dict.fromkeys(faults))
        raise NoDevice(f"OpenGL 3.3 is not available ({reasons}). {platform.OPENGL_ADVICE}")
    chosen: moderngl.Context = working[-1]
    for ctx in working[:-1]:
        ctx.release()
    working[-1].__enter__()
    return chosen


class OffscreenDisplay:
    """A `Display` of the renderer's `size`, seen only in snapshots and photos."""

    def __init__(self, renderer: Renderer, config: WindowConfig) -> None:
        self._renderer = renderer
        self.rate = config.default_rate
        self.ctx: Any = headless_context()
        samples = renderer.samples if config.multisampled else 1
        self._target = RenderTarget(self.ctx, renderer.size, renderer.background, samples)
        self.targets = self._target.targets
        self.picture = self._target.picture

    def activate(self) -> None:
        self.ctx.__enter__()

    def begin(self) -> Frame:
        platform.answer_window_messages()
        period = 1 / (self._renderer.rate or self.rate)
        return Frame(self._renderer.now + period, self._target.size)

    def present(self) -> None:
        self.ctx.finish()  # or the driver would queue frames without end

    def close(self) -> None:
        self.ctx.release()
