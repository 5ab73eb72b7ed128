"""A person posed by forward kinematics, and written as BVH, as Motive's CSV and as a glTF rig."""

import numpy as np
from scipy.spatial.transform import Rotation

from support.gltf import Gltf

_TRUNK = {
    "hip": (None, (0, 0.98, 0)),
    "spine": ("hip", (0, 0.1, 0)),
    "chest": ("spine", (0, 0.2, 0)),
    "neck": ("chest", (0, 0.2, 0)),
    "head": ("neck", (0, 0.08, 0)),
}
_ARM = {
    "collar": ("chest", (0.04, 0.14, 0)),
    "shoulder": ("collar", (0.135, 0, 0)),
    "elbow": ("shoulder", (0, -0.3, 0)),
    "wrist": ("elbow", (0, -0.255, 0)),
}
_LEG = {
    "hip": ("pelvis", (0.09, -0.065, 0)),
    "knee": ("hip", (0, -0.42, 0)),
    "ankle": ("knee", (0, -0.42, 0)),
}
TREE = _TRUNK | {
    f"{side}_{name}": (
        {"chest": "chest", "pelvis": "hip"}.get(parent, f"{side}_{parent}"),
        (x * sign, y, z),
    )
    for limb in (_ARM, _LEG)
    for side, sign in (("left", 1), ("right", -1))
    for name, (parent, (x, y, z)) in limb.items()
}
"""Each joint's parent and offset, depth first. It faces +z, arms hanging, with soles at y = 0."""
LIMB_BONES = [
    (TREE[joint][0], joint) for joint in TREE if joint.endswith(("elbow", "wrist", "knee", "ankle"))
]


def naming(trunk, limbs, pattern="{Side}{name}", prefix=""):
    """Bones' names for `TREE`: five of the trunk, then four of the arm and three of the leg."""
    names = dict(zip(_TRUNK, trunk.split(), strict=True))
    for side in ("left", "right"):
        for joint, name in zip([*_ARM, *_LEG], limbs.split(), strict=True):
            sides = {"Side": side.title(), "S": side[0].upper(), "s": side[0]}
            names[f"{side}_{joint}"] = pattern.format(name=name, **sides)
    return {joint: prefix + names[joint] for joint in TREE}


MIXAMO = naming("Hips Spine Spine1 Neck Head", "Shoulder Arm ForeArm Hand UpLeg Leg Foot")
MOTIVE = naming("Hip Ab Chest Neck Head", "Shoulder UArm FArm Hand Thigh Shin Foot", "{S}{name}")


def turn(axes, *degrees):
    """About each axis in turn, as the turns before have left it."""
    return Rotation.from_euler(axes.upper(), degrees if len(axes) > 1 else degrees[0], degrees=True)


LUNGE = {
    "hip": turn("yx", 150, 10),
    "spine": turn("y", 20),
    "left_shoulder": turn("zxy", 100, -20, 40),
    "left_elbow": turn("x", -70),
    "right_shoulder": turn("xz", -50, -15),
    "right_elbow": turn("x", -35),
    "left_hip": turn("xz", -70, 10),
    "left_knee": turn("x", 80),
    "right_hip": turn("x", 10),
    "right_knee": turn("x", 25),
}


def posed(turns, place=(0, 0, 0), offsets=None):
    """Each joint's position and rotation in the room."""
    points, rotations = {}, {}
    for joint, (parent, offset) in TREE.items():
        above, own = rotations.get(parent, Rotation.identity()), (offsets or {}).get(joint, offset)
        points[joint] = points.get(parent, np.array(place, float)) + above.apply(own)
        rotations[joint] = above * turns.get(joint, Rotation.identity())
    return points, rotations


def bvh(frames, names=MIXAMO, order="ZXY", unit=0.01, world=None, everywhere=False):
    """`frames` are turns and a place. With `everywhere`, every joint has position channels."""
    world = world or Rotation.identity()

    def numbers(values):
        return " ".join(f"{value:.7f}" for value in values)

    def written(joint):
        parent, offset = TREE[joint]
        channels = [f"{axis}position" for axis in "XYZ"] * (everywhere or not parent)
        channels += [f"{axis}rotation" for axis in order]
        yield f"{'JOINT' if parent else 'ROOT'} {names[joint]}\n{{"
        yield f"OFFSET {numbers(world.apply(offset) / unit)}"
        yield f"CHANNELS {len(channels)} {' '.join(channels)}"
        for child in (children := [child for child in TREE if TREE[child][0] == joint]):
            yield from written(child)
        if not children:
            end = {"head": (0, 0.18, 0), "wrist": (0, -0.1, 0)}.get(joint[-5:], (0, 0, 0.15))
            yield f"End Site\n{{\nOFFSET {numbers(world.apply(end) / unit)}\n}}"
        yield "}"

    def row(turns, place):
        for joint, (parent, offset) in TREE.items():
            if everywhere or not parent:
                yield from world.apply(np.add(offset, 0 if parent else place)) / unit
            own = world * turns.get(joint, Rotation.identity()) * world.inv()
            yield from own.as_euler(order, degrees=True)

    motion = ["MOTION", f"Frames: {len(frames)}", "Frame Time: 0.025"]
    rows = [numbers(row(*frame)) for frame in frames]
    return "\n".join(["HIERARCHY", *written("hip"), *motion, *rows, ""])


def motive(people, rotation="Quaternion", units="Meters", space="Global", names=MOTIVE, extra=()):
    """`people` has each one's frames, by name. `extra` has a type, a name and a point for each."""
    count, unit = len(next(iter(people.values()))), {"Meters": 1, "Millimeters": 0.001}[units]
    columns = []
    for who, frames in people.items():
        for joint, (parent, offset) in TREE.items():
            values = []
            for turns, place in frames:
                point, own = (each[joint] for each in posed(turns, place))
                if space == "Local" and parent:
                    point, own = np.array(offset), turns.get(joint, Rotation.identity())
                if rotation == "Quaternion":
                    values.append([*own.as_quat(), *point / unit])
                else:
                    angles = dict(zip(rotation, own.as_euler(rotation, degrees=True), strict=True))
                    values.append([*(angles[axis] for axis in "XYZ"), *point / unit])
            axes = [("Rotation", axis) for axis in "XYZW"[: len(values[0]) - 3]]
            axes += [("Position", axis) for axis in "XYZ"]
            for heading, cells in zip(axes, np.transpose(values).round(6), strict=True):
                columns.append(["Bone", f"{who}:{names[joint]}", "1", *heading, *cells])
    for kind, name, point in extra:
        for axis, value in zip("XYZ", point, strict=True):
            columns.append([kind, name, '"1:A"', "Position", axis, *[value / unit] * count])
    first = [
        ["", "", "", "", "Frame", *range(count)],
        ["Type", "Name", "ID", "", "Time (Seconds)", *(n / 40 for n in range(count))],
    ]
    settings = (
        "Format Version,1.23,Take Name,Take 1,Take Notes,,Capture Frame Rate,40.000000,"
        f"Total Exported Frames,{count},Rotation Type,{rotation},Length Units,{units},"
        f"Coordinate Space,{space}"
    )
    rows = [",".join(map(str, row)) for row in zip(*first, *columns, strict=True)]
    return "\n".join([settings, "", *rows, ""])


def rigged(path, names, rest=None, armature=None, scale=1, seed=None, offsets=None, parents=None):
    """Saves a figure with a small tetrahedron at each joint, in the order of `TREE`.

    The four vertices lie at the joint, ahead of it, to its left and, for an ankle, on the sole.
    `rest` poses it, `armature` and `scale` are those of its root node, `seed` gives its bones axes
    at random, and `parents` rehangs some of them.
    """
    points, rotations = posed(rest or {}, offsets=offsets)
    file, root = Gltf(), np.diag([scale, scale, scale, 1.0])
    root[:3, :3] = (armature or Rotation.identity()).as_matrix() * scale
    rng, matrices, vertices = np.random.default_rng(seed), {None: root}, []
    for joint, point in points.items():
        matrices[joint] = matrix = np.eye(4)
        axes = Rotation.identity() if seed is None else Rotation.random(rng=rng)
        matrix[:3, :3], matrix[:3, 3] = axes.as_matrix() * scale, point
        corners = [(0, 0, 0), (0, 0, 0.04), (0.04, 0, 0), (0, -0.075, 0)]
        vertices += list(point + rotations[joint].apply(corners))
    hung = {joint: parent for joint, (parent, _) in TREE.items()} | (parents or {})
    for joint in [*TREE, None]:
        local = np.linalg.inv(matrices[hung[joint]]) @ matrices[joint] if joint else root
        children = [number for number, child in enumerate(TREE) if hung[child] == joint]
        name = names[joint] if joint else "Armature"
        file.node(name=name, matrix=local.T.ravel().tolist(), children=children)
    binds = file.accessor([np.linalg.inv(matrices[joint]).T for joint in TREE])
    skin = file.add("skins", joints=list(range(len(TREE))), inverseBindMatrices=binds)
    faces = np.add.outer(4 * np.arange(len(TREE)), [0, 1, 2, 0, 2, 3, 0, 3, 1, 1, 3, 2]).ravel()
    joints = file.accessor([(n // 4, 0, 0, 0) for n in range(len(vertices))], "uint8")
    weights = [(1, 0, 0, 0)] * len(vertices)
    file.node(
        mesh=file.mesh(faces, POSITION=vertices, JOINTS_0=joints, WEIGHTS_0=weights), skin=skin
    )
    return file.save(path)
