"""Displays that are made of another."""

from collections.abc import Iterator, Sequence

from sensepipe import Display, Frame, View
from sensepipe_plugins.render.eyes import side_by_side


class Wrapper:
    """Does just what the inner display does. A subclass overrides what differs."""

    def __init__(self, inner: Display) -> None:
        self._inner = inner
        self.ctx, self.rate = inner.ctx, inner.rate
        self.activate, self.picture = inner.activate, inner.picture

    def begin(self) -> Frame:
        return self._inner.begin()

    def targets(self, views: Sequence[View]) -> Iterator[View]:
        return self._inner.targets(views)

    def present(self) -> None:
        self._inner.present()

    def close(self) -> None:
        self._inner.close()


class Stereo(Wrapper):
    """Asks projectors for a view for each eye. One that is for neither is shown to both.

    A display with lenses gives `tangents`, as `Frame` has them.
    """

    def __init__(
        self,
        inner: Display,
        stacked: bool = False,
        tangents: tuple[float, float, float, float] | None = None,
    ) -> None:
        super().__init__(inner)
        self._stacked, self._tangents = stacked, tangents

    def begin(self) -> Frame:
        return super().begin()._replace(stereo=True, tangents=self._tangents)

    def targets(self, views: Sequence[View]) -> Iterator[View]:
        eyes = [eye for view in views for eye in ([view] if view.eye else side_by_side(view, view))]
        return super().targets([_stacked(eye) for eye in eyes] if self._stacked else eyes)


def _stacked(view: View) -> View:
    left, bottom, width, height = view.viewport
    half = int(view.eye == "right")
    return view.replace(viewport=(2 * left - half, (bottom + 1 - half) / 2, 2 * width, height / 2))
