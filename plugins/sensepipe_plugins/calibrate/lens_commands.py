"""`pipe calibrate lens` and `pipe calibrate pattern`."""

from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import numpy as np
from cyclopts import Parameter

from sensepipe import BadFile, ColorFrame, In, SensepipeError, Sink
from sensepipe.assets import compress_picture, is_still_picture, load_picture
from sensepipe.geometry import Floats
from sensepipe.platform import create_numbered, install_command
from sensepipe.tools import write_settings
from sensepipe_plugins.calibrate.fitting import PoorFit
from sensepipe_plugins.calibrate.lens import BOARD, chessboard, find_corners, fit_lens, is_new_view
from sensepipe_plugins.calibrate.sampling import (
    CalibrationOptions,
    CalibrationRun,
    require_positive,
)

ENOUGH_VIEWS, GOOD_UNCERTAINTY, MOST_VIEWS = 15, 0.01, 100


def pattern(file: Path = Path("chessboard.png"), /) -> None:
    """Write the chessboard for `pipe calibrate lens`, to print or to show on a phone or a tablet.

    Args:
        file: A PNG. If the name is taken, it gains a number.
    """
    if file.suffix.lower() != ".png":
        raise BadFile(file, "must end in .png.")
    try:
        file = create_numbered(file)
        file.write_bytes(compress_picture(chessboard(200), "PNG"))
    except OSError as error:
        raise BadFile(file, f"cannot be written: {error.strerror}.") from None
    print(f"Written to {file}. Any size will do, if it is flat and not stretched.")


def lens(
    file: Path,
    /,
    *,
    camera: str | None = None,
    samples: Path | None = None,
    seconds: float = 90,
    dry_run: bool = False,
    overrides: Annotated[tuple[str, ...], Parameter("--set", show_default=False)] = (),
) -> None:
    """Find a webcam's field of view, by showing it the chessboard of `pipe calibrate pattern`.

    Args:
        file: Your own pipeline.
        camera: Its node, if there are several.
        samples: In place of the camera, a video of the pattern or a folder of pictures of it.
        seconds: How long to watch, at most.
        dry_run: Report, but write nothing.
        overrides: Change one value: node.key=value. Repeatable.
    """
    if not find_spec("cv2"):
        fix = install_command("opencv-contrib-python-headless")
        raise SensepipeError(f"this needs OpenCV: {fix}")
    require_positive("--seconds", seconds)
    rig = CalibrationRun(file, CalibrationOptions(dry_run=dry_run, overrides=overrides))
    cameras = [
        output
        for facts in rig.facts.values()
        if facts.kind == "Source" and "fov_deg" in facts.settings
        for output in facts.outputs
    ]
    frames = rig.choose("webcam", "--camera", camera, cameras)
    node = frames.partition(".")[0]
    if samples and samples.is_dir():
        views, size = _views_in(samples)
    else:
        table = rig.graph.nodes[node]
        if samples:
            table = rig.graph.nodes[node] = {"type": table["type"], "file": str(samples.absolute())}
        target, settings = f"{__name__}:BoardViews", {"in": {"frame": frames}}
        found = rig.collect(target, settings, seconds, is_virtual="file" in table)
        views, size = list(found[1:]), found[0, 0].astype(int).tolist()
    fit = fit_lens(views, *size)
    print(
        f"{fit.views} views of {size[0]} by {size[1]} fit to {fit.error:.2f} pixels. "
        f"The focal length is ±{fit.uncertainty:.1%}."
    )
    print(f"{node}.fov_deg = {fit.fov_deg:.2f}")
    if not dry_run:
        print(write_settings(file, node, {"fov_deg": round(fit.fov_deg, 2)}))


def _views_in(folder: Path) -> tuple[list[Floats], list[int]]:
    views: list[Floats] = []
    sizes = set()
    for path in sorted(path for path in folder.iterdir() if is_still_picture(str(path))):
        pixels = load_picture(str(path))
        sizes.add(pixels.shape[1::-1])
        if len(sizes) > 1:
            raise BadFile(path, "is not of the same width and height as the pictures before it.")
        if (corners := find_corners(pixels)) is None:
            print(f"Left out {path.name}, in which the whole pattern is not seen.")
        elif not is_new_view(corners, views, pixels.shape[1]):
            print(f"Left out {path.name}, which repeats a view.")
        else:
            views.append(corners)
    if not sizes:
        raise BadFile(folder, "holds no pictures.")
    return views, list(sizes.pop())


class BoardViews(Sink):
    """A first row that repeats the picture's size, and then the corners in each view."""

    frame: In[ColorFrame]
    file: str

    def start(self) -> None:
        self._views: list[Floats] = []
        self._size = (0, 0)
        if not self.run.virtual:
            self.say("hold the pattern close, and tilt it slowly: left, right, up and down.")

    def step(self) -> None:
        if not (frame := self.frame.fresh()):
            return
        self._size, corners = frame.pixels.shape[1::-1], find_corners(frame.pixels)
        if corners is None or not is_new_view(corners, self._views, self._size[0]):
            return
        self._views.append(corners)
        count = len(self._views)
        if not self.run.virtual:
            self.say(f"view {count}")
        if count >= ENOUGH_VIEWS and count % 5 == 0:
            with suppress(PoorFit):
                if fit_lens(self._views, *self._size).uncertainty < GOOD_UNCERTAINTY:
                    self.end_run()
        if count == MOST_VIEWS:
            self.end_run()

    def stop(self) -> None:
        np.save(self.file, [np.broadcast_to(self._size, (len(BOARD), 2)), *self._views])
