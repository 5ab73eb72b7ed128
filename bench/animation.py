"""A frame of twenty walking foxes, beside Panda3D's and f3d's on the same OpenGL.

Each draws at 1280 by 720 from the same camera, with no antialiasing or shadows, and waits for the
picture. Ours is a whole step of `render.window`. Ours and Panda3D's foxes are twenty models, each
at its own time in the walk. f3d cannot place models, so it has one file of twenty, which keep step.
They take turns frame by frame, each in a process of its own.
"""

import copy
import ctypes
import json
import shutil
import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from common import data_folder, print_table
from materials import BACKGROUND, SIZE
from sensepipe import Model, Scene, vec
from sensepipe.testing import Rig
from support import f3d_pictures
from turns import FRAMES, compared, covered, take_turns, timed

PLACES = [vec(110 * (n % 5 - 2), 0, 170 * (n // 5 - 1.5)) for n in range(20)]
CAMERA = vec(720, 560, 420), vec(0, -10, 0), 500
RATE, CLIP, LAG = 60, "Walk", 0.033


def ours(file, folder, lit=True):
    fox = Model(mesh=file, animation=CLIP, lit=lit, shadow=False)
    foxes = {
        f"{n}": fox.replace(position=at, animation_start=-n * LAG) for n, at in enumerate(PLACES)
    }
    with Rig("render.window", size=SIZE, rate=RATE, background=BACKGROUND, samples=1) as rig:
        rig.node.photos = SimpleNamespace(wanted=False)  # a rig would read each picture back
        rig.send("scene", Scene(objects=foxes))
        rig.send("views", f3d_pictures.views_from(CAMERA, SIZE))
        rig.run(0.5 / RATE)
        for _ in range(FRAMES):
            yield timed(lambda: (rig.run(1 / RATE), rig.node.display.ctx.finish()))
        yield covered(rig.node.display.picture())


def panda3d(file, folder, lighting):
    """For each "pixel" it uses simplepbr, which skins on the GPU, and otherwise fixed functions."""
    from panda3d import core

    settings = ["load-display p3headlessgl", "window-type offscreen", "audio-library-name null"]
    settings += ["sync-video 0", f"win-size {SIZE[0]} {SIZE[1]}", "model-cache-dir"]
    settings += ["print-pipe-types 0", "notify-level-device fatal", "notify-level-egldisplay error"]
    core.loadPrcFileData("", "\n".join(settings + ["gl-version 3 2"] * (lighting == "pixel")))
    import simplepbr
    from direct.actor.Actor import Actor
    from direct.showbase.ShowBase import ShowBase

    base, finish = ShowBase(), ctypes.CDLL("libOpenGL.so.0").glFinish
    base.setBackgroundColor(*BACKGROUND)
    if lighting == "pixel":
        simplepbr.init(msaa_samples=0, max_lights=1, enable_shadows=False, use_emission_maps=False)
    eye, target = ((x, -z, y) for x, y, z in CAMERA[:2])
    base.camLens.setMinFov(f3d_pictures.FOV_DEG)
    base.cam.setPos(*eye)
    base.cam.lookAt(*target)
    for light in (core.DirectionalLight("sun"), core.AmbientLight("sky")) if lighting else ():
        light.setColor((0.5, 0.5, 0.5, 1))
        base.render.setLight(base.render.attachNewNode(light))
    first = Actor(str(without_needless_strides(file, folder)))
    foxes = [Actor(other=first) for _ in PLACES]
    for fox, (x, y, z) in zip(foxes, PLACES, strict=True):
        fox.reparentTo(base.render)
        fox.setPos(x, -z, y)
        fox.setBlend(frameBlend=True)
        fox.loop(CLIP)
    base.clock.setMode(core.ClockObject.MNonRealTime)
    base.clock.setFrameRate(RATE)
    for n, fox in enumerate(foxes):
        fox.pose(CLIP, n * LAG * fox.getFrameRate(CLIP))
        fox.loop(CLIP, restart=False)
    for _ in range(FRAMES):
        yield timed(lambda: (base.taskMgr.step(), finish()))
    picture = np.frombuffer(base.win.getScreenshot().getRamImageAs("RGB"), np.uint8)
    yield covered(picture.reshape(SIZE[1], SIZE[0], 3))


def f3d(file, folder):
    options = {"render.background.color": BACKGROUND, "render.effect.tone_mapping": True}
    engine, finish = f3d_pictures.open_f3d(SIZE, options), ctypes.CDLL("libOpenGL.so.0").glFinish
    engine.scene.add(twenty_in_one(file, folder))
    f3d_pictures.aim(engine, CAMERA)
    animation = engine.scene.animation
    for frame in range(FRAMES):
        time = frame / RATE % animation.get_time_range()[1]
        yield timed(lambda t=time: (animation.load_time(t), engine.window.render(), finish()))
    yield covered(f3d_pictures.picture_in(engine))


def saved_beside(document, file, folder, name):
    for each in file.parent.iterdir():
        shutil.copyfile(each, folder / each.name)
    (folder / name).write_text(json.dumps(document), encoding="utf-8")
    return folder / name


def without_needless_strides(file, folder):
    """Panda3D's reader fails on a stride in any data but the vertices'."""
    document = json.loads(file.read_text(encoding="utf-8"))
    attributes = document["meshes"][0]["primitives"][0]["attributes"].values()
    of_vertices = {document["accessors"][each]["bufferView"] for each in attributes}
    for number, view in enumerate(document["bufferViews"]):
        if number not in of_vertices:
            view.pop("byteStride", None)
    return saved_beside(document, file, folder, "packed.gltf")


def twenty_in_one(file, folder):
    """A copy of the file, with its nodes, skin and walk once for each place."""
    one = json.loads(file.read_text(encoding="utf-8"))
    [walk] = [clip for clip in one["animations"] if clip["name"] == CLIP]
    nodes, skins, channels, roots = [], [], [], []
    for place in PLACES:
        first = len(nodes)
        for node in copy.deepcopy(one["nodes"]):
            node |= (
                {"children": [first + n for n in node["children"]]} if "children" in node else {}
            )
            nodes.append(node | ({"skin": len(skins)} if "skin" in node else {}))
        [skin] = one["skins"]
        joints = [first + n for n in skin["joints"]]
        skins.append({"inverseBindMatrices": skin["inverseBindMatrices"], "joints": joints})
        for channel in copy.deepcopy(walk["channels"]):
            channel["target"]["node"] += first
            channels.append(channel)
        roots.append(len(nodes))
        children = [first + n for n in one["scenes"][0]["nodes"]]
        nodes.append({"children": children, "translation": place.tolist()})
    many = {"nodes": nodes, "skins": skins, "scenes": [{"nodes": roots}]}
    many["animations"] = [walk | {"channels": channels}]
    return saved_beside(one | many, file, folder, "twenty.gltf")


ENTRANTS = {
    "Ours": ours,
    "Ours, unlit": partial(ours, lit=False),
    "Panda3D, with simplepbr": partial(panda3d, lighting="pixel"),
    "Panda3D, lit at its vertices": partial(panda3d, lighting="vertex"),
    "Panda3D, unlit": partial(panda3d, lighting=None),
    "f3d": f3d,
}
PAIRS = [
    ("Ours", "Panda3D, with simplepbr"),
    ("Ours", "f3d"),
    ("Ours, unlit", "Panda3D, unlit"),
    ("Ours", "Panda3D, lit at its vertices"),  # which is a plainer picture
]


def main():
    data = data_folder()
    with tempfile.TemporaryDirectory() as folder:
        arguments = data / "models/Fox/Fox.gltf", Path(folder)
        seconds, shares = take_turns(partial(each, *arguments) for each in ENTRANTS.values())
    rows = []
    for pair in PAIRS:
        both = [list(ENTRANTS).index(name) for name in pair]
        rows.append([*pair, *compared(seconds[both], shares[both])])
    headings = ["Ours", "Beside", "Ours, ms", "Theirs, ms", "Ratio", "Of CPU time"]
    print_table([*headings, "Pixels covered"], rows)


if __name__ == "__main__":
    main()
