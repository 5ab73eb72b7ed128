"""Where results go: a folder for each participant and sitting, with pilots and replays apart."""

import itertools
import re
import unicodedata
from pathlib import Path
from typing import Annotated

from sensepipe import BadFile, Check
from sensepipe.platform import folded_name, portable_name

PILOTS, REPLAYS = "pilots", "replays"
UNNAMED = "unnamed"
"""The participant of a pilot that was given none."""
MAX_NAME = 64


def _check_name(name: str) -> None:
    """A name is refused rather than mended, as two that were mended alike would share a folder."""
    if not name or len(name.encode()) > MAX_NAME * 3 or len(name) > MAX_NAME:
        raise ValueError(f"a participant's name has from 1 to {MAX_NAME} characters.")
    is_odd = name != name.strip() or name.startswith(".") or not name.isprintable()
    if is_odd or portable_name(name) != name:
        text = 'with none of < > : " / \\ | ? *, no dot or space at either end'
        raise ValueError(
            f"{name!r} cannot name a folder on every system. Choose a name {text}, "
            "and not one of Windows' devices, such as CON."
        )
    if folded_name(name) in (PILOTS, REPLAYS):
        raise ValueError(f'"{name}" is kept for another folder. Choose another name.')


Participant = Annotated[str, Check(_check_name)]
"""A name that a folder can have on any system."""


def sitting_folder(results: Path, participant: str, sitting: int, pilot: bool) -> Path:
    """Raises BadFile if another participant's name differs only in case."""
    parent = results / PILOTS if pilot else results
    for other in parent.iterdir() if parent.is_dir() else ():
        is_same = unicodedata.normalize("NFC", other.name) == participant
        if folded_name(other.name) == folded_name(participant) and not is_same:
            text = f'is there, and on Windows "{participant}" would be the same folder'
            raise BadFile(other, f'{text}. Write "{other.name}", or choose another name.')
    return parent / participant / f"sitting-{sitting}"


def unused_sitting(results: Path) -> int:
    """A number for a pilot with no participant, which is never resumed."""
    return _next_number(results / PILOTS / UNNAMED, "sitting")


def unused_part(folder: Path) -> int:
    """Each run of a sitting is a part, with a folder of its own."""
    return _next_number(folder, "part")


def part_folder(folder: Path, part: int) -> Path:
    return folder / f"part-{part}"


def new_replay_folder(results: Path, participant: str, sitting: int) -> Path:
    """Makes it."""
    parent = results / REPLAYS / portable_name(participant)  # a recording may be a stranger's
    parent.mkdir(parents=True, exist_ok=True)
    for number in itertools.count(1):
        try:
            (folder := parent / f"sitting-{sitting}-replay-{number}").mkdir()
        except FileExistsError:
            continue
        break
    return folder


def _next_number(folder: Path, word: str) -> int:
    found = (re.fullmatch(rf"{word}-([0-9]+)", path.name) for path in folder.glob(f"{word}-*"))
    return 1 + max((int(match[1]) for match in found if match), default=0)
