"""From the effects that nodes ask for to the C functions that the tick calls."""

import ctypes
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sensepipe import BadFile, BadMessage, Many
from sensepipe_plugins.haptics._servo import EFFECTS, MOST_EFFECTS
from sensepipe_plugins.haptics.effects import Custom, Effect, Forces


class Order(NamedTuple):
    id: int
    function: int
    numbers: tuple[float, ...]
    fade: float
    until: float
    stiffness: float
    damping: float


class OrderBook:
    def __init__(self, sources: Many[Forces], libraries: Sequence[Path]) -> None:
        self._sources = sources
        self._libraries = [_load(path) for path in libraries]
        self._orders: dict[str, list[Order]] = {}

    def news(self, now: float) -> list[Order] | None:
        """All the orders, if any have changed."""
        fresh = {}
        for source in self._sources:
            if forces := source.fresh():
                sent_at = now
            elif source.source not in self._orders and (forces := source.latest()):
                sent_at = forces.time  # it was read before the device was lost, and may have lapsed
            else:
                continue
            fresh[source.source] = [
                self._order(hash((source.source, name)), effect, sent_at)
                for name, effect in forces.effects.items()
            ]
        if not fresh:
            return None
        self._orders |= fresh
        orders = [order for own in self._orders.values() for order in own]
        if len(orders) > MOST_EFFECTS:
            raise BadMessage(f"{len(orders)} effects are past the limit of {MOST_EFFECTS}")
        return orders

    def _order(self, id: int, effect: Effect, sent_at: float) -> Order:
        name, numbers = effect.native()
        return Order(
            id,
            self._find(name) if isinstance(effect, Custom) else EFFECTS[name],
            numbers,
            effect.fade,
            math.inf if effect.lasts is None else sent_at + effect.lasts,
            getattr(effect, "stiffness", 0),
            getattr(effect, "damping", 0),
        )

    def _find(self, name: str) -> int:
        for library in self._libraries:
            if function := getattr(library, f"sp_effect_{name}", None):
                return ctypes.cast(function, ctypes.c_void_p).value or 0
        raise BadMessage(f"none of this stylus's libraries has a function sp_effect_{name}")


def _load(path: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        reason = str(error).removeprefix(f"{path}: ")
        raise BadFile(path, f"cannot be loaded as a shared library: {reason}.") from None
