"""The shipped table on its simulated camera: its rates, alone and in bad company, and its start."""

import os
import sys
import time
from statistics import median

from common import HERE, print_table, run_pipeline

sys.path.append(str(HERE.parent / "tests"))
from support.desktop import Desktop

SECONDS = 10
STARTS = 9
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(HERE)}


def rates(label: str, *flags: str, **environment: str) -> list[str]:
    report, _ = run_pipeline("kinect-table.toml", SECONDS, *flags, env=ENVIRONMENT | environment)
    nodes = report["nodes"]
    figures = [nodes[name]["rate"] for name in ("camera", "people", "window")]
    return [label, *(f"{x:.1f}" for x in [*figures, nodes["window"]["step_us"]["p50"] / 1000])]


def seconds_to_first_frame(file: str, projector: str) -> float:
    watch = ["--set=watch.type=nuisances:FirstFrame", f"--set=watch.in.views={projector}"]
    began = time.monotonic()
    _, printed = run_pipeline(file, 60, "--headless", *watch, env=ENVIRONMENT)
    return float(printed) - began


def main() -> None:
    rows = [rates("Headless", "--headless")]
    for kind in ("Sleeper", "Spinner"):
        extra = f"--set=nuisance.type=nuisances:{kind}"
        rows.append(rates(f"Headless, beside a {kind.lower()}", "--headless", extra))
    with Desktop() as desktop:
        rows.append(rates("In a window, under Xvfb", DISPLAY=desktop.name))
    print_table(["Run", "Camera, Hz", "Tracking, Hz", "Frames a second", "A frame, ms"], rows)
    starts = [seconds_to_first_frame("kinect-table.toml", "table") for _ in range(STARTS)]
    print(f"\nFirst frame: median {median(starts):.2f} s, slowest {max(starts):.2f} s")


if __name__ == "__main__":
    main()
