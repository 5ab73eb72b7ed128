"""The shipped table, from its TOML to its picture."""

import numpy as np
import pytest
from PIL import Image

from support.command import TABLE
from support.pictures import is_red, middle_of, pixel_where_line_meets_screen
from support.scoring import points, read_table
from support.system import linux_only

CORNERS = [[-0.53, -0.3, 0.955], [0.53, -0.3, 0.955], [-0.53, -0.3, 0.09]]
WATCHED = TABLE + '[nodes.watch]\ntype = "mine:Watch"\nin = { bodies = "people", eye = "eye" }'
NEEDS_OPENNI = linux_only("a .oni file needs the real OpenNI2, which no package gives Windows")
WATCH = """
class Watch(Sink):
    bodies: Queue[Bodies]
    eye: Queue[Pose]
    def step(self):
        for seen in self.bodies:
            log("heads", seen.time, *(seen.bodies[0].head if seen.bodies else [np.nan] * 3))
        for pose in self.eye:
            log("eyes", *pose.position, *pose.velocity)
"""


@NEEDS_OPENNI
def test_a_real_recording_plays_whole_and_ends_by_itself(pipe, data):
    recording = f"camera.file={data / 'recordings/wave.oni'}"
    result = pipe.run("--set", recording, "--snapshot", "out", file="kinect-table.toml")
    camera, frames = result.nodes["camera"], result.nodes["people"]["inputs"]["frame"]
    assert camera["type"] == "kinect.camera" and camera["outputs"]["frame"]["sent"] == 72
    assert frames["received"] + frames["dropped"] == 72
    assert Image.open(pipe.folder / "out/window.png").size == (1280, 1044)


@NEEDS_OPENNI
def test_the_head_in_the_recording_is_where_the_labels_say(pipe, data):
    pipe.write(WATCHED, WATCH)
    pipe.run("--virtual-time", "--set", f"camera.file={data / 'recordings/wave.oni'}")
    heads = np.loadtxt(pipe.folder / "heads")[:, 1:]
    labels = points(read_table(data / "depth/utd/wave-1/truth.csv"), "head")
    assert (np.linalg.norm(heads - labels, axis=1) < 0.1).mean() >= 0.95
    assert abs(heads[:, 0] - labels[:, 0]).mean() < abs(heads[:, 0] + labels[:, 0]).mean() / 2


def test_the_rabbit_is_drawn_for_the_tracked_eye(pipe):
    pipe.write(WATCHED, WATCH)
    dot = "models.objects.rabbit={mesh='sphere',size=0.01,position=[-0.2,-0.2,0.5],color='red'}"
    still = ["camera.fallback.head=[0.25,0.3,1.2]", "camera.fallback.travel=[0,0,0]"]
    pipe.run(
        "--virtual-time", "--for", 1, "--snapshot", ".", *(f"--set={s}" for s in [dot, *still])
    )
    eye = np.loadtxt(pipe.folder / "eyes")[-1, :3]
    assert eye == pytest.approx([0.25, 0.3, 1.2], abs=0.03)
    expected = pixel_where_line_meets_screen(CORNERS, eye, [-0.2, -0.2, 0.5], (1280, 1044))
    assert middle_of(is_red(Image.open(pipe.folder / "window.png"))) == pytest.approx(
        expected, abs=1
    )


def test_two_virtual_runs_agree_bit_for_bit(pipe):
    pipe.write(WATCHED, WATCH)
    outcomes = []
    for hash_seed in "12":
        pipe.environment["PYTHONHASHSEED"] = hash_seed
        pipe.run("--virtual-time", "--for", 1, "--snapshot", ".")
        files = [pipe.folder / name for name in ("heads", "eyes", "window.png")]
        assert len(set(pipe.lines("heads"))) == 30 and is_red(Image.open(files[2])).sum() > 5000
        outcomes.append([file.read_bytes() for file in files])
        for file in files:
            file.unlink()
    assert outcomes[0] == outcomes[1]


def test_the_table_shows_a_hand_that_is_held_over_it(pipe):
    (pipe.folder / "hand.csv").write_text(
        "time,head_x,head_y,head_z,right_hand_x,right_hand_y,right_hand_z\n0,0,0.2,1.05,0.2,-0.2,0.6\n"
    )
    pipe.write(
        TABLE.replace('"track.bodies"\nin.frame = "camera"', '"files.bodies"\nfile = "hand.csv"')
    )
    pipe.run("--virtual-time", "--snapshot", ".")
    green = is_red(np.asarray(Image.open(pipe.folder / "window.png"))[..., [1, 0, 0]])
    expected = pixel_where_line_meets_screen(
        CORNERS, np.array([0, 0.2, 1.05]), [0.2, -0.2, 0.6], (1280, 1044)
    )
    assert middle_of(green) == pytest.approx(expected, abs=1)


def test_the_people_view_marks_a_real_person_in_their_point_cloud(pipe, data):
    clip = ["camera.type=files.depth", f"camera.folder={data / 'depth/stills/jaimez-hands-up'}"]
    at_the_sensor = ["view.position=[0,0,0]", "view.fov_deg=48.94", "window.size=[640,480]"]
    settings = [f"--set={setting}" for setting in clip + at_the_sensor]
    pipe.run("--virtual-time", "--snapshot", ".", *settings, file="people.toml")
    red, green, blue = (
        np.asarray(Image.open(pipe.folder / "window.png")).astype(int).transpose(2, 0, 1)
    )
    assert (red + green + blue > 0).mean() > 0.15
    assert middle_of((red > 90) & (green > 0.7 * red) & (blue < 0.35 * red)) == pytest.approx(
        [340, 137], abs=12
    )
    assert middle_of((green > 100) & (red < 0.3 * green) & (blue < 0.7 * green)) == pytest.approx(
        [232, 145], abs=20
    )
