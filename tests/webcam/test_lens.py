"""`pipe calibrate lens`, on pictures that are ray-cast through a known lens."""

import tomllib

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from sensepipe_plugins.calibrate.fitting import PoorFit
from sensepipe_plugins.calibrate.lens import find_corners, fit_lens
from sensepipe_plugins.calibrate.lens_commands import lens, pattern

WIDTH, HEIGHT = 480, 360
TILTS = [(35, 0), (-35, 5), (0, 35), (5, -35), (25, 25), (-25, 25), (25, -25), (-25, -25)]
PIPELINE = '[nodes.camera]  # mine\ntype = "webcam.camera"\nfallback = "sim.camera"\n'


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    pattern(file := tmp_path_factory.mktemp("pattern") / "board.png")
    return np.asarray(Image.open(file).reduce(10))


def photograph(paper, fov_deg, tilt, rng, barrel=0.0):
    """The paper is 1 wide. The principal point is off the middle, as a real one is."""
    focal = WIDTH / 2 / np.tan(np.radians(fov_deg) / 2)
    v, u = (np.indices((2 * HEIGHT, 2 * WIDTH), np.float32) + 0.5) / 2
    x, y = (u - WIDTH / 2 - 5) / focal, (v - HEIGHT / 2 + 4) / focal
    bend = 1 + barrel * (x * x + y * y)
    turn = Rotation.from_euler("xyz", [*tilt, rng.uniform(-10, 10)], degrees=True).as_matrix()
    distance = focal / WIDTH * rng.uniform(1.5, 1.9)
    eye = -np.array([*rng.uniform(-0.12, 0.12, 2), distance]) @ turn
    rays = np.dstack([x * bend, y * bend, np.ones_like(x)]) @ turn
    hits = eye[:2] - rays[..., :2] * (eye[2] / rays[..., 2:])
    rows, columns = paper.shape
    column, row = np.moveaxis(np.floor(hits * columns + (columns / 2, rows / 2)).astype(int), -1, 0)
    is_on = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
    light = np.where(is_on, 30 + 0.7 * paper[row % rows, column % columns], 110)
    light = gaussian_filter(light.reshape(HEIGHT, 2, WIDTH, 2).mean(axis=(1, 3)), 1.0)
    return (light[..., None] + rng.normal(0, 5, (HEIGHT, WIDTH, 3))).clip(0, 255).astype(np.uint8)


def focal_error(found_deg, true_deg):
    return abs(np.tan(np.radians(true_deg) / 2) / np.tan(np.radians(found_deg) / 2) - 1)


def test_a_video_of_the_pattern_gives_the_field_of_view_which_is_saved(pipe, paper):
    rng = np.random.default_rng(1)
    first, *rest = (Image.fromarray(photograph(paper, 78, tilt, rng, 0.12)) for tilt in TILTS)
    first.save(pipe.folder / "waving.png", save_all=True, append_images=rest, duration=100)
    pipe.write(PIPELINE)
    pipe("calibrate", "lens", "p.toml", "--samples", "waving.png")
    text = (pipe.folder / "p.toml").read_text("utf-8")
    assert text.startswith(PIPELINE)
    assert focal_error(tomllib.loads(text)["nodes"]["camera"]["fov_deg"], 78) < 0.01


def test_a_folder_of_too_few_views_is_refused_and_then_enough_are_taken(tmp_path, paper, capsys):
    rng, file = np.random.default_rng(2), tmp_path / "p.toml"
    file.write_text(PIPELINE, "utf-8")
    pictures = [Image.fromarray(photograph(paper, 52, tilt, rng)) for tilt in TILTS]
    for number, picture in enumerate(pictures[:3] * 2):
        picture.save(tmp_path / f"{number}.jpg")
    with pytest.raises(PoorFit, match="seen in 3 different views"):
        lens(file, samples=tmp_path)
    assert file.read_text("utf-8") == PIPELINE
    assert "Left out 5.jpg, which repeats a view" in capsys.readouterr().out
    for number, picture in enumerate(pictures):
        picture.save(tmp_path / f"{number}.jpg")
    lens(file, samples=tmp_path)
    found = tomllib.loads(file.read_text("utf-8"))["nodes"]["camera"]["fov_deg"]
    assert focal_error(found, 52) < 0.015


def test_views_that_are_flat_on_are_refused(paper):
    rng = np.random.default_rng(3)
    views = [find_corners(photograph(paper, 60, rng.uniform(-4, 4, 2), rng)) for _ in range(6)]
    with pytest.raises(PoorFit, match="too flat-on"):
        fit_lens(views, WIDTH, HEIGHT)
