// The newest picture of each output that has them.

import { $, isInSight, make, row } from "./dom.js";
import { ago, nodeOf, severityOf } from "./figures.js";

const STALE_AFTER = 2;
const pictures = new Map();

// For each, when the one that is here was sent. Drawing one costs the run, so those that are
// scrolled out of sight are left as they are.
export function picturesWanted() {
  const wanted = [...pictures].filter(([, picture]) => picture.sent < 0 || isInSight(picture.figure));
  return Object.fromEntries(wanted.map(([name, { sent }]) => [name, sent]));
}

export function forgetPictures(keeps = () => false) {
  for (const [name, { figure }] of pictures) {
    if (!keeps(name)) pictures.delete(name) && figure.remove();
  }
}

export function showPictures({ nodes, outputs, pictures: fresh, now }) {
  forgetPictures((name) => outputs.get(name)?.has_pictures);
  for (const [name, output] of outputs) {
    if (!output.has_pictures) continue;
    const picture = pictures.get(name) ?? add(name), { image, figure, note } = picture;
    if (fresh.get(name)) {
      const { sent, jpeg, problem } = fresh.get(name);
      Object.assign(picture, { sent, problem });
      if (jpeg) image.src = `data:image/jpeg;base64,${jpeg}`;
      image.hidden = !jpeg;
    }
    if (fresh.has(name)) picture.isStale = now - picture.sent > STALE_AFTER;
    const node = nodes.get(nodeOf(name)), isDown = node && severityOf(node) === "bad";
    figure.classList.toggle("stale", Boolean(picture.isStale || isDown));
    note.textContent = picture.problem ?? (isDown ? node.state
      : picture.sent < 0 ? "none yet" : picture.isStale ? ago(now - picture.sent) : "");
  }
  $("picture-panel").hidden = !pictures.size;
}

function add(name) {
  const image = Object.assign(new Image(), { alt: name, hidden: true }), note = make("span", "warning");
  const figure = make("figure", "", make("figcaption", "", row(name, note)), image);
  $("pictures").append(figure);
  return pictures.set(name, { figure, image, note, sent: -1 }).get(name);
}
