"""A checked pipeline, as plain data that can be handed to another process."""

from pathlib import Path
from typing import Any

from msgspec import Struct

KeyPath = tuple[str | int, ...]
"""The keys that lead to a value in a pipeline."""


def dotted_key(place: KeyPath) -> str:
    """As a user would write it, as in `nodes.room.position[0]`."""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in place)[1:]


class RawValue(Struct, frozen=True):
    """A setting as it was written."""

    place: KeyPath
    """Its keys, from the top of the pipeline."""
    value: Any
    """Before it is converted to the setting's type."""


class Origins(Struct, frozen=True):
    """Where a pipeline's values came from, which decides what their paths are relative to."""

    file_folder: str
    """The pipeline's own, which the paths written in it start from."""
    current_folder: str
    """The user's, which the paths in a `--set` start from."""
    overrides: list[RawValue] = []
    """The text of each `--set`."""
    trusted_from: int | None = None
    """For an untrusted pipeline: how many of the overrides came with it."""

    def confines(self, place: KeyPath) -> bool:
        """Whether an output must stay in the current folder, as its name is untrusted."""
        typed = [given.place for given in self.overrides[self.trusted_from :]]
        return self.trusted_from is not None and place not in typed

    def folder_for(self, place: KeyPath) -> Path:
        """What a relative path at this place is relative to."""
        typed = any(place[: len(given.place)] == given.place for given in self.overrides)
        return Path(self.current_folder if typed else self.file_folder)

    def text_for(self, place: KeyPath) -> str | None:
        """The text that was `--set` at this place, if any."""
        return {given.place: given.value for given in self.overrides}.get(place)


class Edge(Struct, frozen=True):
    """One input's connection to one output."""

    node: str
    port: str
    reader: int
    """Its number among that output's readers."""
    schema: str | None
    """Of what the output sends; None for `Raw`."""
    queued: bool
    """Whether the input may want every message."""
    variant_schemas: tuple[str, ...] = ()
    """For an input of a union, if the node and its fallback send different types: that of each."""

    @property
    def output(self) -> str:
        return f"{self.node}.{self.port}"


class NodeSpec(Struct, frozen=True):
    """One way to make a node: as its own type, or as its fallback."""

    type: str
    target: str
    settings: dict[str, RawValue]
    inputs: dict[str, tuple[Edge, ...]]
    """Every input, wired or not, in the order declared."""
    outputs: dict[str, str]
    """Each with its schema."""
    input_driven: bool
    kind: str = ""

    @property
    def links(self) -> list[Edge]:
        return [link for links in self.inputs.values() for link in links]


class NodePlan(Struct, frozen=True):
    """One node, its fallback, and the process that it runs in."""

    name: str
    spec: NodeSpec
    fallback: NodeSpec | None = None
    restart: bool = False
    process: str = ""
    renderer: str | None = None
    """For a projector, the renderer that steps it."""
    files: tuple[str, ...] = ()
    """Those that its settings name."""
    reloaded_files: tuple[str, ...] = ()
    """Those of them that it reads again by itself."""

    @property
    def specs(self) -> list[NodeSpec]:
        return [self.spec, self.fallback] if self.fallback else [self.spec]

    @property
    def links(self) -> set[Edge]:
        return {link for spec in self.specs for link in spec.links}

    @property
    def outputs(self) -> set[str]:
        return {f"{self.name}.{port}" for spec in self.specs for port in spec.outputs}


class Plan(Struct, frozen=True):
    """All that is needed to run a pipeline."""

    name: str
    nodes: tuple[NodePlan, ...]
    """In order of flow."""
    origins: Origins
    seed: int = 0
