"""A patch in a corner of the picture, by which a photodiode sees each labelled scene begin."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import numpy as np

from sensepipe import Display, Frame, View
from sensepipe_plugins.displays.decorator import DisplayDecorator

Corner = Literal["top_left", "top_right", "bottom_left", "bottom_right"]
_ANY_VIEW = View(view=np.eye(4), projection=np.eye(4))


class PhotodiodePatch(DisplayDecorator):
    """Black at first, it flips in each frame for which `count_onsets` gives more than before."""

    def __init__(
        self, window: Display, corner: Corner, pixels: int, count_onsets: Callable[[], int]
    ) -> None:
        super().__init__(window)
        self._corner, self._pixels, self._count_onsets = corner, pixels, count_onsets
        self._onsets, self._is_white = 0, False
        self._patch: View | None = None

    def begin(self) -> Frame:
        frame = super().begin()
        width, height = (min(self._pixels / side, 1) for side in frame.size)
        left = 0 if self._corner.endswith("left") else 1 - width
        bottom = 0 if self._corner.startswith("bottom") else 1 - height
        self._patch = _ANY_VIEW.replace(viewport=(left, bottom, width, height))
        return frame

    def targets(self, views: Sequence[View]) -> Iterator[View]:
        for view in super().targets([*views, self._patch] if self._patch else views):
            if view is not self._patch:
                yield view
                continue
            onsets = self._count_onsets()
            self._is_white ^= onsets != self._onsets
            self._onsets = onsets
            self.ctx.fbo.clear(*[float(self._is_white)] * 3, 1, viewport=self.ctx.fbo.viewport)
