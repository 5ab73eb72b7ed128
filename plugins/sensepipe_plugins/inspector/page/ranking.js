// The first two phases of the layout: which wires run backwards, and which layer each card is in.

/** Takes the wires by falling priority. Each that would close a cycle is feedback. */
export function feedbackAmong(names, wires) {
  const readers = new Map(names.map((name) => [name, []])), feedback = new Set();
  const reaches = (start, goal) => {
    const found = new Set([start]);
    for (const name of found) readers.get(name).forEach((reader) => found.add(reader));
    return found.has(goal);
  };
  for (const wire of [...wires].sort((a, b) => b.priority - a.priority)) {
    if (reaches(wire.to, wire.from)) feedback.add(wire);
    else readers.get(wire.from).push(wire.to);
  }
  return feedback;
}

/** Longest-path layering of a graph with no cycles, and then moves that shorten its wires. */
export function layersOf(names, wires, mostInLayer) {
  const sources = new Map(names.map((name) => [name, []])), readers = new Map(names.map((name) => [name, []]));
  for (const { from, to } of wires) {
    sources.get(to).push(from);
    readers.get(from).push(to);
  }
  const layerOf = new Map(), counts = [];
  const hasRoom = (layer) => (counts[layer] ?? 0) < mostInLayer;
  const put = (name, layer) => {
    if (layerOf.has(name)) counts[layerOf.get(name)]--;
    counts[layer] = (counts[layer] ?? 0) + 1;
    layerOf.set(name, layer);
  };

  // Where layers fill up, those with the longest way still to go choose first.
  const heights = new Map();
  const heightOf = (name) =>
    heights.get(name) ?? heights.set(name, 1 + Math.max(0, ...readers.get(name).map(heightOf))).get(name);
  const order = [...names].sort((a, b) => heightOf(b) - heightOf(a));
  for (const name of order) {
    let layer = 1 + Math.max(-1, ...sources.get(name).map((source) => layerOf.get(source)));
    while (!hasRoom(layer)) layer++;
    put(name, layer);
  }

  // Each card then moves up to its first reader, so that a scene lies by its window.
  for (const name of order.reverse().filter((name) => readers.get(name).length)) {
    let layer = Math.min(...readers.get(name).map((reader) => layerOf.get(reader))) - 1;
    while (layer > layerOf.get(name) && !hasRoom(layer)) layer--;
    put(name, layer);
  }
  const used = [...new Set(layerOf.values())].sort((a, b) => a - b);
  return new Map([...layerOf].map(([name, layer]) => [name, used.indexOf(layer)]));
}
