"""A frame of Khronos's water bottles, beside f3d's on the same OpenGL.

Both draw at 1280 by 720 from the same circling camera, with every map and tone mapping, and with no
antialiasing or shadows, and wait for the picture. Ours is a whole step of `render.window`.
f3d refuses a file that requires specular-glossiness, so its copy gives both bottles the
metallic-roughness material. The two take turns frame by frame, each in a process of its own.
"""

import ctypes
import math
import multiprocessing
import os
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image

from common import HERE, print_table
from sensepipe import Environment, Model, Scene
from sensepipe.assets import load_panorama, load_surface, srgb
from sensepipe.testing import Rig

sys.path.append(str(HERE.parent / "tests"))
from support import f3d_pictures

SIZE, FRAMES, BACKGROUND = (1280, 720), 100, (0.0, 0.0, 1.0)
BOTTLES = "models/SpecGlossVsMetalRough/SpecGlossVsMetalRough.gltf"


def cameras(file):
    bounds = load_surface(str(file)).bounds
    for frame in range(FRAMES):
        yield f3d_pictures.camera_for(bounds, (math.sin(frame / 16) / 2, 0.2, 1), distance=3)


def timed(draw):
    wall, cpu = time.perf_counter(), time.process_time()
    draw()
    return time.perf_counter() - wall, time.process_time() - cpu


def covered(picture):
    return (picture != picture[0, 0]).any(axis=2).mean(), 0


def ours(file, folder, panorama):
    """Like the other, it yields each frame's wall and CPU seconds, and then the share covered."""
    objects = {"bottles": Model(mesh=file, shadow=False)}
    if panorama:
        objects["sky"] = Environment(source=panorama)
    with Rig("render.window", size=SIZE, rate=100, background=BACKGROUND, samples=1) as rig:
        rig.node.photos = SimpleNamespace(wanted=False)  # a rig would read each picture back
        rig.send("scene", Scene(objects=objects))
        for camera in cameras(file):
            rig.send("views", f3d_pictures.views_from(camera, SIZE))
            yield timed(lambda: (rig.run(0.01), rig.node.display.ctx.finish()))
        yield covered(rig.node.display.picture())


def f3d(file, folder, panorama):
    options = {"render.background.color": BACKGROUND, "render.effect.tone_mapping": True}
    if panorama:
        options |= {"render.hdri.file": str(panorama), "render.hdri.ambient": True}
        options["render.light.intensity"] = 0.0
    engine, finish = f3d_pictures.open_f3d(SIZE, options), ctypes.CDLL("libOpenGL.so.0").glFinish
    engine.cache_path = folder
    engine.scene.add(f3d_pictures.without_specular_glossiness(file, folder))
    for camera in cameras(file):
        f3d_pictures.aim(engine, camera)
        yield timed(lambda: (engine.window.render(), finish()))
    yield covered(f3d_pictures.picture_in(engine))


def serve(entrant, arguments, turns):
    for figures in entrant(*arguments):
        turns.send(figures)
        turns.recv()


def take_turns(entrants, *arguments):
    context, lines, figures = multiprocessing.get_context("spawn"), [], []
    for entrant in entrants:
        line, theirs = context.Pipe()
        context.Process(target=serve, args=(entrant, arguments, theirs), daemon=True).start()
        theirs.close()
        lines.append(line)
        figures.append([line.recv()])
    for _ in range(FRAMES):
        for line, own in zip(lines, figures, strict=True):
            line.send("go")
            own.append(line.recv())
    for line in lines:
        line.send("end")
    return np.array(figures)


def main():
    if not (data := os.environ.get("SENSEPIPE_DATA")):
        print("Skipped: SENSEPIPE_DATA does not name the folder of test data.")
        return
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        photo = (255 * srgb(load_panorama("studio"))).astype(np.uint8)
        Image.fromarray(photo).save(folder / "studio.png")
        lightings = {"Each one's default lights": None, "A 360 photo": folder / "studio.png"}
        for lighting, panorama in lightings.items():
            figures = take_turns((ours, f3d), Path(data, BOTTLES), folder, panorama)
            seconds, shares = figures[:, 5:-1], figures[:, -1, 0]
            times = [f"{1e3 * each:.1f}" for each in np.median(seconds[..., 0], axis=1)]
            ratios = [f"{each:.2f}" for each in np.median(seconds[0] / seconds[1], axis=0)]
            rows.append([lighting, *times, *ratios, " and ".join(f"{s:.1%}" for s in shares)])
    print_table(["Lighting", "Ours, ms", "f3d, ms", "Ratio", "Of CPU time", "Pixels covered"], rows)


if __name__ == "__main__":
    main()
