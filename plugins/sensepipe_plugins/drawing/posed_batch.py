"""Models of one mesh whose bones are posed by the scene, and not by a clip."""

from collections.abc import Sequence

import numpy as np

from sensepipe import BadFile, BadMessage, EyeSide, Model
from sensepipe.assets import RigPose
from sensepipe.geometry import Floats
from sensepipe_plugins.drawing.gpu_mesh import GpuMesh, Rows
from sensepipe_plugins.drawing.rigged_batch import RiggedBatch
from sensepipe_plugins.drawing.shading import Style


class PosedBatch(RiggedBatch):
    """Raises BadFile for a bone that the mesh lacks."""

    def __init__(
        self, mesh: GpuMesh, light_axes: Rows | None, style: Style, eye: EyeSide | None, file: str
    ) -> None:
        super().__init__(mesh, light_axes, style, eye, file)
        self._poses: dict[str, RigPose] = {}

    def pose_models(self, names: Sequence[str], models: Sequence[Model]) -> None:
        if len(self) > self._most_poses():
            limit = f"the limit of {self._most_poses():,}"
            raise BadMessage(f"{len(self):,} poses of {self._file} at once are past {limit}.")
        for name, model in zip(names, models, strict=True):
            bones = model.bone_rotations or {}, model.bone_positions or {}
            try:
                self._poses[name] = self._rig.pose_with(*bones)
            except LookupError as error:
                raise BadFile(self._file, f"{error}.") from None
        self._has_changed = True

    def remove(self, names: Sequence[str]) -> Floats:
        for name in names:
            del self._poses[name]
        return super().remove(names)

    def _update_poses(self, now: float, has_changed: bool) -> bool:
        if has_changed:
            poses = [self._poses[name] for name in self._names or self._poses]
            self._write_poses(RigPose(*map(np.array, zip(*poses, strict=True))), self._kept)
        return has_changed
