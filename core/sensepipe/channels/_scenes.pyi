from collections.abc import Callable
from typing import Any

from sensepipe.messages.scene import Scene
from sensepipe.messages.things import Thing

def update_in_place(old: dict[str, Thing], new: dict[str, Thing]) -> dict[str, Thing] | None: ...

class SceneDecoder:
    def __init__(
        self, scene_type: type[Scene], decoder_for: Callable[[type], Callable[[Any], Any]]
    ) -> None: ...
    def decode(self, fields: memoryview) -> Scene: ...
