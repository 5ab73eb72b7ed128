"""`realsense-window.toml` with no camera: its start, and each frame's update without drawing."""

import os
import sys
import time
from statistics import median

from common import HERE, print_table, run_pipeline

sys.path.append(str(HERE.parent / "tests"))
from support.desktop import Desktop

ENVIRONMENT = {**os.environ, "PYTHONPATH": str(HERE)}


def main() -> None:
    with Desktop() as desktop:
        environment = ENVIRONMENT | {"DISPLAY": desktop.name}
        nodes = run_pipeline("realsense-window.toml", 10, env=environment)[0]["nodes"]
    views, hud, eye = (nodes[name]["step_us"]["p50"] / 1000 for name in ("screen", "hud", "eye"))
    watch = ["--headless", "--set=watch.type=nuisances:FirstFrame", "--set=watch.in.views=screen"]
    starts = []
    for _ in range(5):
        began = time.monotonic()
        starts.append(
            float(run_pipeline("realsense-window.toml", 60, *watch, env=ENVIRONMENT)[1]) - began
        )
    rates = [f"{nodes[name]['rate']:.1f}" for name in ("eye", "window")]
    print_table(
        [
            "Update, ms",
            "Views",
            "Head-up display",
            "Tracking, ms",
            "Tracking, Hz",
            "Frames a second",
            "First frame, s",
        ],
        [
            [
                *(f"{ms:.2f}" for ms in (views + hud, views, hud, eye)),
                *rates,
                f"{median(starts):.2f}",
            ]
        ],
    )


if __name__ == "__main__":
    main()
