// The two ways to the pipeline. Each calls onOpen, then onMessage with a text or a Blob, and at
// last onClose with a WebSocket's close code, or REFUSED. After close() it calls nothing.

export const REFUSED = 403;
const LARGEST_BODY = 2048, LARGEST_BACKLOG = 1000;

export class WebSocketTransport {
  #socket;

  constructor({ onOpen, onMessage, onClose }) {
    this.#socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
    this.#socket.onopen = onOpen;
    this.#socket.onmessage = ({ data }) => onMessage(data);
    this.#socket.onclose = ({ code }) => onClose(code);
  }

  send(text, droppable) {
    if (!droppable || this.#socket.bufferedAmount < LARGEST_BACKLOG) this.#socket.send(text);
  }

  close() {
    this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
  }
}

// Under the page's own policy of no referrer, some browsers give a POST's origin as "null".
const post = (path, options) => fetch(path, { method: "POST", referrerPolicy: "same-origin", ...options });

// Long polling. transports.py describes the requests.
export class PollingTransport {
  #key = null;
  #unsent = [];
  #isSending = false;
  #abort = new AbortController();
  #fail;

  constructor({ onOpen, onMessage, onClose }) {
    this.#fail = (error) => this.#abort.signal.aborted || onClose(error.cause);
    this.#keepReceiving(onOpen, onMessage).catch(this.#fail);
  }

  send(text, droppable) {
    if (droppable && this.#unsent.at(-1)?.droppable) this.#unsent.pop();
    this.#unsent.push({ text, droppable });
    if (!this.#isSending) this.#sendAll().catch(this.#fail);
  }

  close() {
    this.#abort.abort();
    if (this.#key) post(`close/${this.#key}`, { keepalive: true }).catch(() => {});
  }

  async #keepReceiving(onOpen, onMessage) {
    this.#key = await this.#request("open");
    onOpen();
    for (;;) onMessage(await this.#request(`receive/${this.#key}`));
  }

  // One request at a time, so that messages stay in order.
  async #sendAll() {
    this.#isSending = true;
    while (this.#unsent.length) {
      let body = this.#unsent.shift().text;
      while (this.#unsent.length && body.length + this.#unsent[0].text.length < LARGEST_BODY) {
        body += `\n${this.#unsent.shift().text}`;
      }
      await this.#request(`send/${this.#key}`, body);
    }
    this.#isSending = false;
  }

  async #request(path, body) {
    const { signal } = this.#abort, response = await post(path, { body, signal });
    const isPicture = response.headers.get("Content-Type") === "image/jpeg";
    const content = await (isPicture ? response.blob() : response.text());
    if (response.ok && !signal.aborted) return content;
    throw new Error("closed", { cause: response.status === 410 ? Number(content) : response.status });
  }
}
