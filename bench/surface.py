"""`track.surface`: what a frame costs beside a Haar pass, and how often it is right.

    python bench/surface.py [cost] [fingers] [empty]

The first and the last need SENSEPIPE_DATA. MINUTES sets how long each empty room is watched.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in a worker

import sys
import time
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from common import data_folder, print_table
from sensepipe import vec
from support.accuracy import play
from support.surfaces import Camera, Table, hand
from support.touch_trials import empty_rooms, score_empty, score_fingers

ROUNDS, FRAMES = 15, 20
CASES = {"Nothing": 0, "One hand, four fingers down": 1, "Four such hands": 4}


def cpu_seconds(work, *arguments) -> float:
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def hands(count: int) -> list:
    headings = 0.3 + np.arange(count) * np.pi / 2
    spots = [0.15 * vec(np.sin(heading), 0, np.cos(heading)) for heading in headings]
    return [s for each in zip(spots, headings, strict=True) for s in hand(*each, fingers=4)[0]]


def cost(data: Path) -> None:
    """The mean of a round's frames, since every fourth also makes the heights."""
    cv2.setNumThreads(1)
    haar = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
    grey = cv2.cvtColor(play(data / "depth/stills/jaimez-hands-up")[0].color, cv2.COLOR_RGB2GRAY)
    rows = []
    for label, count in CASES.items():
        camera, ours, theirs = Camera(flaws=["shadows", "steps"]), [], []
        depths = camera.see(hands(count))
        with Table(camera) as table:
            table.show(frames=12)
            for _ in range(ROUNDS):
                theirs.append(cpu_seconds(haar.detectMultiScale, grey))
                frames = [camera.frame(depths) for _ in range(FRAMES)]
                spent = 0.0
                for frame in frames:
                    spent += cpu_seconds(table.send, "frame", frame)
                    table.run(1 / 30)
                    for output in ("heights", "touches", "blobs"):
                        table.sent(output)
                ours.append(spent / FRAMES)
            touches = len(table.give(frames[0]))
        ratio = median(haar_pass / step for haar_pass, step in zip(theirs, ours, strict=True))
        times = [f"{median(seconds) * 1000:.2f}" for seconds in (ours, theirs)]
        rows.append([label, touches, f"1/{ratio:.0f}", *times])
    print_table(["In view", "Touches", "Of a Haar pass", "A frame, ms", "Haar"], rows)


def fingers() -> None:
    counts, errors = score_fingers(range(1000, 1060), trials=15)
    rows = [
        [
            style,
            f"{count['found']} of {count['fingers']}",
            f"{median(errors[style]) * 1000:.1f}",
            *(count[name] for name in ("hovering", "extra", "hidden")),
        ]
        for style, count in counts.items()
    ]
    print_table(["Fingers", "Found", "Median error, mm", "At 25 mm", "Extra", "Hidden"], rows)


def empty(data: Path) -> None:
    count = round(float(os.environ.get("MINUTES", 10)) * 60 * 30)
    rows = [[name, count, *score_empty(frames, count)[:2]] for name, frames in empty_rooms(data)]
    print_table(["Empty", "Frames", "With a touch", "With a blob"], rows)


def main() -> None:
    parts = sys.argv[1:] or ["cost", "fingers", "empty"]
    if "fingers" in parts:
        fingers()
    for part in (cost, empty):
        if part.__name__ in parts:
            part(data_folder())


if __name__ == "__main__":
    main()
