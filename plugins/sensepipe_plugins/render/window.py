"""`render.window`."""

from pathlib import Path
from typing import Literal

from sensepipe import Display, In, Views
from sensepipe_plugins.displays.config import Shading
from sensepipe_plugins.displays.opening import open_shaded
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

    def open_display(self) -> Display:
        if self.stereo == "anaglyph":
            return Stereo(open_shaded(self, _ANAGLYPH, lambda w, h: Shading((2 * w, h), {})))
        window = super().open_display()
        return Stereo(window, stacked=self.stereo == "top_bottom") if self.stereo else window
