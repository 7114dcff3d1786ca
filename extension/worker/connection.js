// The websocket to the backend. It reconnects by itself.

import { announce, state } from "./state.js";

const PROTOCOL_VERSION = 1;
const RETRY_MS = 1000;

class Connection {
  /** @type {PanelState["connection"]} */
  status = { state: "unpaired", detail: "" };
  /** @type {ModelStatus | null} */
  model = null;
  member = "";
  /** Called when the server, or its model, has become ready. */
  onReady = () => {};

  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Map<string, (answer: Answer | null) => void>} */
  #waiting = new Map();
  #maxBytes = Infinity;
  #retry = 0;

  get isOpen() {
    return this.status.state === "connected";
  }

  /** Connects with the current pairing, dropping any earlier socket. */
  open() {
    this.#drop();
    const { pairing } = state.settings;
    if (!pairing) return;
    this.#setStatus("connecting");
    const socket = new WebSocket(pairing.url);
    this.#socket = socket;
    socket.onopen = () =>
      socket.send(JSON.stringify({ type: "hello", protocol: PROTOCOL_VERSION, token: pairing.token }));
    socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    socket.onclose = () => {
      this.#drop();
      if (this.status.state === "refused") return;
      this.#setStatus("connecting");
      this.#retry = setTimeout(() => this.open(), RETRY_MS);
    };
  }

  /** Messages of our own keep the worker awake. The websocket's pings do not. */
  ping() {
    if (this.isOpen) this.#socket?.send('{"type":"ping"}');
  }

  /**
   * @param {string} id
   * @param {string} json a message with that id
   * @returns {Promise<Answer | null>} null if the connection went away first, or the request was withdrawn
   */
  async request(id, json) {
    if (!this.isOpen) return null;
    // UTF-8 takes at most three bytes for each unit of a string, so most messages need no counting.
    if (json.length * 3 > this.#maxBytes && new Blob([json]).size > this.#maxBytes) {
      return { type: "error", id, code: "too_large", message: `The page is larger than ${this.#maxBytes / 1e6} MB.` };
    }
    this.#socket?.send(json);
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  /** @param {string} id of a request whose answer is no longer wanted */
  withdraw(id) {
    this.#settle(id, null);
  }

  /** @param {ServerMessage} message */
  #receive(message) {
    if (message.type === "welcome") {
      this.#maxBytes = message.max_message_bytes;
      this.member = message.member;
      this.#setStatus("connected");
      this.onReady();
    } else if (message.type === "model") {
      this.model = message;
      announce();
      this.onReady();
    } else if (message.type === "error" && (!this.isOpen || message.code === "unauthorized")) {
      this.#setStatus("refused", message.message);
    } else if ("id" in message && message.id) {
      this.#settle(message.id, message);
    }
  }

  /**
   * @param {string} id
   * @param {Answer | null} answer
   */
  #settle(id, answer) {
    this.#waiting.get(id)?.(answer);
    this.#waiting.delete(id);
  }

  #drop() {
    clearTimeout(this.#retry);
    if (this.#socket) Object.assign(this.#socket, { onmessage: null, onclose: null }).close();
    this.#socket = this.model = null;
    for (const id of this.#waiting.keys()) this.#settle(id, null);
  }

  /** @param {PanelState["connection"]["state"]} to */
  #setStatus(to, detail = "") {
    this.status = { state: to, detail };
    announce();
  }
}

export const connection = new Connection();
