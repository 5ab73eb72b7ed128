"""Runs the two small networks. `training/` makes their weights, from synthetic depth alone."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats
from sensepipe_plugins.track._convolve import Layer
from sensepipe_plugins.track.patches import BODY, channels

Features = NDArray[np.float32]

OFFSET_UNIT = 0.1
"""The metres in one unit of a network's offsets."""
_CELL_SIDE = 4
"""Of each of the body network's cells, in those of its patch."""


def _cell_centres() -> Floats:
    """How far right of and below the head each of the body network's cells lies."""
    grid = np.indices([side // _CELL_SIDE for side in BODY.shape]).reshape(2, -1)
    rows, columns = grid * _CELL_SIDE + (_CELL_SIDE - 1) / 2
    right, down = columns - (BODY.shape[1] - 1) / 2, rows - BODY.anchor
    return np.asarray(np.column_stack([right, down, np.zeros_like(right)]) * BODY.cell)


CELL_CENTRES = _cell_centres()


def _load(name: str) -> dict[str, Layer]:
    with np.load(Path(__file__).with_name("weights") / f"{name}.npz") as file:
        return {layer: Layer(file[layer]) for layer in file}


def _quarter(layers: dict[str, Layer], codes: NDArray[np.int8]) -> Features:
    return layers["halve2"].convolve(layers["halve1"].convolve(channels(codes), 2, size=4), 2)


class HeadNetwork:
    """A convolutional network that scores a patch as a head."""

    def __init__(self) -> None:
        self._layers = _load("head")

    def __call__(self, codes: NDArray[np.int8]) -> tuple[Floats, Floats]:
        """For each patch: the log-odds that it is on a head, and the offset to its middle."""
        layers = self._layers
        features = layers["mix"].convolve(layers["halve3"].convolve(_quarter(layers, codes), 2))
        answers = layers["answer"].dense(layers["hidden"].dense(features), rectify=False)
        return answers[:, 0].astype(np.float64), answers[:, 1:].astype(np.float64) * OFFSET_UNIT


class BodyNetwork:
    """A convolutional network that gives a heatmap and offsets for each part."""

    def __init__(self) -> None:
        self._layers = _load("body")

    def __call__(self, codes: NDArray[np.int8]) -> tuple[Features, Features]:
        """By patch, part and cell: the chance that the part is seen there, and its offset.

        An offset is from the cell's centre, in OFFSET_UNITs.
        """
        layers = self._layers
        fine = layers["fine"].convolve(_quarter(layers, codes))
        coarse = layers["coarse"].convolve(layers["halve3"].convolve(fine, 2))
        count, rows, columns, _ = coarse.shape
        whole = layers["whole"].dense(layers["halve4"].convolve(coarse, 2))
        context = layers["spread"].dense(whole, rectify=False).reshape(count, rows, columns, -1)
        coarse += layers["blend"].convolve(np.concatenate([coarse, context], axis=3))
        risen = layers["rise"].dense(coarse, rectify=False).reshape(count, rows, columns, 2, -1)
        fine += risen.swapaxes(2, 3).reshape(fine.shape)
        cells = layers["cells"].dense(layers["refine"].convolve(fine), rectify=False)
        cells = cells.reshape(count, len(CELL_CENTRES), 4, -1).transpose(0, 3, 1, 2)
        unseen = layers["unseen"].dense(whole, rectify=False)
        chances = np.empty((*unseen.shape, len(CELL_CENTRES) + 1), np.float32)
        chances[..., :-1], chances[..., -1] = cells[..., 0], unseen
        chances -= chances.max(axis=2, keepdims=True)
        np.exp(chances, out=chances)
        chances /= chances.sum(axis=2, keepdims=True)
        return chances[..., :-1], cells[..., 1:]
