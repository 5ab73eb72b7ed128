"""From a simulated sensor's timestamp to the end of the frame that shows it, in each system."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from common import HERE, print_table, run_pipeline

sys.path.append(str(HERE.parent / "tests"))
from support.systems import RENDERERS, busy

SECONDS = 10
# The last input on the way, where that is not the pose behind the views.
LAST_READ = {"bunnyhop": ("stage", "player"), "phantom-paint": ("window", "scene")}

if __name__ == "__main__":
    rows = []
    for system, renderer in RENDERERS.items():
        with TemporaryDirectory() as folder:
            flags = ["--headless", *busy(system, Path(folder), SECONDS)]
            nodes = run_pipeline(f"{system}.toml", SECONDS, *flags, cwd=folder)[0]["nodes"]
        node, port = LAST_READ.get(system, (renderer, "views"))
        drawing = nodes[renderer]["step_us"]["p50"] / 1000
        total = nodes[node]["inputs"][port]["age_ms"]["p50"] + drawing
        rows.append([system, *(f"{x:.1f}" for x in (total, drawing, nodes[renderer]["rate"]))])
    print_table(["System", "Sensor to frame, ms", "Of that, drawing", "Frames a second"], rows)
