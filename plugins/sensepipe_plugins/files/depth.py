"""`files.depth`."""

from collections.abc import Iterator
from pathlib import Path

from sensepipe import BadFile, DepthFrame, Out, Problem, external
from sensepipe_plugins.files.clip import Clip
from sensepipe_plugins.files.playback import FileSource


class DepthClip(FileSource):
    """Plays a clip of depth pictures, skipping none. A `rate` replaces the clip's own."""

    frame: Out[DepthFrame] = external()
    folder: Path
    """16-bit PNGs with a `camera.json`; or a TUM RGB-D, Redwood or 7-Scenes sequence."""

    def check_settings(self) -> Iterator[Problem]:
        try:
            Clip(self.folder).frame(0)
        except BadFile as error:
            yield Problem("folder", str(error))

    def start(self) -> None:
        super().start()
        clip = self._clip = Clip(self.folder)
        for note in clip.notes():
            self.say(note)
        self._times, self._length = clip.times, clip.times[-1] + clip.step

    def send_item(self, index: int, time: float) -> None:
        self.frame.send(self._clip.frame(index).replace(time=time, pose=self.placement))
