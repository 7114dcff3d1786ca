// The websocket to the backend. It reconnects by itself.

import { PROTOCOL_VERSION } from "../generated/constants.js";
import { notifyStateChanged, state } from "./state.js";

const RETRY_MS = 1000;
const TIMEOUT_MS = 5000;
const GIVE_UP_MS = 60_000;

class Connection {
  /** @type {PanelState["connection"]} */
  status = { state: "unpaired", detail: "" };
  /** @type {ModelStatus | null} */
  model = null;
  member = "";
  onWelcome = () => {};
  onModel = () => {};

  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Map<string, (answer: Answer | null) => void>} */
  #waiting = new Map();
  #maxBytes = Infinity;
  #retry = 0;
  /** When the oldest ping went out that nothing has followed. */
  #pingedAt = 0;

  get isOpen() {
    return this.status.state === "connected" || this.status.state === "silent";
  }

  /** Connects with the current pairing, dropping any earlier socket. */
  open() {
    this.#drop();
    const { pairing } = state.settings;
    if (!pairing) return;
    this.#setStatus("connecting");
    const socket = new WebSocket(pairing.url);
    this.#socket = socket;
    socket.onopen = () => socket.send(hello(pairing));
    socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    socket.onclose = () => {
      this.#drop();
      if (this.status.state === "refused") return;
      this.#setStatus("connecting");
      this.#retry = setTimeout(() => this.open(), RETRY_MS);
    };
  }

  /** Notices a server that hangs. Messages of our own also keep the worker awake, unlike the websocket's pings. */
  ping() {
    const silence = this.#pingedAt && Date.now() - this.#pingedAt;
    if (!this.isOpen) return;
    // A large step on a slow line holds the pings up, and is no reason to start over.
    if (silence > GIVE_UP_MS && !this.#socket?.bufferedAmount) return this.open();
    if (silence > TIMEOUT_MS && this.status.state !== "silent") this.#setStatus("silent");
    this.#pingedAt ||= Date.now();
    this.#socket?.send('{"type":"ping"}');
  }

  /**
   * Sends a message, and waits for its answer.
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

  /**
   * Stops waiting for an answer.
   * @param {string} id of a request whose answer is no longer wanted
   */
  withdraw(id) {
    this.#settle(id, null);
  }

  /**
   * Handles a message from the server.
   * @param {ServerMessage} message
   */
  #receive(message) {
    this.#pingedAt = 0;
    if (this.status.state === "silent") this.#setStatus("connected");
    if (message.type === "welcome") {
      this.#maxBytes = message.max_message_bytes;
      this.member = message.member;
      this.#setStatus("connected");
      this.onWelcome();
    } else if (message.type === "model") {
      this.model = message;
      notifyStateChanged();
      this.onModel();
    } else if (message.type === "error" && (!this.isOpen || message.code === "unauthorized")) {
      this.#setStatus("refused", message.message);
    } else if ("id" in message && message.id) {
      this.#settle(message.id, message);
    }
  }

  /**
   * Gives a request its answer.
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
    this.#pingedAt = 0;
    for (const id of this.#waiting.keys()) this.#settle(id, null);
  }

  /**
   * Changes the status that the panel shows.
   * @param {PanelState["connection"]["state"]} to
   */
  #setStatus(to, detail = "") {
    this.status = { state: to, detail };
    notifyStateChanged();
  }
}

/**
 * Returns the first message of a connection.
 * @param {NonNullable<Settings["pairing"]>} pairing
 */
function hello({ token }) {
  return JSON.stringify({ type: "hello", protocol: PROTOCOL_VERSION, token });
}

/**
 * Tries a pairing on a socket of its own. Rejects with a message for the user unless the server welcomes it.
 * @param {NonNullable<Settings["pairing"]>} pairing
 */
export function greet(pairing) {
  const socket = new WebSocket(pairing.url);
  return new Promise((resolve, reject) => {
    const giveUp = () =>
      reject(
        new Error(`No dualvcr server answers at ${new URL(pairing.url).host}. Check the link.${storeBuildHint()}`),
      );
    setTimeout(giveUp, 2 * TIMEOUT_MS);
    socket.onclose = giveUp;
    socket.onopen = () => socket.send(hello(pairing));
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.type === "welcome") resolve(undefined);
      else reject(new Error(message.message));
    };
  }).finally(() => socket.close());
}

/**
 * Returns a hint for a build from the Chrome Web Store. A socket does not tell why it was refused, and a build from the
 * store is refused unless its id is allowed.
 */
function storeBuildHint() {
  const { key, update_url: updates } = chrome.runtime.getManifest();
  const isFromStore = updates || !key;
  return isFromStore ? ` The server must be started with --allow-extension ${chrome.runtime.id}.` : "";
}

export const connection = new Connection();
