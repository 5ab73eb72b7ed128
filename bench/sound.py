"""Sound: its timing through a PulseAudio server's null sink, and what mixing costs."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np

from common import print_table, run_pipeline
from sensepipe import Scene, Tone, vec
from sensepipe.testing import Rig
from support.pulse import PulseServer
from support.sounds import RATE, onsets

TIMES = [round(0.5 + 0.1373 * n, 4) for n in range(40)]
NODES = """
import ctypes, time
from sensepipe import Played, Queue, Sink

class Log(Sink):
    played: Queue[Played]
    def step(self):
        for each in self.played:
            print(each.time + min(-self.now + time.monotonic() for _ in range(5)), flush=True)

class Busy(Sink):
    rate = 1.0
    def step(self):
        if self.now > 0.5:
            ctypes.PyDLL(None).usleep(900_000)  # which keeps the GIL
"""


def through_a_server(server: PulseServer, is_busy: bool) -> list:
    tones = [f"objects.t{n} = {{tone=997, seconds=0.05, at={at}}}" for n, at in enumerate(TIMES)]
    lines = ["[nodes.tones]", 'type = "scene.objects"', *tones]
    lines += ["[nodes.out]", 'type = "sound.out"', 'in.scene = "tones"', 'group = "sound"']
    lines += ["[nodes.log]", 'type = "probes:Log"', 'in.played = "out"']
    lines += ["[nodes.busy]", 'type = "probes:Busy"', 'group = "sound"'] * is_busy
    with tempfile.TemporaryDirectory() as folder, server.recording() as take:
        Path(folder, "probes.py").write_text(NODES, encoding="utf-8")
        (file := Path(folder, "tones.toml")).write_text("\n".join(lines), encoding="utf-8")
        report, printed = run_pipeline(file, TIMES[-1] + 1.2, env=os.environ | server.environment)
    label = "GIL held 90% of the time" if is_busy else "Idle"
    left, played = take.frames[:, 0], np.array(printed.split(), float)
    firsts = onsets(left)
    arrivals = np.array([take.arrival_of(first / RATE) for first in firsts])
    nearest = abs(played[:, None] - arrivals).argmin(axis=1)  # as a gap makes an onset too
    spacing = 1e3 * abs(np.diff(firsts[nearest] / RATE) - np.diff(TIMES))
    errors = 1e3 * (played - arrivals[nearest])
    return [
        label,
        f"{np.median(spacing):.3f}, worst {spacing.max():.3f}",
        f"{(spacing < 1).sum()} of {len(spacing)}",
        f"{np.median(errors):+.2f}, spread {np.ptp(errors):.2f}",
        sum(not left[first : first + RATE // 20 - 1].all() for first in firsts[nearest]),
        report["nodes"]["out"]["details"]["sounds"]["underruns"],
    ]


def cpu_seconds(things: dict, seconds: float) -> float:
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        with Rig("sound.out", file=str(Path(folder, "out.wav"))) as rig:
            rig.send("scene", Scene(objects=things))
            rig.run(seconds)
        return time.process_time() - began


def main() -> None:
    with PulseServer() as server:
        rows = [through_a_server(server, is_busy) for is_busy in (False, True)]
    headings = ["Python", "Error in spacing, ms", "Within 1 ms", "`played` less arrival, ms"]
    print_table([*headings, "Tones with a gap", "Underruns"], rows)
    crowd = {f"{n}": Tone(frequency=200 + n, loop=True, position=vec(n, 0, -1)) for n in range(100)}
    beeps = {f"{n}": Tone(frequency=880, seconds=0.1, at=3.0 * n) for n in range(1200)}
    print(f"\n100 placed tones take {cpu_seconds(crowd, 5) / 5:.1%} of a core.")
    print(f"An hour's WAV with 1,200 beeps takes {cpu_seconds(beeps, 3600):.1f} s in virtual time.")


if __name__ == "__main__":
    main()
