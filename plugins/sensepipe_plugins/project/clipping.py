"""The settings that every projector has."""

from collections.abc import Iterator

from sensepipe import Length, Out, Problem, Projector, Views


class ClippingProjector(Projector):
    """A projector with near and far clipping planes."""

    views: Out[Views]
    near: Length = 0.01
    """Nothing nearer to the eye than this is drawn."""
    far: Length = 100.0
    """Nor anything farther than this."""

    def check_settings(self) -> Iterator[Problem]:
        if self.far <= self.near:
            yield Problem("far", f"must be more than near, which is {self.near:g}.")
