"""From what an `Environment` names to an equirectangular picture."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile
from sensepipe.assets.loading import MAX_FILE_BYTES
from sensepipe.assets.picture_files import load_picture
from sensepipe.assets.radiance import decode_radiance
from sensepipe.platform import long_path

Panorama = NDArray[np.float32] | NDArray[np.uint8]
"""Rows of RGB from the top, with -z in the middle: linear floats, or a photo's sRGB bytes."""

# Each has its longitude and latitude, half its width and height as tangents, and its radiance.
_SOFTBOXES = [
    (-140, 35, 0.36, 0.3, (6.2, 6.0, 5.7)),
    (115, 15, 0.2, 0.45, (1.9, 2.0, 2.1)),
    (25, 30, 0.45, 0.1, (3.5, 3.5, 3.5)),
    (-60, 10, 0.07, 0.45, (2.8, 2.8, 2.8)),
    (170, 80, 0.35, 0.2, (1.6, 1.6, 1.6)),
]
_WALL_HEIGHTS = [-1, -0.35, -0.03, 0.03, 0.4, 1]
_WALL_LIGHT = [0.22, 0.18, 0.09, 0.42, 0.27, 0.16]


def load_panorama(source: str) -> Panorama:
    """Load a built-in environment, an `.hdr` or a 360 photo. Raises BadFile."""
    if source == "studio":
        return _studio()
    if source == "uniform":
        return np.full((1, 2, 3), 255, np.uint8)
    try:
        return _read(long_path(source))
    except OSError as error:
        raise BadFile(source, f"cannot be read: {error.strerror}.") from None
    except ValueError as error:
        raise BadFile(source, f"cannot be used as an environment: {error}.") from None


def _read(path: Path) -> Panorama:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"it is past the limit of {MAX_FILE_BYTES >> 20} MiB")
    if path.suffix.lower() in (".hdr", ".rgbe"):
        return decode_radiance(path.read_bytes())
    if path.suffix.lower() == ".exr":
        raise ValueError("OpenEXR is not read. Save it as a Radiance .hdr")
    return load_picture(str(path))[..., :3]


def _studio(rows: int = 256) -> NDArray[np.float32]:
    """A grey room with softboxes, in which a surface that faces up shows about its colour."""
    steps = (np.arange(2 * rows, dtype=np.float32) + 0.5) * np.float32(np.pi / rows)
    x, y, z = _direction(steps - np.pi, np.pi / 2 - steps[:rows, None])
    light = np.empty((rows, 2 * rows, 3), np.float32)
    light[:] = np.interp(y, _WALL_HEIGHTS, _WALL_LIGHT)[..., None]
    for longitude, latitude, half_width, half_height, radiance in _SOFTBOXES:
        ahead = np.array(_direction(*np.radians([longitude, latitude], dtype=np.float32)))
        right = np.array(_direction(*np.radians([longitude + 90, 0], dtype=np.float32)))
        axes = (ahead, right, np.cross(right, ahead))
        depth, across, up = (a * x + b * y + c * z for a, b, c in axes)
        inset = np.minimum(half_width * depth - abs(across), half_height * depth - abs(up))
        light += np.clip(inset / 0.03 + 0.5, 0, 1)[..., None] ** 2 * np.array(radiance, np.float32)
    return light


def _direction(
    longitude: NDArray[np.floating], latitude: NDArray[np.floating]
) -> tuple[NDArray[np.floating], ...]:
    level = np.cos(latitude)
    return level * np.sin(longitude), np.sin(latitude), -level * np.cos(longitude)
