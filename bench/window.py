"""`realsense-window.toml` with no camera: its start, and each frame's update without drawing."""

import os
import sys
from statistics import median

from common import HERE, print_table, run_pipeline
from table import seconds_to_first_frame

sys.path.append(str(HERE.parent / "tests"))
from support.desktop import Desktop

PIPELINE = "realsense-window.toml"


def main() -> None:
    with Desktop() as desktop:
        nodes = run_pipeline(PIPELINE, 10, env={**os.environ, "DISPLAY": desktop.name})[0]["nodes"]
    views, hud, eye = (nodes[name]["step_us"]["p50"] / 1000 for name in ("screen", "hud", "eye"))
    start = median(seconds_to_first_frame(PIPELINE, "screen") for _ in range(5))
    figures = {
        "Update, ms": f"{views + hud:.2f}",
        "Views": f"{views:.2f}",
        "Head-up display": f"{hud:.2f}",
        "Tracking, ms": f"{eye:.2f}",
        "Tracking, Hz": f"{nodes['eye']['rate']:.1f}",
        "Frames a second": f"{nodes['window']['rate']:.1f}",
        "First frame, s": f"{start:.2f}",
    }
    print_table(list(figures), [list(figures.values())])


if __name__ == "__main__":
    main()
