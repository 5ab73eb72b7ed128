"""Reads a video's frames by their time."""

import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile
from sensepipe.platform import install_command, long_path

MAX_VIDEO_PIXELS = 8192 * 4320
# Playlists, and all else that names other files or addresses, are left out.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,ogg,asf,flv,gif,apng"
_OPTIONS = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}
_KINDS = "MP4, MOV, MKV, WebM, AVI, MPEG, Ogg, WMV, FLV, GIF or APNG"
_DECODES_THROUGH = 1.0  # seconds: a longer leap forward is made by seeking
_SHORTFALL = 0.5  # seconds, by which a whole file's header may be out
_HDR_TRANSFERS = (16, 18)  # PQ and HLG, as H.273 numbers them


class VideoFrame(NamedTuple):
    """One picture of a video, and when it is shown."""

    start: float
    """In seconds from the first frame."""
    end: float
    """When the next one starts. It is infinite for the last."""
    pixels: NDArray[np.uint8]
    """Rows of RGB or RGBA from the top, turned upright."""
    aspect: float
    """Its width over its height as it is shown, for pixels need not be square."""


class VideoFile:
    """An open video. Making one, and reading it, raise BadFile."""

    def __init__(self, file: str) -> None:
        if not find_spec("av"):
            raise BadFile(file, f"a video needs PyAV: {install_command('av')}")
        self._file = file
        self._current: Any
        self._next: Any
        self._open = ExitStack()
        with self._reading():
            self._rewind()
            first = self._current
            self._origin: float = first.time
            self.duration = max(self._find_end() - self._origin, 1e-3)
            """In seconds, to the end of the last frame."""
            self._rewind()
        self.is_cut_short = self._promised_seconds() > self.duration + _SHORTFALL
        """Whether it ends before its header says that it does."""
        self.remarks: list[str] = []
        """What the user should know of it, each as a sentence."""
        if self._container.streams.audio:
            self.remarks.append("its sound is not played.")
        if getattr(first, "color_trc", None) in _HDR_TRANSFERS:
            self.remarks.append("it is HDR, and will look pale. Export it as SDR.")

    def frame_at(self, seconds: float) -> VideoFrame:
        """The frame that shows then. It is quickest for times that creep forward."""
        time = self._origin + min(max(seconds, 0), self.duration)
        with self._reading():
            if time < self._current.time or (
                self._next and time > self._next.time + _DECODES_THROUGH
            ):
                self._seek(time)
            while self._next and self._next.time <= time:
                self._current, self._next = self._next, next(self._frames, None)
            end = self._next.time - self._origin if self._next else math.inf
            return VideoFrame(self._current.time - self._origin, end, *self._upright(self._current))

    def close(self) -> None:
        """Let go of the file."""
        self._open.close()

    def _rewind(self) -> None:
        import av

        self.close()
        url = f"file:{os.fspath(long_path(self._file).absolute())}"
        # Before version 19, which needs Python 3.12, PyAV fails on a title that is not UTF-8.
        is_strict = int(av.__version__.partition(".")[0]) < 19
        lenience: dict[str, Any] = {"metadata_errors": "ignore"} if is_strict else {}
        self._container = av.open(url, container_options=_OPTIONS, **lenience)
        self._open.callback(self._container.close)
        cover_art = av.stream.Disposition.attached_pic
        streams = [own for own in self._container.streams.video if cover_art not in own.disposition]
        if not streams or streams[0].codec_context is None:
            raise BadFile(self._file, "has no video that can be decoded.")
        self._stream: Any = streams[0]
        decoder = self._stream.codec_context
        if decoder.width * decoder.height > MAX_VIDEO_PIXELS:
            raise BadFile(self._file, "is past the limit of 8192 by 4320 pixels.")
        decoder.options = {"max_pixels": str(2 * MAX_VIDEO_PIXELS)}
        decoder.thread_type = "AUTO"
        if not self._decode_from_here():
            raise BadFile(self._file, "has no frames.")

    def _promised_seconds(self) -> float:
        stream, container = self._stream, self._container
        if stream.duration:
            return float(stream.duration * stream.time_base)
        return 0.0 if container.streams.audio else (container.duration or 0) / 1e6 - self._origin

    def _decoded(self) -> Iterator[Any]:
        """A packet that the file's end has cut is left out."""
        for packet in self._container.demux(self._stream):
            if not packet.is_corrupt:
                yield from packet.decode()

    def _decode_from_here(self) -> bool:
        self._frames = _timed(self._decoded())
        self._current = next(self._frames, None)
        self._next = next(self._frames, None)
        return self._current is not None

    def _seek(self, time: float) -> None:
        """Some containers land late, or between key frames. Then it tries from further back."""
        import av

        margin = 0.0
        while time - margin > self._origin:
            with suppress(av.FFmpegError):
                self._seek_packets(time - margin)
                if self._decode_from_here() and self._current.time <= time:
                    return
            margin = 2 * margin + 1
        self._rewind()

    def _seek_packets(self, time: float) -> None:
        self._container.seek(math.floor(time / self._stream.time_base), stream=self._stream)

    def _find_end(self) -> float:
        """From the last packets, since a header's duration may be the sound's, or absent."""
        import av

        with suppress(av.FFmpegError):
            self._seek_packets(self._origin + (self._container.duration or 0) / av.time_base - 2)
            if (end := self._end_of_packets()) is not None:
                return end
        self._rewind()
        return self._end_of_packets() or self._origin

    def _end_of_packets(self) -> float | None:
        """Frames are stored out of order, and MP4's durations follow the order of storage."""
        starts, length = [], 0
        for packet in self._container.demux(self._stream):
            start = packet.dts if packet.pts is None else packet.pts
            if start is not None and not packet.is_discard:
                starts.append(start * packet.time_base)
                length = (packet.duration or 0) * packet.time_base
        usual = 1 / (self._stream.guessed_rate or 25)
        return float(max(starts) + (length or usual)) if starts else None

    def _upright(self, frame: Any) -> tuple[NDArray[np.uint8], float]:
        has_alpha = frame.format.has_palette or any(c.is_alpha for c in frame.format.components)
        pixels = frame.to_ndarray(format="rgba" if has_alpha else "rgb24")
        aspect = frame.width / frame.height * float(self._stream.sample_aspect_ratio or 1)
        turns = round(frame.rotation / 90)  # anticlockwise
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
            (a, b, _), (c, d, _), _ = np.frombuffer(matrix, np.int32).reshape(3, 3).tolist()
            if a * d < b * c:  # a flip, of which `rotation` tells only where it takes the x axis
                pixels = pixels[::-1]
        return np.ascontiguousarray(np.rot90(pixels, turns)), 1 / aspect if turns % 2 else aspect

    @contextmanager
    def _reading(self) -> Iterator[None]:
        import av

        try:
            yield
        except OSError as error:
            raise BadFile(self._file, f"cannot be read: {error.strerror}.") from None
        except av.FFmpegError:
            raise BadFile(
                self._file, f"is damaged or cut short, or is no video of these kinds: {_KINDS}."
            ) from None


def _timed(frames: Iterator[Any]) -> Iterator[Any]:
    """AVI gives some frames no time of their own."""
    for frame in frames:
        if frame.pts is None:
            frame.pts = frame.dts
        if frame.pts is not None:
            yield frame
