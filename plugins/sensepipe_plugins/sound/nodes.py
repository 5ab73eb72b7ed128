"""`sound.out` and `sim.sound`."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from sensepipe import (
    Disconnected,
    Filter,
    In,
    Many,
    NoDevice,
    Out,
    OutputPath,
    Played,
    Pose,
    Problem,
    Scene,
    between,
    external,
    optional,
    platform,
)
from sensepipe_plugins.sound.cues import CueTracker
from sensepipe_plugins.sound.device import DeviceOutput
from sensepipe_plugins.sound.offline import OfflineOutput
from sensepipe_plugins.sound.timing import DEFAULT_BUFFER
from sensepipe_plugins.sound.voices import IMMINENT, SHORT, Voices

_POLL_EVERY = 0.1
_MIXED_WITHIN = 0.002  # of its time, as the mixer works in blocks
_FADED_WITHIN = 0.03
_WARNINGS_APART = 10.0
_NOT_IN_THEN = "`then` is for pictures. Put it in the first scene, with an `at` of its own."


class SimulatedSound(Filter):
    """Stands in for `sound.out`. It says when each sound would begin, and plays nothing."""

    scene: Many[Scene]
    listener: In[Pose] = optional()
    """The head that hears. Without it, that is at the origin, facing -z."""
    played: Out[Played] = external()
    """Each sound, as it begins."""
    limit: Annotated[float, between(0.001, 1)] = 0.9
    """The greatest amplitude that ever goes out, where 1 is full scale."""

    def check_settings(self) -> Iterator[Problem]:
        if self.rate is not None:
            yield Problem("rate", "this steps as scenes come. A device sets its own sample rate.")

    def tail_time(self) -> float:
        return IMMINENT + SHORT

    def start(self) -> None:
        self._output = self._open()
        self._voices = Voices(self._output.mixer, started=self.now)
        self._trackers = [CueTracker(reader.source) for reader in self.scene]
        self._unsent: list[Played] = []
        self._counts: Counter[str] = Counter(played=0, late=0, failed=0)
        self._failures_said: set[str] = set()
        self._details: dict[str, float] = {}
        self._underruns_said, self._quiet_until, self._wake_time = 0, 0.0, math.inf
        if (now := self.now) > 0:
            for reader, tracker in zip(self.scene, self._trackers, strict=True):
                for cue in tracker.update(reader.latest() or Scene()).added:
                    self._voices.add(cue, now, is_old=True)
            if head := self.listener.latest():
                self._voices.listen_from(head)
        self.wake_at(now)

    def warm_up(self) -> None:
        self._read(self.now)
        if isinstance(self._output, OfflineOutput):  # a device cannot wait for the clock
            self._voices.send_commands(self.now, self._epoch())

    def step(self) -> None:
        now, output = self.now, self._output
        if isinstance(output, OfflineOutput):
            output.advance(now)
        epoch = self._epoch()
        self._unsent += self._voices.take_reports(epoch)  # first, as it frees voices
        self._read(now)
        self._voices.send_commands(now, epoch)
        self._unsent += self._voices.take_reports(epoch)
        self._send_reports(self.now)
        self._watch_output(now)
        self._plan_step(now)

    def stop(self) -> None:
        output = self._output
        if isinstance(output, OfflineOutput):
            output.close(min(self.now, self.run.seconds or math.inf))
            self._watch_output(self.now)
        else:
            self._voices.release_all()
            time.sleep(_FADED_WITHIN + output.latency)
            output.close()

    def _open(self) -> DeviceOutput | OfflineOutput:
        return OfflineOutput(None, self.limit)

    def _epoch(self) -> float:
        """The mixer's time, for a sound that is heard at the run's time 0."""
        return 0.0

    def _read(self, now: float) -> None:
        if head := self.listener.fresh():
            self._voices.listen_from(head)
        for reader, tracker in zip(self.scene, self._trackers, strict=True):
            for scene in reader:  # every one, as a short sound may be in only one
                added, changed, removed, misplaced = tracker.update(scene)
                for cue in removed:
                    self._voices.remove(cue, now)
                for cue in added:
                    self._voices.add(cue, now)
                for cue in changed:
                    self._voices.change(cue)
                for cue in misplaced:
                    self._voices.refuse(cue, now, _NOT_IN_THEN)

    def _send_reports(self, now: float) -> None:
        due = sorted((each for each in self._unsent if each.time <= now), key=lambda p: p.time)
        self._unsent = [each for each in self._unsent if each.time > now]
        for played in due:
            self._counts["failed" if played.failure else "played"] += 1
            self._counts["late"] += played.late
            if played.failure and played.failure not in self._failures_said:
                self._failures_said.add(played.failure)
                self.say(f'"{played.name}" is not played: {played.failure}')
            self.played.send(played.replace(simulated=isinstance(self._output, OfflineOutput)))

    def _watch_output(self, now: float) -> None:
        output, counters = self._output, self._output.mixer.counters()
        details = {**self._counts, "limited_seconds": round(counters["limited"], 1)}
        if isinstance(output, DeviceOutput):
            try:
                output.check()
            except Disconnected as error:
                self._unsent += self._voices.overdue(now, f"{error}.")
                self._send_reports(now)
                raise
            details["underruns"] = count = int(counters["underruns"] - output.at_start["underruns"])
            if count > self._underruns_said and now >= self._quiet_until:
                self._underruns_said, self._quiet_until = count, now + _WARNINGS_APART
                self.say(f"the sound has had {count} gap{'s' * (count > 1)}. Try a longer buffer.")
        elif output.is_full() and now >= self._quiet_until:
            self._quiet_until = math.inf
            self.say(f"{output.path} is as long as a WAV can be. The rest is not kept.")
        if details != self._details:
            self._details = details
            self.set_details({"sounds": details})

    def _plan_step(self, now: float) -> None:
        """In virtual time it does not poll, so that silence costs nothing."""
        due = max(self._voices.next_event(now), now) + _MIXED_WITHIN
        due = min([due, *(played.time for played in self._unsent)])
        if not self.run.virtual:
            due = min(due, now + _POLL_EVERY)
        if due < math.inf and not now < self._wake_time <= due:
            self._wake_time = due
            self.wake_at(due)


class SoundOut(SimulatedSound):
    """Plays the sounds and tones that scenes hold, on a sound device or into a WAV file."""

    device: str | None = None
    """Its name, or a part of that, as `pipe doctor` lists them. Without it, the default one."""
    file: OutputPath | None = None
    """A WAV file to write, in place of a device. Its first sample is the run's time 0."""
    virtual_wav: bool = True
    """Whether a virtual run with no `file` writes one, named after the pipeline."""
    buffer: Annotated[float, between(0.005, 0.5, "seconds")] = DEFAULT_BUFFER
    """How much the device holds. Less lets a sound begin sooner, but risks gaps."""
    extra_latency: Annotated[float, between(-0.5, 1, "seconds")] = 0.0
    """What the hardware adds, as you have measured it. Sounds are sent so much sooner."""

    def check_settings(self) -> Iterator[Problem]:
        yield from super().check_settings()
        if self.file and self.device is not None:
            yield Problem("file", "takes the place of a device. Leave one of them out.")
        if self.file and self.file.suffix.lower() != ".wav":
            yield Problem("file", "is written as a WAV, so its name must end in .wav.")

    def may_fall_back(self) -> bool:
        return self.device is None

    def _open(self) -> DeviceOutput | OfflineOutput:
        if self.file or self.run.virtual:
            default = Path(f"{self.run.name}.wav").absolute() if self.virtual_wav else None
            output = OfflineOutput(self.file or default, self.limit)
            if output.path:
                self.say(f"writing {output.path}")
            return output
        if not self.run.has_devices:
            raise NoDevice("devices count as absent in this run")
        return DeviceOutput(self.device, self.buffer, self.limit)

    def _epoch(self) -> float:
        if isinstance(self._output, OfflineOutput):
            return 0.0
        # Being put off the processor between the two readings can only make this greater.
        return min(-self.now + platform.monotonic() for _ in range(3)) - self.extra_latency
