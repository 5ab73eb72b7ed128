// How figures are written, and what they mean.

export const ms = (value) => (value === null ? "–" : `${value.toFixed(value < 1 ? 2 : value < 1000 ? 1 : 0)} ms`);

export const hz = (value) => `${value.toFixed(value > 0 && value < 99.95 ? 1 : 0)} Hz`;

export const brief = (value) => String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));

export const ago = (seconds) => (seconds < 120 ? `${seconds.toFixed(0)} s ago` : `${(seconds / 60).toFixed(0)} min ago`);

export const nodeOf = (output) => output.slice(0, output.lastIndexOf("."));

const SEVERITIES = { failed: "bad", hung: "bad", disconnected: "bad", restarting: "bad", "rolled back": "warning", paused: "warning" };

/** The class that colours a node's state. It is empty unless something is wrong. */
export const severityOf = (node) => SEVERITIES[node.state] ?? "";

/** The idle output whose time an input's old messages bear, if any: their age is then no delay. */
export function idleBehind(input, nodes, visited = new Set()) {
  if (!(input.age_ms > 1000) || visited.has(input)) return undefined;
  const timers = nodes.get(nodeOf(input.source))?.inputs.filter((own) => own.sets_time) ?? [];
  const causes = timers.map((own) => (own.rate ? idleBehind(own, nodes, visited.add(input)) : own.source));
  return causes.every(Boolean) ? causes[0] : undefined;
}
