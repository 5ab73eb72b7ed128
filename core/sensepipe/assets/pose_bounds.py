"""Boxes round a skinned surface in any pose, at a cost for each joint and not each vertex."""

import numpy as np

from sensepipe.assets.clips import Clip
from sensepipe.assets.rig import RigPose
from sensepipe.assets.surface import Surface
from sensepipe.geometry import Floats

_CLIP_SAMPLES = 48


class PoseBounds:
    """For a surface with a rig.

    A vertex lies between the places to which its joints would each take it. So it is within the
    box round all the joints' own boxes, each of which holds the vertices that the joint moves.
    """

    def __init__(self, surface: Surface) -> None:
        assert surface.rig
        rig = self._rig = surface.rig
        self._of_clips: dict[Clip, Floats] = {}
        low, high = np.full((2, len(rig.joint_nodes), 3), [[[np.inf]], [[-np.inf]]])
        still = [each.vertices for each in surface.lines] + [p.vertices for p in surface.points]
        self._morphs: list[tuple[int, Floats, Floats]] = []
        """For each part that has any: its first weight, its targets' reach, and its joints."""
        for part, skin in zip(surface.parts, rig.skins, strict=True):
            if skin is None:
                still.append(part.vertices)
                continue
            rows, columns = np.nonzero(skin.weights)
            joints = skin.joints[rows, columns].astype(np.intp)
            for axis, coordinates in enumerate(skin.vertices[rows].T):
                np.minimum.at(low[:, axis], joints, coordinates)
                np.maximum.at(high[:, axis], joints, coordinates)
            if morphs := skin.morphs:
                reach = np.maximum(morphs.vertices.max(axis=1), -morphs.vertices.min(axis=1))
                self._morphs.append((morphs.first_weight, reach, np.unique(joints)))
        self._used = np.flatnonzero(np.isfinite(low[:, 0]))
        low, high = low[self._used], high[self._used]
        self._middles = np.column_stack([(low + high) / 2, np.ones(len(low))])
        self._halves = (high - low) / 2
        points = np.concatenate([np.empty((0, 3)), *still])
        self._still = points.min(axis=0, initial=np.inf), points.max(axis=0, initial=-np.inf)

    def around_clip(self, clip: Clip) -> Floats:
        """As `around`, for poses spread through a clip. One between them may reach further."""
        if clip not in self._of_clips:
            times = np.linspace(0, clip.duration, _CLIP_SAMPLES)
            self._of_clips[clip] = self.around(self._rig.pose(clip, times))
        return self._of_clips[clip]

    def around(self, poses: RigPose) -> Floats:
        """The low and the high corner of one box that holds the surface in all of these poses."""
        matrices = poses.joint_matrices[:, self._used, :3]
        halves = np.tile(self._halves, (len(matrices), 1, 1))
        for first, reach, joints in self._morphs:
            weights = abs(poses.morph_weights[:, first : first + len(reach)])
            halves[:, self._used.searchsorted(joints)] += (weights @ reach)[:, None]
        middles = np.einsum("pjab,jb->apj", matrices, self._middles).reshape(3, -1)
        reaches = np.einsum("pjab,pjb->apj", abs(matrices[..., :3]), halves).reshape(3, -1)
        low = np.minimum((middles - reaches).min(axis=1, initial=np.inf), self._still[0])
        high = np.maximum((middles + reaches).max(axis=1, initial=-np.inf), self._still[1])
        return np.array([low, high])
