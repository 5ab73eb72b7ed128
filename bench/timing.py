"""Keys, `shown` and stimuli of 12 frames under Xvfb, against what other processes do and see.

The window takes 10 ms to draw, in one call that holds the GIL. One process presses keys by XTest,
and another is told by XDamage of each frame, and reads the photodiode's patch from the screen.
"""

import ctypes
import json
import multiprocessing
import os
import random
import select
import sys
import tempfile
import time
from bisect import bisect_left
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from ctypes import c_int, c_ulong, c_void_p
from itertools import pairwise
from pathlib import Path
from statistics import mean, median, pstdev

from common import HERE, print_table, run_pipeline
from sensepipe import Filter, Key, Model, Out, Queue, Scene, Shown
from sensepipe_plugins.render.window import Window

SECONDS, FRAMES, PERIOD, DRAWING = 25, 12, 1 / 60, 0.010
PIPELINE = """
nodes.camera.type = "project.camera"
nodes.study = { type = "timing:Trials", in = { shown = "window", keys = "window" } }
[nodes.window]
type = "timing:SlowWindow"
in = { views = "camera", scene = "study" }
size = [320, 240]
title = "timing"
photodiode = "top_left"
"""


class SlowWindow(Window):
    def start(self) -> None:
        super().start()
        began = time.thread_time()
        sum(range(2_000_000))
        self._sums_a_second = 2_000_000 / (time.thread_time() - began)

    def draw(self, ctx, view) -> None:
        began = time.thread_time()
        super().draw(ctx, view)
        sum(range(round((DRAWING - (time.thread_time() - began)) * self._sums_a_second)))


class Trials(Filter):
    """Prints what it was told, on the computer's clock."""

    shown: Queue[Shown]
    keys: Queue[Key]
    scene: Out[Scene]

    def start(self) -> None:
        self._presses, self._onsets, self._stimuli = [], [], []

    def step(self) -> None:
        self._presses += [key.time for key in self.keys if key.pressed]
        for shown in self.shown:
            self._onsets += [shown.time] * len(shown.new)
            self._stimuli += [each for each in shown.ended if each.wanted]
            if shown.frame == 30 or "mask" in shown.new:
                ball, box = ({"it": Model(mesh=mesh, size=0.2)} for mesh in ("sphere", "box"))
                mask, at = Scene(objects=box, label="mask"), shown.time + 8 * PERIOD
                self.scene.send(
                    Scene(objects=ball, label="ball", at=at, frames=FRAMES, then=(mask,))
                )

    def stop(self) -> None:
        epoch = self.run.epoch
        told = {
            "presses": [epoch + each for each in self._presses],
            "onsets": [epoch + each for each in self._onsets],
            "stimuli": [(each.frames, each.exact) for each in self._stimuli],
        }
        print(json.dumps(told))


def connect(name: str) -> tuple[ctypes.CDLL, c_void_p]:
    x = ctypes.CDLL("libX11.so.6")
    x.XOpenDisplay.restype = x.XGetImage.restype = c_void_p
    x.XDefaultRootWindow.restype = x.XGetPixel.restype = c_ulong
    return x, c_void_p(x.XOpenDisplay(name.encode()))


def act_as_hardware() -> None:
    """A finger and a photodiode never wait for a processor. Both stand-ins mostly sleep."""
    with suppress(PermissionError):
        os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(10))


def observe(name: str, connection) -> None:
    """Sends the time of each frame and whether its patch was white, once it is asked to."""
    act_as_hardware()
    (x, display), damage = connect(name), ctypes.CDLL("libXdamage.so.1")
    root, event, frames = c_ulong(x.XDefaultRootWindow(display)), (c_ulong * 24)(), []
    every_rectangle, all_planes, z_pixmap = 0, c_ulong(-1), 2
    damage.XDamageQueryExtension(display, ctypes.byref(c_int()), ctypes.byref(c_int()))
    damage.XDamageCreate(display, root, every_rectangle)
    while not connection.poll():
        if not x.XPending(display):
            select.select([x.XConnectionNumber(display)], [], [], 0.1)
        now = time.monotonic()
        if x.XPending(display):
            while x.XPending(display):
                x.XNextEvent(display, event)
            image = c_void_p(x.XGetImage(display, root, 20, 20, 1, 1, all_planes, z_pixmap))
            frames.append((now, x.XGetPixel(image, 0, 0) & 0xFFFFFF == 0xFFFFFF))
            x.XDestroyImage(image)
    connection.send(frames)


def press_keys(desktop) -> list[float]:
    while not desktop.xdotool("search", "--onlyvisible", "--name", "timing"):
        time.sleep(0.1)
    desktop.xdotool("search", "--name", "timing", "windowfocus", "--sync", "mousemove", 900, 900)
    (x, display), test = connect(desktop.name), ctypes.CDLL("libXtst.so.6")
    key = x.XKeysymToKeycode(display, c_ulong(ord("a"))) & 0xFF
    act_as_hardware()
    time.sleep(3)  # for the run's clock to start
    presses, end = [], time.monotonic() + SECONDS - 5
    while time.monotonic() < end:
        for is_down in (True, False):
            time.sleep(random.uniform(0.01, 0.05))
            test.XTestFakeKeyEvent(display, key, is_down, c_ulong(0))
            presses += [time.monotonic()] * is_down
            x.XFlush(display)
    return presses


def measure() -> tuple[dict, dict, list[float], list[tuple[float, bool]]]:
    sys.path.append(str(HERE.parent / "tests"))
    from support.desktop import Desktop

    with Desktop() as desktop, tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "timing.toml")).write_text(PIPELINE, "utf-8")
        ours, theirs = multiprocessing.Pipe()
        multiprocessing.Process(target=observe, args=(desktop.name, theirs), daemon=True).start()
        environment = {**os.environ, "PYTHONPATH": str(HERE), "DISPLAY": desktop.name}
        with ThreadPoolExecutor() as pool:
            run = pool.submit(run_pipeline, file, SECONDS, env=environment)
            presses = press_keys(desktop)
            report, printed = run.result()
        ours.send(None)
        return report, json.loads(printed), presses, ours.recv()


def error_row(what: str, errors: list[float], target: str) -> list:
    sizes = [abs(error) for error in errors]
    figures = (f"{1e3 * each:.3f}" for each in (median(errors), pstdev(errors), max(sizes)))
    return [what, len(errors), *figures, f"{mean(size < 0.001 for size in sizes):.0%}", target]


def main() -> None:
    report, told, presses, frames = measure()
    flips = [index for index in range(1, len(frames)) if frames[index][1] != frames[index - 1][1]]
    seen = [frames[index][0] for index in flips]
    if len(told["presses"]) != len(presses) or len(seen) < len(told["onsets"]):
        counts = f"{len(told['presses'])} of {len(presses)} keys were told"
        sys.exit(f"{counts}, and {len(seen)} of {len(told['onsets'])} onsets were seen.")
    keys = [stamp - press for stamp, press in zip(told["presses"], presses, strict=True)]
    onsets = [shown - flip for shown, flip in zip(told["onsets"], seen, strict=False)]
    print_table(
        ["Error, ms", "Count", "Median", "Standard deviation", "Worst", "Within 1", "Target"],
        [
            error_row("A key's stamp", keys, "deviation under 0.5"),
            error_row("`shown`", onsets, "within 1"),
        ],
    )
    # One frame may come as several reports of damage.
    times = [now for (last, _), (now, _) in pairwise(frames) if now - last > PERIOD / 8]
    had = [
        (round((end - start) / PERIOD), bisect_left(times, end) - bisect_left(times, start))
        for start, end in zip(seen[::2], seen[1::2], strict=False)
    ]
    pairs = list(zip(told["stimuli"], had, strict=False))
    window = report["nodes"]["window"]
    print()
    print_table(
        [
            "Stimuli",
            "Seen for 12 refreshes",
            "Counted as seen",
            "Marked",
            "Wrong and unmarked",
            "Hz",
        ],
        [
            [
                len(pairs),
                sum(refreshes == FRAMES for _, (refreshes, _) in pairs),
                sum(count == refreshes for (count, _), (refreshes, _) in pairs),
                sum(not exact for (_, exact), _ in pairs),
                sum(exact and counts != (FRAMES, FRAMES) for (_, exact), counts in pairs),
                f"{window['rate']:.1f}",
            ]
        ],
    )


if __name__ == "__main__":
    main()
