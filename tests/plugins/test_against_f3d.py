"""Real model files, beside an independent renderer's pictures of them."""

import numpy as np

from sensepipe import Model
from sensepipe.assets import load_surface
from sensepipe.testing import Rig
from support.easel import Easel
from support.f3d_pictures import (
    camera_for,
    pictures_by_f3d,
    views_from,
    without_specular_glossiness,
)
from support.system import linux_only

pytestmark = linux_only("f3d draws without a window through EGL")

SIZE, BACKGROUND = (128, 128), (0.4, 0.0, 0.4)
# f3d draws one triangle of the first, and one instance of the second.
WRONG_IN_F3D = ("Box_Draco", "InstanceTest")
# Told to be unlit, it draws nothing of the first two, and darkens the third's texture.
LIT_IN_F3D = ("AnimatedMorphCube", "Fox", "VertexColorTest")


def test_outlines_and_unlit_colours_agree(data, tmp_path):
    files = sorted(f for f in (data / "models").rglob("*.gl*") if f.stem not in WRONG_IN_F3D)
    shots = [
        (
            without_specular_glossiness(file, tmp_path) if "SpecGloss" in file.name else file,
            camera_for(load_surface(str(file), textures=False).bounds),
            {"render.background.color": BACKGROUND, "model.unlit": file.stem not in LIT_IN_F3D},
        )
        for file in files
    ]
    assert len(files) > 10
    pictures = pictures_by_f3d(shots, SIZE)
    with Rig("render.window", size=SIZE, background=BACKGROUND, samples=1, rate=100) as rig:
        for file, (_, camera, options), theirs in zip(files, shots, pictures, strict=True):
            model = Model(mesh=file, lit=False, shadow=False)
            ours = Easel(rig)(views_from(camera, SIZE), model=model)
            one, other = ((each != each[0, 0]).any(axis=2) for each in (ours, theirs))
            assert (one & other).sum() / (one | other).sum() >= 0.95, file.name
            if options["model.unlit"]:  # f3d's gamma is 2.2, which is near sRGB's curve
                assert np.median(abs(ours - theirs).max(axis=2)[one & other]) <= 3, file.name


def test_outlines_agree_at_three_times_of_every_clip(data):
    files = sorted((data / "models").rglob("*.gltf"))
    files = [file for file in files if '"animations"' in file.read_text(encoding="utf-8")]
    assert len(files) >= 3
    shots = [
        (
            file,
            camera_for(surface.bounds, (0.6, 0.3, 1), distance=5),
            {"render.background.color": BACKGROUND, "scene.animation.indices": [number]},
            share * clip.duration,
        )
        for file in files
        for surface in [load_surface(str(file), textures=False)]
        for number, clip in enumerate(surface.rig.clips)
        for share in (0.17, 0.43, 0.71)
    ]
    pictures = pictures_by_f3d(shots, SIZE)
    with Rig("render.window", size=SIZE, background=BACKGROUND, samples=1, rate=100) as rig:
        for (file, camera, options, time), theirs in zip(shots, pictures, strict=True):
            [clip] = options["scene.animation.indices"]
            model = Model(mesh=file, animation=clip, animation_time=time, shadow=False)
            ours = Easel(rig)(views_from(camera, SIZE), model=model)
            one, other = ((each != each[0, 0]).any(axis=2) for each in (ours, theirs))
            assert (one & other).sum() / (one | other).sum() >= 0.95, (file.name, clip, time)
