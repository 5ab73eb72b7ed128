import { Buttons } from "./buttons.js";
import { Connection } from "./connection.js";
import { Sensors } from "./sensors.js";
import { View } from "./view.js";

const HEARTBEAT_MS = 200;
const $ = (id) => document.getElementById(id);
const all = (selector) => document.querySelectorAll(selector);

const DOWN_STATUS = {
  lost: "Reconnecting… If this lasts, scan the code again.",
  refused: "This address is out of date. Scan the code on the screen again.",
  replaced: "This is open in another tab. Reload to use it here.",
};

const touches = new Map();
const view = new View($("view"));
const buttons = new Buttons(all("[data-name]"), () => sendState());
const sensors = new Sensors(() => sendState({ droppable: true }));
const connection = new Connection({
  hello: () => ({ buttons: buttons.held }),
  onMessage: (message) => HANDLERS[message.type](message),
  onDown(reason) {
    document.body.className = "";
    setStatus(DOWN_STATUS[reason]);
  },
});
let shows = "chart", chart = [null], asked = !Sensors.needPermission, wakeLock = null;

const HANDLERS = {
  seat({ driving, ahead, pictures }) {
    document.body.className = driving ? "connected driving" : "connected";
    const how = sensors.read().gravity ? "Tilt the phone to steer" : "Steer with the buttons";
    const place = ahead === 1 ? "next" : `number ${ahead}`;
    setStatus(driving ? how : `Another phone has the controls. You are ${place} in line.`);
    const offered = ["chart", ...pictures];
    for (const tab of all("[data-shows]")) tab.hidden = !offered.includes(tab.dataset.shows);
    if (!offered.includes(shows)) selectTab("chart");
  },

  async chart({ title, caption, ground, marks }) {
    $("title").textContent = title;
    $("caption").textContent = caption;
    document.title = title || "sensepipe";
    const bytes = ground && Uint8Array.from(atob(ground), (letter) => letter.charCodeAt(0));
    chart = [bytes && (await createImageBitmap(new Blob([bytes]))), marks];
    if (shows === "chart") view.show(...chart);
    connection.send({ type: "got", what: "chart" });
  },

  async picture({ data }) {
    const picture = await createImageBitmap(data);
    if (shows !== "chart") view.show(picture, [], true);
    connection.send({ type: "got", what: "picture" });
  },
};

// A screen reader speaks each change, so the same words are not written again.
function setStatus(text) {
  if ($("status").textContent !== text) $("status").textContent = text;
}

function selectTab(name) {
  shows = name;
  for (const tab of all("[data-shows]")) tab.setAttribute("aria-pressed", tab.dataset.shows === name);
  if (shows === "chart") view.show(...chart);
  sendState();
}

// A slow network may drop a state that the next makes good, but not one with a press in it.
function sendState({ droppable = false } = {}) {
  const motion = sensors.read(), fingers = [...touches.values()].slice(0, 10);
  const state = { type: "state", ...motion, touches: fingers, buttons: buttons.held, shows };
  connection.send(state, droppable);
  $("level").hidden = !motion.gravity;
  $("buttons").hidden = !!motion.gravity;
  $("allow").hidden = asked || !!motion.gravity;
  $("bubble").style.setProperty("--tilt", motion.gravity?.[0] ?? 0);
}

// The lock is lost whenever the page is hidden, and some phones give it only after a tap.
async function stayAwake() {
  if (document.hidden || (wakeLock && !wakeLock.released)) return;
  wakeLock = await navigator.wakeLock?.request("screen").catch(() => null);
}

function touch(event) {
  touches.set(event.pointerId, [event.pointerId & 0x7fffffff, ...view.placeOf(event)]);
}

$("view").onpointerdown = (event) => {
  $("view").setPointerCapture(event.pointerId);
  touch(event);
  sendState();
};
$("view").onpointermove = (event) => {
  if (!touches.has(event.pointerId)) return;
  touch(event);
  // The other fingers' moves go with the first's, or with the heartbeat.
  if (event.isPrimary) sendState({ droppable: true });
};
$("view").onlostpointercapture = (event) => {
  touches.delete(event.pointerId);
  sendState();
};
for (const tab of all("[data-shows]")) tab.onclick = () => selectTab(tab.dataset.shows);
$("allow").onclick = async () => {
  await Sensors.ask();
  asked = true;
};
for (const kind of ["visibilitychange", "click"]) document.addEventListener(kind, stayAwake);
document.addEventListener("contextmenu", (event) => event.preventDefault());
setInterval(() => sendState({ droppable: true }), HEARTBEAT_MS);
stayAwake();
