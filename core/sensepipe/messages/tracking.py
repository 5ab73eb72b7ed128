"""What sensors and trackers say about the room."""

import math
from typing import Any, Literal, Self, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from sensepipe import geometry
from sensepipe.geometry import UNROTATED, ZERO, Floats, Quaternion, Vec3
from sensepipe.messages.vr import AreaPlace
from sensepipe.records import Message, Record
from sensepipe.skeleton import MAIN_JOINTS

LONGEST_PREDICTION = 0.1
Numbers = float | NDArray[Any]
P = TypeVar("P", bound="Pose")


class Pose(Message):
    """Where something is, and how it is moving. Unrotated, it faces -z."""

    position: Vec3
    """In metres, in the room."""
    orientation: Quaternion = UNROTATED
    """From its own axes to the room's."""
    velocity: Vec3 = ZERO
    """Metres a second, along the room's axes."""
    angular_velocity: Vec3 = ZERO
    """Radians a second, about the room's axes."""
    tracked: bool = True
    """False when this is only where the thing was last seen."""

    def __post_init__(self) -> None:
        if type(self.position) is not np.ndarray:  # a list will do
            msgspec.structs.force_setattr(self, "position", np.array(self.position, np.float64))
        if len(self.position) != 3 or len(self.orientation) != 4:
            raise ValueError("a Pose has three numbers for position, and four for orientation")

    def predicted(self, time: float) -> Self:
        """The pose carried on to `time`, by 0.1 s at most, and not at all when untracked.

        The result's `time` is still that of the measurement.
        """
        ahead = min(time - self.time, LONGEST_PREDICTION)
        if not (self.tracked and ahead > 0):
            return self
        orientation = self.orientation
        if any(self.angular_velocity.tolist()):
            orientation = geometry.compose(
                geometry.rotation(self.angular_velocity * ahead), orientation
            )
        return self.replace(position=self.position + self.velocity * ahead, orientation=orientation)

    def toward(self, later: Self, fraction: float) -> Self:
        """The pose part of the way to `later`: linear, with slerp for the orientation."""

        def mix(name: str) -> Floats:
            mixed: Floats = (1 - fraction) * getattr(self, name) + fraction * getattr(later, name)
            return mixed

        return self.replace(
            **{name: mix(name) for name in ("time", "position", "velocity", "angular_velocity")},
            orientation=geometry.slerp(self.orientation, later.orientation, fraction),
            tracked=self.tracked and later.tracked,
        )

    def is_finite(self) -> bool:
        """Whether every number is usable: no NaN, no infinity, and a rotation that is one."""
        turn = self.orientation.tolist()
        numbers = self.position.tolist() + self.velocity.tolist() + self.angular_velocity.tolist()
        return any(turn) and math.isfinite(sum(numbers) + sum(turn))

    def to_room(self, points: NDArray[Any]) -> Floats:
        """Points in this pose's own frame, as points in the room."""
        if not any(self.orientation.tolist()[:3]):
            return np.asarray(points + self.position)
        return np.asarray(points @ geometry.rotation_matrix(self.orientation).T + self.position)

    def carrying(self, pose: P) -> P:
        """A pose in this one's own frame, as a pose in the room, moving with this one."""
        if not any(self.orientation.tolist()[:3] + self.angular_velocity.tolist()):
            position, velocity = self.position + pose.position, self.velocity + pose.velocity
            return pose.replace(position=position, velocity=velocity)
        turn = geometry.rotation_matrix(self.orientation)
        arm = turn @ pose.position
        swing = geometry.cross(self.angular_velocity, arm)
        return pose.replace(
            position=self.position + arm,
            orientation=geometry.compose(self.orientation, pose.orientation),
            velocity=self.velocity + turn @ pose.velocity + swing,
            angular_velocity=self.angular_velocity + turn @ pose.angular_velocity,
        )

    def undone(self) -> "Pose":
        """The room's origin, in this pose's own frame."""
        return Pose(position=self.from_room(ZERO), orientation=geometry.inverse(self.orientation))

    def from_room(self, points: Floats) -> Floats:
        """Points in the room, as points in this pose's own frame."""
        return (points - self.position) @ geometry.rotation_matrix(self.orientation)


class Controller(Pose):
    """What a hand holds in VR. It points along -z."""

    buttons: int = 0
    """One bit for each that is down: 1 trigger, 2 grip, 4 menu, 8 stick or pad, 16 A or X."""
    trigger: float = 0
    """How far it is pulled, from 0 to 1."""
    stick: tuple[float, float] = (0, 0)
    """From -1 to 1, to the right and forward."""
    side: Literal["left", "right"] | None = None
    """The hand that holds it, if that is known."""
    play_area: AreaPlace = (0, 0, 0, 0)
    """The x, y, z and yaw of its `PlayArea`. What a change in these moves is not motion."""

    def toward(self, later: Self, fraction: float) -> Self:
        """As a `Pose` does, but never part of the way through a teleport."""
        if later.play_area != self.play_area:
            return later if fraction >= 1 else self
        return Pose.toward(self, later, fraction)


class Intrinsics(Record):
    """A pinhole camera, in pixels. A point lands at u = cx - fx x / z, v = cy - fy y / z."""

    fx: float
    """The focal length, across."""
    fy: float
    """The focal length, down."""
    cx: float
    """The principal point's column."""
    cy: float
    """The principal point's row."""

    def point(self, u: Numbers, v: Numbers, z: Numbers) -> Floats:
        """The point, in the camera's frame, that a pixel sees at depth `z`."""
        return np.stack([(self.cx - u) * z / self.fx, (self.cy - v) * z / self.fy, z], axis=-1)

    def pixel(self, points: Floats) -> Floats:
        """Where points in the camera's frame land, as (u, v)."""
        return np.asarray(
            (self.cx, self.cy) - points[..., :2] / points[..., 2:] * (self.fx, self.fy)
        )


class DepthFrame(Message):
    """One picture from a depth camera, never mirrored. Unrotated, the camera looks along +z."""

    depth: NDArray[np.uint16]
    """Rows by columns; 0 is unknown."""
    scale: float
    """Metres in one unit of `depth`."""
    intrinsics: Intrinsics
    """Of `depth`, and so of `color`."""
    pose: Pose = Pose(position=ZERO)
    """The camera's place in the room."""
    color: NDArray[np.uint8] | None = None
    """RGB, aligned with `depth`."""


class ColorFrame(Message):
    """One picture from a colour camera, never mirrored. Unrotated, the camera looks along +z."""

    pixels: NDArray[np.uint8]
    """Rows from the top, by columns, by RGB."""
    intrinsics: Intrinsics
    """Of `pixels`."""
    pose: Pose = Pose(position=ZERO)
    """The camera's place in the room."""


class Body(Record):
    """One person, with the position of each joint that is seen.

    The head, the hands and the hip are also attributes, which are None when not seen. One that is
    given as a keyword takes the place of its entry in `joints`, so that the two always agree.
    """

    id: int
    """The same from frame to frame, for as long as the tracker follows this person."""
    head: Vec3 | None = None
    """The middle of the skull. Like every joint, it is in metres, in the room."""
    left_hand: Vec3 | None = None
    """The middle of the palm, on the person's own left."""
    right_hand: Vec3 | None = None
    """The same, on the right."""
    hip: Vec3 | None = None
    """The top of the pelvis."""
    joints: dict[str, Vec3] = {}
    """By name: any of `JOINTS`, and whatever others the tracker has."""
    confidences: dict[str, float] = {}
    """For each joint, from 0 to 1: how sure its tracker is. It is empty if that does not say."""

    def __post_init__(self) -> None:
        joints = {name: point for name, point in self.joints.items() if point is not None}
        for name in MAIN_JOINTS:
            if (point := getattr(self, name)) is None:
                msgspec.structs.force_setattr(self, name, joints.get(name))
            else:
                joints[name] = point
        msgspec.structs.force_setattr(self, "joints", joints)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed. `joints` replaces them all; `head=None` removes one."""
        named = {name: changes[name] for name in MAIN_JOINTS if name in changes}
        joints = {**changes.get("joints", self.joints), **named}
        fields: dict[str, Any] = msgspec.structs.asdict(self) | dict.fromkeys(MAIN_JOINTS) | changes
        fields["joints"] = joints
        return type(self)(**fields)


class Bodies(Message):
    """Everyone in view."""

    bodies: tuple[Body, ...] = ()
    """One for each person. It is empty when nobody is seen."""


class Gesture(Message):
    """The start or the end of a deliberate move."""

    name: str
    """Such as "lean_in" or "dodge_left"."""
    began: bool = True
    """True at its start, and false at its end."""


class Stylus(Message):
    """The state of a haptic stylus."""

    position: Vec3
    """Of the tip: in metres, in the room."""
    orientation: Quaternion = UNROTATED
    """Of the handle, whose +z runs from the tip to the hand."""
    proxy: Vec3 = ZERO
    """Where the tip would be if surfaces could not be entered."""
    force: Vec3 = ZERO
    """In newtons."""
    buttons: int = 0
    """One bit for each button that is down."""
    touching: bool = False
    """Whether the tip is against a surface."""
    limited: bool = False
    """Whether safety changed the force."""
    limited_by: str = ""
    """The rules that did, with spaces between them, such as "peak speed"."""
    requested: Vec3 = ZERO
    """The force that surfaces and effects asked for, before any rule changed it."""
    velocity: Vec3 = ZERO
    """Of the tip, in metres a second."""
    touched: str = ""
    """The name, in its scene, of what the tip is against. Of several, the one pressed hardest."""
    touched_copy: int = -1
    """Its row, if that is an `Instances`."""
    contact_point: Vec3 = ZERO
    """On its surface, while `touching`."""
    contact_normal: Vec3 = ZERO
    """Out of its surface, toward the tip's side, while `touching`."""
    held: str = ""
    """The name of the model, in a physics world, that its button has picked up."""
