"""Annotations for settings that need more care than their plain type gives."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from sensepipe.errors import closest
from sensepipe.records import Message


@dataclass(frozen=True)
class Check:
    """In `Annotated[T, Check(test)]`, `test(value)` raises ValueError with what to tell the user.

    `label` stands for the type in the node reference.
    """

    test: Callable[[Any], object]
    """Is given the value, and raises ValueError if that will not do."""
    label: str | None = None
    """Stands for the type in the node reference."""


def between(low: float, high: float, unit: str = "") -> Check:
    """Refuse numbers outside a range, naming the unit that the setting is in."""

    def test(value: float) -> None:
        if not low <= value <= high:
            raise ValueError(
                f"must be from {low:g} to {high:g} {unit}".strip() + f", not {value:g}."
            )

    return Check(test)


def rgb(color: str | tuple[float, float, float]) -> tuple[float, float, float]:
    """A colour's sRGB components, each from 0 to 1."""
    if not isinstance(color, str):
        red, green, blue = color
        if not (0 <= red <= 1 and 0 <= green <= 1 and 0 <= blue <= 1):
            raise ValueError('red, green and blue each run from 0 to 1. Or write "#rrggbb".')
        return color
    return _css_color(color)[:3]


@lru_cache(4096)
def _css_color(color: str) -> tuple[float, float, float, float]:
    from PIL import ImageColor

    try:
        red, green, blue, *alpha = ImageColor.getrgb(color)
    except ValueError:
        name = closest(color, ImageColor.colormap) or "red"
        raise ValueError(f'"{color}" is not a colour. Try "{name}" or "#rrggbb".') from None
    return red / 255, green / 255, blue / 255, alpha[0] / 255 if alpha else 1


def _check_color(color: str | tuple[float, float, float]) -> None:
    """Pillow also reads colours that are translucent or too bright, which cannot be shown so."""
    if max(rgb(color)) > 1:
        raise ValueError(f'in "{color}", red, green and blue each run from 0 to 255.')
    if isinstance(color, str) and _css_color(color)[3] < 1:
        raise ValueError(f'"{color}" is translucent, which a colour cannot be. Write "#rrggbb".')


Color = Annotated[str | tuple[float, float, float], Check(_check_color, "a colour")]
"""A CSS colour name, "#rrggbb", or sRGB components from 0 to 1."""

Length = Annotated[float, between(1e-6, 1e4, "metres")]
"""The type of a setting in metres, which must be more than zero."""

Port = Annotated[int, between(0, 65535)]
"""To listen on 0 is to take any that is free."""

MessageType = type[Message]
"""A shipped type's name, such as "Pose", or "module:Class"."""

OUTPUT = "output"

OutputPath = Annotated[Path, OUTPUT]
"""A file to write, relative to the current folder. If the name is taken, it gains a number."""

RELOADED = "reloaded"

ReloadedPath = Annotated[Path, RELOADED]
"""A file that the node reads again by itself, so under `--watch` a save does not restart it."""
