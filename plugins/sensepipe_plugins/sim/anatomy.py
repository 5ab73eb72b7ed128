"""A jointed human figure. In its own frame it faces -z, with its right at +x and its hip at 0."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from sensepipe import vec
from sensepipe.geometry import Floats, unit
from sensepipe_plugins.sim.solids import Solids

Region = Literal["head", "hair", "trunk", "arm", "left_hand", "right_hand", "leg"]
SIDES = (-1, 1)
_X = vec(1, 0, 0)
_SIDE_NAMES = {-1: "left", 1: "right"}


@dataclass(frozen=True)
class Proportions:
    """Proportions, as multiples of those of a slim adult of 1.75 m."""

    height: float = 1.0
    girth: float = 1.0
    shoulders: float = 1.0
    head: float = 1.0
    neck: float = 1.0
    arms: float = 1.0
    """Their length, like that of the legs."""
    legs: float = 1.0
    sleeves: float = 1.0
    trousers: float = 1.0
    hair: float = 0.0
    """Its thickness, in metres."""
    hair_length: float = 0.0
    hem: float = 0.0
    """How far a coat or skirt hangs below the hip."""


@dataclass(frozen=True)
class Arm:
    """The goal of an arm's inverse kinematics."""

    hand: Floats
    """Where it reaches for: from the hip, in the trunk's frame, for a figure of 1.75 m."""
    elbow: Floats
    """Which way the elbow points."""
    palm: Floats = field(default_factory=lambda: vec(0, 0, 1))
    """The direction across the palm."""
    spread: float = 0.5
    """From 0 for a fist to 1 for spread fingers."""


@dataclass(frozen=True)
class Leg:
    """In radians: the thigh forward and outward, and the knee's bend."""

    forward: float = 0.0
    outward: float = 0.04
    bend: float = 0.0


@dataclass(frozen=True)
class Posture:
    """How the limbs, the trunk and the head are held."""

    arms: tuple[Arm, Arm]
    """Left, then right."""
    legs: tuple[Leg, Leg] = (Leg(), Leg())
    trunk: Floats = field(default_factory=lambda: np.eye(3))
    head: Floats = field(default_factory=lambda: np.eye(3))


class Figure(NamedTuple):
    """A person's solids, and where their joints are."""

    solids: Solids
    regions: list[Region]
    """What each solid belongs to."""
    joints: dict[str, Floats]
    """All of `JOINTS`, and "sole": the point under the hip, level with the feet.

    They lie where a Kinect's skeleton has them, which is not always where the solids meet.
    """

    def moved(self, turn: Floats, shift: Floats) -> "Figure":
        joints = {name: turn @ point + shift for name, point in self.joints.items()}
        return Figure(self.solids.moved(turn, shift), self.regions, joints)


def figure(build: Proportions, posture: Posture) -> Figure:
    """A person of those proportions, in that posture."""
    maker = _FigureBuilder(build, posture)
    regions, *columns = zip(*maker.limbs, strict=True)
    return Figure(Solids.limbs(*map(np.array, columns)), list(regions), maker.joints)


class _FigureBuilder:
    def __init__(self, build: Proportions, posture: Posture) -> None:
        self._build = build
        self._trunk = posture.trunk * build.height
        self.limbs: list[tuple[Region, Floats, Floats, Floats, Any]] = []
        self.joints = {"hip": vec(0, 0, 0), "neck": self._trunk @ (0, 0.415, 0.025)}
        self._add_trunk()
        self._add_head(posture.head)
        for side, arm in zip(SIDES, posture.arms, strict=True):
            self._add_arm(side, arm)
        lowest = min(
            self._add_leg(side, leg) for side, leg in zip(SIDES, posture.legs, strict=True)
        )
        self.joints["sole"] = vec(0, lowest, 0)

    def _add(
        self, region: Region, start: Floats, end: Floats, radii: Any, sideways: Floats = _X
    ) -> None:
        radii = radii if isinstance(radii, tuple) else (radii,) * 3
        self.limbs.append((region, start, end, sideways, radii))

    def _name_joints(self, side: int, **joints: Floats) -> None:
        self.joints |= {f"{_SIDE_NAMES[side]}_{name}": point for name, point in joints.items()}

    def _add_trunk(self) -> None:
        build, trunk = self._build, self._trunk
        size, girth, right = build.height, build.girth * build.height, trunk[:, 0]
        chest = (0.165 * size * (build.shoulders + build.girth) / 2, 0.13 * size, 0.115 * girth)
        self._add("trunk", trunk @ (0, 0.2, 0), trunk @ (0, 0.32, 0), chest, right)
        belly = (0.152 * girth, 0.14 * size, 0.108 * girth * build.girth**0.5)
        self._add("trunk", trunk @ (0, 0.02, 0), trunk @ (0, 0.16, 0), belly, right)
        seat = (0.175 * girth, 0.14 * size, 0.118 * girth)
        self._add("trunk", vec(0, -0.08 * size, 0.01), vec(0, -0.12 * size - build.hem, 0.01), seat)
        for side in SIDES:
            nape, shoulder = trunk @ (side * 0.03, 0.425, 0.025), self._shoulder(side)
            self._add("trunk", nape, shoulder, 0.056 * size * build.sleeves**0.5, trunk[:, 2])

    def _add_head(self, turn: Floats) -> None:
        build, trunk = self._build, self._trunk
        size = build.head * build.height**0.4
        frame = trunk / build.height @ turn * size
        pivot = trunk @ (0, 0.44 + 0.04 * build.neck, 0.02)
        head = self.joints["head"] = pivot + frame @ (0, 0.13, -0.03)
        nape, skull = trunk @ (0, 0.42, 0.025), head + frame @ (0, -0.05, 0.02)
        self._add("trunk", nape, skull, 0.056 * size / build.neck**0.2)

        def add(region: Region, top: Any, bottom: Any, *radii: float) -> None:
            scaled = tuple(radius * size for radius in radii)
            self._add(region, head + frame @ bottom, head + frame @ top, scaled, frame[:, 0])

        add("head", (0, 0.035, 0.003), (0, 0.01, 0.003), 0.078, 0.082, 0.098)
        add("head", (0, 0, -0.025), (0, -0.055, -0.033), 0.068, 0.062, 0.066)
        add("head", (0, 0, -0.088), (0, -0.025, -0.1), 0.014, 0.012, 0.016)
        if hair := build.hair:
            radii = 0.078 + hair, 0.075 + hair, 0.09 + hair
            add("hair", (0, 0.045, 0.018), (0, 0.02, 0.022), *radii)
        if build.hair_length:
            radii = 0.085 + hair, 0.07, 0.07 + hair
            add("hair", (0, 0.02, 0.04), (0, -build.hair_length, 0.05), *radii)

    def _shoulder(self, side: int) -> Floats:
        return self._trunk @ (side * 0.168 * self._build.shoulders, 0.375, 0.015)

    def _add_arm(self, side: int, arm: Arm) -> None:
        size = self._build.height
        thick = size * self._build.sleeves * self._build.girth**0.6
        length = size * self._build.arms
        upper, lower = 0.3 * length, 0.345 * length  # to the middle of the hand
        shrug = 0.1 * max(arm.hand[1] - 0.4, 0)
        shoulder = self._shoulder(side) + self._trunk @ (side * 0.012, shrug, 0)
        reach = self._trunk @ arm.hand - shoulder
        toward, span = unit(reach), min(max(math.hypot(*reach), 0.1), 0.998 * (upper + lower))
        along = (span**2 + upper**2 - lower**2) / (2 * span)
        bend = self._trunk @ arm.elbow
        aside = unit(bend - toward * (bend @ toward) + 1e-6)
        elbow = shoulder + along * toward + math.sqrt(max(upper**2 - along**2, 0)) * aside
        name: Region = "left_hand" if side < 0 else "right_hand"
        hand = self.joints[name] = shoulder + span * toward
        onward = unit(hand - elbow) * size
        inset = self._trunk @ (-side * 0.022, -0.05, 0.01)
        self._name_joints(side, shoulder=shoulder + inset, elbow=elbow, wrist=hand - 0.075 * onward)
        self._add("arm", shoulder, elbow, 0.046 * thick)
        self._add("arm", elbow, elbow + 0.1 * onward, 0.042 * thick)
        self._add("arm", elbow, hand - 0.09 * onward, 0.032 * thick)
        palm = (0.046 * size, 0.045 * size, (0.038 - 0.02 * arm.spread) * size)
        self._add(name, hand - 0.035 * onward, hand + 0.04 * arm.spread * onward, palm, arm.palm)
        if arm.spread > 0.7:
            across = unit(np.cross(np.cross(onward, arm.palm), onward)) * size
            for fan in (-0.9, -0.45, 0, 0.45, 1.3):
                tip = hand + 0.07 * fan * across + (0.11 - 0.055 * fan * fan) * onward
                self._add(name, hand + 0.025 * fan * across, tip, 0.011 * size)

    def _add_leg(self, side: int, leg: Leg) -> float:
        """Returns how low the foot is."""
        size, thick = self._build.height, self._build.height * self._build.girth**0.7

        def bone(forward: float, length: float) -> Floats:
            direction = vec(side * math.tan(leg.outward), -math.cos(forward), -math.sin(forward))
            return unit(direction) * length * size

        top = vec(side * 0.088 * thick, -0.12 * size, 0.005)
        knee = top + bone(leg.forward, 0.42 * self._build.legs)
        ankle = knee + (shin := bone(leg.forward - leg.bend, 0.42 * self._build.legs))
        hip = vec(side * 0.078, -0.075, 0.005) * size
        self._name_joints(side, hip=hip, knee=knee, ankle=ankle - 0.08 * shin)
        self._add("leg", top, (top + knee) / 2, 0.088 * thick)
        self._add("leg", top, knee, 0.068 * thick * self._build.trousers**0.5)
        self._add("leg", knee, ankle, 0.055 * thick * self._build.trousers)
        heel, toe = ankle + vec(0, -0.03, 0.02), ankle + vec(side * 0.03, -0.035, -0.15) * size
        self._add("leg", heel, toe, 0.04)
        return float(ankle[1] - 0.07)
