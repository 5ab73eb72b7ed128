"""The DK2's optics: which direction the eye sees at each point of the panel.

The figures are the Oculus SDK's, for its default eye relief.
"""

import numpy as np
from numpy.polynomial import Polynomial

PANEL_SIZE = (0.12576, 0.07074)
LENS_SEPARATION = 0.0635
METRES_PER_TANGENT = 0.036
"""On the panel, at the centre of a lens. This is the unit of `radius` below."""
RED_SCALE, BLUE_SCALE = Polynomial([0.985, -0.02]), Polynomial([1.025, 0.02])
"""Of green's tangent, by the radius squared."""

_TABLE = (1.003, 1.02, 1.042, 1.066, 1.094, 1.126, 1.162, 1.203, 1.25, 1.31, 1.38)
MAGNIFICATION = Polynomial.fit(np.linspace(0, 1, len(_TABLE)), _TABLE, deg=7).convert()
"""Green's tangent over the radius, by the radius squared, up to the lens's rim at 1.

It passes within a fifth of a pixel of the table, and costs a shader less than a spline would.
"""


def _widest_tangent(metres: float) -> float:
    radius = metres / METRES_PER_TANGENT
    return float(radius * MAGNIFICATION(radius**2) * BLUE_SCALE(radius**2))


_OUTER = _widest_tangent((PANEL_SIZE[0] - LENS_SEPARATION) / 2)
_INNER = _widest_tangent(LENS_SEPARATION / 2)
_VERTICAL = _widest_tangent(PANEL_SIZE[1] / 2)
TANGENTS = (-_OUTER, _INNER, -_VERTICAL, _VERTICAL)
"""The left eye's frustum, which just reaches the middle of each edge of its half of the panel."""

CLASSIC_TANGENTS = (-1.41523, 1.41523, -1.77849, 1.77849)
"""The frustum that gives the classic polynomial the lenses' true scale, at their centres."""

UNIFORMS = {
    "panel_size": tuple(side / METRES_PER_TANGENT for side in PANEL_SIZE),
    "lens_offset": LENS_SEPARATION / 2 / METRES_PER_TANGENT,
    "magnification": MAGNIFICATION.coef,
    "rim_slope": float(MAGNIFICATION.deriv()(1)),
    "red_scale": RED_SCALE.coef,
    "blue_scale": BLUE_SCALE.coef,
}
"""For `lens.frag.glsl`."""
