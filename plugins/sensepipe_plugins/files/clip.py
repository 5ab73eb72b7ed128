"""Reads a clip: a folder of 16-bit PNGs with a `camera.json`, and perhaps pictures in `color/`."""

import io
import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile, DepthFrame, Intrinsics

_Positive = Annotated[float, msgspec.Meta(gt=0)]
_PICTURES = (".png", ".jpg", ".jpeg")
_MAX_PIXELS = 4096 * 4096


class _Camera(msgspec.Struct):
    fx: _Positive
    fy: _Positive
    cx: float
    cy: float
    scale: Annotated[float, msgspec.Meta(gt=0, le=1)]
    rate: Annotated[float, msgspec.Meta(ge=0.001, le=10_000)]


class Clip:
    """Raises BadFile, when opened or at a faulty frame."""

    def __init__(self, folder: Path) -> None:
        self._camera = _read_camera(folder / "camera.json")
        self.rate = self._camera.rate
        self._depths = _pictures(folder, (".png",))
        self._colors = {path.stem: path for path in _pictures(folder / "color", _PICTURES)}
        if not self._depths:
            raise BadFile(folder, "holds no PNG frames.")

    def __len__(self) -> int:
        return len(self._depths)

    def frame(self, index: int) -> DepthFrame:
        path, camera = self._depths[index], self._camera
        depth = _read_picture(path, None)
        if depth.dtype != np.uint16 or depth.ndim != 2:
            raise BadFile(path, "is an 8-bit or colour picture. Depth must be 16-bit greyscale.")
        color = None
        if path.stem in self._colors:
            color = _read_picture(self._colors[path.stem], "RGB")
            if color.shape[:2] != depth.shape:
                raise BadFile(self._colors[path.stem], "is not the size of its depth frame.")
        intrinsics = Intrinsics(fx=camera.fx, fy=camera.fy, cx=camera.cx, cy=camera.cy)
        return DepthFrame(depth=depth, scale=camera.scale, intrinsics=intrinsics, color=color)


def _read_camera(path: Path) -> _Camera:
    needs = "A clip's folder needs this file, with fx, fy, cx, cy, scale (metres a unit) and rate."
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=_Camera, strict=False)
    except OSError as error:
        raise BadFile(path, f"{error.strerror}. {needs}") from None
    except UnicodeDecodeError:
        raise BadFile(path, "is not UTF-8 text. Save it as UTF-8.") from None
    except msgspec.DecodeError as error:
        raise BadFile(path, f"{error}. {needs}") from None


def _pictures(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """In name order, with 2.png before 10.png, and without the dot files that macOS leaves."""
    paths = [p for p in folder.glob("[!.]*") if p.suffix.lower() in suffixes]
    return sorted(paths, key=lambda p: re.sub(r"\d+", lambda number: number[0].zfill(20), p.name))


def _read_picture(path: Path, mode: str | None) -> NDArray[Any]:
    from PIL import Image, UnidentifiedImageError

    try:
        if path.stat().st_size > 8 * _MAX_PIXELS:
            raise BadFile(path, "is past the limit of 4096 by 4096 pixels.")
        # From memory, where a size that the file lies about reserves nothing.
        with Image.open(io.BytesIO(path.read_bytes())) as image:
            if image.width * image.height > _MAX_PIXELS:
                raise BadFile(path, "is past the limit of 4096 by 4096 pixels.")
            return np.asarray(image.convert(mode) if mode else image)
    except UnidentifiedImageError:
        raise BadFile(path, "cannot be read as a picture.") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise BadFile(path, f"cannot be read as a picture: {error}.") from None
