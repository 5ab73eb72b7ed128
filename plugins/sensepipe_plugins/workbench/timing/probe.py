"""The node that `pipe timing` runs beside a window."""

import math

from sensepipe import Filter, Key, Out, Queue, Scene, Shown, Text, Thing, vec
from sensepipe_plugins.workbench.timing.figures import frame_figures, key_figures, wake_figures

STIMULUS_FRAMES, _PAUSE_FRAMES = 12, 18
_SETTLING_FRAMES = 10
_WAKE_EVERY = 0.007  # which falls on every part of a frame
_PROMPT = "Measuring. To measure the keyboard too, tap letters as fast as you like."


class TimingProbe(Filter):
    """Shows one short stimulus after another, and leaves its figures in the run's report."""

    shown: Queue[Shown]
    keys: Queue[Key]
    scene: Out[Scene]

    def start(self) -> None:
        self._frames: list[Shown] = []
        self._stamps: list[float] = []
        self._arrivals: list[float] = []
        self._wakes: list[float] = []
        self._due = math.inf
        self._words: dict[str, Thing] = {"words": Text(text=_PROMPT, size=0.03, overlay=True)}
        self._mark = Text(text="+", size=0.1, overlay=True, position=vec(0, -0.3, 0))
        self.scene.send(Scene(objects=self._words | {"mark": self._mark}))

    def step(self) -> None:
        if (now := self.now) >= self._due:
            self._wakes.append(now - self._due)
            self._wake_after(now)
        for key in self.keys:
            self._stamps.append(key.time)
            self._arrivals.append(self.now)
        for shown in self.shown:
            if shown.frame == _SETTLING_FRAMES:
                self._wake_after(now)
            if shown.frame >= _SETTLING_FRAMES:
                self._frames.append(shown)
            if shown.frame == _SETTLING_FRAMES or "pause" in shown.new:
                self._show_stimulus(shown.time + _PAUSE_FRAMES * shown.period)

    def stop(self) -> None:
        rows = {"frames": frame_figures(self._frames)} if len(self._frames) > 1 else {}
        if self._stamps:
            rows["keys"] = key_figures(self._stamps, self._arrivals)
        if self._wakes:
            rows["wakes"] = wake_figures(self._wakes)
        self.set_details(rows)

    def _wake_after(self, now: float) -> None:
        self._due = now + _WAKE_EVERY
        self.wake_at(self._due)

    def _show_stimulus(self, at: float) -> None:
        pause = Scene(objects=self._words, label="pause")
        things = self._words | {"mark": self._mark}
        self.scene.send(
            Scene(objects=things, label="stimulus", at=at, frames=STIMULUS_FRAMES, then=(pause,))
        )
