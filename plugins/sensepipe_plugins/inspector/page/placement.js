// Coordinate assignment. Each layer in turn moves as near to its wires' other ends as its order
// and spacing allow, which is an isotonic regression. Later rounds weigh a wire more as it gets
// straighter (iteratively reweighted least squares), so that most end up quite straight.

const ROUNDS = 240, CARD_SPACING = 18, WIRE_SPACING = 11;
const BUS_WEIGHT = 4, TURN_WEIGHT = 0.3, INERTIA = 1e-3;

/** Sets each vertex's `across`, within `room` if the fullest layer fits. Returns the breadth. */
export function placeAcross(layers, room, margin) {
  const vertices = layers.flat();
  for (const layer of layers) {
    layer.forEach((vertex, index) => (vertex.packed = index ? packedAfter(layer[index - 1], vertex) : 0));
  }
  const breadthOf = (layer) => layer.at(-1).packed + layer.at(-1).breadth;
  const limit = Math.max(room - 2 * margin, ...layers.map(breadthOf)), slackOf = (layer) => limit - breadthOf(layer);
  for (const vertex of vertices) vertex.across = vertex.packed + slackOf(layers[vertex.layer]) / 2;
  for (let round = 0; round < ROUNDS; round++) {
    const tolerance = 200 * 0.001 ** (round / ROUNDS);
    for (const layer of round % 2 ? [...layers].reverse() : layers) {
      const shifts = isotonic(layer.map((vertex) => pullOn(vertex, tolerance)));
      layer.forEach((vertex, index) => (vertex.across = vertex.packed + clamp(shifts[index], slackOf(layer))));
    }
  }
  const least = Math.min(...vertices.map((vertex) => vertex.across));
  for (const vertex of vertices) vertex.across = Math.round(vertex.across - least + margin);
  return Math.max(0, ...vertices.map((vertex) => vertex.across + vertex.breadth)) + margin;
}

const clamp = (value, most) => Math.min(Math.max(value, 0), most);

const packedAfter = (before, vertex) =>
  before.packed + before.breadth + (before.card && vertex.card ? CARD_SPACING : WIRE_SPACING);

// The shift from its packed place that a vertex would like, and how much.
function pullOn(vertex, tolerance) {
  let weight = INERTIA, moment = 0;
  for (const port of vertex.ports.flat()) {
    for (const other of port.partners) {
      const distance = other.vertex.across + other.offset - vertex.across - port.offset;
      const kind = port.side === other.side ? TURN_WEIGHT : vertex.card || other.vertex.card ? 1 : BUS_WEIGHT;
      const own = kind / Math.hypot(distance, tolerance);
      weight += own;
      moment += own * distance;
    }
  }
  return { value: vertex.across - vertex.packed + moment / weight, weight };
}

// The nearest values that never decrease, by pooling adjacent violators.
function isotonic(wishes) {
  const pools = [];
  for (let { value, weight } of wishes) {
    let count = 1;
    while (pools.length && pools.at(-1).value > value) {
      const last = pools.pop();
      value = (value * weight + last.value * last.weight) / (weight + last.weight);
      weight += last.weight;
      count += last.count;
    }
    pools.push({ value, weight, count });
  }
  return pools.flatMap(({ value, count }) => Array(count).fill(value));
}
