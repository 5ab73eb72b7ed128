"""What is known of a stylus: by the loop that drives it, and by the nodes that use it."""

import math
from dataclasses import dataclass

from sensepipe import DeviceError, Message, Pose, Vec3
from sensepipe.geometry import Floats


@dataclass(frozen=True, kw_only=True)
class Device:
    """An open stylus. Raises DeviceError for limits that no force could safely be held to."""

    table: int
    """The address of its `sp_device_table`, or of a bare `sp_device`."""
    peak: float
    """The most force that it can give, in newtons."""
    continuous: float
    """The force that its motors can keep up for ever."""
    stiffness: float
    """The most that it renders stably, in N/m."""
    damping: float
    """The most that it renders stably, in N s/m."""
    bounds: Floats
    """The low and the high corner of its usable workspace, in its own frame."""
    delay: float = 0.0015
    """From a movement to the force that answers it: a tick, and half of one for holding."""
    can_freeze: bool = True
    """Whether a position that never changes is a fault."""
    hint: str = ""
    """How to work it, if that is not plain."""
    identity: str = ""
    """A name for this one real device, under which its motors' heat is kept from run to run."""

    def __post_init__(self) -> None:
        for name in ("peak", "continuous", "stiffness", "damping"):
            if not 0 < (limit := getattr(self, name)) < math.inf:
                raise DeviceError(f"the device gives {limit:g} as its {name} limit.")


class Workspace(Message):
    """Where a stylus can reach, and how hard it can push."""

    pose: Pose
    """The middle, turned as the device is."""
    size: Vec3
    """The sides of the box that it can reach, in metres, along the axes of `pose`."""
    peak: float
    """In newtons."""
    hint: str = ""
    """For the screen: how to work it, if that is not plain."""
