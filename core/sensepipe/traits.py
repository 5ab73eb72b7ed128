"""Facts that a node's class declares of itself, for the rewrites of other plugins to act on.

They are decorators, and not attributes, so as to take no name away from ports and settings.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from sensepipe.node import Node

N = TypeVar("N", bound=type[Node])


class Simulation(NamedTuple):
    """What `simulates` declared."""

    device: type[Node]
    """The renderer that it can draw in place of."""
    follows: Mapping[str, str]
    """For each of its inputs that must be fed, the device's recorded output."""
    keeps: tuple[str, ...]
    """The device's keys that carry over."""


def observer(cls: N) -> N:
    """Declare that a node only watches a run, for a file or a page that its user asked for.

    A replay of the recorded pipeline leaves it out, and so for its subclasses.
    """
    cls._sensepipe_observer = True  # type: ignore[attr-defined]
    return cls


def is_observer(cls: type) -> bool:
    """Whether a class, or one of its bases, is marked `observer`."""
    return hasattr(cls, "_sensepipe_observer")


def simulates(
    device: type[Node], *, follows: Mapping[str, str], keeps: Sequence[str] = ()
) -> Callable[[N], N]:
    """Declare that a renderer can draw in place of `device`, and its subclasses, in a replay.

    Args:
        device: A renderer that also tracks, as a headset does.
        follows: For each of this node's inputs that must be fed, the device's recorded output.
        keeps: The device's keys that carry over: settings by name, and inputs as "in.scene".
    """

    def declare(cls: N) -> N:
        simulation = Simulation(device, dict(follows), tuple(keeps))
        cls._sensepipe_simulation = simulation  # type: ignore[attr-defined]
        return cls

    return declare


def simulation_of(cls: type) -> Simulation | None:
    """What this very class declared with `simulates`. A subclass does not inherit it."""
    simulation: Simulation | None = vars(cls).get("_sensepipe_simulation")
    return simulation


def prepared_by(function: str) -> Callable[[N], N]:
    """Declare a "module:function" that edits each pipeline with such a node, or a subclass's.

    It is called as `function(graph, name)`, after `--set` and before the flags and the rewrites.
    It raises ValueError for a fault.
    """

    def declare(cls: N) -> N:
        cls._sensepipe_preparer = function  # type: ignore[attr-defined]
        return cls

    return declare


def preparer_of(cls: type) -> str | None:
    """What a class, or one of its bases, declared with `prepared_by`."""
    return getattr(cls, "_sensepipe_preparer", None)
