"""From a runtime's poses to a headset's outputs and views, in the room."""

from collections.abc import Callable
from typing import TypeVar

from sensepipe import Controller, Pose, Views, vec
from sensepipe.geometry import compose, rotation
from sensepipe_plugins.headsets.eyes import Eye, eye_views
from sensepipe_plugins.headsets.play_area import Locomotion, Steering
from sensepipe_plugins.headsets.runtime import EYE_HEIGHT, Sighting

P = TypeVar("P", bound=Pose)


class HeadsetTracking:
    """The head and hands. What is not tracked stays where it was last seen, with no button down.

    `origin` is the runtime's, in the room. `send` is given an output's name and its message.
    """

    def __init__(
        self,
        origin: Pose,
        seated: bool,
        clip_distances: tuple[float, float],
        send: Callable[[str, Pose], None],
        locomotion: Locomotion,
    ) -> None:
        self._origin, self._clip_distances, self._send = origin, clip_distances, send
        self.locomotion = locomotion
        standing = Pose(position=vec(0, 0 if seated else EYE_HEIGHT, 0))
        head = origin.carrying(standing).replace(tracked=False)
        hand = Controller(position=head.to_room(vec(0, -0.6, 0)), tracked=False)
        self._last: dict[str, Pose] = {"head": head, "left_hand": hand, "right_hand": hand}
        """As they would be if the play area had not moved."""
        self._sent_as_lost: set[str] = set()

    def update(self, sighting: Sighting, now: float) -> Views:
        """Move the play area, and then send one frame's poses, and give its views."""
        given = zip(self._last, [sighting.head, *sighting.hands], strict=True)
        seen = {name: self._origin.carrying(p) for name, p in given if p and p.is_finite()}
        self._last |= seen
        moves = self.locomotion.moves
        steering = {
            name: Steering(pose.stick, pose)
            for name, pose in seen.items()
            if isinstance(pose, Controller) and "head" in seen
        }
        self.locomotion.update(self._last["head"].predicted(sighting.seen_at).position, steering)
        self._sent_as_lost -= set(self._last if self.locomotion.moves != moves else seen)
        for name in self._last:
            if name in seen:
                self._send_carried(name, _without_prediction(seen[name], now))
            else:
                self._mark_lost(name)
        head = self.pose_of("head").predicted(sighting.seen_at)
        left, right = (Eye(head.carrying(eye.pose), eye.tangents) for eye in sighting.eyes)
        return Views(time=now, views=eye_views(head, left, right, *self._clip_distances))

    def pose_of(self, name: str) -> Pose:
        """As it was last drawn, by its output's name."""
        return self.locomotion.carried(self._last[name])

    def mark_all_lost(self) -> None:
        """Send each pose as untracked, unless that has been done."""
        self.locomotion.cancel()
        for name in self._last:
            self._mark_lost(name)

    def _mark_lost(self, name: str) -> None:
        if name not in self._sent_as_lost:
            self._sent_as_lost.add(name)
            last = self._last[name]
            held = type(last)(position=last.position, orientation=last.orientation, tracked=False)
            self._last[name] = held
            self._send_carried(name, held)

    def _send_carried(self, name: str, pose: Pose) -> None:
        if isinstance(pose, Controller):
            pose = pose.replace(side=name.removesuffix("_hand"))
        self._send(name, self.locomotion.carried(pose))


def _without_prediction(pose: P, now: float) -> P:
    """A message's time is never a prediction's. Whoever predicts this again gets what was drawn."""
    ahead = pose.time - now
    if not ahead > 0:
        return pose
    return pose.replace(
        time=now,
        position=pose.position - pose.velocity * ahead,
        orientation=compose(rotation(pose.angular_velocity * -ahead), pose.orientation),
    )
