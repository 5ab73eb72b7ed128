// The nodes as cards, in columns by their order of flow.

import { $, make, ms, row } from "./dom.js";

const sourceOf = (input) => input.source.split(".")[0];

function card(name, node) {
  const type = make("span", node.fallback ? "warning" : "faint", node.type);
  type.title = node.fallback ?? "";
  const missed = node.missed ? make("span", "warning", ` ${node.missed} missed`) : "";
  const inputs = node.inputs.map((input) => {
    const drops = input.dropped ? make("span", "faint", ` · ${input.dropped} dropped`) : "";
    const line = row(input.port, make("span", "", ms(input.age_ms), drops), "input");
    line.title = `From ${input.source}: its age when read, and how many were passed over`;
    return line;
  });
  const rate = make("b", "rate", `${node.rate.toFixed(node.rate < 100 ? 1 : 0)} Hz`);
  const element = make("div", "node", row(make("b", "", name), rate), row(type, ms(node.step_ms)));
  element.append(missed, ...inputs);
  element.dataset.node = name;
  return { element, inputs };
}

export function showGraph(nodes) {
  const depths = new Map(), cards = new Map(), columns = [];
  for (const [name, node] of nodes) {
    const depth = Math.max(-1, ...node.inputs.map((input) => depths.get(sourceOf(input)) ?? -1)) + 1;
    depths.set(name, depth);
    cards.set(name, card(name, node));
    (columns[depth] ??= make("div", "column")).append(cards.get(name).element);
  }
  $("graph").replaceChildren($("edges"), ...columns);
  const frame = $("graph").getBoundingClientRect();
  const edges = nodes.flatMap(([name, node]) =>
    node.inputs.map((input, index) => {
      const from = cards.get(sourceOf(input)).element.getBoundingClientRect();
      const { left } = cards.get(name).element.getBoundingClientRect();
      const to = cards.get(name).inputs[index].getBoundingClientRect();
      const [x0, y0] = [from.right - frame.left, from.top + 17 - frame.top];
      const [x1, y1] = [left - frame.left, (to.top + to.bottom) / 2 - frame.top];
      const path = document.createElementNS($("edges").namespaceURI, "path");
      path.setAttribute("d", `M${x0} ${y0} C${x0 + 30} ${y0} ${x1 - 30} ${y1} ${x1} ${y1}`);
      path.classList.toggle("live", input.rate > 0);
      path.classList.toggle("back", x1 < x0);
      return path;
    }),
  );
  $("edges").replaceChildren(...edges);
}

export function showPaths(paths, nodes) {
  const longest = Math.max(...paths.map((path) => path.ms)), names = nodes.map(([name]) => name);
  const lines = paths.map(({ ms: total, steps }) => {
    const parts = steps.map(([name, share]) => {
      const part = make("span", "", share > longest / 8 ? `${name} ${share.toFixed(1)}` : "");
      part.title = `${name}: ${ms(share)}, until the next has read it`;
      part.style.width = `${(100 * share) / longest}%`;
      part.style.background = `hsl(${(names.indexOf(name) * 47 + 190) % 360} 65% 68%)`;
      return part;
    });
    const words = row(steps.map(([name]) => name).join(" → "), make("b", "total", ms(total)));
    return make("div", "path", words, make("div", "bar", ...parts));
  });
  const none = make("p", "faint", "No sensor's messages have reached a renderer lately.");
  $("paths").replaceChildren(...(lines.length ? lines : [none]));
}

export function showDetails(nodes) {
  const line = (tag, cells, className = "") =>
    make("tr", className, ...cells.map((cell) => make(tag, "", String(cell ?? ""))));
  const tables = nodes.flatMap(([name, { details }]) => {
    const rows = Object.entries(details), keys = [...new Set(rows.flatMap(([, own]) => Object.keys(own)))];
    const lines = rows.map(([label, own]) =>
      line("td", [label, ...keys.map((key) => own[key])], (own.state ?? "up") === "up" ? "" : "warning"),
    );
    const headings = line("th", ["", ...keys.map((key) => key.replaceAll("_", " "))]);
    return rows.length ? [make("h2", "", name), make("table", "", headings, ...lines)] : [];
  });
  $("details").replaceChildren(...tables);
  $("details").hidden = !tables.length;
}
