"""A frame of Khronos's water bottles, beside f3d's on the same OpenGL.

Both draw at 1280 by 720 from the same circling camera, with every map and tone mapping, and with no
antialiasing or shadows, and wait for the picture. Ours is a whole step of `render.window`.
f3d refuses a file that requires specular-glossiness, so its copy gives both bottles the
metallic-roughness material. The two take turns frame by frame, each in a process of its own.
"""

import ctypes
import math
import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from PIL import Image

from common import data_folder, print_table
from sensepipe import Environment, Model, Scene
from sensepipe.assets import load_panorama, load_surface, srgb
from sensepipe.testing import Rig
from support import f3d_pictures
from turns import FRAMES, compared, covered, take_turns, timed

SIZE, BACKGROUND = (1280, 720), (0.0, 0.0, 1.0)
BOTTLES = "models/SpecGlossVsMetalRough/SpecGlossVsMetalRough.gltf"


def cameras(file):
    bounds = load_surface(str(file)).bounds
    for frame in range(FRAMES):
        yield f3d_pictures.camera_for(bounds, (math.sin(frame / 16) / 2, 0.2, 1), distance=3)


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


def main():
    data = data_folder()
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        photo = (255 * srgb(load_panorama("studio"))).astype(np.uint8)
        Image.fromarray(photo).save(folder / "studio.png")
        lightings = {"Each one's default lights": None, "A 360 photo": folder / "studio.png"}
        for lighting, panorama in lightings.items():
            entrants = [partial(each, data / BOTTLES, folder, panorama) for each in (ours, f3d)]
            rows.append([lighting, *compared(*take_turns(entrants))])
    print_table(["Lighting", "Ours, ms", "f3d, ms", "Ratio", "Of CPU time", "Pixels covered"], rows)


if __name__ == "__main__":
    main()
