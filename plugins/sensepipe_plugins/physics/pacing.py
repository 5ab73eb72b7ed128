"""Lengthens the timestep of a world that has too much to do, so that it keeps real time."""

_WINDOW, _IDLE_SECONDS = 0.1, 3.0
_BUSY, _IDLE = 0.85, 0.3


class TimestepGovernor:
    """In virtual time work takes none, so the timestep never changes."""

    def __init__(self, shortest: float, longest: float) -> None:
        self.timestep = self._shortest = shortest
        self._longest = max(longest, shortest)
        self._spent = self._simulated = self._idle_for = 0.0

    def count(self, spent: float, simulated: float) -> None:
        """So many seconds were spent, to move the world on by so many."""
        # One stall, as to load a mesh, is no reason for longer steps.
        self._spent += min(spent, _WINDOW / 3)
        self._simulated += simulated
        if max(self._spent, self._simulated) < _WINDOW:
            return
        is_idle = self._spent < _IDLE * self._simulated
        self._idle_for = self._idle_for + self._simulated if is_idle else 0.0
        if self._spent > _BUSY * self._simulated:
            self.timestep = min(2 * self.timestep, self._longest)
        elif self._idle_for > _IDLE_SECONDS:
            self.timestep, self._idle_for = max(self.timestep / 2, self._shortest), 0.0
        self._spent = self._simulated = 0.0
