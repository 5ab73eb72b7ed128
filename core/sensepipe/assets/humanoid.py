"""Which bone of a rig, or of a motion capture file, begins at which joint of a body."""

import re
from collections.abc import Mapping, Sequence
from itertools import product

from sensepipe import JOINTS, suggest

# The first spelling that a rig has wins. So LeftShoulder is the upper arm only where there is no
# LeftArm, and LeftLeg is the thigh only where the shin has a name of its own.
_TRUNK = {
    "hip": "hips hip pelvis hipcenter spinebase torsojoint1 spine",
    "neck": "neck neck01 neck1 necklower necktwist01 neckjoint1 spine004",
    "head": "head neckjoint2 spine006",
}
_LIMBS = {
    "elbow": "forearm lowerarm lowarm farm forearmbend elbow radius",
    "shoulder": "upperarm uparm uarm arm shldr shldrbend humerus shoulder",
    "wrist": "wrist hand",
    "hand": "hand",
    "knee": "lowerleg lowleg calf shin knee tibia leg",
    "hip": "upleg upperleg thigh thighbend femur leg hip",
    "ankle": "ankle foot",
}
_CHAINS = {"arm": ("shoulder", "elbow", "wrist"), "leg": ("hip", "knee", "ankle")}
_SIDES = ("left", "right")
_SPELLINGS = {joint: names.split() for joint, names in _TRUNK.items()} | {
    f"{side}_{joint}": [
        spelling
        for name in names.split()
        for spelling in (side + name, side[0] + name, name + side, name + side[0])
    ]
    for side in _SIDES
    for joint, names in _LIMBS.items()
}
_KNOWN = {spelling for spellings in _SPELLINGS.values() for spelling in spellings}
_MOST_WORDS, _MOST_LISTED = 12, 80


def bone_words(name: str) -> list[str]:
    """The words of a bone's name, in lower case, without a namespace such as `mixamorig:`."""
    bare = re.split(r"[:|]", name)[-1]
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", bare)
    return re.findall(r"[^\W_]+", spaced.lower())


def match_bones(names: Sequence[str], given: Mapping[str, str] | None = None) -> dict[str, int]:
    """For each of `JOINTS` that can be told, the number of the bone that begins there.

    `names` lists parents before their children. `given` names some joints' bones outright, and
    raises LookupError if there is no such joint or bone.
    """
    named = {joint: _number_of(joint, bone, names) for joint, bone in (given or {}).items()}
    # Rigify has controls of the same names as the bones that move its skin.
    usable = [n for n, name in enumerate(names) if name.startswith("DEF-")] or range(len(names))
    words = {number: bone_words(names[number])[-_MOST_WORDS:] for number in usable}
    spelt, matched = _spelt(words), dict(named)
    for joint, spellings in _SPELLINGS.items():
        found = [spelt[s] for s in spellings if s in spelt and spelt[s] not in matched.values()]
        if found:
            matched.setdefault(joint, found[0])
    for side, (limb, parts) in product(_SIDES, _CHAINS.items()):
        joints = [f"{side}_{part}" for part in parts]
        chain = [n for n, own in words.items() if limb in own and {side, side[0]} & set(own)]
        is_numbered = sum(any(map(str.isdecimal, words[number])) for number in chain) >= 2
        if is_numbered and len(chain) >= len(joints) and not matched.keys() >= set(joints):
            matched |= dict(zip(joints, chain, strict=False))  # as in arm_joint_L_2
    return matched | named


def _spelt(words: Mapping[int, list[str]]) -> dict[str, int]:
    """The bone that best bears each known spelling.

    Any prefix may go, and so may a number at the end. But hand_l comes before ik_hand_l.
    """
    spelt: dict[str, int] = {}
    left = dict(words)
    for is_number_dropped, skipped in product((False, True), range(_MOST_WORDS)):
        for number, own in list(left.items()):
            end = -1 if is_number_dropped and own and own[-1].isdecimal() else None
            if (spelling := "".join(own[skipped:end])) in _KNOWN:
                spelt.setdefault(spelling, number)
                del left[number]
    return spelt


def listed_bones(names: Sequence[str]) -> str:
    """For a message: the first eighty names, and how many more there are."""
    named = [name for name in names if name]
    more = f", and {len(named) - _MOST_LISTED:,} more" * (len(named) > _MOST_LISTED)
    return ", ".join(named[:_MOST_LISTED]) + more or "none with a name"


def _number_of(joint: str, bone: str, names: Sequence[str]) -> int:
    if joint not in JOINTS:
        raise LookupError(f'there is no joint "{joint}". {suggest(joint, list(JOINTS))}')
    for number, name in enumerate(names):
        if bone in (name, name.rpartition(":")[2]):
            return number
    raise LookupError(f'there is no bone "{bone}". The bones are {listed_bones(names)}.')
