"""Figures that copy people, judged by where their skinned vertices and their pixels land."""

import numpy as np
import pytest
from PIL import Image
from pytest import approx

from sensepipe import (
    JOINTS,
    BadFile,
    BadPipeline,
    Bodies,
    Body,
    ColorFrame,
    Intrinsics,
    Model,
    Pose,
    vec,
)
from sensepipe.assets import load_surface, model_matrix
from sensepipe.testing import Rig
from support.canvas import Canvas
from support.figures import LIMB_BONES, LUNGE, MIXAMO, TREE, naming, posed, rigged, turn

T_POSE = {"left_shoulder": turn("z", 90), "right_shoulder": turn("z", -90)}
A_POSE = {"left_shoulder": turn("z", 45), "right_shoulder": turn("z", -45)}
A_POSE |= {"left_elbow": turn("x", -35), "right_elbow": turn("x", -35)}
UNITY = "Hips Spine Chest Neck Head", "Shoulder UpperArm LowerArm Hand UpperLeg LowerLeg Foot"
UNREAL = "pelvis spine_01 spine_02 neck_01 head", "clavicle upperarm lowerarm hand thigh calf foot"
RIGIFY = (
    "spine spine.001 spine.003 spine.004 spine.006",
    "shoulder upper_arm forearm hand thigh shin foot",
)
KHRONOS = naming(
    "torso_joint_1 torso_joint_2 torso_joint_3 neck_joint_1 neck_joint_2",
    "collar arm_joint_4 arm_joint_3 arm_joint_2 leg_joint_1 leg_joint_2 leg_joint_3",
    "{name}_{S}",
    "Skeleton_",
)
STUBBY = {f"{s}_{joint}": (0, -0.2, 0) for s in ("left", "right") for joint in ("knee", "ankle")}
RIGS = {
    "mixamo": {
        "names": {joint: f"mixamorig:{name}" for joint, name in MIXAMO.items()},
        "armature": turn("x", 90),
        "scale": 0.01,
    },
    "ready player me": {"names": MIXAMO, "rest": A_POSE},
    "numbered": {"names": {j: f"{name}_0{n}" for n, (j, name) in enumerate(MIXAMO.items())}},
    "unity": {"names": naming(*UNITY), "seed": None, "offsets": STUBBY},
    "vroid, facing -z": {
        "names": naming(*UNITY, "{S}_{name}", "J_Bip_"),
        "rest": T_POSE | {"hip": turn("y", 180)},
    },
    "unreal": {"names": naming(*UNREAL, "{name}_{s}"), "rest": A_POSE, "scale": -3},
    "metarig": {"names": naming(*RIGIFY, "{name}.{S}"), "rest": {}},
    "rigify": {
        "names": naming(*RIGIFY, "{name}.{S}", "DEF-"),
        "parents": dict.fromkeys(["left_collar", "left_shoulder", "right_collar", "left_hip"]),
    },
    "khronos": {"names": KHRONOS, "parents": {"left_hip": "spine", "left_collar": "neck"}},
}


@pytest.fixture(scope="module")
def figure(tmp_path_factory):
    return rigged(tmp_path_factory.mktemp("avatar") / "a.glb", MIXAMO, T_POSE, seed=1)


def person(turns=LUNGE, place=(0.4, -1, 2), size=1):
    return {name: size * at for name, at in posed(turns, place)[0].items() if name in JOINTS}


def followed(frames, **settings):
    """The figure, at 30 frames a second."""
    with Rig("scene.avatar", **settings) as rig:
        for number, joints in enumerate(frames):
            rig.send("bodies", Bodies(time=number / 30, bodies=(Body(id=1, joints=joints),)))
        return [scene.objects.get("1") for scene in rig.sent("scene")]


def skinned(model):
    """Each joint's four vertices, in the room."""
    surface = load_surface(model.mesh)
    pose = surface.rig.pose_with(model.bone_rotations, model.bone_positions or {})
    matrix = model_matrix(model, surface.bounds)
    vertices = surface.rig.skins[0].posed(pose)[0] @ matrix[:3, :3].T + matrix[:3, 3]
    return dict(zip(TREE, vertices.reshape(-1, 4, 3), strict=True))


def along(points, start, end):
    line = np.reshape(points[end] - points[start], (-1, 3))[0]
    return line / np.linalg.norm(line)


def lowest(corners):
    return min(corners[ankle][:, 1].min() for ankle in ("left_ankle", "right_ankle"))


@pytest.mark.parametrize("rig", [pytest.param("mixamo", marks=pytest.mark.wine), *list(RIGS)[1:]])
def test_any_rigs_limbs_lie_along_the_persons_and_keep_their_proportions(tmp_path, rig):
    written = {"rest": T_POSE, "seed": 2} | RIGS[rig]
    joints, rotations = person(), posed(LUNGE)[1]
    corners = skinned(*followed([joints], mesh=rigged(tmp_path / "a.glb", **written)))
    for bone in [*LIMB_BONES, ("hip", "neck")]:
        assert along(corners, *bone) == approx(along(joints, *bone), abs=1e-3), bone
    for pair in ("shoulder", "hip"):
        bone = f"left_{pair}", f"right_{pair}"
        assert along(corners, *bone) == approx(along(joints, *bone), abs=1e-3), bone
    for joint in ("left_shoulder", "left_elbow", "right_shoulder", "left_hip", "left_knee"):
        ahead = along(corners[joint], 0, 1)  # which shows its twist
        assert ahead == approx(rotations[joint].apply((0, 0, 1)), abs=0.02), joint
    rest = posed({}, offsets=written.get("offsets"))[0]
    scales = [
        np.linalg.norm(corners[a][0] - corners[b][0]) / np.linalg.norm(rest[a] - rest[b])
        for a, b in [*LIMB_BONES, ("neck", "left_collar"), ("hip", "left_hip")]
    ]
    assert scales == approx([scales[0]] * len(scales), rel=1e-3)
    assert lowest(corners) == approx(joints["right_ankle"][1] - 0.075, abs=0.01)


def test_a_figure_is_as_large_as_its_person_and_stands_where_they_do(figure):
    for size in (0.65, 1.1):
        joints = person({"hip": turn("y", 70)}, size=size)
        corners = skinned(*followed([joints], mesh=figure))
        for name, point in joints.items():
            assert corners[name][0] == approx(point, abs=0.005), name


def test_a_mirror_swaps_sides_and_a_stage_keeps_the_feet_on_its_floor(figure):
    joints = person()
    corners = skinned(*followed([joints], mesh=figure, mirror=True))
    reflected = along(joints, "left_elbow", "left_wrist") * (-1, 1, 1)
    assert along(corners, "right_elbow", "right_wrist") == approx(reflected, abs=1e-3)
    assert corners["hip"][0][0] == approx(-0.4, abs=0.01)
    rises = [0] * 5 + [0.2, 0.3, 0.35, 0.3, 0.2] + [0] * 10
    frames = [person({}, (0.4, rise - 1.3, 2)) for rise in rises]
    staged = list(map(skinned, followed(frames, mesh=figure, stand_at=[1, 2, 3])))
    assert staged[0]["hip"][0] == approx([1.4, 2.98, 3], abs=0.005)
    heights = [lowest(corners) - 2 for corners in staged]
    assert [min(heights), heights[-1], max(heights)] == approx([0, 0, 0.28], abs=0.04)
    assert min(heights) > -1e-6


def test_unseen_legs_are_held_and_then_ease_to_standing(figure):
    joints = person()
    upper = {k: v for k, v in joints.items() if not k.endswith(("hip", "knee", "ankle"))}
    poses = list(map(skinned, followed([joints] + [upper] * 60 + [joints] * 20, mesh=figure)))
    thighs = np.array([along(corners, "left_hip", "left_knee") for corners in poses])
    assert thighs[6] == approx(thighs[0], abs=0.15)
    assert thighs[60] == approx([0, -1, 0], abs=0.05)
    assert thighs[-1] == approx(thighs[0], abs=0.02)
    assert np.linalg.norm(np.diff(thighs[:61], axis=0), axis=1).max() < 0.2
    arm = "left_elbow", "left_wrist"
    assert along(poses[60], *arm) == approx(along(joints, *arm), abs=0.01)


def test_a_hand_is_reached_for_when_its_elbow_is_not_seen(figure):
    joints = person()
    seen = {name: point for name, point in joints.items() if "elbow" not in name}
    corners = skinned(followed([seen] * 3, mesh=figure, smoothing=0)[-1])
    assert corners["left_wrist"][0] == approx(joints["left_wrist"], abs=0.03)


def test_jitter_and_dropouts_are_steadied_and_a_quick_move_is_kept_up_with(figure):
    rng, joints = np.random.default_rng(0), person({"hip": turn("y", 180)})
    frames = [
        {name: at + rng.normal(0, 0.01, 3) for name, at in joints.items() if rng.random() > 0.1}
        for _ in range(60)
    ]

    def shake(**settings):
        models = followed(frames, mesh=figure, **settings)[20:]
        return np.diff([skinned(model)["left_wrist"] for model in models], axis=0).std()

    assert shake() < min(shake(smoothing=0) / 3, 0.006)
    swings = [
        person({"left_shoulder": turn("z", 8 * n)}) for n in range(20)
    ]  # 240 degrees a second
    arm, last = ("left_shoulder", "left_elbow"), skinned(followed(swings, mesh=figure)[-1])
    assert along(last, *arm) @ along(swings[-1], *arm) > np.cos(np.radians(5))


def test_each_person_has_a_figure_while_they_are_there_whatever_their_joints():
    heaped = dict.fromkeys(JOINTS, vec(0, 0, 0))
    odd = [
        {"head": vec(0, 0, 1)},
        heaped,
        person() | {"neck": vec(np.nan, 0, 0)},
        {"tail": vec(0, 0, 0)},
    ]
    bodies = tuple(Body(id=id, joints=joints) for id, joints in enumerate(odd))
    with Rig("scene.avatar") as rig:
        for time, there in ((0, bodies), (0, bodies), (0.2, bodies[:1]), (1, bodies[:1])):
            rig.send("bodies", Bodies(time=time, bodies=there))
        scenes = rig.sent("scene")
    assert [sorted(scene.objects) for scene in scenes[2:]] == [["0", "1", "2"], ["0"]]
    assert all(np.isfinite([*m.position, m.size]).all() for m in scenes[1].objects.values())


def test_a_rig_that_cannot_be_matched_lists_its_bones_and_can_be_mapped(tmp_path):
    file = rigged(tmp_path / "a.vrm", MIXAMO | {"left_elbow": "Bone.007"}, T_POSE)
    with pytest.raises(BadPipeline, match=r"known for left_elbow.*Hips, Spine.*Bone\.007"):
        followed([], mesh=file)
    with pytest.raises(BadPipeline, match="Did you mean left_elbow"):
        followed([], mesh=file, bones={"left_elbo": "Bone.007"})
    corners = skinned(*followed([person()], mesh=file, bones={"left_elbow": "Bone.007"}))
    arm = "left_elbow", "left_wrist"
    assert along(corners, *arm) == approx(along(person(), *arm), abs=1e-3)


def views_from_origin(size, fov_deg=60):
    with Rig("project.camera", position=[0, 0, 0], look_at=[0, 0, 1], fov_deg=fov_deg) as rig:
        rig.frame(size=size)
        return rig.sent("views")[-1]


def test_mannequins_are_drawn_along_their_peoples_bones_and_in_front_of_a_picture():
    size, focal = (200, 150), 75 / np.tan(np.radians(30))
    lens, views = Intrinsics(fx=focal, fy=focal, cx=99.5, cy=74.5), views_from_origin(size)
    people = [person(LUNGE, (0.8, -1, 2.4)), person(T_POSE, (-0.9, -1, 2.6))]
    models = [followed([joints])[0] for joints in people]
    with Canvas(size) as canvas:
        for count in (2, 1):
            is_drawn = canvas.draw(*models[-count:], views=views).any(axis=2)
            middles = [(each[a] + each[b]) / 2 for each in people for a, b in LIMB_BONES]
            columns, rows = lens.pixel(np.array(middles)).round().astype(int).T
            near = [
                is_drawn[r - 1 : r + 2, c - 1 : c + 2].any()
                for r, c in zip(rows, columns, strict=True)
            ]
            assert near == [count == 2] * 8 + [True] * 8
            assert is_drawn.mean() < 0.06 * count

        pixels = np.zeros((150, 200, 3), np.uint8)
        pixels[..., 0], pixels[20:40, 150:180, 2] = 200, 255
        with Rig("scene.people") as rig:
            rig.send(
                "frame",
                ColorFrame(pixels=pixels, intrinsics=lens, pose=Pose(position=vec(0, 0, 0))),
            )
            rig.send("bodies", Bodies(bodies=(Body(id=1, joints=people[0]),)))
            picture = canvas.draw(**rig.sent("scene")[-1].objects, views=views)
        assert abs(picture[:, 110:] - pixels[:, 110:]).mean() < 1
        assert (picture[rows[:8], columns[:8], 1] > 40).all()

        with pytest.raises(BadFile, match=r"no bone 'Tail'.*Hips"):
            canvas.draw(Model(mesh="mannequin", bone_rotations={"Tail": [0, 0, 0, 1]}))


@pytest.mark.parametrize(
    "fields",
    [{"bone_rotations": {"a": [0, 0, 1]}}, {"bone_positions": {"a": [0, 0, 1]}, "animation": 0}],
)
def test_a_faulty_pose_is_refused(fields):
    with pytest.raises(ValueError, match="bone"):
        Model(mesh="mannequin", **fields)


def test_the_mirror_draws_a_figure_on_the_side_where_the_person_stands(pipe):
    settings = ["window.size=[160, 120]", "window.rate=5", "camera.fallback.head=[0.9, 0.65, 2.6]"]
    settings += ["camera.fallback.travel=[0, 0, 0]"]
    flags = ["--virtual-time", "--for=0.45", "--snapshot=.", *(f"--set={s}" for s in settings)]
    pipe.run(*flags, file="mirror.toml")
    picture = np.asarray(Image.open(pipe.folder / "window.png").convert("RGB")).astype(int)
    rows, columns = np.nonzero(picture[..., 0] > picture[..., 2] + 30)
    # They face the camera, so +x is their right.
    assert columns.mean() > 100
    assert np.ptp(rows) > 60
