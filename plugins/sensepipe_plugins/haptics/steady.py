"""`haptics.effects`."""

from sensepipe import Out, Source, computed
from sensepipe_plugins.haptics.effects import AnyEffect, Forces


class SteadyEffects(Source):
    """Springs, pushes, fields and other effects that do not change."""

    forces: Out[Forces] = computed()
    effects: dict[str, AnyEffect] = {}
    """By any name. Its keys tell which kind each is."""

    def start(self) -> None:
        self.forces.send(Forces(effects=self.effects))
