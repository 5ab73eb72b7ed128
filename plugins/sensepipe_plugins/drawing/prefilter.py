"""Blurs a panorama as surfaces of each roughness reflect it: the split sum's first half (Karis).

GGX's lobe is the same all along a circle of latitude, so the blur is a convolution by FFT, with
none of the noise that sampling leaves round a bright sun. The levels lie side by side in one
picture, each an octahedral map, which `environment.glsl` reads with no trigonometry.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sensepipe.assets import Panorama
from sensepipe_plugins.drawing.gpu_mesh import LINEAR_LEVELS

Radiance = NDArray[np.float32]

BRIGHTEST = 65_000
"""What a half float holds."""
_ROUNDING = np.float32(1 - 2**-10)  # so that rounding to half floats never adds light
_SIDES = (512, 256, 128, 64, 32, 32, 32)
_ROWS = (512, 256, 96, 64, 48, 32, 32)  # of the panorama that each level is made from
_FIRST_BLURRED = 2  # the lobes before it are narrower than a texel


def prefiltered(panorama: Panorama) -> Radiance:
    """Level k of 0 to 6 is for the roughness r at which r (2 - r) = k / 6.

    The last, whose lobe is a cosine, is also the diffuse light.
    """
    atlas = np.zeros((_SIDES[0], sum(_SIDES), 3), np.float32)
    light, left = panorama, 0
    for level, (side, rows) in enumerate(zip(_SIDES, _ROWS, strict=True)):
        roughness = 1 - np.sqrt(1 - level / (len(_SIDES) - 1))
        blurred = light = resized(light, rows)
        if level >= _FIRST_BLURRED:
            blurred = _convolved(light, float(roughness**2))
        atlas[:side, left : left + side] = _octahedral(blurred, side)
        left += side
    return (atlas * _ROUNDING).clip(0, BRIGHTEST)


def resized(panorama: Panorama, rows: int) -> Radiance:
    """Linear, twice as wide as high, and with the same light in all."""
    planes, (height, width) = [], panorama.shape[:2]
    margin = width // rows + 1  # so that the filter reaches across the seam
    for plane in np.moveaxis(panorama, 2, 0):
        plane = np.pad(plane, ((0, 0), (margin, margin)), "wrap")
        image = Image.fromarray(LINEAR_LEVELS[plane] if plane.dtype == np.uint8 else plane)
        box = (margin, 0, margin + width, height)
        planes.append(np.asarray(image.resize((2 * rows, rows), Image.Resampling.BILINEAR, box)))
    return np.stack(planes, axis=2)


def _convolved(light: Radiance, alpha: float) -> Radiance:
    rows, columns = light.shape[:2]
    polar = (np.arange(rows, dtype=np.float32) + 0.5) * np.float32(np.pi / rows)
    turn = np.cos(np.arange(columns, dtype=np.float32) * np.float32(2 * np.pi / columns))
    height, radius = np.cos(polar), np.sin(polar)
    # By the row that is made, the row that is read, and the longitude between the two.
    cosine = np.outer(height, height)[..., None] + np.outer(radius, radius)[..., None] * turn
    lobe = cosine.clip(0) * radius[:, None] / ((1 + cosine) / 2 * (alpha**2 - 1) + 1) ** 2
    lobe /= lobe.sum(axis=(1, 2), keepdims=True)
    weights = np.fft.rfft(lobe).real.transpose(2, 0, 1).astype(np.float64, order="C")
    waves = np.fft.rfft(light.astype(np.float64), axis=1).transpose(1, 0, 2).copy()
    blurred = (weights @ waves.view(np.float64)).view(np.complex128).transpose(1, 0, 2)
    return np.fft.irfft(blurred, columns, axis=1).astype(np.float32)


def _octahedral(light: Radiance, side: int) -> Radiance:
    """Up is in the middle. The outer texels lie on the folds, so that no seam shows."""
    x, z = np.meshgrid(*[np.linspace(-1, 1, side, dtype=np.float32)] * 2)
    y = 1 - abs(x) - abs(z)
    x, z = (each - np.copysign(np.maximum(-y, 0), each) for each in (x, z))
    rows, columns = light.shape[:2]
    across = (np.arctan2(x, -z) / np.pi + 1) * rows + 0.5
    down = np.arctan2(np.hypot(x, z), y) / np.pi * rows + 0.5
    padded = np.pad(light, ((0, 0), (1, 1), (0, 0)), "wrap")
    texels = np.pad(padded, ((1, 1), (0, 0), (0, 0)), "edge").reshape(-1, 3)
    (rightward, column), (downward, row) = np.modf(across[..., None]), np.modf(down[..., None])
    first = (row * (columns + 2) + column).astype(np.intp)[..., 0]
    upper, lower = (
        texels.take(at, axis=0) * (1 - rightward) + texels.take(at + 1, axis=0) * rightward
        for at in (first, first + columns + 2)
    )
    return np.asarray(upper * (1 - downward) + lower * downward, np.float32)
