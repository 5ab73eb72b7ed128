"""`phantom-paint.toml` as it is shipped, with the simulated stylus."""

import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support.command import SIGKILL, as_a_user, eventually
from support.painter import ABOVE, CANVAS_Z, CRIMSON, WHITE, Script, read_painting
from support.pictures import is_red
from support.system import linux_only

GREEN, BLUE = (0, 255, 0), (51, 102, 255)
ON_CANVAS = ["--set=studio.mesh=canvas.ply", "--set=studio.size=0.06"]
ON_CANVAS += ["--set=studio.rotation_deg=[0, 0, 0]"]


def command(pipe, script, *flags):
    script.write(pipe.folder / "path.csv")
    stylus = ["type=sim.stylus", "path=path.csv", "hand=rigid", "friction=0"]
    settings = [*(f"--set=stylus.{setting}" for setting in stylus), "--set=window.rate=2"]
    return ["run", "phantom-paint.toml", "--headless", *ON_CANVAS, *settings, *flags]


def test_a_scripted_stylus_uses_every_tool_and_saves(pipe, canvas):
    source = canvas.read_bytes()
    script = Script().stroke((-0.02, 0.025), (0.02, 0.025))
    script.stroke((-0.02, 0.022), (0.02, 0.022)).press("undo")
    script.pick(GREEN).hop((0, 0, ABOVE)).twist().stroke((-0.015, 0), (-0.015, 0), seconds=1)
    script.pick(BLUE).hop((0.015, -0.01, 0.015)).twist().click(0.5).wait(0.5)
    script.press("save")
    said = pipe(*command(pipe, script, "--virtual-time", "--snapshot=.")).stderr

    assert "saved" in said
    assert canvas.read_bytes() == source
    assert [file.name for file in pipe.folder.glob("painting*")] == ["painting.ply"]
    places, colors = read_painting(pipe.folder / "painting.ply")
    assert np.array_equal(places, read_painting(canvas)[0])
    x, y, _ = places.T
    brushed = np.isclose(y, 0.025) & (abs(x) < 0.0205)
    assert (colors[brushed] == CRIMSON).all()
    from_fader, from_spray = np.hypot(x + 0.015, y), np.hypot(x - 0.015, y + 0.01)
    assert colors[from_fader < 0.003].mean(axis=0) == pytest.approx(GREEN, abs=12)
    rim = colors[(from_fader > 0.007) & (from_fader < 0.0079)]
    assert ((rim[:, 0] > 100) & (rim[:, 0] < 250)).all()
    painted = (colors != WHITE).any(axis=1)
    sprayed = colors[painted & (from_spray < 0.01)]
    assert len(sprayed) > 40
    assert np.median(sprayed, axis=0) == pytest.approx(BLUE, abs=10)
    assert 10 < sprayed[:, 1].std() < 25
    assert not painted[~brushed & (from_fader > 0.0081) & (from_spray > 0.01)].any()
    picture = np.asarray(Image.open(pipe.folder / "window.png"), int)[..., :3]
    red, green, blue = picture[350:370, 385:400].mean(axis=(0, 1))
    assert green > 2 * max(red, blue)


def test_the_stylus_feels_the_model_and_the_studios_forces(pipe):
    watch = """
        class Watch(Sink):
            state: Queue[Stylus]

            def step(self):
                for state in self.state:
                    log("notes", state.time, *state.force)
    """
    pipe.write("", watch)
    pipe.environment["PYTHONPATH"] = str(pipe.folder)
    script, times = Script(), {}
    times["free"] = script.wait(0.5).time
    times["pressing"] = script.go((0, 0, CANVAS_Z - 0.002)).wait(0.2).time
    script.hop((0.02, 0, ABOVE)).twist().twist()
    times["spraying"] = script.go(buttons=1).wait(0.3).time
    times["moving"] = script.go(buttons=0).click(button=2).wait(0.6).time
    times["in the cube"] = script.go((-0.058, 0.028, 0), 0.4).wait(0.6).time
    flags = ["--virtual-time", "--set=watch.type=mine:Watch", "--set=watch.in.state=stylus"]
    pipe(*command(pipe, script, *flags))

    felt = np.loadtxt(pipe.folder / "notes")
    forces = {name: felt[felt[:, 0] < time][-1, 1:] for name, time in times.items()}
    pull = 70 * 3.3 / 8.5 * 0.02
    assert forces["free"] == pytest.approx((0, 0.23, 0), abs=0.005)
    assert forces["pressing"] == pytest.approx((0, 0.23, 0.8), abs=0.01)
    assert forces["spraying"] == pytest.approx((0, 0.23, 0.3), abs=0.005)
    assert forces["moving"] == pytest.approx((-pull, 0.23, -pull), abs=0.005)
    assert forces["in the cube"] == pytest.approx((0, 0.23, 0), abs=0.005)


def painted_in(file):
    return (read_painting(file)[1] == CRIMSON).all(axis=1).sum() if file.stat().st_size else 0


@pytest.mark.parametrize("how", [signal.SIGINT, SIGKILL])
def test_unsaved_work_survives_and_the_next_run_leaves_it_alone(pipe, how):
    spare = pipe.folder / "painting-unsaved.ply"
    script = Script().wait(0.5).stroke((-0.02, 0), (0.02, 0)).wait(900)
    process = pipe.start(*command(pipe, script), start_new_session=True)
    most = 25  # of 41, as the stylus may skip on a busy computer
    eventually(lambda: spare.exists() and painted_in(spare) >= most)
    if how == SIGKILL:
        pipe.kill_all()
    process.send_signal(how)
    said = process.communicate()[1]
    assert how == SIGKILL or f"unsaved work is in {spare}" in said
    eventually(lambda: not pipe.processes())
    assert most <= (kept := painted_in(spare)) <= 41

    again = Script().stroke((0, 0.01), (0, 0.02))
    assert f"{spare} holds unsaved work" in pipe(*command(pipe, again, "--virtual-time")).stderr
    assert painted_in(spare) == kept
    assert painted_in(pipe.folder / "painting-unsaved-2.ply") == 11


@linux_only("a folder's mode does not keep anyone from writing on Windows")
def test_a_read_only_folder_loses_nothing(pipe):
    (pipe.folder / "locked").mkdir(0o555)
    script = Script().stroke((-0.02, 0), (0.02, 0)).press("save")
    run = command(pipe, script, "--virtual-time")
    said = pipe(*run, "--set=studio.output=locked/mine.ply", preexec_fn=as_a_user).stderr
    refuge = Path(pipe.environment["XDG_STATE_HOME"], "sensepipe/mine-unsaved.ply")
    assert f"mine.ply cannot be saved: Permission denied. It is kept in {refuge}" in said
    assert painted_in(refuge) == 41

    deeper = "--set=studio.output=locked/new/mine.ply"
    said = pipe(*run, deeper, preexec_fn=as_a_user, status=2).stderr
    assert "studio.output" in said
    assert "Traceback" not in said


def test_the_mouse_paints_and_the_keys_save(pipe, desktop):
    flags = [*ON_CANVAS, "--set=window.rate=20", "--set=window.size=[480, 360]"]
    process = pipe.start("run", "phantom-paint.toml", *flags, "--set=studio.color=red")
    window = eventually(lambda: desktop.xdotool("search", "--name", "sim.stylus stands in"))
    desktop.xdotool("windowmove", window, 0, 0, "windowfocus", "--sync", window)
    spare = pipe.folder / "painting-unsaved.ply"

    def painted():
        places, colors = read_painting(spare)
        return places[is_red(colors)]

    desktop.xdotool("mousemove", 240 + 60, 180 - 30, "mousedown", 3, "mousedown", 1)
    aimed = (0.02, 0.01, 0)
    eventually(
        lambda: (
            spare.exists()
            and spare.stat().st_size
            and (np.linalg.norm(painted() - aimed, axis=1) < 0.003).any()
        )
    )
    desktop.xdotool("mouseup", 1, "mouseup", 3, "key", "s")
    eventually((pipe.folder / "painting.ply").exists)
    desktop.xdotool("key", "Escape")
    assert "saved" in process.communicate()[1]
    assert process.returncode == 0
