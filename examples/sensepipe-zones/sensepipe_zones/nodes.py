"""`zones.monitor` and `zones.outlines`."""

import csv
from itertools import combinations, product

import numpy as np

from sensepipe import Color, Filter, Gesture, Lines, Many, Out, OutputPath, Pose, Queue, Scene
from sensepipe_zones.things import ZoneIndex

_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_EDGES = np.array([(a, b) for a, b in combinations(_CORNERS, 2) if (a != b).sum() == 1])


class Monitor(Filter):
    """Tells when a pose enters and leaves each zone. A `[zones]` table adds one."""

    pose: Queue[Pose]
    scene: Many[Scene]
    visits: Out[Gesture]
    """Each is named after its zone. Zones of one name, in several scenes, count as one."""
    log: OutputPath | None = None
    """A CSV file, with a row for each visit."""

    def start(self) -> None:
        self._zones = ZoneIndex(self.scene)
        self._entered: dict[str, float] = {}
        self._write_row("zone", "entered", "left")

    def step(self) -> None:
        self._zones.update()
        for pose in self.pose:
            inside = {z.name for z in self._zones if pose.tracked and z.contains(pose.position)}
            for name in sorted(self._entered.keys() - inside):
                self._write_row(name, self._entered.pop(name), pose.time)
                self.visits.send(Gesture(name=name, began=False, time=pose.time))
            for name in sorted(inside - self._entered.keys()):
                self._entered[name] = pose.time
                self.visits.send(Gesture(name=name, time=pose.time))

    def stop(self) -> None:
        for name, entered in self._entered.items():
            self._write_row(name, entered, None)  # it had not left

    def _write_row(self, *cells: object) -> None:
        if self.log:
            with self.log.open("a", encoding="utf-8", newline="") as file:
                csv.writer(file).writerow(cells)


class Outlines(Filter):
    """Turns zones into lines, which any renderer draws. `--show-zones` adds these."""

    scene: Many[Scene]
    outlines: Out[Scene]
    color: Color = "lime"

    def start(self) -> None:
        self._zones = ZoneIndex(self.scene)

    def step(self) -> None:
        if self._zones.update():
            objects = {
                f"{number} {name}": Lines(
                    ends=(_EDGES * zone.extent).astype(np.float32),
                    position=pose.position,
                    orientation=pose.orientation,
                    color=self.color,
                )
                for number, (name, zone, pose) in enumerate(self._zones)
            }
            self.outlines.send(Scene(objects=objects))
