"""`sim.headset`."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from sensepipe import Controller, In, Key, Out, Pointer, Pose, Problem, optional, simulates, vec
from sensepipe_plugins.render import EYE_HEIGHT, Eye, EyeDistance, Headset, Runtime, Sighting
from sensepipe_plugins.sim.head import HeadMotion

RIGHT_HAND_OFFSET = vec(0.18, -0.25, -0.4)
"""The right hand, from the head."""
_KEPT_IN_REPLAY = (
    "in.scene",
    "rate",
    "size",
    "background",
    "title",
    "position",
    "rotation_deg",
    "near",
    "far",
    "shader",
    "uniforms",
    "in.uniform_values",
)


@simulates(Headset, follows={"worn": "head"}, keeps=_KEPT_IN_REPLAY)
class SimulatedHeadset(HeadMotion, Headset):
    """A headset in a window. The mouse turns the head, and its buttons are the triggers.

    W, A, S and D walk, and Q and E sink and rise. The hands are held out before the head.
    """

    worn: In[Pose] = optional()
    """A head in the room to follow, in place of the mouse and keys."""
    eye_distance: EyeDistance = 0.063
    """In metres."""

    def check_settings(self) -> Iterator[Problem]:
        yield from super().check_settings()
        yield from self.path_problems()

    def is_live(self) -> bool:
        return False

    def open_runtime(self) -> Runtime:
        self.start_motion(self.now)
        return _SimulatedRuntime(self)


class _OutputTap:
    """Stands in for an output, and keeps what is sent on it."""

    def __init__(self, port: Out[Any]) -> None:
        self._port, self.empty, self.wanted = port, port.empty, port.wanted
        self.relay = port.relay
        self._sent: deque[Any] = deque()

    def send(self, message: Any) -> None:
        self._sent.append(message)
        self._port.send(message)

    def take(self) -> list[Any]:
        """What has been sent since last time. The window's thread may be sending more."""
        return [self._sent.popleft() for _ in range(len(self._sent))]


class _SimulatedRuntime:
    def __init__(self, headset: SimulatedHeadset) -> None:
        self._headset = headset
        self._pointers = headset.pointer = _OutputTap(headset.pointer)
        self._keys = headset.keys = _OutputTap(headset.keys)
        self._pointer: Pointer | None = None
        self.size = width, height = max(headset.size[0] // 2, 1), headset.size[1]
        wide = width / height  # 90 degrees high, with square pixels
        left, right = (
            Eye(Pose(position=vec(side * headset.eye_distance, 0, 0)), (-wide, wide, -1, 1))
            for side in (-0.5, 0.5)
        )
        self._eyes = (left, right)
        self._eye_height = vec(
            0, 0 if headset.seated or headset.path_has_places() else EYE_HEIGHT, 0
        )

    def attach(self, ctx: object, size: tuple[int, int]) -> None:
        pass

    def wait(self, timeout: float) -> bool:
        return True

    def look(self) -> Sighting:
        headset, now = self._headset, self._headset.now
        self._pointer = pointer = [self._pointer, *self._pointers.take()][-1]
        keys: list[Key] = self._keys.take()
        seen_at = now + 1 / (headset.rate or headset.display.rate)
        if headset.has_path_ended(now):
            headset.finish()
        if worn := headset.worn.latest():
            head: Pose | None = headset.placement.undone().carrying(worn)
            return Sighting(seen_at, head if worn.tracked else None, self._eyes)
        if not (head := headset.head_pose(pointer, keys, now)):
            return Sighting(seen_at, None, self._eyes)
        head = head.replace(position=head.position + self._eye_height)
        buttons = pointer.buttons if pointer else 0
        hands = (_hand(head, -1, buttons >> 1 & 1), _hand(head, 1, buttons & 1))
        return Sighting(seen_at, head, self._eyes, hands)

    def submit(self, pictures: object) -> None:
        pass

    def close(self) -> None:
        pass


def _hand(head: Pose, side: int, pulled: int) -> Controller:
    held = Controller(
        time=head.time, position=RIGHT_HAND_OFFSET * (side, 1, 1), buttons=pulled, trigger=pulled
    )
    return head.carrying(held)
