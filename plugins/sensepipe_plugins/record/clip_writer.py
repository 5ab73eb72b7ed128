"""Writes a camera's frames as a clip: a folder of PNGs, with a `camera.json`."""

import json
import os
import struct
from array import array
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
from isal import isal_zlib

from sensepipe import BadMessage, ColorFrame, DepthFrame

THREADS = min(os.cpu_count() or 1, 4)
_UP_FILTER = 2
_COLOR_TYPES = {(): 0, (3,): 2, (4,): 6}


class ClipWriter:
    """It compresses on other threads. The folder is asked for at the first frame."""

    def __init__(self, new_folder: Callable[[], Path]) -> None:
        self._folder = cache(new_folder)
        self._first: DepthFrame | ColorFrame | None = None
        self._times = array("d")
        self._threads = ThreadPoolExecutor(THREADS)
        self._jobs: deque[Future[None]] = deque()

    def write(self, frame: DepthFrame | ColorFrame) -> None:
        times, self._first = self._times, self._first or frame
        # A clip plays in order of time, so no two names may hold the same one.
        times.append(max(round(frame.time - self._first.time, 6), times[-1] + 1e-6) if times else 0)
        name, folder = f"{len(times) - 1:06}-{times[-1]:.6f}.png", self._folder()
        pictures = [frame.pixels] if isinstance(frame, ColorFrame) else [frame.depth, frame.color]
        for place, pixels in zip([folder, folder / "color"], pictures, strict=False):
            if pixels is not None:
                place.mkdir(exist_ok=True)
                self._jobs.append(self._threads.submit(_save, pixels, place / name))
        while len(self._jobs) > 2 * THREADS:
            self._jobs.popleft().result()

    def close(self) -> None:
        self._threads.shutdown()
        for job in self._jobs:
            job.result()
        if first := self._first:
            steps = np.diff(self._times)
            camera = {
                **msgspec.structs.asdict(first.intrinsics),
                **({"scale": first.scale} if isinstance(first, DepthFrame) else {}),
                "rate": round(1 / float(np.median(steps)), 2) if len(steps) else 30,
            }
            text = json.dumps(camera) + "\n"
            (self._folder() / "camera.json").write_text(text, "utf-8", newline="\n")


def _save(pixels: np.ndarray, path: Path) -> None:
    """As a PNG. Pillow tries each filter on each row, and takes seven times as long."""
    if not pixels.size or pixels.ndim < 2 or pixels.shape[2:] not in _COLOR_TYPES:
        raise BadMessage(f"a frame of shape {pixels.shape} is no picture")
    height, width = pixels.shape[:2]
    rows = (
        np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).reshape(height, -1).view("u1")
    )
    filtered = np.empty((height, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[0, 1:] = _UP_FILTER, rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    header = struct.pack(
        ">2I2B3x", width, height, 8 * pixels.itemsize, _COLOR_TYPES[pixels.shape[2:]]
    )
    chunks = {b"IHDR": header, b"IDAT": isal_zlib.compress(filtered.data, 2), b"IEND": b""}
    with path.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for kind, data in chunks.items():
            checksum = isal_zlib.crc32(data, isal_zlib.crc32(kind))
            file.writelines([struct.pack(">I4s", len(data), kind), data, checksum.to_bytes(4)])
