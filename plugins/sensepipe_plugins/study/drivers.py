"""Step a study's sitting: live from its ports, or again from a recording."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from sensepipe import BadFile, DeviceError
from sensepipe_plugins.record import Recording
from sensepipe_plugins.study import folders
from sensepipe_plugins.study.arrangement import Arrangement, Opening
from sensepipe_plugins.study.assembly import Authored, assemble, readers_of
from sensepipe_plugins.study.context import NEVER
from sensepipe_plugins.study.inbox import LiveFeed, RecordedFeed
from sensepipe_plugins.study.log import differences
from sensepipe_plugins.study.messages import JournalEntry
from sensepipe_plugins.study.provenance import keep_provenance
from sensepipe_plugins.study.quality import cautions
from sensepipe_plugins.study.results import Results
from sensepipe_plugins.study.settings import (
    blocks_of,
    design_of,
    files_of,
    is_pilot,
    own_settings,
    participant_of,
)
from sensepipe_plugins.study.sitting import Sitting


class Driver:
    """`clock` is the run's."""

    _sitting: Sitting | None = None

    def __init__(self, study: Authored, clock: Callable[[], float]) -> None:
        self._study, self._clock = study, clock
        self._arrangement = Arrangement.read(study.arrangement)
        self._blocks = blocks_of(study)
        self._design = design_of(study, self._blocks, study.run.seed)
        self._alarm = NEVER

    @property
    def time(self) -> float:
        """The trial's."""
        return self._sitting.context.time if self._sitting else self._clock()

    def step(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        if self._sitting:
            self._sitting.close()

    def _end_step(self, sitting: Sitting, now: float, due: float) -> None:
        context, study = sitting.context, self._study
        trial_time, context.time = context.time, now  # what follows the hand is drawn as it is now
        try:
            if scene := context.stage.next_scene(now):
                study.scene.send(scene)
        finally:
            context.time = trial_time
        if sitting.ending:
            study.end_run(sitting.ending)
        elif due < NEVER and due != self._alarm:
            study.wake_at(due)
            self._alarm = due


class LiveDriver(Driver):
    def step(self) -> None:
        now = self._clock()
        sitting = self._sitting or self._open(now)
        sitting.context.now = now
        self._feed.read()
        has_moved, due = sitting.advance(now)
        if has_moved:
            self._study.journal.send(JournalEntry(time=now, newest=sitting.inbox.newest))
        self._end_step(sitting, now, due)

    def close(self) -> None:
        if sitting := self._sitting:
            done, folder = len(sitting.results.rows), sitting.results.folder
            for caution in cautions(sitting.results.rows, sitting.inbox.late_answers):
                self._study.say(caution)
            if sitting.schedule.is_finished:
                self._study.say(f"all {done} trials are in {folder / 'trials.csv'}")
            else:
                again = " The same command goes on from there." * bool(self._study.participant)
                total = sitting.schedule.upcoming().total
                self._study.say(f"stopped after {done} of {total} trials, in {folder}.{again}")
        super().close()

    def _open(self, now: float) -> Sitting:
        study, arrangement = self._study, self._arrangement
        stand_ins = {name: f"{name} is a simulation" for name in arrangement.simulated}
        stand_ins |= {name: f"{name}: {why}" for name, why in study.run.fallbacks.items()}
        if stand_ins and not is_pilot(study):
            text = "a simulation cannot stand in for a device in a real sitting."
            reasons = "; ".join(why.rstrip(".") for why in stand_ins.values())
            raise DeviceError(f"{text} {reasons}. To try the study so, set pilot = true.")
        root, participant = Path(arrangement.results).absolute(), participant_of(study)
        number = arrangement.sitting or study.sitting
        folder = folders.sitting_folder(root, participant, number, is_pilot(study))
        readers = readers_of(study)
        results = Results(folder, self._design, study.say, syncs=not study.scripted)
        try:
            opening = Opening(
                participant=participant,
                sitting=number,
                part=arrangement.part or folders.unused_part(folder),
                is_pilot=is_pilot(study),
                is_scripted=study.scripted,
                is_alone=arrangement.is_alone,
                stand_ins=["participant"] * study.scripted + sorted(stand_ins),
                input_delay=study.input_delay,
                sources={
                    port: ["" if arrangement.is_alone else each.source for each in own]
                    for port, own in readers.items()
                },
                design=self._design,
                rows=results.rows,
            )
            files = [*files_of(study), *[Path(arrangement.file or "")] * bool(arrangement.file)]
            with results.writing():
                part = folders.part_folder(folder, opening.part)
                keep_provenance(part, type(study), arrangement.pipeline, files)
            self._sitting = sitting = assemble(study, self._blocks, opening, results, now)
        except BaseException:
            results.close()
            raise
        wired = {(port, each.source): each for port, own in readers.items() for each in own}
        streams = [stream for stream in sitting.inbox.streams if stream.source]
        self._feed = LiveFeed(sitting.inbox, [(s, wired[s.port, s.source]) for s in streams])
        study.journal.send(JournalEntry(time=now, opening=msgspec.json.encode(opening).decode()))
        kind = "a pilot" if opening.is_pilot else "the sitting"
        kind += "" if study.participant else ", as no participant is set,"
        what = f"goes on after {len(results.rows)} trials" if results.rows else "begins"
        study.say(f"{kind} {what} in {folder}")
        return sitting


class ReplayDriver(Driver):
    """Its trials run again, on the messages that had arrived at each step of the journal."""

    def __init__(self, study: Authored, clock: Callable[[], float]) -> None:
        super().__init__(study, clock)
        self._recording = Recording(self._arrangement.replays or "")
        self._entries = self._recording.messages(self._arrangement.journal, JournalEntry)
        self._next = next(self._entries, None)
        for own in readers_of(study).values():
            for reader in own:
                reader.want(False)

    def step(self) -> None:
        now = self._clock()
        while (entry := self._next) and entry.time <= now:
            if entry.opening:
                self._open(entry.opening, entry.time)
            elif self._sitting:
                self._sitting.context.now = entry.time
                self._feed.read_as_at(entry)
                self._sitting.advance(entry.time)
            self._next = next(self._entries, None)
        due = self._next.time if self._next else NEVER
        if self._sitting:
            self._feed.read_until(now, self._next)
            self._sitting.context.deferred.do_until(now)
            self._end_step(self._sitting, now, due)
        elif due < NEVER:
            self._study.wake_at(due)

    def close(self) -> None:
        if self._sitting and self._next and not (self._next.opening or self._sitting.ending):
            done = len(self._sitting.results.rows)
            self._study.say(f"the replay was cut short, so its table ends at trial {done}.")
        super().close()

    def _open(self, text: str, time: float) -> None:
        opening = opening_in(self._recording, text)
        free = {"participant", *own_settings(self._study)}
        if changed := [k for k in differences(opening.design, self._design) if k not in free]:
            text = f"was run with other settings: {', '.join(changed)}. Give those with --set."
            raise BadFile(self._recording.path, text)
        root = Path(self._arrangement.results)
        self.close()
        try:
            folder = folders.new_replay_folder(root, opening.participant, opening.sitting)
        except OSError as error:
            raise BadFile(root, f"cannot be written: {error.strerror}.") from None
        results = Results(folder, self._design, self._study.say, syncs=False)
        results.add(*opening.rows)
        self._sitting = sitting = assemble(self._study, self._blocks, opening, results, time)
        self._feed = RecordedFeed(sitting.inbox, self._recording)
        self._study.say(f"the replay's table is {folder / 'trials.csv'}")


def opening_in(recording: Recording, text: str) -> Opening:
    try:
        return msgspec.json.decode(text, type=Opening)
    except msgspec.MsgspecError as error:
        raise BadFile(recording.path, f"is damaged: {error}.") from None
