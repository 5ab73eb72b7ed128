"""The haptic tick among 50 moving blocks, beside a bare C loop in the same seconds.

The blocks ride a turntable. The stylus ploughs through them, and picks one up now and then.
"""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from common import HERE, print_table, run_pipeline
from physics import blocks, in_rows
from sensepipe import Model, Out, Scene, Source, vec
from sensepipe.geometry import rotation
from servo import SECONDS
from support.command import as_a_user
from support.touch import write_path

PIPELINE = """
[nodes]
things = { type = "blocks:Turntable" }
world = { type = "physics.world", in.scene = "things", in.stylus = "stylus" }
stylus = { type = "sim.stylus", model = "premium", path = "path.csv", in.scene = "world" }
watch = { type = "servo:Watch", in.state = "stylus" }
"""


class Turntable(Source):
    scene: Out[Scene]
    rate = 60

    def start(self) -> None:
        self._blocks = blocks(lambda n: in_rows(n) * (0.6, 1, 0.6))
        self.step()

    def step(self) -> None:
        turn = rotation(vec(0, 0.3 * self.now, 0))
        table = Model(mesh="box", size=(1, 0.1, 1), position=vec(0, -0.05, 0), orientation=turn)
        self.scene.send(Scene(objects=self._blocks | {"table": table}))


def write_circles(file: Path) -> None:
    times = np.arange(0, SECONDS + 1, 0.01)
    heights = 0.035 + 0.02 * np.sin(times * 2.3)
    rows = [times, 0.12 * np.cos(times), heights, 0.12 * np.sin(times), times % 3 > 2]
    write_path(file, np.column_stack(rows), "time,x,y,z,button")


def measure(folder: Path, **options) -> list[str]:
    environment = {**os.environ, "PYTHONPATH": str(HERE)}
    report, printed = run_pipeline(
        "turntable.toml", SECONDS, cwd=folder, env=environment, **options
    )
    ours, bare = (100 * float(share) for share in printed.split())
    stylus = report["nodes"]["stylus"]
    costs = [f"{stylus['step_us'][each]:.1f}" for each in ("p50", "p99")]
    dropped = report["nodes"]["world"].get("details", {}).get("physics", {})
    return [
        "Real-time" if stylus["realtime"] else "Ordinary",
        *costs,
        *(f"{share:.2f}" for share in (ours, bare)),
        f"{dropped.get('dropped_seconds', 0):.2f}",
    ]


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        subprocess.run(["cc", "-O2", HERE / "bare_loop.c", "-o", Path(name, "bare")], check=True)
        Path(name, "turntable.toml").write_text(PIPELINE, "utf-8")
        write_circles(Path(name, "path.csv"))
        rows = [measure(Path(name)), measure(Path(name), preexec_fn=as_a_user)]
    headings = ["Priority", "Tick, µs", "At p99", "Late, %", "Bare loop's", "World's seconds lost"]
    print_table(headings, rows)
