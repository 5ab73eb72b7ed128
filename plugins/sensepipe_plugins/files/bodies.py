"""`files.bodies`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from sensepipe import BadFile, Bodies, Out, Problem, between, external
from sensepipe.platform import long_path
from sensepipe_plugins.files.bvh import read_bvh
from sensepipe_plugins.files.mocap import Take, Up
from sensepipe_plugins.files.motive import read_motive
from sensepipe_plugins.files.motive_table import FIRST_CELL
from sensepipe_plugins.files.playback import FileSource
from sensepipe_plugins.files.skeleton import SkeletonTable

_OPENING = 4096


class SkeletonClip(FileSource):
    """Plays people's skeletons from a CSV table, a BVH file or Motive's CSV export.

    A `rate` replaces the clip's own timing.
    """

    bodies: Out[Bodies] = external()
    file: Path
    """A table has `time`; `head_x`, `head_y`, `head_z` and so on for joints; and perhaps `id`."""
    scale: Annotated[float, between(1e-6, 1000, "metres")] | None = None
    """Metres in one unit. By default, Motive's file says, and a BVH file's size does."""
    up: Up | None = None
    """The upward axis of a BVH or Motive file. By default, the one along which people stand."""
    bones: dict[str, str] = {}
    """For bones with unusual names, the one that begins at a joint: { left_elbow = "Bone.007" }."""

    def check_settings(self) -> Iterator[Problem]:
        try:
            is_table = isinstance(self._read(), SkeletonTable)
        except BadFile as error:
            yield Problem("file", str(error))
        except LookupError as error:
            yield Problem("bones", str(error))
        else:
            for name in ("scale", "up", "bones"):
                if is_table and getattr(self, name):
                    yield Problem(name, "is only for BVH and Motive files, and this is a table.")

    def start(self) -> None:
        super().start()
        self._skeletons = self._read()
        for note in self._skeletons.notes:
            self.say(note)
        times = self._times = self._skeletons.times
        self._length = times[-1] * len(times) / max(len(times) - 1, 1) or 1 / 30

    def send_item(self, index: int, time: float) -> None:
        self.bodies.send(Bodies(time=time, bodies=self._skeletons.bodies(index, self.placement)))

    def _read(self) -> SkeletonTable | Take:
        try:
            with long_path(self.file).open(encoding="utf-8-sig", errors="replace") as file:
                opening = file.read(_OPENING)
        except OSError as error:
            raise BadFile(self.file, f"cannot be read: {error.strerror}.") from None
        if self.file.suffix.lower() == ".bvh" or opening.lstrip().startswith("HIERARCHY"):
            return read_bvh(self.file, self.bones, self.scale, self.up)
        if FIRST_CELL.search(opening):
            return read_motive(self.file, self.bones, self.scale, self.up)
        return SkeletonTable(self.file)
