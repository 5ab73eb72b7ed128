"""Finds a camera's focal length from views of a chessboard, by Zhang's method."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensepipe.geometry import Floats
from sensepipe_plugins.calibrate.fitting import PoorFit

COLUMNS, ROWS = 9, 6
"""Of inner corners. The board has one more square each way."""
BOARD = np.array([(x, y, 0) for y in range(ROWS) for x in range(COLUMNS)], np.float32)
FEWEST_VIEWS, FEWEST_TILTED = 5, 3
LEAST_TILT = 1.1
"""How much farther a tilted board's far corner is than its near one."""
NEW_VIEW_SHIFT = 0.02
"""The share of the picture's width by which the corners move, for a view to count as another."""
MOST_UNCERTAINTY, WORST_ERROR = 0.02, 0.002
"""As shares of the focal length, and of the picture's width."""
_TILT_ADVICE = "Hold it close, and tilt it by about 40 degrees: left, right, up and down."


class LensFit(NamedTuple):
    fov_deg: float
    uncertainty: float
    """Two standard deviations of the focal length, as a share of it."""
    error: float
    """The root mean square, in pixels."""
    views: int


def chessboard(square: int) -> NDArray[np.uint8]:
    """The pattern, in squares of so many pixels, with the white margin that the detector needs."""
    squares = np.indices((ROWS + 1, COLUMNS + 1)).sum(axis=0) % 2 * 255
    framed = np.pad(squares, 1, constant_values=255).astype(np.uint8)
    return framed.repeat(square, 0).repeat(square, 1)


def find_corners(pixels: NDArray[np.uint8]) -> Floats | None:
    """The board's inner corners, if all are in view."""
    import cv2

    grey = cv2.cvtColor(np.ascontiguousarray(pixels[..., :3]), cv2.COLOR_RGB2GRAY)
    shrink = min(1, 1280 / max(grey.shape))
    small = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    if min(small.shape) < 8 * ROWS:
        return None
    flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_FAST_CHECK
    is_found, corners = cv2.findChessboardCorners(small, (COLUMNS, ROWS), flags=flags)
    if not is_found:
        return None
    corners = (corners.reshape(-1, 1, 2) + 0.5) / shrink - 0.5
    grid = corners.reshape(ROWS, COLUMNS, 2)
    spacing = min(np.linalg.norm(np.diff(grid, axis=axis), axis=2).min() for axis in (0, 1))
    reach = max(2, int(0.4 * spacing))
    criteria = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 30, 0.01)
    refined = cv2.cornerSubPix(grey, corners, (reach, reach), (-1, -1), criteria)
    return np.asarray(refined, float).reshape(-1, 2)


def is_new_view(corners: Floats, views: list[Floats], width: int) -> bool:
    """A repeated view would make the fit seem surer than it is. Corners may come in reverse."""
    shifts = (
        np.linalg.norm(view - own, axis=1).mean()
        for view in views
        for own in (corners, corners[::-1])
    )
    return all(shift > NEW_VIEW_SHIFT * width for shift in shifts)


def fit_lens(views: list[Floats], width: int, height: int) -> LensFit:
    """Distortion and the principal point are fitted too, or they would bias it. Raises PoorFit."""
    import cv2

    if len(views) < FEWEST_VIEWS:
        raise PoorFit(
            f"the whole pattern was seen in {len(views)} different views, and {FEWEST_VIEWS} are "
            f"needed. `pipe calibrate pattern` writes it. {_TILT_ADVICE}"
        )
    if sum(_tilt(view) > LEAST_TILT for view in views) < FEWEST_TILTED:
        raise PoorFit(f"the pattern is too flat-on to tell the focal length. {_TILT_ADVICE}")
    flags = cv2.CALIB_FIX_ASPECT_RATIO | cv2.CALIB_ZERO_TANGENT_DIST | cv2.CALIB_FIX_K3
    while True:
        seen = [view.astype(np.float32) for view in views]
        error, matrix, *_, deviations, _, errors = cv2.calibrateCameraExtended(
            [BOARD] * len(seen), seen, (width, height), np.eye(3), None, flags=flags
        )
        # A view that was blurred by motion, or in which the paper bent, is left out.
        is_good = errors.ravel() <= 3 * np.median(errors) + 0.1
        if is_good.all() or is_good.sum() < FEWEST_VIEWS:
            break
        views = [view for view, kept in zip(views, is_good, strict=True) if kept]
    focal = float(matrix[1, 1])
    uncertainty = 2 * float(deviations.ravel()[:2].max()) / abs(focal)
    if not error <= WORST_ERROR * width:
        raise PoorFit(
            f"the views miss any lens by {error:.1f} pixels. Keep the pattern flat and still."
        )
    if not 0 < uncertainty <= MOST_UNCERTAINTY:
        raise PoorFit(f"the views are too alike to tell the focal length. {_TILT_ADVICE}")
    return LensFit(math.degrees(2 * math.atan(width / 2 / focal)), uncertainty, error, len(views))


def _tilt(corners: Floats) -> float:
    """A homography gives the corners' relative depths, whatever the lens."""
    import cv2

    homography, _ = cv2.findHomography(BOARD[:, :2], corners)
    depths = abs(BOARD[:, :2] @ homography[2, :2] + homography[2, 2])
    return float(depths.max() / depths.min())
