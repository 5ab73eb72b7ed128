// Any number of any output, over the last ten seconds.

import { $, make, row } from "./dom.js";

const SPAN = 10;
const histories = new Map(), plots = new Set();

const brief = (value) => String(Number(value.toPrecision(4)));

function offer(select, names) {
  const known = [...select.options].map((option) => option.value);
  select.append(...names.filter((name) => !known.includes(name)).map((name) => new Option(name, name)));
}

// For each output that is needed, the time of the last sample that is here.
export function samplesWanted() {
  const outputs = [$("output").value, ...[...plots].map((plot) => plot.output)].filter(Boolean);
  return Object.fromEntries(outputs.slice(0, 16).map((name) => [name, histories.get(name)?.at(-1)?.[0] ?? -1]));
}

export function showSamples({ outputs, samples, now }) {
  offer($("output"), Object.keys(outputs).filter((name) => outputs[name] !== "Photo"));
  for (const [name, fresh] of Object.entries(samples)) {
    const all = [...(histories.get(name) ?? []), ...fresh];
    histories.set(name, all.filter(([time], index) => time > now - SPAN || index === all.length - 1));
  }
  offer($("number"), Object.keys(histories.get($("output").value)?.at(-1)?.[1] ?? {}));
  plots.forEach((plot) => draw(plot, now));
}

function draw({ output, number, canvas, reading }, now) {
  const points = (histories.get(output) ?? []).filter(([, numbers]) => number in numbers);
  const values = points.map(([, numbers]) => numbers[number]);
  const { clientWidth: width, clientHeight: height } = canvas, pen = canvas.getContext("2d");
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  if (!points.length) return;
  const low = Math.min(...values), high = Math.max(...values);
  const y = (value) => height - 18 - (height - 36) * (high > low ? (value - low) / (high - low) : 0.5);
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { strokeStyle: "#5cc8ff", fillStyle: "#8fa3b5", lineWidth: 1.5, font: "11px system-ui" });
  points.forEach(([time], index) => pen.lineTo(width * (1 + (time - now) / SPAN), y(values[index])));
  pen.lineTo(width, y(values.at(-1)));
  pen.stroke();
  pen.fillText(brief(high), 6, 13);
  pen.fillText(brief(low), 6, height - 5);
  reading.textContent = brief(values.at(-1));
}

$("output").onchange = () => $("number").replaceChildren();
$("plot").onclick = () => {
  const plot = { output: $("output").value, number: $("number").value };
  if (!plot.number) return;
  Object.assign(plot, { canvas: make("canvas", ""), reading: make("b", "reading") });
  const close = Object.assign(make("button", "", "×"), { ariaLabel: "Remove" });
  const caption = row(`${plot.output}: ${plot.number}`, make("span", "", plot.reading, close));
  const figure = make("figure", "", caption, plot.canvas);
  close.onclick = () => plots.delete(plot) && figure.remove();
  plots.add(plot);
  $("plots").append(figure);
};
