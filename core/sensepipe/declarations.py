"""Reads a node's ports and settings from its class's annotations."""

import inspect
import sys
import types
import typing
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, get_args, get_origin

from sensepipe.display import Renderer, has_warp_setting
from sensepipe.errors import SensepipeError
from sensepipe.messages.display import Shown
from sensepipe.messages.raw import Raw
from sensepipe.node import Filter, HapticLoop, Node, Projector, Sink, Source
from sensepipe.ports import In, Many, Mark, Out, Queue
from sensepipe.records import Message

KINDS: tuple[type[Node], ...] = (Source, Filter, Sink, Projector, Renderer, HapticLoop)
PORT_KINDS = (In, Queue, Many, Out)
FRAMEWORK_KEYS = ("type", "fallback", "in", "group", "restart")
REQUIRED: Any = inspect.Parameter.empty


class BadDeclaration(SensepipeError):
    """A class cannot be used as a node."""


@dataclass(frozen=True)
class Port:
    """One input or output, as it is declared."""

    kind: type
    messages: tuple[type[Message], ...]
    """An input may take any of several."""
    mark: Mark | None = None

    @property
    def message(self) -> type[Message]:
        """What an output sends, or the first of those that an input takes."""
        return self.messages[0]

    def names(self, separator: str = " or ") -> str:
        return separator.join(message.__name__ for message in self.messages)


SHOWN = Port(Out, (Shown,), Mark.EXTERNAL)
"""The output that the runtime sends for a renderer. A port of the node's own may take its name."""


@dataclass(frozen=True)
class Setting:
    """One setting, as it is declared."""

    annotation: Any
    default: Any = REQUIRED


@dataclass(frozen=True)
class Declaration:
    """All that a node's class declares."""

    cls: type[Node]
    kind: type[Node]
    ports: dict[str, Port]
    settings: dict[str, Setting]

    def ports_of(self, node: Node) -> dict[str, Port]:
        """The class's ports, and those that this node derives from its settings."""
        ports = dict(self.ports)
        for name, annotation in node.extra_ports().items():
            if (
                ports.get(name, SHOWN) is not SHOWN
                or name in self.settings
                or hasattr(self.cls, name)
            ):
                raise BadDeclaration(f"a port cannot be called {name}: the node uses that name.")
            is_marked = get_origin(annotation) is Annotated
            ports[name] = _port(name, *get_args(annotation) if is_marked else (annotation, None))
        return ports


def inputs_in(ports: dict[str, Port]) -> dict[str, Port]:
    return {name: port for name, port in ports.items() if port.kind is not Out}


def outputs_in(ports: dict[str, Port]) -> dict[str, Port]:
    """By the names that pipelines use."""
    return {public_name(name, ports): port for name, port in ports.items() if port.kind is Out}


def public_name(attribute: str, ports: dict[str, Port]) -> str:
    """An output may have an input's name: beside the input `scene`, it is declared as `scene_`."""
    twin = ports.get(attribute.removesuffix("_"))
    is_twin = ports[attribute].kind is Out and twin is not None and twin.kind is not Out
    return attribute.removesuffix("_") if is_twin else attribute


def declaration_of(cls: type[Node]) -> Declaration:
    """Raises BadDeclaration, if the class is not fit to be a node."""
    kind = next((k for k in KINDS if isinstance(cls, type) and issubclass(cls, k)), None)
    if kind is None:
        names = ", ".join(kind.__name__ for kind in KINDS)
        raise BadDeclaration(f"{cls!r} is not a node. Subclass one of {names}.")
    for name, value in vars(cls).items():
        if get_origin(value) in PORT_KINDS:
            raise BadDeclaration(f"{cls.__name__}.{name}: declare a port with a colon, not with =.")
    for method in (cls.start, cls.step, cls.stop):
        if inspect.isgeneratorfunction(method) or inspect.iscoroutinefunction(method):
            raise BadDeclaration(f"{method.__qualname__} must be plain: no yield, and not async.")
    ports, settings = {}, {}
    inherited = _public_annotations(kind)
    for name, annotation in _public_annotations(cls).items():
        if name in FRAMEWORK_KEYS or (hasattr(kind, name) and name not in inherited):
            raise BadDeclaration(
                f"{cls.__name__}.{name}: sensepipe uses that name. Choose another."
            )
        if name == "warp" and annotation == inherited.get(name) and not has_warp_setting(cls):
            continue  # a method or a constant of the user's own
        default = getattr(cls, name, REQUIRED)
        if (get_origin(annotation) or annotation) in PORT_KINDS:
            owner = next(base for base in cls.__mro__ if name in inspect.get_annotations(base))
            is_shown = owner is Renderer and name == "shown"
            ports[name] = SHOWN if is_shown else _port(name, annotation, vars(owner).get(name))
        elif any(get_origin(choice) in PORT_KINDS for choice in get_args(annotation)):
            raise BadDeclaration(f"{cls.__name__}.{name}: write In[T] = optional(), or Many[T].")
        else:
            # However a class annotates its rate, the scheduler's limits hold.
            settings[name] = Setting(inherited[name] if name == "rate" else annotation, default)
    return Declaration(cls, kind, ports, settings)


def _port(name: str, annotation: Any, default: object) -> Port:
    kind, (message,) = get_origin(annotation), get_args(annotation) or (None,)
    is_union = get_origin(message) in (types.UnionType, typing.Union)
    messages: tuple[Any, ...] = get_args(message) if is_union else (message,)
    if type(None) in messages:
        raise BadDeclaration(f"the port {name} cannot take None. Write In[T] = optional().")
    if kind not in PORT_KINDS or not all(map(is_message, messages)):
        raise BadDeclaration(f"the port {name} must name a subclass of Message, as In[Pose] does.")
    if is_union and kind is Out:
        raise BadDeclaration(f"the output {name} must name one message. Give each its own output.")
    if is_union and Raw in messages:
        raise BadDeclaration(f"the port {name} must name Raw alone, as that takes any message.")
    return Port(kind, messages, default if isinstance(default, Mark) else None)


def is_message(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Message)


def _public_annotations(cls: type) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        public = {k: v for k, v in inspect.get_annotations(base).items() if not k.startswith("_")}
        # A stand-in class, so that private annotations, which may name an SDK, are not evaluated.
        holder = types.new_class("holder")
        holder.__annotations__ = public
        module = sys.modules.get(base.__module__)
        try:
            found |= typing.get_type_hints(
                holder, vars(module) if module else {}, dict(vars(base)), include_extras=True
            )
        except Exception as error:
            raise BadDeclaration(f"an annotation of {base.__name__} is faulty: {error}") from error
    return {
        name: hint for name, hint in found.items() if (get_origin(hint) or hint) is not ClassVar
    }
