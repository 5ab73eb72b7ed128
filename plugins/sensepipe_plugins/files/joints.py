"""The joints that a skeleton's table may have, and what trackers call them."""

from sensepipe.tables import Column, point_columns

JOINTS = {
    "head": ("head_center", "head_centre"),
    "left_hand": (),
    "right_hand": (),
    "hip": ("hips", "hip_center", "hip_centre", "center_hip", "mid_hip", "pelvis", "spine_base"),
}
"""Each has its other names. One with a side is also known as HandLeft, LHand and Hand_L are."""
_STATES = ("tracked", "is_tracked", "tracking_state")


def names_of(joint: str) -> tuple[str, ...]:
    names = [joint, *JOINTS[joint]]
    side, _, part = joint.partition("_")
    if side in ("left", "right"):
        names += [part + side, side[0] + part, part + side[0]]
    return tuple(prefix + name for prefix in ("", "joint_") for name in names)


def columns_of(joint: str) -> dict[str, Column]:
    """Its x, y and z, and `JOINT_tracked`, which is 0 where the tracker did not see it."""
    names = names_of(joint)
    state = Column("number", tuple(name + state for state in _STATES for name in names))
    return {**point_columns(joint, names), f"{joint}_tracked": state}
