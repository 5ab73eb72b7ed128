"""What a second of the sandbox costs, as a share of one core, with the box dry and with it flooded.

The tracker's heights are on the grid of `sandbox.toml`. Drawing is left out.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in a worker

import time
from collections import Counter

import numpy as np

from common import print_table
from sensepipe import Blob, Blobs, Heights, vec
from sensepipe.testing import Rig

ROWS, COLUMNS, CELL, RATE, SECONDS = 125, 168, 0.0057, 30, 5
Z, X = np.indices((ROWS, COLUMNS)) * CELL
GROUND = Heights(
    heights=(0.02 * np.sin(14 * X) * np.cos(11 * Z)).astype(np.float32),
    origin=vec(0, 0, 0),
    across=vec(CELL, 0, 0),
    down=vec(0, 0, CELL),
)


def shares(litres: float) -> list[str]:
    spent: Counter[str] = Counter()
    with Rig("sandbox.water", rain_litres=litres) as water, Rig("sandbox.map") as relief:
        for frame in range(2 * SECONDS * RATE):
            if frame == SECONDS * RATE:
                spent.clear()
            water.send("heights", GROUND)
            water.send("blobs", Blobs(blobs=(Blob(id=1, position=vec(0.5, 0.4, 0.35)),)))
            began = time.process_time()
            water.run(1 / RATE)
            flowed = time.process_time()
            for sent in water.sent("water"):
                relief.send("ground", sent)
            spent.update(water=flowed - began, map=time.process_time() - flowed)
            relief.sent("scene")
    return [f"{spent[node] / SECONDS:.0%}" for node in ("water", "map")]


if __name__ == "__main__":
    rows = [["Dry", *shares(0)], ["Flooded", *shares(20)]]
    print_table(["The box", "sandbox.water", "sandbox.map"], rows)
