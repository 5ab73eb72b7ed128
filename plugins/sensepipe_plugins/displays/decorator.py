"""The base of displays that are made of another."""

from collections.abc import Iterator, Sequence

from sensepipe import Display, Frame, View


class DisplayDecorator:
    """Does just what the inner display does. A subclass overrides what differs."""

    def __init__(self, inner: Display) -> None:
        self._inner = inner
        self.ctx, self.rate = inner.ctx, inner.rate
        self.activate, self.picture = inner.activate, inner.picture
        for optional in ("presented", "wait_for_refresh"):
            if hasattr(inner, optional) and not hasattr(self, optional):
                setattr(self, optional, getattr(inner, optional))

    def begin(self) -> Frame:
        """Pass on the user's input, and describe the next frame."""
        return self._inner.begin()

    def targets(self, views: Sequence[View]) -> Iterator[View]:
        """Clear the frame, and yield each view with its place in the frame bound."""
        return self._inner.targets(views)

    def present(self) -> None:
        """Show the frame."""
        self._inner.present()

    def close(self) -> None:
        """Close the inner display."""
        self._inner.close()
