"""A study's settings and ports."""

import unicodedata
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import msgspec

from sensepipe import (
    Controller,
    Filter,
    Key,
    Many,
    Marker,
    Out,
    Played,
    Pose,
    Problem,
    Queue,
    Scene,
    Shown,
    Stylus,
    between,
    optional,
)
from sensepipe.tools import setting_names
from sensepipe_plugins.haptics import Forces
from sensepipe_plugins.study.arrangement import Arrangement
from sensepipe_plugins.study.design import BadDesign, BlockPlan, DesignSettings, plan_blocks
from sensepipe_plugins.study.folders import UNNAMED, Participant
from sensepipe_plugins.study.log import Design
from sensepipe_plugins.study.messages import JournalEntry, TrialSpan
from sensepipe_plugins.study.shuffling import number_in


class StudySettings(Filter, DesignSettings):
    """An input that is left unwired is wired to the nodes that take the study's scene or forces."""

    keys: Many[Key] = optional()
    """By default, from each renderer that shows the study."""
    shown: Queue[Shown] = optional()
    """From the renderer that the participant sees, which times the stimuli."""
    played: Queue[Played] = optional()
    """From what plays the study's sounds."""
    stylus: Queue[Stylus] = optional()
    """For its buttons and its limited forces, and for a trial to read."""
    controllers: Many[Controller] = optional()
    """For their buttons. By default, the headset's."""
    tracked: Many[Pose] = optional()
    """For `lost_tracking`. By default, the head that the renderer's views follow."""
    scene: Out[Scene]
    """What is to be seen, heard and touched."""
    forces: Out[Forces]
    """What a trial pushes."""
    markers: Out[Marker]
    """For other instruments."""
    trials: Out[TrialSpan]
    """One for each row."""
    journal: Out[JournalEntry]
    """For a replay."""

    participant: Participant | None = None
    """Names the folder, and seeds the order. With none, the run is a pilot."""
    sitting: Annotated[int, between(1, 10_000)] = 1
    """Which of this participant's visits it is. It seeds the order too."""
    results: str = "results"
    """The folder of all participants' folders."""
    pilot: bool = False
    """Whether simulated devices may stand in. Its rows say so, and are kept under `pilots`."""
    scripted: bool = False
    """Whether `simulate` answers in place of a person, which makes it a pilot."""
    instructions: str = ""
    """Shown at the start, and after a resume. A line of `---` begins another page."""
    break_text: str = "Take a break.\n{done} of {total} trials are done."
    """Shown at each break, and between blocks that have no instructions."""
    farewell: str = "That is all. Thank you."
    """Shown for two seconds at the end."""
    input_delay: Annotated[float, between(0, 10, "seconds")] = 0.25
    """How long an answer may take to arrive. A wait that times out lasts this much longer."""
    record: tuple[str, ...] = ()
    """More outputs for the recording, such as a camera's frames: a node, node.port, or *."""
    arrangement: str = ""
    """`pipe run` fills this in."""

    def check_settings(self) -> Iterator[Problem]:
        try:
            blocks_of(self)
        except BadDesign as fault:
            yield fault.problem
        is_numbered = self.participant is None or number_in(self.participant) is not None
        if self.block_order == "balanced" and not is_numbered:
            yield Problem(
                "participant", 'a balanced order needs a number in the name, as in "P07".'
            )


def is_pilot(study: StudySettings) -> bool:
    return study.pilot or study.scripted or study.participant is None


def participant_of(study: StudySettings) -> str:
    """The same however its accents were typed."""
    return unicodedata.normalize("NFC", study.participant or UNNAMED)


def blocks_of(study: StudySettings) -> list[BlockPlan]:
    """Raises BadDesign."""
    return plan_blocks(study, Arrangement.read(study.arrangement).folder)


def design_of(study: StudySettings, blocks: list[BlockPlan], seed: int) -> Design:
    """What must not change within a sitting. Wording may, and so may code, to mend a crash."""
    planned = [asdict(block) for block in blocks]
    design: Design = {name: [block[name] for block in planned] for name in planned[0]}
    design["blocks"] = design.pop("name")
    del design["instructions"]
    ours = ("block_order", "spoilt_by", "retries")
    design |= {name: getattr(study, name) for name in ours}
    design |= {"practice": [study.practice, design["practice"]], "seed": seed}
    design["participant"] = [participant_of(study), study.sitting]
    design |= {name: getattr(study, name) for name in own_settings(study)}
    plain: Design = msgspec.json.decode(msgspec.json.encode(design, enc_hook=_plain))
    return plain


def own_settings(study: StudySettings) -> list[str]:
    return sorted(setting_names(type(study)) - setting_names(StudySettings))


def files_of(study: StudySettings) -> list[Path]:
    """The tables that its design is read from."""
    given = [study.conditions, study.catch_trials]
    given += [each for block in study.blocks for each in (block.conditions, block.catch_trials)]
    return [each for each in given if isinstance(each, Path)]


def _plain(value: Any) -> Any:
    """A path counts by its name, so that a study's folder may be moved."""
    if isinstance(value, Path | type):
        return value.name if isinstance(value, Path) else value.__name__
    return value.tolist() if hasattr(value, "tolist") else str(value)
