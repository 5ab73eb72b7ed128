"""Finds the files that a model names, and decodes its pictures, within limits."""

import io
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

from sensepipe.assets.picture_files import DECODING_ERRORS
from sensepipe.platform import folded_name, long_path, substitute_name

if TYPE_CHECKING:
    from PIL import Image

Pixels = NDArray[np.uint8]
T = TypeVar("T")

MAX_TEXTURE_SIDE = 16384
MAX_TEXTURE_PIXELS = 16384 * 8192
MAX_TOTAL_PIXELS = 32 * 4096 * 4096
_THREADED_PIXELS, _MOST_THREADS = 1 << 19, 8
# The common ones come first, as Pillow imports every reader that it has to find the others.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "TIFF", "DDS", "TGA")
_REMOTE = re.compile(r"[/\\]{2}|(?!file:)[a-z][a-z\d+.-]+://|file://(?!/)", re.IGNORECASE)


class NamedFiles:
    """What one model has asked for. Its three lists are for the model's `Surface`."""

    def __init__(self, model: Path) -> None:
        self.found: list[Path] = []
        self.missing: list[str] = []
        self.remarks: list[str] = []
        self._folder = model.parent
        self._listings: dict[Path, tuple[set[str], dict[str, str]]] = {}
        self._total_pixels = 0

    def find(self, name: str, folder: Path | None = None, spelt: str = "") -> Path | None:
        """The file that `name` means, from the model's folder or another. None if there is none.

        Exporters leave in backslashes, the wrong case, and folders of their own machine, so ever
        shorter endings of the name are tried. Of a URL or a network path, only those are.
        `spelt` is the name before it was unescaped, which is tried last.
        """
        written = PureWindowsPath(re.sub(r"(?i)^file://(/(?=[a-z]:))?", "", name))
        steps = [step for step in re.split(r"[/\\]", name) if step not in ("", ".")][-64:]
        attempts = [(folder or self._folder, steps[start:]) for start in range(len(steps))]
        remote = is_remote(name) or written.drive.startswith("\\")
        if not remote and written.root and (root := long_path(written.drive + "/")).is_absolute():
            attempts.insert(0, (root, list(written.parts[1:])))
        if spelt:
            attempts.append((folder or self._folder, re.split(r"[/\\]", spelt.removeprefix("./"))))
        for start, ending in attempts:
            if path := self._follow(start, ending):
                _add(self.found, path)
                return path
        if remote:
            _add(self.remarks, f"{name} is never fetched. Save a copy beside the model.")
        else:
            _add(self.missing, written.name or name)
        return None

    def pictures(self, names: Iterable[str], folder: Path | None = None) -> dict[str, Pixels]:
        """Find and `decode` pictures. One that is missing is left out."""
        paths = {name: self.find(name, folder) for name in names}
        return self.decode({name: path for name, path in paths.items() if path})

    def decode(self, sources: Mapping[str, Path | bytes]) -> dict[str, Pixels]:
        """Pictures by name, as `Texture.pixels`. One that is damaged is left out, with a remark.

        Raises ValueError, before it decodes any, if they would take the model past a limit.
        """
        if not sources:
            return {}
        names = {source: name for name, source in sources.items()}
        with warnings.catch_warnings(action="ignore"):  # Pillow's, of pictures within our limits
            sizes = {source: _pixel_count(source, name) for source, name in names.items()}
            self._total_pixels += sum(sizes.values())
            if self._total_pixels > MAX_TOTAL_PIXELS:
                raise ValueError(f"its textures pass the limit of {MAX_TOTAL_PIXELS:,} pixels")
            decoded = _decode_all({source: size for source, size in sizes.items() if size})
        for source, name in names.items():
            if decoded.get(source) is None:
                _add(self.remarks, f"{name} is left out, as it cannot be read as a picture.")
        return {
            name: pixels
            for name, source in sources.items()
            if (pixels := decoded.get(source)) is not None
        }

    def _follow(self, place: Path, steps: list[str]) -> Path | None:
        # Only what a folder lists is ever opened, so that no name can reach a device or a server.
        for step in steps:
            if step != "..":
                exact, folded = self._listing(place)
                # A recording unpacks a name that Windows cannot hold as its substitute.
                spellings = (step, substitute_name(step), folded.get(folded_name(step)))
                step = next((each for each in spellings if each and each in exact), "")
                if not step:
                    return None
            place /= step
        return place if place.is_file() else None

    def _listing(self, folder: Path) -> tuple[set[str], dict[str, str]]:
        if folder not in self._listings:
            try:
                names = sorted(path.name for path in folder.iterdir())
            except OSError:
                names = []
            self._listings[folder] = set(names), {folded_name(name): name for name in names}
        return self._listings[folder]


def is_remote(name: str) -> bool:
    """Whether it is a URL, or a path on another machine."""
    return bool(_REMOTE.match(name))


def _add(items: list[T], item: T) -> None:
    if item not in items:
        items.append(item)


def _open(source: Path | bytes) -> "Image.Image":
    from PIL import Image

    return Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, "r", _FORMATS)


def _pixel_count(source: Path | bytes, name: str) -> int:
    """By its header alone, or 0 if it is no picture. Raises ValueError if it is too large."""
    from PIL.Image import DecompressionBombError

    limit = f"the limit of {MAX_TEXTURE_SIDE} pixels a side and {MAX_TEXTURE_PIXELS:,} in all"
    try:
        with _open(source) as image:
            width, height = image.size
    except DecompressionBombError:
        raise ValueError(f"{name} is past {limit}") from None
    except DECODING_ERRORS:
        return 0
    if max(width, height) > MAX_TEXTURE_SIDE or width * height > MAX_TEXTURE_PIXELS:
        raise ValueError(f"{name} is {width} by {height}, past {limit}")
    return width * height


def _decode_all(sizes: dict[Path | bytes, int]) -> dict[Path | bytes, Pixels | None]:
    if len(sizes) < 2 or sum(sizes.values()) < _THREADED_PIXELS:
        return {source: _decode(source) for source in sizes}
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(len(sizes), os.cpu_count() or 1, _MOST_THREADS)) as threads:
        return dict(zip(sizes, threads.map(_decode, sizes), strict=True))


def _decode(source: Path | bytes) -> Pixels | None:
    try:
        with _open(source) as image:
            if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip
                return np.repeat((np.asarray(image) >> 8).astype(np.uint8)[..., None], 3, axis=2)
            mode = "RGBA" if image.has_transparency_data else "RGB"
            return np.asarray(image if image.mode == mode else image.convert(mode))
    except DECODING_ERRORS:
        return None
