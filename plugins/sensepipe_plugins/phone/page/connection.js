// The connection to the pipeline. It comes back by itself, and is closed while the page is hidden.
// Each attempt tries a WebSocket, and then plain requests if that brings no message.

import { PollingTransport, REFUSED, WebSocketTransport } from "./transports.js";

const WEBSOCKET_PATIENCE_MS = 1500, SILENCE_MS = 4000;
const RETRY_MS = { lost: 500, refused: 5000 };
const REASONS = { [REFUSED]: "refused", 4000: "replaced" };

function phoneId() {
  try {
    return (localStorage.sensepipe ??= crypto.randomUUID());
  } catch {
    // Storage is forbidden, but the history's state also outlasts a reload.
    history.replaceState(history.state ?? crypto.randomUUID(), "");
    return history.state;
  }
}

export class Connection {
  #identity = { id: phoneId(), tab: crypto.randomUUID() };
  #transport = null;
  #isOpen = false;
  #timer = null;

  // hello() gives more fields for the first message. onDown gets "lost", "refused" or "replaced".
  constructor({ hello, onMessage, onDown }) {
    Object.assign(this, { hello, onMessage, onDown });
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) this.#onDown();
      else this.#connect();
    });
    if (!document.hidden) this.#connect();
  }

  send(message, droppable = false) {
    if (this.#isOpen) this.#transport.send(JSON.stringify(message), droppable);
  }

  #connect() {
    const poll = () => this.#open(PollingTransport, SILENCE_MS, (code) => this.#onDown(code));
    try {
      this.#open(WebSocketTransport, WEBSOCKET_PATIENCE_MS, poll);
    } catch {
      poll(); // the browser forbids WebSockets outright
    }
  }

  // onFailure is called if it closes, or its patience ends, before the first message.
  #open(Transport, patience, onFailure) {
    let onClose = onFailure;
    this.#close();
    this.#transport = new Transport({
      onOpen: () => {
        this.#isOpen = true;
        this.send({ type: "hello", ...this.#identity, ...this.hello() });
      },
      onMessage: (data) => {
        onClose = (code) => this.#onDown(code);
        this.#setTimer(onClose, SILENCE_MS);
        this.onMessage(data instanceof Blob ? { type: "picture", data } : JSON.parse(data));
      },
      onClose: (code) => onClose(code),
    });
    this.#setTimer(onClose, patience);
  }

  #onDown(code) {
    const reason = REASONS[code] ?? "lost";
    this.#close();
    if (reason in RETRY_MS && !document.hidden) this.#setTimer(() => this.#connect(), RETRY_MS[reason]);
    this.onDown(reason);
  }

  #close() {
    clearTimeout(this.#timer);
    this.#transport?.close();
    this.#transport = null;
    this.#isOpen = false;
  }

  #setTimer(action, ms) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, ms);
  }
}
