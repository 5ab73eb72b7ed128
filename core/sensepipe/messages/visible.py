"""What the things that a renderer shows have in common."""

from typing import Literal

from sensepipe.messages.things import Thing

EyeSide = Literal["left", "right"]
"""One of a stereo pair."""


class VisibleThing(Thing, abstract=True):
    """A thing that a renderer shows."""

    eye: EyeSide | None = None
    """The only eye of a stereo pair that sees it. None follows its parent, or is both."""

    def __post_init__(self) -> None:
        Thing.__post_init__(self)
        if self.eye is not None and self.eye not in ("left", "right"):
            raise ValueError(f'eye is "left", "right" or None, not {self.eye!r}')


class Group(VisibleThing):
    """Only a place, for other things to name as their `parent`."""
