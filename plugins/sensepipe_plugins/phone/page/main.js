import { Link } from "./link.js";
import { Sensors } from "./sensors.js";
import { View } from "./view.js";

const HEARTBEAT_MS = 200;
const $ = (id) => document.getElementById(id);
const all = (selector) => document.querySelectorAll(selector);

const touches = new Map(), buttons = new Set();
const view = new View($("view")), sensors = new Sensors(sendState);
const link = new Link({ onMessage: (message) => HANDLERS[message.type](message), onDown });
let shows = "chart", chart = [null], asked = !Sensors.needPermission, wakeLock = null;

const HANDLERS = {
  seat({ driving, pictures }) {
    document.body.className = driving ? "connected driving" : "connected";
    const how = sensors.read().gravity ? "Tilt the phone to steer" : "Steer with the buttons";
    $("status").textContent = driving ? how : "Another phone has the controls. You are in line.";
    for (const tab of all("[data-shows]")) {
      tab.hidden = !["chart", ...pictures].includes(tab.dataset.shows);
    }
  },

  async chart({ title, caption, ground, marks }) {
    $("title").textContent = title;
    $("caption").textContent = caption;
    document.title = title || "sensepipe";
    const bytes = ground && Uint8Array.from(atob(ground), (letter) => letter.charCodeAt(0));
    chart = [bytes && (await createImageBitmap(new Blob([bytes]))), marks];
    if (shows === "chart") view.show(...chart);
    link.send({ type: "got", what: "chart" });
  },

  async picture({ data }) {
    const picture = await createImageBitmap(data);
    if (shows !== "chart") view.show(picture, [], true);
    link.send({ type: "got", what: "picture" });
  },
};

function onDown(replaced) {
  document.body.className = "";
  $("status").textContent = replaced
    ? "This is open in another tab."
    : "Reconnecting… If this lasts, scan the code again.";
}

function sendState() {
  const motion = sensors.read(), fingers = [...touches.values()].slice(0, 10);
  link.send({ type: "state", ...motion, touches: fingers, buttons: [...buttons], shows });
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

function onPointer(element, hold, release) {
  element.onpointerdown = (event) => {
    element.setPointerCapture(event.pointerId);
    hold(event);
    sendState();
  };
  element.onlostpointercapture = (event) => {
    release(event);
    sendState();
  };
}

function touch(event) {
  touches.set(event.pointerId, [event.pointerId & 0x7fffffff, ...view.placeOf(event)]);
}

onPointer($("view"), touch, (event) => touches.delete(event.pointerId));
$("view").onpointermove = (event) => {
  if (!touches.has(event.pointerId)) return;
  touch(event);
  if (event.isPrimary) sendState(); // the others' moves go with its, or with the heartbeat
};
for (const button of all("[data-name]")) {
  const { name } = button.dataset;
  onPointer(button, () => buttons.add(name), () => buttons.delete(name));
}
for (const tab of all("[data-shows]")) {
  tab.onclick = () => {
    shows = tab.dataset.shows;
    for (const other of all("[data-shows]")) other.setAttribute("aria-pressed", other === tab);
    if (shows === "chart") view.show(...chart);
    sendState();
  };
}
$("allow").onclick = async () => {
  await Sensors.ask();
  asked = true;
};
for (const kind of ["visibilitychange", "click"]) document.addEventListener(kind, stayAwake);
document.addEventListener("contextmenu", (event) => event.preventDefault());
setInterval(sendState, HEARTBEAT_MS);
stayAwake();
