"""The phone's page, in Chromium."""

import json
import signal

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sensepipe.testing import Rig
from sensepipe_plugins.phone import Chart
from support.browser import PHONE, UPRIGHT, Motion, expect, open_page
from support.command import eventually
from support.phones import free_port, start_listening, url_of

REFEREE = """
from sensepipe_plugins.bunnyhop.rules import Game

class Referee(Sink):
    game: Queue[Game]
    _heading = None

    def step(self):
        for game in self.game:
            if game.heading != self._heading:
                self._heading = game.heading
                log("notes", game.heading)
"""
PIXELS = """(test) => {
    const canvas = document.querySelector("canvas"), found = [];
    const {data, width} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const is = {white: (r, g, b) => r + g + b > 755, violet: (r, g, b) => b > g + 30 && r > g};
    for (let i = 0; i < data.length / 4; i++)
        if (is[test](...data.subarray(4 * i, 4 * i + 3))) found.push([i % width, i / width]);
    return found.filter((_, i) => i % 5 == 0);
}"""
IOS = """
    window.asked = [];
    for (const kind of [DeviceOrientationEvent, DeviceMotionEvent])
        kind.requestPermission = async () => asked.push(navigator.userActivation.isActive);
    navigator.wakeLock.request = async (kind) => ((window.awake = kind), {released: false});
"""


@pytest.fixture
def link(own_folders):
    with Rig("phone.link", host="127.0.0.1", port=0) as rig:
        yield rig


@pytest.fixture
def page(browser, link):
    page = open_page(browser, url_of(link), IOS, viewport=UPRIGHT, **PHONE)
    expect(page.locator("#status")).to_have_text("Steer with the buttons")
    yield page
    assert page.errors == []
    page.context.close()


def points_right(page):
    """An arrow's weight lies toward its tail."""
    white = np.reshape(page.evaluate(PIXELS, "white"), (-1, 2))
    return (
        len(white) > 50
        and ((white.min(axis=0) + white.max(axis=0)) / 2 - white.mean(axis=0))[0] > 3
    )


def test_a_phone_plays_and_comes_back_after_a_restart(pipe, browser):
    pipe.write("", REFEREE)
    pipe.environment["PYTHONPATH"] = str(pipe.folder)
    settings = ["phone.host=127.0.0.1", f"phone.port={free_port()}", "window.rate=0.1"]
    settings += ["referee.type=mine:Referee", "referee.in.game=game", "camera.fallback.rate=5"]
    command = ["bunnyhop.toml", "--headless", *(f"--set={setting}" for setting in settings)]
    run, url = start_listening(pipe, *command)
    page = open_page(browser, url, viewport=UPRIGHT, **PHONE)
    motion = Motion(page)
    expect(page.locator("h1")).to_have_text("The meadow")
    motion.hold(beta=20)
    expect(page.locator("#status")).to_have_text("Tilt the phone to steer")
    assert not points_right(page)

    for gamma in (30, 55, 60, 65, 58):
        motion.hold(beta=20, gamma=gamma)
        page.wait_for_timeout(350)  # past the second after which a turn could come again
    eventually(lambda: points_right(page))
    motion.hold(beta=20)
    page.screenshot(path=pipe.folder / "upright.png")
    page.get_by_text("Depth").tap()
    eventually(lambda: len(page.evaluate(PIXELS, "violet")) > 500)
    assert pipe.numbers() == [0, 90]
    assert page.errors == []

    run.send_signal(signal.SIGINT)
    expect(page.locator("#status")).to_contain_text("Reconnecting")
    run.wait()
    page.set_viewport_size({"width": 780, "height": 360})
    assert start_listening(pipe, *command)[1] == url
    expect(page.locator("#status")).to_have_text("Tilt the phone to steer")
    page.wait_for_timeout(500)  # for a heartbeat, which shows the new game that it is level
    motion.hold(beta=-60)  # sideways, this lowers the screen's left edge
    eventually(lambda: pipe.numbers() == [0, 90, 0, -90])
    page.screenshot(path=pipe.folder / "sideways.png")
    # The browser itself reports each try that finds nobody there.
    assert [error for error in page.errors if "ERR_CONNECTION" not in error] == []
    page.context.close()


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
@pytest.mark.parametrize("raised", [0, 70])
def test_tilt_is_along_the_screen_however_the_phone_is_held(link, page, angle, raised):
    # The screen is raised toward the user, and its right edge is lowered by 30 degrees.
    screen = Rotation.from_euler("yx", [30, raised], degrees=True)
    alpha, beta, gamma = (screen * Rotation.from_euler("z", angle, degrees=True)).as_euler(
        "ZXY", True
    )
    if abs(gamma) > 90:
        alpha, beta, gamma = (
            alpha + 180,
            (180 - beta + 180) % 360 - 180,
            gamma - np.copysign(180, gamma),
        )
    motion = Motion(page)
    motion.turn_screen(angle)
    eventually(lambda: page.evaluate("screen.orientation.angle") == angle)
    page.wait_for_timeout(250)
    motion.hold(beta, gamma, round(alpha, 3) % 360)
    down = screen.apply([0, 0, -1], inverse=True)
    felt = eventually(
        lambda: [m for m in link.sent("motion") if abs(m.gravity - down).max() < 0.01]
    )[0]
    assert Rotation.from_quat(felt.orientation).apply([*felt.gravity]) == pytest.approx(
        [0, -1, 0], abs=0.01
    )


def test_a_phone_with_only_an_accelerometer(link, page):
    felt = json.dumps({"accelerationIncludingGravity": {"x": -7.85, "y": 0, "z": 5.89}})
    page.evaluate(f"dispatchEvent(new DeviceMotionEvent('devicemotion', {felt}))")
    assert eventually(lambda: link.sent("motion"))[0].gravity == pytest.approx(
        [0.8, 0, -0.6], abs=0.01
    )


def test_with_no_sensor_there_are_buttons_and_touches(link, page):
    page.get_by_label("Right").tap()
    box = page.locator("canvas").bounding_box()
    page.locator("canvas").tap(position={"x": 0.75 * box["width"], "y": 0.25 * box["height"]})
    (touch,) = eventually(lambda: link.sent("touches"))[0].touches
    assert (touch.x, touch.y) == pytest.approx((0.5, 0.5), abs=0.02)
    assert [(key.name, key.pressed) for key in link.sent("keys")] == [
        ("right", True),
        ("right", False),
    ]


def test_it_asks_for_motion_from_a_tap_and_keeps_the_screen_awake(page):
    assert page.evaluate("[asked, awake]") == [[], "screen"]
    page.get_by_text("Steer by tilting").tap()
    expect(page.get_by_text("Steer by tilting")).to_be_hidden()
    assert page.evaluate("asked") == [True, True]


def test_text_stays_text(link, page):
    words = "<img src=x onerror=alert(1)> & </script>"
    link.send("chart", Chart(title=words, caption=words))
    link.run(0.1)
    expect(page.locator("h1")).to_have_text(words)
    expect(page.locator("#caption")).to_have_text(words)
    assert page.locator("img").count() == 0


def test_a_tilt_that_turns_the_screen_is_no_tilt_the_other_way_on_its_return(link, page):
    motion, tilts = Motion(page), []
    for roll, screen in [(0, 0), (45, 0), (70, 270), (45, 270), (10, 270), (0, 0)]:
        across = np.sin(np.radians(roll)) * 0.87
        felt = {"x": -9.81 * across, "y": 9.81 * 0.87 * np.cos(np.radians(roll)), "z": 4.8}
        event = json.dumps({"accelerationIncludingGravity": felt})
        page.evaluate(f"dispatchEvent(new DeviceMotionEvent('devicemotion', {event}))")
        tilts += [m.gravity[0] for m in eventually(lambda: link.sent("motion"))]
        motion.turn_screen(screen)
        eventually(lambda wanted=screen: page.evaluate("screen.orientation.angle") == wanted)
    assert max(tilts) > 0.7
    assert min(tilts) > -0.01
