"""Which columns of a skeleton's table are joints, and what trackers call them."""

import re
from collections import defaultdict
from difflib import get_close_matches

from sensepipe import JOINTS
from sensepipe.tables import Column, point_columns

MOST_JOINTS = 256
_ALIASES = {
    "head": ("head_center", "head_centre"),
    "neck": ("shoulder_center", "shoulder_centre"),
    "hip": ("hips", "hip_center", "hip_centre", "center_hip", "mid_hip", "pelvis", "spine_base"),
}
"""A joint with a side is also known as HandLeft, LHand and Hand_L are."""
_STATES = ("tracked", "is_tracked", "tracking_state")
_COORDINATE = re.compile(r"(?:joint_)?(.+?)(?:_pos|_position)?_([xyzw])(?:_(?:in_)?[a-z]+)?")
_NOT_A_JOINT = re.compile(
    r"(^|_)(pos(ition)?|rot(ation)?|ori(entation)?|q|quat(ernion)?|euler|angle|ang(ular)?|axis"
    r"|vel(ocity)?|speed|acc(el(eration)?)?|gyro|mag|gravity|force|torque|dir(ection)?|forward|up"
    r"|normal|gaze|scale|size|error|std|conf(idence)?|pixel|screen|colou?r|depth"
    r"|target|camera|sensor|floor|origin|offset)(_|$)"
)
"""Words that mark three numbers as something other than a place on a body."""


def columns_of(joint: str) -> dict[str, Column]:
    """Its x, y and z, and `JOINT_tracked`, which is 0 where the tracker did not see it."""
    names = [joint, *_ALIASES.get(joint, ())]
    side, _, part = joint.partition("_")
    if side in ("left", "right") and joint in JOINTS:
        names += [part + side, side[0] + part, part + side[0]]
    spellings = tuple(prefix + name for prefix in ("", "joint_") for name in names)
    state = Column("number", tuple(name + state for state in _STATES for name in spellings))
    return {**point_columns(joint, spellings), f"{joint}_tracked": state}


def other_joints_in(headings: list[str]) -> list[str]:
    """The names, in snake case, that have an x, a y and a z among these unknown headings.

    A name that looks like a slip for one of ours is left out, for the reader to refuse.
    """
    axes: defaultdict[str, set[str]] = defaultdict(set)
    for heading in headings:
        spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", heading)
        if found := _COORDINATE.fullmatch(re.sub(r"[\W_]+", "_", spaced).strip("_").lower()):
            axes[found[1]].add(found[2])
    names = [name for name in axes if axes[name] == set("xyz") and not _NOT_A_JOINT.search(name)]
    if len(JOINTS) + len(names) > MOST_JOINTS:
        raise ValueError(f"has more joints than the limit of {MOST_JOINTS}")
    return [name for name in names if not _is_misspelt(name)]


def _is_misspelt(name: str) -> bool:
    """`left_hnd` is. `left_hand_tip` and `neck1` are joints of their own."""
    is_longer = any(re.fullmatch(rf"{joint}(_.+|\d+)", name) for joint in JOINTS)
    return not is_longer and bool(get_close_matches(name, JOINTS, 1, 0.85))
