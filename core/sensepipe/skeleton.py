"""The names of a body's joints, and the bones between them."""

from collections.abc import Mapping
from types import MappingProxyType

JOINTS: Mapping[str, str | None] = MappingProxyType(
    {
        "head": "neck",
        "neck": "hip",
        "hip": None,
        "left_hand": "left_wrist",
        "right_hand": "right_wrist",
        "left_shoulder": "neck",
        "right_shoulder": "neck",
        "left_elbow": "left_shoulder",
        "right_elbow": "right_shoulder",
        "left_wrist": "left_elbow",
        "right_wrist": "right_elbow",
        "left_hip": "hip",
        "right_hip": "hip",
        "left_knee": "left_hip",
        "right_knee": "right_hip",
        "left_ankle": "left_knee",
        "right_ankle": "right_knee",
    }
)
"""Each joint's name, with its parent's. The hip is the root. A tracker may bring other joints."""

BONES: tuple[tuple[str, str], ...] = tuple(
    (parent, joint) for joint, parent in JOINTS.items() if parent
)
"""Each joint's parent, and the joint."""

MAIN_JOINTS = ("head", "left_hand", "right_hand", "hip")
"""The joints that are also attributes of a `Body`."""
