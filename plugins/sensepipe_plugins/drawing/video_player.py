"""Decodes a video a few frames ahead of the clock, on a thread of its own."""

import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from sensepipe import BadFile
from sensepipe.assets import VideoFile, VideoFrame

_FRAMES_AHEAD = 3
_TOLERANCE = 0.0006  # Matroska rounds a frame's time to the millisecond
_JITTER = 0.05  # a link's reckoning of the clock may step back a little


class VideoPlayer:
    """Its times are seconds since the video started, and go on rising as it loops."""

    def __init__(self, file: str, loop: bool, say_once: Callable[[str], None]) -> None:
        self._file, self._loop, self._say_once = file, loop, say_once
        self._thread = ThreadPoolExecutor(1, "video")
        self._opening = self._thread.submit(VideoFile, file)
        self._coming: deque[Future[VideoFrame]] = deque()
        self._shown: VideoFrame | None = None
        self._wanted, self._shown_until, self._decoded_until = 0.0, -math.inf, 0.0

    def frame(self, seconds: float, waits: bool) -> VideoFrame | None:
        """The right frame if it `waits`, and otherwise the latest that is ready, if any is.

        Raises BadFile if the file cannot be opened. After a fault further on, the frame holds.
        """
        seconds = max(seconds, 0) + _TOLERANCE
        if seconds < self._wanted - (0 if waits else _JITTER):
            self._forget_coming()
        self._wanted = seconds
        while True:
            while len(self._coming) < _FRAMES_AHEAD and self._shown_until < math.inf:
                self._coming.append(self._thread.submit(self._decode_next))
            if seconds < self._shown_until or not (waits or self._coming[0].done()):
                return self._shown
            self._take_next()

    def close(self, waits: bool) -> None:
        self._forget_coming()
        self._thread.submit(lambda: self._opening.result().close())
        self._thread.shutdown(waits)

    def _take_next(self) -> None:
        video = self._opening.result()
        if self._shown is None:
            for remark in video.remarks:
                self._say_once(f"{self._file}: {remark}")
        try:
            self._shown = self._coming.popleft().result()
            self._shown_until = self._shown.end
        except BadFile as error:
            self._say_once(f"{error} It stops at {self._wanted:.1f} s.")
            self._shown_until = math.inf

    def _forget_coming(self) -> None:
        while self._coming:
            self._coming.pop().cancel()
        self._shown_until = -math.inf
        self._thread.submit(setattr, self, "_decoded_until", 0.0)

    def _decode_next(self) -> VideoFrame:
        """On the thread: the frame after the last, unless the clock has already passed that."""
        video = self._opening.result()
        seconds = max(self._wanted, self._decoded_until + 1e-6)
        lap = seconds - seconds % video.duration if self._loop else 0
        frame = video.frame_at(seconds - lap)
        end = min(frame.end, video.duration) if self._loop else frame.end
        self._decoded_until = lap + end
        return frame._replace(start=lap + frame.start, end=lap + end)
