"""A video or a picture, as the frames that a camera would have given."""

import math
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile
from sensepipe.assets import VideoFile, is_still_picture, load_picture
from sensepipe_plugins.webcam.choosing import needs_webcam_extra

STILL_PERIOD = 1 / 30
MAX_SIDE = 1920
"""A larger picture is shrunk to this, as a tracker gains nothing from a photo's every pixel."""


class Shot(NamedTuple):
    pixels: NDArray[np.uint8]
    """Upright RGB, with square pixels."""
    seconds: float
    """Until the next."""
    is_last: bool


class StillFootage:
    """A picture, again and again."""

    def __init__(self, file: Path) -> None:
        pixels = load_picture(str(file))
        self._shot = Shot(_as_filmed(pixels, pixels.shape[1] / len(pixels)), STILL_PERIOD, False)

    def read(self) -> Shot:
        return self._shot

    def close(self) -> None:
        pass


class VideoFootage:
    """Each frame of a video in turn, and then the first again."""

    def __init__(self, file: Path, say: Callable[[str], None]) -> None:
        if not find_spec("av"):
            raise BadFile(file, f"is no picture, and a video {needs_webcam_extra()}")
        self._video = VideoFile(str(file))
        self._at = 0.0
        if self._video.is_cut_short:
            say(f"{file.name} is cut short. Its first {self._video.duration:.1f} s are played.")

    def read(self) -> Shot:
        frame = self._video.frame_at(self._at + 1e-6)  # rounding must not fall short of the frame
        is_last = frame.end == math.inf
        end = self._video.duration if is_last else frame.end
        self._at = 0.0 if is_last else end
        return Shot(_as_filmed(frame.pixels, frame.aspect), max(end - frame.start, 1e-3), is_last)

    def close(self) -> None:
        self._video.close()


def open_footage(file: Path, say: Callable[[str], None]) -> StillFootage | VideoFootage:
    """Raises BadFile."""
    return StillFootage(file) if is_still_picture(str(file)) else VideoFootage(file, say)


def _as_filmed(pixels: NDArray[np.uint8], aspect: float) -> NDArray[np.uint8]:
    """Opaque, with square pixels, and no larger than MAX_SIDE. What is clear shows white."""
    height = len(pixels)
    shrink = min(1, MAX_SIDE / max(height, height * aspect))
    size = max(1, round(height * aspect * shrink)), max(1, round(height * shrink))
    if pixels.shape == (size[1], size[0], 3):
        return pixels
    from PIL import Image

    image = Image.fromarray(pixels)
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    return np.asarray(image.resize(size, Image.Resampling.BILINEAR))
