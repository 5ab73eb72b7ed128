import { $, make } from "./dom.js";
import { showDetails, showGraph, showPaths } from "./graph.js";
import { samplesWanted, showSamples } from "./plots.js";

const ASK_EVERY_MS = 50, RETRY_MS = 500, MOST_PICTURES = 6;
const pictures = new Map();
let drawn = "";

function show(answer) {
  document.title = `${answer.name} · sensepipe`;
  $("name").textContent = answer.name;
  $("status").textContent = `${answer.now.toFixed(0)} s`;
  const figures = JSON.stringify([answer.nodes, innerWidth]);
  if (figures !== drawn) {
    drawn = figures;
    showGraph(Object.entries(answer.nodes));
    showDetails(Object.entries(answer.nodes));
    showPaths(answer.paths, Object.entries(answer.nodes));
  }
  showSamples(answer);
  for (const [name, kind] of Object.entries(answer.outputs)) {
    if (["DepthFrame", "Photo"].includes(kind) && !pictures.has(name) && pictures.size < MOST_PICTURES) {
      pictures.set(name, { image: Object.assign(new Image(), { alt: name }), time: -1 });
      $("pictures").append(make("figure", "", make("figcaption", "", name), pictures.get(name).image));
    }
  }
  for (const [name, fresh] of Object.entries(answer.pictures)) {
    if (!fresh) continue;
    pictures.get(name).time = fresh[0];
    pictures.get(name).image.src = `data:image/jpeg;base64,${fresh[1]}`;
  }
}

function connect() {
  const socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
  // A hidden page gets no animation frames, and so asks for nothing.
  const ask = () =>
    requestAnimationFrame(() => {
      const had = Object.fromEntries([...pictures].map(([name, { time }]) => [name, time]));
      if (socket.readyState !== WebSocket.OPEN) return;
      socket.send(JSON.stringify({ samples: samplesWanted(), pictures: had }));
    });
  socket.onopen = ask;
  socket.onmessage = ({ data }) => {
    document.body.className = "";
    show(JSON.parse(data));
    setTimeout(ask, ASK_EVERY_MS);
  };
  socket.onclose = () => {
    document.body.className = "down";
    $("status").textContent = "Not connected. The run may have ended.";
    setTimeout(connect, RETRY_MS);
  };
}

connect();
