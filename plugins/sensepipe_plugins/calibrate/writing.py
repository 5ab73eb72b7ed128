"""Writes settings into the user's own file, which keeps its comments and gains a backup."""

import os
import shutil
from codecs import BOM_UTF8
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit

from sensepipe import BadFile


def write_settings(file: Path, node: str, settings: dict[str, list[float]]) -> Path:
    """Returns the backup."""
    file = file.resolve()
    draft = file.with_name(f".{file.name}.{os.getpid()}.part")
    try:
        old = file.read_bytes()
        text = old.decode("utf-8-sig")
        document: Any = tomlkit.parse(text.replace("\r\n", "\n"))
        if node not in document["nodes"]:
            raise BadFile(file, f"has no node {node}, which only --set has added.")
        table = document["nodes"][node]
        for key, value in settings.items():
            if isinstance(table.get(key), list) and len(table[key]) == len(value):
                for index, number in enumerate(value):  # there may be comments between them
                    table[key][index] = number
            else:
                table[key] = value
        text = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")
        names = (file.with_name(f"{file.name}{f'.{n}' * (n > 1)}.bak") for n in count(1))
        backup = Path(shutil.copy2(file, next(name for name in names if not name.exists())))
        draft.write_bytes(BOM_UTF8 * old.startswith(BOM_UTF8) + text.encode())
        shutil.copymode(file, draft)
        draft.replace(file)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise BadFile(file, f"cannot be written: {error.strerror}.") from None
    return backup
