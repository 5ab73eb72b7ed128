"""The camera that took a clip."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from sensepipe import BadFile, DepthFrame, Intrinsics
from sensepipe_plugins.files.layouts import DataSet

_Positive = Annotated[float, msgspec.Meta(gt=0)]
NEEDS = "A clip's folder needs this file, with fx, fy, cx, cy, scale (metres a unit) and rate."
_LENS = {"fx", "fy", "cx", "cy"}
KINECT_COLOR_FOCAL_RATIO, KINECT_BASELINE = 525 / 585, 0.0256


class ClipCamera(msgspec.Struct):
    """The fields of a `camera.json`."""

    fx: _Positive
    fy: _Positive
    cx: float
    cy: float
    scale: Annotated[float, msgspec.Meta(gt=0, le=1)]
    rate: Annotated[float, msgspec.Meta(ge=0.001, le=10_000)] | None = None

    @property
    def intrinsics(self) -> Intrinsics:
        return Intrinsics(fx=self.fx, fy=self.fy, cx=self.cx, cy=self.cy)


class _Open3dCamera(msgspec.Struct):
    intrinsic_matrix: Annotated[list[float], msgspec.Meta(min_length=9, max_length=9)]
    """Column by column."""
    depth_scale: _Positive | None = None
    fps: float | None = None


def read_camera(
    folder: Path, data_set: DataSet | None, shape: tuple[int, ...]
) -> tuple[ClipCamera, list[str]]:
    """The data set's camera, with what the folder says in its place; and the fields not used."""
    path = folder / "camera.json"
    fields = _read_json(path) if path.exists() or not data_set else {}
    if data_set:
        fields = _from_open3d(folder) | fields
        if not fields.keys() >= _LENS:
            fields = _resized(data_set, path, shape) | fields
        fields = data_set.camera | fields
    try:
        camera = msgspec.convert(fields, ClipCamera, strict=False)
    except msgspec.ValidationError as error:
        raise BadFile(path, f"{error}. {NEEDS}") from None
    return camera, [name for name in fields if name not in ClipCamera.__struct_fields__]


def registered_kinect_color(frame: DepthFrame, color: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A Kinect's raw colour, as its depth camera would see it, by a typical Kinect's figures."""
    lens, (height, width) = frame.intrinsics, frame.depth.shape
    metres = np.where(frame.depth, frame.depth * np.float32(frame.scale), np.inf)
    across = np.arange(width) - lens.cx - lens.fx * KINECT_BASELINE / metres
    down = np.arange(height)[:, None] - lens.cy
    u = np.rint(lens.cx + KINECT_COLOR_FOCAL_RATIO * across).clip(0, width - 1).astype(np.intp)
    v = np.rint(lens.cy + KINECT_COLOR_FOCAL_RATIO * down).clip(0, height - 1).astype(np.intp)
    return np.asarray(color.reshape(-1, 3).take(v * width + u, axis=0))


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, Any])
    except OSError as error:
        raise BadFile(path, f"{error.strerror}. {NEEDS}") from None
    except UnicodeDecodeError:
        raise BadFile(path, "is not UTF-8 text. Save it as UTF-8.") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadFile(path, f"{error}. {NEEDS}") from None


def _from_open3d(folder: Path) -> dict[str, float]:
    """Open3D's recorders write Redwood's layout from other cameras, and leave their lens in it."""
    names = ("camera_intrinsic.json", "intrinsic.json", "camera_primesense.json")
    if not (path := next((folder / name for name in names if (folder / name).exists()), None)):
        return {}
    try:
        camera = msgspec.convert(_read_json(path), _Open3dCamera)
    except msgspec.ValidationError as error:
        raise BadFile(path, f"{error}.") from None
    fx, _, _, _, fy, _, cx, cy, _ = camera.intrinsic_matrix
    scale = {"scale": 1 / camera.depth_scale} if camera.depth_scale else {}
    rate = {"rate": camera.fps} if camera.fps else {}
    return {"fx": fx, "fy": fy, "cx": cx, "cy": cy, **scale, **rate}


def _resized(data_set: DataSet, path: Path, shape: tuple[int, ...]) -> dict[str, float]:
    height, width = shape
    if 3 * width != 4 * height:
        text = f"frames of {width} by {height} are not {data_set.name}'s, so its lens is not known."
        raise BadFile(path, f"{text} {NEEDS}")
    lens, zoom = data_set.camera, width / 640
    focal = {name: lens[name] * zoom for name in ("fx", "fy")}
    return focal | {name: (lens[name] + 0.5) * zoom - 0.5 for name in ("cx", "cy")}
