"""`files.bodies`."""

from collections.abc import Iterator
from pathlib import Path

from sensepipe import BadFile, Bodies, Out, Problem, external
from sensepipe_plugins.files.playback import FileSource
from sensepipe_plugins.files.skeleton import SkeletonTable


class SkeletonClip(FileSource):
    """Plays people's skeletons from a CSV file. A `rate` replaces the clip's own timing."""

    bodies: Out[Bodies] = external()
    file: Path
    """With `time`; `head_x`, `head_y`, `head_z` and so on for any joints; and perhaps `id`."""

    def check_settings(self) -> Iterator[Problem]:
        try:
            SkeletonTable(self.file)
        except BadFile as error:
            yield Problem("file", str(error))

    def start(self) -> None:
        super().start()
        self._skeletons = SkeletonTable(self.file)
        for note in self._skeletons.notes:
            self.say(note)
        times = self._times = self._skeletons.times
        self._length = times[-1] * len(times) / max(len(times) - 1, 1) or 1 / 30

    def send_item(self, index: int, time: float) -> None:
        self.bodies.send(Bodies(time=time, bodies=self._skeletons.bodies(index, self.placement)))
