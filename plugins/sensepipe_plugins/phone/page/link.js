// The WebSocket to the pipeline. It comes back by itself, and is closed while the page is hidden.

const RETRY_MS = 500, SILENCE_MS = 4000, REPLACED = 4000;

function ownId() {
  try {
    return (localStorage.sensepipe ??= crypto.randomUUID());
  } catch {
    return crypto.randomUUID(); // storage is forbidden, so a reload will count as a new phone
  }
}

export class Link {
  #socket = null;
  #heardAt = 0;
  #replaced = false;
  #id = ownId();

  constructor({ onMessage, onDown }) {
    Object.assign(this, { onMessage, onDown });
    document.addEventListener("visibilitychange", () => {
      this.#replaced = false;
      this.#tend();
    });
    setInterval(() => this.#tend(), RETRY_MS);
    this.#tend();
  }

  // State is sent again and again, so on a slow network it is better dropped than queued.
  send(message) {
    const room = message.type === "state" ? 1000 : Infinity;
    if (this.#socket?.readyState === WebSocket.OPEN && this.#socket.bufferedAmount < room) {
      this.#socket.send(JSON.stringify(message));
    }
  }

  #tend() {
    if (this.#socket && (document.hidden || performance.now() > this.#heardAt + SILENCE_MS)) {
      this.#drop();
    }
    if (!this.#socket && !document.hidden && !this.#replaced) this.#open();
  }

  #open() {
    const socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
    socket.onopen = () => this.send({ type: "hello", id: this.#id });
    socket.onmessage = ({ data }) => {
      this.#heardAt = performance.now();
      this.onMessage(data instanceof Blob ? { type: "picture", data } : JSON.parse(data));
    };
    socket.onclose = ({ code }) => {
      this.#replaced = code === REPLACED;
      this.#drop();
    };
    this.#socket = socket;
    this.#heardAt = performance.now();
  }

  #drop() {
    this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket.close();
    this.#socket = null;
    this.onDown(this.#replaced);
  }
}
