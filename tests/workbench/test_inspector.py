"""`--inspect`, in Chromium."""

import json
import signal
import urllib.error
import urllib.request

import pytest
from websockets.sync.client import connect

from support.browser import expect, open_page
from support.command import eventually
from support.phones import start_listening

DELAYED = """
nodes.head = { type = "sim.head", rate = 100, position = [0, 0, 1.25] }
nodes.lag = { type = "filter.impair", in.stream = "head", delay = 0.04 }
nodes.view = { type = "project.camera", in.pose = "lag" }
nodes.window = { type = "render.window", in.views = "view", size = [16, 16], rate = 10 }
"""


def test_the_table_has_its_graph_paths_pictures_and_plots(pipe, browser):
    flags = ["--headless", "--inspect", "--set=window.rate=15", "--set=window.size=[640, 522]"]
    _, url = start_listening(pipe, "kinect-table.toml", *flags)
    page = open_page(browser, url, viewport={"width": 1400, "height": 900})
    expect(page.locator(".node")).to_have_count(8)
    expect(page.locator('.node[data-node="camera"]')).to_contain_text("sim.camera")
    expect(page.locator('[data-node="people"] .input')).to_contain_text("ms")
    expect(page.locator("#paths")).to_contain_text("camera → people → eye → table → window")
    for name in ("camera.frame", "window.photos"):
        picture = page.get_by_alt_text(name)
        eventually(lambda picture=picture: picture.evaluate("image => image.naturalWidth") >= 320)
    for output, number in [("eye.pose", "position_x"), ("people.bodies", "bodies_0_head_z")]:
        page.get_by_label("Output").select_option(output)
        page.get_by_label("Number").select_option(number)
        page.get_by_role("button", name="Plot").click()
    assert float(eventually(page.locator(".reading").last.text_content)) == pytest.approx(
        1.05, abs=0.15
    )
    page.wait_for_timeout(1500)
    page.screenshot(path=pipe.folder / "inspector.png", full_page=True)
    assert page.errors == []
    page.context.close()


def test_a_delay_of_40_ms_shows_as_40_and_names_stay_text(pipe, browser):
    """In virtual time, where steps take none: so all that is added is the drawing's."""
    name = "<img src=x onerror=alert(1)>"
    (pipe.folder / f"{name}.toml").write_text(DELAYED.replace("0.04", "0.0399"))
    _, url = start_listening(pipe, f"{name}.toml", "--headless", "--inspect", "--virtual-time")
    page = open_page(browser, url)
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator("#paths")).to_contain_text("head → lag → view → window")
    total, drawing = page.evaluate("""() => [
        document.querySelector(".total").textContent,
        document.querySelector(".bar :last-child").title
    ]""")
    assert float(total.split()[0]) - float(drawing.split()[1]) == pytest.approx(40, abs=0.6)
    assert page.errors == []
    page.context.close()


def test_it_needs_its_token_and_rests_while_nobody_looks(pipe):
    def report_after(look):
        run, url = start_listening(
            pipe, "p.toml", "--headless", "--inspect", "--report=report.json"
        )
        look(url)
        run.send_signal(signal.SIGINT)
        run.wait()
        nodes = pipe.report()["nodes"]
        taps, photos = nodes["inspector"]["inputs"]["taps"], nodes["window"]["outputs"]["photos"]
        return taps["received"], photos["sent"]

    def stranger(url):
        assert url.startswith("http://127.0.0.1:")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with pytest.raises(urllib.error.HTTPError, match="403"):
            opener.open(url.rsplit("/", 2)[0] + "/")
        with connect(url.replace("http", "ws") + "socket", proxy=None) as socket:
            eventually(lambda: socket.send("{}") or json.loads(socket.recv())["now"] > 0.5)

    def looker(url):
        with connect(url.replace("http", "ws") + "socket", proxy=None) as socket:
            ask = json.dumps({"pictures": {"window.photos": -1}})
            eventually(
                lambda: socket.send(ask) or json.loads(socket.recv())["pictures"]["window.photos"]
            )

    pipe.write(DELAYED)
    assert report_after(stranger) == (0, 0)
    assert min(report_after(looker)) > 0
