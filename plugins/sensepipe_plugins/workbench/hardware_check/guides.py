"""The nodes that run beside the driver. Each leaves its `Results` in a file, for the command."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from sensepipe import (
    Controller,
    DepthFrame,
    Filter,
    Many,
    Out,
    Pose,
    Queue,
    Scene,
    Stylus,
    Text,
    optional,
)
from sensepipe.geometry import UNROTATED, ZERO
from sensepipe_plugins.haptics import Forces, Push
from sensepipe_plugins.workbench.hardware_check import profiles
from sensepipe_plugins.workbench.hardware_check.findings import Finding
from sensepipe_plugins.workbench.hardware_check.force import ForceProcedure
from sensepipe_plugins.workbench.hardware_check.judging import judge
from sensepipe_plugins.workbench.hardware_check.procedure import Procedure
from sensepipe_plugins.workbench.hardware_check.report import Results, rounded, thinned
from sensepipe_plugins.workbench.hardware_check.silhouette import SilhouetteTracker


class Guide(Filter):
    """Feeds a procedure, and says its prompts."""

    rate = 50
    file: str
    buttons: bool = True
    """Whether to ask for a press."""
    is_simulated: bool = False

    def start(self) -> None:
        self._procedure = self._open_procedure()
        self._seen, self._is_complete, self._ended = self._procedure.seen, False, 0.0

    def step(self) -> None:
        self._read()
        self._ended = self.now
        if not self._procedure.advance(self.now):
            self._is_complete = True
            self.end_run()

    def stop(self) -> None:
        findings = [rounded(finding) for finding in self._findings()]
        results = Results(self._is_complete, findings, thinned(self._seen.trace.rows))
        Path(self.file).write_bytes(msgspec.msgpack.encode(results))

    def _open_procedure(self) -> Procedure:
        raise NotImplementedError

    def _read(self) -> None:
        raise NotImplementedError

    def _findings(self) -> Iterator[Finding]:
        return judge(self._procedure.profile, self._seen, self._ended, self.is_simulated)


class TrackerGuide(Guide):
    """For anything that gives a pose. A headset shows the `scene`."""

    readings: Queue[Pose]
    controllers: Many[Controller] = optional()
    scene: Out[Scene]
    is_headset: bool = False

    def _open_procedure(self) -> Procedure:
        return Procedure(profiles.HEADSET if self.is_headset else profiles.TRACKER, self._prompt)

    def _prompt(self, text: str) -> None:
        self.say(text)
        lines = text.replace(", ", ",\n").replace(". ", ".\n")
        words = Text(text=lines, size=0.08, overlay=True, backing="black")
        self.scene.send(Scene(objects={"prompt": words}))

    def _read(self) -> None:
        for pose in self.readings:
            self._seen.trace.add(self.now, pose.time, pose.position, pose.orientation, pose.tracked)
        for source in self.controllers:
            name = source.source.partition(".")[2].replace("_", " ")
            for controller in source:
                if controller.tracked and self.buttons:
                    self._seen.buttons[f"controller ({name})"] = controller.buttons

    def _findings(self) -> Iterator[Finding]:
        yield from super()._findings()
        if self._is_complete and self.buttons and self.controllers and not self._seen.buttons:
            yield Finding("buttons", "note", "no controller was tracked, so none was tried.")


class CameraGuide(Guide):
    """It keeps where the person was, and no picture."""

    readings: Queue[DepthFrame]

    def _open_procedure(self) -> Procedure:
        self._silhouette = SilhouetteTracker()
        return Procedure(profiles.CAMERA, self.say)

    def _read(self) -> None:
        for frame in self.readings:
            arrival = self.now
            middle = self._silhouette.locate(frame, is_seeding=self._seen.still is None)
            position = ZERO if middle is None else middle
            self._seen.trace.add(arrival, frame.time, position, UNROTATED, middle is not None)

    def _findings(self) -> Iterator[Finding]:
        yield from self._silhouette.judge()
        yield from super()._findings()


class StylusGuide(Guide):
    """It has no output, so it cannot give a force."""

    readings: Queue[Stylus]

    def _open_procedure(self) -> Procedure:
        return Procedure(profiles.STYLUS, self.say)

    def _read(self) -> None:
        for state in self.readings:
            self._seen.trace.add(self.now, state.time, state.position, state.orientation, True)
            if self.buttons:
                self._seen.buttons["stylus"] = state.buttons


class ForceGuide(StylusGuide):
    """For a second run, once a stylus has passed and its user has agreed."""

    forces: Out[Forces]

    def _open_procedure(self) -> Procedure:
        self._pushes = ForceProcedure(self.say)
        return self._pushes

    def step(self) -> None:
        super().step()
        # It lasts only while it is renewed, so it ends even if this node stops stepping.
        push = Push(force=self._pushes.force, fade=0.03, lasts=0.1)
        self.forces.send(Forces(effects={"push": push} if np.any(push.force) else {}))

    def _findings(self) -> Iterator[Finding]:
        return iter(self._pushes.findings)
