"""Draws a model file with f3d, an independent renderer, from the same camera as ours.

f3d has an OpenGL context of its own, so it is given a process of its own.
"""

import json
import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from sensepipe import View, Views, geometry, vec

FOV_DEG = 30


def camera_for(bounds, toward_eye=(0.35, 0.25, 1), distance=4.0):
    """An eye, the point that it looks at, and the radius of what is there."""
    middle, radius = bounds.mean(axis=0), np.linalg.norm(bounds[1] - bounds[0]) / 2
    return middle + distance * radius * geometry.unit(vec(*toward_eye)), middle, radius


def views_from(camera, size):
    eye, target, radius = camera
    axes = geometry.rotation_matrix(geometry.facing(target - eye)).T
    top = np.tan(np.radians(FOV_DEG / 2))
    right = top * size[0] / size[1]
    projection = geometry.frustum(-right, right, -top, top, radius / 2, 8 * radius)
    return Views(views=(View(view=geometry.view_matrix(axes, eye), projection=projection),))


def open_f3d(size, options):
    import f3d

    f3d.Log.set_verbose_level(f3d.Log.QUIET)
    f3d.Engine.autoload_plugins()
    engine = f3d.Engine.create_egl()
    engine.options.update(options)
    engine.window.size = size
    return engine


def without_specular_glossiness(file, folder):
    """A copy of the water bottles that f3d will open, with metallic-roughness on both."""
    shutil.copytree(file.parent, folder / "copy", copy_function=shutil.copyfile, dirs_exist_ok=True)
    document = json.loads(file.read_text(encoding="utf-8"))
    del document["extensionsRequired"], document["extensionsUsed"]
    _, bottle, label, _ = document["materials"]
    document["materials"] = [bottle, bottle, label, label]
    (folder / "copy").chmod(0o755)
    (folder / "copy" / file.name).write_text(json.dumps(document), encoding="utf-8")
    return folder / "copy" / file.name


def aim(engine, camera):
    lens = engine.window.camera
    lens.position, lens.focal_point = camera[0].tolist(), camera[1].tolist()
    lens.view_up, lens.view_angle = (0, 1, 0), FOV_DEG


def picture_in(engine):
    image = engine.window.render_to_image()
    pixels = np.frombuffer(image.content, np.uint8).reshape(image.height, image.width, -1)
    return pixels[::-1, :, :3].astype(int)


def pictures_by_f3d(shots, size):
    """Each shot is a file, a camera, options and, for an animation, a time."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_pictures, shots, size).result()


def _pictures(shots, size):
    engine, pictures = open_f3d(size, {}), []
    for file, camera, options, *times in shots:
        engine.scene.clear()
        engine.options.update(options)
        engine.scene.add(file)
        for time in times:
            engine.scene.animation.load_time(time)
        aim(engine, camera)
        pictures.append(picture_in(engine))
    return pictures
