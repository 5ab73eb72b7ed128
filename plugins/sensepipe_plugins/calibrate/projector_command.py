"""`pipe calibrate projector`."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from sensepipe import SensepipeError, Warp
from sensepipe.geometry import Floats
from sensepipe.tools import configured, write_settings
from sensepipe_plugins.calibrate.capture import Footage
from sensepipe_plugins.calibrate.fitting import PoorFit, require_within_tolerance
from sensepipe_plugins.calibrate.fringe_window import FRAME_TIMEOUT
from sensepipe_plugins.calibrate.projector_fit import (
    Measurement,
    is_mirrored,
    measure_projector,
    projector_settings,
)
from sensepipe_plugins.calibrate.sampling import (
    DEFAULTS,
    CalibrationOptions,
    CalibrationRun,
    require_positive,
)
from sensepipe_plugins.calibrate.windows import (
    renderer_of,
    replace_renderer,
    warp_of,
    window_of,
    windows_of,
)

_WINDOWS = "sensepipe_plugins.calibrate.fringe_window"
_SWAPPED = {None: "horizontal", "horizontal": None, "vertical": "both", "both": "vertical"}


def projector(
    file: Path,
    /,
    *,
    projector: str | None = None,
    window: str | None = None,
    camera: str | None = None,
    pixels: float = 2,
    options: CalibrationOptions = DEFAULTS,
) -> None:
    """Find a video projector's lens and place, from patterns that a depth camera sees.

    Args:
        file: Your own pipeline.
        projector: Its project.projector, if there are several.
        window: The renderer that the projector shows, if there are several.
        camera: The depth camera that sees the picture, if there are several.
        pixels: How unsure the fit may be of where the picture lands, in its pixels.
    """
    require_positive("--pixels", pixels)
    rig = CalibrationRun(file, options)
    projectors = rig.projectors_with("throw_ratio")
    node = rig.choose("video projector", "--projector", projector, projectors)
    window = window_of(rig, node, window)
    frames = _frames_from(rig, camera)
    own_table, warp = rig.graph.standalone(node), _warp_of(rig, window)
    changes: dict[str, dict[str, Any]] = {}

    uncolored = _turn_color_on(rig, frames)
    footage = _capture_fringes(rig, frames, window, projectors)
    found = measure_projector(footage, pixels)
    _report(found)
    require_within_tolerance(found.error_metres, options.tolerance)
    matrix = found.matrix
    if is_mirrored(matrix):
        print("The picture arrives mirrored, so the window will flip it back.")
        matrix, mirror = _flipped(matrix, warp)
        changes[window] = {"warp.mirror": mirror}
    if uncolored and _has_other_lens(CalibrationRun(file, options), uncolored, footage):
        print(f"{uncolored} gives depth from another lens without colour, so colour must stay on.")
        changes[uncolored] = {"color": True}
    settings = {k: _rounded(v) for k, v in projector_settings(matrix, found.distance).items()}
    rig.graph.nodes[node] = own_table | settings
    if not configured(rig.graph, node):
        raise PoorFit(f"no real projector has the lens that was found: {settings}")
    for name, table in {node: settings, **changes}.items():
        for key, value in table.items():
            print(f"{name}.{key}", "is removed" if value is None else f"= {json.dumps(value)}")
    if not options.dry_run:
        print(write_settings(file, node, settings, others=changes))


def _warp_of(rig: CalibrationRun, window: str) -> Warp:
    """The patterns are drawn through the warp. The fit absorbs a keystone, but not a grid."""
    warp = warp_of(renderer_of(rig, window)) or Warp()
    if warp.grid:
        raise SensepipeError(f"{window} has a warp.grid, which no lens can match. Remove it first.")
    return warp


def _flipped(matrix: Floats, warp: Warp) -> tuple[Floats, str | None]:
    """The same projection, once the window swaps left and right; and the mirror that does so."""
    left, _, width, _ = warp.crop
    flip = np.array([(-1, 0, 2 * left + width), (0, 1, 0), (0, 0, 1)])
    return flip @ matrix, _SWAPPED[warp.mirror]


def _turn_color_on(rig: CalibrationRun, frames: str) -> str | None:
    """Turns on the colour of the camera behind these frames. Gives its name, if that was off."""
    for name in rig.upstream(frames.partition(".")[0]):
        if getattr(configured(rig.graph, name), "color", None) is False:
            rig.graph.nodes[name]["color"] = True
            return name
    return None


def _has_other_lens(rig: CalibrationRun, camera: str, footage: Footage) -> bool:
    """A Kinect aligns depth with colour by moving it to the colour lens, 25 mm to one side."""
    frames = rig.choose("depth camera", "--camera", camera, rig.outputs_of("DepthFrame"))
    corner = rig.collect("CornerRay", {"in": {"frame": frames}}, FRAME_TIMEOUT)
    return not np.allclose(corner, footage.rays[0, 0], atol=1e-4)


def _frames_from(rig: CalibrationRun, given: str | None) -> str:
    """Unless told otherwise, a camera's frames are taken after all that they pass through."""
    outputs = rig.outputs_of("DepthFrame")
    nodes = [output.partition(".")[0] for output in outputs]
    passed = {
        source.partition(".")[0]
        for node in nodes
        for wire in rig.facts[node].wires
        for source in wire.sources
        if source in outputs
    }
    last = [output for output, node in zip(outputs, nodes, strict=True) if node not in passed]
    return rig.choose("depth camera", "--camera", given, outputs if given else last)


def _capture_fringes(
    rig: CalibrationRun, frames: str, window: str, projectors: list[str]
) -> Footage:
    """Shows the patterns in the window, while every other projector shows black."""
    others = {name for node in projectors for name in windows_of(rig, node)} - {window}
    others |= {n for n in rig.upstream(frames.partition(".")[0]) if rig.facts[n].kind == "Renderer"}
    for name in others - {window}:
        replace_renderer(rig, name, f"{_WINDOWS}:BlackWindow").pop("rate", None)
    table = replace_renderer(rig, window, f"{_WINDOWS}:FringeWindow")
    table.pop("rate", None)
    table["in"] = {"frames": frames}
    if not table["fullscreen"]:
        print(
            f"{window} is not fullscreen, so the result holds only while it stays where it opens."
        )
    print("Stripes will flicker for 21 s. Keep still, and out of the picture.", flush=True)
    if not (found := rig.run(window, [window, *sorted(others)])):
        raise PoorFit("it was stopped before the last pattern. Nothing was written.")
    return Footage(**found)


def _report(found: Measurement) -> None:
    error = f"{found.error:.1f} pixels, or {1000 * found.error_metres:.1f} mm"
    print(f"The camera read {found.coverage:.0%} of the picture, {found.delay:.2f} s late.")
    print(f"{found.samples} samples fit to {error}, and {found.outliers} were left out.")
    print(f"The picture should land within {found.uncertainty:.1f} pixels.")


def _rounded(values: Floats | float) -> Any:
    return (np.round(values, 5) + 0.0).tolist()
