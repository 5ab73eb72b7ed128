"""`sim.eeg`."""

import math
from typing import Annotated

import numpy as np

from sensepipe import Marker, Out, Samples, Source, between, external

ALPHA_HZ, ALPHA_MICROVOLTS, NOISE_MICROVOLTS = 10, 20, 5


class SimulatedEeg(Source):
    """Stands in for `lsl.in`: an alpha rhythm in noise, and a marker each second."""

    samples: Out[Samples] = external()
    markers: Out[Marker] = external()
    rate = 50
    channels: tuple[str, ...] = ("Fz", "Cz", "Pz", "Oz")
    """Their names."""
    nominal_rate: Annotated[float, between(1, 100_000, "samples a second")] = 250
    """Of the samples, which are sent in a chunk at each step."""

    def start(self) -> None:
        self._taken = math.ceil(self.now * self.nominal_rate)
        self._marked = math.floor(self.now)

    def step(self) -> None:
        now, names = self.now, tuple(dict.fromkeys(self.channels))
        first, self._taken = self._taken, math.floor(now * self.nominal_rate) + 1
        if len(times := np.arange(first, self._taken) / self.nominal_rate):
            alpha = ALPHA_MICROVOLTS * np.sin(2 * np.pi * ALPHA_HZ * times)
            noise = self.rng.normal(0, NOISE_MICROVOLTS, (len(times), len(names)))
            chunk = Samples(
                time=float(times[-1]),
                times=times,
                values=(alpha[:, None] + noise).astype(np.float32),
                channels=names,
                units=("microvolts",) * len(names),
                nominal_rate=self.nominal_rate,
            )
            self.samples.send(chunk)
        while self._marked + 1 <= now:
            self._marked += 1
            self.markers.send(Marker(time=self._marked, text="tick", code=1))
