"""Things of one mesh that its rig moves. Each has its own pose, and all are one draw."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile, EyeSide, Light, Model
from sensepipe.assets import AnimationRig, RigPose
from sensepipe.geometry import Floats
from sensepipe_plugins.drawing.batches import NOWHERE, Batch, Visible, placed_rows, union
from sensepipe_plugins.drawing.gpu_mesh import GpuMesh, Rows
from sensepipe_plugins.drawing.shading import Shading, Style
from sensepipe_plugins.drawing.skinning import PoseTable

MAX_POSED_NODES = 1_000_000


class RiggedBatch(Batch):
    """Call `advance` after any change, and before each frame. Raises BadFile."""

    def __init__(
        self, mesh: GpuMesh, light_axes: Rows | None, style: Style, eye: EyeSide | None, file: str
    ) -> None:
        super().__init__(mesh, light_axes, style, eye)
        if not mesh.rigged or not mesh.rigged.rig:
            raise BadFile(file, "has no bones to pose.")
        self._rig: AnimationRig = mesh.rigged.rig
        self._file = file
        try:
            mesh.upload_skins()
        except ValueError as error:
            raise BadFile(file, f"{error}.") from None
        self._table = PoseTable(mesh.instances.ctx, self._rig.pose())
        # A box that outlasts one pose keeps the shadow map's frame still, or its edges would crawl.
        self._steady_box: Floats = mesh.bounds
        self._box, self._shadow_extent = self._steady_box, NOWHERE
        self._has_changed = True

    def pose_models(self, names: Sequence[str], models: Sequence[Model]) -> None:
        """Along with `put`."""
        raise NotImplementedError

    def _update_poses(self, now: float, has_changed: bool) -> bool:
        """Calls `_write_poses` if the poses have changed, and says whether they had."""
        raise NotImplementedError

    def remove(self, names: Sequence[str]) -> Floats:
        self._has_changed = True
        return super().remove(names)

    def advance(self, now: float) -> Floats | None:
        """Returns the extent of the shadows that changed, or None if all is as it was."""
        if has_changed := self._has_changed:
            self._place()
        if not (self._update_poses(now, has_changed) or has_changed):
            return None
        if len(self._drawn):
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
        sets = [(self._drawn[is_seen & chosen], mirrors) for mirrors, chosen in self._by_handedness]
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
        rows = self._rows[: self._count].copy()
        rows[:, -1] += 2 * np.arange(len(rows))  # to tell which have no usable place
        self._drawn = placed_rows(rows, self.mesh.bounds)
        self._kept, self._is_painted = np.divmod(self._drawn[:, -1].astype(np.intp), 2)
        matrices = self._drawn[:, :12].reshape(-1, 3, 4).astype(np.float64)
        self._turns, self._shifts = matrices[..., :3], matrices[..., 3]
        are_mirrored = np.linalg.det(self._turns) < 0
        self._by_handedness = [(False, ~are_mirrored)]
        if are_mirrored.any():
            self._by_handedness.append((True, are_mirrored))
        self._has_changed = False

    def _most_poses(self) -> int:
        rig = self._rig
        nodes = len(rig.names) + len(rig.joint_nodes) + len(rig.rest_state) // 16
        return MAX_POSED_NODES // nodes

    def _write_poses(self, poses: RigPose, numbers: NDArray[np.intp]) -> None:
        """`numbers` has the pose of each thing that is drawn."""
        self._table.write_poses(poses)
        self._joint_matrices, self._pose_numbers = poses.joint_matrices, numbers
        self._box = union([self._steady_box, self.mesh.pose_bounds.around(poses)])
