"""Picks the waiting scenes that hold something which has never been drawn.

A first drawing reads files, compiles shaders and sets type, which would make an onset late. To draw
such a scene once beforehand, into one pixel, fills every cache that its real frames will use.
"""

import zlib
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from sensepipe import Picture, Scene, Text, Thing

_REMEMBERED = 256
"""As many as the smallest cache that matters keeps: that of lines of text."""
_COSTLESS = {"parent", "color", "eye"}


class Preloader:
    def __init__(self) -> None:
        self._looked_at: dict[int, Scene] = {}
        self._loaded: dict[Hashable, None] = {}

    def pick(self, waiting: list[Scene]) -> list[Scene]:
        """Of all that wait now. Those that it gives count as loaded."""
        before, self._looked_at = self._looked_at, {id(scene): scene for scene in waiting}
        return [scene for scene in waiting if id(scene) not in before and self._has_news(scene)]

    def _has_news(self, scene: Scene) -> bool:
        needs = dict.fromkeys(map(_needs_of, scene.objects.values()))
        has_news = not needs.keys() <= self._loaded.keys()
        kept = [each for each in self._loaded if each not in needs][-_REMEMBERED:]
        self._loaded = dict.fromkeys(kept) | needs
        return has_news


@contextmanager
def unseen(ctx: Any, background: tuple[float, ...]) -> Iterator[None]:
    """What is drawn within leaves no mark on a view that has just been cleared."""
    target = ctx.fbo
    scissor, pixel = target.scissor, (*target.viewport[:2], 1, 1)
    target.scissor = pixel
    yield
    target.scissor = scissor
    target.clear(*background, 1, viewport=pixel)


def _needs_of(thing: Thing) -> Hashable:
    """Its files, words and switches, and which of its other fields are set."""
    fields = msgspec.structs.asdict(thing)
    needs: list[Hashable] = [type(thing), getattr(thing, "opacity", 1) < 1]
    for name in fields.keys() - _COSTLESS:
        value = fields[name]
        needs.append((name, value if isinstance(value, str | bool) else value is None))
    if isinstance(thing, Text):
        needs.append(thing.size)
    elif isinstance(thing, Picture) and thing.pixels is not None:
        needs.append(zlib.crc32(thing.pixels.tobytes()))
    return frozenset(needs)
