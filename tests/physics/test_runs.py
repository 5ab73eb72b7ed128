"""Whole pipelines, through the command."""

import math

import pytest

from support.sounds import RATE, onsets, read_wav

THINGS = """
[nodes.room]
type = "scene.objects"
objects.floor = { mesh = "plane", size = 2 }
objects.door = { mesh = "box", size = 0.1, position = [1, 1, 0], mass = 1, hinge = { axis = [0, 0, 1], pivot = [-0.2, 0, 0], limits_deg = [-30, 0] } }

[nodes.toys]
type = "scene.objects"
objects.floor = { position = [0, 0.5, 0] }
objects.dice = { mesh = "box", size = 0.04, parent = "floor", mass = 0.02, bounce = 0.3, angular_velocity_deg = [90, 200, 30], positions = [[0, 0, 0], [0.01, 0.07, 0]] }
"""  # noqa: E501
WORLD = """
[nodes.world]
type = "physics.world"
in.scene = ["room", "toys"]

[nodes.knocks]
type = "physics.knocks"
in.contacts = "world"

[nodes.speakers]
type = "sound.out"
in.scene = "knocks"
file = "heard.wav"

[nodes.log]
type = "mine:Log"
in.scene = "world"
"""
NODES = """
class Log(Sink):
    scene: In[Scene]

    def stop(self):
        things = self.scene.latest().objects
        log("notes", things["door"].joint.position)
        log("notes", " ".join(things))
        log("notes", things["dice"].parent)
        log("notes", [things[name].position.tobytes().hex() for name in ("dice.0", "dice.1")])
"""


def test_dice_from_two_scenes_are_heard_to_land_alike_in_every_run(pipe):
    pipe.write(THINGS + WORLD, NODES)
    assert "mass" not in pipe("run", "p.toml", "--virtual-time", "--for=0.7").stderr
    pipe.run("--virtual-time", "--for=0.7")
    first, second = pipe.lines()[:4], pipe.lines()[4:]
    assert first == second
    assert float(first[0]) == pytest.approx(math.radians(-30), abs=0.005)
    assert first[1:3] == ["floor door toys.scene/floor dice dice.0 dice.1", "toys.scene/floor"]
    heard = read_wav(pipe.folder / "heard.wav")[:, 0]
    assert onsets(heard)[0] / RATE == pytest.approx(math.sqrt(2 * 0.475 / 9.81), abs=0.02)
    assert not list(pipe.folder.glob("MUJOCO*"))


def test_a_mass_that_nothing_moves_is_pointed_out(pipe):
    pipe.write(THINGS)
    said = pipe("run", "p.toml", "--virtual-time").stderr
    assert '"door" has a mass, and nothing moves it' in said and 'in.scene = "room.scene"' in said
