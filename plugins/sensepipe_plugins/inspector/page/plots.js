// Any number of any output, over the last ten seconds.

import { $, isInSight, make, row, update } from "./dom.js";
import { ago, brief } from "./figures.js";

const SPAN = 10, TICK = 2;
// A pause is a gap if it is this many of the stream's usual intervals, within these seconds.
const GAP_INTERVALS = 3, SHORTEST_GAP = 0.05, LONGEST_GAP = 1.5;
const histories = new Map(), plots = new Set();

// For each output that is needed, the time of the last sample that is here.
export function samplesWanted() {
  const outputs = [$("output").value, ...[...plots].map((plot) => plot.output)].filter(Boolean);
  return Object.fromEntries(outputs.map((name) => [name, histories.get(name)?.at(-1)?.[0] ?? -1]));
}

export const forgetSamples = () => histories.clear();

export function showSamples({ outputs, samples, now }) {
  for (const name of histories.keys()) if (!samples.has(name)) histories.delete(name);
  for (const [name, fresh] of samples) {
    const all = [...(histories.get(name) ?? []), ...fresh];
    histories.set(name, all.filter(([time], index) => time > now - SPAN || index === all.length - 1));
  }
  offer($("output"), [...outputs].filter(([, { kind }]) => kind !== "Photo").map(([name]) => name));
  const known = [...$("number").options].map((option) => option.value);
  offer($("number"), [...new Set([...known, ...Object.keys(histories.get($("output").value)?.at(-1)?.[1] ?? {})])]);
  for (const plot of plots) read(plot, outputs.has(plot.output), now);
  for (const { canvas, runs } of [...plots].filter((plot) => isInSight(plot.canvas))) draw(canvas, runs, now);
}

export function addPlot(output, number) {
  const plot = { output, number, canvas: make("canvas", ""), reading: make("b", "reading"), note: make("span", "warning") };
  const close = Object.assign(make("button", "close", "×"), { ariaLabel: "Remove" });
  const caption = row(`${output}: ${number}`, make("span", "", plot.note, " ", plot.reading, close));
  const figure = make("figure", "", caption, plot.canvas);
  close.onclick = () => plots.delete(plot) && figure.remove();
  plots.add(plot);
  $("plots").append(figure);
  figure.scrollIntoView({ block: "nearest" });
}

// Leaves the options that stay, so that an open list is not disturbed.
function offer(select, names) {
  const chosen = select.value, known = [...select.options].map((option) => option.value);
  for (const option of [...select.options]) if (!names.includes(option.value)) option.remove();
  select.append(...names.filter((name) => !known.includes(name)).map((name) => new Option(name, name)));
  if (select.value !== chosen) select.onchange?.();
}

function read(plot, exists, now) {
  const { output, number, reading, note } = plot;
  const history = histories.get(output) ?? [], gap = gapIn(history);
  const runs = unbrokenRuns(history, number, gap), last = runs.at(-1)?.at(-1);
  const isCurrent = last && last[0] === history.at(-1)[0] && now - last[0] <= Math.max(gap, 0.5);
  update(reading, isCurrent ? brief(last[1]) : "");
  update(note, !exists ? "not in the pipeline" : isCurrent ? "" : last ? `last ${brief(last[1])}, ${ago(now - last[0])}` : "no data");
  plot.runs = runs.filter((run) => run.at(-1)[0] > now - SPAN);
}

function gapIn(history) {
  const intervals = history.slice(1).map(([time], index) => time - history[index][0]).sort((a, b) => a - b);
  const usual = intervals[Math.floor((intervals.length - 1) / 2)] ?? 0;
  return Math.min(Math.max(GAP_INTERVALS * usual, SHORTEST_GAP), LONGEST_GAP);
}

// A line ends at a gap, and at a message that lacks the number.
function unbrokenRuns(history, number, gap) {
  const runs = [];
  let before = -Infinity;
  for (const [time, numbers] of history) {
    const isThere = Object.hasOwn(numbers, number);
    if (isThere && time - before > gap) runs.push([]);
    if (isThere) runs.at(-1).push([time, numbers[number]]);
    before = isThere ? time : -Infinity;
  }
  return runs;
}

function draw(canvas, runs, now) {
  const { clientWidth: width, clientHeight: height } = canvas, pen = canvas.getContext("2d");
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  pen.scale(devicePixelRatio, devicePixelRatio);
  const left = 62, right = width - 10, top = 12, bottom = height - 24;
  const values = runs.flat().map(([, value]) => value), low = Math.min(...values), high = Math.max(...values);
  const x = (time) => right + ((right - left) * (time - now)) / SPAN;
  const y = (value) => bottom - (bottom - top) * (high > low ? (value - low) / (high - low) : 0.5);

  Object.assign(pen, { font: "11px system-ui", textAlign: "right", textBaseline: "middle" });
  const rule = (box, text, ...place) => {
    pen.fillStyle = "#223242";
    pen.fillRect(...box);
    pen.fillStyle = "#8fa3b5";
    pen.fillText(text, ...place, left - 8);
  };
  for (let past = 0; past <= SPAN; past += TICK) {
    rule([x(now - past), top, 1, bottom - top], past ? `−${past} s` : "now", x(now - past) + 8, height - 10);
  }
  for (const value of values.length ? new Set([low, high]) : []) {
    rule([left, y(value), right - left, 1], brief(value), left - 6, y(value));
  }

  Object.assign(pen, { strokeStyle: "#5cc8ff", fillStyle: "#5cc8ff", lineWidth: 1.5, lineJoin: "round" });
  for (const run of runs) {
    pen.beginPath();
    for (const [time, value] of run) pen.lineTo(x(time), y(value));
    pen.stroke();
    pen.fillRect(x(run.at(-1)[0]) - 1.5, y(run.at(-1)[1]) - 1.5, 3, 3); // so that a lone sample shows
  }
}

$("output").onchange = () => $("number").replaceChildren();
$("plot").onclick = () => $("number").value && addPlot($("output").value, $("number").value);
