"""Finds which way a stylus's motors push.

Each push is open-loop: it does not depend on the position, as a spring's force would. So reversed
motors push as gently as right ones, and cannot run away. A push grows slowly, and ends as soon as
the hand has given way. Pushes go to and fro, which cancels a hand's drift.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from sensepipe.geometry import ZERO, Floats
from sensepipe_plugins.workbench.hardware_check.attempts import (
    MOST_ASTRAY,
    angle_between,
    conclusive,
    is_as_asked,
    nearest_axis,
)
from sensepipe_plugins.workbench.hardware_check.findings import Finding
from sensepipe_plugins.workbench.hardware_check.procedure import Procedure, Steps
from sensepipe_plugins.workbench.hardware_check.profiles import STYLUS
from sensepipe_plugins.workbench.hardware_check.trace import usable

STRONGEST = 0.8
"""In newtons: the weight of 80 grams."""
PUSHES, RISE, HOLD, REST = 6, 0.4, 0.15, 0.35
GIVEN_WAY, STRAYED, LEAST_RESPONSE = 0.004, 0.03, 0.0002
"""In metres: what ends a push, what ends them all, and what can be told from a tremor."""
SILENCE = 0.25
_WAYS = {"x": "left and right", "y": "up and down", "z": "toward you and away"}


class _Stopped(Exception):
    """It is not safe to go on. The argument says why."""


class ForceProcedure(Procedure):
    """Give the stylus `force` after each `advance`."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.force: Floats = ZERO
        self.findings: list[Finding] = []
        super().__init__(STYLUS, say)

    def steps(self) -> Iterator[None]:
        try:
            yield from self._confirm_held()
            for name, axis in zip("xyz", np.eye(3), strict=True):
                self.say(f"Hold it loosely, and let it lead your hand {_WAYS[name]}.")
                yield from self._rest(1.5)
                home, responses = self._position(), []
                for number in range(PUSHES):
                    responses.append((yield from self._push((-1) ** number * axis, home)))
                    yield from self._rest(REST)
                self.findings.append(judge_pushes(axis, np.array(responses)))
                if self.findings[-1].verdict != "ok":
                    return
        except _Stopped as stopped:
            self.findings.append(Finding("force", "unsure", str(stopped)))
        finally:
            self.force = ZERO

    def _confirm_held(self) -> Steps[None]:
        """The device has been opened anew, and a hand has been at the keyboard."""
        move = self.profile.moves[0]
        if (yield from self.get_ready(self.profile.get_ready)):
            yield from self.ask_for(move)
        attempt = conclusive(self.profile, move, self.seen.attempts.get(move, []))
        if not attempt or attempt.is_faint or not is_as_asked(self.profile, move, attempt):
            raise _Stopped("none was given, as the stylus did not seem to be held. Try again.")

    def _push(self, way: Floats, home: Floats) -> Steps[Floats]:
        """Returns how far the tip went."""
        start, began = self._position(), self.now
        while True:
            here = self._position()
            if math.dist(here, home) > STRAYED:
                raise _Stopped(
                    f"it was ended, as the stylus strayed by over {100 * STRAYED:g} cm. "
                    "Keep hold of it, a little more firmly, and try again."
                )
            if math.dist(here, start) > GIVEN_WAY or self.now > began + RISE + HOLD:
                self.force = ZERO
                return here - start
            self.force = way * STRONGEST * min((self.now - began) / RISE, 1)
            yield

    def _rest(self, seconds: float) -> Steps[None]:
        until = self.now + seconds
        while self.now < until:
            yield

    def _position(self) -> Floats:
        rows = self.seen.trace.since(self.now - SILENCE)
        if not len(rows) or len(usable(rows)) < len(rows):
            raise _Stopped("it was ended, as the readings stopped or were not numbers.")
        return np.array(rows["position"][-1])


def judge_pushes(axis: Floats, displacements: Floats) -> Finding:
    """`displacements` are those under pushes along `axis`, against it, along it, and so on."""
    signs = (-1.0) ** np.arange(len(displacements))
    signed = displacements * signs[:, None]
    responses = (signed[1:] + signed[:-1]) / 2
    mean, name = responses.mean(axis=0), nearest_axis(axis)
    size, astray = math.hypot(*mean), angle_between(mean, axis)
    figures = {"gave way, mm": 1e3 * size, "degrees off": math.degrees(astray)}
    if size < LEAST_RESPONSE or any(angle_between(r, mean) > MOST_ASTRAY for r in responses):
        text = (
            f"pushes along {name[1]} had no clear effect. If you felt them, hold it more loosely "
            "and try again. If not, check its power and its calibration."
        )
        return Finding("force", "unsure", text, figures)
    if astray < MOST_ASTRAY:
        return Finding("force", "ok", f"a push toward {name} moved it that way.", figures)
    cause = "reversed" if astray > math.pi - MOST_ASTRAY else "on the wrong axis"
    text = (
        f"it is {cause}: a push toward {name} moved it toward {nearest_axis(mean)}. Run no "
        "pipeline with it, as surfaces would throw it. Have the driver convert forces to the "
        "device's axes, as the inverse of what it does to positions."
    )
    return Finding("force", "FAULT", text, figures)
