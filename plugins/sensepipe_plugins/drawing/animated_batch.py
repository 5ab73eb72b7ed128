"""Things that play one clip of one mesh. Each has its own time in it, and all are one draw."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile, BadMessage, EyeSide, Instances, Light, Model
from sensepipe.assets import AnimationRig, find_clip, seconds_played, time_in_clip
from sensepipe.geometry import Floats
from sensepipe_plugins.drawing.batches import NOWHERE, Batch, Visible, placed_rows, union
from sensepipe_plugins.drawing.gpu_mesh import GpuMesh, Rows
from sensepipe_plugins.drawing.shading import Shading, Style
from sensepipe_plugins.drawing.skinning import PoseTable

MAX_PHASES = 256
"""Past so many different ones, copies' phases are rounded, so that they share their poses."""
MAX_POSED_NODES = 1_000_000
_TIMING = np.dtype([(name, float) for name in ("held", "start", "speed", "loop", "phase")])

Timing = tuple[float, float, float, bool, float]


class AnimatedBatch(Batch):
    """Call `advance` after any change, and before each frame. Raises BadFile."""

    def __init__(
        self,
        mesh: GpuMesh,
        light_axes: Rows | None,
        style: Style,
        eye: EyeSide | None,
        file: str,
        animation: str | int,
    ) -> None:
        super().__init__(mesh, light_axes, style, eye)
        rig = mesh.rigged.rig if mesh.rigged else None
        self._clip, self._file = find_clip(rig, animation, file), file
        assert rig
        self._rig: AnimationRig = rig
        try:
            mesh.upload_skins()
        except ValueError as error:
            raise BadFile(file, f"{error}.") from None
        self._table = PoseTable(mesh.instances.ctx, self._rig.pose())
        # A box for the whole clip keeps the shadow map's frame still, or its edges would crawl.
        self._clip_box = mesh.pose_bounds.around_clip(self._clip)
        self._box, self._shadow_extent = self._clip_box, NOWHERE
        self._named_timings: dict[str, Timing] = {}
        self._timings = np.empty(0, _TIMING)
        self._has_changed = True
        self._times = np.empty(0)

    def play_models(self, names: Sequence[str], models: Sequence[Model]) -> None:
        """Along with `put`."""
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
        self._has_changed = True
        return super().remove(names)

    def advance(self, now: float) -> Floats | None:
        """Returns the extent of the shadows that changed, or None if all is as it was."""
        if has_changed := self._has_changed:
            self._place()
        times = _times_at(now, self._timings, self._clip.duration)[self._kept]
        if not np.array_equal(times, self._times):
            self._pose(times)
        elif not has_changed:
            return None
        if len(times):
            self._drawn[:, -1] = self._is_painted + 2 * self._pose_numbers  # see `vertex.glsl`
        middle, half = self._box.mean(axis=0), (self._box[1] - self._box[0]) / 2
        self._middles = self._turns @ middle + self._shifts
        self._edges = self._turns * half
        before = self._shadow_extent
        if self._light_axes is not None:
            self._shadow_extent = self.extent_along(self._light_axes)
        return union([before, self._shadow_extent])

    def visible(self, planes: Rows, eye: Rows) -> list[Visible]:
        normals = planes[:, :3]
        heights = self._middles @ normals.T + planes[:, 3] + abs(normals @ self._edges).sum(axis=2)
        is_seen = (heights >= 0).all(axis=1)
        sets = [(self._drawn[is_seen & chosen], mirrors) for mirrors, chosen in self._by_hand]
        return [Visible(rows, False, is_mirrored) for rows, is_mirrored in sets if len(rows)]

    def extent_along(self, axes: Rows) -> Floats:
        middles, reaches = self._middles @ axes.T, abs(axes @ self._edges).sum(axis=2)
        low, high = middles - reaches, middles + reaches
        return np.array([low.min(axis=0, initial=np.inf), high.max(axis=0, initial=-np.inf)])

    def shadow_extent(self) -> Floats:
        return self._shadow_extent

    def lights_of(self, copy: int) -> Sequence[Light]:
        joints = self._joint_matrices[self._pose_numbers[copy]]
        return self._rig.posed_lights(self.mesh.lights, joints)

    def release(self) -> None:
        super().release()
        self._table.release()

    def _adapted(self, shading: Shading) -> Shading:
        if not (skin := shading.part.skin):
            variant = shading.variant._replace(defines=(*shading.variant.defines, "ANIMATED"))
            return replace(shading, variant=variant)
        defines = (*shading.variant.defines, "ANIMATED", *skin.defines)
        return replace(
            shading,
            variant=shading.variant._replace(defines=defines),
            uniforms=shading.uniforms | skin.uniforms(self._table),
            tables=(self._table, skin.morphs),
        )

    def _shadow_change(self, old: Rows, new: Rows) -> Floats:
        return NOWHERE  # `advance` tells

    def _place(self) -> None:
        """Sizes go by the rest pose, so that a model keeps its scale as it moves."""
        if self._names:
            self._timings = np.array([self._named_timings[name] for name in self._names], _TIMING)
        rows = self._rows[: self._count].copy()
        rows[:, -1] += 2 * np.arange(len(rows))  # to tell which have no usable place
        self._drawn = placed_rows(rows, self.mesh.bounds)
        self._kept, self._is_painted = np.divmod(self._drawn[:, -1].astype(np.intp), 2)
        matrices = self._drawn[:, :12].reshape(-1, 3, 4).astype(np.float64)
        self._turns, self._shifts = matrices[..., :3], matrices[..., 3]
        are_mirrored = np.linalg.det(self._turns) < 0
        self._by_hand = [(False, ~are_mirrored), *[(True, are_mirrored)] * int(are_mirrored.any())]
        self._has_changed = False

    def _pose(self, times: Floats) -> None:
        self._times = times
        distinct, self._pose_numbers = np.unique(times, return_inverse=True)
        if not len(distinct):
            return
        rig = self._rig
        each = len(rig.names) + len(rig.joint_nodes) + len(rig.rest_state) // 16
        if len(distinct) * each > MAX_POSED_NODES:
            raise BadMessage(
                f"{len(distinct):,} poses of {self._file} at once are past the limit of "
                f"{MAX_POSED_NODES // each:,}. Start its models together, or use Instances."
            )
        poses = rig.pose(self._clip, distinct)
        self._table.write_poses(poses)
        self._joint_matrices = poses.joint_matrices
        self._box = union([self._clip_box, self.mesh.pose_bounds.around(poses)])


def _timing_of(thing: Model | Instances) -> Timing:
    held = np.nan if thing.animation_time is None else thing.animation_time
    return held, thing.animation_start or 0, thing.animation_speed, thing.animation_loop, 0


def _times_at(now: float, timings: NDArray[np.void], duration: float) -> Floats:
    played = seconds_played(duration, now - timings["start"], timings["speed"])
    seconds = np.where(np.isnan(timings["held"]), played, timings["held"])
    return time_in_clip(duration, seconds + duration * timings["phase"], timings["loop"])
