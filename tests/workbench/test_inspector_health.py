"""The inspector shows what is so: gaps, failures, edits, and every plot and picture."""

import base64
import io
import re

import numpy as np
from PIL import Image

from support.browser import expect
from support.command import eventually
from support.inspector import inspect, plot

NODES = """
class Level(Message):
    level: float | None

class Patchy(Source):
    paused: Out[Level]
    missing: Out[Level]
    rate = 50

    def step(self):
        is_on = self.now % 1.6 < 0.8 and not Path("off").exists()
        self.missing.send(Level(level=7 if is_on else None))
        if is_on:
            self.paused.send(Level(level=7))

class Still(Source):
    photo: Out[Photo]
    shape: list[int] = [8, 8, 3]
    rate = 2

    def step(self):
        pixels = np.full(self.shape, 200, np.uint8)
        if pixels.ndim == 3:
            pixels[..., 1:] = 0
        self.photo.send(Photo(pixels=pixels))

class Garbled(Source):
    raw: Out[Raw]

    def step(self):
        self.raw.send(Raw(schema="{", data=np.arange(9, dtype=np.uint8)))

class Brittle(Count):
    def step(self):
        if Path("break").exists():
            raise ValueError("<b>snapped</b>")
        super().step()

class Broken(Sink):
    other: In[Number]

    def start(self):
        raise ValueError("a bad edit")
"""
BLUE_COLUMNS = """(canvas) => {
    const { width, height } = canvas;
    const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
    const isBlue = (at) => data[at] < 110 && data[at + 2] > 240 && data[at + 3] > 0;
    const hasBlue = (x) => [...Array(height).keys()].some((y) => isBlue(4 * (y * width + x)));
    return Array.from({ length: width }, (_, x) => (hasBlue(x) ? "#" : " ")).join("");
}"""
PLOT_EACH = """async (outputs) => {
    const [output, number, plot] = document.querySelector("#chooser").children;
    for (const name of outputs) {
        output.value = name;
        output.dispatchEvent(new Event("change"));
        while (!number.length) await new Promise(requestAnimationFrame);
        number.value = "value";
        plot.click();
    }
}"""


def stills(shapes):
    return "".join(
        f'nodes.{name} = {{ type = "mine:Still", group = "stills", shape = {list(shape)} }}\n'
        for name, shape in shapes.items()
    )


def picture_of(page, output):
    source = eventually(lambda: page.get_by_alt_text(output).get_attribute("src"))
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))).convert("RGB"))


def test_a_plot_breaks_at_a_gap_and_holds_no_dead_reading(pipe, browser):
    pipe.write('nodes.patchy.type = "mine:Patchy"', NODES)
    _, page = inspect(pipe, browser)
    figures = [plot(page, f"patchy.{output}", "level") for output in ("paused", "missing")]
    for canvas in (figure.locator("canvas") for figure in figures):
        eventually(lambda canvas=canvas: re.search("#{9} {30,}#", canvas.evaluate(BLUE_COLUMNS)))
    (pipe.folder / "off").touch()
    for figure in figures:
        expect(figure).to_contain_text(re.compile(r"last 7, ([2-9]|\d\d) s ago"))
        expect(figure.locator(".reading")).to_be_empty()
        assert "#" not in figure.locator("canvas").evaluate(BLUE_COLUMNS)[-60:]
    assert page.errors == []
    page.context.close()


def test_any_photo_is_shown_or_explained_and_the_run_goes_on(pipe, browser):
    red = {"rgb": (8, 8, 3), "rgba": (8, 8, 4), "tall": (70_000, 1, 3)}
    grey = {"flat": (8, 8), "one": (8, 8, 1), "two": (8, 8, 2)}
    bad = {"empty": (0, 8, 3), "line": (8,), "five": (8, 8, 5)}
    late = 'nodes.late = { type = "filter.impair", in.stream = "rgba" }'
    pipe.write(stills(red | grey | bad) + late + '\nnodes.garbled.type = "mine:Garbled"', NODES)
    run, page = inspect(pipe, browser)
    for output in [*(f"{name}.photo" for name in red), "late.impaired"]:
        assert np.allclose(picture_of(page, output), (200, 0, 0), atol=4)
    for name in grey:
        assert np.allclose(picture_of(page, f"{name}.photo"), 200, atol=4)
    for name, shape in bad.items():
        expect(page.locator("figure", has_text=f"{name}.photo")).to_contain_text(str(shape))
    page.locator('.node[data-node="garbled"]').click()
    page.locator("#selection").get_by_role("button", name="raw").click()
    expect(page.locator("#selection")).to_contain_text("unreadable")
    assert run.poll() is None
    assert page.errors == []
    page.context.close()


def test_every_one_of_twenty_plots_is_fed(pipe, browser):
    names = [f"count{index}" for index in range(20)]
    table = '{ type = "mine:Count", group = "counts", rate = 10 }'
    pipe.write("".join(f"nodes.{name} = {table}\n" for name in names))
    _, page = inspect(pipe, browser)
    plot(page, "count0.number", "value")
    page.evaluate(PLOT_EACH, [f"{name}.number" for name in names[1:]])

    def readings():
        return [int(text or 0) for text in page.locator(".reading").all_text_contents()]

    newest = max(readings())
    eventually(lambda: min(readings()) > newest + 1)
    assert len(readings()) == 20
    page.context.close()


def test_failures_and_edits_show_as_they_are(pipe, browser):
    pipeline = """
        nodes.count.type = "mine:Count"
        nodes.brittle.type = "mine:Brittle"
        nodes.note = { type = "mine:Note", in.number = "count" }
    """
    pipe.write(pipeline + stills({"kept": (8, 8, 3), "gone": (8, 8, 3)}), NODES)
    _, page = inspect(pipe, browser, "--watch")
    picture_of(page, "gone.photo")
    expect(page.locator("#problems")).to_be_hidden()

    edited = pipeline.replace('Note", in.number = "count', 'Broken", in.other = "brittle')
    (pipe.folder / "p.toml").write_text(edited + stills({"kept": (8, 8, 3)}))
    note = page.locator('.node[data-node="note"]')
    expect(note).to_contain_text("rolled back")
    expect(note).to_contain_text("mine:Note")
    expect(note.locator(".input")).to_have_text(re.compile(r"numberage .* ms"))
    expect(page.get_by_label("count.number → note.number")).to_have_count(1)
    expect(page.locator("#problems")).to_contain_text("a bad edit")
    expect(page.locator("#pictures figcaption")).to_have_text(["kept.photo"])

    (pipe.folder / "break").touch()
    expect(page.locator('.node.bad[data-node="brittle"]')).to_contain_text("failed")
    expect(page.locator("#problems")).to_contain_text("<b>snapped</b>")
    expect(page.locator('.node[data-node="count"] .state')).to_have_count(0)
    assert [error for error in page.errors if "WebSocket" not in error] == []
    page.context.close()
