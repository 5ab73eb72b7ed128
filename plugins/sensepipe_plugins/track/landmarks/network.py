"""Runs one `.tflite` model on one core."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sensepipe_plugins.track.landmarks.crops import Crop, Pixels


class Network:
    """A model that takes a square RGB picture, with black as `darkest` and white as 1."""

    def __init__(self, model: bytes, darkest: float = 0) -> None:
        import cv2
        from ai_edge_litert.interpreter import Interpreter

        cv2.setNumThreads(1)
        with _stderr_muted():  # LiteRT announces its delegate, and has no switch for that
            self._interpreter = Interpreter(model_content=model, num_threads=1)
            self._interpreter.allocate_tensors()
        (details,) = self._interpreter.get_input_details()
        self.side = int(details["shape"][1])
        """Of the picture that it takes, in pixels."""
        self._input = self._interpreter.tensor(details["index"])
        self._outputs = [each["index"] for each in self._interpreter.get_output_details()]
        self._darkest, self._gain = np.float32(darkest), np.float32((1 - darkest) / 255)

    def run(self, pixels: Pixels, crop: Crop) -> list[NDArray[np.float32]]:
        """The model's outputs for a part of a picture, in order and each flattened."""
        return self.run_on(crop.cut(pixels, self.side))

    def run_on(self, square: Pixels) -> list[NDArray[np.float32]]:
        """The same, for a picture that is already of the model's size."""
        tensor = self._input()[0]
        np.multiply(square, self._gain, out=tensor)
        if self._darkest:
            tensor += self._darkest
        del tensor  # LiteRT refuses to run while a view of its memory is held
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index).ravel() for index in self._outputs]


def sigmoid(logits: NDArray[np.float32]) -> NDArray[np.float64]:
    """The probabilities that a model's raw scores stand for."""
    return 0.5 + 0.5 * np.tanh(logits.astype(np.float64) / 2)


@contextmanager
def _stderr_muted() -> Iterator[None]:
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
