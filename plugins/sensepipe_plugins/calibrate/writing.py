"""Writes settings into the user's own file, which keeps its comments and gains a backup."""

import os
import shutil
from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit

from sensepipe import BadFile, platform


def write_settings(file: Path, node: str, settings: Mapping[str, float | list[float]]) -> str:
    """Returns what to tell the user of where they went."""
    named, file = file, platform.long_path(file).resolve()
    draft = file.with_name(f".{file.name}.{os.getpid()}.part")
    try:
        old = platform.retry_while_in_use(file.read_bytes)
        text = old.decode("utf-8-sig")
        document: Any = tomlkit.parse(text.replace("\r\n", "\n"))
        if node not in document["nodes"]:
            raise BadFile(file, f"has no node {node}, which only --set has added.")
        table = document["nodes"][node]
        for key, value in settings.items():
            kept = table.get(key)
            if isinstance(kept, list) and isinstance(value, list) and len(kept) == len(value):
                for index, number in enumerate(value):  # there may be comments between them
                    table[key][index] = number
            else:
                table[key] = value
        text = tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")
        names = (file.with_name(f"{file.name}{f'.{n}' * (n > 1)}.bak") for n in count(1))
        backup = next(name for name in names if not name.exists())
        shutil.copystat(file, shutil.copyfile(file, backup))
        draft.write_bytes(BOM_UTF8 * old.startswith(BOM_UTF8) + text.encode())
        shutil.copymode(file, draft)
        saved = platform.save_over(file, draft.replace)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise BadFile(file, f"cannot be written: {error.strerror}.") from None
    if saved != file:
        with suppress(OSError):
            backup.unlink()
        return f"{named} is in use or read-only, so it is unchanged. Written to {saved}."
    return f"Written to {named}. It was copied to {backup.name}."
