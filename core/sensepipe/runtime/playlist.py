"""Knows when every node that plays something finite has finished."""

from collections.abc import Iterable


class Playlist:
    def __init__(self, nodes: Iterable[str]) -> None:
        self._awaited = set(nodes)  # until it has started, any node may turn out to be finite
        self._any_finished = False

    def note_started(self, node: str, finite: bool) -> None:
        if not finite:
            self._awaited.discard(node)

    def note_finished(self, node: str) -> None:
        self._awaited.discard(node)
        self._any_finished = True

    def is_over(self) -> bool:
        return self._any_finished and not self._awaited
