"""A display in a window or full screen, through glfw."""

from contextlib import ExitStack
from functools import cached_property, partial

import moderngl

from sensepipe import Frame, Presentation, Renderer, platform
from sensepipe_plugins.displays.config import WindowConfig
from sensepipe_plugins.displays.event_thread import event_thread, glfw
from sensepipe_plugins.displays.native_window import NativeWindow
from sensepipe_plugins.displays.run_clock import on_run_clock
from sensepipe_plugins.displays.swap_times import SAME_RATE, SwapTimer, oml_swap_wait
from sensepipe_plugins.drawing.programs import is_software
from sensepipe_plugins.drawing.render_target import RenderTarget

_CHECK_MONITOR_EVERY = 1.0


class DesktopWindow:
    """A `Display` that also sends the renderer's keys and pointer."""

    def __init__(self, renderer: Renderer, config: WindowConfig) -> None:
        self._renderer, self._events = renderer, event_thread()
        self._title = renderer.title or renderer.run.name
        self._titled = self._is_timed = self._has_waited = False
        self._vsync = config.vsync and not renderer.run.virtual
        self._check_at = platform.monotonic() + _CHECK_MONITOR_EVERY
        self._window = self._events.call(
            partial(NativeWindow, renderer, self._title, config.input_filter)
        )
        self.rate = float(self._window.monitor.rate or config.default_rate)
        self._has_own_rate = abs((renderer.rate or self.rate) / self.rate - 1) > SAME_RATE
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self.activate()
            glfw.swap_interval(int(self._vsync))
            self.ctx = moderngl.create_context(330, **platform.WINDOW_GL_OPTIONS)
            self._detected, self._is_software = self.ctx.screen, is_software(self.ctx)
            # What has been swapped to the screen cannot be read back for a snapshot.
            direct = renderer.run.snapshots is None
            samples = renderer.samples if config.multisampled else 1
            size = self._window.geometry.size
            self._target = RenderTarget(self.ctx, size, renderer.background, samples, direct)
            on_failure.pop_all()
        self.targets = self._target.targets
        self.picture = self._target.picture

    def activate(self) -> None:
        self._events.before_driver(self._renderer.keys.wanted)
        glfw.make_context_current(self._window.handle)

    def begin(self) -> Frame:
        renderer, window = self._renderer, self._window
        if window.failure:
            raise window.failure
        if window.why_closed:
            renderer.end_run(window.why_closed)
        if not self._titled:
            notes = [f"{node}: {reason}" for node, reason in renderer.run.fallbacks.items()]
            title = " | ".join([self._title, *notes])
            self._events.call_after_drag(partial(window.set_title, title))
            self._titled = True
        if not self._has_waited or (self._is_timed and renderer.run.kiosk):
            self._check_monitor()
        ((x, y), size), monitor = window.geometry, window.monitor
        self._target.resize(size)
        left, top = monitor.position
        seen_at = renderer.now + 1 / (renderer.rate or self.rate)
        if self._has_waited and (refresh := self._swaps.next_refresh(platform.monotonic())):
            seen_at = on_run_clock(renderer, refresh)
        return Frame(seen_at, size, (x - left, y - top), monitor.size, monitor_mm=monitor.size_mm)

    def present(self) -> None:
        if not self._target.direct:
            self.ctx.copy_framebuffer(self._screen(), self._target.resolved)
        if self._has_waited:
            self.ctx.finish()  # so that the next refresh is the one that takes it
        self._is_timed = self._has_waited = False
        self._swapped_at = platform.monotonic()
        glfw.swap_buffers(self._window.handle)
        self._events.after_driver()

    def presented(self) -> Presentation:
        self._is_timed = True
        return self._wait_for_swap()

    def wait_for_refresh(self) -> Presentation | None:
        if self._has_own_rate or not self._swaps.is_synced:
            return None
        presentation = self._wait_for_swap()
        self._check_monitor()  # now, as the next frame will have no time to spare
        return presentation

    def close(self) -> None:
        glfw.make_context_current(None)  # or it could not be destroyed on another thread
        self._events.after_driver()
        self._events.call(self._window.destroy)

    def _wait_for_swap(self) -> Presentation:
        renderer, self._has_waited = self._renderer, True
        self._events.before_driver(renderer.keys.wanted)
        found = self._swaps.presented(self._swapped_at, self._window.monitor.position == (0, 0))
        self._events.after_driver()
        period = None if self._has_own_rate else found.period
        return Presentation(on_run_clock(renderer, found.time), found.source, period)

    def _check_monitor(self) -> None:
        if (now := platform.monotonic()) > self._check_at:
            self._events.call_after_drag(self._window.refresh)
            self._check_at = now + _CHECK_MONITOR_EVERY

    @cached_property
    def _swaps(self) -> SwapTimer:
        has_oml = glfw.extension_supported("GLX_OML_sync_control")
        swap_wait = oml_swap_wait(glfw.get_proc_address) if has_oml else None
        may_sync = self._vsync and (has_oml or not self._is_software)
        return SwapTimer(self.rate, may_sync, self._finish_swap, swap_wait)

    def _finish_swap(self) -> None:
        """A GPU's driver may only queue a swap. A write to the back buffer must wait for it."""
        if not self._is_software:
            self.ctx.screen.clear(viewport=(0, 0, 1, 1))
        self.ctx.finish()

    def _screen(self) -> moderngl.Framebuffer:
        """moderngl cuts a copy to the window's size as it last saw it, in the scissor box."""
        if self._detected.size != self._target.size:
            self.ctx.screen.use()
            self.ctx.screen.scissor = (0, 0, *self._target.size)
            self._detected = self.ctx.detect_framebuffer()
        return self._detected
