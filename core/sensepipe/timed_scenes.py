"""Chooses the scene that each of a renderer's frames shows, and keeps account of labelled ones.

A scene and its `then` are a sequence. A frame shows the newest sequence whose time has come, and
in it the first scene that is not over. Nothing depends on having seen every message: all that is
remembered is which scenes have had their frames, and since when the present one has been up.
"""

from collections import deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sensepipe.channels._inlet import Inlet
from sensepipe.messages.display import Exposure
from sensepipe.messages.scene import Scene

LONGEST_LOOK_BACK = 32
"""How many skipped scenes are read after all, from a sender that labels or times them."""
_REMEMBERED = 4096
_SAME_TIME = 0.001
_NOTHING = Scene()


class _Step(NamedTuple):
    """One scene of a sequence. Another with its `key` is a revision, not a new showing."""

    scene: Scene
    key: Hashable


@dataclass
class _Showing:
    step: _Step
    began: float | None = None
    missed: int = 0
    drawn: int = 0


class TimedScenes:
    """What stands behind a renderer's input of scenes. `latest` gives the one for this frame."""

    def __init__(self, inlet: Inlet, now: float) -> None:
        self.source = inlet.source
        """The output that it reads, as "node.port"."""
        self.onsets = 0
        """How many labelled scenes have begun, this frame's included."""
        self.is_timed = False
        """Whether its sender has used `at` or `frames`."""
        self._inlet, self._opened_at = inlet, now
        self._inherits = now > 0 and inlet.sent_so_far > 0  # an earlier renderer may have shown it
        self._is_plain = True
        self._sequences: list[list[_Step]] = []
        self._steps_begun = 0
        self._times: deque[float] = deque(maxlen=256)
        self._over: dict[Hashable, None] = {}
        self._showing = _Showing(_Step(_NOTHING, None))
        self._left: deque[_Showing] = deque(maxlen=_REMEMBERED)
        self._scene: Scene | None = None
        self._given: Scene | None = None
        self._frame: tuple[float, float] | None = None
        self._is_chosen = False

    @property
    def withdrawn(self) -> bool:
        """As `In.withdrawn`."""
        return self._inlet.withdrawn

    def latest(self) -> Scene | None:
        """The scene to draw. It is the same all through a frame."""
        if not self._is_chosen:
            self._read()
            if self._frame and not self._is_plain:
                self._choose(*self._frame)
            self._is_chosen = self._frame is not None
        self._given = self._scene
        return self._scene

    def fresh(self) -> Scene | None:
        """The scene to draw, or None if it has been given already."""
        given = self._given
        return None if (scene := self.latest()) is given else scene

    def at(self, time: float) -> Scene | None:
        """As `In.at`, unless its sender labels or times its scenes. Then it is `latest`."""
        scene = self.latest()
        return self._inlet.at(time) if self._is_plain else scene

    def upcoming(self) -> list[Scene]:
        """The scenes that wait for their turn, whose things are best loaded now."""
        steps = [step for sequence in self._sequences for step in sequence]
        return [step.scene for step in steps[self._steps_begun :]]

    def __iter__(self) -> Iterator[Scene]:
        """Every scene as it was sent, whatever its timing."""
        return iter(self._inlet)

    def want(self, wanted: bool) -> None:
        """As `Queue.want`."""
        self._inlet.want(wanted)

    def begin_frame(self, time: float, period: float) -> None:
        """The runtime calls this, with when the frame is expected to be seen."""
        self._frame, self._is_chosen = (time, period), False

    def end_frame(
        self, time: float, period: float, missed: int
    ) -> tuple[list[str], list[Exposure]]:
        """The runtime calls this, with when it was seen. Gives the new labels, and what ended."""
        showing, new = self._showing, []
        showing.drawn += 1
        for each in (*self._left, showing):
            each.missed += missed if each.began is not None else 0
        if showing.began is None:
            showing.began = time
            new = [] if (label := showing.step.scene.label) is None else [label]
        ended = [_exposure(each, time, period) for each in self._left]
        self._left.clear()
        return new, ended

    def pass_frame(self, time: float) -> None:
        """The runtime calls this in place of `end_frame`, for a frame that nobody is timing."""
        if not self._is_plain:
            self._left.clear()
            self._showing.drawn += 1
            if self._showing.began is None:
                self._showing.began = time

    def _read(self) -> None:
        if (newest := self._inlet.fresh()) is None:
            return
        inherited, self._inherits = self._inherits, False
        if self._is_plain:
            if newest.label is None and not _has_timing(newest):
                self._scene = newest
                return
            self._is_plain = False
            self._sequences = [self._steps(self._scene)] if self._scene else []
        for scene in [*self._inlet.skipped(LONGEST_LOOK_BACK), newest]:
            self.is_timed |= _has_timing(scene)
            steps = self._steps(scene)
            if (
                self._sequences
                and len(last := self._sequences[-1]) == 1
                and last[0].key == steps[0].key
            ):
                self._sequences.pop()  # or revisions would pile up while it waits
            self._sequences.append(steps)
            if inherited:
                self._pass_over_spent(steps, tells=scene is newest)
        if inherited:  # what they replaced was the earlier renderer's to tell of
            due = [i for i, (first, *_) in enumerate(self._sequences) if self._was_due(first)]
            del self._sequences[: max(due, default=0)]

    def _steps(self, first: Scene) -> list[_Step]:
        """One with `frames` is known by its place after the last `at`, or after the sending."""
        steps, start, place = [], first.time, 0
        for scene in (first, *first.then):
            start, place = (start, place + 1) if scene.at is None else (scene.at, 0)
            is_timed = scene.at is not None or scene.frames is not None
            when = (self._recognised(start), place) if is_timed else None
            steps.append(_Step(scene, (scene.label, when)))
        return steps

    def _recognised(self, time: float) -> float:
        """A link between machines moves one time by a little more or less in each message."""
        for known in reversed(self._times):
            if abs(known - time) < _SAME_TIME:
                return known
        self._times.append(time)
        return time

    def _was_due(self, step: _Step) -> bool:
        return step.scene.at is None or step.scene.at < self._opened_at

    def _pass_over_spent(self, steps: list[_Step], tells: bool) -> None:
        for step in steps:
            if not self._was_due(step):
                return
            if step.scene.frames is not None:
                self._leave(_Showing(step), tells)

    def _choose(self, time: float, period: float) -> None:
        def is_due(step: _Step) -> bool:
            return step.scene.at is None or step.scene.at <= time + period / 2

        showing, sequences = self._showing, self._sequences
        frames, began = showing.step.scene.frames, showing.began
        if frames is not None and began is not None and (time - began) / period > frames - 0.5:
            self._over[showing.step.key] = None
        chosen, passed, to_come = _Step(_NOTHING, None), [], []
        if due := [index for index, steps in enumerate(sequences) if is_due(steps[0])]:
            passed = [step for steps in sequences[: due[-1]] for step in steps]
            del sequences[: due[-1]]
            to_come = sequences[0]
            while to_come and is_due(step := to_come[0]):
                if step.scene.frames is not None:
                    is_over = step.key in self._over
                else:
                    is_over = len(to_come) > 1 and is_due(to_come[1])
                if not is_over:
                    chosen = step
                    break
                passed.append(step)
                to_come = to_come[1:]
        if chosen.key == showing.step.key:
            showing.step = chosen
        else:
            self._over.pop(showing.step.key, None)
            self._leave(showing)
            self._over.pop(chosen.key, None)
            self._showing = _Showing(chosen)
            self.onsets += chosen.scene.label is not None
        if passed:
            revised = {step.key for steps in (to_come, *sequences[1:]) for step in steps}
            for step in passed:
                if step.key not in revised:
                    self._leave(_Showing(step))
        self._steps_begun = len(sequences[0]) - len(to_come) if due else 0
        self._steps_begun += chosen.scene is not _NOTHING
        self._scene = chosen.scene if due else None

    def _leave(self, showing: _Showing, tells: bool = True) -> None:
        step = showing.step
        if step.key not in self._over and step.scene.label is not None and tells:
            self._left.append(showing)
        self._over[step.key] = None
        if len(self._over) > _REMEMBERED:
            del self._over[next(iter(self._over))]


def _has_timing(scene: Scene) -> bool:
    return scene.at is not None or scene.frames is not None or bool(scene.then)


def _exposure(showing: _Showing, ended: float, period: float) -> Exposure:
    scene, began = showing.step.scene, showing.began
    never = Exposure(label=scene.label or "", wanted=scene.frames)
    if began is None:
        return never
    delay = 0 if scene.at is None else max(round((began - scene.at) / period), 0)
    frames = max(round((ended - began) / period), 1)
    # With no vsync, frames that are each a little slow lose a refresh between them.
    missed = max(showing.missed, frames - showing.drawn)
    return never.replace(began=began, frames=frames, missed=missed, delay=delay)
