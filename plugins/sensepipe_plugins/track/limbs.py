"""Finds the joints that belong to each head. Points here are in the camera's frame."""

import numpy as np

from sensepipe import JOINTS, Intrinsics
from sensepipe.geometry import Floats
from sensepipe_plugins.track._depth import DepthPicture
from sensepipe_plugins.track.networks import CELL_CENTRES, OFFSET_UNIT, BodyNetwork
from sensepipe_plugins.track.patches import BODY, points_at, spots_of

PARTS = tuple(joint for joint in JOINTS if joint != "head")
"""In the order of the body network's outputs."""
LEAST_CONFIDENCE = 0.35
"""The least chance, in the best cell and those around it, for a part to be reported."""
_CELLS_APART = np.linalg.norm(CELL_CENTRES[:, None] - CELL_CENTRES, axis=2)
_NEIGHBOURS = _CELLS_APART.argsort(kind="stable")[:, :9]
"""For each cell, itself and the eight that are nearest to it."""


class LimbFinder:
    """Runs the body network on a patch about each head."""

    def __init__(self) -> None:
        self._network = BodyNetwork()

    def find(self, picture: DepthPicture, lens: Intrinsics, heads: Floats) -> tuple[Floats, Floats]:
        """By head and by each of PARTS: where it is, and the chance that it is seen about there."""
        spots = spots_of(heads, lens)
        chances, offsets = self._network(BODY.cut(picture, spots))
        cells = _NEIGHBOURS[chances.argmax(axis=2)]
        near = (*np.indices(cells.shape, sparse=True)[:2], cells)
        weights = chances[near].astype(np.float64) + 1e-30
        votes = CELL_CENTRES[cells] + offsets[near] * OFFSET_UNIT
        confidences = weights.sum(axis=2)
        means = np.einsum("hpc,hpca->hpa", weights, votes) / confidences[..., None]
        return points_at(spots[:, None], means, lens), confidences.clip(0, 1)
