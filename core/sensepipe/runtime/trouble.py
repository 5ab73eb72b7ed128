"""How long a fault has lasted, for a kiosk's choice of how much to restart."""

import math


class TroubleTimer:
    """Times a fault that comes and goes, as that of a node that starts and soon fails again."""

    OVER_AFTER = 10.0
    """Seconds with no sign of it. That is twice the longest delay before a restart."""

    def __init__(self) -> None:
        self._began = self._last_seen = -math.inf

    def update(self, is_present: bool, now: float) -> float:
        """Seconds since it began, or 0 if it is not present just now."""
        if not is_present:
            return 0.0
        if now - self._last_seen > self.OVER_AFTER:
            self._began = now
        self._last_seen = now
        return now - self._began
