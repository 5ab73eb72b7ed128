"""What can go wrong, in the terms that a node's author and a pipeline's user need."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from os import PathLike
from typing import NamedTuple


class SensepipeError(Exception):
    """The base of every error below."""


class DeviceError(SensepipeError):
    """A device cannot be used. Shown as one line, so say what is wrong and how to mend it."""


class NoDevice(DeviceError):
    """The device, or its SDK, is not there. From `start()`, this lets a fallback stand in."""


class Disconnected(DeviceError):
    """The device has gone. The node is stopped, then started again until it is back."""


class BadFile(SensepipeError):
    """A file that the user named cannot be read. Shown as one line; the exit status is 2."""

    def __init__(self, path: str | PathLike[str], reason: str) -> None:
        super().__init__(f"{path}: {reason}")


class BadMessage(SensepipeError):
    """A message does not match its port or its own annotations, or is too large."""


class Problem(NamedTuple):
    """One fault in a pipeline: its key, and what is wrong with a likely fix."""

    place: str
    """The setting's name, or its whole dotted key. Empty for a fault of the whole."""
    text: str
    """What is wrong, and what to do."""


class BadPipeline(SensepipeError):
    """Everything that is wrong with a pipeline."""

    def __init__(self, name: str, problems: Sequence[Problem]) -> None:
        self.problems = list(dict.fromkeys(problems))
        """Each `Problem`, once."""
        count = len(self.problems)
        lines = [f"  {place}: {text}" if place else f"  {text}" for place, text in self.problems]
        text = "\n".join([f"{name}: {count} problem{'s' * (count != 1)}", *lines])
        super().__init__(text.replace("\x1b", "\\e"))  # a stranger's name is no terminal command


def closest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that `word` is probably a slip for."""
    return next(iter(get_close_matches(word.lower(), list(choices), n=1)), None)


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the likeliest of `choices`, or else all of them."""
    choices = sorted(choices)
    if match := closest(word, choices):
        return f"Did you mean {match}?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none."
