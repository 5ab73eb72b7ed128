"""Finds the hands and the hip that belong to each head. Points here are in the camera's frame."""

import numpy as np

from sensepipe import MAIN_JOINTS, Intrinsics
from sensepipe.geometry import Floats
from sensepipe_plugins.track._depth import DepthPicture
from sensepipe_plugins.track.networks import CELL_CENTRES, BodyNetwork
from sensepipe_plugins.track.patches import BODY, points_at, spots_of

PARTS = tuple(joint for joint in MAIN_JOINTS if joint != "head")
"""In the order of the body network's outputs."""
LEAST_CONFIDENCE = 0.35
"""The least chance, in the best cell and those around it, for a part to be reported."""
_NEIGHBOURS = np.linalg.norm(CELL_CENTRES[:, None] - CELL_CENTRES, axis=2) < 0.2


class LimbFinder:
    """Runs the body network on a patch about each head."""

    def __init__(self) -> None:
        self._network = BodyNetwork()

    def find(
        self, picture: DepthPicture, lens: Intrinsics, heads: Floats
    ) -> list[dict[str, Floats]]:
        """For each head, those of its PARTS that can be seen."""
        if not len(heads):
            return []
        spots = spots_of(heads, lens)
        chances, offsets = self._network(BODY.cut(picture, spots))
        chances *= _NEIGHBOURS[chances.argmax(axis=2)]
        confidence = chances.sum(axis=2)
        means = np.einsum("hpc,hpca->hpa", chances, offsets) / (confidence[..., None] + 1e-30)
        points = points_at(spots[:, None], means, lens)
        return [
            {
                part: points[head, k]
                for k, part in enumerate(PARTS)
                if confidence[head, k] > LEAST_CONFIDENCE
            }
            for head in range(len(heads))
        ]
