"""Lets renderers take turns frame by frame, each in its own process, as a computer's speed drifts.

An entrant is a generator. It yields a figure for each of FRAMES frames, and then one for the share
of the picture that it covered.
"""

import multiprocessing
import time

import numpy as np

FRAMES, WARM_UP_FRAMES = 100, 5


def take_turns(entrants):
    """By entrant: the figures of its frames once it is warm, and its last figure."""
    context, lines, figures = multiprocessing.get_context("spawn"), [], []
    for entrant in entrants:
        ours, theirs = context.Pipe()
        context.Process(target=_serve, args=(entrant, theirs), daemon=True).start()
        theirs.close()  # so that an entrant that dies is noticed
        lines.append(ours)
        figures.append([ours.recv()])
    for _ in range(FRAMES):
        for line, own in zip(lines, figures, strict=True):
            line.send("go")
            own.append(line.recv())
    for line in lines:
        line.send("end")
    return np.array([own[WARM_UP_FRAMES:-1] for own in figures]), np.array([f[-1] for f in figures])


def _serve(entrant, line):
    for figure in entrant():
        line.send(figure)
        line.recv()


def timed(draw):
    """A frame's wall and CPU seconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    draw()
    return time.perf_counter() - wall, time.process_time() - cpu


def covered(picture):
    return (picture != picture[0, 0]).any(axis=2).mean()


def compared(seconds, shares):
    """For two `timed` entrants: each one's ms, the wall and CPU ratios, and what they covered."""
    times = [f"{1e3 * each:.1f}" for each in np.median(seconds[..., 0], axis=1)]
    ratios = [f"{each:.2f}" for each in np.median(seconds[0] / seconds[1], axis=0)]
    return [*times, *ratios, " and ".join(f"{share:.1%}" for share in shares)]
