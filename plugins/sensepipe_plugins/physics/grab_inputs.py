"""Reads `physics.world`'s `in.hands`."""

from collections.abc import Callable, Iterator, Sequence

from sensepipe import Controller, Hands, In, Pointer, Reader, Views
from sensepipe_plugins.physics.grab_readings import MouseRay, Reading, of_controller, of_hands


class HandInputs:
    def __init__(
        self,
        sources: Sequence[Reader[Controller | Hands | Pointer]],
        views: In[Views],
        buttons: int,
        warn: Callable[[str], None],
    ) -> None:
        self._sources, self._views, self._buttons, self._warn = sources, views, buttons, warn
        self.mice: dict[str, MouseRay] = {}

    def read(self, now: float) -> Iterator[tuple[str, Reading | Pointer]]:
        """A `Pointer` is left for `of_pointer`, as its depth depends on what came before it."""
        for source in self._sources:
            name, messages = source.source, list(source)
            if not messages and (mouse := self.mice.get(name)) and not source.withdrawn:
                messages = [pointer] if (pointer := mouse.resting(now)) else []
            for message in messages:
                if isinstance(message, Controller):
                    yield name, of_controller(name, message, self._buttons)
                elif isinstance(message, Hands):
                    yield from ((name, each) for each in of_hands(name, message))
                else:
                    yield name, message

    def of_pointer(self, source: str, pointer: Pointer) -> Reading | None:
        if views := self._views.latest():
            return self.mice.setdefault(source, MouseRay(source)).reading(pointer, views)
        if pointer.buttons:
            self._warn("the mouse grabs nothing without in.views, from its window's projector.")
        return None
