"""An ideal lens, known by its field of view."""

import math

from sensepipe import Intrinsics

USUAL_FOV_DEG = 45.0
"""Over the shorter side, which a webcam keeps when it crops 16:9 to 4:3."""


def intrinsics_for(width: int, height: int, fov_deg: float | None) -> Intrinsics:
    """`fov_deg` is from left to right."""
    span, degrees = (min(width, height), USUAL_FOV_DEG) if fov_deg is None else (width, fov_deg)
    focal = span / 2 / math.tan(math.radians(degrees) / 2)
    return Intrinsics(fx=focal, fy=focal, cx=(width - 1) / 2, cy=(height - 1) / 2)
