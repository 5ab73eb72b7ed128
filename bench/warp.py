"""What a warp adds to a frame of 1280 by 720, as CPU time, and how even a blend is."""

import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from common import print_table
from sensepipe.testing import Rig
from support.projection import Swatches, blend_errors, blend_rigs

FRAMES = 20
KEYSTONE = {"corners": [[0.04, 0.02], [0.97, 0.08], [0.92, 0.95], [0.1, 1.0]]}
PLACES = {"a": [[0, 0], [1.8, 0], [0, 1]], "b": [[1.4, 0], [3.2, 0], [1.4, 1]]}
EVERYTHING = KEYSTONE | {
    "grid": [[[0, 0], [0.5, 0.03], [1, 0]], [[0, 1], [0.5, 0.96], [1, 1]]],
    "masks": [[[0.7, 0], [0.85, 0], [0.85, 0.6]]],
    "renderer": "a",
    "blend": {"places": PLACES, "others": {"b": {}}},
}
COLORS = {
    "White": (255, 255, 255),
    "Grey 128": (128, 128, 128),
    "Grey 64": (64, 64, 64),
    "Grey 32": (32, 32, 32),
    "Tomato": (255, 99, 71),
    "Blue": (40, 110, 200),
}


def frame_ms(**settings: object) -> float:
    with Rig(Swatches, colors=[(200, 100, 50)], **settings) as rig:
        rig.run(2 / 60)
        began = time.process_time()
        rig.run(FRAMES / 60)
        return 1000 * (time.process_time() - began) / FRAMES


def main() -> None:
    cases = [{}, {"warp": KEYSTONE}, {"warp": EVERYTHING}]
    rounds = [[frame_ms(**case) for case in cases] for _ in range(3)]
    costs = [f"{median(case):.1f}" for case in zip(*rounds, strict=True)]
    print_table(["No warp, ms", "Keystone, ms", "With a grid, a mask and a blend, ms"], [costs])
    rows = []
    with TemporaryDirectory() as folder:
        for name, rig in blend_rigs((960, 540)).items():
            errors = 100 * blend_errors(Path(folder), *rig, list(COLORS.values()))
            cells = [f"{np.percentile(own, 99.9):.1f} ({own.max():.1f})" for own in errors]
            rows.append([name, *cells])
    print_table(["Overlap: % from even at 99.9% of points (worst)", *COLORS], rows)


if __name__ == "__main__":
    main()
