"""What the driver of a VR runtime must do."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

from sensepipe import Controller, Pose
from sensepipe_plugins.headsets.eyes import Eye

if TYPE_CHECKING:
    import moderngl

EYE_HEIGHT = 1.6
"""The height of a standing user's eyes, in metres, where the runtime gives none."""


class Sighting(NamedTuple):
    """What a runtime knows for one frame, in its own space. None stands for what is not tracked.

    A pose's `time` is the one that it holds for: now, or the frame's if it has been predicted.
    """

    seen_at: float
    """When the frame will be seen, on the run's clock."""
    head: Pose | None
    """Midway between the eyes."""
    eyes: tuple[Eye, Eye]
    """Left and right. Their poses are from the head."""
    hands: tuple[Controller | None, Controller | None] = (None, None)
    """Left and right."""
    wanted: bool = True
    """Whether anybody would see a picture."""


class Runtime(Protocol):
    """The driver of a VR runtime, for a `Headset`.

    Each frame is `wait`, `look`, then `submit`. Any of them may raise Disconnected.

    It may also have `presented(sighting)`, which is called after `submit` while frames are being
    timed, and gives a `Presentation` without waiting. Otherwise `shown` has the sighting's time.

    With `vibrate(rumble)`, its controllers vibrate. That is called after `look`, with a `Rumble`
    for one hand, whose `time` is now. One with no amplitude stops it.
    """

    size: tuple[int, int]
    """Of each eye's picture, as the runtime would have it."""

    def attach(self, ctx: "moderngl.Context", size: tuple[int, int]) -> None:
        """There is now a context, and this is the size that the pictures will have."""

    def wait(self, timeout: float) -> bool:
        """Block until a frame should begin. False if none is wanted yet."""

    def look(self) -> Sighting:
        """Begin the frame, and give its poses."""

    def submit(self, pictures: "list[moderngl.Framebuffer]") -> None:
        """Left and right, or none at all: RGBA8 textures, sRGB-coded, bottom row first."""

    def close(self) -> None:
        """Disconnect. This is called even if `attach` has not been."""
