"""Decides which hand holds what, and how each lets go."""

import math
from collections import deque
from typing import TYPE_CHECKING, Literal

from sensepipe import Grab, Out, Pointer, Pose, Rumble, vec
from sensepipe.geometry import ZERO, rotation
from sensepipe_plugins.physics.grab_hold import Hold
from sensepipe_plugins.physics.grab_inputs import HandInputs
from sensepipe_plugins.physics.grab_readings import Reading
from sensepipe_plugins.physics.grab_track import HandTrack

if TYPE_CHECKING:
    from sensepipe_plugins.physics.bodies import Hit, RigidBody
    from sensepipe_plugins.physics.simulation import Simulation

LONGEST_SILENCE = 0.5
"""A hand that is silent for less only stops, so that one slow frame drops nothing."""
WIDEST_GAP = 0.4
"""A thing that is kept this far from its place in the hand is dropped."""
_CATCH_SECONDS = 0.15
"""A hand that closes a moment early still catches."""
_LONGEST_LEAD, _MOUSE_LEAD = 0.15, 0.02
_LOUDEST_KNOCK = 2.0

Action = Literal["grab", "release", "pass", "drop"]


class _Hand:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading._replace(is_closed=False)
        self.track = HandTrack()
        self.heard_at = self.closed_at = -math.inf
        self.hold: Hold | None = None
        self.passed: RigidBody | None = None
        """What it gave to another hand, and would take back."""

    @property
    def is_mouse(self) -> bool:
        return self.reading.eye is not None

    @property
    def area(self) -> Pose:
        *position, yaw = self.reading.play_area
        return Pose(position=vec(*position), orientation=rotation(vec(0, yaw, 0)))


class Grabber:
    """Call `read` before the simulation advances, and `finish` after."""

    def __init__(
        self,
        simulation: "Simulation",
        inputs: HandInputs,
        reach: float,
        grabs: Out[Grab],
        rumble: Out[Rumble],
    ) -> None:
        self._simulation, self._inputs, self._reach = simulation, inputs, reach
        self._grabs, self._rumble = grabs, rumble
        self._hands: dict[str, _Hand] = {}
        self._waiting: deque[tuple[str, Reading | Pointer]] = deque()
        self._now = self._period = 0.0
        simulation.before_step.append(self._before_step)

    def read(self, now: float) -> None:
        self._now, self._period = now, now - self._now
        self._waiting += sorted(self._inputs.read(now), key=lambda pair: _time_of(pair[1]))

    def finish(self) -> None:
        self._take_due(math.inf)
        for name, hand in list(self._hands.items()):
            if self._now > hand.heard_at + LONGEST_SILENCE:
                self._forget_hand(name)
            elif hand.hold and hand.hold.gap > WIDEST_GAP and not hand.is_mouse:
                self._let_go(hand, "drop")
            elif hand.hold:
                name, knocks = hand.hold.body.name, self._simulation.knocks
                if speed := max((each.speed for each in knocks if name in each.names), default=0):
                    self._vibrate(hand, min(0.15 + speed / _LOUDEST_KNOCK, 1))

    def _before_step(self) -> None:
        """Each reading takes effect at its own time, however seldom the node steps."""
        if self._waiting:
            self._take_due(self._simulation.time + 1e-9)
        for hand in self._hands.values():
            if hold := self._present_hold(hand):
                hold.pull()

    def _take_due(self, time: float) -> None:
        while self._waiting and not _time_of(self._waiting[0][1]) > time:
            source, message = self._waiting.popleft()
            if isinstance(message, Reading):
                self._take(message)
            elif reading := self._inputs.of_pointer(source, message):
                self._take(reading)

    def _take(self, reading: Reading) -> None:
        if not reading.pose.tracked:
            self._forget_hand(reading.hand)
            return
        hand = self._hands.setdefault(reading.hand, _Hand(reading))
        before, area_before, time = hand.reading, hand.area, reading.pose.time
        if time < before.pose.time:
            return
        was_unseen = time - before.pose.time > max(0.1, 3 * hand.track.interval)
        hand.reading, hand.heard_at = reading, self._now
        area, hold = hand.area, self._present_hold(hand)
        is_continuous = hand.track.add(area.undone().carrying(reading.pose), reading.is_firm)
        if reading.is_closed and not before.is_closed:
            hand.closed_at = time
        if not hold:
            if reading.is_closed and time <= hand.closed_at + _CATCH_SECONDS * (not hand.is_mouse):
                self._try_to_grab(hand)
            return
        is_teleport = reading.play_area != before.play_area
        if (
            not (is_continuous or hand.is_mouse)
            or (was_unseen and not reading.is_closed)
            or (is_teleport and not hold.carry(area.carrying(area_before.undone())))
        ):
            self._let_go(hand, "drop")
        elif reading.is_closed:
            self._follow(hand, hold)
        else:
            hold.throw(area.carrying(hand.track.release_motion()))
            self._let_go(hand, "release")

    def _follow(self, hand: _Hand, hold: Hold) -> None:
        """It is carried on until the next reading is overdue."""
        age = max(self._now - hand.reading.pose.time, 0)
        lead = min(age + 1.5 * hand.track.interval + self._period, _LONGEST_LEAD)
        motion = hand.area.carrying(hand.track.motion())
        hold.follow(motion, _MOUSE_LEAD if hand.is_mouse else lead)

    def _try_to_grab(self, hand: _Hand) -> None:
        reading = hand.reading
        if reading.eye is None:
            hit = self._simulation.nearest(reading.point, self._reach)
        elif hit := self._simulation.along_ray(reading.eye, reading.point - reading.eye):
            self._inputs.mice[reading.hand].take_depth_of(hit.point)
            hand.reading = reading._replace(pose=reading.pose.replace(position=hit.point))
            hand.track = HandTrack()
            hand.track.add(hand.reading.pose)
        if hit:
            self._grab(hand, hit)

    def _grab(self, hand: _Hand, hit: "Hit") -> None:
        for other in self._hands.values():
            if other.hold and other.hold.body is hit.body:
                self._let_go(other, "pass")
        pose = hand.area.carrying(hand.track.motion()).predicted(self._simulation.time)
        hand.hold = Hold(self._simulation, hit.body, pose, hit.point)
        hand.closed_at, hand.passed = -math.inf, None
        self._follow(hand, hand.hold)
        self._send_grab("grab", hand, hit.body)
        self._vibrate(hand, 0.4)

    def _let_go(self, hand: _Hand, action: Action) -> None:
        if not (hold := hand.hold):
            return
        hand.hold, hand.passed = None, hold.body if action == "pass" else None
        if action == "drop":
            hold.body.set_velocity(ZERO, ZERO)
        self._send_grab(action, hand, hold.body)
        for other in self._hands.values() if action != "pass" else ():
            if other.passed is hold.body and other.reading.is_closed and not other.is_mouse:
                other.passed = None
                hit = self._simulation.nearest(other.reading.point, self._reach)
                if hit and hit.body is hold.body:
                    self._grab(other, hit)
                    return

    def _present_hold(self, hand: _Hand) -> Hold | None:
        if hand.hold and not hand.hold.body.is_present:
            self._let_go(hand, "drop")
        return hand.hold

    def _forget_hand(self, name: str) -> None:
        if hand := self._hands.pop(name, None):
            self._let_go(hand, "drop")

    def _send_grab(self, action: Action, hand: _Hand, body: "RigidBody") -> None:
        grab = Grab(
            time=self._simulation.time,
            action=action,
            name=body.name,
            hand=hand.reading.hand,
            position=hand.reading.point,
        )
        if body.is_present:
            motion = {"velocity": body.velocity, "angular_velocity": body.angular_velocity}
            grab = grab.replace(position=body.center_of_mass, **motion)
        self._grabs.send(grab)

    def _vibrate(self, hand: _Hand, amplitude: float) -> None:
        if side := hand.reading.side:
            self._rumble.send(Rumble(side=side, amplitude=amplitude, seconds=0.04))


def _time_of(message: Reading | Pointer) -> float:
    return message.time if isinstance(message, Pointer) else message.pose.time
