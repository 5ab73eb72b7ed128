"""Reads a clip: a folder of 16-bit PNGs, perhaps with colour pictures."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile, DepthFrame
from sensepipe_plugins.files import frame_names
from sensepipe_plugins.files.clip_camera import NEEDS, read_camera, registered_kinect_color
from sensepipe_plugins.files.layouts import find_layout

_MAX_PIXELS = 4096 * 4096


class Clip:
    """Raises BadFile, when opened or at a faulty frame."""

    def __init__(self, folder: Path) -> None:
        layout = self._layout = find_layout(folder)
        shape = _read_depth(layout.depths[0]).shape
        self._camera, self._unused_fields = read_camera(layout.folder, layout.data_set, shape)
        rate, timed = self._camera.rate, layout.listed
        if not timed and (
            unit := layout.counts_a_second or frame_names.counts_a_second(layout.depths, rate)
        ):
            timed = (
                frame_names.stamped(layout.depths, unit),
                frame_names.stamped(layout.colors, unit),
            )
        if timed:
            self._depths = [depth.path for depth in timed[0]]
            self._colors = frame_names.nearest_in_time(*timed)
            self.times = [round(depth.time - timed[0][0].time, 6) for depth in timed[0]]
        elif rate:
            self._depths = layout.depths
            self._colors = frame_names.of_the_same_name(layout.depths, layout.colors)
            self.times = [index / rate for index in range(len(layout.depths))]
        else:
            raise BadFile(layout.folder / "camera.json", f"has no rate. {NEEDS}")
        self.step = frame_names.usual_step(self.times) or 1 / (rate or 30)
        """The usual time from one frame to the next."""

    def frame(self, index: int) -> DepthFrame:
        depth, data_set = _read_depth(self._depths[index]), self._layout.data_set
        if data_set and data_set.no_reading:
            depth = depth * (depth != data_set.no_reading)
        frame = DepthFrame(
            depth=depth, scale=self._camera.scale, intrinsics=self._camera.intrinsics
        )
        if not (path := self._colors[index]):
            return frame
        color = _read_picture(path, "RGB")
        if color.shape[:2] != depth.shape:
            raise BadFile(path, "is not the size of its depth frame.")
        if data_set and not data_set.registered:
            color = registered_kinect_color(frame, color)
        return frame.replace(color=color)

    def notes(self) -> Iterator[str]:
        """What was assumed, or left unused."""
        camera, layout = self._camera, self._layout
        if layout.data_set:
            yield (
                f"playing {layout.data_set.name} frames, with {1 / camera.scale:g} units a metre "
                f"and a focal length of {camera.fx:g} pixels. A camera.json can say otherwise."
            )
        elif camera.rate and abs(camera.rate * self.step - 1) > 0.2:
            yield f"the frames' names give {1 / self.step:.3g} a second, in place of camera.json's."
        if self._unused_fields:
            yield f"these fields of camera.json are not used: {', '.join(self._unused_fields)}."
        if layout.colors and (bare := self._colors.count(None)):
            yield f"{bare} of {len(self.times)} frames have no colour of their name or time."


def _read_depth(path: Path) -> NDArray[np.uint16]:
    depth = _read_picture(path, None)
    if depth.dtype != np.uint16 or depth.ndim != 2:
        raise BadFile(path, "is an 8-bit or colour picture. Depth must be 16-bit greyscale.")
    return depth


def _read_picture(path: Path, mode: str | None) -> NDArray[Any]:
    from PIL import Image, UnidentifiedImageError

    try:
        if path.stat().st_size > 8 * _MAX_PIXELS:
            raise BadFile(path, "is past the limit of 4096 by 4096 pixels.")
        # From memory, where a size that the file lies about reserves nothing.
        with Image.open(io.BytesIO(path.read_bytes())) as image:
            if image.width * image.height > _MAX_PIXELS:
                raise BadFile(path, "is past the limit of 4096 by 4096 pixels.")
            return np.asarray(image.convert(mode) if mode else image)
    except UnidentifiedImageError:
        raise BadFile(path, "cannot be read as a picture.") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise BadFile(path, f"cannot be read as a picture: {error}.") from None
