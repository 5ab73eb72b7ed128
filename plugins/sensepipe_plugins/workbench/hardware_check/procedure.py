"""The steps of a check. They are generators, which yield until the next tick and never block."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from sensepipe_plugins.workbench.hardware_check.attempts import (
    Attempt,
    Attempts,
    is_as_asked,
    offset,
)
from sensepipe_plugins.workbench.hardware_check.profiles import Movement, Profile
from sensepipe_plugins.workbench.hardware_check.trace import (
    Place,
    Rows,
    Trace,
    has_own_orientation,
    has_own_position,
    median_place,
    usable,
)

T = TypeVar("T")
Steps = Generator[None, None, T]

TIMEOUT = 15.0
"""Seconds that any one thing is waited for."""
SMOOTHING, SAMPLE_EVERY = 0.3, 0.1
STILL_FOR, SETTLED_FOR, PAUSE = 2.0, 0.7, 3.0
BEGUN, SETTLED, BACK = 0.3, 0.12, 0.4
"""Shares of a movement: that shows it has begun, that counts as rest, and that counts as back."""


@dataclass
class Observations:
    """All that a procedure has seen so far."""

    trace: Trace = field(default_factory=Trace)
    still: Rows | None = None
    """The calmest stretch, while the user held still."""
    attempts: Attempts = field(default_factory=dict)
    buttons: dict[str, int] = field(default_factory=dict)
    """The bits that are down now, on each thing that has buttons."""
    presses: dict[str, str] = field(default_factory=dict)
    """For each of those that was asked for: which answered, or "stuck", or "" if none did."""


class Procedure:
    """Fill in `seen.trace` and `seen.buttons`, and call `advance` ten times a second or more."""

    def __init__(self, profile: Profile, say: Callable[[str], None]) -> None:
        self.profile, self.say = profile, say
        self.seen = Observations()
        self.now = 0.0
        self._sampled_at = -math.inf
        self._places: deque[tuple[float, Place]] = deque(maxlen=round(2 * STILL_FOR / SAMPLE_EVERY))
        self._sway = {False: 0.0, True: 0.0}
        """Of the position and of the orientation, while held still."""
        self._metre = 1.0
        """The reading for a metre, where that is far too large."""
        self._steps = self.steps()

    def advance(self, now: float) -> bool:
        """Returns whether there is more to do."""
        self.now = now
        return next(self._steps, StopIteration) is not StopIteration

    def steps(self) -> Iterator[None]:
        if not (yield from self.get_ready(self.profile.get_ready)):
            return
        for movement in self.profile.movements:
            if not self._is_lacking(movement):
                yield from self.ask_for(movement)
            if len(self.seen.attempts) > 1 and not any(self.seen.attempts.values()):
                return  # nobody is there, or nothing works
        for name in sorted(self.seen.buttons):
            yield from self._press(name)

    def get_ready(self, prompt: str) -> Steps[bool]:
        """Returns whether anything is tracked."""
        self.say(prompt)
        began = self.now
        while self.now < began + self.profile.lead_in:
            yield
        self.say("Hold still.")
        began, calmest, size = self.now, math.inf, self.profile.moves[0].amount
        still = None
        for _ in self._sample_places():
            yield
            if self.now < began + STILL_FOR or len(places := self._recent(STILL_FOR)) < 5:
                continue
            sway = {is_turn: _spread(places, is_turn) for is_turn in (False, True)}
            if (unrest := max(sway[False] / size, sway[True])) < calmest:
                calmest, self._sway = unrest, sway
                still = usable(self.seen.trace.since(self.now - STILL_FOR))
            if calmest < 0.05 or self.now > began + 4 * STILL_FOR:
                break
        self.seen.still = still
        return still is not None

    def ask_for(self, movement: Movement) -> Steps[None]:
        """A movement that goes the wrong way is asked for again."""
        attempts: list[Attempt] = []
        for lead in ("", "Once more, to be sure. "):
            attempt = yield from self._attempt(movement, f"{lead}{movement.prompt}, and stay so.")
            if attempt:
                attempts.append(attempt)
            self.seen.attempts[movement] = attempts
            if not attempt or attempt.is_faint or is_as_asked(self.profile, movement, attempt):
                return

    def _attempt(self, movement: Movement, prompt: str) -> Steps[Attempt | None]:
        self.say(prompt)
        attempt = yield from self._go_out(movement)
        reach = _size(attempt, movement)
        if reach > self._threshold(movement):
            self.say("Good. Come back, and hold still.")
            attempt = yield from self._come_back(movement, attempt)
            if not movement.is_turn and (ratio := _size(attempt, movement) / movement.amount) > 15:
                self._metre = ratio
            return attempt
        self.say("That movement was not seen. Come back, if you made it.")
        if 8 * self._sway[movement.is_turn] + 1e-9 < reach < movement.amount / 10:
            yield from self._come_back(movement, attempt)
            return attempt._replace(is_faint=True)
        for _ in self._sample_places(PAUSE):
            yield
        return None

    def _go_out(self, movement: Movement) -> Steps[Attempt]:
        """To the farthest place of a clear movement, or else to wherever it is in the end.

        A hand wanders while its owner reads. So it must go twice as far in a way that was not
        asked for, or if it does not stay there.
        """
        start, enough = self._places[-1][1], self._threshold(movement)
        here = farthest = Attempt(start, start)
        for is_new in self._sample_places():
            yield
            if not is_new:
                continue
            here = Attempt(start, self._places[-1][1])
            away, reach = _size(here, movement), _size(farthest, movement)
            if away > reach:
                farthest, reach = here, away
            needed = enough if is_as_asked(self.profile, movement, here) else 2 * enough
            if away > needed and self._is_resting(movement, reach):
                return here
            if reach > 2 * enough and away < BACK * reach:
                return farthest
        return here

    def _come_back(self, movement: Movement, attempt: Attempt) -> Steps[Attempt]:
        """Returns the attempt, made longer if the user had only paused."""
        reach = _size(attempt, movement)
        way = offset(attempt.start, attempt.end, movement.is_turn) / reach
        for is_new in self._sample_places(TIMEOUT / 2):
            yield
            if not is_new:
                continue
            here = self._places[-1][1]
            along = float(offset(attempt.start, here, movement.is_turn) @ way)
            if along > reach:
                attempt, reach = attempt._replace(end=here), along
            if along < BACK * reach and self._is_resting(movement, reach):
                break
        return attempt

    def _threshold(self, movement: Movement) -> float:
        sway = self._sway[movement.is_turn]
        if not movement.is_turn and self._metre > 1:
            return BEGUN * movement.amount * self._metre
        if sway > movement.amount / 4:  # nobody sways so far, so these are not metres
            return 10 * sway
        return max(BEGUN * movement.amount, 3 * sway)

    def _is_lacking(self, movement: Movement) -> bool:
        """Whether two tries have shown that the device has no position, or no orientation."""
        tried = [other for other in self.seen.attempts if other.is_turn == movement.is_turn]
        has_own = has_own_orientation if movement.is_turn else has_own_position
        return len(tried) > 1 and not has_own(usable(self.seen.trace.rows))

    def _press(self, name: str) -> Steps[None]:
        self.say(f"Press a button on the {name}, and let it go.")
        buttons, began = self.seen.buttons, self.now
        held = dict(buttons)
        pressed = dict.fromkeys(buttons, 0)
        while self.now < began + TIMEOUT:
            yield
            for each in pressed:
                held[each] &= buttons[each]
                pressed[each] |= buttons[each] & ~held[each]
            if released := [each for each in pressed if pressed[each] & ~buttons[each]]:
                self.seen.presses[name] = name if name in released else released[0]
                return
        self.say("No press was seen.")
        self.seen.presses[name] = "stuck" if buttons[name] else ""

    def _sample_places(self, seconds: float = TIMEOUT) -> Iterator[bool]:
        """Once a tick, for so long: whether a smoothed place has just been added."""
        until = self.now + seconds
        while self.now < until:
            is_new = False
            if self.now >= self._sampled_at + 0.99 * SAMPLE_EVERY:
                self._sampled_at = self.now
                if is_new := bool(len(rows := usable(self.seen.trace.since(self.now - SMOOTHING)))):
                    self._places.append((self.now, median_place(rows)))
            yield is_new

    def _recent(self, seconds: float) -> list[Place]:
        return [place for time, place in self._places if time >= self.now - seconds]

    def _is_resting(self, movement: Movement, reach: float) -> bool:
        places, is_turn = self._recent(SETTLED_FOR), movement.is_turn
        most = SETTLED * reach + self._sway[is_turn]
        return len(places) > 1 and all(
            math.hypot(*offset(places[-1], place, is_turn)) <= most for place in places
        )


def _size(attempt: Attempt, movement: Movement) -> float:
    return math.hypot(*offset(attempt.start, attempt.end, movement.is_turn))


def _spread(places: list[Place], is_turn: bool) -> float:
    """The root of the mean square, about the mean."""
    offsets = [offset(places[-1], place, is_turn) for place in places]
    return math.sqrt(np.var(offsets, axis=0).sum())
