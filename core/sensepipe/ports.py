"""The ports that a node declares, by annotating its class."""

from collections.abc import Iterator
from enum import Enum
from typing import Any, Protocol, TypeVar

from numpy.typing import DTypeLike, NDArray

from sensepipe.records import Message

M_co = TypeVar("M_co", bound=Message, covariant=True)
M_contra = TypeVar("M_contra", bound=Message, contravariant=True)


class In(Protocol[M_co]):
    """An input of state, where only the newest counts."""

    @property
    def withdrawn(self) -> bool:
        """Whether the newest message's sender has since failed, hung or been replaced.

        It is false again once the sender wakes, or sends anew. Heed it for what must not outlast
        its sender, as a stylus does for forces.
        """

    def latest(self) -> M_co | None:
        """The newest message, or None before the first."""

    def fresh(self) -> M_co | None:
        """The newest message, or None if it has been read already."""

    def at(self, time: float) -> M_co | None:
        """The state at a recent time: poses are interpolated, and never extrapolated.

        For a time before all that is kept, it is the oldest message.
        """


class Queue(Protocol[M_co]):
    """An input of events, where each counts."""

    def __iter__(self) -> Iterator[M_co]:
        """Every message since last time, in order."""

    def want(self, wanted: bool) -> None:
        """While it is not wanted, nothing is kept for this queue. It goes on from the newest."""


class Reader(In[M_co], Queue[M_co], Protocol[M_co]):
    """One of the sources of a `Many`, to be read in either way."""

    source: str
    """The output that it reads, as "node.port"."""


class Many(tuple[Reader[M_co], ...]):
    """An input from several sources: a reader for each, in the order that they were listed."""


class Out(Protocol[M_contra]):
    """An output. Sending never waits for a reader.

    To give it the name of one of the node's inputs, such as `scene`, declare it as `scene_`.
    """

    @property
    def wanted(self) -> bool:
        """Whether any queue wants its messages, for one that is costly to make."""

    def send(self, message: M_contra) -> None:
        """Publish a copy of the message. Any thread may call this."""

    def relay(self, source: In[Any] | Queue[Any]) -> None:
        """Say, in `start`, that this passes an input on, and so is withdrawn whenever that is."""

    def empty(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """An array to fill and put in the next message, which is then sent without copying it.

        Sending makes it read-only. If a view of it is still held, it is copied after all.
        """


class Mark(Enum):
    OPTIONAL = "optional"
    EXTERNAL = "external"
    COMPUTED = "computed"
    UNLISTED = "unlisted"


def optional() -> Any:
    """Mark an input that reads as empty when it is not wired."""
    return Mark.OPTIONAL


def external() -> Any:
    """Mark an output that comes from the world, and so cannot be computed again."""
    return Mark.EXTERNAL


def computed() -> Any:
    """Mark a source's output that follows from its settings, so that a replay makes it again."""
    return Mark.COMPUTED


def unlisted() -> Any:
    """Mark an output that is costly or secret, and so is recorded only by its full name."""
    return Mark.UNLISTED
