"""The phone's page in Chromium, on awkward screens, browsers and networks."""

from contextlib import ExitStack

import numpy as np
import pytest

from sensepipe import DepthFrame, Intrinsics, state_folder
from sensepipe.testing import Rig
from sensepipe_plugins.phone import Chart
from support.browser import PHONE, UPRIGHT, expect, open_page
from support.command import eventually
from support.phones import WITHOUT_WEBSOCKET, RawPhone, free_port, url_of

GREEN, RED = [0, 200, 0], [200, 0, 0]
BROKEN_WEBSOCKETS = {
    "refused": WITHOUT_WEBSOCKET,
    "never opens": "window.WebSocket = class { send() {} close() {} };",
    "forbidden": "window.WebSocket = function () { throw new DOMException('', 'SecurityError'); };",
}
ASKS_PERMISSION = "DeviceOrientationEvent.requestPermission = async () => 'granted';"
CENTRE = """() => {
    const canvas = document.querySelector("canvas"), {width, height} = canvas;
    return [...canvas.getContext("2d").getImageData(width / 2, height / 2, 1, 1).data].slice(0, 3);
}"""
CUT_OFF = """async () => {
    const shown = [...document.querySelectorAll("#status, button")].filter((e) => e.offsetHeight);
    const seen = await new Promise((done) => {
        const observer = new IntersectionObserver(done);
        shown.forEach((element) => observer.observe(element));
    });
    const overlap = (a, b) =>
        a.top < b.bottom && b.top < a.bottom && a.left < b.right && b.left < a.right;
    const isCut = (a) => a.intersectionRatio < 0.99 || a.target.scrollHeight > a.target.clientHeight
        || seen.some((b) => a !== b && overlap(a.boundingClientRect, b.boundingClientRect));
    return seen.filter(isCut).map(({target}) => target.textContent);
}"""


@pytest.fixture
def link(own_folders):
    with Rig("phone.link", host="127.0.0.1", port=0) as rig:
        yield rig


@pytest.fixture
def visit(browser):
    with ExitStack() as contexts:

        def visit(url, script="", status="Steer with the buttons"):
            page = open_page(browser, url, script, viewport=UPRIGHT, **PHONE)
            contexts.callback(page.context.close)
            if status:
                expect(page.locator("#status")).to_contain_text(status)
            return page

        yield visit


def send_chart(link, title="A chart"):
    ground = np.full((9, 9, 3), GREEN, np.uint8)
    link.send("chart", Chart(title=title, caption="Score 0 · Jump to start", ground=ground))
    link.run(0.1)


def send_frame(link):
    color, lens = np.full((48, 64, 3), RED, np.uint8), Intrinsics(fx=60, fy=60, cx=32, cy=24)
    depth = np.ones((48, 64), np.uint16)
    link.send("frame", DepthFrame(depth=depth, scale=1, intrinsics=lens, color=color))
    link.run(0.1)


def shows(page, color):
    return page.evaluate(CENTRE) == pytest.approx(color, abs=5)


def watch_camera(link, page):
    send_chart(link)
    send_frame(link)
    page.get_by_text("Camera").tap()
    eventually(lambda: send_frame(link) or shows(page, RED))


def set_hidden(page, hidden):
    page.evaluate(
        """(value) => {
            Object.defineProperty(document, "hidden", {value, configurable: true});
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


def tilt(page, beta=0, gamma=0):
    angles = {"beta": beta, "gamma": gamma}
    page.evaluate(
        "(a) => dispatchEvent(new DeviceOrientationEvent('deviceorientation', a))", angles
    )


def keys(link, count):
    found = []
    eventually(lambda: found.extend(link.sent("keys")) or len(found) >= count)
    return " ".join(("+" if key.pressed else "-") + key.name for key in found)


@pytest.mark.parametrize("script", BROKEN_WEBSOCKETS.values(), ids=BROKEN_WEBSOCKETS)
def test_everything_works_without_a_websocket(link, visit, script):
    page = visit(url_of(link), script)
    send_chart(link)
    expect(page.locator("h1")).to_have_text("A chart")
    eventually(lambda: shows(page, GREEN))
    # More presses at once than one request can hold.
    page.get_by_label("Left").evaluate("(button) => { for (let i = 20; i--;) button.click(); }")
    assert keys(link, 40) == " ".join(["+left -left"] * 20)
    tilt(page, gamma=30)
    assert eventually(lambda: link.sent("motion"))[0].gravity[0] == pytest.approx(0.5)
    expect(page.locator("#status")).to_have_text("Tilt the phone to steer")
    watch_camera(link, page)
    assert [error for error in page.errors if "WebSocket" not in error] == []


@pytest.mark.parametrize("script", ["", WITHOUT_WEBSOCKET], ids=["websocket", "polling"])
def test_a_second_tab_takes_the_place_of_the_first(link, visit, script):
    first = visit(url_of(link), script)
    second = first.context.new_page()
    second.add_init_script(script)
    second.goto(url_of(link))
    expect(first.locator("#status")).to_contain_text("open in another tab")
    expect(second.locator("#status")).to_have_text("Steer with the buttons")


def test_an_old_address_says_what_to_do(own_folders, visit):
    port = free_port()
    with Rig("phone.link", host="127.0.0.1", port=port) as link:
        page = visit(url_of(link))
    (state_folder() / f"phone/token-{port}").unlink()
    with Rig("phone.link", host="127.0.0.1", port=port):
        expect(page.locator("#status")).to_contain_text("out of date. Scan the code")
        page.reload()
        expect(page.get_by_text("Scan the code on the screen again")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("title", ["The meadow", "A long name " * 5], ids=["short", "long"])
def test_the_status_and_the_controls_are_whole_on_small_screens(link, visit, title):
    page = visit(url_of(link), ASKS_PERMISSION)
    send_chart(link, title)
    send_frame(link)
    expect(page.get_by_text("Camera")).to_be_visible()
    for shown in (page, visit(url_of(link), status="in line")):
        expect(shown.locator("h1")).to_have_text(title)
        for width, height in [(802, 293), (568, 230), (844, 402), (320, 454), (1024, 690)]:
            shown.set_viewport_size({"width": width, "height": height})
            assert shown.evaluate(CUT_OFF) == [], (width, height)


def test_a_phone_that_loses_the_controls_goes_back_to_the_chart(link, visit, monkeypatch):
    page = visit(url_of(link))
    watch_camera(link, page)
    monkeypatch.setattr("sensepipe_plugins.phone.control_queue.KEPT_FOR", 0)
    set_hidden(page, True)
    other = RawPhone(url_of(link))
    eventually(lambda: other.next("seat")["driving"])
    set_hidden(page, False)
    expect(page.locator("#status")).to_contain_text("in line")
    eventually(lambda: shows(page, GREEN))


def test_a_camera_that_stops_leaves_no_frozen_picture(link, visit):
    page = visit(url_of(link))
    watch_camera(link, page)
    link.run(4)
    eventually(lambda: shows(page, GREEN))
    watch_camera(link, page)


@pytest.mark.parametrize("script", ["", "delete window.localStorage"], ids=["storage", "none"])
def test_a_reload_keeps_the_place_in_line(link, visit, script, monkeypatch):
    monkeypatch.setattr("sensepipe_plugins.phone.control_queue.KEPT_FOR", 600)
    RawPhone(url_of(link))
    second = visit(url_of(link), script, "next in line")
    RawPhone(url_of(link), "the third phone")
    second.reload()
    expect(second.locator("#status")).to_contain_text("in line")
    assert "next in line" in second.locator("#status").inner_text()


def test_the_keyboard_works_the_buttons(link, visit):
    page = visit(url_of(link))
    for _ in range(3):
        page.keyboard.down("ArrowRight")  # which repeats
    page.keyboard.up("ArrowRight")
    assert keys(link, 2) == "+right -right"
    page.get_by_label("Left").focus()
    for key in ("Enter", "Space"):
        page.keyboard.down(key)
        page.keyboard.down(key)
        page.keyboard.up(key)
    page.keyboard.down("ArrowRight")
    page.evaluate("dispatchEvent(new Event('blur'))")
    assert keys(link, 6) == "+left -left +left -left +right -right"


def test_a_button_held_through_a_reconnection_is_pressed_once(link, visit):
    page = visit(url_of(link))
    page.get_by_label("Left").hover()
    page.mouse.down()
    assert keys(link, 1) == "+left"
    set_hidden(page, True)
    assert keys(link, 1) == "-left"
    set_hidden(page, False)
    expect(page.locator("#status")).to_have_text("Steer with the buttons")
    page.wait_for_timeout(500)  # for a heartbeat
    page.mouse.up()
    page.get_by_label("Right").click()
    assert keys(link, 2) == "+right -right"


def test_the_tilt_from_before_the_page_was_hidden_is_not_sent_on_return(link, visit):
    page = visit(url_of(link))
    tilt(page)
    eventually(lambda: link.sent("motion"))
    set_hidden(page, True)
    eventually(lambda: link.sent("motion"))
    set_hidden(page, False)
    expect(page.locator("body")).to_contain_class("driving")
    page.wait_for_timeout(500)  # for a heartbeat
    tilt(page, gamma=60)
    assert eventually(lambda: link.sent("motion"))[0].gravity[0] > 0.8


@pytest.mark.parametrize(
    ("orientation", "angle", "right_edge_down"),
    [(0, 90, (0, 30)), (90, 0, (30, 0)), (180, 270, (0, -30)), (-90, 180, (-30, 0))],
)
def test_an_ipads_tilt_is_along_its_screen(link, visit, orientation, angle, right_edge_down):
    # The pairs of angles are those of WebKit's ScreenOrientation.cpp.
    ipad = f"""
        Object.defineProperty(window, "orientation", {{value: {orientation}}});
        Object.defineProperty(screen.orientation, "angle", {{value: {angle}}});
    """
    tilt(visit(url_of(link), ipad), *right_edge_down)
    gravity = eventually(lambda: link.sent("motion"))[0].gravity
    assert gravity == pytest.approx([0.5, 0, -0.866], abs=0.001)
