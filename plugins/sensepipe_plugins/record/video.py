"""`record.video`."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from importlib.util import find_spec
from typing import Any

from sensepipe import DeviceError, OutputPath, Photo, Problem, Queue, Sink, observer
from sensepipe.platform import install_command

TICKS = 90_000


@observer
class VideoWriter(Sink):
    """Writes a renderer's frames to an MP4 file, each at its own time."""

    photos: Queue[Photo]
    file: OutputPath
    expects: float | None = None
    """So many seconds, for a progress bar."""

    def check_settings(self) -> Iterator[Problem]:
        if not find_spec("av"):
            yield Problem("", f"video needs PyAV: {install_command('av')}")

    def start(self) -> None:
        import av
        from rich.console import Console
        from rich.progress import Progress

        self._av, self._tick = av, -1
        self._stream: Any = None
        self._closing = ExitStack()
        bar = Progress(console=Console(stderr=True), disable=not self.expects)
        self._bar = self._closing.enter_context(bar)
        self._job = bar.add_task("Drawing", total=self.expects)
        with self._writing():
            self._movie = self._closing.enter_context(av.open(os.fspath(self.file), "w", "mp4"))
        if self.expects is None:  # an export says where the file is, once it is whole
            self.say(f"writing {self.file}")

    def step(self) -> None:
        for photo in self.photos:
            # H.264 needs even sides.
            height, width = (max(side // 2 * 2, 2) for side in photo.pixels.shape[:2])
            if self._stream is None:
                self._stream = self._movie.add_stream("libx264", options={"preset": "veryfast"})
                encoder = self._stream.codec_context
                encoder.width, encoder.height, encoder.time_base = width, height, Fraction(1, TICKS)
            frame = self._av.VideoFrame.from_ndarray(photo.pixels[:height, :width].copy(), "rgb24")
            self._tick = max(round(photo.time * TICKS), self._tick + 1)
            frame.pts, frame.time_base = self._tick, Fraction(1, TICKS)
            with self._writing():
                self._movie.mux(self._stream.encode(frame))
            self._bar.update(self._job, completed=photo.time)

    def stop(self) -> None:
        with self._writing(), self._closing:
            if self._stream:
                self._movie.mux(self._stream.encode())

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise DeviceError(f"{self.file} cannot be written: {error.strerror}.") from None
