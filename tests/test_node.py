"""What a node's author can rely on, tried through `sensepipe.testing`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Annotated

import numpy as np
import pytest
from numpy.typing import NDArray

from sensepipe import (
    BadPipeline,
    Check,
    DeviceClock,
    Disconnected,
    Filter,
    In,
    Out,
    OutputPath,
    Placed,
    Pose,
    Queue,
    Sink,
    Source,
    optional,
    vec,
)
from sensepipe.testing import Rig

if TYPE_CHECKING:
    import an_sdk_that_is_not_installed


class Lift(Filter):
    pose: In[Pose]
    lifted: Out[Pose]
    height: float = 0.2
    _device: an_sdk_that_is_not_installed.Device

    def step(self):
        if pose := self.pose.latest():
            self.lifted.send(Pose(position=pose.position + vec(0, self.height, 0)))


class Ticker(Source):
    pose: Out[Pose]

    def step(self):
        self.pose.send(Pose(position=self.rng.random(3)))


def test_a_filter_steps_on_news_and_passes_on_the_time_of_measurement():
    with Rig(Lift, height=0.5) as rig:
        rig.run(1)
        assert rig.sent("lifted") == []
        rig.send("pose", Pose(position=vec(0, 1, 0), time=0.25))
        assert rig.sent("lifted") == [Pose(position=vec(0, 1.5, 0), time=0.25)]


def test_a_filter_with_a_rate_ignores_news_and_stamps_now():
    with Rig(Lift, rate=2) as rig:
        for _ in range(10):
            rig.send("pose", Pose(position=vec(0, 1, 0), time=-1))
        rig.run(1.5)
        assert [pose.time for pose in rig.sent("lifted")] == [0, 0.5, 1]


def test_a_rate_does_not_drift():
    with Rig(Ticker, rate=30) as rig:
        rig.run(100)
        assert [pose.time for pose in rig.sent("pose")] == [tick / 30 for tick in range(3000)]


def test_wake_at_and_wake_step_a_source_until_it_finishes():
    class Player(Source):
        def start(self):
            self._times = []

        def step(self):
            self._times.append(self.now)
            if len(self._times) == 1:
                self.wake_at(7)
                self.wake_at(2)
            elif len(self._times) == 3:
                self.wake()
            elif len(self._times) == 4:
                self.wake_at(9)
                self.finish()

    with Rig(Player) as rig:
        rig.run()
    assert rig.node._times == [0, 2, 7, 7] and rig.finished


def test_settings_may_be_arrays_and_each_node_has_its_own_defaults():
    class Keeper(Sink):
        matrix: NDArray[np.float32]
        seen: list[int] = []
        extra: Queue[Pose] = optional()

        def start(self):
            self.seen.append(1)

    for _ in range(2):
        with Rig(Keeper, matrix=[[1, 2], [3, 4]]) as rig:
            assert rig.node.seen == [1] and rig.node.matrix.dtype == np.float32


def test_ports_may_be_derived_from_settings():
    class Fan(Source):
        names: list[str]

        def extra_ports(self):
            return dict.fromkeys(self.names, Out[Pose])

        def step(self):
            self.left.send(Pose(position=vec(1, 2, 3)))

    with Rig(Fan, names=["left", "right"]) as rig:
        rig.run(1)
        assert (len(rig.sent("left")), len(rig.sent("right"))) == (1, 0)


def test_an_output_path_never_overwrites(tmp_path, monkeypatch):
    class Save(Sink):
        to: list[OutputPath] = ["results/a.csv"]

        def start(self):
            self.to[0].write_text(self.to[0].name)

    monkeypatch.chdir(tmp_path)
    for _ in range(3):
        with Rig(Save):
            pass
    saved = {path.name: path.read_text() for path in (tmp_path / "results").iterdir()}
    assert saved == {name: name for name in ["a.csv", "a-2.csv", "a-3.csv"]}


def test_events_left_unread_by_an_unplugging_arrive_afterwards():
    class Printer(Sink):
        pose: Queue[Pose]
        printed: list[float] = []

        def step(self):
            for pose in self.pose:
                self.printed.append(pose.time)
                if pose.time == 0:
                    raise Disconnected("out of paper")

    with Rig(Printer) as rig:
        for time in range(3):
            rig.send("pose", Pose(time=time, position=vec(0, 0, 0)))
        rig.run(1)
    assert rig.node.printed == [0, 1, 2] and len(rig.said) == 2


def test_a_source_is_finite_if_its_own_code_calls_finish():
    class Decorated(Source):
        @np.errstate(all="ignore")
        def step(self):
            self.finish()

    class Live(Source):
        def stop(self):
            self._sdk.finish()

    assert Decorated().is_finite() and not Live().is_finite()


def test_the_rig_reports_bad_settings_and_the_nodes_own_errors():
    class Faulty(Source):
        def step(self):
            raise KeyError("mine")

    with pytest.raises(BadPipeline, match="Did you mean height"):
        Rig(Lift, heigth=1)
    with pytest.raises(KeyError, match="mine"), Rig(Faulty) as rig:
        rig.run(1)


def test_prediction_is_capped_and_off_when_untracked():
    pose = Pose(time=1, position=vec(0, 0, 0), velocity=vec(1, 0, 0), angular_velocity=vec(0, 2, 0))
    assert pose.predicted(1.05).position == pytest.approx([0.05, 0, 0])
    assert pose.predicted(1.05).orientation == pytest.approx([0, math.sin(0.05), 0, math.cos(0.05)])
    assert pose.predicted(9).position == pytest.approx([0.1, 0, 0])
    assert pose.predicted(9).time == 1
    assert not pose.replace(tracked=False).predicted(9).position.any()


def test_a_device_is_placed_by_yaw_then_pitch_then_roll():
    class Device(Source, Placed):
        pass

    with Rig(Device, position=[1, 2, 3], rotation_deg=[90, 30, 90]) as rig:
        forward, right = rig.node.placement.to_room(np.array([[0, 0, 1], [1, 0, 0]])) - (1, 2, 3)
    assert forward == pytest.approx([math.sqrt(0.75), -0.5, 0])
    assert right == pytest.approx([0.5, math.sqrt(0.75), 0])


@pytest.mark.parametrize("speed", [1 - 1e-4, 1 + 1e-4])
def test_a_device_clock_sees_through_delay_drift_and_wraps(speed):
    class Now:
        now = 0.0

    node, rng = Now(), np.random.default_rng(0)
    clock, taken, times = DeviceClock(node), np.arange(0, 300, 1 / 30), []
    for time in taken:
        node.now = time + rng.uniform(0, 0.02)
        times.append(clock.run_time((50 + time * speed) % 71.6))
    assert (np.diff(times) >= 0).all()
    assert np.percentile(abs(times - taken), 95) < 0.003


def _is_csv(path):
    if path.suffix != ".csv":
        raise ValueError("must end in .csv.")


class Logger(Source):
    file: Annotated[OutputPath, Check(_is_csv)]


@pytest.mark.parametrize("file, fault", [("", "needs a path"), ("log.txt", "must end in .csv")])
def test_a_file_to_write_is_checked_as_any_setting_is(file, fault):
    with pytest.raises(BadPipeline, match=fault):
        Rig(Logger, file=file)
