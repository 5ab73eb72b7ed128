"""The inspector's drawing of a pipeline, as measured in Chromium."""

import json
import random
from itertools import combinations, pairwise

import pytest

from sensepipe.tools import read, survey
from support.browser import expect
from support.command import ROOT, eventually
from support.inspector import LAPTOP, NARROW, inspect

MEASURE = """() => {
    const boxOf = (element) => {
        const { left, top, right, bottom } = element.getBoundingClientRect();
        return [left, top, right, bottom];
    };
    const pointsOf = (path) => {
        const length = path.getTotalLength(), count = Math.ceil(length / 14);
        const toScreen = path.getScreenCTM();
        return Array.from({ length: count + 1 }, (_, index) => {
            const point = path.getPointAtLength((length * index) / count);
            const { x, y } = point.matrixTransform(toScreen);
            return [x, y];
        });
    };
    const all = (selector) => [...document.querySelectorAll(selector)];
    return JSON.stringify({
        frame: boxOf(document.querySelector("#graph-panel")),
        cards: Object.fromEntries(all(".node").map((card) => [card.dataset.node, boxOf(card)])),
        wires: all("#graph .line").map((line) => ({
            ...line.parentNode.dataset,
            isFeedback: line.parentNode.matches(".feedback"),
            points: pointsOf(line),
        })),
    });
}"""
DRAW = """async (text) => {
    const [nodes, outputs] = JSON.parse(text).map((entries) => new Map(entries));
    (await import("./graph.js")).showGraph({ nodes, outputs });
}"""
_STILL = {"type": "any", "state": "running", "rate": 0, "step_ms": None}


def is_within(point, box, margin=0):
    left, top, right, bottom = box
    return left - margin < point[0] < right + margin and top - margin < point[1] < bottom + margin


def checked_drawing(page, wires, must_fit=True):
    """No card covers another, and each wire joins its own two and passes behind none."""
    drawing = json.loads(page.evaluate(MEASURE))
    cards = drawing["cards"]
    for one, other in combinations(cards.values(), 2):
        assert one[2] < other[0] or other[2] < one[0] or one[3] < other[1] or other[3] < one[1]
    assert len(drawing["wires"]) == wires
    for wire in drawing["wires"]:
        points = wire["points"]
        assert is_within(points[0], cards[wire["output"].split(".")[0]], 1.5)
        assert is_within(points[-1], cards[wire["node"]], 1.5)
        assert not any(is_within(point, box, -1.5) for point in points for box in cards.values())
        assert not must_fit or all(is_within(point, drawing["frame"]) for point in points)
    for box in cards.values() if must_fit else ():
        assert is_within(box[:2], drawing["frame"])
        assert is_within(box[2:], drawing["frame"])
    return drawing


def crossings_in(drawing):
    def side(a, b, c):
        return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])

    def cross(one, other):
        return any(
            side(a, b, c) * side(a, b, d) < 0 and side(c, d, a) * side(c, d, b) < 0
            for a, b in pairwise(one)
            for c, d in pairwise(other)
        )

    pairs = combinations(drawing["wires"], 2)
    return sum(cross(a["points"], b["points"]) for a, b in pairs if a["output"] != b["output"])


@pytest.fixture
def show(pipe, browser):
    """Draws nodes, given as {name: (kind, [(port, source), ...])}, on a page with no run."""
    pipe.write('nodes.count.type = "mine:Count"')
    _, page = inspect(pipe, browser)
    page.route_web_socket("**/socket", lambda socket: None)
    page.reload()

    def draw(nodes, size):
        idle = {"rate": 0, "age_ms": None}
        cards = [
            (
                name,
                {
                    **_STILL,
                    "kind": kind,
                    "inputs": [{"port": p, "source": s, **idle} for p, s in own],
                },
            )
            for name, (kind, own) in nodes.items()
        ]
        outputs = [
            (source, {"is_sensor": nodes[source.split(".")[0]][0] in ("Source", "HapticLoop")})
            for _, own in nodes.values()
            for _, source in own
        ]
        page.set_viewport_size(size)
        page.evaluate(DRAW, json.dumps([cards, outputs]))
        return page, len(outputs)

    yield draw
    assert page.errors == []
    page.context.close()


def test_bunnyhop_flows_from_its_camera_to_its_window(pipe, browser):
    flags = ["window.rate=2", "window.size=[64, 36]", "phone.host=127.0.0.1", "phone.port=0"]
    flags = [f"--set={flag}" for flag in flags]
    _, page = inspect(pipe, browser, *flags, file="bunnyhop.toml")
    expect(page.locator(".node")).to_have_count(12)
    flow = ["camera", "people", "jumps", "game", "stage", "view", "window"]
    cards = json.loads(page.evaluate(MEASURE))["cards"]
    places = [cards[name][0] for name in flow]
    assert places == sorted(set(places))
    wires = checked_drawing(page, 22)["wires"]
    feedback = {
        (wire["output"].split(".")[0], wire["node"]) for wire in wires if wire["isFeedback"]
    }
    assert feedback == {("window", "camera"), ("window", "game"), ("chart", "phone")}
    page.set_viewport_size(NARROW)
    expect(page.locator("#graph")).to_contain_class("downward")
    cards = checked_drawing(page, 22)["cards"]
    assert [cards[name][1] for name in flow] == sorted({cards[name][1] for name in flow})
    assert page.errors == []
    page.context.close()


def test_every_shipped_pipeline_fits_a_laptop_and_a_phone(show):
    for file in sorted((ROOT / "pipelines").glob("*.toml")):
        nodes = {
            name: (own.kind, [(w.place[-1], source) for w in own.wires for source in w.sources])
            for name, own in survey(read(file)).items()
        }
        for size in (LAPTOP, NARROW):
            checked_drawing(*show(nodes, size))


def test_wires_pass_behind_no_card_whatever_the_loops(show):
    for seed, size in enumerate([LAPTOP, NARROW, LAPTOP, {"width": 800, "height": 600}]):
        rng, names = random.Random(seed), [f"n{index}" for index in range(5 + 5 * seed)]
        outputs = [f"{name}.{port}" for name in names for port in "ab"]
        nodes = {
            name: ("Filter", [("in", source) for source in rng.sample(outputs, rng.randrange(4))])
            for name in names
        }
        nodes["n0"][1].append(("self", "n0.c"))
        checked_drawing(*show(nodes, size), must_fit=False)


def test_a_tree_given_in_a_tangled_order_has_no_crossings(show):
    branches = [
        (f"n{index}", ("Filter", [("in", f"n{index // 2}.o{index}")])) for index in range(2, 16)
    ]
    random.Random(0).shuffle(branches)
    assert (
        crossings_in(checked_drawing(*show(dict([("n1", ("Source", [])), *branches]), LAPTOP))) == 0
    )


def test_a_click_shows_a_node_or_a_wire_with_its_figures_labelled(pipe, browser):
    pipe.write("""
        nodes.count.type = "mine:Count"
        nodes.note = { type = "mine:Note", in.number = "count" }
    """)
    _, page = inspect(pipe, browser)
    card, panel = page.locator('.node[data-node="note"]'), page.locator("#selection")
    expect(card).to_contain_text("step")
    expect(card.locator(".input")).to_contain_text("age")
    card.click()
    for words in ("mine:Note", "running", "missed steps", "count.number", "age when read"):
        expect(panel).to_contain_text(words)
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()

    points = json.loads(page.evaluate(MEASURE))["wires"][0]["points"]
    page.mouse.click(*points[len(points) // 2])
    expect(panel.locator("h3")).to_have_text("count.number → note.number Number")
    value = panel.locator(".field", has_text="value").locator("span")
    shown = int(value.text_content())
    eventually(lambda: shown in pipe.numbers() and int(value.text_content()) > shown)
    panel.get_by_role("button", name="value").click()
    expect(page.locator("#plots")).to_contain_text("count.number: value")
    assert page.errors == []
    page.context.close()
