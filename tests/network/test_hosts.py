"""Separate `pipe` commands, on hosts whose network is slow, lossy and cut."""

import shutil
import subprocess
import sys
import time

import numpy as np
import pytest

from support.command import ROOT, eventually
from support.gltf import slider
from support.hosts import address_of
from support.soak import in_soak

STREAMS = """
nodes.stamp.type = "mine:Stamp"
nodes.look = { type = "mine:Look", in.stamped = "stamp", to = "newest", machine = "two" }
nodes.tally = { type = "mine:Tally", in.stamped = "stamp", to = "every", machine = "two" }
"""
FRAMES = """
nodes.camera = { type = "mine:Stamp", rate = 30, pixels = 307200 }
nodes.frames = { type = "mine:Look", in.stamped = "camera", to = "frames", machine = "two" }
nodes.local = { type = "mine:Tally", in.stamped = "stamp", to = "local" }
"""


def test_times_agree_within_1_ms_over_a_delay_with_a_skewed_clock(rig, tmp_path):
    rig = rig(STREAMS, delay_ms=10)
    library = tmp_path / "fast_clock.so"
    source = ROOT / "tests/support/fast_clock.c"
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", library, source], check=True)
    skew = ["unshare", "--time", "--monotonic=86400", "env", f"LD_PRELOAD={library}"]
    rig.start("one", before=[*skew, f"DRIFT_FROM={time.monotonic_ns() + 86400 * 10**9}"])
    rig.start("two")
    rig.notes("newest", 700)
    for _ in range(20):  # a busy computer makes the link uneven, for a while
        _, _, true_age, age = rig.notes("newest", 200)
        if (error := np.quantile(abs(age - true_age)[-500:], 0.95)) < 0.001:
            break
    link = rig.stop("two")["link"]["details"]["one"]
    print(f"times agree to {1e3 * error:.2f} ms; {link}")
    assert error < 0.001
    assert np.median(true_age) > 0.01
    assert link["round_trip_ms"] > 19
    assert link["drift_ppm"] == pytest.approx(500, abs=300)


@pytest.mark.parametrize("seconds", [3.5, *in_soak(0.6)])
def test_after_a_cut_nothing_stale_comes_and_gaps_are_counted(rig, seconds):
    rig = rig(STREAMS + FRAMES)
    for name in ("two", "one"):
        rig.start(name)
    rig.notes("frames", 10)
    rig.hosts.cut("two")
    cut_at = time.time()
    rig.notes("local", round(100 * seconds))  # which is not held up
    rig.hosts.cut("two", False)
    mended_at = time.time()
    rig.notes("frames", 30)
    link = rig.stop("two")["link"]["details"]["one"]
    rig.stop("one")
    for name in ("newest", "frames"):
        _, came, true_age, age = rig.notes(name)
        first = np.flatnonzero(came > mended_at)[0]
        print(f"{name}: fresh {came[first] - mended_at:.2f} s after a cut of {seconds} s")
        assert came[first] - true_age[first] > cut_at + 0.2
        assert np.median(abs(age - true_age)[first:]) < 0.005
    values, came, true_age, _ = rig.notes("every")
    assert (np.diff(values) > 0).all()
    assert link["gaps"] == (np.diff(values) - 1).sum() >= 100 * (seconds - 1.1)
    assert (np.diff(rig.notes("local")[0]) == 1).all()


def test_connections_that_were_cut_while_full_are_replaced(rig):
    rig = rig("""
        nodes.near = { type = "mine:Stamp", rate = 10, pixels = 2_000_000 }
        nodes.far = { type = "mine:Stamp", rate = 10, pixels = 2_000_000, machine = "two" }
        nodes.out = { type = "mine:Look", in.stamped = "near", to = "out", machine = "two" }
        nodes.back = { type = "mine:Look", in.stamped = "far", to = "back" }
        nodes.beat = { type = "mine:Stamp" }
        nodes.local = { type = "mine:Tally", in.stamped = "beat", to = "local" }
    """)
    for name in ("one", "two"):
        rig.start(name)
    rig.notes("out", 3)
    for ticks in (70, 110, 330):
        rig.hosts.cut("two")
        rig.notes("local", ticks)
        rig.hosts.cut("two", False)
        mended_at = time.time()
        for name in ("out", "back"):
            came = rig.notes(name, 3)[1]
            print(f"{name}: {came[came > mended_at][0] - mended_at:.2f} s after {ticks / 100} s")
    rig.hosts.cut("two")
    rig.notes("local", 40)
    for name in ("one", "two"):  # nor does a full connection hold up the end
        assert rig.stop(name)["link"]["restarts"] == 0
        assert "killed" not in "".join(rig.pipe.lines(f"{name}.said"))


def test_a_lossy_link_keeps_order_and_compressed_frames_whole(rig):
    rig = rig(STREAMS + FRAMES)
    rig.hosts.lose("two", 5)
    rig.start("one", f'--set=machines.one={{address = "{address_of(0)}", compress = true}}')
    rig.start("two")
    rig.notes("frames", 60)
    link = rig.stop("two")["link"]["details"]["one"]
    values = rig.notes("every")[0]
    assert (np.diff(values) > 0).all()
    assert (link["gaps"], link["bad"]) == ((np.diff(values) - 1).sum(), 0)
    received = int(rig.hosts.run("two", "cat", "/sys/class/net/cable/statistics/rx_bytes"))
    assert received < 5 * 614400


def test_machines_die_and_return_and_a_still_state_comes_again(rig):
    once = """
        class Once(Stamp):
            rate = None
    """
    rig = rig(STREAMS.replace("mine:Stamp", "mine:Once"), nodes=once)
    rig.start("two")
    rig.says("two", f"one is waiting: nothing runs at {address_of(0)}:7447")
    rig.start("one")
    rig.notes("newest", 1)
    for victim in ("two", "one"):
        rig.runs[victim].kill()
        rig.says({"one": "two", "two": "one"}[victim], f"{victim} is down: nothing runs")
        rig.start(victim)
        *_, true_age, age = rig.notes("newest", 1)
        assert age[-1] == pytest.approx(true_age[-1], abs=0.05)
    assert len(rig.pipe.lines("every")) <= 2  # an event is never repeated
    sockets = rig.hosts.run("two", "ss", "--no-header", "--listening", "--tcp", "--udp", "-n")
    assert [line.split()[4] for line in sockets.splitlines()] == [f"{address_of(1)}:7447"]


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("p.toml", '"every"', '"all"', "the two differ in nodes.tally"),
        *in_soak(("mine.py", "truth: float", "truth: float | None", "in the layout of Stamped")),
        ("p.keys", None, None, "not from the same `pipe keys`"),
    ],
)
def test_a_refusal_is_explained_on_both_sides(rig, file, old, new, words):
    rig = rig(STREAMS)
    other = rig.pipe.folder / "other"
    shutil.copytree(rig.pipe.folder, other)
    if old:
        (other / file).write_text((other / file).read_text().replace(old, new))
    else:
        shutil.rmtree(other / file)
        rig.pipe("keys", "other/p.toml")
    rig.start("one")
    rig.start("two", file="other/p.toml")
    for name in ("one", "two"):
        rig.says(name, words)
    link = rig.stop("two")["link"]["details"]["one"]
    assert (link["state"], link["received"]) == ("refused", 0)


def test_a_stylus_feels_a_far_scene_and_stays_calm_through_a_cut(rig):
    nodes = """
        class Lift(Source):
            scene: Out[Scene]
            rate = 30

            def step(self):
                height = -0.012 + 0.003 * np.sin(3 * self.now)
                plate = Model(mesh="box", size=(0.1, 0.02, 0.1), position=vec(0, height, 0))
                self.scene.send(Scene(objects={"plate": plate}))

        class Feel(Sink):
            state: Queue[Stylus]
            rate = 20

            def step(self):
                for state in self.state:
                    log("forces", state.force[1], state.time)
    """
    pipeline = """
        nodes.plate.type = "mine:Lift"
        nodes.feel = { type = "mine:Feel", in.state = "stylus", machine = "two" }
        [nodes.stylus]
        type = "sim.stylus"
        machine = "two"
        in.scene = "plate"
        path = "path.csv"
        hand = "rigid"
    """
    rig = rig(pipeline, nodes=nodes)
    rows = [f"{t},{0.01 * (t % 2)},{-0.006 if t % 4 else 0.01},0" for t in range(100)]
    (rig.pipe.folder / "path.csv").write_text("\n".join(["time,x,y,z", *rows]))
    rig.start("one")
    rig.start("two")
    eventually(lambda: rig.notes("forces", 100)[0][-1] > 0.5)
    rig.hosts.cut("two")
    rig.says("two", "one is down")
    rig.notes("forces", 500)
    rig.hosts.cut("two", False)
    force, times = rig.notes("forces", 2000)
    assert 0.5 < force.max() <= 400 * 0.0071
    rises = np.diff(force)[np.diff(times) < 0.002]
    assert rises.max() < 0.3


def test_a_burst_and_the_last_words_of_a_run_all_arrive(rig):
    nodes = """
        class Burst(Count):
            def step(self):
                if "is up" in Path("one.said").read_text():
                    for value in range(900):
                        self.number.send(Number(value=value))
                    self.end_run()
    """
    pipeline = """
        nodes.burst.type = "mine:Burst"
        nodes.note = { type = "mine:Note", in.number = "burst", machine = "two" }
    """
    rig = rig(pipeline, nodes=nodes)
    for name in ("one", "two"):
        rig.start(name)
    assert rig.runs["one"].wait() == 0
    rig.stop("two")
    assert rig.pipe.numbers() == list(range(900))


def test_a_queue_that_outruns_its_cable_goes_on_with_gaps(rig):
    rig = rig(FRAMES.replace("mine:Look", "mine:Tally") + 'nodes.stamp.type = "mine:Stamp"')
    slow = "tc qdisc add dev cable root tbf rate 80mbit burst 64k latency 20ms"
    rig.hosts.run("one", *slow.split())
    for name in ("one", "two"):
        rig.start(name)
    assert (np.diff(rig.notes("frames", 90)[0]) > 0).all()
    rig.says("two", "were lost from camera-stamped")


def test_a_pose_never_waits_behind_a_frame_on_a_slow_cable(rig):
    """Each frame takes 0.5 s to cross, so poses that were sent after it must arrive before it."""
    rig = rig(
        """
        nodes.both.type = "mine:Both"
        [nodes.order]
        type = "mine:Order"
        in = { frame = "both.frame", pose = "both.pose" }
        machine = "two"
        """,
        nodes="""
        class Both(Source):
            frame: Out[Stamped]
            pose: Out[Pose]
            rate = 20
            _sent = 0
            def step(self):
                self._sent += 1
                bulk = np.zeros(1_250_000, np.uint16)
                self.frame.send(Stamped(value=self._sent, truth=0, bulk=bulk))
                self.pose.send(Pose(position=vec(self._sent, 0, 0)))
        class Order(Sink):
            frame: In[Stamped]
            pose: In[Pose]
            _pose = 0
            def step(self):
                if frame := self.frame.fresh():
                    log("order", frame.value, self._pose)
                if pose := self.pose.fresh():
                    self._pose = pose.position[0]
        """,
    )
    slow = "tc qdisc add dev cable root tbf rate 40mbit burst 16k latency 10ms"
    rig.hosts.run("one", *slow.split())
    for name in ("one", "two"):
        rig.start(name)
    frames, poses_by_then = rig.notes("order", 3)
    assert np.median(poses_by_then - frames) > 1  # in one order of arrival it would be 0 at most


def test_times_inside_a_message_are_converted_with_it(rig):
    rig = rig(
        """
        nodes.track.type = "mine:Track"
        nodes.compare = { type = "mine:Compare", in.hands = "track", machine = "two" }
        """,
        nodes="""
        class Hands(Message):
            left: Pose
            due: Time
        class Track(Source):
            hands: Out[Hands]
            rate = 50
            def step(self):
                left = Pose(time=self.now - 0.125, position=vec(0, 0, 0))
                self.hands.send(Hands(time=left.time + 0.125, left=left, due=left.time + 2))
                log("sent", 1)
        class Compare(Sink):
            hands: In[Hands]
            def step(self):
                if hands := self.hands.fresh():
                    log("gaps", hands.time - hands.left.time, hands.due - hands.time)
        """,
    )
    rig.start("one")
    rig.notes("sent", 25)  # so that the two clocks differ
    rig.start("two")
    behind, ahead = rig.notes("gaps", 5)
    assert behind == pytest.approx(0.125) and ahead == pytest.approx(1.875)


def test_machines_that_began_at_different_moments_animate_together(rig, pipe):
    slider().save(pipe.folder / "a.glb")
    rig = rig(
        """
        [nodes]
        near = { type = "scene.objects", objects.a = { mesh = "a.glb", animation = 0 } }
        far.type = "scene.objects"
        far.objects.a = { mesh = "a.glb", animation = 0 }
        far.machine = "two"
        first = { type = "mine:Began", in.scene = "near", to = "first" }
        second = { type = "mine:Began", in.scene = "far", to = "second", machine = "two" }
        """,
        nodes="""
        class Began(Sink):
            "Notes when the animation started, by the wall clock."
            scene: In[Scene]
            to: str
            rate = 20
            def step(self):
                if scene := self.scene.latest():
                    log(self.to, time.time() - self.now + scene.objects["a"].animation_start)
        """,
    )
    rig.start("one")
    began = np.median(rig.notes("first", 10))
    rig.start("two")
    eventually(lambda: abs(np.median(rig.notes("second", 5)[0, -5:]) - began) < 0.01)


def test_a_process_ends_cleanly_while_a_session_is_still_closing(rig):
    script = """if True:
        import sys, time
        from sensepipe_plugins.network.session import close_all, zenoh

        class Lingering:
            "It keeps returning from Zenoh, so it is sure to do so as Python shuts down."
            def close(self):
                while True:
                    zenoh.open(zenoh.Config.from_json5("{scouting: {delay: 0}}")).close()
            def __del__(self, sleep=time.sleep):
                sleep(1)

        close_all([Lingering()])
        sys.slow_to_shut_down = Lingering()
    """
    hosts = rig(STREAMS).hosts
    assert subprocess.run([*hosts.within("one"), sys.executable, "-c", script]).returncode == 0
