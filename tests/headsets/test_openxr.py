"""Opening and closing `openxr.headset`, through the real loader over a stand-in runtime.

Its pictures are tested on a real one, in `tests/monado`.
"""

import json
import signal

import pytest

from sensepipe import Model, Rumble, platform
from sensepipe.testing import Rig
from sensepipe_plugins.openxr.headset import prepare_pyopenxr
from support.command import eventually
from support.easel import Easel
from support.standins import Panel, build
from support.system import IS_WINDOWS, IS_WINE, linux_only
from support.vr import withdraw

GL_SRGB8_ALPHA8 = 0x8C43
STEAMVR, OTHER = b"SteamVR/OpenXR", b"Another"
COUNTS = ("hangs", "unplugged", "lost", "instances", "sessions", "polls", "ready", "unfocused")
MOTOR = [("nanoseconds", "i8"), ("frequency", "f4"), ("amplitude", "f4")]
ON_LINUX = linux_only("SteamVR hangs as it is closed only on Linux")
PIPELINE = 'nodes.headset = { type = "openxr.headset", fallback = "sim.headset", size = [32, 16] }'


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("openxr")
    library = folder / platform.library_file_name("runtime")
    runtime = {
        "library_path": str(build("openxr_standin.c", library, *["-lopengl32"] * IS_WINDOWS))
    }
    file = folder / "runtime.json"
    file.write_text(json.dumps({"file_format_version": "1.0.0", "runtime": runtime}))
    if IS_WINE:
        import winreg

        # Wine's processes are elevated, so the loader takes the variable only from the registry.
        with winreg.CreateKey(winreg.HKEY_LOCAL_MACHINE, r"SOFTWARE\Khronos\OpenXR\1") as key:
            winreg.SetValueEx(key, "ActiveRuntime", 0, winreg.REG_EXPAND_SZ, "%XR_RUNTIME_JSON%")
    return file


@pytest.fixture
def xr(manifest, pipe, monkeypatch):
    for name, file in {"XR_RUNTIME_JSON": manifest, "XR_STANDIN": pipe.folder / "panel"}.items():
        pipe.environment[name] = str(file)
        monkeypatch.setenv(name, str(file))
    pipe.write(PIPELINE)
    fields = [("name", "S32"), *((name, "i4") for name in COUNTS)]
    return Panel(pipe.folder / "panel", [*fields, ("profile", "S64"), ("motors", MOTOR, 2)])


def told(stderr):
    """What the headset said, but for what a busy machine makes it say."""
    return [line for line in stderr.splitlines() if "watch:" not in line and "is slow" not in line]


def interrupted(run):
    run.send_signal(signal.SIGINT)
    said = run.communicate()[1]
    assert run.returncode == 130, said
    return said


@pytest.mark.wine
def test_the_runtime_is_given_the_context_and_a_frames_time_is_put_on_our_clock(xr):
    xr.set(name=OTHER, ready=1)
    with Rig("openxr.headset", size=(32, 16)) as rig:
        assert rig.node.wait(1)
        assert rig.node.display.begin().time - rig.now == pytest.approx(60, abs=10)
    assert xr.sessions == 1


def test_a_frame_is_timed_by_the_runtimes_prediction(xr):
    from sensepipe_plugins.render import Sighting

    xr.set(name=OTHER, ready=1)
    with Rig("openxr.headset", size=(32, 16)) as rig:
        assert rig.node.wait(1)
        display = rig.node.display
        seen_at = display.begin().time
        assert display.presented() is None  # as the runtime wants no picture
        presented = display._runtime.presented
        assert presented(Sighting(seen_at, None, ())) == (seen_at, "openxr", pytest.approx(0.01))
        assert presented(Sighting(rig.now - 0.015, None, ())).time == pytest.approx(0.005)


@pytest.mark.parametrize(
    "profile",
    [
        pytest.param("valve/index_controller", marks=pytest.mark.wine),
        "khr/simple_controller",
        "oculus/touch_controller",
    ],
)
def test_a_controller_vibrates_until_its_sender_fails(xr, profile):
    xr.set(name=OTHER, ready=1, profile=f"/interaction_profiles/{profile}".encode())
    with Rig("openxr.headset", size=(32, 16)) as rig:
        rig.send("rumble", Rumble(side="right", amplitude=0.75, seconds=1.5, frequency=90))
        rig.wait(0.01)
        assert xr.motors.tolist() == [(0, 0, 0), (1_500_000_000, 90, 0.75)]
        withdraw(rig, "rumble")
        rig.wait(0.01)
        assert xr.motors.tolist() == [(0, 0, 0), (0, 0, 0)]
        xr.set(unfocused=1)
        rig.send("rumble", Rumble())
        rig.wait(0.01)
        assert rig.said == []


@ON_LINUX
def test_a_run_on_steamvr_ends_without_a_word(pipe, xr):
    xr.set(name=STEAMVR, hangs=1)
    assert told(pipe.run("--for=0.1", "--headless").stderr) == []
    assert xr.sessions == 1


def test_unlit_grey_is_128_in_the_runtimes_srgb_image(monkeypatch):
    prepare_pyopenxr()
    import xr

    from sensepipe_plugins.openxr.swapchain import Swapchain

    def create_swapchain(_, info):
        images.append(ctx.texture((info.width, info.height), 4, internal_format=info.format))
        return xr.Swapchain()

    calls = {
        "enumerate_swapchain_formats": lambda _: [GL_SRGB8_ALPHA8],
        "create_swapchain": create_swapchain,
        "enumerate_swapchain_images": lambda *_: [xr.SwapchainImageOpenGLKHR(images[0].glo)],
        "acquire_swapchain_image": lambda _: 0,
        "wait_swapchain_image": lambda *_: None,
        "release_swapchain_image": lambda _: None,
    }
    for name, call in calls.items():
        monkeypatch.setattr(xr, name, call)
    with Rig("render.window", size=(8, 8), rate=100) as rig:
        Easel(rig)(room=Model(mesh="box", size=50.0, color="#808080", lit=False))
        ctx, images = rig.node.display.ctx, []
        picture = ctx.fbo
        Swapchain(None, ctx, (8, 8)).fill(picture)
        assert images[0].read() == bytes([128, 128, 128, 255] * 64)


def test_another_runtime_that_hangs_is_given_up_on(pipe, xr):
    xr.set(name=OTHER, hangs=1)
    (line,) = told(pipe.run("--for=0.1", "--headless").stderr)
    assert "hung while it was being closed" in line


def test_steamvr_with_no_headset_gives_way_to_the_simulator(pipe, xr):
    xr.set(name=STEAMVR, hangs=not IS_WINDOWS, unplugged=1)
    assert "finds no headset" in pipe.run("--for=0.1", "--headless").nodes["headset"]["fallback"]


@pytest.mark.parametrize(
    ("name", "instances"), [pytest.param(STEAMVR, 1, marks=ON_LINUX), (OTHER, 2)]
)
def test_an_edit_opens_a_new_session(pipe, xr, name, instances):
    xr.set(name=name, hangs=name == STEAMVR)
    run = pipe.start("run", "p.toml", "--headless", "--watch")
    eventually(lambda: xr.polls)
    (pipe.folder / "p.toml").write_text(PIPELINE.replace("32", "640"))
    eventually(lambda: xr.sessions == 2)
    xr.set(polls=0)
    eventually(lambda: xr.polls)
    assert not any("headset:" in line for line in told(interrupted(run)))
    assert xr.instances == instances


def test_an_instance_that_steamvr_has_lost_is_replaced(pipe, xr):
    xr.set(name=STEAMVR)
    run = pipe.start("run", "p.toml", "--headless")
    eventually(lambda: xr.polls)
    xr.set(lost=1)
    eventually(lambda: xr.sessions == 2)
    assert "connected again" in interrupted(run)
    assert xr.instances == 2
