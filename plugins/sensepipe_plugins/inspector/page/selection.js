// What was clicked: a node { node }, a wire { node, port, output }, or an output { output }.

import { $, make, table, update } from "./dom.js";
import { ago, brief, hz, idleBehind, ms, nodeOf, severityOf } from "./figures.js";

const INPUT_HEADINGS = ["rate", "age when read", "wait since sent", "passed over"];

export function link(text, marks) {
  const button = make("button", "link", text);
  Object.assign(button.dataset, marks);
  return button;
}

/** Whether it is still in the pipeline. */
export const exists = ({ nodes, outputs }, selected) =>
  !selected.node ? outputs.has(selected.output)
  : selected.output ? Boolean(inputOf(nodes, selected)) : nodes.has(selected.node);

export function showSelection(run, selected) {
  $("selection").hidden = !selected;
  if (selected) update($("selected"), ...(selected.output ? aboutWire : aboutNode)(run, selected));
}

const inputOf = (nodes, { node, port, output }) =>
  nodes.get(node)?.inputs.find((input) => input.port === port && input.source === output);

function figuresOf(input, nodes) {
  const idle = idleBehind(input, nodes), age = ms(input.age_ms) + (idle ? `, as ${idle} is idle` : "");
  return [hz(input.rate), age, ms(input.wait_ms), String(input.dropped)];
}

function aboutNode({ nodes, outputs }, { node: name }) {
  const node = nodes.get(name);
  const state = make("span", severityOf(node), node.state);
  const inputs = node.inputs.map((input) => [
    input.port,
    link(input.source, { node: name, port: input.port, output: input.source }),
    ...figuresOf(input, nodes),
  ]);
  const readersOf = (output) => [...nodes].filter(([, { inputs: own }]) => own.some((input) => input.source === output));
  const sent = [...outputs].filter(([output]) => nodeOf(output) === name).map(([output, { kind }]) => [
    link(output.slice(name.length + 1), { output }),
    kind,
    readersOf(output).map(([reader]) => reader).join(", ") || "–",
  ]);
  return [
    make("h3", "", name, make("span", "faint", ` ${node.type}`)),
    node.problem ? make(node.problem.includes("\n") ? "pre" : "p", severityOf(node), node.problem) : "",
    node.fallback ? make("p", "faint", node.fallback) : "",
    make(
      "div",
      "tables",
      table(["state", "rate", "step", "missed steps"], [[state, hz(node.rate), ms(node.step_ms), String(node.missed)]]),
      inputs.length ? table(["input", "from", ...INPUT_HEADINGS], inputs) : "",
      sent.length ? table(["output", "message", "read by"], sent) : "",
    ),
  ];
}

function aboutWire({ nodes, outputs, messages, now }, selected) {
  const { node, port, output } = selected, source = nodeOf(output), message = messages.get(output);
  const ends = [link(source, { node: source }), output.slice(source.length)];
  if (node) ends.push(" → ", link(node, { node }), `.${port}`);
  return [
    make("h3", "", ...ends, make("span", "faint", ` ${outputs.get(output)?.kind ?? ""}`)),
    node ? table(INPUT_HEADINGS, [figuresOf(inputOf(nodes, selected), nodes)]) : "",
    ...(message ? aboutMessage(output, message, now) : [make("p", "faint", "No message has been seen.")]),
  ];
}

function aboutMessage(output, { sent, fields, more }, now) {
  const cells = fields.map(([name, value]) => {
    const isNumber = typeof value === "number";
    const label = isNumber ? link(name, { plot: output, number: name }) : make("span", "", name);
    return make("div", "field", label, make("span", "", isNumber ? brief(value) : value));
  });
  const when = now - sent < 1 ? "" : `, sent ${ago(now - sent)}`;
  return [
    make("p", "faint", `The newest message${when}. Click a number's name to plot it.`),
    make("div", "fields", ...cells),
    more ? make("p", "faint", `It has ${more} more values, which pipe export gives.`) : "",
  ];
}
