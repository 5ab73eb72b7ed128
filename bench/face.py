"""`track.face` from colour alone: its accuracy, and its cost beside MediaPipe's own face mesh.

It needs SENSEPIPE_DATA, and MediaPipe in build/mediapipe. It saves pictures of its poses in out/.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in a worker

import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from statistics import mean, median

import numpy as np
from PIL import Image, ImageDraw

from common import HERE, data_folder, print_table
from sensepipe import ColorFrame, Pose
from sensepipe.testing import Rig
from sensepipe_plugins.track.face import FaceTracker
from support import faces

MEDIAPIPE_PYTHON = HERE.parent / "build/mediapipe/bin/python"
TIMED_CLIP, ROUNDS = "video/sign-book.mkv", 7
WARPED_CLIPS = ("sign-book.mkv", "sign-eat.mkv", "sign-yes.mkv", "turning-head.gif")
TILE, COLUMNS = (320, 240), 6


def signers(data: Path) -> list[list[str]]:
    scores = [faces.score_signer(list(faces.video(path))) for path in data.glob("video/sign-*")]
    frames, right, wrong, _ = np.sum(scores, axis=0)
    return [
        ["Signers: frames on the signer's face", f"{right / frames:.1%} of {frames:.0f}"],
        ["Signers: frames on anything else", f"{wrong:.0f}"],
        ["Signers: largest leap", f"{max(score.leap for score in scores) * 100:.1f} cm"],
    ]


def distances(data: Path) -> list[list[str]]:
    rows = []
    for name in faces.STILLS:
        frame, truth = faces.still(data, name)
        found = faces.poses_in(faces.at_30_hz([frame] * 10))[-1].position
        error = np.linalg.norm(found) / np.linalg.norm(truth) - 1
        rows.append([f"Distance, against depth's {np.linalg.norm(truth):.2f} m", f"{error:+.1%}"])
    return rows


def warps(data: Path) -> list[list[str]]:
    pictures = [faces.padded(faces.still(data, name)[0]) for name in faces.STILLS]
    pictures += [next(faces.video(data / "video" / name)) for name in WARPED_CLIPS]
    rows = []
    for label, moves in {"slides": faces.SLIDES, "turns": faces.TURNS}.items():
        errors = [faces.error_of_move(each, *move) for each in pictures for move in moves.values()]
        figures = f"{median(errors):.1%} at the median, {max(errors):.1%} at worst"
        rows.append([f"Error in {len(errors)} {label} of the camera", figures])
    hand = faces.real_hand(data)
    sweeps = [faces.hand_passing(each, hand, way, 1) for each in pictures for way in faces.SWEEPS]
    leap = max(faces.largest_leap(faces.poses_in(frames)) for frames in sweeps)
    return [*rows, [f"Largest leap in {len(sweeps)} sweeps of a hand", f"{leap * 100:.1f} cm"]]


def visitors(data: Path) -> list[list[str]]:
    path = data / "video/visitors.mp4"
    first = next(faces.video(path))
    is_empty = np.array([faces.is_empty(frame, first) for frame in faces.video(path)])
    is_tracked = np.array([pose.tracked for pose in faces.poses_in(faces.video(path))])
    return [
        [f"Frames with a face, {label}", f"{is_tracked[which].sum()} of {which.sum()}"]
        for label, which in {"in an empty room": is_empty, "with a visitor": ~is_empty}.items()
    ]


def picture_of(frame: ColorFrame, pose: Pose) -> Image.Image:
    """With the head's right in red, its up in green, and the way that it faces in blue."""
    picture = Image.fromarray(frame.pixels)
    origin, *tips = frame.intrinsics.pixel(pose.to_room(np.diag([0.1, 0.1, -0.1], -1)[:, :3]))
    for tip, color in zip(tips, ("red", "lime", "blue"), strict=True):
        ImageDraw.Draw(picture).line([*origin, *tip], color if pose.tracked else "gray", 3)
    picture.thumbnail(TILE)
    return picture


def save_sheet(path: Path) -> None:
    frames = list(islice(faces.video(path), 120))
    pairs = list(zip(frames, faces.poses_in(frames), strict=True))
    chosen = np.linspace(0, len(pairs) - 1, 3 * COLUMNS).astype(int)
    tiles = np.array([picture_of(*pairs[index]) for index in chosen])
    Path("out").mkdir(exist_ok=True)
    rows = [np.hstack(row) for row in np.split(tiles, 3)]
    Image.fromarray(np.vstack(rows)).save(f"out/face-{path.stem}.png")


class TimedFaceTracker(FaceTracker):
    """Times its steps, from reading the frame to sending the pose."""

    def start(self) -> None:
        super().start()
        self.costs: list[float] = []

    def step(self) -> None:
        began = time.process_time()
        super().step()
        self.costs.append(time.process_time() - began)


def our_cost(frames: list[ColorFrame], **settings: float) -> float:
    """CPU seconds a frame, after the first."""
    with Rig(TimedFaceTracker, **settings) as rig:
        for frame in frames:
            rig.send("frame", frame)
        assert all(pose.tracked for pose in rig.sent("pose")[1:])
        return mean(rig.node.costs[1:])


def costs(data: Path) -> None:
    if not MEDIAPIPE_PYTHON.exists():
        print("Skipped the cost: MediaPipe is not installed in build/mediapipe.")
        return
    frames = list(faces.video(data / TIMED_CLIP))
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # which MediaPipe inherits
    cases = {"By default": {}, "While it measures the pupils": {"eye_distance": 0.063}}
    ours, theirs = {label: [] for label in cases}, []
    with tempfile.TemporaryDirectory() as folder:
        np.save(clip := Path(folder, "clip.npy"), [frame.pixels for frame in frames])
        command = [MEDIAPIPE_PYTHON, HERE / "contest/on_mediapipe.py", clip]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, text=True, **pipes) as peer:
            for _ in range(ROUNDS):
                print(file=peer.stdin, flush=True)
                theirs.append(float(peer.stdout.readline()))
                for label, settings in cases.items():
                    ours[label].append(our_cost(frames, **settings))
    rows = [
        [label, f"{median(np.divide(each, theirs)):.2f}"]
        + [f"{median(seconds) * 1000:.2f}" for seconds in (each, theirs)]
        for label, each in ours.items()
    ]
    print_table(["A tracked face", "Of MediaPipe's cost", "A frame, ms", "MediaPipe's"], rows)


def main(parts: list[str]) -> None:
    data = data_folder()
    if "pictures" in parts:
        for path in [*data.glob("video/*.gif"), data / "video/sign-bird.mkv"]:
            save_sheet(path)
    if "accuracy" in parts:
        rows = [row for score in (signers, distances, warps, visitors) for row in score(data)]
        print_table(["Figure", "Result"], rows)
        print()
    if "cost" in parts:
        costs(data)


if __name__ == "__main__":
    main(sys.argv[1:] or ["pictures", "accuracy", "cost"])
