"""The node that `pipe timing` runs beside a window."""

from sensepipe import Filter, Key, Out, Queue, Scene, Shown, Text, Thing, vec
from sensepipe_plugins.workbench.timing.figures import frame_figures, key_figures

STIMULUS_FRAMES, _PAUSE_FRAMES = 12, 18
_SETTLING_FRAMES = 10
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
        self._words: dict[str, Thing] = {"words": Text(text=_PROMPT, size=0.03, overlay=True)}
        self._mark = Text(text="+", size=0.1, overlay=True, position=vec(0, -0.3, 0))
        self.scene.send(Scene(objects=self._words | {"mark": self._mark}))

    def step(self) -> None:
        for key in self.keys:
            self._stamps.append(key.time)
            self._arrivals.append(self.now)
        for shown in self.shown:
            if shown.frame >= _SETTLING_FRAMES:
                self._frames.append(shown)
            if shown.frame == _SETTLING_FRAMES or "pause" in shown.new:
                self._show_stimulus(shown.time + _PAUSE_FRAMES * shown.period)

    def stop(self) -> None:
        rows = {"frames": frame_figures(self._frames)} if len(self._frames) > 1 else {}
        if self._stamps:
            rows["keys"] = key_figures(self._stamps, self._arrivals)
        self.set_details(rows)

    def _show_stimulus(self, at: float) -> None:
        pause = Scene(objects=self._words, label="pause")
        things = self._words | {"mark": self._mark}
        self.scene.send(
            Scene(objects=things, label="stimulus", at=at, frames=STIMULUS_FRAMES, then=(pause,))
        )
