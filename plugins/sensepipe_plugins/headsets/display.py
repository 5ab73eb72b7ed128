"""A headset's display: a picture for each eye, and a window that mirrors them."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from sensepipe import Display, Frame, Presentation, Renderer, Rumble, View
from sensepipe_plugins.displays.decorator import DisplayDecorator
from sensepipe_plugins.drawing.fullscreen_pass import FULL_VIEW, FullscreenPass
from sensepipe_plugins.drawing.programs import program
from sensepipe_plugins.drawing.render_target import RenderTarget
from sensepipe_plugins.headsets.rumble import Rumbler
from sensepipe_plugins.headsets.runtime import Runtime
from sensepipe_plugins.headsets.tracking import HeadsetTracking

_SCISSOR_TEST = 0x0C11


class HeadsetDisplay(DisplayDecorator):
    """Draws each eye at `detail` times the runtime's size, and submits the pair to it."""

    def __init__(
        self,
        window: Display,
        renderer: Renderer,
        runtime: Runtime,
        tracking: HeadsetTracking,
        rumbler: Rumbler,
        detail: float,
    ) -> None:
        super().__init__(window)
        self._runtime, self._tracking, self._rumbler = runtime, tracking, rumbler
        width, height = (max(round(side * detail), 1) for side in runtime.size)
        self._size = (width, height)
        self._eye_targets = [
            RenderTarget(self.ctx, self._size, renderer.background, renderer.samples)
            for _ in range(2)
        ]
        self._copy = FullscreenPass(program(self.ctx, "cover", "copy"))
        self._renderer, self._window = renderer, Frame(0, renderer.size)
        self._wanted, self._has_refused = True, False
        runtime.attach(self.ctx, self._size)

    def wait(self, timeout: float) -> bool:
        self.activate()
        with self._untracked_on_failure():
            due = self._runtime.wait(timeout)
        if not due:
            super().begin()  # so that the window can still be closed
            self._tracking.mark_all_lost()
            self._rumbler.discard()
        return due

    def begin(self) -> Frame:
        self._window = super().begin()
        with self._untracked_on_failure():
            sighting = self._runtime.look()
            vibrate = getattr(self._runtime, "vibrate", self._refuse)
            self._rumbler.update(vibrate, self._renderer.now)
        if self._window.monitor_size and not self._renderer.is_live():  # the window is all there is
            sighting = sighting._replace(seen_at=self._window.time)
        self._sighting, self._wanted = sighting, sighting.wanted
        views = self._tracking.update(sighting, self._renderer.now)
        return Frame(sighting.seen_at, self._size, stereo=True, views=views)

    def targets(self, views: Sequence[View]) -> Iterator[View]:
        for target, view in zip(self._eye_targets, views if self._wanted else (), strict=False):
            yield from target.targets([view.replace(viewport=FULL_VIEW.viewport)])
        renderer = self._renderer
        if self._window.monitor_size or renderer.run.snapshots or renderer.photos.wanted:
            self._mirror()

    def present(self) -> None:
        self.ctx.disable_direct(_SCISSOR_TEST)  # or the mirror's would cut copies of the pictures
        with self._untracked_on_failure():
            self._runtime.submit([target.resolved for target in self._eye_targets if self._wanted])
        super().present()

    def presented(self) -> Presentation | None:
        presentation: Presentation | None
        if not self._wanted:
            presentation = None
        elif presented := getattr(self._runtime, "presented", None):
            presentation = presented(self._sighting)
        elif self._renderer.is_live():
            presentation = Presentation(self._sighting.seen_at, "predicted")
        elif presented := getattr(self._inner, "presented", None):  # the window is all there is
            presentation = presented()
        else:
            presentation = Presentation(self._renderer.now, "finish")
        return presentation

    def close(self) -> None:
        with closing(self._inner):
            self._runtime.close()

    @contextmanager
    def _untracked_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            self._tracking.mark_all_lost()
            raise

    def _refuse(self, rumble: Rumble) -> None:
        if not self._has_refused:
            self._has_refused = True
            self._renderer.say("in.rumble does nothing, as this runtime has no `vibrate`.")

    def _mirror(self) -> None:
        """Side by side, as large as will fit."""
        (across, down), (width, height) = self._window.size, self._size
        scale = min(across / 2 / width, down / height)
        wide, high = width * scale / across, height * scale / down
        halves = [
            FULL_VIEW.replace(viewport=(x, (1 - high) / 2, wide, high)) for x in (0.5 - wide, 0.5)
        ]
        for _, target in zip(super().targets(halves), self._eye_targets, strict=True):
            self._copy.draw(target.texture)
