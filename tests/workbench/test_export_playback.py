"""What `pipe export` writes plays back as it was recorded."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensepipe.testing import Rig
from support.exports import exported_lab
from support.touch import run_out

PRESENT = [[], [4], [4, 9], [4, 9], [9], [], [9, 4], []]
NODES = f"""
class Lab(Source):
    bodies: Out[Bodies] = external()
    pose: Out[Pose] = external()
    state: Out[Stylus] = external()
    rate = 10

    def is_finite(self):
        return True

    def step(self):
        n = round(10 * self.now)
        people = [
            Body(id=id, head=vec(id / 10, 1.6, n), left_hand=vec(0, 1, n) if id == 9 else None)
            for id in {PRESENT}[n]
        ]
        self.bodies.send(Bodies(bodies=tuple(people)))
        turn = geometry.yaw_pitch_roll([0.6 * n, 0.1 * n, -0.2 * n])
        self.pose.send(Pose(position=vec(n / 10, 1.6, 0), orientation=turn, tracked=n != 3))
        self.state.send(Stylus(position=vec(n / 100, 0, 0.01), orientation=turn, buttons=n % 3))
        if n == 7:
            self.finish()
"""
STEPS = np.arange(8)
TURNS = Rotation.from_euler("YXZ", np.outer(STEPS, [0.6, 0.1, -0.2]))


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    return exported_lab(tmp_path_factory.mktemp("export"), NODES)


def test_two_people_who_come_and_go(exported):
    with Rig("files.bodies", file=exported / "lab.bodies.csv") as rig:
        rig.run()
        frames = rig.sent("bodies")
    assert [frame.time for frame in frames] == pytest.approx(STEPS / 10)
    assert [[body.id for body in frame.bodies] for frame in frames] == PRESENT
    for n, frame in enumerate(frames):
        for body in frame.bodies:
            assert body.head == pytest.approx([body.id / 10, 1.6, n])
            assert (body.left_hand is None, body.hip) == (body.id == 4, None)


def test_a_pose_that_is_lost_for_a_moment(exported):
    with Rig("sim.head", path=exported / "lab.pose.csv", rate=10) as rig:
        rig.run()
        poses = rig.sent("pose")
    assert [pose.tracked for pose in poses] == (STEPS != 3).tolist()
    for n in STEPS[STEPS != 3]:
        assert poses[n].position == pytest.approx([n / 10, 1.6, 0])
        assert Rotation.from_quat(poses[n].orientation).approx_equal(TURNS[n], atol=1e-6)


def test_a_stylus(exported):
    with Rig("sim.stylus", path=exported / "lab.state.csv", hand="rigid") as rig:
        touch = run_out(rig)
    assert touch.position[100 * STEPS, 0] == pytest.approx(STEPS / 100)
    assert Rotation.from_quat(touch.orientation[100 * STEPS]).approx_equal(TURNS, atol=1e-6).all()
    assert touch.buttons[50::100].tolist() == (STEPS[:-1] % 3).tolist()
