"""Views in pairs, and the display that asks for them."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from sensepipe import Check, Display, Frame, View
from sensepipe_plugins.displays.decorator import DisplayDecorator


def _in_metres(distance: float) -> None:
    if 30 <= distance <= 100:
        raise ValueError(f"is in metres, and this looks like millimetres. Try {distance / 1000:g}.")
    if not 0 <= distance <= 0.5:
        raise ValueError(f"must be from 0 to 0.5 metres, not {distance:g}. Most are near 0.063.")


EyeDistance = Annotated[float, Check(_in_metres)]
"""The type of a setting for the distance between the pupils, in metres."""


def side_by_side(left: View, right: View) -> tuple[View, View]:
    """Mark two views as a pair, and squeeze each into its half."""

    def halved(view: View, start: float) -> tuple[float, float, float, float]:
        x, y, width, height = view.viewport
        return start + x / 2, y, width / 2, height

    return (
        left.replace(eye="left", viewport=halved(left, 0)),
        right.replace(eye="right", viewport=halved(right, 0.5)),
    )


class Stereo(DisplayDecorator):
    """Asks projectors for a view for each eye. One that is for neither is shown to both.

    With `stacked`, the left eye is on top. A display with lenses gives `tangents`, as `Frame`
    has them.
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
