"""Reads `physics.world`'s `in.hands`."""

from collections.abc import Callable, Iterator, Sequence

from sensepipe import Controller, Hands, In, Pointer, Reader, Views
from sensepipe_plugins.physics.grab_readings import MouseRay, Reading, of_controller, of_hands

HandSource = Reader[Controller | Hands | Pointer]


class HandInputs:
    def __init__(
        self,
        sources: Sequence[HandSource],
        views: In[Views],
        buttons: int,
        warn: Callable[[str], None],
    ) -> None:
        self._sources, self._views, self._buttons, self._warn = sources, views, buttons, warn
        self.mice: dict[str, MouseRay] = {}

    def read(self, now: float) -> Iterator[tuple[HandSource, Reading | Pointer]]:
        """A `Pointer` is left for `of_pointer`, as its depth depends on what came before it."""
        for source in self._sources:
            messages = list(source)
            if not messages and (mouse := self.mice.get(source.source)):
                messages = [pointer] if (pointer := mouse.resting(now)) else []
            for message in messages:
                if isinstance(message, Controller):
                    yield source, of_controller(source.source, message, self._buttons)
                elif isinstance(message, Hands):
                    yield from ((source, each) for each in of_hands(source.source, message))
                else:
                    yield source, message

    def of_pointer(self, source: str, pointer: Pointer) -> Reading | None:
        if views := self._views.latest():
            return self.mice.setdefault(source, MouseRay(source)).reading(pointer, views)
        if pointer.buttons:
            self._warn("the mouse grabs nothing without in.views, from its window's projector.")
        return None
