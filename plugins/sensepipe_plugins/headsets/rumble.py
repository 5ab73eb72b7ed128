"""Passes vibrations on to a runtime, and cuts one short if its sender fails."""

from collections.abc import Callable, Sequence

from sensepipe import Out, Reader, Rumble

_SIDES = {"left": ("left",), "right": ("right",), "both": ("left", "right")}


class Rumbler:
    def __init__(self, sources: Sequence[Reader[Rumble]], begun: Out[Rumble]) -> None:
        self._sources, self._begun = sources, begun
        self._under_way: dict[str, tuple[Reader[Rumble], float]] = {}
        self.discard()

    def discard(self) -> None:
        """What was sent while there were no frames would be felt too late."""
        for source in self._sources:
            list(source)

    def update(self, vibrate: Callable[[Rumble], None], now: float) -> None:
        """`vibrate` is given one hand's at a time. Of several in a frame, it gets the last."""
        due: dict[str, tuple[Reader[Rumble], Rumble]] = {
            side: (source, Rumble(amplitude=0, seconds=0))
            for side, (source, end) in self._under_way.items()
            if now < end and source.withdrawn
        }
        for source in self._sources:
            if (rumbles := list(source)) and not source.withdrawn:
                due |= {side: (source, each) for each in rumbles for side in _SIDES[each.side]}
        for side, (source, asked) in due.items():
            stops = not (asked.amplitude and asked.seconds)
            rumble = asked.replace(time=now, side=side)
            rumble = rumble.replace(amplitude=0.0, seconds=0.0) if stops else rumble
            self._under_way[side] = (source, now + rumble.seconds)
            vibrate(rumble)
            self._begun.send(rumble)
