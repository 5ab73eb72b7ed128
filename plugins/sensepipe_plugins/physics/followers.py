"""Kinematic bodies: those that go where their node puts them.

A node gives a few poses a second. Between them a body glides, so that it has a velocity with
which to carry and push. A change that no steady motion explains is a jump, which has none.
"""

import math

import numpy as np

from sensepipe.geometry import Floats, compose_each

_LONGEST_INTERVAL = 0.25
"""After so many seconds with no new pose, a body is taken to have been at rest."""
_LONGEST_FIRST_MOVE, _FIRST_SPEED, _FIRST_SECONDS = 0.03, 0.3, 0.025
_SUDDEN_SPEED, _TOP_SPEED = 0.5, 20.0
_CONJUGATE = np.array([-1.0, -1.0, -1.0, 1.0])


class Follower:
    """The path of one thing's copies. Each pose is a position and then a quaternion."""

    def __init__(self, poses: Floats) -> None:
        self.targets = poses
        self.rates = np.zeros_like(poses)
        self.arrival = -math.inf
        self.has_moved = False
        self.radius = 0.0
        """How far its surface reaches from its origin."""
        self._stamp = -math.inf
        self._node_rates = np.zeros_like(poses)

    def poses_at(self, time: float) -> Floats:
        return self.targets - self.rates * max(self.arrival - time, 0)

    def aim(self, poses: Floats, stamp: float, now: float, slack: float) -> None:
        """Head for poses that the node gave at `stamp`. The next may be `slack` seconds late."""
        if np.array_equal(poses, self.targets):
            return
        poses = poses.copy()
        poses[(poses[:, 3:] * self.targets[:, 3:]).sum(axis=1) < 0, 3:] *= -1
        if not (moves := poses - self.targets).any():
            return
        interval = stamp - self._stamp
        if 0 < interval <= _LONGEST_INTERVAL:
            # Keep to the node's own pace, however unevenly its poses are read.
            rates, seconds = moves / interval, interval + min(max(self.arrival - now, 0), slack)
            surprise = self._travel(rates - self._node_rates)
            glides = surprise < _SUDDEN_SPEED + self._travel(self._node_rates) / 2
            glides &= self._travel(rates) < _TOP_SPEED
        else:
            rates, distances = np.zeros_like(moves), self._travel(moves)
            glides = distances < _LONGEST_FIRST_MOVE
            seconds = max(distances[glides].max(initial=0) / _FIRST_SPEED, _FIRST_SECONDS)
        self.rates = (poses - self.poses_at(now)) / seconds * glides[:, None]
        self.targets, self.arrival, self.has_moved = poses, now + seconds, True
        self._stamp, self._node_rates = stamp, rates

    def _travel(self, moves: Floats) -> Floats:
        """About how far the farthest point of the surface goes."""
        angles = 2 * np.linalg.norm(moves[:, 3:], axis=1)
        travel: Floats = np.linalg.norm(moves[:, :3], axis=1) + self.radius * angles
        return travel


class FollowerTable:
    """All the followers' copies, as rows, so that a step costs the same however many there are."""

    def __init__(self, followers: list[Follower]) -> None:
        none = np.empty((0, 7))
        self._targets = np.concatenate([none, *(each.targets for each in followers)])
        self._rates = np.concatenate([none, *(each.rates for each in followers)])
        counts = [len(each.targets) for each in followers]
        self._arrivals = np.repeat([each.arrival for each in followers], counts)[:, None]
        self.last_arrival = float(self._arrivals.max(initial=-math.inf))
        spins = 2 * compose_each(self._rates[:, 3:], self._targets[:, 3:] * _CONJUGATE)
        self._twists = np.concatenate([self._rates[:, :3], spins[:, :3]], axis=1)

    def poses_at(self, time: float) -> Floats:
        poses: Floats = self._targets - self._rates * np.maximum(self._arrivals - time, 0)
        return poses

    def twists_at(self, time: float) -> Floats:
        """Each row's velocity, and then its angular velocity."""
        return self._twists * (self._arrivals > time)
