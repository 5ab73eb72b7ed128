// A layered (Sugiyama) drawing of a graph, in four phases: break the cycles, give each card a
// layer, order each layer, and place it. Wires pass a layer only through dummy vertices of their
// own, and bend only in the gaps between layers, so none can pass behind a card.
//
// It knows no page and no direction: "along" is with the flow, and "across" at right angles to it.

import { orderLayers, orderPorts } from "./ordering.js";
import { placeAcross } from "./placement.js";
import { feedbackAmong, layersOf } from "./ranking.js";

const ENTRY = 0, EXIT = 1;
const MARGIN = 4;

/**
 * cards: [{ name, length, breadth, inlets }], where inlets has an offset across for each wire in.
 * wires: [{ from, output, to, priority }]. A cycle is broken at its wire of the lowest priority.
 * `gap` is between layers, and `room` is the breadth to keep to.
 *
 * Returns the drawing's length and breadth, each card's corner, and each wire's route: the inlet
 * that it was given, whether it runs backwards, and a list of lines and cubic Bézier curves.
 */
export function layOut(cards, wires, { gap, room, mostInLayer }) {
  const names = cards.map((card) => card.name);
  const feedback = feedbackAmong(names, wires);
  const layerOf = layersOf(names, wires.filter((wire) => !feedback.has(wire)), mostInLayer);
  const { layers, segments, portsOf } = withDummies(cards, wires, layerOf);
  orderLayers(layers, segments);
  orderPorts(layers);
  const breadth = placeAcross(layers, room, MARGIN);

  const hasTurn = (index) => segments.some(({ gap: own, ends }) => own === index && ends[0].side === ends[1].side);
  const margin = (index) => MARGIN + (hasTurn(index) ? 0.6 * gap : 0);
  let end = margin(0) - gap;
  const bands = layers.map((layer) => {
    const start = end + gap;
    end = start + Math.max(0, ...layer.map((vertex) => vertex.card?.length ?? 0));
    return [start, end];
  });
  const placed = layers.flat().filter((vertex) => vertex.card);
  return {
    length: Math.max(end, 0) + margin(layers.length),
    breadth,
    corners: new Map(placed.map(({ card, layer, across }) => [card.name, [bands[layer][ENTRY], across]])),
    routes: wires.map((wire) => ({
      isFeedback: feedback.has(wire),
      inlet: portsOf.get(wire).at(-1).index,
      pieces: piecesThrough(portsOf.get(wire), bands, gap),
    })),
  };
}

// A segment joins two ports in one gap. The wires of one output share their dummies, as a bus.
// Feedback turns round after its source, passes that layer and its reader's, and turns again.
function withDummies(cards, wires, layerOf) {
  const layers = Array.from({ length: Math.max(-1, ...layerOf.values()) + 1 }, () => []);
  const segments = [], shared = new Map();
  const once = (key, make) => shared.get(key) ?? shared.set(key, make()).get(key);
  const addVertex = (layer, card) => {
    const vertex = { layer, card, breadth: card?.breadth ?? 0, ports: [[], []], segments: [] };
    layers[layer].push(vertex);
    return vertex;
  };
  const addPort = (vertex, side) => {
    const port = { vertex, side, offset: 0, partners: [] };
    vertex.ports[side].push(port);
    return port;
  };
  const addDummy = (layer) => {
    const vertex = addVertex(layer);
    return [addPort(vertex, ENTRY), addPort(vertex, EXIT)];
  };
  const join = (a, b) => {
    if (a.partners.includes(b)) return;
    const segment = { gap: a.vertex.layer + a.side, ends: [a, b] };
    segments.push(segment);
    for (const [port, other] of [[a, b], [b, a]]) {
      port.partners.push(other);
      port.vertex.segments.push(segment);
    }
  };

  const vertices = new Map(cards.map((card) => [card.name, addVertex(layerOf.get(card.name), card)]));
  const portsOf = new Map();
  for (const wire of wires) {
    const from = vertices.get(wire.from), to = vertices.get(wire.to);
    const ports = [once(wire.output, () => addPort(from, EXIT))];
    for (let layer = from.layer + 1; layer < to.layer; layer++) {
      ports.push(...once(`${wire.output} forward ${layer}`, () => addDummy(layer)));
    }
    for (let layer = from.layer; layer >= to.layer; layer--) {
      ports.push(...once(`${wire.output} backward ${layer}`, () => addDummy(layer).reverse()));
    }
    ports.push(addPort(to, ENTRY));
    for (let index = 0; index < ports.length; index += 2) join(ports[index], ports[index + 1]);
    portsOf.set(wire, ports);
  }
  return { layers, segments, portsOf };
}

function piecesThrough(ports, bands, gap) {
  const pointOf = ({ vertex, side, offset }) => [bands[vertex.layer][side], vertex.across + offset];
  const { card, layer } = ports[0].vertex;
  const pieces = [[[bands[layer][ENTRY] + card.length, pointOf(ports[0])[1]]]];
  for (let index = 0; index < ports.length; index += 2) {
    const a = ports[index], b = ports[index + 1], start = pointOf(a), end = pointOf(b);
    // A wider U-turn reaches further, so that one can lie within another.
    const span = Math.abs(end[1] - start[1]), reach = gap * (a.side === b.side ? 0.3 + (0.5 * span) / (span + 150) : 0.5);
    const control = ([along, across], { side }) => [along + (side === EXIT ? reach : -reach), across];
    pieces.push([start], [control(start, a), control(end, b), end]);
  }
  return pieces;
}
