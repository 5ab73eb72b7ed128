"""From the effects that nodes ask for to the C functions that the tick calls."""

import ctypes
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sensepipe import BadFile, BadMessage, Many, platform
from sensepipe_plugins.haptics._effects import EFFECTS, MOST_EFFECTS
from sensepipe_plugins.haptics.effects import Custom, Effect, Forces, Impedance

_FUNCTIONS = EFFECTS | {"field": 0}
"""The tick works out a field itself, so as to limit each of its parts on its own."""


class Entry(NamedTuple):
    """An effect, as the tick takes it."""

    id: int
    sender: int
    function: int
    custom: bool
    numbers: tuple[float, ...]
    fade: float
    until: float
    stiffness: float
    damping: float
    triggers: tuple[float, ...]
    eased: bool
    recovered_at: float = -math.inf


@dataclass
class _Sender:
    entries: list[Entry] = field(default_factory=list)
    failed: bool = False
    recovered_at: float = -math.inf


class EffectTable:
    """The newest effects of each sender, and which senders have failed.

    `review` is called with the name and the impedance of each effect that arrives.
    """

    def __init__(
        self,
        sources: Many[Forces],
        libraries: Sequence[Path],
        review: Callable[[str, Impedance], None],
    ) -> None:
        self._sources, self._review = sources, review
        self._libraries = [_load(path) for path in libraries]
        self._senders = [_Sender() for _ in sources]
        self._has_read = False

    def update(self, now: float) -> bool:
        """Read the inputs, and say whether anything has changed."""
        changed = False
        for index, (source, sender) in enumerate(zip(self._sources, self._senders, strict=True)):
            if forces := source.fresh() if self._has_read else source.latest():
                # What was sent before the device was opened, or opened again, may have lapsed.
                sent_at = now if self._has_read else forces.time
                sender.entries = [
                    self._entry(index, name, effect, sent_at)
                    for name, effect in forces.effects.items()
                ]
                changed = True
            if source.withdrawn != sender.failed:
                sender.failed, sender.recovered_at = not sender.failed, now
                changed = True
        self._has_read = True
        return changed

    def entries(self) -> list[Entry]:
        entries = [
            entry._replace(recovered_at=sender.recovered_at)
            for sender in self._senders
            if not sender.failed
            for entry in sender.entries
        ]
        if len(entries) > MOST_EFFECTS:
            raise BadMessage(f"{len(entries)} effects are past the limit of {MOST_EFFECTS}")
        return entries

    def failed_senders(self) -> list[int]:
        return [index for index, sender in enumerate(self._senders) if sender.failed]

    def _entry(self, sender: int, name: str, effect: Effect, sent_at: float) -> Entry:
        function, numbers = effect.native()
        custom = isinstance(effect, Custom)
        impedance = effect.impedance()
        self._review(name, impedance)
        waits = effect.starts_at is not None or effect.starts_on is not None
        has_end = effect.ends_at is not None or effect.ends_on is not None
        lasts = math.inf if effect.lasts is None else effect.lasts
        return Entry(
            id=hash((sender, name)),
            sender=sender,
            function=self._find(function) if custom else _FUNCTIONS[function],
            custom=custom,
            numbers=numbers,
            fade=effect.fade,
            until=math.inf if waits else sent_at + lasts,
            stiffness=impedance.stiffness,
            damping=impedance.damping,
            triggers=_triggers_of(effect, lasts if waits else math.inf),
            eased=waits or has_end or (function == "field" and not custom),
        )

    def _find(self, name: str) -> int:
        for library in self._libraries:
            if function := getattr(library, f"sp_effect_{name}", None):
                return ctypes.cast(function, ctypes.c_void_p).value or 0
        raise BadMessage(
            f"none of this stylus's libraries exports a function sp_effect_{name}, with SP_EXPORT"
        )


def _triggers_of(effect: Effect, lasts: float) -> tuple[float, ...]:
    no_boundary = (0.0,) * 8
    return (
        -math.inf if effect.starts_at is None else effect.starts_at,
        math.inf if effect.ends_at is None else effect.ends_at,
        lasts,
        *(effect.starts_on.native() if effect.starts_on else no_boundary),
        *(effect.ends_on.native() if effect.ends_on else no_boundary),
    )


def _load(path: Path) -> ctypes.CDLL:
    try:
        return platform.load_library_file(path)
    except OSError as error:
        reason = str(error).removeprefix(f"{path}: ")
        raise BadFile(path, f"cannot be loaded as a shared library: {reason}.") from None
