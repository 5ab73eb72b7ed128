from collections.abc import Callable
from typing import Any

from sensepipe.messages.scene import Scene

class SceneDecoder:
    def __init__(
        self, scene_type: type[Scene], decoder_for: Callable[[type], Callable[[Any], Any]]
    ) -> None: ...
    def decode(self, fields: memoryview) -> Scene: ...
