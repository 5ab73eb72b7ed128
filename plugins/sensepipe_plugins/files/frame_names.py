"""What the names of a clip's pictures tell: their order, their times, and which belong together."""

import math
import re
from bisect import bisect_left
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import NamedTuple

FARTHEST_COLOR = 0.05
"""In seconds, from its depth frame."""
_COUNTS_A_SECOND = (1, 1e3, 1e6, 1e9)


class TimedFile(NamedTuple):
    """A picture, with the time that its name gives."""

    time: float
    path: Path


def pictures_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """In name order, with 2.png before 10.png, and without the dot files that macOS leaves."""
    paths = [p for p in folder.glob("[!.]*") if p.suffix.lower() in suffixes]
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda number: number[0].zfill(20), p.name))


def counts_a_second(paths: list[Path], rate: float | None) -> float | None:
    """The unit of the times that these names hold, or None if they only number the frames.

    It is the unit that best suits the rate. With no rate, only fractions of seconds are known.
    """
    numbers = [_last_number(path) for path in paths]
    if not all(numbers) or len(set(map(float, numbers))) < len(paths):
        return None
    # Where more than the time differs, as in 0000002-000000033369.png, it must agree in order.
    starts = {path.stem.rpartition(n)[0] for path, n in zip(paths, numbers, strict=True)}
    if len(starts) > 1 and numbers != sorted(numbers, key=float):
        return None
    return _unit_of(numbers, rate)


def stamped(paths: list[Path], counts: float) -> list[TimedFile]:
    """Those that have a time in their names, in its order."""
    return sorted(TimedFile(float(n) / counts, path) for path in paths if (n := _last_number(path)))


def usual_step(times: list[float]) -> float | None:
    """The median interval, or None if time never advances."""
    steps = [later - earlier for earlier, later in pairwise(times) if later > earlier]
    return median(steps) if steps else None


def nearest_in_time(depths: list[TimedFile], colors: list[TimedFile]) -> list[Path | None]:
    """Each frame's colour. The two cameras keep their own times, and either may drop a frame."""
    reach = min(0.75 * (usual_step([depth.time for depth in depths]) or 1), FARTHEST_COLOR)

    def nearest(time: float) -> Path | None:
        after = bisect_left(colors, time, key=lambda color: color.time)
        near = [(abs(c.time - time), c.path) for c in colors[max(after - 1, 0) : after + 1]]
        return min(near)[1] if near and min(near)[0] <= reach else None

    return [nearest(depth.time) for depth in depths]


def of_the_same_name(depths: list[Path], colors: list[Path]) -> list[Path | None]:
    """Or, if no names are the same, of the same numbers: depth_07.png and color_7.jpg."""
    by_name = {path.stem: path for path in colors}
    if any(path.stem in by_name for path in depths):
        return [by_name.get(path.stem) for path in depths]
    by_numbers = {_whole_numbers(path): path for path in colors}
    return [by_numbers.get(_whole_numbers(path)) for path in depths]


def _unit_of(numbers: list[str], rate: float | None) -> float | None:
    has_fractions = any("." in number for number in numbers)
    if (step := usual_step(sorted(map(float, numbers)))) is None:
        return 1 if has_fractions else None
    if rate is None:
        return 1 if has_fractions and step < 1 else None
    units = _COUNTS_A_SECOND if has_fractions else _COUNTS_A_SECOND[1:]
    unit = min(units, key=lambda unit: abs(math.log(step * rate / unit)))
    # Small whole numbers that suit the rate badly may be every 25th frame's.
    slack = 0.5 if float(numbers[0]) > 1e6 else 0.05
    return unit if has_fractions or abs(step * rate / unit - 1) < slack else None


def _last_number(path: Path) -> str:
    return str(["", *re.findall(r"\d+(?:\.\d+)?", path.stem)][-1])


def _whole_numbers(path: Path) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", path.stem)))
