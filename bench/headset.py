"""What a headset's frame costs apart from its drawing, and whether memory grows with frames."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import HERE, print_table, run_pipeline
from sensepipe import Out, Projector, Scene

sys.path.append(str(HERE.parent / "tests"))
from support.steamvr import SteamVR, build_runtime

FRAMES, SETTLED = 10_000, 1_000
TINY = 'size = [32, 16], in.scene = "watch"'
WATCH = 'nodes.watch = { type = "headset:Watch" }\n'
PIPELINES = {
    "DK2": f"""
        nodes.head = {{ type = "sim.head" }}
        nodes.eyes = {{ type = "project.headset", in.pose = "head" }}
        nodes.display = {{ type = "oculus.display", in.views = "eyes", rate = 500, {TINY} }}
    """,
    "OpenVR": f'nodes.display = {{ type = "openvr.headset", detail = 0.05, {TINY} }}',
    "Simulated": f'nodes.display = {{ type = "sim.headset", rate = 500, {TINY} }}',
}


class Watch(Projector):
    """In the renderer's process. Prints its memory in KiB, early and at the end.

    That leaves out the rings, which are shared, and fill once to a fixed size.
    """

    scene: Out[Scene]
    _frames = 0

    def step(self) -> None:
        self._frames += 1
        if self._frames in (SETTLED, SETTLED + FRAMES):
            print(Path("/proc/self/status").read_text().partition("RssAnon:")[2].split()[0])
        if self._frames == SETTLED + FRAMES:
            self.end_run()


def measure(name: str, folder: Path, environment: dict[str, str]) -> list[str]:
    (folder / "p.toml").write_text(WATCH + PIPELINES[name])
    report, printed = run_pipeline(folder / "p.toml", 600, "--headless", env=environment)
    early, late = map(int, printed.split())
    steps, ages = (report["nodes"]["display"][key] for key in ("step_us", "pose_age_ms"))
    figures = [steps["p50"] / 1000, steps["p99"] / 1000, ages["p50"]]
    return [name, *(f"{x:.2f}" for x in figures), str(late - early)]


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        vr = SteamVR(build_runtime(Path(folder)), Path(folder))
        vr.set(hands=(1, 2))
        for device in range(3):
            vr.place(device, (0, 1, 0), velocity=(1, 0, 0), spin=(0, 1, 0))
        environment = {**os.environ, **vr.environment, "PYTHONPATH": str(HERE)}
        rows = [measure(name, Path(folder), environment) for name in PIPELINES]
    print_table(["Headset", "A frame, ms", "p99", "Pose's age, ms", "Growth, KiB"], rows)
