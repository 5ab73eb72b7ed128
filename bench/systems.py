"""From a simulated sensor to the frame that shows it: in each system, and on the table in detail.

Arguments choose among the parts: `systems`, `chain` and `error`.
"""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from common import HERE, print_table, run_pipeline

sys.path.append(str(HERE.parent / "tests"))
from support.systems import RENDERERS, busy

SECONDS = 10
SETTLED = 11  # the slow frames of the start are remembered for ten seconds
# The inputs whose ages add up to the sensor's, where that is not the pose behind the views.
AGES = {
    "bunnyhop": ["stage.player"],
    "phantom-paint": ["window.scene"],
    "blocks": ["window.scene"],
    "vr-blocks": [],  # a headset reads its pose within the frame
    "sandbox": ["water.heights", "window.scene"],  # the water has a clock of its own
}
NOTING = {"camera.fallback": "Camera", "people": "Tracker", "eye": "Viewer", "table": "Screen"}
TABLE_TOP, EARS = -0.3, np.array([-0.21, -0.14, 0.5225])


def systems() -> None:
    rows = []
    for system, renderer in RENDERERS.items():
        with TemporaryDirectory() as folder:
            # The sandbox plays by itself, and its settings for tests would change its camera.
            flags = busy(system, Path(folder), SECONDS) if system != "sandbox" else []
            report, _ = run_pipeline(f"{system}.toml", SECONDS, "--headless", *flags, cwd=folder)
        nodes = report["nodes"]
        inputs = (name.split(".") for name in AGES.get(system, [f"{renderer}.views"]))
        age = sum(nodes[node]["inputs"][port]["age_ms"]["p50"] for node, port in inputs)
        drawing = nodes[renderer]["step_us"]["p50"] / 1000
        figures = (age + drawing, drawing, nodes[renderer]["rate"])
        rows.append([system, *(f"{x:.1f}" for x in figures)])
    print_table(["System", "Sensor to frame, ms", "Of that, drawing", "Frames a second"], rows)


def noted_table(*settings: str) -> dict[str, np.ndarray]:
    """Runs the table, and gives each node's notes, by its class."""
    types = [f"{node}.type=systems_nodes:{name}" for node, name in NOTING.items()]
    flags = ["--headless", *(f"--set={setting}" for setting in [*types, *settings])]
    environment = {**os.environ, "PYTHONPATH": str(HERE)}
    with TemporaryDirectory() as folder:
        run_pipeline("kinect-table.toml", SECONDS + SETTLED, *flags, cwd=folder, env=environment)
        return {file.stem: np.load(file) for file in Path(folder).glob("*.npy")}


def chain() -> None:
    """Follows each picture through the nodes, by the time that all its messages bear."""
    notes = noted_table()
    camera, screen = notes["Camera"], notes["Screen"]
    tracker = {time: (began, ended) for began, ended, time in notes["Tracker"]}
    parts = []
    for began, ended, time in notes["Viewer"]:
        if time > SETTLED and time in tracker:
            pictured = camera[np.searchsorted(camera[:, 0], time, "right") - 1, 1]
            # A reader may take its sender's core, and is then no part of the sender's step.
            moments = np.minimum.accumulate([ended, began, *tracker[time][::-1], pictured, time])
            parts.append(np.diff(moments[::-1]))
    projector = np.median(screen[:, 1] - screen[:, 0])
    parts = 1000 * np.column_stack([parts, np.full(len(parts), projector)])
    tracking = np.median(parts[:, 2])
    after_camera, whole = (np.median(parts[:, first:].sum(axis=1)) / tracking for first in (1, 0))
    headings = ["Simulating the camera, ms", "Hop", "Tracker", "Hop", "Viewer", "Projector"]
    headings += ["All, over the tracker", "Less the simulation"]
    figures = [*np.median(parts, axis=0), whole, after_camera]
    print_table(headings, [[f"{x:.2f}" for x in figures]])


def on_table(eyes: np.ndarray) -> np.ndarray:
    """Where the line from each eye through the rabbit's ears meets the table."""
    return eyes + (EARS - eyes) * (TABLE_TOP - eyes[:, 1:2]) / (EARS[1] - eyes[:, 1:2])


def error_row(label: str, *settings: str) -> list[str]:
    notes = noted_table("window.type=systems_nodes:OnMonitor", *settings)
    camera, frames = notes["Camera"], notes["OnMonitor"]
    is_counted = (frames[:, 0] > SETTLED) & (frames[:, 2] < camera[-1, 0])
    shown, screen = frames[is_counted, 2], notes["Screen"][: len(frames)][is_counted]
    sensed, measured, predicted = screen[:, 2], screen[:, 3:6], screen[:, 6:9]

    def head(times: np.ndarray) -> np.ndarray:
        return np.column_stack([np.interp(times, camera[:, 0], axis) for axis in camera.T[2:]])

    offset = np.mean(measured - head(sensed), axis=0)  # the tracker's own, which no delay causes

    def millimetres(eyes: np.ndarray, times: np.ndarray) -> str:
        errors = np.linalg.norm(on_table(eyes - offset) - on_table(head(times)), axis=1)
        return f"{1000 * np.sqrt(np.mean(errors**2)):.1f}"

    gaps = np.diff(shown)
    return [
        label,
        f"{1000 * np.mean(shown - sensed):.1f}",
        f"{1000 * np.mean(shown - frames[is_counted, 0]):.1f}",
        millimetres(measured, shown),
        millimetres(predicted, shown),
        millimetres(measured, sensed),
        str(int((np.rint(gaps / gaps.min()) - 1).sum())),
    ]


def error() -> None:
    rows = [
        error_row("By a timer", "window.by_timer=true"),
        error_row("Paced"),
        error_row("Paced, and small", "window.size=[320, 261]"),
    ]
    headings = ["Frames", "Sensor to refresh, ms", "Of that, from the frame's start"]
    headings += ["Error unpredicted, mm", "Predicted", "With no delay", "Refreshes missed"]
    print_table(headings, rows)


if __name__ == "__main__":
    for part in (systems, chain, error):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
            print()
