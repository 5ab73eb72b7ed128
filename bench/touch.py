"""A haptic tick's cost on a bumpy ball, beside one ray of Embree's, and among many solids."""

import os
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from embreex import mesh_construction, rtcore_scene

from common import HERE, print_table, run_pipeline
from sensepipe import Instances, Model, Out, Queue, Scene, Sink, Source, Stylus
from sensepipe_plugins.haptics import Tree
from support.touch import as_model, bumpy_ball, bumpy_radius, write_path

ROUNDS, SECONDS, SPEED, DEPTH = 3, 10, 0.1, 0.002
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(HERE)}
PIPELINE = """
nodes.ball = { type = "touch:Ball", file = "ball.npz" }
nodes.stylus = { type = "sim.stylus", path = "path.csv", hand = "rigid", in.scene = "ball" }
nodes.watch = { type = "touch:Watch", in.state = "stylus" }
"""
TILES = """
nodes.tiles = { type = "touch:Tiles" }
nodes.stylus = { type = "sim.stylus", path = "circle.csv", hand = "rigid", in.scene = "tiles" }
"""


class Ball(Source):
    scene: Out[Scene]
    file: Path

    def start(self) -> None:
        self.scene.send(Scene(objects={"ball": as_model(**np.load(self.file))}))


class Tiles(Source):
    """A square of 3 mm boxes, whose tops are at y = 0."""

    scene: Out[Scene]
    side: int
    instanced: bool

    def start(self) -> None:
        steps = (np.arange(self.side) - self.side // 2) * 0.003
        places = np.array([(x, -0.0015, z) for x in steps for z in steps])
        if self.instanced:
            tiles = {"all": Instances(mesh="box", size=0.003, positions=places)}
        else:
            tiles = {
                str(i): Model(mesh="box", size=0.003, position=p) for i, p in enumerate(places)
            }
        self.scene.send(Scene(objects=tiles))


class Watch(Sink):
    """Prints the share of ticks in which the proxy was stuck: still, and far behind the tip."""

    state: Queue[Stylus]

    def start(self) -> None:
        self._rows: list[np.ndarray] = []

    def step(self) -> None:
        self._rows += [[state.position, state.proxy] for state in self.state if state.time > 1]

    def stop(self) -> None:
        tips, proxies = np.moveaxis(self._rows, 1, 0)
        still = np.linalg.norm(np.diff(proxies, axis=0), axis=1) < 1e-7
        apart = np.linalg.norm(proxies - tips, axis=1)[1:]
        print(np.mean(still & (apart > 2 * DEPTH)), apart.max(), apart.min())


def slide() -> np.ndarray:
    """Rows of a path that comes in from outside, then winds round the ball below its surface."""
    times = np.arange(0.1, SECONDS, 0.001)
    around, rise = times * SPEED / 0.048, 0.5 * np.sin(times * 0.7)
    ways = np.column_stack([np.cos(around), rise, np.sin(around)])
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    points = ways * (bumpy_radius(ways) - DEPTH)[:, None]
    return np.vstack([(0, *points[0] * 1.2), np.column_stack([times, points])])


def microseconds_a_ray(scene: rtcore_scene.EmbreeScene, points: np.ndarray) -> float:
    starts, ways = np.float32(points * 1.1)[:, None], np.float32(-points)[:, None]
    costs = []
    for start, way in zip(starts, ways, strict=True):
        began = time.perf_counter()
        scene.run(start, way)
        costs.append(time.perf_counter() - began)
    return median(costs) * 1e6


def measure(subdivisions: int, folder: Path) -> list[list[str]]:
    vertices, triangles = bumpy_ball(subdivisions)
    np.savez(folder / "ball.npz", vertices=vertices, triangles=triangles)
    embree = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(embree, np.float32(vertices), np.int32(triangles))
    builds = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        Tree(vertices, triangles)
        builds.append(time.perf_counter() - began)
    rows, points = [], slide()[:, 1:]
    for radius in (0, 0.001):
        flags = ["--virtual-time", f"--set=stylus.radius={radius}", "--set=stylus.friction=0.3"]
        rounds = []
        for _ in range(ROUNDS):
            report, printed = run_pipeline(folder / "p.toml", SECONDS, *flags, env=ENVIRONMENT)
            tick, ray = report["nodes"]["stylus"]["step_us"], microseconds_a_ray(embree, points)
            rounds.append([tick["p50"] / ray, tick["p50"], tick["p99"], ray])
        stuck, farthest, nearest = map(float, printed.split())
        assert nearest > 0, "the proxy fell through"
        figures = [*np.median(rounds, axis=0), 100 * stuck, 1000 * farthest, median(builds)]
        rows.append(
            [f"{len(triangles):,}", f"{radius * 1000:g} mm", *(f"{x:.2f}" for x in figures)]
        )
    return rows


def measure_tiles(folder: Path) -> list[list[str]]:
    """The tip circles at 0.05 m/s, below the tiles' tops."""
    times = np.arange(0.1, SECONDS, 0.001)
    circle = [times, 0.01 * np.cos(5 * times), 0 * times - DEPTH, 0.01 * np.sin(5 * times)]
    write_path(folder / "circle.csv", np.vstack([(0, 0.01, DEPTH, 0), np.column_stack(circle)]))
    (folder / "tiles.toml").write_text(TILES)
    rows = []
    for side, instanced in [(10, "false"), (100, "false"), (100, "true"), (1000, "true")]:
        flags = ["--virtual-time", f"--set=tiles.side={side}", f"--set=tiles.instanced={instanced}"]
        report, _ = run_pipeline(folder / "tiles.toml", SECONDS, *flags, env=ENVIRONMENT)
        tick, kind = (
            report["nodes"]["stylus"]["step_us"],
            "instances" if instanced == "true" else "models",
        )
        rows.append([f"{side**2:,} {kind}", f"{tick['p50']:.2f}", f"{tick['p99']:.2f}"])
    return rows


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        Path(name, "p.toml").write_text(PIPELINE)
        write_path(Path(name, "path.csv"), slide())
        rows = measure(6, Path(name)) + measure(8, Path(name))
        tile_rows = measure_tiles(Path(name))
    headings = ["Triangles", "Tip", "Rays a tick", "Tick, µs", "p99", "Ray, µs", "Stuck, %"]
    print_table([*headings, "Longest spring, mm", "Tree, s"], rows)
    print_table(["Solids", "Tick, µs", "p99"], tile_rows)
