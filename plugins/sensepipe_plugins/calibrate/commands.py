"""`pipe calibrate`."""

import math
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from cyclopts import App
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from sensepipe import MAIN_JOINTS, BadFile, SensepipeError
from sensepipe.geometry import Floats
from sensepipe.tools import write_settings
from sensepipe_plugins.calibrate.fitting import (
    Fit,
    PoorFit,
    fit_floor,
    fit_motion,
    fit_screen,
    levelled,
    require_within_tolerance,
)
from sensepipe_plugins.calibrate.lens_commands import lens, pattern
from sensepipe_plugins.calibrate.projector_command import projector
from sensepipe_plugins.calibrate.sampling import (
    DEFAULTS,
    CalibrationOptions,
    CalibrationRun,
    read_samples,
    require_positive,
)
from sensepipe_plugins.calibrate.windows import draws_only_scenes, replace_renderer, window_of

if TYPE_CHECKING:
    Part = str
else:
    Part = Literal[MAIN_JOINTS]
TRACKED = ("Bodies", "Pose", "Stylus", "Raw")
MOST_NAMED = 10

calibrate = App("calibrate", help="Measure where a rig's parts are, and write that in its file.")
calibrate.command(lens)
calibrate.command(pattern)
calibrate.command(projector)


@calibrate.command
def floor(
    file: Path,
    /,
    *,
    camera: str | None = None,
    level: float = 0,
    options: CalibrationOptions = DEFAULTS,
) -> None:
    """Find a depth camera's height, pitch and roll, from the floor or a table.

    Args:
        file: Your own pipeline.
        camera: Its node, if there are several.
        level: The y of that floor or table in the room, in metres.
    """
    if not math.isfinite(level):
        raise SensepipeError(f"--level needs a number of metres, not {level:g}.")
    rig = CalibrationRun(file, options)
    frames = rig.choose("depth camera", "--camera", camera, rig.outputs_of("DepthFrame"))
    device = rig.device_behind(frames)
    (x, y, z), turn = _placement(rig, device)
    points = rig.collect("PointCloud", {"in": {"frame": frames}})
    fit = fit_floor(points, turn.inv().apply([0, 1, 0]), y - level)
    up, height, share = fit.answer
    print(f"A plane {height:.3f} m below the camera fills {share:.0%} of its readings.")
    settings = {"position": (x, level + height, z), "rotation_deg": _degrees(levelled(turn, up))}
    _report_and_write(file, device, settings, fit, [], options)


@calibrate.command
def screen(
    file: Path,
    /,
    *,
    screen: str | None = None,
    window: str | None = None,
    source: str | None = None,
    part: Part = "right_hand",
    sight: bool = False,
    samples: Path | None = None,
    options: CalibrationOptions = DEFAULTS,
) -> None:
    """Find a screen's corners, by touching marks on it or sighting them.

    Args:
        file: Your own pipeline.
        screen: Its project.screen, if there are several.
        window: The renderer that draws on it, if there are several.
        source: What is tracked: bodies, a pose or a stylus. By default, the bodies.
        part: Of a body, to hold on the marks.
        sight: Cover each mark with the hand as seen from the head, for a screen out of view.
        samples: In place of the guide, a CSV file of u, v, x, y, z; and head_x and so on, to sight.
    """
    rig = CalibrationRun(file, options)
    node = rig.choose("screen", "--screen", screen, rig.projectors_with("lower_left"))
    if samples:
        if source or window:
            raise SensepipeError("--samples replaces the guide. Leave out --source and --window.")
        rows, lines = read_samples(samples, ["u", "v"], [""], optional="head")
        marks, hands, heads = np.hsplit(rows, [2, 5])
        if sight and not heads.size:
            raise BadFile(samples, "needs head_x, head_y and head_z too, for --sight.")
        rows, names = np.hstack([marks, heads, hands]), [f"line {line}" for line in lines]
    else:
        choices = rig.outputs_of("Bodies")
        if not sight and (source or not choices):  # only bodies have a head to sight from
            choices = rig.outputs_of(*TRACKED)
        tracked = rig.choose("tracker", "--source", source, choices)
        settings = {"in": {"tracked": tracked}, "part": part, "sight": sight}
        rows = rig.collect("Guide", settings, amend=partial(_shown_on, rig, node, window))
        names = [f"mark {number + 1}" for number in range(len(rows))]
    marks, points = rows[:, :2], rows[:, 2:5]
    if ((marks < 0) | (marks > 1)).any():
        raise SensepipeError("u and v are shares of the picture, from 0 to 1, across and up.")
    ways = rows[:, 5:] - points if rows.shape[1] > 5 else None
    if ways is not None and (np.linalg.norm(ways, axis=1) < 0.05).any():
        raise PoorFit("in some samples the hand is at the head. Hold it out at arm's length.")
    fit = fit_screen(marks, points, ways)
    corners, uncertainty = fit.answer
    width, height = np.linalg.norm(corners[1:] - corners[0], axis=1)
    size = f"{width:.3f} by {height:.3f} m"
    print(f"The picture is {size}. Its corners are ±{1000 * uncertainty:.1f} mm.")
    found = dict(zip(["lower_left", "lower_right", "upper_left"], corners, strict=True))
    _report_and_write(file, node, found, fit, names, options, uncertainty)


@calibrate.command
def align(
    file: Path,
    fixed: str,
    moved: str,
    /,
    *,
    part: Part = "right_hand",
    seconds: float = 20,
    samples: Path | None = None,
    options: CalibrationOptions = DEFAULTS,
) -> None:
    """Place one tracked device so that it agrees with another, while both follow one thing.

    Args:
        file: Your own pipeline.
        fixed: The output of bodies, a pose or a stylus, that is taken to be right.
        moved: The one whose device is to be placed.
        part: Of a body.
        seconds: How long to watch them.
        samples: In place of watching, a CSV file of fixed_x, moved_x, and so on.
    """
    require_positive("--seconds", seconds)
    rig = CalibrationRun(file, options)
    outputs = [rig.choose("tracker", "", name, rig.outputs_of(*TRACKED)) for name in (fixed, moved)]
    device = rig.device_behind(outputs[1])
    if device in rig.upstream(outputs[0].partition(".")[0]):
        raise SensepipeError(f"{fixed} and {moved} both come from {device}.")
    position, turned = _placement(rig, device)
    if samples:
        rows, lines = read_samples(samples, [], ["fixed", "moved"])
        names = [f"line {line}" for line in lines]
    else:
        settings = {"in": dict(zip(("fixed", "moved"), outputs, strict=True)), "part": part}
        timed = rig.collect("PairedPositions", settings, seconds)
        rows, names = timed[:, 1:], [f"the sample at {time:.1f} s" for time in timed[:, 0]]
    fit = fit_motion(rows[:, :3], rows[:, 3:])
    turn, shift = fit.answer
    placed = {"position": turn.apply(position) + shift, "rotation_deg": _degrees(turn * turned)}
    _report_and_write(file, device, placed, fit, names, options)


def _placement(rig: CalibrationRun, device: str) -> tuple[list[float], Rotation]:
    """Where the device believes that it is, whether the file or its class says so."""
    node = rig.node(device)
    try:
        x, y, z = map(float, node.position)
        return [x, y, z], Rotation.from_euler("YXZ", list(node.rotation_deg), degrees=True)
    except (TypeError, ValueError):
        raise SensepipeError(f"{device} has a faulty position or rotation_deg.") from None


def _degrees(turn: Rotation) -> Floats:
    with warnings.catch_warnings():  # in gimbal lock any of the equivalent answers will do
        warnings.filterwarnings("ignore", "Gimbal lock")
        return np.asarray(turn.as_euler("YXZ", degrees=True))


def _shown_on(rig: CalibrationRun, screen: str, window: str | None, guide: str) -> str:
    """Puts the guide in the place of all that the screen's own renderer shows."""
    window = window_of(rig, screen, window)
    if not draws_only_scenes(rig, window):
        kind = "sensepipe_plugins.render:SceneRenderer"
        replace_renderer(rig, window, kind)["in"] = {"views": screen}
    table = rig.graph.nodes[window]
    table["in"]["scene"] = guide
    if rig.graph.nodes[screen].get("follow_window"):  # whose corners are the whole monitor's
        table["fullscreen"] = True
    return window


def _report_and_write(
    file: Path,
    node: str,
    settings: dict[str, Any],
    fit: Fit[Any],
    names: Sequence[str],
    options: CalibrationOptions,
    uncertainty: float = 0,
) -> None:
    for index, miss in list(fit.left_out.items())[:MOST_NAMED]:
        print(f"Left out {names[index]}, which misses by {1000 * miss:.0f} mm.")
    if len(fit.left_out) > MOST_NAMED:
        print(f"Left out {len(fit.left_out) - MOST_NAMED} more.")
    print(f"The samples fit to {1000 * fit.error:.1f} mm.")
    require_within_tolerance(max(fit.error, uncertainty), options.tolerance)
    rounded = {
        key: _rounded(value, 2 if key.endswith("deg") else 4) for key, value in settings.items()
    }
    for key, value in rounded.items():
        print(f"{node}.{key} = {value}")
    if not options.dry_run:
        print(write_settings(file, node, rounded))


def _rounded(values: ArrayLike, digits: int) -> list[float]:
    return [round(value, digits) + 0.0 for value in np.asarray(values, float).tolist()]
