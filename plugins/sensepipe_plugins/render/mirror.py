"""A headset's display: a picture for each eye, and a window that mirrors them."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from sensepipe import Display, Frame, View
from sensepipe_plugins.render.canvas import Canvas
from sensepipe_plugins.render.headset import Headset
from sensepipe_plugins.render.runtime import Runtime
from sensepipe_plugins.render.shaded import WHOLE, Pass
from sensepipe_plugins.render.wearer import Wearer
from sensepipe_plugins.render.wrappers import Wrapper

_SCISSOR_TEST = 0x0C11


class Mirrored(Wrapper):
    def __init__(self, window: Display, runtime: Runtime, wearer: Wearer, headset: Headset) -> None:
        super().__init__(window)
        self._runtime, self._wearer = runtime, wearer
        width, height = (max(round(side * headset.detail), 1) for side in runtime.size)
        self._size = (width, height)
        self._canvases = [
            Canvas(self.ctx, self._size, headset.background, headset.samples) for _ in range(2)
        ]
        self._copy = Pass(self.ctx, "copy")
        self._headset, self._window = headset, Frame(0, headset.size)
        self._wanted = True
        runtime.attach(self.ctx, self._size)

    def wait(self, timeout: float) -> bool:
        self.activate()
        with self._lost_on_failure():
            due = self._runtime.wait(timeout)
        if not due:
            super().begin()  # so that the window can still be closed
            self._wearer.lose()
        return due

    def begin(self) -> Frame:
        self._window = super().begin()
        with self._lost_on_failure():
            sighting = self._runtime.look()
        self._wanted = sighting.wanted
        views = self._wearer.follow(sighting)
        return Frame(sighting.seen_at, self._size, stereo=True, views=views)

    def targets(self, views: Sequence[View]) -> Iterator[View]:
        for canvas, view in zip(self._canvases, views if self._wanted else (), strict=False):
            yield from canvas.targets([view.replace(viewport=WHOLE.viewport)])
        if self._window.monitor_size or self._headset.run.snapshots or self._headset.photos.wanted:
            self._mirror()

    def present(self) -> None:
        self.ctx.disable_direct(_SCISSOR_TEST)  # or the mirror's would cut copies of the pictures
        with self._lost_on_failure():
            self._runtime.submit([canvas.finished for canvas in self._canvases if self._wanted])
        super().present()

    def close(self) -> None:
        with closing(self._inner):
            self._runtime.close()

    @contextmanager
    def _lost_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            self._wearer.lose()
            raise

    def _mirror(self) -> None:
        """Side by side, as large as will fit."""
        (across, down), (width, height) = self._window.size, self._size
        scale = min(across / 2 / width, down / height)
        wide, high = width * scale / across, height * scale / down
        halves = [
            WHOLE.replace(viewport=(x, (1 - high) / 2, wide, high)) for x in (0.5 - wide, 0.5)
        ]
        for _, canvas in zip(super().targets(halves), self._canvases, strict=True):
            self._copy.draw(canvas.texture)
