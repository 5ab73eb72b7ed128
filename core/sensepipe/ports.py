"""The ports that a node declares, by annotating its class."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from enum import Enum
from typing import Any, Generic, TypeVar

from numpy.typing import DTypeLike, NDArray

from sensepipe.records import Message

M = TypeVar("M", bound=Message)


class In(ABC, Generic[M]):
    """An input of state, where only the newest counts."""

    @abstractmethod
    def latest(self) -> M | None:
        """The newest message, or None before the first."""

    @abstractmethod
    def fresh(self) -> M | None:
        """The newest message, or None if it has been read already."""

    @abstractmethod
    def at(self, time: float) -> M | None:
        """The state at a recent time: poses are interpolated, and never extrapolated."""


class Queue(ABC, Generic[M]):
    """An input of events, where each counts."""

    @abstractmethod
    def __iter__(self) -> Iterator[M]:
        """Every message since last time, in order."""


class Reader(In[M], Queue[M]):
    """One of the sources of a `Many`, to be read in either way."""

    source: str
    """The output that it reads, as "node.port"."""


class Many(tuple[Reader[M], ...]):
    """An input from several sources: a reader for each, in the order that they were listed."""


class Out(ABC, Generic[M]):
    """An output. Sending never waits for a reader."""

    @abstractmethod
    def send(self, message: M) -> None:
        """Publish a copy of the message. Any thread may call this."""

    @abstractmethod
    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """An array to fill and put in the next message, which is then sent without copying it.

        Once sent, it is the readers' too: do not write to it, or to a view of it, again.
        """


class Mark(Enum):
    OPTIONAL = "optional"
    EXTERNAL = "external"


def optional() -> Any:
    """Mark an input that reads as empty when it is not wired."""
    return Mark.OPTIONAL


def external() -> Any:
    """Mark an output that comes from the world, and so cannot be computed again."""
    return Mark.EXTERNAL
