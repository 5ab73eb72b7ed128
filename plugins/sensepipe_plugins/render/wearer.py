"""From what a runtime sights to a headset's views and outputs, in the room."""

from typing import TYPE_CHECKING, TypeVar

from sensepipe import Controller, Pose, Views, vec
from sensepipe.geometry import compose, rotation
from sensepipe_plugins.render.eyes import Eye, eye_views
from sensepipe_plugins.render.runtime import EYE_HEIGHT, Sighting

if TYPE_CHECKING:
    from sensepipe_plugins.render.headset import Headset

P = TypeVar("P", bound=Pose)


class Wearer:
    """What is not tracked stays where it was last seen, with no button down."""

    def __init__(self, headset: "Headset") -> None:
        self._headset, self._origin = headset, headset.placement
        standing = Pose(position=vec(0, 0 if headset.seated else EYE_HEIGHT, 0))
        head = self._origin.carrying(standing).replace(tracked=False)
        hand = Controller(position=head.to_room(vec(0, -0.6, 0)), tracked=False)
        self._last: dict[str, Pose] = {"head": head, "left_hand": hand, "right_hand": hand}
        self._told_lost: set[str] = set()

    def follow(self, sighting: Sighting) -> Views:
        headset, now = self._headset, self._headset.now
        for name, pose in zip(self._last, [sighting.head, *sighting.hands], strict=True):
            if pose and pose.is_finite():
                self._last[name] = pose = self._origin.carrying(pose)
                self._told_lost.discard(name)
                getattr(headset, name).send(_rewound(pose, now))
            else:
                self._lose(name)
        head = self._last["head"].predicted(sighting.seen_at)
        left, right = (Eye(head.carrying(eye.pose), eye.tangents) for eye in sighting.eyes)
        return Views(time=now, views=eye_views(head, left, right, headset.near, headset.far))

    def lose(self) -> None:
        for name in self._last:
            self._lose(name)

    def _lose(self, name: str) -> None:
        if name not in self._told_lost:
            self._told_lost.add(name)
            last = self._last[name]
            held = type(last)(position=last.position, orientation=last.orientation, tracked=False)
            self._last[name] = held
            getattr(self._headset, name).send(held)


def _rewound(pose: P, now: float) -> P:
    """A message's time is never a prediction's. Whoever predicts this again gets what was drawn."""
    ahead = pose.time - now
    if not ahead > 0:
        return pose
    return pose.replace(
        time=now,
        position=pose.position - pose.velocity * ahead,
        orientation=compose(rotation(pose.angular_velocity * -ahead), pose.orientation),
    )
