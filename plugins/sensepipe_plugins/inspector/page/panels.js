// The run's problems, the nodes' own figures, and the time from sensor to screen.

import { $, make, row, table, update } from "./dom.js";
import { ms, severityOf } from "./figures.js";
import { link } from "./selection.js";

const GOLDEN_ANGLE = 137.5;

export function showProblems({ nodes }) {
  const lines = [...nodes].filter(([, node]) => severityOf(node)).map(([name, node]) => {
    const badge = make("span", `badge ${severityOf(node)}`, node.state);
    const gist = node.problem.split("\n").at(-1); // the node's own panel has the traceback
    return make("div", "problem", badge, link(name, { node: name }), make("pre", "", gist));
  });
  update($("problems"), ...lines);
  $("problems").hidden = !lines.length;
}

export function showDetails({ nodes }) {
  const tables = [...nodes].flatMap(([name, { details }]) => {
    const rows = Object.entries(details), keys = [...new Set(rows.flatMap(([, own]) => Object.keys(own)))];
    const cells = rows.map(([label, own]) =>
      [label, ...keys.map((key) => own[key])].map((value) =>
        make("span", (own.state ?? "up") === "up" ? "" : "warning", String(value ?? "")),
      ),
    );
    const headings = ["", ...keys.map((key) => key.replaceAll("_", " "))];
    return rows.length ? [make("div", "", make("h2", "", name), table(headings, cells))] : [];
  });
  update($("details"), ...tables);
  $("details").hidden = !tables.length;
}

export function showPaths({ paths, has_more_paths: hasMore, nodes }) {
  const longest = Math.max(...paths.map((path) => path.ms)), names = [...nodes.keys()];
  const colorOf = (name) => `hsl(${(names.indexOf(name) * GOLDEN_ANGLE + 195) % 360} 60% 72%)`;
  const pixelsPerMs = $("paths").clientWidth / longest;
  const lines = paths.map(({ ms: total, steps }) => {
    const parts = steps.map(([name, share]) => {
      const fits = (text) => text.length * 7.5 < share * pixelsPerMs;
      const part = make("span", "", [`${name} ${ms(share)}`, name].find(fits) ?? "");
      part.title = `${name}: ${ms(share)}`;
      part.style.flexBasis = `${(100 * share) / longest || 0}%`;
      part.style.background = colorOf(name);
      return part;
    });
    const route = steps.flatMap(([name], index) => {
      const word = make("span", "", name);
      word.style.color = colorOf(name);
      return index ? [" → ", word] : [word];
    });
    const words = row(make("span", "faint", ...route), make("b", "total", ms(total)));
    return make("div", "path", words, make("div", "bar", ...parts));
  });
  const note = !lines.length ? "No sensor's messages have been followed to a renderer in the last second."
    : hasMore ? "There are more paths than these." : "";
  update($("paths"), ...lines, make("p", "faint", note));
}
