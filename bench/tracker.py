"""What a 640 by 480 frame costs the tracker, beside one whole-frame pass of OpenCV's Haar detector.

Both run on one core, in alternating rounds. It needs SENSEPIPE_DATA.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in a worker

import time
from collections import Counter
from functools import wraps
from statistics import median

import cv2

from common import data_folder, print_table
from sensepipe.testing import Rig
from sensepipe_plugins.track import heads, limbs, networks, patches
from support.accuracy import play

CASES = {"Nobody": "empty-pcl-capture5", "One person": "jaimez-hands-up", "Five": "pcl-five-people"}
ROUNDS, FRAMES = 15, 20
STAGES = {
    "Patches": (patches.Patch, "cut"),
    "Head network": (networks.HeadNetwork, "__call__"),
    "Body network": (networks.BodyNetwork, "__call__"),
    "Finding heads": (heads.HeadFinder, "find"),
    "Finding limbs": (limbs.LimbFinder, "find"),
}
spent: Counter[str] = Counter()


def timed(stage: str, function):
    """Adds a function's time to `spent`, less that of the stages inside it."""

    @wraps(function)
    def wrapper(*arguments):
        inner, began = spent.total(), time.perf_counter()
        result = function(*arguments)
        spent[stage] += time.perf_counter() - began - (spent.total() - inner)
        return result

    return wrapper


def seconds_for(work, *arguments) -> float:
    """The wall time of one call."""
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def main() -> None:
    stills = data_folder() / "depth/stills"
    cv2.setNumThreads(1)
    haar = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
    grey = cv2.cvtColor(play(stills / "jaimez-hands-up")[0].color, cv2.COLOR_RGB2GRAY)
    for stage, (owner, name) in STAGES.items():
        setattr(owner, name, timed(stage, getattr(owner, name)))
    rows = []
    for label, still in CASES.items():
        frame, ours, theirs = play(stills / still)[0].replace(color=None), [], []
        spent.clear()
        with Rig("track.bodies") as rig:
            for round_ in range(ROUNDS):
                theirs.append(seconds_for(haar.detectMultiScale, grey))
                frames = [frame.replace(time=round_ + n / FRAMES) for n in range(FRAMES)]
                ours.append(median(seconds_for(rig.send, "frame", each) for each in frames))
        figures = [median(ours), median(theirs), *(spent[s] / ROUNDS / FRAMES for s in STAGES)]
        ratio = median(haar_pass / step for haar_pass, step in zip(theirs, ours, strict=True))
        rows.append([label, f"1/{ratio:.0f}", *(f"{seconds * 1000:.2f}" for seconds in figures)])
    print_table(["In view", "Of a Haar pass", "A frame, ms", "Haar", *STAGES], rows)


if __name__ == "__main__":
    main()
