"""`--record` and `pipe replay`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import trimesh
from mcap.reader import make_reader

import sensepipe
from sensepipe import Pose
from sensepipe_plugins.record import Recording, replay
from support.command import eventually
from support.mcaps import bytes_by_channel, fields
from support.painter import Script
from support.soak import in_soak

SMALL = "size=[320, 240]"
# For each: its renderer, its settings, and some of what is computed from its devices.
SYSTEMS = {
    "kinect-table": ("window", [], ["people", "eye", "table"]),
    "realsense-window": ("window", [], ["eye", "screen", "hud"]),
    "bunnyhop": ("window", ["phone.host=127.0.0.1", "phone.port=0"], ["game", "stage.scene"]),
    "phantom-paint": ("window", ["stylus.fallback.path=path.csv"], ["studio", "pen"]),
    "oculus-rift": ("display", ["head.fallback.path=head.csv"], ["eyes"]),
    "openvr": ("headset", ["headset.fallback.path=head.csv"], ["left"]),
}
WANDS = """
class Wand(Source):
    pose: Out[Pose] = external()
    rate = 10

    def start(self):
        log("opened", "wand")

    def step(self):
        self.pose.send(Pose(position=vec(self.now, self.rng.random(), 0)))

class Gain(Filter):
    pose: In[Pose]
    scaled: Out[Pose]
    gain: float = 1

    def step(self):
        if pose := self.pose.fresh():
            self.scaled.send(pose.replace(position=pose.position * self.gain))
            log("notes", pose.time, pose.position[0] * self.gain)
"""
WAND = 'nodes.wand.type = "mine:Wand"\n'
GAIN = 'nodes.gain = { type = "mine:Gain", in.pose = "wand" }\n'
VIRTUAL = ["--virtual-time", "--headless"]


def prepare(pipe, system):
    renderer, settings, computed = SYSTEMS[system]
    Script().stroke((-0.01, -0.02), (0.01, -0.02), seconds=0.3).write(pipe.folder / "path.csv")
    (pipe.folder / "head.csv").write_text("time,x,y,z,yaw\n0,0,0.1,0,0\n9,1,0.1,0,6")
    settings = [*settings, f"{renderer}.{SMALL}", f"{renderer}.rate=10"]
    return renderer, [f"--set={s}" for s in settings], [f"--channel={c}" for c in computed]


def replayed(pipe, name, renderer, channels):
    pipe("replay", "a.mcap", *VIRTUAL, f"--snapshot={name}", f"--record={name}.mcap", *channels)
    picture = (pipe.folder / name / f"{renderer}.png").read_bytes()
    return picture, bytes_by_channel(pipe.folder / f"{name}.mcap")


@pytest.mark.parametrize(
    "system",
    ["phantom-paint", *in_soak("kinect-table", "realsense-window", "bunnyhop", "oculus-rift")],
)
def test_two_virtual_replays_of_a_live_run_agree_bit_for_bit(pipe, system):
    renderer, settings, channels = prepare(pipe, system)
    pipe("run", f"{system}.toml", "--headless", "--for=1", "--record=a.mcap", *settings)
    first, second = (replayed(pipe, name, renderer, channels) for name in "bc")
    assert first == second
    original, again = (Recording(pipe.folder / f"{name}.mcap") for name in "ab")
    assert again.fallbacks == original.fallbacks != {}
    assert sum(map(len, first[1].values())) > 10


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_replay_of_a_virtual_run_agrees_with_it(pipe, system):
    renderer, settings, channels = prepare(pipe, system)
    everything = ["--record=a.mcap", "--channel=*", "--snapshot=a", "--for=1"]
    pipe("run", f"{system}.toml", *VIRTUAL, *everything, *settings)
    picture, computed = replayed(pipe, "b", renderer, channels)
    original = bytes_by_channel(pipe.folder / "a.mcap")
    assert sum(map(len, computed.values())) > 10
    assert computed == {channel: original[channel] for channel in computed}
    assert picture == (pipe.folder / "a" / f"{renderer}.png").read_bytes()


@pytest.fixture
def recorded(pipe):
    """Two seconds of a wand, through a filter."""
    pipe.write(WAND + GAIN, WANDS)
    pipe.run("--virtual-time", "--for=2", "--record=a.mcap", "--set=seed=5")
    for name in ("opened", "notes"):
        (pipe.folder / name).unlink()
    return pipe.folder / "a.mcap"


def notes(pipe):
    return np.loadtxt(pipe.folder / "notes")


def test_a_changed_filter_is_tried_on_yesterdays_data(pipe, recorded):
    pipe("replay", "a.mcap", "p.toml", "--virtual-time", "--set=gain.gain=3")
    assert notes(pipe) == pytest.approx(np.outer(np.arange(20) / 10, [1, 3]))
    assert pipe.lines("opened") == []


def test_it_starts_later_and_goes_faster(pipe, recorded):
    pipe("replay", "a.mcap", "p.toml", "--start=1.25", "--virtual-time")
    state, first, last = (-0.05, 1.2), (0.05, 1.3), (0.65, 1.9)
    assert notes(pipe)[[0, 1, -1]] == pytest.approx(np.array([state, first, last]))
    pipe("replay", "a.mcap", "p.toml", "--speed=50", "--report=report.json")
    assert (notes(pipe)[-1, 1], pipe.report()["seconds"]) == (1.9, 2)
    assert "within the 2 s" in pipe("replay", "a.mcap", "--start=3", status=2).stderr


def test_opening_one_runs_no_code_that_it_names(pipe, recorded):
    (pipe.folder / "mine.py").write_text("open('imported', 'w')")
    assert "'gain', whose code is your own" in pipe("replay", "a.mcap", status=2).stderr
    pipe("export", "a.mcap")
    assert not (pipe.folder / "imported").exists()


def test_a_device_of_ones_own_is_replayed_without_its_code(pipe):
    pipe.write(WAND + 'nodes.moves = { type = "track.gestures", in.pose = "wand" }', WANDS)
    pipe.run("--virtual-time", "--for=1", "--record=a.mcap")
    (pipe.folder / "mine.py").unlink()
    pipe("replay", "a.mcap", "--virtual-time", "--report=report.json")
    assert pipe.report()["nodes"]["moves"]["inputs"]["pose"]["received"] == 10


def test_it_travels_with_its_meshes_and_writes_only_where_it_is_replayed(pipe, tmp_path_factory):
    trimesh.creation.icosphere(2).export(pipe.folder / "ball.obj")
    _, settings, _ = prepare(pipe, "phantom-paint")
    settings += ["--set=studio.mesh=ball.obj", f"--set=studio.output={pipe.folder}/work/ball.ply"]
    pipe("run", "phantom-paint.toml", *VIRTUAL, "--record=a.mcap", "--snapshot=.", *settings)
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    shutil.move(pipe.folder / "a.mcap", elsewhere)
    painting = (pipe.folder / "work/ball-unsaved.ply").read_bytes()
    shutil.rmtree(pipe.folder / "work")
    for name in ("ball.obj", "path.csv"):
        (pipe.folder / name).unlink()
    pipe("replay", "a.mcap", *VIRTUAL, "--snapshot=.", cwd=elsewhere)
    assert (elsewhere / "window.png").read_bytes() == (pipe.folder / "window.png").read_bytes()
    assert (elsewhere / "ball-unsaved.ply").read_bytes() == painting
    assert not (pipe.folder / "work").exists()


def test_chosen_outputs_stand_in_for_all_that_is_behind_them(pipe):
    flags = [*VIRTUAL, "--for=0.5", f"--set=window.{SMALL}"]
    pipe("run", "kinect-table.toml", *flags, "--record=a.mcap", "--channel=people")
    pipe("replay", "a.mcap", *VIRTUAL, "--report=report.json")
    nodes = pipe.report()["nodes"]
    assert ("camera" in nodes, nodes["people"]["type"]) == (False, "record.player")
    assert nodes["eye"]["inputs"]["bodies"]["received"] == 15
    pipe("run", "kinect-table.toml", *flags, "--record=b.mcap", "--channel=window.keys")
    assert "does not hold camera.frame" in pipe("replay", "b.mcap", status=2).stderr


def test_a_pipeline_that_it_does_not_fit(pipe, recorded):
    assert "has no such nodes" in pipe("replay", "a.mcap", "people.toml", status=2).stderr
    pipe.write(WAND, "class Wand(Source):\n    pose: Out[Key] = external()")
    assert "holds a Pose as wand.pose" in pipe("replay", "a.mcap", "p.toml", status=2).stderr


def test_the_mcap_library_reads_it_all_and_nothing_is_overwritten(pipe):
    (pipe.folder / "a.mcap").write_text("yesterday's")
    pipe("run", "people.toml", *VIRTUAL, "--for=0.2", "--record=a.mcap", "--set=seed=3")
    assert (pipe.folder / "a.mcap").read_text() == "yesterday's"
    path = pipe.folder / "a-2.mcap"
    with path.open("rb") as file:
        reader = make_reader(file)
        notes = {note.name: json.loads(note.metadata["json"]) for note in reader.iter_metadata()}
        times = [(m.log_time, m.publish_time) for _, _, m in reader.iter_messages("camera.frame")]
    assert notes["sensepipe"]["pipeline"]["seed"] == 3
    assert notes["sensepipe"]["pipeline"]["nodes"]["people"]["in"] == {"frame": "camera.frame"}
    assert "sensepipe" in notes["sensepipe"]["versions"]
    assert "sim.camera stands in" in notes["fallbacks"]["camera"]
    assert times[3] == (100_000_000, 100_000_000)
    frames = fields(path, "camera.frame")
    assert (len(frames), frames[0]["depth"].shape, frames[0]["scale"]) == (6, (480, 640), 0.001)
    assert path.stat().st_size < 0.5 * 6 * frames[0]["depth"].nbytes


def test_a_run_that_is_killed_loses_only_its_last_moment(pipe):
    pipe.write(WAND + GAIN, WANDS)
    pipe.start("run", "p.toml", "--record=a.mcap")
    eventually(lambda: len(pipe.lines()) > 3 and Recording(pipe.folder / "a.mcap").seconds > 0.5)
    pipe.kill_all()
    eventually(lambda: not pipe.processes())
    (pipe.folder / "notes").unlink()
    assert "was cut off" in pipe("replay", "a.mcap", "p.toml", "--virtual-time").stderr
    assert notes(pipe)[-1, 0] > 0.4


def test_a_gap_is_marked(pipe):
    burst = """
        class Burst(Source):
            number: Out[Number] = external()

            def step(self):
                for value in range(200_000):
                    self.number.send(Number(value=value))
                self.finish()
    """
    pipe.write('nodes.burst.type = "mine:Burst"', burst)
    pipe.run("--record=a.mcap")
    recording = Recording(pipe.folder / "a.mcap")
    kept = sum(1 for _ in recording.entries("burst.number"))
    assert kept + sum(gap.lost for gap in recording.gaps) == 200_000
    assert kept < 200_000
    assert "gaps, in burst.number" in recording.warnings()[0]


def test_from_a_script(pipe, monkeypatch):
    monkeypatch.chdir(pipe.folder)
    Path("head.csv").write_text("time,x,y,z\n0,0,0,0\n1,2,0,0")
    Path("p.toml").write_text('nodes.head = { type = "sim.head", rate = 4 }')
    changes = {"head.path": Path("head.csv"), "head.position": np.array([0, 1.5, 0])}
    report = sensepipe.run("p.toml", virtual=True, record="a.mcap", set=changes)
    assert report["nodes"]["head"]["steps"] == 5
    poses = list(Recording("a.mcap").messages("head.pose", Pose))
    assert [pose.position.tolist() for pose in poses][::2] == [[x, 1.5, 0] for x in (0, 1, 2)]
    assert replay("a.mcap", virtual=True)["nodes"]["head"]["outputs"]["pose"]["sent"] == 5
    with pytest.raises(sensepipe.BadPipeline, match="Did you mean rate"):
        sensepipe.run("p.toml", set={"head.rat": 1})


def test_a_given_pipeline_gets_the_recorded_seed_and_numbers(pipe):
    pipe.write(f"seed = 1\n{WAND}{GAIN}", WANDS.replace("pose.time,", "self.rng.random(),"))
    pipe.run("--virtual-time", "--for=1", "--record=a.mcap", "--set=seed=7", "--set=gain.gain=5")
    said = pipe("replay", "a.mcap", "p.toml", "--virtual-time").stderr
    assert pipe.lines()[:10] == pipe.lines()[10:]
    assert "--set gain.gain=5" in said


def test_a_script_sees_each_edit_of_its_nodes(pipe, monkeypatch):
    monkeypatch.chdir(pipe.folder)
    for name in ("bias", "offset"):
        pipe.write('nodes.a.type = "mine:Own"', f"class Own(Count):\n    {name}: int = 0")
        assert sensepipe.run("p.toml", virtual=True, seconds=0.1, set={f"a.{name}": 1})["seconds"]


def test_it_does_not_name_the_users_home_folder_and_replays_in_another(pipe):
    def live_in(name):
        (home := pipe.folder / name).mkdir()
        pipe.environment |= {"HOME": str(home), "USERPROFILE": str(home)}
        return home

    home = live_in("secret-name")
    (home / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    (home / "head.csv").write_text("time,x,y,z\n0,0,1,0\n1,1,1,0\n")
    (home / "p.toml").write_text("""
        nodes.head.type = "sim.head"
        nodes.a = { type = "scene.objects", objects.a.mesh = "a.obj" }
    """)
    path = f"--set=head.path={home / 'head.csv'}"
    pipe("run", home / "p.toml", path, "--virtual-time", "--for=0.1", "--record=a.mcap")
    assert b"secret-name" not in (pipe.folder / "a.mcap").read_bytes()
    (carried,) = Recording(pipe.folder / "a.mcap").about.files
    assert (carried.path, list(carried.digests)) == ("~/a.obj", ["a.obj"])

    shutil.copy(pipe.folder / "a.mcap", (other := live_in("other")) / "a.mcap")
    shutil.rmtree(home)
    pipe("replay", other / "a.mcap", "--virtual-time", "--record=b.mcap", "--channel=*")
    assert Recording(pipe.folder / "b.mcap").about.files[-1].digests == carried.digests


def test_it_holds_no_token_and_only_the_files_that_a_mesh_reads(pipe):
    from PIL import Image

    (pipe.folder / "textures/large").mkdir(parents=True)
    for name in ("textures/large/vase1.png", "1.png", "textures/vase1.png"):
        Image.new("RGB", (3, 3)).save(pipe.folder / name)
    (pipe.folder / "a.mtl").write_text("newmtl a\nmap_Kd textures/large/vase1.png\n")
    (pipe.folder / "a.obj").write_text("mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    pipe.write("""
        nodes.a = { type = "scene.objects", objects.a.mesh = "a.obj" }
        nodes.phone = { type = "phone.link", host = "127.0.0.1", port = 0 }
    """)
    pipe.run("--for=0.1", "--record=a.mcap", "--channel=*")
    about = Recording(pipe.folder / "a.mcap").about
    assert list(about.files[0].digests) == ["a.obj", "a.mtl", "textures/large/vase1.png"]
    assert ("phone.motion" in about.channels, "phone.scene" in about.channels) == (True, False)
