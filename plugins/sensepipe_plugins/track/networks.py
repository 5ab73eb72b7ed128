"""Runs the two small networks. `training/` makes their weights, from synthetic depth alone."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats
from sensepipe_plugins.track._convolve import add_bias, windows
from sensepipe_plugins.track.patches import BODY, channels

Features = NDArray[np.float32]

OFFSET_UNIT = 0.1
"""The metres in one unit of a network's offsets."""
_CELLS = 16


def _cell_centres() -> Floats:
    """How far right of and below the head each of the body network's cells lies."""
    stride = BODY.side // _CELLS
    rows, columns = np.indices((_CELLS, _CELLS)).reshape(2, -1) * stride + (stride - 1) / 2
    right, down = columns - (BODY.side - 1) / 2, rows - BODY.anchor
    return np.asarray(np.column_stack([right, down, np.zeros_like(right)]) * BODY.cell)


CELL_CENTRES = _cell_centres()


class _Network:
    def __init__(self, name: str) -> None:
        # Each layer is a matrix, with its bias as the last row.
        with np.load(Path(__file__).with_name("weights") / f"{name}.npz") as file:
            self._layers: dict[str, Features] = {
                k: file[k].astype(np.float32, order="C") for k in file
            }

    def _dense(self, name: str, inputs: Features, rectify: bool = True) -> Features:
        layer = self._layers[name]
        outputs = inputs.reshape(-1, len(layer) - 1) @ layer[:-1]
        add_bias(outputs, layer[-1], 0 if rectify else -np.inf)
        return outputs

    def _convolve(self, name: str, inputs: Features, stride: int = 1, size: int = 3) -> Features:
        laid_out = windows(inputs, size, stride)
        return self._dense(name, laid_out).reshape(*laid_out.shape[:3], -1)

    def _quarter(self, codes: NDArray[np.int8]) -> Features:
        return self._convolve("halve2", self._convolve("halve1", channels(codes), 2, size=4), 2)


class HeadNetwork(_Network):
    """A convolutional network that scores a patch as a head."""

    def __init__(self) -> None:
        super().__init__("head")

    def __call__(self, codes: NDArray[np.int8]) -> tuple[Floats, Floats]:
        """For each patch: the log-odds that it is on a head, and the offset to its middle."""
        features = self._convolve("mix", self._convolve("halve3", self._quarter(codes), 2))
        answers = self._dense("answer", self._dense("hidden", features), rectify=False)
        return answers[:, 0].astype(np.float64), answers[:, 1:].astype(np.float64) * OFFSET_UNIT


class BodyNetwork(_Network):
    """A convolutional network that gives a heatmap and offsets for each part."""

    def __init__(self) -> None:
        super().__init__("body")

    def __call__(self, codes: NDArray[np.int8]) -> tuple[Floats, Floats]:
        """By patch, part and cell: the chance that the part is seen there, and its offset.

        The parts are the left hand, the right hand and the hip. Offsets are from the head.
        """
        fine = self._convolve("fine", self._quarter(codes))
        coarse = self._convolve("coarse", self._convolve("halve3", fine, 2))
        whole = self._dense("whole", self._convolve("halve4", coarse, 2))
        context = self._dense("spread", whole, rectify=False).reshape(*coarse.shape[:3], -1)
        risen = self._convolve("rise", np.concatenate([coarse, context], axis=3))
        refined = self._convolve("refine", fine + risen.repeat(2, axis=1).repeat(2, axis=2))
        cells = self._dense("cells", refined, rectify=False).reshape(len(codes), -1, 3, 4)
        unseen = self._dense("unseen", whole, rectify=False)
        scores = np.concatenate([cells[..., 0].mT, unseen[..., None]], axis=2, dtype=np.float64)
        chances = np.exp(scores - scores.max(axis=2, keepdims=True))
        chances /= chances.sum(axis=2, keepdims=True)
        return chances[..., :-1], cells[..., 1:].swapaxes(1, 2) * OFFSET_UNIT + CELL_CENTRES
