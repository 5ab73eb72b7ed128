"""Builds a sitting around the study that a user wrote."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from sensepipe import BadFile, Many
from sensepipe.tools import input_types
from sensepipe_plugins.study.arrangement import Arrangement, Opening
from sensepipe_plugins.study.asked import Asked
from sensepipe_plugins.study.conditions import Parameters
from sensepipe_plugins.study.context import Context
from sensepipe_plugins.study.design import BlockPlan
from sensepipe_plugins.study.files import Files
from sensepipe_plugins.study.inbox import Inbox
from sensepipe_plugins.study.log import NAME
from sensepipe_plugins.study.messages import TrialSpan
from sensepipe_plugins.study.pilot import IdealDevices, ScriptedParticipant
from sensepipe_plugins.study.prompts import Script
from sensepipe_plugins.study.results import Results
from sensepipe_plugins.study.rows import Row
from sensepipe_plugins.study.schedule import Schedule, Trial
from sensepipe_plugins.study.settings import StudySettings
from sensepipe_plugins.study.shuffling import generator, number_in
from sensepipe_plugins.study.sitting import Sitting
from sensepipe_plugins.study.stage import Stage
from sensepipe_plugins.study.verbs import Verbs


class Authored(StudySettings, Verbs):
    """What the parts of a study know of it."""

    _study_trial: Trial

    def simulate(self, asked: Asked) -> Any:
        """What a scripted participant does."""
        raise NotImplementedError


def readers_of(study: Authored) -> dict[str, list[Any]]:
    """Each input's, before streams take their places."""
    ports = {name: getattr(study, name) for name in input_types(study)}
    every = {name: port if isinstance(port, Many) else [port] for name, port in ports.items()}
    return {name: [each for each in own if hasattr(each, "source")] for name, own in every.items()}


def assemble(
    study: Authored, blocks: list[BlockPlan], opening: Opening, results: Results, now: float
) -> Sitting:
    """It goes on after the rows that `results` has. The study's inputs become its streams."""
    arrangement = Arrangement.read(study.arrangement)
    seed = (study.run.seed, opening.participant, opening.sitting)
    number = number_in(opening.participant)
    schedule = Schedule(blocks, study, seed, opening.sitting if number is None else number)
    for row in results.rows:
        if not schedule.fits(row):
            text = f"is damaged: trial {row['trial']} is not the one that this sitting has there."
            raise BadFile(results.folder / NAME, text)
        schedule.record(row)
    files = Files(arrangement.folder)
    context = Context(
        Stage(f"{now:.3f}/" * (now > 0), files),
        study.markers.send,
        study.forces.send,
        opening.input_delay,
        frozenset(arrangement.unheard),
        now=now,
        time=now,
    )
    inbox = Inbox(context, study.say)
    for port, kinds in input_types(study).items():
        streams = [inbox.open(port, source, kinds) for source in opening.sources.get(port, ())]
        if isinstance(getattr(study, port), Many):
            setattr(study, port, Many(streams))
        else:
            setattr(study, port, streams[0] if streams else inbox.open(port, "", kinds))
    wired = {stream.port for stream in inbox.streams if stream.source}
    author = _Author(study, arrangement, wired)
    sitting = Sitting(author, schedule, results, inbox, opening.columns())
    sitting.has_display = "shown" in wired or opening.is_scripted
    participant = None
    if opening.is_scripted:
        context.observer = devices = IdealDevices(
            inbox, files, "shown" not in wired, "played" not in wired
        )
        sitting.participant = participant = ScriptedParticipant(inbox, generator(*seed))
        sitting.agendas += [devices.agenda, participant.agenda]

    def choose(question: str, choices: Sequence[Any]) -> int | None:
        return participant.choose(question, choices, context.time) if participant else None

    study._study_made, study._study_buttons, study._study_choose = [], author.buttons, choose
    study._study_has_other_keys = arrangement.has_other_keys
    return sitting


class _Author:
    """A study, as its sitting sees it."""

    def __init__(self, study: Authored, arrangement: Arrangement, wired: set[str]) -> None:
        self.settings = study
        held = [("controllers", "controller"), ("stylus", "stylus")]
        self.buttons = next((word for port, word in held if port in wired), "")
        self._folder = arrangement.folder
        self._parameters: dict[str, Parameters] = {}
        self._values: dict[str, Any] = {}

    def trial(self, method: str, trial: Trial, rng: np.random.Generator) -> Script[Any]:
        study = self.settings
        if method not in self._parameters:
            self._parameters[method] = Parameters(getattr(study, method), self._folder)
        parameters = self._parameters[method]
        arguments = parameters.arguments(trial.condition)
        self._values = parameters.defaults | trial.condition | arguments
        study._study_made, study._study_trial, study.rng = [], trial, rng
        study.set_details({"sitting": {"trial": trial.number, "of": trial.total}})
        result = yield getattr(study, method)(**arguments)
        if forgotten := [place for action, place in study._study_made if not action.is_begun]:
            raise TypeError(f"{forgotten[0]} did nothing, as it has no `yield` before it.")
        return result

    def simulate(self, asked: Asked) -> Any:
        """A parameter that this trial's method does not have is given None."""
        _, *parameters = inspect.signature(self.settings.simulate).parameters.values()
        values = dict(self._values) if any(p.kind is p.VAR_KEYWORD for p in parameters) else {}
        for each in parameters:
            if each.kind is not each.VAR_KEYWORD:
                default = None if each.default is each.empty else each.default
                values[each.name] = self._values.get(each.name, default)
        return self.settings.simulate(asked, **values)

    def on_row(self, row: Row) -> None:
        span = TrialSpan(time=row["ended"], number=row["trial"], began=row["began"])
        self.settings.trials.send(span)
