"""Adaptive staircases. A higher level is easier, and each says which level to try next."""

import math
from dataclasses import dataclass, field
from statistics import fmean
from typing import Annotated, Any, Literal

from sensepipe import between
from sensepipe_plugins.study.psychometric import Posterior

Count = Annotated[int, between(1, 10_000)]
"""A whole number from 1."""
Share = Annotated[float, between(0, 1)]
"""A number from 0 to 1."""
_UP_DOWN_ONLY = ("start", "steps", "down", "up")
_PSI_ONLY = ("target",)


@dataclass(frozen=True, kw_only=True)
class Staircase:
    """One staircase, as a pipeline describes it. A higher level must be easier."""

    varies: str
    """The parameter of `trial` that is given the level."""
    range: tuple[float, float]
    """The lowest level and the highest."""
    method: Literal["psi", "up_down"] = "psi"
    """The Bayesian Psi method, or a transformed up-down rule."""
    trials: Count = 40
    """How many it has, in each block that it is in."""
    scale: Literal["log", "linear"] = "log"
    """Whether levels are spaced by ratios or by differences."""
    condition: dict[str, Any] = field(default_factory=dict)
    """Values for other parameters, in this staircase's trials."""
    start: float | None = None
    """Up-down: the first level. By default, the highest."""
    steps: tuple[float, ...] | None = None
    """Up-down: the step, and then the step after each reversal. On a log scale they are factors.
    By default they are a fifth, a tenth and a twentieth of the range."""
    down: Count | None = None
    """Up-down: how many right answers in a row lower the level. By default, 2."""
    up: Count | None = None
    """Up-down: how many wrong answers in a row raise it. By default, 1."""
    guess: Share | None = None
    """The share of right answers by chance. By default 0.5, as for two choices; or 0, for a
    threshold at 50% or less."""
    lapse: Share = 0.02
    """The share of wrong answers at the easiest level."""
    target: Share | None = None
    """Psi: the share of right answers at the threshold. By default, halfway from `guess` to 1."""

    def __post_init__(self) -> None:
        low, high = self.range
        if low >= high:
            raise ValueError("range is the lowest level, and then a higher one.")
        if self.scale == "log" and low <= 0:
            raise ValueError('on a log scale, range must be above 0. Or write scale = "linear".')
        others = _UP_DOWN_ONLY if self.method == "psi" else _PSI_ONLY
        if unused := [name for name in others if getattr(self, name) is not None]:
            other = "up_down" if self.method == "psi" else "psi"
            raise ValueError(f'{unused[0]} is only for method = "{other}".')
        if self.start is not None and not low <= self.start <= high:
            raise ValueError(f"start must lie in the range, from {low:g} to {high:g}.")
        if self.steps is not None and min(self.steps, default=0) <= (self.scale == "log"):
            kind = "factors above 1, such as [2, 1.4]" if self.scale == "log" else "above 0"
            raise ValueError(f"steps are {kind}.")
        guess, target = self._shares()
        if not guess < target < 1 - self.lapse:
            text = f"its threshold is at {target:.0%} right, which must lie above guess"
            raise ValueError(f"{text} and below 1 - lapse.")

    def begin(self) -> "Track":
        """A run of this staircase, before its first trial."""
        guess, target = self._shares()
        posterior = Posterior(guess, self.lapse, target, is_weibull=self.scale == "log")
        return Track(self, posterior) if self.method == "psi" else UpDownTrack(self, posterior)

    def _shares(self) -> tuple[float, float]:
        """Of right answers: by chance, and at the threshold."""
        is_rule = self.method == "up_down"
        target = balance_point(self.down or 2, self.up or 1) if is_rule else self.target
        guess = self.guess
        if guess is None:
            guess = 0.5 if target is None or target > 0.5 else 0
        return guess, (1 + guess) / 2 if target is None else target


class _Axis:
    """Lays a staircase's range on the interval from 0 to 1."""

    def __init__(self, staircase: Staircase) -> None:
        self._is_log = staircase.scale == "log"
        self._low, high = map(self._scaled, staircase.range)
        self._span = high - self._low

    def place(self, level: float) -> float:
        return (self._scaled(level) - self._low) / self._span

    def distance(self, step: float) -> float:
        return self._scaled(step) / self._span

    def level(self, place: float) -> float:
        """To nine digits, so that a table shows 0.04 and not 0.04000000000000001."""
        scaled = self._low + place * self._span
        level = (
            math.exp(scaled)
            if self._is_log
            else round(scaled, 12 - math.ceil(math.log10(self._span)))
        )
        return float(f"{level:.9g}")

    def _scaled(self, level: float) -> float:
        return math.log(level) if self._is_log else level


class Track:
    """One run of a staircase. By itself it is the Psi-marginal method."""

    def __init__(self, staircase: Staircase, posterior: Posterior) -> None:
        self._axis, self._posterior = _Axis(staircase), posterior
        self._at_limit = 0

    def level(self) -> float:
        """The one to try next."""
        return self._axis.level(self._posterior.most_telling_place())

    def update(self, level: float, correct: bool) -> None:
        """Take the answer to a trial at that level."""
        place = self._axis.place(level)
        self._posterior.update(place, correct)
        self._at_limit += place < 1e-6 if correct else place > 1 - 1e-6

    def estimate(self) -> dict[str, Any]:
        """The threshold, with its 95% credible interval."""
        threshold, low, high = map(self._axis.level, self._posterior.threshold())
        found = {"threshold": threshold, "low": low, "high": high}
        return found | {"target": self._posterior.target, "at_limit": self._at_limit}


class UpDownTrack(Track):
    """The transformed up-down rule chooses the levels, and the threshold is fitted to the answers.

    The customary mean of the reversals is given too. It leans toward where the staircase began,
    and to the shallower side of the psychometric function, so it is not the threshold.
    """

    def __init__(self, staircase: Staircase, posterior: Posterior) -> None:
        super().__init__(staircase, posterior)
        self._down, self._up = staircase.down or 2, staircase.up or 1
        self._steps = list(map(self._axis.distance, staircase.steps or ())) or [0.2, 0.1, 0.05]
        self._place = 1.0 if staircase.start is None else self._axis.place(staircase.start)
        self._run = 0
        """Answers in a row at this level: right ones count up, and wrong ones down."""
        self._direction = 0
        self._reversals: list[float] = []

    def level(self) -> float:
        return self._axis.level(self._place)

    def update(self, level: float, correct: bool) -> None:
        super().update(level, correct)
        self._run = max(self._run, 0) + 1 if correct else min(self._run, 0) - 1
        if self._run not in (self._down, -self._up):
            return
        direction, self._run = -1 if correct else 1, 0
        if direction == -self._direction:
            self._reversals.append(self._place)
        self._direction = direction
        step = self._steps[min(len(self._reversals), len(self._steps) - 1)]
        self._place = min(max(self._place + direction * step, 0), 1)

    def estimate(self) -> dict[str, Any]:
        settled = self._reversals[len(self._steps) - 1 :]
        settled = settled[len(settled) % 2 :]  # as many peaks as troughs
        mean = self._axis.level(fmean(settled)) if settled else None
        return super().estimate() | {"reversals": len(self._reversals), "reversal_mean": mean}


def balance_point(down: int, up: int) -> float:
    """The share of right answers at which a run of `down` comes first as often as one of `up`."""
    low, high = 0.0, 1.0
    for _ in range(40):
        right = (low + high) / 2
        wrong = 1 - right
        falls = right**down * wrong * (1 - wrong**up)
        rises = wrong**up * right * (1 - right**down)
        low, high = (low, right) if falls > rises else (right, high)
    return round(low, 4)
