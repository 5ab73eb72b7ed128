"""`sandbox.water`."""

from typing import Annotated

import numpy as np

from sensepipe import Blobs, Filter, Heights, In, Key, Length, Out, Queue, between, optional
from sensepipe.geometry import Floats
from sensepipe_plugins.sandbox.basin import Basin
from sensepipe_plugins.sandbox.grids import spacing, thinned
from sensepipe_plugins.sandbox.messages import Water

LONGEST_FRAME = 0.2
"""After a longer pause, the water goes on from where it was."""
HOLD_SECONDS, STALE_SECONDS = 0.25, 0.5
SHOWER_RADIUS = 0.07
DRAIN_KEY, DRAIN_SPEED, SOAK_SPEED = "d", 0.03, 0.001


class SandboxWater(Filter):
    """Water that rains from hands that are held up, flows downhill, and settles level.

    None is made or lost as it flows, or as the sand moves. It leaves only when it is drained.
    """

    heights: In[Heights]
    """The ground. The edges of its grid are walls."""
    blobs: In[Blobs] = optional()
    """The hands."""
    keys: Queue[Key] = optional()
    """A window, whose D key then drains the water while it is held."""
    water: Out[Water]
    rate = 30
    rain_height: Annotated[float, between(0.01, 2, "metres")] = 0.2
    """How far above the sand a hand makes rain."""
    rain_litres: Annotated[float, between(0, 100, "litres a second")] = 0.4
    """How much falls from each hand in a second."""
    fullest: Length = 0.025
    """The rain stops once the water would be this deep, if it were spread over the whole box."""
    drain_after: Annotated[float, between(0, 1e9, "seconds")] = 120.0
    """When no rain has fallen for this many seconds, the water soaks away, at 1 mm a second."""

    def start(self) -> None:
        self._basin = Basin()
        self._ground: Heights | None = None
        self._raised_at: dict[int, float] = {}
        self._time = self._rained_at = self.now
        self._rained = self._drained = 0.0
        self._is_draining = False

    def step(self) -> None:
        now, basin = self.now, self._basin
        seconds, self._time = min(now - self._time, LONGEST_FRAME), now
        for key in self.keys:
            if key.name == DRAIN_KEY:
                self._is_draining = key.pressed
        if heights := self.heights.fresh():
            self._ground = thinned(heights)
            basin.set_bed(self._ground.heights.astype(float), spacing(self._ground))
        if not (ground := self._ground):
            return
        showers = self._rain(self._raised_hands(ground), seconds)
        if self._is_draining or now - self._rained_at > self.drain_after:
            self._drained += basin.drain(
                seconds * (DRAIN_SPEED if self._is_draining else SOAK_SPEED)
            )
        basin.flow(seconds)
        water = Water(
            heights=basin.bed.astype(np.float32),
            origin=ground.origin,
            across=ground.across,
            down=ground.down,
            depths=basin.depths.astype(np.float32),
            velocities=basin.velocities().astype(np.float32),
            showers=np.array(showers, np.float32).reshape(-1, 3),
            rained=self._rained,
            drained=self._drained,
        )
        self.water.send(water)

    def _raised_hands(self, ground: Heights) -> list[Floats]:
        """Where those are that have been held up over the box for a moment, across and down."""
        now, blobs, places = self.now, self.blobs.latest(), {}
        steps = np.linalg.pinv(np.stack([ground.across, ground.down]))
        last = np.array(ground.heights.shape[::-1]) - 1
        for blob in blobs.blobs if blobs and now - blobs.time < STALE_SECONDS else ():
            hand = blob.position if blob.hand is None else blob.hand
            cells = (hand - ground.origin) @ steps
            if not blob.settled and ((cells >= 0) & (cells <= last)).all():
                above = (hand - ground.origin) @ ground.normal - ground.at(hand)
                if above >= self.rain_height:
                    places[blob.id] = cells * spacing(ground)
        self._raised_at = {each: self._raised_at.get(each, now) for each in places}
        return [places[each] for each, at in self._raised_at.items() if now - at >= HOLD_SECONDS]

    def _rain(self, places: list[Floats], seconds: float) -> list[tuple[float, ...]]:
        basin, showers = self._basin, []
        for place in places:
            if basin.depths.mean() < self.fullest:
                volume = self.rain_litres / 1000 * seconds
                basin.rain(place, SHOWER_RADIUS, volume)
                self._rained, self._rained_at = self._rained + volume, self.now
                showers.append((*place, SHOWER_RADIUS))
        return showers
