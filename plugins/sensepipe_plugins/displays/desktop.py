"""A display in a window or full screen, through glfw."""

from contextlib import ExitStack
from functools import partial

import moderngl

from sensepipe import Frame, Renderer, platform
from sensepipe_plugins.displays.config import WindowConfig
from sensepipe_plugins.displays.event_thread import event_thread, glfw
from sensepipe_plugins.displays.native_window import NativeWindow
from sensepipe_plugins.drawing.render_target import RenderTarget

_REFRESH_EVERY = 1.0


class DesktopWindow:
    """A `Display` that also sends the renderer's keys and pointer."""

    def __init__(self, renderer: Renderer, config: WindowConfig) -> None:
        self._renderer, self._events = renderer, event_thread()
        self._title = renderer.title or renderer.run.name
        self._titled = False
        self._refresh_at = platform.monotonic() + _REFRESH_EVERY
        self._window = self._events.call(partial(NativeWindow, renderer, self._title))
        self.rate = float(self._window.monitor.rate or config.default_rate)
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.activate()
            glfw.swap_interval(int(config.vsync and not renderer.run.virtual))
            self.ctx = moderngl.create_context(330, **platform.WINDOW_GL_OPTIONS)
            self._detected = self.ctx.screen
            # What has been swapped to the screen cannot be read back for a snapshot.
            direct = renderer.run.snapshots is None
            samples = renderer.samples if config.multisampled else 1
            size = self._window.geometry.size
            self._target = RenderTarget(self.ctx, size, renderer.background, samples, direct)
            on_failure.pop_all()
        self.targets = self._target.targets
        self.picture = self._target.picture

    def activate(self) -> None:
        glfw.make_context_current(self._window.handle)

    def begin(self) -> Frame:
        renderer, window = self._renderer, self._window
        if window.failure:
            raise window.failure
        if window.why_closed:
            renderer.end_run(window.why_closed)
        if not self._titled:
            notes = [f"{node}: {reason}" for node, reason in renderer.run.fallbacks.items()]
            self._events.submit(partial(window.set_title, " | ".join([self._title, *notes])))
            self._titled = True
        if (now := platform.monotonic()) > self._refresh_at:
            self._events.submit(window.refresh)
            self._refresh_at = now + _REFRESH_EVERY
        ((x, y), size), monitor = window.geometry, window.monitor
        self._target.resize(size)
        left, top = monitor.position
        seen_at = renderer.now + 1 / (renderer.rate or self.rate)
        return Frame(seen_at, size, (x - left, y - top), monitor.size)

    def present(self) -> None:
        if not self._target.direct:
            self.ctx.copy_framebuffer(self._screen(), self._target.resolved)
        glfw.swap_buffers(self._window.handle)
        self._events.wake()  # on X11, a swap may have read events from the socket that it waits on

    def close(self) -> None:
        glfw.make_context_current(None)  # or it could not be destroyed on another thread
        self._events.call(self._window.destroy)

    def _screen(self) -> moderngl.Framebuffer:
        """moderngl cuts a copy to the window's size as it last saw it, in the scissor box."""
        if self._detected.size != self._target.size:
            self.ctx.screen.use()
            self.ctx.screen.scissor = (0, 0, *self._target.size)
            self._detected = self.ctx.detect_framebuffer()
        return self._detected
