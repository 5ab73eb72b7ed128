"""Knows when every node that plays something finite has finished."""

from collections.abc import Iterable


class Playlist:
    def __init__(self, nodes: Iterable[str]) -> None:
        self._awaited = set(nodes)  # until it has started, any node may turn out to be finite
        self.finished: set[str] = set()

    def note_started(self, node: str, finite: bool) -> None:
        if not finite:
            self._awaited.discard(node)

    def note_finished(self, node: str) -> None:
        self._awaited.discard(node)
        self.finished.add(node)

    def forget(self, node: str) -> None:
        self._awaited.discard(node)
        self.finished.discard(node)

    def is_over(self) -> bool:
        return bool(self.finished) and not self._awaited
