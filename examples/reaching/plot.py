"""Draws the hand's paths in each block, as paths.png in a sitting's folder. Needs matplotlib."""

import argparse
import json
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("sitting", type=Path, help="such as results/P07/sitting-1")
folder = parser.parse_args().sitting
if not (folder / "log.jsonl").is_file():
    parser.error(f"{folder} is not a sitting's folder: it has no log.jsonl")

entries = map(json.loads, (folder / "log.jsonl").read_text("utf-8").splitlines())
trials = [entry["row"] for entry in entries if "path" in entry.get("row", {})]
blocks = list(dict.fromkeys(trial["block"] for trial in trials))
if not blocks:
    parser.error(f"{folder} has no finished reach")

figure = Figure(figsize=(3.5 * len(blocks), 4.4), layout="compressed")
panels = figure.subplot_mosaic([blocks], sharex=True, sharey=True)
for trial in trials:
    color = "black" if trial.get("clamp") else colormaps["hsv"](trial["direction"] / 360)
    panels[trial["block"]].plot(*100 * np.transpose(trial["path"]), color=color, linewidth=1)
for block, panel in panels.items():
    panel.set(title=block, aspect="equal", xlabel="cm")
figure.suptitle("The hand's paths. Channel trials are black.")
figure.savefig(folder / "paths.png", dpi=100)
print(folder / "paths.png")
