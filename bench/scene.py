"""What a frame costs with many things: beside Panda3D, and beside a bare instanced draw.

Each entrant draws the same lit boxes at 1280 by 720 on the same OpenGL, and waits for the picture.
Ours is a whole step of `render.window`, from the scene's bytes in its ring. Making the scene is its
sender's work, in another process, and is not counted; nor is working out Panda3D's places.
The entrants take turns frame by frame, as the computer's speed drifts.
"""

import ctypes
import math
import time
from functools import partial
from types import SimpleNamespace

import numpy as np

from common import print_table
from sensepipe import Instances, Model, Scene, View, Views, geometry, vec
from sensepipe.testing import Rig
from turns import FRAMES, take_turns

SIZE = (1280, 720)
EYE, TANGENT, NEAR, FAR = vec(0, 0, 3), 0.4, 0.1, 100
VIEW = View(
    view=geometry.view_matrix(np.eye(3), EYE),
    projection=geometry.frustum(-TANGENT * 16 / 9, TANGENT * 16 / 9, -TANGENT, TANGENT, NEAR, FAR),
)


def side_for(count):
    """So that any number of boxes covers about as many pixels."""
    return 0.05 * math.sqrt(1000 / count)


def places(count, frame):
    """All are in view."""
    rng = np.random.default_rng(1)
    positions, phases = rng.uniform(-0.8, 0.8, (count, 3)), rng.uniform(0, 6, count) + frame / 10
    positions[:, 1] += 0.02 * np.sin(phases)
    turns = np.c_[np.sin(phases / 2)[:, None] * (0.6, 0.8, 0), np.cos(phases / 2)]
    return positions, turns


def models(count, frame, shadow):
    look = {"mesh": "box", "size": side_for(count), "color": "orange", "shadow": shadow}
    pairs = enumerate(zip(*places(count, frame), strict=True))
    return {f"box {i}": Model(position=at, orientation=turn, **look) for i, (at, turn) in pairs}


def time_ours(objects_for):
    """Like each entrant, it yields its frames' seconds, and then the share of pixels covered.

    `objects_for` gives a frame's things, or None for no new scene.
    """
    with Rig("render.window", size=SIZE, rate=100) as rig:
        rig.node.photos = SimpleNamespace(wanted=False)  # a rig would read each picture back
        rig.send("views", Views(views=(VIEW,)))
        for frame in range(FRAMES):
            if (objects := objects_for(frame)) is not None:
                rig.send("scene", Scene(objects=objects))
            began = time.perf_counter()
            rig.run(0.01)
            rig.node.display.ctx.finish()
            yield time.perf_counter() - began
        yield rig.node.display.picture().any(axis=2).mean()


def moving_models(count, shadow):
    return time_ours(lambda frame: models(count, frame, shadow))


def moving_instances(count, shadow):
    def objects(frame):
        positions, turns = places(count, frame)
        look = {"mesh": "box", "size": side_for(count), "color": "orange", "shadow": shadow}
        return {"boxes": Instances(positions=positions, orientations=turns, **look)}

    return time_ours(objects)


def still_models(count, moving):
    still = models(count, 0, shadow=True)

    def objects(frame):
        if frame and not moving:
            return None
        return still | {"box 7": still["box 7"].replace(position=vec(frame / 100, 0, 0.5))}

    return time_ours(objects)


def panda3d(count):
    from panda3d import core

    settings = f"load-display p3headlessgl\nwindow-type offscreen\nwin-size {SIZE[0]} {SIZE[1]}"
    core.loadPrcFileData("", f"{settings}\naudio-library-name null\nsync-video 0")
    from direct.showbase.ShowBase import ShowBase

    base, finish = ShowBase(), ctypes.CDLL("libOpenGL.so.0").glFinish
    base.setBackgroundColor(0, 0, 0)
    base.camLens.setMinFov(2 * math.degrees(math.atan(TANGENT)))
    base.camLens.setNearFar(NEAR, FAR)
    base.camera.setPos(0, -EYE[2], 0)
    for light in (core.DirectionalLight("sun"), core.AmbientLight("sky")):
        light.setColor((0.5, 0.5, 0.5, 1))
        base.render.setLight(base.render.attachNewNode(light))
    box = base.loader.loadModel("models/box")
    box.setTextureOff(1)
    box.setScale(side_for(count))
    box.setPos(core.Vec3(-side_for(count) / 2))
    box.flattenStrong()
    geometry_node = box.find("**/+GeomNode")
    base.render.setTextureOff(1)
    nodes = [geometry_node.copyTo(base.render) for _ in range(count)]
    for frame in range(FRAMES):
        positions, turns = places(count, frame)
        poses = [
            (core.Point3(x, -z, y), core.Quat(w, i, -k, j))
            for (x, y, z), (i, j, k, w) in zip(positions, turns, strict=True)
        ]
        began = time.perf_counter()
        for node, (position, turn) in zip(nodes, poses, strict=True):
            node.setPosQuat(position, turn)
        base.graphicsEngine.renderFrame()
        finish()
        yield time.perf_counter() - began
    picture = np.frombuffer(base.win.getScreenshot().getRamImageAs("RGB"), np.uint8)
    yield picture.reshape(-1, 3).any(axis=1).mean()


BARE_VERTEX = """#version 330
uniform mat4 to_clip;
in vec3 position; in vec3 normal; in vec3 at; in vec4 turn;
out vec3 color;
vec3 turned(vec3 v) { return v + 2 * cross(turn.xyz, cross(turn.xyz, v) + turn.w * v); }
void main() {
    color = vec3(1, 0.65, 0) * (0.3 + 0.7 * max(dot(turned(normal), vec3(-0.5, 0.8, 0.3)), 0));
    gl_Position = to_clip * vec4(at + turned(position), 1);
}"""
BARE_FRAGMENT = (
    "#version 330\nin vec3 color; out vec4 pixel; void main() { pixel = vec4(color, 1); }"
)


def bare_moderngl(count):
    import moderngl
    import trimesh

    ctx = moderngl.create_context(standalone=True, backend="egl")
    target = ctx.framebuffer(ctx.texture(SIZE, 4), ctx.depth_renderbuffer(SIZE))
    target.use()
    ctx.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
    program = ctx.program(BARE_VERTEX, BARE_FRAGMENT)
    program["to_clip"].write((VIEW.projection @ VIEW.view).astype("f4").tobytes(order="F"))
    box = trimesh.creation.box([side_for(count)] * 3).smooth_shaded
    vertices = ctx.buffer(np.c_[box.vertices, box.vertex_normals].astype("f4"))
    instances = ctx.buffer(reserve=28 * count, dynamic=True)
    content = [(vertices, "3f 3f", "position", "normal"), (instances, "3f 4f/i", "at", "turn")]
    array = ctx.vertex_array(program, content, ctx.buffer(box.faces.astype("u4")))
    for frame in range(FRAMES):
        rows = np.hstack(places(count, frame)).astype("f4")
        began = time.perf_counter()
        instances.write(rows)
        target.clear()
        array.render(instances=count)
        ctx.finish()
        yield time.perf_counter() - began
    yield np.frombuffer(target.read(), np.uint8).reshape(-1, 3).any(axis=1).mean()


ENTRANTS = {
    "Panda3D, 1,000 moving boxes": (panda3d, 1000),
    "1,000 moving models": (moving_models, 1000, False),
    "1,000 moving models, with shadows": (moving_models, 1000, True),
    "10,000 moving models": (moving_models, 10_000, False),
    "moderngl, 10,000 moving instances": (bare_moderngl, 10_000),
    "10,000 moving instances": (moving_instances, 10_000, False),
    "10,000 moving instances, with shadows": (moving_instances, 10_000, True),
    "10,000 still models, with shadows": (still_models, 10_000, False),
    "The same, with one moving": (still_models, 10_000, True),
}
AGAINST = {1: 0, 2: 0, 3: 1, 5: 4, 6: 4, 8: 7}
"""For each entrant that has a ratio, the one that it is compared with, by their places above."""


def main():
    names, rows = list(ENTRANTS), []
    seconds, covered = take_turns(partial(*entrant) for entrant in ENTRANTS.values())
    for index, name in enumerate(names):
        ratio = ""
        if (other := AGAINST.get(index)) is not None:
            ratio = f"{np.median(seconds[index] / seconds[other]):.2f} of {names[other]}"
        rows.append(
            [name, f"{1e3 * np.median(seconds[index]):.1f}", f"{covered[index]:.0%}", ratio]
        )
    print_table(["Scene", "A frame, ms", "Pixels covered", "Ratio"], rows)


if __name__ == "__main__":
    main()
