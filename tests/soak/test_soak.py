"""Each system runs for SOAK_SECONDS, and must hold no more at the end than early on."""

import os
import time

import numpy as np
import pytest

from support.chaos import survive
from support.command import eventually
from support.pulse import PulseServer
from support.sounds import encode, sine
from support.systems import RENDERERS, busy
from support.touch import write_path
from support.usage import usage_of

SECONDS = float(os.environ.get("SOAK_SECONDS", 600))
LONGER = int(SECONDS) + 90
SYSTEMS = RENDERERS | {"webcam-window": "window", "mirror": "window"}
STUDY = """
    nodes.view = { type = "project.camera", position = [0, 0, 1] }
    nodes.window = { type = "render.window", in = { views = "view", scene = "study" } }
    nodes.speaker = { type = "sound.out", buffer = 0.1, in.scene = "study" }

    [nodes.study]
    type = "mine:Listen"
    scripted = true
    factors.hertz = [440, 880]
    repeats = 5000
"""
TRIAL = """
    from sensepipe import Study

    class Listen(Study):
        def trial(self, hertz: float):
            yield self.show("+", seconds=0.2), self.play(Tone(frequency=hertz, seconds=0.05))
            heard = yield self.play(Sound(file="chime.wav"), marker="chime")
            yield self.show(f"Was it high? {self.rng.integers(10**6)}")
            key = yield self.key("y", "n", within=0.5)
            return {"seconds": key and key.time - heard.time}
"""
pytestmark = pytest.mark.timeout(3 * SECONDS + 600)


def hand_paths(system, folder):
    """A hand that pushes, grips and lets go of blocks at random, as `--set`s."""
    rng, times = np.random.default_rng(0), np.arange(LONGER)
    if system == "blocks":
        places = rng.uniform([-0.06, -0.035, -0.01], [0.06, 0, 0.01], (LONGER, 3))
        places[0], setting, button = (0, 0.03, 0), "stylus.fallback.path", "button"
    elif system == "vr-blocks":
        places = rng.uniform([0.15, 1.08, -0.67], [0.21, 1.27, -0.61], (LONGER, 3))
        setting, button = "headset.fallback.right_path", "grip"
    else:
        return []
    rows = np.column_stack([times, places, times % 3 == 1])
    write_path(folder / "hand.csv", rows, f"time_s,x,y,z,{button}")
    return [f"--set={setting}=hand.csv"]


def soak(pipe, file, renderer, *flags):
    """Returns the report's nodes."""
    flags += ("--headless", "--report=report.json", f"--set={renderer}.rate=10")
    with (pipe.folder / "said").open("w") as said:
        run = pipe.start("run", file, *flags, stderr=said)
    eventually(lambda: usage_of(pipe.processes())[1] or run.poll() is not None)
    samples = []
    while len(samples) < 100 and run.poll() is None:
        time.sleep(SECONDS / 100)
        samples.append(usage_of(pipe.processes()))
    run.terminate()
    assert run.wait() == 143, pipe.lines("said")
    early, late = np.median(samples[20:40], axis=0), np.median(samples[80:], axis=0)
    print(f"{file}: memory, rings and files go from {early.round(1)} to {late.round(1)}")
    assert late[0] < 1.03 * early[0]
    assert late[2] == early[2]
    nodes = pipe.report()["nodes"]
    assert nodes[renderer]["steps"] and not any(node["restarts"] for node in nodes.values())
    return nodes


@pytest.mark.parametrize(("system", "renderer"), SYSTEMS.items())
def test_a_system_stays_flat(pipe, system, renderer):
    flags = [*busy(system, pipe.folder, LONGER), *hand_paths(system, pipe.folder)]
    nodes = soak(pipe, f"{system}.toml", renderer, *flags)
    if "world" in nodes:
        assert nodes["world"]["outputs"]["contacts"]["sent"], "the hand knocked nothing"


def test_a_study_with_sound_stays_flat(pipe):
    pipe.write(STUDY, TRIAL)
    encode(pipe.folder / "chime.wav", sine(660, 0.2))
    with PulseServer() as server:
        pipe.environment |= server.environment
        sounds = soak(pipe, "p.toml", "window")["speaker"]["details"]["sounds"]
    print(sounds)
    assert sounds["played"] > 2 and not sounds["failed"]


def test_a_thousand_kills(pipe):
    done, before, after = survive(pipe, kills=1000, chains=8)
    print(f"{dict(done)}: memory, rings and files go from {np.round(before)} to {np.round(after)}")
    assert done["killed"] == 1000
    assert after[0] < 1.1 * before[0]
