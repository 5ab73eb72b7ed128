"""Signals from other instruments."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensepipe.records import Message, Times


class Samples(Message):
    """A chunk of a signal, such as an EEG. Its `time` is its last sample's."""

    times: Times
    """When each sample was taken."""
    values: NDArray[Any]
    """A row for each sample, and a column for each channel."""
    channels: tuple[str, ...]
    """Their names, which all differ."""
    units: tuple[str, ...] = ()
    """Each channel's, in the instrument's own words. It is empty if they are not known."""
    nominal_rate: float = 0
    """Samples a second, as the instrument states it, or 0 if they come irregularly."""

    def __post_init__(self) -> None:
        if np.shape(self.values) != (len(self.times), len(self.channels)):
            raise ValueError("Samples have a row for each time, and a column for each channel")
        if len(set(self.channels)) != len(self.channels):
            raise ValueError("the channels of Samples each need a name of their own")
        if self.units and len(self.units) != len(self.channels):
            raise ValueError("Samples have a unit for each channel, or none at all")
