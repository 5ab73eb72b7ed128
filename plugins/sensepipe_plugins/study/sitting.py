"""The course of a sitting: instructions, trials, breaks and the end, and what Escape does."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from sensepipe import DeviceError, Key
from sensepipe_plugins.study import prompts
from sensepipe_plugins.study.actions import Action, FirstFrame, Settle, Show
from sensepipe_plugins.study.asked import Asked
from sensepipe_plugins.study.context import NEVER
from sensepipe_plugins.study.inbox import Inbox
from sensepipe_plugins.study.pilot import ScriptedParticipant
from sensepipe_plugins.study.presses import ESCAPE
from sensepipe_plugins.study.prompts import Script
from sensepipe_plugins.study.quality import flaws_of
from sensepipe_plugins.study.results import Results
from sensepipe_plugins.study.rows import Row, cells_of, own_columns_among
from sensepipe_plugins.study.runner import Runner
from sensepipe_plugins.study.schedule import Schedule, Trial
from sensepipe_plugins.study.settings import StudySettings
from sensepipe_plugins.study.shuffling import generator

LONGEST_SCRIPTED_TRIAL = 3600.0
FAREWELL_SECONDS = 2.0


class Author(Protocol):
    """What a sitting needs of the study that its author wrote."""

    buttons: str

    @property
    def settings(self) -> StudySettings: ...

    def trial(self, method: str, trial: Trial, rng: np.random.Generator) -> Script[Any]: ...
    def simulate(self, asked: Asked) -> Any: ...
    def on_row(self, row: Row) -> None: ...


class Sitting:
    """It is stepped with the time. All that it does follows from that, and from its inbox."""

    def __init__(
        self, author: Author, schedule: Schedule, results: Results, inbox: Inbox, columns: Row
    ) -> None:
        """`columns` are the same in every row."""
        self.schedule, self.results, self.inbox = schedule, results, inbox
        self.context = inbox.context
        self.participant: ScriptedParticipant | None = None
        self.agendas = [self.context.deferred]
        self.has_display = True
        self.ending: str | None = None
        """Why it is over, once it is."""
        self._author, self._settings, self._columns = author, author.settings, columns
        self._introduced: set[str] = set()
        self._interruptions = 0
        self._may_interrupt = False
        self._opened_at, self._trial_began = self.context.now, NEVER
        self._runner = self._run(self._course())

    def advance(self, now: float) -> tuple[bool, float]:
        """Whether it has moved on, and when to call again if no message comes first."""
        self.context.now, before = now, (self._runner, self._runner.resumptions)
        while True:
            for agenda in self.agendas:
                agenda.do_until(now)
            self._heed_escape()
            due = self._runner.advance()
            planned = min((agenda.next_time for agenda in self.agendas), default=NEVER)
            if due is None or planned > now:
                break
        due = NEVER if due is None else min(due, planned)
        if self.participant and self.ending is None:
            self._refuse_endless_trial(now, due)
        return before != (self._runner, self._runner.resumptions), due

    def close(self) -> None:
        try:
            self.context.clear()
            self._runner.close()
        finally:
            self.results.close()

    def _run(self, script: Script[Any]) -> Runner:
        return Runner(script, self.context, self._on_begin)

    def _on_begin(self, action: Action) -> None:
        if self.participant:
            self.participant.on_begin(action)

    def _refuse_endless_trial(self, now: float, due: float) -> None:
        is_stuck = due == NEVER and not any(stream.source for stream in self.inbox.streams)
        if is_stuck or now > self._trial_began + LONGEST_SCRIPTED_TRIAL:
            text = f"trial {self.schedule.upcoming().number} would never end."
            raise DeviceError(f"{text} Have simulate answer it, or give its wait a `within`.")

    def _heed_escape(self) -> None:
        if self._may_interrupt and (key := self._take_escape()):
            self._interruptions += self._trial_began < NEVER
            self._may_interrupt, self._trial_began = False, NEVER
            self._runner.close()
            self.context.clear()
            self.context.time = key.time
            self.context.reach(key.time)
            self._runner = self._run(self._confirm_ending())

    def _take_escape(self) -> Key | None:
        if key := self.context.presses.find([ESCAPE], self._opened_at, NEVER):
            self.context.presses.take(key)
        return key

    def _confirm_ending(self) -> Script[None]:
        is_sure = not self.has_display or (yield from prompts.confirm_ending())
        while self._take_escape():
            pass
        self.context.clear()
        if is_sure:
            self.ending = f"it was ended with Escape, after {len(self.results.rows)} trials"
        else:
            yield from self._course()

    def _course(self) -> Script[None]:
        self._may_interrupt = True
        if self.has_display:
            yield FirstFrame()
        while not self.schedule.is_finished:
            self._may_interrupt = True
            yield from self._introduce(trial := self.schedule.upcoming())
            self.results.require_room()
            row = yield from self._trial(trial)
            self.results.add(row)
            self.schedule.record(row)
            self._author.on_row(row)
        self._may_interrupt = False
        whose = {name: self._columns[name] for name in ("participant", "sitting", "pilot")}
        self.results.finish([whose | cells_of(row) for row in self.schedule.thresholds()])
        if self._settings.farewell and self.has_display:
            yield Show(self._settings.farewell, FAREWELL_SECONDS)
            yield Settle()
        self.ending = f"its {len(self.results.rows)} trials are done"

    def _introduce(self, trial: Trial) -> Script[None]:
        """After a resume, the instructions are given again."""
        block = self.schedule.block
        pages = {"study": self._settings.instructions, f"block {block.name}": block.instructions}
        if self._introduced:
            pages[f"break {trial.number}"] = self._break_before(trial)
        for name, text in pages.items():
            if text and name not in self._introduced:
                for page in text.split("\n---\n"):
                    yield from prompts.instruct(page.strip(), self._author.buttons)
                self.context.clear()
            self._introduced.add(name)

    def _break_before(self, trial: Trial) -> str:
        """Its text, if there is one."""
        every, done = self._settings.break_every, trial.number_in_block - 1
        if done == 0 and (trial.number == 1 or self.schedule.block.instructions):
            return ""
        if done == 0 and self.results.rows[-1]["practice"] and not trial.practice:
            return "The practice is over."
        if done > 0 and (not every or done % every):
            return ""
        text = self._settings.break_text.replace("{done}", str(trial.number - 1))
        return text.replace("{total}", str(trial.total))

    def _trial(self, trial: Trial) -> Script[Row]:
        context, seed = self.context, self.schedule.seed
        began = self._trial_began = context.listening_since = context.time
        context.is_planned = False
        context.presses.forget_before(began)
        for stream in self.inbox.streams:
            stream.begin_trial(began)
        if self.participant:
            own = generator(*seed, "participant", trial.number)
            self.participant.begin_trial(self._author.simulate, own)
        rng = generator(*seed, "trial", trial.number)
        result = yield self._author.trial(self.schedule.block.trial, trial, rng)
        self._may_interrupt = False
        yield Settle()
        ended = context.time
        flaws = flaws_of(context.stage, self.inbox.streams, began, ended)
        is_unseen = any(showing.is_unseen for showing in context.stage.showings)
        context.clear()
        row = _row_of(trial, result)
        causes = [row.pop("spoilt", None), "not shown" * is_unseen]
        causes += ["no answer"] * (trial.staircase is not None and row["correct"] is None)
        causes += [flaw for flaw in self._settings.spoilt_by if flaws[flaw]]
        row["spoilt"] = ", ".join("yes" if c is True else str(c) for c in causes if c) or None
        row["interruptions"], self._interruptions = self._interruptions, 0
        self._trial_began = NEVER
        return row | flaws | self._columns | {"began": began, "ended": ended}


def _row_of(trial: Trial, result: Any) -> Row:
    """Raises TypeError, for a result that the table cannot take."""
    if not isinstance(result, Mapping | None):
        raise TypeError(f"a trial returns a dict for its row, or nothing, and not {result!r}.")
    condition, own = cells_of(trial.condition), cells_of(result or {})
    clashes = [name for name in own if name in condition and own[name] != condition[name]]
    if clashes := clashes + [name for name in own_columns_among(own) if name != "spoilt"]:
        raise TypeError(f'the trial returned "{clashes[0]}", which is a column already. Rename it.')
    if trial.staircase is not None and own.get("correct", "") not in (True, False, None):
        text = 'a trial of a staircase must return "correct": True, False, or None for no answer.'
        raise TypeError(text)
    place = {"trial": trial.number, "block": trial.block, "staircase": trial.staircase}
    kind = {"catch": trial.catch, "practice": trial.practice, "attempt": trial.attempt}
    return condition | own | place | kind
