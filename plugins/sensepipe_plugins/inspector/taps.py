"""Reads an output for the page, but only while a page asks for it."""

import base64
import math
from collections import deque
from typing import Any

from sensepipe import Raw, Reader, fields_in
from sensepipe_plugins.record import flattened
from sensepipe_plugins.scene import coded, depth_colors

PICTURED = ("DepthFrame", "Photo")
PICTURE_EVERY, WIDEST_PICTURE = 0.2, 640
SAMPLE_EVERY, MOST_SAMPLES, MOST_NUMBERS = 0.004, 500, 200


class Tap:
    def __init__(self, reader: Reader[Raw], kind: str) -> None:
        self.kind = kind
        self._reader = reader
        self._samples: deque[tuple[float, dict[str, float]]] = deque(maxlen=MOST_SAMPLES)
        self._picture: tuple[float, str] = (-math.inf, "")
        self.rest()

    def rest(self) -> None:
        self._reader.want(False)

    def samples(self, since: float) -> list[tuple[float, dict[str, float]]]:
        """By the time of sending. A quick stream is thinned."""
        if self.kind in PICTURED:
            raws = list(filter(None, [self._reader.fresh()]))
        else:
            first = [] if self._samples else list(filter(None, [self._reader.latest()]))
            self._reader.want(True)
            raws = first + list(self._reader)
        for raw in raws:
            if (
                not self._samples
                or raw.sent >= self._samples[-1][0] + SAMPLE_EVERY
                or raw is raws[-1]
            ):
                self._samples.append((raw.sent, _numbers_in(raw)))
        return [sample for sample in self._samples if sample[0] > since]

    def picture(self, since: float, now: float) -> tuple[float, str] | None:
        """A renderer is asked for one frame at a time."""
        if now > self._picture[0] + PICTURE_EVERY:
            raw = self._reader.latest()
            is_new = raw is not None and raw.sent > self._picture[0]
            self._reader.want(self.kind == "Photo" and not is_new)
            if raw and is_new:
                self._picture = (raw.sent, _jpeg_of(fields_in(raw)))
        return self._picture if self._picture[0] > since else None


def _numbers_in(raw: Raw) -> dict[str, float]:
    numbers = [("age_ms", 1000 * (raw.sent - raw.time))]
    numbers += [
        (k, v) for k, v in flattened(fields_in(raw)) if k != "time" and not isinstance(v, str)
    ]
    return {name: float(value) for name, value in numbers[:MOST_NUMBERS] if math.isfinite(value)}


def _jpeg_of(fields: dict[str, Any]) -> str:
    pixels = fields["depth" if "depth" in fields else "pixels"]
    stride = -(-pixels.shape[1] // (WIDEST_PICTURE // 2 if "depth" in fields else WIDEST_PICTURE))
    pixels = pixels[::stride, ::stride]
    colors = depth_colors(pixels * fields["scale"]) if "depth" in fields else pixels
    return base64.b64encode(coded(colors, "JPEG")).decode()
