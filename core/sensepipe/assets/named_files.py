"""Finds the files that a model names, and decodes its pictures, within limits."""

import io
import os
import re
import unicodedata
import warnings
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from PIL import Image

Pixels = NDArray[np.uint8]
T = TypeVar("T")

MAX_TEXTURE_SIDE = 16384
MAX_TEXTURE_PIXELS = 16384 * 8192
MAX_TOTAL_PIXELS = 32 * 4096 * 4096
_THREADED_PIXELS = 1 << 19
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
        if not remote and written.root and (root := Path(written.drive + "/")).is_absolute():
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
        with ExitStack() as stack:
            images = {
                source: stack.enter_context(image)
                for source, name in names.items()
                if (image := _open(source, name))
            }
            self._total_pixels += sum(image.width * image.height for image in images.values())
            if self._total_pixels > MAX_TOTAL_PIXELS:
                raise ValueError(f"its textures pass the limit of {MAX_TOTAL_PIXELS:,} pixels")
            decoded = dict(zip(images, _decode_all(list(images.values())), strict=True))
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
                step = step if step in exact else folded.get(_fold(step), "")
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
            self._listings[folder] = set(names), {_fold(name): name for name in names}
        return self._listings[folder]


def is_remote(name: str) -> bool:
    """Whether it is a URL, or a path on another machine."""
    return bool(_REMOTE.match(name))


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _add(items: list[T], item: T) -> None:
    if item not in items:
        items.append(item)


def _open(source: Path | bytes, name: str) -> "Image.Image | None":
    """Read only the header."""
    from PIL import Image

    limit = f"the limit of {MAX_TEXTURE_SIDE} pixels a side and {MAX_TEXTURE_PIXELS:,} in all"
    try:
        with warnings.catch_warnings(action="ignore"):
            file = io.BytesIO(source) if isinstance(source, bytes) else source
            image = Image.open(file, formats=_FORMATS)
    except Image.DecompressionBombError:
        raise ValueError(f"{name} is past {limit}") from None
    except (OSError, SyntaxError, ValueError):
        return None
    if max(image.size) > MAX_TEXTURE_SIDE or image.width * image.height > MAX_TEXTURE_PIXELS:
        image.close()
        raise ValueError(f"{name} is {image.width} by {image.height}, past {limit}")
    return image


def _decode_all(images: "list[Image.Image]") -> list[Pixels | None]:
    if len(images) < 2 or sum(image.width * image.height for image in images) < _THREADED_PIXELS:
        return list(map(_decode, images))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(min(len(images), os.cpu_count() or 1)) as threads:
        return list(threads.map(_decode, images))


def _decode(image: "Image.Image") -> Pixels | None:
    try:
        if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip
            return np.repeat((np.asarray(image) >> 8).astype(np.uint8)[..., None], 3, axis=2)
        mode = "RGBA" if image.has_transparency_data else "RGB"
        return np.asarray(image if image.mode == mode else image.convert(mode))
    except (OSError, SyntaxError, ValueError, EOFError):
        return None
    finally:
        image.close()  # or Pillow's copy of every picture would be held until the last is done
