"""`files.depth`."""

from collections.abc import Iterator
from pathlib import Path

from sensepipe import BadFile, DepthFrame, Out, Placed, Problem, Source, external
from sensepipe_plugins.files.clip import Clip


class DepthClip(Source, Placed):
    """Plays a clip of depth pictures, skipping none. A `rate` replaces the clip's own."""

    frame: Out[DepthFrame] = external()
    folder: Path
    """16-bit PNGs, a `camera.json`, and perhaps aligned pictures in `color/`."""
    loop: bool = False
    """Play it again and again, rather than finish."""

    def check_settings(self) -> Iterator[Problem]:
        try:
            Clip(self.folder).frame(0)
        except BadFile as error:
            yield Problem("folder", str(error))

    def is_finite(self) -> bool:
        return not self.loop

    def start(self) -> None:
        self._clip = Clip(self.folder)
        self._began = self.now
        self._played = 0

    def step(self) -> None:
        clip = self._clip
        time = self.now if self.rate else self._began + self._played / clip.rate
        self.frame.send(
            clip.frame(self._played % len(clip)).replace(time=time, pose=self.placement)
        )
        self._played += 1
        if self._played == len(clip) and not self.loop:
            self.finish()
        elif not self.rate:
            self.wake_at(self._began + self._played / clip.rate)
