"""Decides which outputs come from the world, and so must be recorded to be replayed."""

import inspect
from collections.abc import Iterator

from sensepipe.bytecode import nested_code
from sensepipe.display import Renderer
from sensepipe.graph.drafts import Draft
from sensepipe.node import Filter, HapticLoop, Node, Sink, Source
from sensepipe.ports import Mark

_THREADS = {"Thread", "ThreadPoolExecutor", "wake"}
_CONNECTIONS = {"socket", "create_connection", "urlopen", "Serial", "Popen", "Server", "WebServer"}
_DEVICES = {"NoDevice", "Disconnected", "DeviceClock", "has_devices"}


def external_ports(draft: Draft) -> set[str]:
    """A replay stands in for a whole node, so one such output brings the others with it."""
    marks = {name: port.mark for name, port in draft.main.outputs.items()}
    listed = {name for name, mark in marks.items() if mark is not Mark.UNLISTED}
    doubtful = {name for name in listed if marks[name] is not Mark.COMPUTED}
    if not doubtful or not (is_device(draft) or _may_be_device(draft)):
        return set()
    return doubtful if draft.main.declaration.kind is Renderer else listed  # which still draws


def is_device(draft: Draft) -> bool:
    """Whether the node says that it reads the world, by being live or by marking an output."""
    marks = [port.mark for port in draft.main.outputs.values()]
    return draft.main.live or Mark.EXTERNAL in marks


def _may_be_device(draft: Draft) -> bool:
    """Whether it may read the world without saying so.

    Doubt counts as yes. To record what could have been computed costs some disk, but what a
    device gave is gone for good. So every source counts: nothing shows what its `step` polls.
    """
    declaration = draft.main.declaration
    return (
        declaration.kind in (Source, HapticLoop, Renderer)
        or (declaration.kind in (Filter, Sink) and not draft.main.inputs)
        or draft.fallback is not None
        or not (_THREADS | _CONNECTIONS | _DEVICES).isdisjoint(_names_used_by(declaration.cls))
    )


def _names_used_by(cls: type[Node]) -> Iterator[str]:
    members = [m for base in cls.__mro__ if base is not Node for m in vars(base).values()]
    for function in filter(inspect.isfunction, map(inspect.unwrap, filter(callable, members))):
        for code in nested_code(function.__code__):
            yield from code.co_names
