"""Keeps to one person, while others come and go."""

import math
from collections.abc import Mapping

from sensepipe.geometry import Floats

SAME_PLACE = 0.25
"""Someone new, this near to where the chosen one just was, is that one under another id."""


class PersonSelector:
    """The nearest to `spot` is chosen, and is waited for through `timeout` seconds unseen."""

    def __init__(self, spot: Floats, timeout: float) -> None:
        self._spot, self._timeout = spot, timeout
        self._chosen: int | None = None
        self._others: set[int] = set()
        self._place, self._seen_at = spot, -math.inf

    def select(self, places: Mapping[int, Floats], time: float) -> int | None:
        """The id of the chosen one among these people, or None while they are waited for."""
        chosen = self._chosen
        if chosen in places:
            self._others = set(places)
        elif 0 <= time - self._seen_at < self._timeout:
            near = (id for id in places if math.dist(places[id], self._place) < SAME_PLACE)
            chosen = next((id for id in near if id not in self._others), None)
        else:
            chosen = min(places, key=lambda id: math.dist(places[id], self._spot), default=None)
        if chosen is not None:
            self._chosen, self._place, self._seen_at = chosen, places[chosen], time
        return chosen
