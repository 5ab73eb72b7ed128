"""A rig on the GPU: its parts' bind poses and morph targets, and a table of poses."""

import moderngl
import numpy as np
from numpy.typing import NDArray

from sensepipe.assets import AnimationRig, Part, RigPose, Skin
from sensepipe.geometry import Floats
from sensepipe_plugins.drawing.normals import with_normals
from sensepipe_plugins.drawing.textures import MORPH_UNIT, POSE_UNIT

# `skinning.glsl` has these two as well.
_TABLE_WIDTH, _WEIGHT_BITS = 4096, 20


class Table:
    """Rows of floats that a shader fetches by their number. A texture is all that 3.3 has."""

    def __init__(self, ctx: moderngl.Context, unit: int) -> None:
        self._ctx, self._unit = ctx, unit
        self._texture: moderngl.Texture | None = None

    def write(self, rows: NDArray[np.floating]) -> None:
        """Each row has 3 or 4. Raises ValueError if they are too many for this GPU."""
        height = len(rows) // _TABLE_WIDTH + 1
        if self._texture is None or self._texture.height != height:
            if height > (most := self._ctx.info["GL_MAX_TEXTURE_SIZE"]):
                limit = f"this GPU's limit of {most * _TABLE_WIDTH:,}"
                raise ValueError(f"its animation needs {len(rows):,} vectors, past {limit}")
            self.release()
            self._texture = self._ctx.texture((_TABLE_WIDTH, height), rows.shape[1], dtype="f4")
            self._texture.filter = moderngl.NEAREST, moderngl.NEAREST
        padded = np.zeros((height * _TABLE_WIDTH, rows.shape[1]), np.float32)
        padded[: len(rows)] = rows
        self._texture.write(padded.data)

    def use(self) -> None:
        if self._texture:
            self._texture.use(self._unit)

    def release(self) -> None:
        if self._texture:
            self._texture.release()
        self._texture = None


class PoseTable(Table):
    """Poses of one rig, end to end. `rest` is any one of them."""

    def __init__(self, ctx: moderngl.Context, rest: RigPose) -> None:
        super().__init__(ctx, POSE_UNIT)
        self.first_weight = 12 * len(rest.joint_matrices)
        """Counted in floats."""
        self._length = -(-(self.first_weight + len(rest.morph_weights)) // 4)
        self.uniforms = {"poses": POSE_UNIT, "pose_length": self._length}

    def write_poses(self, poses: RigPose) -> None:
        count, weights = poses.morph_weights.shape
        rows = np.zeros((count, 4 * self._length), np.float32)
        rows[:, : self.first_weight] = poses.joint_matrices[:, :, :3].reshape(count, -1)
        rows[:, self.first_weight :][:, :weights] = poses.morph_weights
        self.write(rows.reshape(-1, 4))


class GpuSkin:
    """A part's bind pose. `origin` is the part's vertex that each one on the GPU copies."""

    def __init__(
        self,
        ctx: moderngl.Context,
        part: Part,
        skin: Skin,
        origin: NDArray[np.intp],
        rig: AnimationRig,
    ) -> None:
        columns = {"position": skin.vertices[origin]}
        if skin.normals is not None:
            columns["normal"] = _bind_normals(part, skin, skin.normals[origin], origin, rig)
        if skin.tangents is not None:
            columns["tangent"] = skin.tangents[origin]
        self.attributes = {name: column.shape[1] for name, column in columns.items()}
        """Their widths. They take the places of the part's own."""
        self.vertices = ctx.buffer(np.hstack([*columns.values()], dtype=np.float32).tobytes())
        influences = _packed_influences(skin)
        self.influences = ctx.buffer(influences[origin].tobytes())
        count = int((influences % (1 << _WEIGHT_BITS) > 0).sum(axis=1).max())
        names = ["influences", "more_influences"][: influences.shape[1] // 4]
        self.influence_widths = dict.fromkeys(names, 4)
        self.defines = [f"INFLUENCES {count}"]
        self.morphs, self._morphs, self._count = Table(ctx, MORPH_UNIT), skin.morphs, len(origin)
        if morphs := skin.morphs:
            given = {"POSITION": morphs.vertices, "NORMAL": morphs.normals}
            given["TANGENT"] = morphs.tangents
            moved = {name: each[:, origin] for name, each in given.items() if each is not None}
            self.morphs.write(np.stack([*moved.values()], axis=2).reshape(-1, 3))
            self.defines += [f"MORPH_{name} {column}" for column, name in enumerate(moved)]
            self.defines.append(f"MORPH_COLUMNS {len(moved)}")

    def uniforms(self, poses: PoseTable) -> dict[str, object]:
        if not (morphs := self._morphs):
            return {**poses.uniforms}
        layout = poses.first_weight + morphs.first_weight, len(morphs.vertices), self._count
        return {**poses.uniforms, "morphs": MORPH_UNIT, "morph_layout": layout}

    def release(self) -> None:
        for each in (self.vertices, self.influences, self.morphs):
            each.release()


def _packed_influences(skin: Skin) -> NDArray[np.uint32]:
    """The heaviest first, so that a shader can stop at the most that any vertex has."""
    order = np.argsort(-skin.weights, axis=1)
    joints = np.take_along_axis(skin.joints, order, axis=1).astype(np.uint32)
    whole = (1 << _WEIGHT_BITS) - 1
    weights = np.rint(whole * np.take_along_axis(skin.weights, order, axis=1)).astype(np.uint32)
    weights[:, 0] = whole - weights[:, 1:].sum(axis=1)  # or one far from the origin would crack
    return np.asarray(joints << _WEIGHT_BITS | weights, np.uint32)


def _bind_normals(
    part: Part, skin: Skin, normals: Floats, origin: NDArray[np.intp], rig: AnimationRig
) -> Floats:
    """Where the file's has no length, the one that was made for the rest pose is turned back."""
    if len(lacking := np.flatnonzero(~normals.any(axis=1))):
        made, rows = with_normals(part)[2], origin[lacking]
        assert made is not None
        heaviest = skin.joints[rows, skin.weights[rows].argmax(axis=1)]
        turns = rig.pose().joint_matrices[heaviest, :3, :3]
        normals[lacking] = np.einsum("ni,nij->nj", made[lacking], turns)
    return normals
