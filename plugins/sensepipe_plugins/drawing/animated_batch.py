"""Things that play one clip of one mesh. Each has its own time in it, and all are one draw."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sensepipe import BadMessage, EyeSide, Instances, Model
from sensepipe.assets import find_clip, seconds_played, time_in_clip
from sensepipe.geometry import Floats
from sensepipe_plugins.drawing.gpu_mesh import GpuMesh, Rows
from sensepipe_plugins.drawing.rigged_batch import RiggedBatch
from sensepipe_plugins.drawing.shading import Style

MAX_PHASES = 256
"""Past so many different ones, copies' phases are rounded, so that they share their poses."""
_TIMING = np.dtype([(name, float) for name in ("held", "start", "speed", "loop", "phase")])

Timing = tuple[float, float, float, bool, float]


class AnimatedBatch(RiggedBatch):
    """Raises BadFile if the mesh has no such clip."""

    def __init__(
        self,
        mesh: GpuMesh,
        light_axes: Rows | None,
        style: Style,
        eye: EyeSide | None,
        file: str,
        animation: str | int,
    ) -> None:
        self._clip = find_clip(mesh.rigged.rig if mesh.rigged else None, animation, file)
        super().__init__(mesh, light_axes, style, eye, file)
        self._box = self._steady_box = mesh.pose_bounds.around_clip(self._clip)
        self._named_timings: dict[str, Timing] = {}
        self._timings = np.empty(0, _TIMING)
        self._times = np.empty(0)

    def pose_models(self, names: Sequence[str], models: Sequence[Model]) -> None:
        self._named_timings.update(zip(names, map(_timing_of, models), strict=True))
        self._has_changed = True

    def play_copies(self, thing: Instances) -> None:
        """Along with `replace_all`."""
        self._timings = np.array([_timing_of(thing)], _TIMING).repeat(len(thing.positions))
        if (phases := thing.animation_phases) is not None:
            self._timings["phase"] = phases
            if len(np.unique(phases)) > MAX_PHASES:
                steps = np.rint(MAX_PHASES * (phases % 1 if thing.animation_loop else phases))
                self._timings["phase"] = steps / MAX_PHASES
        self._has_changed = True

    def remove(self, names: Sequence[str]) -> Floats:
        for name in names:
            del self._named_timings[name]
        return super().remove(names)

    def _update_poses(self, now: float, has_changed: bool) -> bool:
        if has_changed and self._names:
            self._timings = np.array([self._named_timings[name] for name in self._names], _TIMING)
        times = _times_at(now, self._timings, self._clip.duration)[self._kept]
        if np.array_equal(times, self._times):
            return False
        self._times = times
        distinct, numbers = np.unique(times, return_inverse=True)
        if len(distinct) > self._most_poses():
            raise BadMessage(
                f"{len(distinct):,} poses of {self._file} at once are past the limit of "
                f"{self._most_poses():,}. Start its models together, or use Instances."
            )
        if len(distinct):
            self._write_poses(self._rig.pose(self._clip, distinct), numbers)
        return True


def _timing_of(thing: Model | Instances) -> Timing:
    held = np.nan if thing.animation_time is None else thing.animation_time
    return held, thing.animation_start or 0, thing.animation_speed, thing.animation_loop, 0


def _times_at(now: float, timings: NDArray[np.void], duration: float) -> Floats:
    played = seconds_played(duration, now - timings["start"], timings["speed"])
    seconds = np.where(np.isnan(timings["held"]), played, timings["held"])
    return time_in_clip(duration, seconds + duration * timings["phase"], timings["loop"])
