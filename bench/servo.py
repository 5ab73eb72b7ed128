"""How often the haptic tick is late while painting, beside a bare C loop in the same seconds."""

import os
import subprocess
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from common import HERE, print_table, run_pipeline
from sensepipe import Queue, Sink, Stylus
from sensepipe_plugins.sim.stylus import SimulatedStylus
from support.command import as_a_user
from support.painter import Script, write_canvas

SECONDS = 30
SETTINGS = [
    "stylus.type=servo:BusyStylus",
    "stylus.path=path.csv",
    "studio.mesh=canvas.ply",
    "watch.type=servo:Watch",
    "watch.in.state=stylus",
]


class BusyStylus(SimulatedStylus):
    """A Python thread spins in the tick's own process."""

    def warm_up(self) -> None:
        super().warm_up()
        threading.Thread(target=self._spin, daemon=True).start()

    def _spin(self) -> None:
        while True:
            pass


class Watch(Sink):
    """Starts the bare loop with the first tick. Prints the share of each one's that was late."""

    state: Queue[Stylus]
    rate = 20

    def start(self) -> None:
        self._bare: subprocess.Popen | None = None
        self._times: list[float] = []

    def step(self) -> None:
        self._bare = self._bare or subprocess.Popen(
            ["./bare", str(SECONDS)], stdout=subprocess.PIPE
        )
        self._times += [state.time for state in self.state]

    def stop(self) -> None:
        bare = np.array(self._bare.communicate()[0].split(), float)
        print(share_late(np.array(self._times)), share_late(bare))


def share_late(times: np.ndarray) -> float:
    """Of the milliseconds, those with no tick in their first half: a missed tick is a late one."""
    due, lateness = np.divmod(times * 1000, 1)
    return 1 - len(np.unique(due[lateness <= 0.5])) / (np.ptp(due) + 1)


def scribble() -> Script:
    script = Script().twist()
    for y in np.resize(np.linspace(-0.04, 0.04, 9), SECONDS):
        script.stroke((-0.04, y), (0.04, y), seconds=0.8)
    return script


def measure(folder: Path, **options) -> list[str]:
    flags = ["--headless", *(f"--set={setting}" for setting in SETTINGS)]
    environment = {**os.environ, "PYTHONPATH": str(HERE)}
    report, printed = run_pipeline(
        "phantom-paint.toml", SECONDS, *flags, cwd=folder, env=environment, **options
    )
    ours, bare = (100 * float(share) for share in printed.split())
    nodes = report["nodes"]
    figures = [ours - bare, ours, bare, nodes["studio"]["inputs"]["state"]["age_ms"]["p99"]]
    priority = "Real-time" if nodes["stylus"]["realtime"] else "Ordinary"
    return [priority, *(f"{x:.2f}" for x in figures), f"{nodes['window']['rate']:.0f}"]


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        subprocess.run(["cc", "-O2", HERE / "bare_loop.c", "-o", Path(name, "bare")], check=True)
        write_canvas(Path(name, "canvas.ply"), 174)
        scribble().write(Path(name, "path.csv"))
        rows = [measure(Path(name)), measure(Path(name), preexec_fn=as_a_user)]
    headings = ["Priority", "Points behind", "Late, %", "Bare loop's"]
    print_table([*headings, "State's age at p99, ms", "Frames a second"], rows)
