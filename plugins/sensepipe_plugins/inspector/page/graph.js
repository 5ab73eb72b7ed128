// The nodes as cards, and the wires between them.

import { $, labelled, make, makeSvg, row, update } from "./dom.js";
import { hz, idleBehind, ms, nodeOf, severityOf } from "./figures.js";
import { layOut } from "./layout.js";

const GAP = 40, WIDEST_GAP = 90, HEIGHT = 340, LANE = 200, NARROW = 640, SMALLEST_SCALE = 0.55;
// Each try has the most cards in a layer, and the smallest scale that is worth it.
const ACROSS_THE_PAGE = [[5, 0.85], [Infinity, 0.68]];
let cards = new Map(), wires = [], laidOutFor = "";

export function showGraph({ nodes, outputs }, selected) {
  const width = $("graph-frame").clientWidth;
  const wiring = [...nodes].map(([name, { inputs }]) => [name, inputs.map(({ port, source }) => [port, source])]);
  const key = JSON.stringify([width, wiring]);
  if (key !== laidOutFor) {
    laidOutFor = key;
    build(nodes, outputs);
    fill(nodes, selected);
    fit(width);
  }
  fill(nodes, selected);
}

function build(nodes, outputs) {
  const names = [...nodes.keys()];
  const sensors = new Set([...outputs].filter(([, output]) => output.is_sensor).map(([name]) => nodeOf(name)));
  // The flow is from sensors to screens: what a window or a device is told back is feedback.
  const priorityOf = (from, to) =>
    nodes.get(from).kind === "Renderer" ? 0
    : sensors.has(to) && nodes.get(to).kind !== "Renderer" ? 1
    : names.indexOf(from) < names.indexOf(to) ? 3 : 2;
  cards = new Map(names.map((name) => [name, make("button", "node")]));
  cards.forEach((card, name) => (card.dataset.node = name));
  wires = [...nodes].flatMap(([to, { inputs }]) =>
    inputs.flatMap(({ port, source: output }, index) => {
      const from = nodeOf(output), label = `${output} → ${to}.${port}`;
      if (!nodes.has(from)) return [];
      const marks = { "data-node": to, "data-port": port, "data-output": output, "aria-label": label };
      const parts = [makeSvg("title", {}, label), ...["target", "line", "arrow"].map((part) => makeSvg("path", { class: part }))];
      const element = makeSvg("g", { class: "wire", role: "button", tabindex: 0, ...marks }, ...parts);
      return [{ from, output, to, port, index, priority: priorityOf(from, to), inlet: index, element }];
    }),
  );
  $("wires").replaceChildren(...wires.map((wire) => wire.element));
  $("graph").replaceChildren($("wires"), ...cards.values());
}

function fill(nodes, selected) {
  const isChosen = ({ from, output, to, port }) =>
    selected?.output ? output === selected.output && (!selected.node || (to === selected.node && port === selected.port))
    : [from, to].includes(selected?.node);
  const chosen = wires.filter(isChosen), near = new Set(chosen.flatMap(({ from, to }) => [from, to]));
  for (const wire of wires) {
    wire.element.classList.toggle("live", nodes.get(wire.to).inputs[wire.index].rate > 0);
    wire.element.classList.toggle("chosen", chosen.includes(wire));
  }
  for (const [name, card] of cards) {
    const node = nodes.get(name), isSelected = selected?.node === name && !selected.output;
    const own = wires.filter((wire) => wire.to === name).sort((a, b) => a.inlet - b.inlet);
    update(card, ...summaryOf(name, node), ...own.map((wire) => inputRow(node.inputs[wire.index], nodes)));
    card.className = `node ${severityOf(node)} ${isSelected || near.has(name) ? "chosen" : ""}`;
    card.ariaPressed = String(isSelected);
  }
  $("graph").classList.toggle("has-selection", Boolean(selected));
}

function summaryOf(name, node) {
  const badge = node.state !== "running" ? make("span", `badge state ${severityOf(node)}`, node.state)
    : node.fallback ? Object.assign(make("span", "badge", "fallback"), { title: node.fallback }) : "";
  const missed = node.missed ? make("span", "warning missed", `${node.missed} missed`) : "";
  const step = labelled("step", ms(node.step_ms));
  step.className = "step";
  return [
    Object.assign(row(make("b", "", name), badge || missed), { title: name }),
    Object.assign(row(make("span", "faint", node.type), badge && missed), { title: node.type }),
    row(make("span", "rate", hz(node.rate)), step),
  ];
}

function inputRow(input, nodes) {
  const figure = input.age_ms === null ? make("span", "faint", "idle")
    : idleBehind(input, nodes) ? make("span", "faint", "source idle") : labelled("age", ms(input.age_ms));
  return row(input.port, figure, "input");
}

// From left to right if that can be read at this width, and low if it can be. Otherwise downwards.
function bestDrawing(width) {
  for (const [mostInLayer, smallestScale] of width < NARROW ? [] : ACROSS_THE_PAGE) {
    const options = { gap: GAP, room: HEIGHT, mostInLayer }, drawing = arrange(false, options);
    const gaps = new Set([...drawing.corners.values()].map(([along]) => along)).size + 1;
    const gap = Math.min(WIDEST_GAP, GAP + Math.floor((width - drawing.width) / gaps));
    if (gap > GAP) return arrange(false, { ...options, gap });
    if (drawing.width * smallestScale <= width) return drawing;
  }
  return arrange(true, { gap: GAP, room: width, mostInLayer: Math.max(2, Math.floor(width / LANE)) });
}

function fit(width) {
  const drawing = bestDrawing(width), { isDownward } = drawing;
  const scale = Math.max(Math.min(1, width / drawing.width), SMALLEST_SCALE);
  const onPage = ([along, across]) => (isDownward ? [across, along] : [along, across]);
  for (const [name, corner] of drawing.corners) {
    const [left, top] = onPage(corner);
    Object.assign(cards.get(name).style, { left: `${left}px`, top: `${top}px` });
  }
  drawing.routes.forEach(({ pieces, inlet, isFeedback }, index) => {
    const wire = wires[index], [, target, line, arrow] = wire.element.children;
    const commands = pieces.map((points, at) => (at ? (points.length > 1 ? "C" : "L") : "M") + points.map(onPage).join(" "));
    const [along, across] = pieces.at(-1).at(-1);
    const tip = [[along, across], [along - 7, across - 3.5], [along - 7, across + 3.5]];
    for (const path of [target, line]) path.setAttribute("d", commands.join(" "));
    arrow.setAttribute("d", `M${tip.map(onPage).join(" ")}Z`);
    wire.element.classList.toggle("feedback", isFeedback);
    wire.inlet = inlet;
  });
  Object.assign($("graph").style, { width: `${drawing.width}px`, height: `${drawing.height}px`, scale });
  Object.assign($("graph-box").style, { width: `${drawing.width * scale}px`, height: `${drawing.height * scale}px` });
}

function arrange(isDownward, options) {
  $("graph").classList.toggle("downward", isDownward);
  const boxes = [...cards].map(([name, card]) => {
    const { offsetWidth: wide, offsetHeight: tall } = card, rows = [...card.querySelectorAll(".input")];
    return isDownward
      ? { name, length: tall, breadth: wide, inlets: rows.map((_, index) => (wide * (index + 1)) / (rows.length + 1)) }
      : { name, length: wide, breadth: tall, inlets: rows.map((line) => line.offsetTop + line.offsetHeight / 2 + 1) };
  });
  const { length, breadth, ...rest } = layOut(boxes, wires, options);
  return { width: isDownward ? breadth : length, height: isDownward ? length : breadth, isDownward, ...rest };
}
