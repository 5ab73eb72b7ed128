"""A play area that moves through the room: by teleports, by snap turns, or as it is told."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeVar

from sensepipe import (
    Controller,
    Hand,
    Hands,
    In,
    Many,
    Out,
    PlayArea,
    Pose,
    Queue,
    Scene,
    Thing,
    between,
    optional,
    vec,
)
from sensepipe.geometry import ZERO, Floats, compose, rotation, rotation_matrix
from sensepipe_plugins.headsets.ground import Ground
from sensepipe_plugins.headsets.teleport import Arc, arc_things, trace_arc

P = TypeVar("P", bound=Pose)
PUSHED, CENTRED = 0.7, 0.3
"""How far a stick must go to count, and how far back it must come before it counts again."""


class Movable:
    """Mix this into a headset's node for the ports and settings of its play area."""

    ground: Many[Scene] = optional()
    """What there is to stand on, and what is in the way. With it, a stick teleports."""
    move_to: In[PlayArea] = optional()
    """Each message puts the play area there."""
    tracked_hands: Queue[Hands] = optional()
    """From a tracker in the wearer's real surroundings."""
    hands: Out[Hands]
    """`in.tracked_hands`, moved with the play area."""
    play_area: Out[PlayArea]
    """Where the play area is, each time that it moves."""

    snap_turn_deg: Annotated[float, between(0, 180, "degrees")] = 0
    """How far a stick turns the wearer, when it is pushed to one side. 0 is not at all."""
    teleport_reach: Annotated[float, between(0.5, 100, "metres")] = 6.0
    """About how far one teleport can go."""
    teleport_onto: tuple[str, ...] | None = None
    """The names of the things in `in.ground` to stand on. By default, any that is level."""

    if TYPE_CHECKING:

        def say(self, text: str) -> None:
            """The node's own."""


class Steering(NamedTuple):
    """A stick, and where its hand is and points, before the play area is moved."""

    stick: tuple[float, float]
    """To the right, and forward."""
    hand: Pose
    """The arc leaves along its -z."""


class Locomotion:
    """Moves the play area, and what is tracked in it. `floor` is the real floor's height."""

    def __init__(self, node: Movable, floor: float) -> None:
        self._node, self._floor = node, floor
        self._ground = Ground(len(node.ground), node.teleport_onto)
        self._has_ground = False
        self._place, self._yaw = Pose(position=ZERO), 0.0
        self._pushed: set[str] = set()
        self._aiming: str | None = None
        self._arc: Arc | None = None
        self._hands: Hands | None = None
        self.moves = 0
        """How often it has moved."""
        if node.teleport_onto and not node.ground:
            node.say("teleport_onto does nothing without in.ground.")

    def update(self, head: Floats, steering: Mapping[str, Steering]) -> None:
        """Once a frame, before anything is `carried`. Leave out a hand that is not tracked."""
        moves = self.moves
        if not self._has_ground:  # now, so that the first teleport need not wait for its trees
            self._read_ground()
        if asked := self._node.move_to.fresh():
            self._move(asked.position, asked.yaw)
        if self._aiming not in steering:
            self.cancel()
        for name, (stick, hand) in steering.items():
            self._steer(name, stick, self._place.to_room(head), hand)
        news = list(self._node.tracked_hands)
        if not news and self._hands and self.moves != moves:
            news = [self._hands]
        for hands in news:
            self._hands = hands
            self._node.hands.send(self._carried_hands(hands))

    def cancel(self) -> None:
        """Give up any teleport that is being aimed."""
        self._aiming = self._arc = None

    def carried(self, pose: P) -> P:
        """Where something that is tracked is now. Its velocities are turned, and gain nothing."""
        if not self.moves:
            return pose
        moved = self._place.carrying(pose)
        return moved.replace(play_area=self._numbers()) if isinstance(moved, Controller) else moved

    def things(self) -> dict[str, Thing]:
        """The arc and its mark, while a teleport is being aimed."""
        return arc_things(self._arc) if self._arc else {}

    def _steer(self, name: str, stick: Sequence[float], head: Floats, hand: Pose) -> None:
        across, forward = stick
        if (push := math.hypot(across, forward)) < CENTRED:
            self._pushed.discard(name)
            if name == self._aiming:
                self._teleport(head)
        elif push > PUSHED and name not in self._pushed:
            self._pushed.add(name)
            if abs(across) > abs(forward) and self._node.snap_turn_deg:
                self._turn(head, -math.copysign(math.radians(self._node.snap_turn_deg), across))
            elif forward >= abs(across) and self._has_ground:
                self._aiming = name
                self._check_floors()
        if name == self._aiming:
            self._read_ground()
            hand = self._place.carrying(hand)
            self._arc = trace_arc(self._ground, head, hand, self._node.teleport_reach)

    def _teleport(self, head: Floats) -> None:
        """The head comes to be over the mark, wherever in the play area the wearer stands."""
        if self._arc and self._arc.landing is not None:
            feet = vec(head[0], self._place.position[1] + self._floor, head[2])
            self._move(self._place.position + self._arc.landing - feet, self._yaw)
        self.cancel()

    def _turn(self, head: Floats, angle: float) -> None:
        turn = Pose(position=head, orientation=rotation(vec(0, angle, 0)))
        self._move(turn.to_room(self._place.position - head), self._yaw + angle)

    def _move(self, position: Floats, yaw: float) -> None:
        self._yaw = math.remainder(yaw, math.tau)
        self._place = Pose(position=position, orientation=rotation(vec(0, self._yaw, 0)))
        self.moves += 1
        self._node.play_area.send(PlayArea(position=position, yaw=self._yaw))

    def _numbers(self) -> tuple[float, float, float, float]:
        x, y, z = self._place.position.tolist()
        return x, y, z, self._yaw

    def _read_ground(self) -> None:
        if any(scenes := [source.latest() for source in self._node.ground]):
            self._ground.update(scenes)
            self._has_ground = True

    def _check_floors(self) -> None:
        scenes = [scene for source in self._node.ground if (scene := source.latest())]
        for name in self._node.teleport_onto or ():
            if not any(name in scene.objects for scene in scenes):
                self._node.say(f'teleport_onto names "{name}", which is not in its in.ground.')

    def _carried_hands(self, hands: Hands) -> Hands:
        if not self.moves:
            return hands
        moved = tuple(_carried_hand(self._place, hand) for hand in hands.hands)
        return hands.replace(hands=moved, play_area=self._numbers())


def _carried_hand(place: Pose, hand: Hand) -> Hand:
    turn = rotation_matrix(place.orientation)

    def moved(points: dict[str, Floats]) -> dict[str, Floats]:
        return {name: turn @ point + place.position for name, point in points.items()}

    return hand.replace(
        position=place.to_room(hand.position),
        orientation=compose(place.orientation, hand.orientation),
        velocity=turn @ hand.velocity,
        fingertips=moved(hand.fingertips),
        joints=moved(hand.joints),
    )
