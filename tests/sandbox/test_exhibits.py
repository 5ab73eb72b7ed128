"""The shipped sandbox and touch table, from their TOML to their pictures."""

import numpy as np
import pytest
from PIL import Image

from support.command import ROOT
from support.pictures import is_red, middle_of, pixel_where_line_meets_screen

CORNERS = [[-0.53, -0.3, 0.955], [0.53, -0.3, 0.955], [-0.53, -0.3, 0.09]]
GAUGE = """
class Gauge(Sink):
    water: Queue[Water]
    def step(self):
        for water in self.water:
            log("litres", water.time, 1000 * water.depths.sum() * water.across[0] * water.down[2])
"""


def run(pipe, file, seconds, *settings):
    flags = [f"--set={setting}" for setting in [*settings, "window.rate=0.1"]]
    pipe.run("--virtual-time", f"--for={seconds}", "--snapshot=.", *flags, file=file)
    return np.asarray(Image.open(pipe.folder / "window.png")).astype(int)


def test_a_held_hand_rains_into_the_sandbox_and_the_water_stays(pipe):
    gauge = '[nodes.gauge]\ntype = "mine:Gauge"\nin.water = "water"\n'
    pipe.write(
        (ROOT / "pipelines/sandbox.toml").read_text("utf-8") + gauge,
        "from sensepipe_plugins.sandbox.messages import Water" + GAUGE,
    )
    script = "[{time=0.8,uv=[0.5,0.4],action='rain'},{time=2.5,uv=[0.5,0.8],action='dig'}]"
    small = ["camera.fallback.resolution=[160,120]", "camera.rate=15", "water.rate=10"]
    picture = run(
        pipe, "p.toml", 4, f"camera.fallback.script={script}", "window.size=[160,120]", *small
    )
    times, litres = np.loadtxt(pipe.folder / "litres").T
    assert not litres[times < 0.8].any() and 0.3 < litres[-1] < 0.8
    assert litres[times > 3] == pytest.approx(litres[-1], rel=1e-4)
    is_water = picture[..., 2] > picture[..., 0] + 60
    assert 0.02 < is_water.mean() < 0.3 and len(np.unique(picture.reshape(-1, 3), axis=0)) > 500


def test_a_finger_that_is_down_moves_the_rabbit(pipe):
    steps = [(0.4, 0.5, "hover"), (0.7, 0.5, "touch"), (1, 0.5, "touch"), (1.5, 0.7, "touch")]
    script = ",".join(f"{{time={t},uv=[{u},0.5],action='{a}'}}" for t, u, a in steps)
    dot = "{parent='raft',mesh='sphere',size=0.02,position=[0,0.1,-0.05],color='red',lit=false}"
    picture = run(
        pipe,
        "touch-table.toml",
        1.8,
        *[f"overhead.fallback.script=[{script}]", f"models.objects.rabbit={dot}"],
        *["camera.rate=2", "camera.fallback.travel=[0,0,0]", "window.size=[320,260]"],
    )
    eye, dot = np.array([0, 0.22, 1.05]), [0.212, -0.2, 0.4725]
    expected = pixel_where_line_meets_screen(CORNERS, eye, dot, (320, 260))
    assert middle_of(is_red(picture)) == pytest.approx(expected, abs=4)
