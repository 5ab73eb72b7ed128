"""`pipe calibrate projector`, on rigs that are ray-traced independently."""

import re
import tomllib

import numpy as np
import pytest
from PIL import Image

from sensepipe_plugins.calibrate.fitting import PoorFit
from sensepipe_plugins.calibrate.projector_fit import measure_projector
from support.command import ROOT
from support.projector_rigs import World, calibrated_misses, film
from support.soak import in_soak

COARSE = (160, 120)


@pytest.mark.parametrize(
    ("seed", "changes"),
    [pytest.param(0, {"rate": 6}, marks=pytest.mark.wine), (1, {"rate": 10, "delay": 1.8})],
)
def test_with_a_coarse_camera_dots_land_within_2_pixels_of_1920(seed, changes):
    assert calibrated_misses(World(seed, resolution=COARSE, changes=changes)).max() < 2


@pytest.fixture(scope="module")
def footage():
    return film(World(2, resolution=COARSE, changes={"rate": 10}))


@pytest.mark.parametrize(
    ("relief", "changes", "words"),
    [
        (0, {"bow": 0.01}, "too flat.*Put a box"),
        (0.04, {}, r"too flat: the picture could land [\d.]+ pixels off"),
        (0.15, {"power": 0.001, "ambient": 1}, "too dim.*Darken the room"),
        (0.15, {"cover": 0.85}, r"is covered.*only \d+%"),
        (0.15, {"blur": 3}, "cannot read them"),
    ],
)
def test_a_rig_that_cannot_decide_is_refused_by_name(relief, changes, words):
    world = World(2, relief, resolution=(128, 96), changes={"rate": 10, **changes})
    with pytest.raises(PoorFit, match=words):
        measure_projector(film(world), 2)


def bumped(depths):
    return np.concatenate([depths[:-8], 1.04 * depths[-8:]])


@pytest.mark.parametrize(
    ("field", "spoil", "words"),
    [
        ("depths", np.zeros_like, "camera is covered"),
        ("depths", bumped, "moved"),
        ("brightness", lambda levels: np.full_like(levels, 765), "dazzled"),
        ("changes", lambda times: times - 2.3, "over 2 s late"),
    ],
)
def test_spoilt_footage_is_refused_by_name(footage, field, spoil, words):
    with pytest.raises(PoorFit, match=words):
        measure_projector(footage._replace(**{field: spoil(getattr(footage, field))}), 2)


RIG = """# My rig.
[nodes.camera]
type = "mine:Camera"
in.photos = "window"
in.stray = "other_window"
color = false

[nodes.beamer]
type = "project.projector"
throw_ratio = 1.2  # from the data sheet

[nodes.window]
type = "mine:Dots"
in.views = "beamer"
warp.corners = [[0, 0], [1, 0.01], [0.99, 1], [0.01, 0.99]]

[nodes.other]
type = "project.projector"

[nodes.other_window]
type = "render.window"
in.views = "other"
size = [16, 16]
background = "white"
"""
WORLD = {"size": (480, 270), "resolution": COARSE, "changes": {"mirrored": True}}
NODES = f"""
sys.path.append({str(ROOT / "tests")!r})

class Camera(Source):
    "Like a Kinect, it has another lens when its colour is off."
    photos: Queue[Photo]
    stray: Queue[Photo]
    frame: Out[DepthFrame] = external()
    color: bool = True
    rate = 10

    def start(self):
        from support.projector_rigs import World
        self._world, self._last = World(3, **{WORLD}), None

    def step(self):
        assert not (self.color and any(photo.pixels.any() for photo in self.stray))
        for photo in self.photos:
            if not np.array_equal(green := photo.pixels[..., 1].copy(), self._last):
                self._world.show(photo.time, lambda x, y: green[np.int32(y), np.int32(x)] / 255)
            self._last = green
        frame = self._world.frame(self.now)
        if not self.color:
            frame = frame.replace(color=None, intrinsics=frame.intrinsics.replace(fx=160))
        self.frame.send(frame)

class Dots(Renderer):
    size = (480, 270)

    def draw(self, ctx, view):
        clip = np.load("targets.npy") @ (view.projection @ view.view).T
        program = ctx.program(
            "#version 330\\nin vec4 p; void main() {{ gl_Position = p; }}",
            "#version 330\\nout vec4 c; void main() {{ c = vec4(1); }}",
        )
        ctx.point_size = 3
        ctx.vertex_array(program, ctx.buffer(clip.astype("f4")), "p").render(ctx.POINTS)
"""
FLAGS = ["--virtual-time", "--headless"]


def test_the_command_copes_with_a_mirror_a_keystone_two_projectors_and_an_own_renderer(pipe):
    world = World(3, **WORLD)
    targets = world.targets()
    np.save(pipe.folder / "targets.npy", np.c_[targets, np.ones(len(targets))])
    pipe.write(RIG, NODES)
    pipe("calibrate", "projector", "p.toml", "--projector=beamer", *FLAGS)
    text = (pipe.folder / "p.toml").read_text()
    assert (pipe.folder / "p.toml.bak").read_text() == RIG
    assert "  # from the data sheet" in text
    assert tomllib.loads(text)["nodes"]["camera"]["color"] is True

    pipe("run", "p.toml", "--for=0.05", "--snapshot=.", "--set=camera.color=false", *FLAGS)
    assert world.misses(np.asarray(Image.open(pipe.folder / "window.png"))).max() < 1


def manuals_rig(pipe):
    page = (ROOT / "docs/projector-calibration.md").read_text("utf-8")
    pipe.write(rig := re.search(r"# simulated\.toml\n(.*?)```", page, re.S)[1])
    small = ["camera.resolution=[160,120]", "camera.rate=10", "window.size=[320,240]"]
    return rig, ["calibrate", "projector", "p.toml", *FLAGS, *(f"--set={s}" for s in small)]


@pytest.mark.soak
def test_the_manuals_simulated_rig_is_found(pipe):
    pipe(*manuals_rig(pipe)[1])
    nodes = tomllib.loads((pipe.folder / "p.toml").read_text())["nodes"]
    for key in ("position", "throw_ratio", "shift"):
        assert nodes["projector"][key] == pytest.approx(nodes["light"][key], abs=0.02)


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--camera=camera", "no colour"),
        *in_soak(("--set=window.warp.grid=[[[0,0],[1,0]],[[0,1],[1,1]]]", "has a warp.grid")),
    ],
)
def test_a_refusal_changes_nothing(pipe, flag, words):
    rig, command = manuals_rig(pipe)
    process = pipe.start(*command, flag)
    said = process.communicate()[1]
    assert process.returncode != 0
    assert words in said
    assert "Traceback" not in said
    assert [path.name for path in pipe.folder.glob("p*")] == ["p.toml"]
    assert (pipe.folder / "p.toml").read_text() == rig
