"""`render.window`."""

from pathlib import Path
from typing import Annotated, Literal

from sensepipe import Display, In, Views, between
from sensepipe_plugins.displays.config import Shading, WindowConfig
from sensepipe_plugins.displays.opening import open_display, shade
from sensepipe_plugins.displays.photodiode import Corner, PhotodiodePatch
from sensepipe_plugins.displays.stereo import Stereo
from sensepipe_plugins.drawing.last_pass_renderer import LastPassRenderer

_ANAGLYPH = Path(__file__).with_name("anaglyph.frag.glsl")


class Window(LastPassRenderer):
    """Draws scenes, lit and with shadows, in a window, full screen, or headless.

    Escape, or closing the window, ends the run.
    """

    views: In[Views]
    """From a projector."""
    stereo: Literal["side_by_side", "top_bottom", "anaglyph"] | None = None
    """For a 3D screen, with the left eye on the left or on top; or for red and cyan glasses."""
    photodiode: Corner | None = None
    """Where to draw a patch that flips between black and white as each labelled scene begins."""
    photodiode_size: Annotated[int, between(1, 8192, "pixels")] = 40
    """The patch's side, in pixels."""

    def open_display(self) -> Display:
        is_anaglyph = self.stereo == "anaglyph"
        config = WindowConfig(multisampled=not is_anaglyph, on_glass=self._patched)
        window = open_display(self, config)
        if is_anaglyph:
            return Stereo(shade(window, self, _ANAGLYPH, lambda w, h: Shading((2 * w, h), {})))
        return Stereo(window, stacked=self.stereo == "top_bottom") if self.stereo else window

    def _patched(self, window: Display) -> Display:
        if not self.photodiode:
            return window
        return PhotodiodePatch(window, self.photodiode, self.photodiode_size, self._count_onsets)

    def _count_onsets(self) -> int:
        return sum(source.onsets for source in self._timed_sources)
