// Crossing reduction: barycentre sweeps, then sifting, from several starts.
//
// The ports on the two sides of a gap lie on a circle, down one layer and back up the next. Two
// segments cross when their ends alternate on it. That holds for the U-turns of feedback too.

const CIRCLE = 1e6, SWEEPS = 4, MOST_STARTS = 40, EFFORT = 2e5, OUTLET_SPACING = 11;

const onCircle = ({ vertex, side }) => (side ? vertex.index : CIRCLE - 1 - vertex.index);
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const renumber = (items) => items.forEach((item, index) => (item.index = index));

/** Sorts each layer in place. The same graph always gets the same order. */
export function orderLayers(layers, segments) {
  const gaps = Array.from({ length: layers.length + 1 }, () => []);
  for (const segment of segments) gaps[segment.gap].push(segment);
  const crossingsOf = (some) =>
    some.reduce((sum, one) => sum + gaps[one.gap].filter((other) => cross(one, other)).length, 0);

  const random = seededRandom(), starts = Math.min(MOST_STARTS, Math.ceil(EFFORT / segments.length ** 2));
  let best = { crossings: Infinity };
  layers.forEach(renumber);
  for (let start = 0; start < starts && best.crossings > 0; start++) {
    if (start > 0) layers.forEach((layer) => sortBy(layer, random));
    for (let sweep = start; sweep < start + SWEEPS; sweep++) {
      const side = sweep % 2;
      for (const layer of side ? [...layers].reverse() : layers) sortBy(layer, (vertex) => barycentre(vertex, side));
    }
    let crossings = Infinity;
    for (let before; crossings !== before; ) {
      before = crossings;
      for (const layer of layers) [...layer].forEach((vertex) => sift(vertex, layer, crossingsOf));
      crossings = crossingsOf(segments);
    }
    if (crossings < best.crossings) best = { crossings, layers: layers.map((layer) => [...layer]) };
  }
  best.layers.forEach((layer, index) => renumber((layers[index] = layer)));
}

/** Gives each port of a card its offset, in the order in which its wires do not cross. */
export function orderPorts(layers) {
  const vertices = layers.flat().filter((vertex) => vertex.card);
  const bearing = (port) =>
    mean(port.partners.map((other) => ((port.side ? 1 : -1) * (onCircle(port) - onCircle(other)) + CIRCLE) % CIRCLE));
  for (const { card, ports: [, outlets] } of vertices) {
    sortBy(outlets, bearing);
    // They are level with the inlets, so that a chain of cards lies in a straight line.
    const spacing = Math.min(OUTLET_SPACING, card.breadth / (outlets.length + 1));
    const spread = spacing * (outlets.length - 1), middle = card.inlets.length ? mean(card.inlets) : card.breadth / 2;
    const first = Math.min(middle - spread / 2, card.breadth - spacing - spread);
    for (const port of outlets) port.offset = Math.round(first + port.index * spacing);
  }
  for (const { card, ports: [inlets] } of vertices) {
    sortBy(inlets, (port) => port.partners[0].offset); // for wires between the same two cards
    sortBy(inlets, bearing);
    for (const port of inlets) port.offset = Math.round(card.inlets[port.index]);
  }
}

function cross(one, other) {
  const a = onCircle(one.ends[0]), b = onCircle(one.ends[1]);
  const c = onCircle(other.ends[0]), d = onCircle(other.ends[1]);
  return Math.sign((c - a) * (c - b)) * Math.sign((d - a) * (d - b)) < 0;
}

function barycentre(vertex, side) {
  const partners = vertex.ports[side].flatMap((port) => port.partners).filter((port) => port.side !== side);
  return partners.length ? mean(partners.map((port) => port.vertex.index)) : vertex.index;
}

// Tries a vertex between each two of its layer, and leaves it where its wires cross fewest.
function sift(vertex, layer, crossingsOf) {
  let best = vertex.index, fewest = crossingsOf(vertex.segments);
  for (let place = -0.5; place < layer.length && fewest > 0; place++) {
    vertex.index = place;
    const crossings = crossingsOf(vertex.segments);
    if (crossings < fewest) [best, fewest] = [place, crossings];
  }
  vertex.index = best;
  sortBy(layer, (each) => each.index);
}

function sortBy(items, keyOf) {
  const keys = new Map(items.map((item) => [item, keyOf(item)]));
  renumber(items.sort((a, b) => keys.get(a) - keys.get(b)));
}

// Lehmer's generator.
function seededRandom(state = 1) {
  return () => (state = (state * 48271) % 2147483647);
}
