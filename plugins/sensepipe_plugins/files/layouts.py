"""Finds the frames and the camera of a clip's folder: our own, or a public data set's."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from sensepipe import BadFile
from sensepipe.tables import read_lines
from sensepipe_plugins.files.frame_names import TimedFile, pictures_in

_PICTURES = (".png", ".jpg", ".jpeg")
_COLOR_FOLDERS = ("color", "colors", "colour", "rgb", "image")


class DataSet(NamedTuple):
    """As its authors describe it."""

    name: str
    camera: dict[str, Any]
    """The fields of a `camera.json`, for 640 by 480 pixels."""
    no_reading: int = 0
    registered: bool = True
    """Whether its colour is aligned with its depth."""


_PRIMESENSE = {"fx": 525, "fy": 525, "cx": 319.5, "cy": 239.5, "scale": 0.001, "rate": 30}
TUM = DataSet("TUM RGB-D", _PRIMESENSE | {"scale": 1 / 5000})
"""Its authors advise this lens over their calibrations, which need the depth to be undistorted."""
REDWOOD = DataSet("Redwood", _PRIMESENSE)
SEVEN_SCENES = DataSet(
    "7-Scenes", _PRIMESENSE | {"fx": 585, "fy": 585, "cx": 320, "cy": 240}, 65535, False
)


class ClipLayout(NamedTuple):
    """Where a clip's pictures are, and which data set's layout that is."""

    folder: Path
    depths: list[Path]
    colors: list[Path]
    data_set: DataSet | None = None
    counts_a_second: float | None = None
    """The unit of the times in the names, where the data set lays it down."""
    listed: tuple[list[TimedFile], list[TimedFile]] | None = None
    """The depth and the colour, where files list their times."""


def find_layout(folder: Path) -> ClipLayout:
    """Recognises a clip's folder by the files in it."""
    if folder.name == "depth" and not (folder / "camera.json").exists():
        return _in_folders(folder.parent)
    depths = pictures_in(folder, (".png",))
    if frames := [p for p in depths if re.fullmatch(r"frame-\d+\.depth", p.stem)]:
        colors = [p for p in pictures_in(folder, _PICTURES) if p.stem.endswith(".color")]
        return ClipLayout(folder, frames, colors, SEVEN_SCENES)
    if (folder / "depth").is_dir() and not (depths and (folder / "camera.json").exists()):
        return _in_folders(folder)
    if not depths:
        clips = [p.name for p in sorted(folder.glob("[!.]*/")) if p.is_dir()][:5]
        advice = f" If a folder in it is the clip, name that: {', '.join(clips)}." * bool(clips)
        raise BadFile(folder, f"holds no PNG frames.{advice}")
    return ClipLayout(folder, depths, _colors_in(folder))


def _in_folders(folder: Path) -> ClipLayout:
    if (folder / "depth.txt").exists():
        lists = _read_list(folder / "depth.txt"), _read_list(folder / "rgb.txt")
        depths, colors = ([item.path for item in items] for items in lists)
        layout = ClipLayout(folder, depths, colors, TUM, listed=lists)
    else:
        layout = ClipLayout(folder, pictures_in(folder / "depth", (".png",)), _colors_in(folder))
    if not layout.depths:
        raise BadFile(folder / "depth", "holds no PNG frames.")
    if layout.listed:
        return layout
    name, color = layout.depths[0].stem, layout.colors[0] if layout.colors else Path()
    if re.fullmatch(r"\d{10}\.\d+", name) and "freiburg" in folder.resolve().name:
        return layout._replace(data_set=TUM, counts_a_second=1)
    if re.fullmatch(r"\d{7}-\d{12}", name):
        if (folder / "intrinsics.txt").exists():
            raise BadFile(folder, "looks like SUN3D, whose depth has its bits in another order.")
        return layout._replace(data_set=REDWOOD, counts_a_second=1e6)
    if re.fullmatch(r"\d{5,6}", name) and color.suffix == ".jpg" and color.parent.name != "rgb":
        return layout._replace(data_set=REDWOOD)
    return layout


def _colors_in(folder: Path) -> list[Path]:
    return next(filter(None, (pictures_in(folder / n, _PICTURES) for n in _COLOR_FOLDERS)), [])


def _read_list(path: Path) -> list[TimedFile]:
    """Lines of a time in seconds and a file."""
    lines = read_lines(path) if path.exists() else []
    items = []
    for number, line in enumerate(map(str.strip, lines), 1):
        if not line or line.startswith("#"):
            continue
        match = re.fullmatch(r"(\d{1,10}(?:\.\d*)?)\s+([^\0]{1,255})", line)
        if not match:
            raise BadFile(path, f"line {number} is not a time in seconds and then a file.")
        if not (path.parent / match[2]).is_file():
            raise BadFile(path, f"line {number} lists {match[2]}, which is not there.")
        items.append(TimedFile(float(match[1]), path.parent / match[2]))
    return sorted(items)
