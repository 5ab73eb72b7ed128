"""What the players of files share."""

from sensepipe import Placed, Source


class FileSource(Source, Placed):
    """Plays items at their times, skipping none. A subclass sets `_times` and `_length`."""

    loop: bool = False
    """Play it again and again, rather than finish."""

    _times: list[float]
    _length: float
    """From the first item until it would come round again."""

    def send_item(self, index: int, time: float) -> None:
        raise NotImplementedError

    def is_finite(self) -> bool:
        return not self.loop

    def start(self) -> None:
        self._began = self.now
        self._played = 0

    def step(self) -> None:
        self.send_item(self._played % len(self._times), self.now if self.rate else self._due())
        self._played += 1
        if self._played == len(self._times) and not self.loop:
            self.finish()
        elif not self.rate:
            self.wake_at(self._due())

    def _due(self) -> float:
        rounds, index = divmod(self._played, len(self._times))
        return self._began + rounds * self._length + self._times[index]
