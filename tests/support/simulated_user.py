"""A person who reads the prompts of `pipe doctor --try`, and obeys them after a fashion.

It knows only the words, and the project's axes: facing -z, right is +x and up is +y.
"""

import math
import re

import numpy as np
from scipy.spatial.transform import Rotation

from sensepipe import DepthFrame, Intrinsics

WAYS = {"right": (1, 0, 0), "up": (0, 1, 0), "down|lower": (0, -1, 0), "toward|forward": (0, 0, -1)}
TURNS = {"left": (0, 1, 0), "down": (-1, 0, 0), "clockwise|right shoulder": (0, 0, -1)}


class User:
    """A sloppy one is slow, sways, and misses each distance, and each direction by 10 to 25°."""

    def __init__(self, seed=0, sloppy=False, sway=0.002, facing_deg=0, errs=None, ignores=None):
        self.heard = []
        self._rng, self._sloppy = np.random.default_rng(seed), sloppy
        self._sway = np.repeat([sway, 0.004], 3) * (3 if sloppy else 1)
        self._phases = self._rng.uniform(0, 6, 6)
        facing = Rotation.from_euler("y", facing_deg, degrees=True)
        self._facing = facing.as_matrix()
        self._turning_first = (Rotation.from_quat(np.eye(4)) * facing).as_quat()
        self._errs, self._ignores = errs, ignores
        self._from, self._to, self._begins, self._takes = np.zeros(6), np.zeros(6), 0, 1
        self._presses, self._pressing = math.inf, ""

    def hear(self, text, now):
        self.heard.append(text)
        if self._ignores and re.search(self._ignores, text):
            return
        if text.startswith("Press"):
            self._presses, self._pressing = now + 0.5, text
        elif "Come back" in text:
            self._head_for(self._to * self._rng.uniform(-0.2, 0.2) * self._sloppy, now)
        elif asked := re.search(r"(\d+) (cm|degrees)", text):
            is_turn = asked[2] == "degrees"
            ways = TURNS if is_turn else WAYS
            way = np.array(next(ways[words] for words in ways if re.search(words, text)), float)
            way *= int(asked[1]) * (math.pi / 180 if is_turn else 0.01)
            if self._errs and self._errs in text:
                way, self._errs = -way, None
            if self._sloppy:
                aside = np.cross(way, self._rng.normal(size=3))
                aside *= math.radians(self._rng.uniform(10, 25)) / np.linalg.norm(aside)
                way = Rotation.from_rotvec(aside).apply(way) * self._rng.uniform(0.6, 1.8)
            self._head_for(self._to + np.roll([*way, 0, 0, 0], 3 * is_turn), now)

    def state(self, now):
        """A position and a rotation vector, in the user's own frame."""
        return self._meant(now) + self._sway * np.sin(1.7 * now + self._phases)

    def poses(self, times):
        """Positions and quaternions, in the room."""
        states = self.state(np.array(times)[:, None])
        turns = Rotation.from_rotvec(states[:, 3:] @ self._facing.T).as_quat()
        return states[:, :3] @ self._facing.T, turns @ self._turning_first

    def presses(self, now, what=""):
        return int(0 < now - self._presses < 0.3 and what in self._pressing)

    def _meant(self, now):
        share = np.clip((now - self._begins) / self._takes, 0, 1)
        return self._from + (self._to - self._from) * share * share * (3 - 2 * share)

    def _head_for(self, goal, now):
        self._from, self._to = self._meant(now), goal
        self._begins = now + (self._rng.uniform(0.5, 4) if self._sloppy else 0.2)
        self._takes = self._rng.uniform(0.5, 2.5) if self._sloppy else 0.6


LENS = Intrinsics(fx=70, fy=70, cx=39.5, cy=29.5)


def depth_picture(offset, rng, wall=4.0, noise=0.003):
    """A person of two boards, 2 m from a camera that is 1 m up, with a floor, a wall and a chair.

    The camera faces them, so their right is on its left.
    """
    down, right = np.mgrid[:60, :80]
    x, y = (39.5 - right) / 70, (29.5 - down) / 70
    metres = np.minimum(wall, np.where(y < 0, -1 / y, np.inf))
    metres[(abs(x * 1.7 + 0.75) < 0.15) & (y * 1.7 < -0.35)] = 1.7
    z = 2 + offset[2]
    across, up = abs(x * z - offset[0]), y * z - offset[1]
    is_person = ((across < 0.22) & (up < 0.45)) | ((across < 0.09) & (up < 0.72))
    metres[is_person & (metres > z)] = z
    metres[metres > 6] = 0
    metres *= (1 + noise * rng.normal(size=metres.shape)) * (rng.random(metres.shape) > 0.02)
    return DepthFrame(depth=(1000 * metres).astype(np.uint16), scale=0.001, intrinsics=LENS)
