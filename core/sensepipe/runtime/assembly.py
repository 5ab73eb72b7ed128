"""Builds a node from its recipe, with its ports joined to their rings."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sensepipe.channels._inlet import Inlet, Tally
from sensepipe.channels._outlet import Outlet
from sensepipe.channels.inputs import Unwired, open_inlet
from sensepipe.declarations import Declaration, Port
from sensepipe.errors import BadPipeline, Problem
from sensepipe.graph.making import make
from sensepipe.graph.plan import Link, Origins, Place, Recipe
from sensepipe.graph.values import Converter
from sensepipe.node import Node, Projector
from sensepipe.ports import Many, Out, Queue
from sensepipe.runtime.switchboard import Switchboard


@dataclass
class Assembler:
    name: str
    origins: Origins
    switchboard: Switchboard
    now: Callable[[], float]

    def build(self, declaration: Declaration, recipe: Recipe) -> Node:
        node = make(declaration, self._settings(declaration, recipe))
        tallies = [self._tallies(name, links) for name, links in recipe.inputs.items()]
        default_time = self.now
        if tallies and tallies[0] and (recipe.woken_by_news or declaration.kind is Projector):
            default_time = tallies[0][0].last_time
        tallies_by_port = dict(zip(recipe.inputs, tallies, strict=True))
        for name, port in declaration.ports_of(node).items():
            end: object
            if port.kind is Out:
                output = f"{self.name}.{name}"
                writer = self.switchboard.writers[output]
                end = Outlet(output, port.message, writer, self.now, default_time)
            else:
                links = zip(recipe.inputs[name], tallies_by_port[name], strict=True)
                inlets = [self._inlet(port, link, tally) for link, tally in links]
                end = Many(inlets) if port.kind is Many else inlets[0] if inlets else Unwired()
            setattr(node, name, end)
        return node

    def _tallies(self, port: str, links: tuple[Link, ...]) -> list[Tally]:
        stats = self.switchboard.stats[self.name]
        tallies: list[Tally] = []
        for link in links:
            ages = stats.links.get((port, link.output), stats.spare)  # after an edit that failed
            tallies.append(Tally(ages.add, ages.counters, self.now, *tallies[:1]))
        return tallies

    def _settings(self, declaration: Declaration, recipe: Recipe) -> dict[str, Any]:
        problems: list[Problem] = []
        converter = Converter(self.origins, problems, _unused)
        values = converter.fields(recipe.type, (self.name,), recipe.settings, declaration.settings)
        if problems:  # a file has gone since the check, or a folder cannot be made
            raise BadPipeline("its settings", problems)
        return values

    def _inlet(self, port: Port, link: Link, tally: Tally) -> Inlet:
        ring = self.switchboard.reader(link)
        # To a restarted node, the last state is news again; events that it has taken are not.
        ring.noticed = ring.cursor if port.kind is Queue else 0
        return open_inlet(link.output, ring, port.message, link.schema, tally)


def _unused(path: Path, _: Place) -> Path:
    """results.csv, or else results-2.csv, and so on."""
    path.parent.mkdir(parents=True, exist_ok=True)
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(free for free in itertools.chain([path], numbered) if not free.exists())
