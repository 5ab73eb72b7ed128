"""`sandbox.map`, as a slanted projector draws it: each pixel's ray is followed to the ground."""

import numpy as np
import pytest

from sensepipe import BadPipeline, Heights, vec
from sensepipe.testing import Rig
from sensepipe_plugins.sandbox.messages import Water
from support.canvas import Canvas

SIZE, LENS = (240, 180), vec(0.3, 1.2, -0.5)
Z, X = np.indices((31, 41)) * 0.025 - vec(0.375, 0.5)[:, None, None]
GRID = {"origin": vec(-0.5, 0, -0.375), "across": vec(0.025, 0, 0), "down": vec(0, 0, 0.025)}
RAMP = (0.2 * X + 0.1 * Z).astype(np.float32)


@pytest.fixture(scope="module")
def project():
    with Rig("project.projector", position=LENS, up=[0, 0, -1], throw_ratio=2.6) as projector:
        projector.frame(size=SIZE)
        views = projector.sent("views")[-1]

    def picture(ground, **settings):
        with Rig("sandbox.map", **settings) as rig:
            rig.send("ground", ground)
            return canvas.draw(*rig.sent("scene")[-1].objects.values(), views=views)

    with Canvas(SIZE, samples=1) as canvas:
        yield picture


def heights_lit():
    """Of the ramp, where each pixel's light falls."""
    ahead = -LENS / np.linalg.norm(LENS)
    right = np.cross(ahead, [0, 0, -1])
    right /= np.linalg.norm(right)
    rows, columns = np.indices(SIZE[::-1])[..., None] + 0.5
    aside = (columns - SIZE[0] / 2) * right + (rows - SIZE[1] / 2) * np.cross(ahead, right)
    rays, normal = ahead + aside / SIZE[0] / 2.6, vec(-0.2, 1, -0.1)
    return LENS[1] - rays[..., 1] * (LENS @ normal) / (rays @ normal)


@pytest.mark.wine
def test_colours_and_contours_land_at_their_true_heights(project):
    style = {"colors": ["#00ff00", "#ff0000"], "lowest": -0.08, "highest": 0.08, "contours": 0.02}
    picture, heights = project(Heights(heights=RAMP, **GRID), **style), heights_lit()
    light = picture.sum(axis=2)
    is_line = light < 0.8 * np.median(light)
    off_contour = abs((heights + 0.01) % 0.02 - 0.01)
    assert off_contour[is_line].max() < 0.0006 and is_line[off_contour < 0.0001].all()
    shown = picture[..., 0] / light * 0.16 - 0.08
    assert abs(shown - heights)[off_contour > 0.001].max() < 0.002


def test_the_shore_is_at_the_lakes_level_and_its_ripples_are_the_same_a_year_on(project):
    lake = Water(
        time=0.25,
        heights=RAMP,
        depths=np.maximum(0.011 - RAMP, 0),
        velocities=np.zeros((*X.shape, 2), np.float32),
        showers=np.zeros((0, 3), np.float32),
        **GRID,
    )
    now, soon, late = (
        project(lake.replace(time=time), colors=["red", "red"], contours=1)
        for time in (0.25, 0.28, 365 * 86400 + 0.28)
    )
    is_blue, heights = now[..., 2] > 100, heights_lit()
    assert is_blue[heights < 0.0095].all() and not is_blue[heights > 0.012].any()
    assert abs(soon - now).max() > 2 and abs(late - soon).max() <= 1


def test_a_range_that_is_upside_down_is_refused():
    with pytest.raises(BadPipeline, match="above lowest"), Rig("sandbox.map", highest=-1):
        pass
