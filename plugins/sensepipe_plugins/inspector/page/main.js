import { $ } from "./dom.js";
import { showGraph } from "./graph.js";
import { showDetails, showPaths, showProblems } from "./panels.js";
import { forgetPictures, picturesWanted, showPictures } from "./pictures.js";
import { addPlot, forgetSamples, samplesWanted, showSamples } from "./plots.js";
import { exists, showSelection } from "./selection.js";

const ASK_EVERY_MS = 50, RETRY_MS = 500;
let run = null, selected = null, drawn = "";

function receive(answer) {
  if (answer.now < run?.now) [forgetPictures, forgetSamples].forEach((forget) => forget()); // another run
  run = answer;
  for (const key of ["nodes", "outputs", "samples", "pictures", "messages"]) run[key] = new Map(Object.entries(run[key]));
  document.title = `${run.name} · sensepipe`;
  $("name").textContent = run.name;
  $("status").textContent = `running for ${run.now.toFixed(0)} s`;
  showPictures(run);
  showSamples(run);
  showFigures();
}

function showFigures() {
  if (!run) return;
  if (selected && !exists(run, selected)) selected = null;
  showSelection(run, selected);
  const key = JSON.stringify([run.figured_at, selected, document.body.clientWidth]);
  if (key === drawn) return;
  drawn = key;
  showProblems(run);
  showGraph(run, selected);
  showDetails(run);
  showPaths(run);
}

function select(what) {
  selected = JSON.stringify(what) === JSON.stringify(selected) ? null : what;
  showFigures();
  if (selected) $("selection").scrollIntoView({ block: "nearest" });
}

function activate(element) {
  const { node, port, output, plot, number } = element.closest("[data-node], [data-output], [data-plot]")?.dataset ?? {};
  if (plot) addPlot(plot, number);
  else if (node || output) select({ node, port, output });
  else if (element.closest("#graph-frame, #deselect")) select(null);
}

function connect() {
  const socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
  // A hidden page gets no animation frames, and so asks for nothing.
  const ask = () =>
    requestAnimationFrame(() => {
      if (socket.readyState !== WebSocket.OPEN) return;
      const messages = selected?.output ? [selected.output] : [];
      socket.send(JSON.stringify({ samples: samplesWanted(), pictures: picturesWanted(), messages, overview: true }));
    });
  socket.onopen = ask;
  socket.onmessage = ({ data }) => {
    setTimeout(ask, ASK_EVERY_MS);
    document.body.className = "";
    receive(JSON.parse(data));
  };
  socket.onclose = () => {
    document.body.className = "down";
    $("status").textContent = "Not connected. The run may have ended.";
    setTimeout(connect, RETRY_MS);
  };
}

addEventListener("resize", showFigures);
addEventListener("click", ({ target }) => activate(target));
addEventListener("keydown", (event) => {
  if (event.key === "Escape") select(null);
  if (["Enter", " "].includes(event.key) && event.target.matches(".wire")) {
    event.preventDefault();
    activate(event.target);
  }
});
connect();
