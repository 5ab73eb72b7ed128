"""An ideal lens, known by its field of view."""

import math

from sensepipe import Intrinsics

USUAL_FOV_DEG = 60.0


def intrinsics_for(width: int, height: int, fov_deg: float | None) -> Intrinsics:
    """With no field of view given, the picture's longer side spans the usual one."""
    span, degrees = (max(width, height), USUAL_FOV_DEG) if fov_deg is None else (width, fov_deg)
    focal = span / 2 / math.tan(math.radians(degrees) / 2)
    return Intrinsics(fx=focal, fy=focal, cx=(width - 1) / 2, cy=(height - 1) / 2)
