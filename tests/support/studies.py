"""Runs a study in virtual time, beside a renderer that draws nothing but keeps true time."""

import csv
import json
from contextlib import ExitStack

from sensepipe import In, Key, Renderer, Scene
from sensepipe.testing import Rig
from support.paper import PERIOD, Paper


class Screen(Renderer):
    """Notes the things in each frame, by when it is seen."""

    scene: In[Scene]

    def open_display(self):
        self.drawn = {}
        return Paper(self)

    def draw(self, ctx, view):
        scene = self.scene.latest()
        self.drawn[self.next_frame.time] = scene.objects if scene else {}


def rows_in(file):
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


def logged(folder):
    """The rows of a sitting's log, with their types."""
    entries = map(json.loads, (folder / "log.jsonl").read_text("utf-8").splitlines())
    return [entry["row"] for entry in entries if "row" in entry]


def alone(cls, results, **settings):
    """A Rig for a study as `--pilot` has it."""
    arrangement = json.dumps({"home": str(results), "results": str(results), "is_alone": True})
    settings = {"participant": "P1", "scripted": True, **settings}
    return Rig(cls, arrangement=arrangement, **settings)


def pilot(cls, results, **settings):
    """Run it to its end. Returns its rows."""
    with alone(cls, results, **settings) as rig:
        rig.run()
        assert rig.finished
    return logged(results / "pilots" / rig.node.participant / f"sitting-{rig.node.sitting}")


class Lab(ExitStack):
    """A real sitting, in which the test is the participant."""

    def __init__(self, cls, results, **settings):
        super().__init__()
        self.folder = results / "P1/sitting-1"
        arrangement = json.dumps({"results": str(results)})
        self.study = Rig(cls, participant="P1", arrangement=arrangement, **settings)
        self.screen = Rig(Screen)
        self.scenes, self._arrivals, self._frames = [], [], 0

    def __enter__(self):
        self.enter_context(self.screen)
        self.enter_context(self.study)
        return self

    def arrive(self, port, message, late=0.0):
        self._arrivals.append((message.time + late, port, message))

    def press(self, name, time, late=0.0):
        self.arrive("keys", Key(time=time, name=name), late)

    def run(self, until, skips=()):
        """Frame by frame. The screen misses the refreshes whose numbers are in `skips`."""
        while self._frames * PERIOD < until and not self.study.finished:
            self._frames += 1
            for scene in self.study.sent("scene"):
                self.scenes.append(scene)
                self.screen.send("scene", scene)
            if self._frames in skips:
                self.screen._clock.advance(PERIOD)
            else:
                self.screen.run(self._frames * PERIOD - 1e-6 - self.screen.now)
            for shown in self.screen.sent("shown"):
                self.study.send("shown", shown)
            self._arrivals.sort(key=lambda arrival: arrival[0])
            while self._arrivals and self._arrivals[0][0] <= self._frames * PERIOD:
                time, port, message = self._arrivals.pop(0)
                self._run_study(time)
                self.study.send(port, message)
            self._run_study(self._frames * PERIOD)

    def frames_with(self, name):
        """When each was seen."""
        return [time for time, things in self.screen.node.drawn.items() if name in things]

    def texts(self):
        """Those of the newest frame."""
        *_, things = self.screen.node.drawn.values()
        return [thing.text for thing in things.values() if hasattr(thing, "text")]

    @property
    def rows(self):
        return logged(self.folder)

    def _run_study(self, until):
        if not self.study.finished and until > self.study.now:
            self.study.run(until - self.study.now)
