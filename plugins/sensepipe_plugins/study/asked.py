"""What a scripted participant is asked."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from sensepipe import Key

GUESS: Any = object()


@dataclass(frozen=True)
class Asked:
    """One thing that a trial waits for, as a study's `simulate` sees it."""

    kind: Literal["press", "until", "choice"]
    """A key, click or button; a condition on an input; or one of the choices of `ask`."""
    choices: tuple[Any, ...]
    """The names that may be pressed, or what may be chosen. Empty if any key will do."""
    about: str
    """For "until", the input's name; and for "choice", the question."""
    time: float
    """From when an answer counts: usually the stimulus's onset."""
    rng: np.random.Generator
    """The participant's own random numbers, which leave the trial's as they are."""

    def press(self, name: str, after: float | None = None) -> Key:
        """A press, that many seconds after `time`. By default it is from 0.3 to 0.9."""
        after = self.rng.uniform(0.3, 0.9) if after is None else after
        return Key(time=self.time + float(after), name=name)

    def guess(self) -> Any:
        """What to return for an answer at random, which also meets any condition."""
        return GUESS
