"""How long a model takes to load, beside trimesh.

Both give what a renderer needs: each mesh's vertices in its place, and every texture's pixels.
trimesh leaves those until they are asked for, so its time without them is given too.
The entrants take turns, as the computer's speed drifts. Give files to time those instead, and
--cpu to compare processor time, on a busy computer.
"""

import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import trimesh
from PIL import Image

from common import print_table
from sensepipe.assets import load_surface

SECONDS, FEWEST_TURNS = 1.0, 5


def ours(path):
    return load_surface(str(path))


def unplaced(path):
    return trimesh.load_scene(path, process=False)


def theirs(path):
    scene = unplaced(path)
    for node in scene.graph.nodes_geometry:
        matrix, name = scene.graph[node]
        trimesh.transform_points(scene.geometry[name].vertices, matrix)
    pictures = {}
    for mesh in scene.geometry.values():
        if material := getattr(mesh.visual, "material", None):
            held = getattr(material, "_data", vars(material)).values()
            pictures |= {id(each): each for each in held if isinstance(each, Image.Image)}
    for picture in pictures.values():
        np.asarray(picture)


def made_files(folder):
    """A ball of 82,000 triangles in each format, and a scene of many small meshes."""
    ball = trimesh.creation.icosphere(6)
    options = {
        "ball.glb": {"include_normals": True},
        "ball.obj": {},
        "ball.ply": {},
        "ball-text.ply": {"encoding": "ascii"},
        "ball.stl": {},
        "ball-text.stl": {"file_type": "stl_ascii"},
        "ball.off": {},
    }
    for name, given in options.items():
        ball.export(folder / name, **given)
    scene, rng = trimesh.Scene(), np.random.default_rng(0)
    for sides in rng.uniform(0.1, 1, (500, 3)):
        place = trimesh.transformations.translation_matrix(rng.uniform(-9, 9, 3))
        scene.add_geometry(trimesh.creation.box(sides), transform=place)
    scene.export(folder / "500-boxes.glb", include_normals=True)
    return [folder / name for name in [*options, "500-boxes.glb"]]


def medians(entrants, clock):
    times, began = [], time.monotonic()
    while len(times) < FEWEST_TURNS or time.monotonic() - began < SECONDS:
        times.append([])
        for entrant in entrants:
            start = clock()
            entrant()
            times[-1].append(clock() - start)
    return [1e3 * median(column) for column in zip(*times, strict=True)]


def row(name, mine, full, lazy):
    return [name, f"{mine:.1f}", f"{full:.1f}", f"{mine / full:.2f}", lazy and f"{lazy:.1f}"]


def first_load(path, clock):
    """In a new process, with each library's imports. Any node has imported sensepipe already."""
    scripts = [
        f"from sensepipe.assets import load_surface; load_surface({str(path)!r})",
        f"import trimesh; trimesh.load_scene({str(path)!r}, process=False)",
    ]
    timed = "import sensepipe, time; t = time.{0}(); {1}; print(time.{0}() - t)"
    commands = [[sys.executable, "-c", timed.format(clock.__name__, each)] for each in scripts]
    times = [[float(subprocess.check_output(each)) for each in commands] for _ in range(3)]
    return [1e3 * median(column) for column in zip(*times, strict=True)]


def main():
    logging.getLogger("trimesh").setLevel(logging.CRITICAL)
    clock = time.process_time if "--cpu" in sys.argv else time.perf_counter
    files = [Path(word) for word in sys.argv[1:] if word != "--cpu"]
    with tempfile.TemporaryDirectory() as folder:
        if not files:
            files = made_files(Path(folder))
            if data := os.environ.get("SENSEPIPE_DATA"):
                files += sorted(Path(data, "models").rglob("*.gl*"))
        rows = [
            row(
                path.name,
                *medians([lambda f=f, p=path: f(p) for f in (ours, theirs, unplaced)], clock),
            )
            for path in files
        ]
        rows.append(row(f"{files[0].name}, with imports", *first_load(files[0], clock), ""))
    print_table(["File", "Ours, ms", "trimesh, ms", "Ratio", "trimesh, only parsing, ms"], rows)


if __name__ == "__main__":
    main()
