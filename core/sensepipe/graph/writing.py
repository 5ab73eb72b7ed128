"""Writes settings into the user's own file, which keeps its comments and gains a backup."""

import os
import random
import shutil
import time
import tomllib
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from sensepipe import platform
from sensepipe.errors import BadFile

_LONGEST_LINE = 80
_LONGEST_WAIT = 5.0


def write_settings(
    file: Path,
    node: str,
    settings: Mapping[str, Any],
    *,
    others: Mapping[str, Mapping[str, Any]] | None = None,
    backup: bool = True,
    beside: bool = True,
) -> str:
    """Change a node's settings in a pipeline's file, all or none. Raises BadFile.

    Returns what to tell the user of where they went.

    Args:
        file: The pipeline.
        node: A node that is written in it.
        settings: Numbers, text and lists, by keys that may be dotted. None removes one.
        others: The settings of other nodes that must change with it, by their names.
        backup: Whether to keep a copy of the file as it was.
        beside: Whether to write a numbered file, and not fail, if this one is in use.
    """
    named, file = file, platform.long_path(file).resolve()
    draft = file.with_name(f".{file.name}.{os.getpid()}.part")
    names = (file.with_name(f"{file.name}{f'.{n}' * (n > 1)}.bak") for n in count(1))
    try:
        with _locked(file), ExitStack() as unless_saved:
            old = platform.retry_while_in_use(file.read_bytes)
            text = _edited(file, old, node, settings)
            for other, more in (others or {}).items():
                text = _edited(file, text.encode(), other, more)
            if backup:
                copy = next(name for name in names if not name.exists())
                unless_saved.callback(_remove, copy)
                shutil.copystat(file, shutil.copyfile(file, copy))
            unless_saved.callback(_remove, draft)
            with draft.open("wb") as stream:
                stream.write(BOM_UTF8 * old.startswith(BOM_UTF8) + text.encode())
                stream.flush()
                os.fsync(stream.fileno())  # or a power cut could leave the name on an empty file
            shutil.copymode(file, draft)
            if not beside:
                platform.retry_while_in_use(lambda: draft.replace(file))
            elif (saved := platform.save_over(file, draft.replace)) != file:
                return f"{named} is in use or read-only, so it is unchanged. Written to {saved}."
            unless_saved.pop_all()
    except OSError as error:
        raise BadFile(file, f"cannot be written: {error.strerror}.") from None
    return f"Written to {named}." + (f" It was copied to {copy.name}." if backup else "")


@contextmanager
def _locked(file: Path) -> Iterator[None]:
    """Two windows may save at once, and each must start from what the other wrote."""
    deadline = time.monotonic() + _LONGEST_WAIT
    while time.monotonic() < deadline:
        with platform.name_lock(file) as is_ours:
            if is_ours:
                yield
                return
        time.sleep(random.uniform(0.005, 0.05))  # both may have given way
    raise BadFile(file, "is being written by another run.")


def _remove(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


def _edited(file: Path, old: bytes, node: str, settings: Mapping[str, Any]) -> str:
    try:
        text = old.decode("utf-8-sig").replace("\r\n", "\n")
        nodes = _parsed(text).get("nodes")
    except ValueError:
        raise BadFile(file, "is no longer valid TOML, so it is left as it is.") from None
    if not (isinstance(nodes, dict) and node in nodes):
        raise BadFile(file, f"has no node {node}, which only --set has added.")
    for key, value in settings.items():
        if (changed := _with_value(text, ["nodes", node, *key.split(".")], value)) is None:
            raise BadFile(file, f"is laid out so that {node}.{key} cannot be written into it.")
        text = changed
    return text.replace("\n", "\r\n" if b"\r\n" in old else "\n")


def _with_value(text: str, keys: Sequence[str], value: Any) -> str | None:
    """tomlkit garbles some layouts, so each way of writing is read back before it is trusted."""
    import tomlkit

    expected = table = _parsed(text)
    for key in keys[:-1]:
        if not isinstance(table := table.setdefault(key, {}), dict):
            return None
    if table.get(keys[-1]) == value:
        return text
    table[keys[-1]] = value
    for dotted in (True, False):
        with suppress(tomlkit.exceptions.TOMLKitError, ValueError, LookupError):
            document = tomlkit.parse(text)
            _put(document, keys, value, dotted)
            changed = _added_above_comments(text, tomlkit.dumps(document))
            if _pruned(_parsed(changed)) == _pruned(expected):
                return changed
    return None


def _put(table: Any, keys: Sequence[str], value: Any, dotted: bool) -> None:
    import tomlkit

    first, *rest = keys
    if rest and first not in table and not dotted:
        table[first] = tomlkit.inline_table()
    if rest and first in table:
        _put(table[first], rest, value, dotted)
    elif value is None:
        del table[first]
    elif _are_lists_of_one_length(table.get(first), value):
        _fill(table[first], value)
    else:
        item = tomlkit.item(value)
        if isinstance(item, tomlkit.items.Array) and len(item.as_string()) > _LONGEST_LINE:
            item.multiline(True)
        table[tomlkit.key(keys) if rest else first] = item


def _are_lists_of_one_length(kept: Any, value: Any) -> bool:
    return isinstance(kept, list) and isinstance(value, list) and len(kept) == len(value)


def _fill(kept: Any, values: list[Any]) -> None:
    """One at a time, as there may be comments between them."""
    for index, value in enumerate(values):
        if _are_lists_of_one_length(kept[index], value):
            _fill(kept[index], value)
        elif kept[index] != value:
            kept[index] = value


def _added_above_comments(old: str, new: str) -> str:
    """Lines that were added go above any comments before them, which head the next table."""
    before, after = old.split("\n"), new.split("\n")
    added = len(after) - len(before)
    start = next((n for n, line in enumerate(before) if after[n : n + 1] != [line]), 0)
    if added <= 0 or after[start + added :] != before[start:]:
        return new
    place = start
    while place and before[place - 1].lstrip()[:1] in ("", "#"):
        place -= 1
    return "\n".join([*before[:place], *after[start : start + added], *before[place:]])


def _parsed(text: str) -> dict[str, Any]:
    return tomllib.loads(text, parse_float=lambda word: word if "nan" in word else float(word))


def _pruned(value: Any) -> Any:
    """Without what is None, or an empty table."""
    if not isinstance(value, dict):
        return value
    return {key: kept for key, own in value.items() if (kept := _pruned(own)) not in (None, {})}
