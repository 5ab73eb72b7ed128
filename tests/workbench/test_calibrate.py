"""`pipe calibrate`, on simulated rigs."""

import tomllib

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensepipe_plugins.calibrate.fitting import fit_floor
from support.soak import in_soak
from support.system import IS_WINDOWS

TURN = Rotation.from_euler("YXZ", [10, -75, 3], degrees=True)
CORNERS = TURN.apply([[0, 0, 0], [1.06, 0, 0], [0, 0.8, 0]]) + np.array([-0.5, -0.3, 1.0])
KEYS = ["lower_left", "lower_right", "upper_left"]
RIG = """# My rig.
[nodes.people]
type = "mine:Helper"

[nodes.eye]
type = "track.viewer"
in.bodies = "people"

[nodes.table]
type = "project.screen"
in.eye = "eye"
lower_left = [0, 0, 0]  # measured with a tape
lower_right = [1, 0, 0]
upper_left = [0, 1, 0]

[nodes.window]
type = "render.window"
in.views = "table"
size = [64, 48]
rate = 2
"""
HELPER = f"""
CORNERS = np.array({CORNERS.tolist()})

class Helper(Source):
    "Follows the marks, as seen by a tracker with 5 mm of noise. The third is taken 20 cm off."
    guide: In[Scene] = optional()
    bodies: Out[Bodies] = external()
    rate = 30
    sights: bool = False
    _hand, _head = vec(0, 0, 2), vec(0, 0.6, 1.4)

    def step(self):
        things = self.guide.latest().objects
        across, up, _ = (things["mark"].position + 1) / 2
        goal = CORNERS[0] + (across, up) @ (CORNERS[1:] - CORNERS[0])
        head = vec(-0.5 if "left" in things["prompt"].text else 0.5, 0.4, 1.1)
        goal = head + 0.55 * (goal - head) / np.linalg.norm(goal - head) if self.sights else goal
        goal = goal + 0.2 * ("\\n3 of" in things["prompt"].text)
        if self.now > 0.5:
            self._hand = self._hand + (goal - self._hand) / 6
            self._head = self._head + (head - self._head) / 6
        hand, head = self.rng.normal([self._hand, self._head], 0.005)
        self.bodies.send(Bodies(bodies=(Body(id=1, head=head, right_hand=hand),)))
"""


def written(pipe, node, keys):
    table = tomllib.loads((pipe.folder / "p.toml").read_text("utf-8-sig"))["nodes"][node]
    return np.array([table[key] for key in keys])


def on_screen(marks):
    return CORNERS[0] + np.asarray(marks) @ (CORNERS[1:] - CORNERS[0])


def save_samples(pipe, marks, points):
    rows = np.hstack([marks, points])
    np.savetxt(pipe.folder / "s.csv", rows, "%.5f", ",", header="u,v,x,y,z", comments="")


OWN_RENDERER = """
class Own(Renderer):
    size = (64, 48)
    ink: str = "red"

    def draw(self, ctx, view):
        ctx.clear(1, 0, 0)
"""
OWN_RIG = RIG.replace('"render.window"', '"mine:Own"').replace("size = [64, 48]", 'ink = "blue"')


@pytest.mark.parametrize("sight", [True, *in_soak(False)])
def test_guided_samples_find_the_corners_within_10_mm(pipe, sight):
    pipe.write(OWN_RIG if sight else RIG, HELPER + OWN_RENDERER)
    before = (pipe.folder / "p.toml").read_bytes()
    flags = ["--virtual-time", "--headless", "--set=people.in.guide=calibration"]
    flags += ["--sight", "--set=people.sights=true"] * sight
    said = pipe("calibrate", "screen", "p.toml", *flags).stdout
    errors = np.linalg.norm(written(pipe, "table", KEYS) - CORNERS, axis=1)
    print(f"sight={sight}: the corners are {np.round(1000 * errors, 1)} mm off")
    assert errors.max() < 0.01
    assert "Left out mark 3, which misses by" in said
    text = (pipe.folder / "p.toml").read_text()
    assert text.startswith("# My rig.")
    assert "]  # measured with a tape" in text
    assert (pipe.folder / "p.toml.bak").read_bytes() == before
    pipe("check", "p.toml")


def test_a_notepad_file_stays_one_and_no_backup_is_lost(pipe):
    pipe.write("", HELPER)
    (pipe.folder / "p.toml").write_bytes(RIG.replace("\n", "\r\n").encode("utf-8-sig"))
    marks = np.random.default_rng(0).random((8, 2))
    save_samples(pipe, marks, on_screen(marks))
    for _ in range(2):
        pipe("calibrate", "screen", "p.toml", "--samples=s.csv")
    after = (pipe.folder / "p.toml").read_bytes()
    assert after.startswith(b"\xef\xbb\xbf# My rig.\r\n")
    assert after.count(b"\n") == after.count(b"\r\n") == RIG.count("\n")
    assert b"[1, 0, 0]" in (pipe.folder / "p.toml.bak").read_bytes()
    assert written(pipe, "table", KEYS) == pytest.approx(CORNERS, abs=2e-4)


GRID = np.mgrid[0:1:3j, 0:1:3j].reshape(2, -1).T


@pytest.mark.parametrize(
    ("marks", "noise", "words"),
    [
        (GRID[:3], 0, "there are 3 samples, and it needs at least 5"),
        (np.outer(np.linspace(0, 1, 9), [1, 1]), 0.001, "lie in a line"),
        (GRID, 0.03, "too poor|agree"),
        (GRID, np.array([[1], [0], [1], [0], [1], [0], [0], [1], [0]]), "too poor|agree"),
    ],
)
def test_poor_samples_are_refused_and_nothing_is_written(pipe, marks, noise, words):
    pipe.write(RIG, HELPER)
    save_samples(pipe, marks, np.random.default_rng(0).normal(on_screen(marks), noise))
    said = pipe("calibrate", "screen", "p.toml", "--samples=s.csv", status=2).stderr
    assert any(part in said for part in words.split("|"))
    assert (pipe.folder / "p.toml").read_text() == RIG


CAMERA = """
from sensepipe_plugins.sim.camera import SimulatedCamera

class Mounted(SimulatedCamera):
    "It is not where its settings say."
    _turn = geometry.yaw_pitch_roll(np.radians([0, 22, -4]))
    placement = Pose(position=vec(0, 1.3, 0), orientation=_turn)
"""


def test_the_floor_gives_a_cameras_height_pitch_and_roll(pipe):
    pipe.write(
        'nodes.camera = { type = "mine:Mounted", head = [0.3, 1.64, 2.5], position = [2, 0, 3] }',
        CAMERA,
    )
    said = pipe("calibrate", "floor", "p.toml", "--virtual-time").stdout
    position, angles = written(pipe, "camera", ["position", "rotation_deg"])
    print(f"height {position[1]} for 1.3; angles {angles} for [0, 22, -4]")
    assert position == pytest.approx([2, 1.3, 3], abs=0.005)
    assert angles == pytest.approx([0, 22, -4], abs=0.15)
    assert " mm" in said


FLOOR = """
class Floor(Source, Placed):
    "Sees nothing but a floor, 2.5 m below. It is not turned as its settings say."
    frame: Out[DepthFrame] = external()
    up: Vec3
    rate = 30

    def step(self):
        lens, (v, u) = Intrinsics(fx=70, fy=70, cx=40, cy=30), np.mgrid[:60, :80]
        metres = -2.5 / (lens.point(u, v, np.ones(u.shape)) @ self.up)
        depth = self.rng.normal(1000 * metres, 3).astype(np.uint16)
        self.frame.send(DepthFrame(depth=depth, scale=0.001, intrinsics=lens))
"""


@pytest.mark.parametrize(
    ("believed", "tilt"),
    [([30, 90, 0], [0, 0]), ([0, 90, 0], [-2, 1]), ([-70, 80, 0], [0, 3]), ([0, 125, 0], [1, 0])],
)
def test_a_camera_that_looks_down_is_levelled_and_not_spun(pipe, believed, tilt):
    tipped = Rotation.from_rotvec([tilt[0], 0, tilt[1]], degrees=True)
    true = tipped * Rotation.from_euler("YXZ", believed, degrees=True)
    up = true.inv().apply([0, 1, 0]).tolist()
    pipe.write(
        f'nodes.camera = {{ type = "mine:Floor", up = {up}, rotation_deg = {believed} }}', FLOOR
    )
    pipe("calibrate", "floor", "p.toml", "--virtual-time")
    position, angles = written(pipe, "camera", ["position", "rotation_deg"])
    assert position[1] == pytest.approx(2.5, abs=0.005)
    found = Rotation.from_euler("YXZ", angles, degrees=True)
    assert np.degrees((found * true.inv()).magnitude()) < 0.1


@pytest.mark.parametrize(("believed", "found"), [(1, 1.2), (2.2, 1.95), (0, 1.95)])
def test_a_small_table_is_told_from_the_floor_around_it_by_the_height_given(believed, found):
    x, y = np.mgrid[-0.9:0.9:60j, -0.55:0.55:40j].reshape(2, -1)
    is_table = (abs(x) < 0.4) & (abs(y) < 0.22)
    z = np.random.default_rng(0).normal(np.where(is_table, 1.2, 1.95), 0.002)
    fit = fit_floor(np.column_stack([x * z, y * z, z]), np.array([0, 0, -1.0]), believed)
    assert fit.answer[1] == pytest.approx(found, abs=0.002)


def test_samples_in_millimetres_with_a_column_to_spare(pipe):
    pipe.write(RIG, HELPER)
    rows = np.column_stack([GRID, 1000 * on_screen(GRID), range(9)])
    header = "U,V,Pos X (mm),Pos Y (mm),Pos Z (mm),Mark"
    np.savetxt(pipe.folder / "s.csv", rows, "%.3f", ",", header=header)
    assert "not used: Mark" in pipe("calibrate", "screen", "p.toml", "--samples=s.csv").stdout
    assert written(pipe, "table", KEYS) == pytest.approx(CORNERS, abs=2e-4)


def test_no_fallback_is_ever_calibrated_and_no_shipped_file_written(pipe):
    assert "pipe new" in pipe("calibrate", "floor", "kinect-table.toml", status=2).stderr
    pipe("new", "mine.toml")
    absent = "OpenNI2 is missing" if IS_WINDOWS else "no camera"
    assert absent in pipe("calibrate", "floor", "mine.toml", status=1).stderr
    flags = ["--set=camera.type=sim.camera", "--virtual-time"]
    assert "floor or table" in pipe("calibrate", "floor", "mine.toml", *flags, status=2).stderr


def test_two_trackers_are_aligned(pipe):
    times = np.arange(0, 21, 0.02)
    path = 0.3 * np.sin(np.outer(times, [0.9, 1.3, 0.5]))
    turn, shift = Rotation.from_euler("YXZ", [140, 20, -10], degrees=True), np.array([1, 0.5, -2])
    own = turn.inv().apply(path - shift)
    own[300:325] += 0.4
    for name, points in [("a", path), ("b", own)]:
        rows = np.column_stack([times, points])
        np.savetxt(pipe.folder / f"{name}.csv", rows, "%.5f", ",", header="time,x,y,z", comments="")
    pipe.write("""
        nodes.a = { type = "sim.head", path = "a.csv", rate = 90 }
        nodes.b = { type = "sim.head", path = "b.csv", rate = 30, position = [5, 5, 5] }
        nodes.noisy = { type = "filter.impair", in.stream = "b", noise = 0.003, delay = 0.1 }
    """)
    said = pipe("calibrate", "align", "p.toml", "a", "noisy", "--virtual-time").stdout
    position, angles = written(pipe, "b", ["position", "rotation_deg"])
    assert position == pytest.approx(shift, abs=0.01)
    assert angles == pytest.approx([140, 20, -10], abs=0.3)
    assert "Left out the sample at 6.2 s" in said


def test_a_device_that_its_class_places_is_aligned_from_there(pipe):
    pipe.write(
        """
        nodes.a = { type = "sim.head" }
        nodes.b = { type = "mine:Raised" }
        """,
        """
        class Raised(Source, Placed):
            pose: Out[Pose]
            position: Vec3 = vec(0, 2, 0)
            rotation_deg: Vec3 = vec(90, 0, 0)
        """,
    )
    moved = np.random.default_rng(0).random((8, 3))
    header = ",".join(f"{device}_{axis}" for device in ("fixed", "moved") for axis in "xyz")
    rows = np.hstack([moved + np.array([0.1, 0, 0]), moved])
    np.savetxt(pipe.folder / "s.csv", rows, "%.5f", ",", header=header, comments="")
    pipe("calibrate", "align", "p.toml", "a", "b", "--samples=s.csv")
    placed = written(pipe, "b", ["position", "rotation_deg"])
    assert placed == pytest.approx(np.array([[0.1, 2, 0], [90, 0, 0]]), abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("screen p.toml --samples=s.csv --sight", "s.csv: needs head_x"),
        ("floor p.toml --level=nan", "--level needs a number"),
        *in_soak(
            ("screen p.toml --samples=s.csv --source=eye", "Leave out --source"),
            ("screen p.toml --samples=s.csv --tolerance=-1", "--tolerance needs a number above 0"),
            ("align p.toml people eye --seconds=0", "--seconds needs a number above 0"),
        ),
    ],
)
def test_a_flag_that_cannot_be_honoured_is_refused(pipe, arguments, words):
    pipe.write(RIG, HELPER)
    save_samples(pipe, GRID, on_screen(GRID))
    assert words in pipe("calibrate", *arguments.split(), status=2).stderr
    assert (pipe.folder / "p.toml").read_text() == RIG
