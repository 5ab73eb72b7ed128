"""What a study's node must know of the pipeline and the run that it is in."""

from pathlib import Path
from typing import Any

import msgspec

from sensepipe_plugins.study.folders import UNNAMED, Participant
from sensepipe_plugins.study.log import Design
from sensepipe_plugins.study.rows import Row


class Arrangement(msgspec.Struct, kw_only=True):
    """The rewrites find this out, and hand it over in a setting."""

    home: str = "."
    """The pipeline's folder."""
    results: str = "results"
    sitting: int | None = None
    """For a pilot with no participant."""
    part: int | None = None
    is_alone: bool = False
    """Whether the other nodes have been taken out, for a quick pilot."""
    unheard: list[str] = []
    """Which of "sounds" and "forces" no node takes from it."""
    has_other_keys: bool = False
    """Whether any keys come from a node that is no renderer, and so may have any name."""
    simulated: list[str] = []
    """The nodes that are simulations by their own type."""
    pipeline: str = ""
    """As it is run, in TOML."""
    file: str | None = None
    """The pipeline's."""
    replays: str | None = None
    """The recording, in a replay."""
    journal: str = ""
    """The channel of the journal, there."""

    @staticmethod
    def read(text: str) -> "Arrangement":
        return msgspec.json.decode(text or "{}", type=Arrangement)

    def write(self) -> str:
        return msgspec.json.encode(self).decode()

    @property
    def folder(self) -> Path:
        return Path(self.home).absolute()


class Opening(msgspec.Struct, kw_only=True):
    """All that a run of a sitting starts from. A replay reads it from the recording."""

    participant: Participant = UNNAMED
    sitting: int
    part: int
    is_pilot: bool
    is_scripted: bool
    is_alone: bool
    stand_ins: list[str]
    input_delay: float
    sources: dict[str, list[str]]
    """By each input's name, the outputs that it reads."""
    design: Design
    rows: list[Row] = []

    def columns(self) -> dict[str, Any]:
        """Those that are the same in each row of this part."""
        own = {"participant": self.participant, "sitting": self.sitting, "part": self.part}
        return own | {"pilot": self.is_pilot, "stand_ins": " ".join(self.stand_ins) or None}
