"""The shipped systems, with simulated people who keep them busy."""

import tomllib

import numpy as np
from PIL import Image

from support.command import ROOT
from support.painter import Script

RENDERERS = {
    "kinect-table": "window",
    "realsense-window": "window",
    "bunnyhop": "window",
    "phantom-paint": "window",
    "oculus-rift": "display",
    "blocks": "window",
    "vr-blocks": "headset",
    "sandbox": "window",
    "touch-table": "window",
}
"""Those that are soaked and benchmarked, each with its renderer."""
SHIPPED = sorted((ROOT / "pipelines").glob("*.toml"))
NEED_PHYSICS = ("blocks", "vr-blocks")
_RENDERER_TYPES = {"render.window", "oculus.display", "openvr.headset", "openxr.headset"}


def renderers_in(file):
    nodes = tomllib.loads(file.read_text("utf-8"))["nodes"]
    return [name for name, node in nodes.items() if node["type"] in _RENDERER_TYPES]


def small_pictures(file):
    """The `--set`s that make a pipeline quick to draw."""
    settings = ("size=[320, 180]", "rate=10")
    return [f"--set={name}.{setting}" for name in renderers_in(file) for setting in settings]


def assert_drawn(file, snapshots):
    """Each of the pipeline's renderers has left a picture in that folder, and none is blank."""
    assert renderers_in(file)
    for name in renderers_in(file):
        with Image.open(snapshots / f"{name}.png") as picture:
            assert picture.getcolors(maxcolors=50) is None, f"{file.name}: {name} is blank"


def busy(system, folder, seconds):
    """Writes what it needs in `folder`, and returns its `--set`s."""
    settings = []
    if system == "bunnyhop":
        settings = ["phone.host=127.0.0.1", "phone.port=0"]
    elif system == "sandbox":  # the sand is learnt from ten frames, which a short run must hold
        settings = ["camera.fallback.rate=90", "camera.fallback.resolution=[160,120]"]
    elif system == "phantom-paint":
        script, rng = Script(), np.random.default_rng(0)
        for _ in range(int(seconds) + 1):
            script.stroke(*rng.uniform(-0.02, 0.02, (2, 2)), seconds=1)
        script.write(folder / "path.csv")
        settings = ["stylus.fallback.path=path.csv"]
    elif system == "oculus-rift":
        rows = [f"{time},0,0,0,{np.sin(time):.3f}" for time in range(int(seconds) + 9)]
        (folder / "head.csv").write_text("\n".join(["time,x,y,z,yaw", *rows]))
        settings = ["head.fallback.path=head.csv"]
    return [f"--set={setting}" for setting in settings]
