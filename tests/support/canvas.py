"""One renderer that draws scene after scene, and the files that it is given to show."""

from fractions import Fraction

import numpy as np
import pytest

from sensepipe import Scene, platform
from sensepipe.testing import Rig
from support.pictures import views_of_camera


class Canvas(Rig):
    def __init__(self, size, node="render.window", **settings):
        super().__init__(node, size=size, rate=50, **settings)
        self._views = views_of_camera(size)

    def draw(self, *things, views=None, **named):
        """Draws a frame, and lets a fiftieth of a second pass. It is seen at the end of that."""
        self.send("views", views or self._views)
        self.send("scene", Scene(objects={f"{n}": t for n, t in enumerate(things)} | named))
        self.run(0.02)
        return self.node.display.picture().astype(int)


def font_file(name):
    found = (path for folder in platform.font_folders() for path in folder.rglob(name))
    return next(found, None) or pytest.skip(f"the font {name} is not installed")


def bounds(mask):
    """Left, top, right and bottom, between pixels."""
    rows, columns = np.nonzero(mask)
    assert len(rows), "nothing was drawn"
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def inked(mask, picture=None):
    """Cropped to the mask."""
    left, top, right, bottom = bounds(mask)
    return (mask if picture is None else picture)[top:bottom, left:right]


def write_video(path, milliseconds, codec="h264", pictures=None, adjust=lambda movie, stream: None):
    """Frames at these times. By default, the nth is a plain grey of 10 n + 20."""
    import av

    with av.open(str(path), "w") as movie:
        stream = movie.add_stream(codec, 10)
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.gop_size = 32, 16, 4
        encoder.pix_fmt = {"gif": "gray", "qtrle": "argb"}.get(codec, "yuv420p")
        encoder.bit_rate = 200_000
        tick = Fraction(1, 1000) if path.suffix in (".mp4", ".mkv", ".webm") else Fraction(1, 10)
        encoder.time_base = tick
        adjust(movie, stream)
        for number, time in enumerate(milliseconds):
            plain = np.full((16, 32, 3), 10 * number + 20, np.uint8)
            pixels = plain if pictures is None else pictures[number]
            frame = av.VideoFrame.from_ndarray(pixels, "rgba" if pixels.shape[2] == 4 else "rgb24")
            frame.pts, frame.time_base = round(time / 1000 / tick), tick
            movie.mux(stream.encode(frame))
        movie.mux(stream.encode())
    return path


def number_of(pixels):
    """Which of `write_video`'s frames fills the middle."""
    height, width = pixels.shape[:2]
    return round((int(pixels[height // 2, width // 2, 1]) - 20) / 10)
