"""`oculus.display`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np

from sensepipe import Display, In, View, Views, between
from sensepipe_plugins.oculus import lenses
from sensepipe_plugins.render import Detail, LastPassRenderer, Shading, Stereo, open_shaded

Pixels = Annotated[int, between(2, 8192, "pixels")]

RATE = 75
_QUARTER_BACK = np.array([(0, 1), (-1, 0)])
_SHADERS = {True: "lens", "classic": "classic", False: "plain"}


class OculusDisplay(LastPassRenderer):
    """Draws for the DK2's panel: both eyes side by side, bent to suit its lenses."""

    views: In[Views]
    """From `project.headset`."""
    size: tuple[Pixels, Pixels] = (1920, 1080)
    lens: bool | Literal["classic"] = True
    """True is the DK2's own curve, "classic" the DK1's polynomial, and false no bending."""
    turn_deg: Literal[0, 90, 180, 270] | None = None
    """Turns the picture anticlockwise. By default 90 in a window that is taller than it is wide."""
    detail: Detail = 1.0
    """Scales the picture that the lens pass reads. At 1.4, its middle is as sharp as the panel."""

    def open_display(self) -> Display:
        if self.turn_deg in (90, 270):
            self.size = (min(self.size), max(self.size))
        shader = Path(__file__).with_name(f"{_SHADERS[self.lens]}.frag.glsl")
        tangents = lenses.CLASSIC_TANGENTS if self.lens == "classic" else lenses.TANGENTS
        return Stereo(open_shaded(self, shader, self._shading, RATE), tangents=tangents)

    def _shading(self, width: int, height: int) -> Shading:
        quarters = int(height > width) if self.turn_deg is None else self.turn_deg // 90
        across, down = (height, width) if quarters % 2 else (width, height)
        size = (2 * max(round(across * self.detail / 2), 1), max(round(down * self.detail), 1))
        unturn = np.linalg.matrix_power(_QUARTER_BACK, quarters)
        return Shading(size, {"unturn": unturn, **lenses.UNIFORMS}, _projections)


def _projections(views: Sequence[View]) -> dict[str, Any]:
    """So that each direction is read from where it was drawn, whatever the frustum."""
    drawn: dict[str | None, Any] = {view.eye: view.projection for view in views}
    return {f"{eye}_projection": drawn.get(eye, np.eye(4)) for eye in ("left", "right")}
