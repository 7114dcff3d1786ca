// Changes wait in `chrome.storage.local` until the server has committed them, and go one at a time, in order.
// Frames write entries as JSON strings. The worker completes each at once and stores it back as `{ id, json }`.

import { connection } from "./connection.js";
import { announce, loaded, reportProblem, save } from "./state.js";

const PREFIX = "outbox:";
const RETRY_MS = 2000;

/** @typedef {{ id: string, json: string }} Parcel */

class Outbox {
  /** Why sending has to wait although the server is there. */
  holdUp = "";
  /** @type {(entry: Entry) => Promise<Change | null>} Gives the change to send, or null to drop the entry. */
  complete = async () => null;
  /** @type {(id: string) => void} */
  onRefused = () => {};
  onEmpty = () => {};

  /** @type {Map<string, string>} The id of each parcel, by its key. */
  #ready = new Map();
  #intake = loaded;
  #sending = false;
  #serial = 0;

  get unsaved() {
    return [...this.#ready.values()];
  }

  /**
   * @param {string} session
   * @param {SmallChange | StepBody | Draft} change
   */
  async post(session, change, at = Date.now()) {
    const id = crypto.randomUUID();
    const key = `${PREFIX}${Date.now()}:${`${this.#serial++}`.padStart(9, "0")}:${id}`;
    await chrome.storage.local.set({ [key]: JSON.stringify({ id, session, at, ...change }) });
    await this.takeIn();
  }

  /** Completes whatever has been written since the last call, and sends it on. */
  takeIn() {
    this.#intake = this.#intake.then(async () => {
      try {
        const keys = (await chrome.storage.local.getKeys()).filter((key) => key.startsWith(PREFIX));
        for (const key of keys.sort()) if (!this.#ready.has(key)) await this.#admit(key);
      } catch (error) {
        reportProblem(`The browser could not store an action (${error}). Is its disk full?`);
        setTimeout(() => this.takeIn(), RETRY_MS);
      }
      this.send();
    });
    return this.#intake;
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    try {
      while (this.#ready.size && connection.isOpen) await this.#deliver([...this.#ready.keys()].sort()[0]);
    } finally {
      this.#sending = false;
    }
    if (!this.#ready.size) this.onEmpty();
  }

  /** @param {string} key */
  async #admit(key) {
    const stored = await read(key);
    if (stored === undefined) return;
    if (typeof stored !== "string") {
      this.#ready.set(key, stored.id);
      return;
    }
    const change = await this.complete(JSON.parse(stored)).catch((error) => {
      reportProblem(`An action could not be recorded (${error}).`);
      return null;
    });
    if (change) {
      await save({ [key]: { id: change.id, json: JSON.stringify(change) } });
      this.#ready.set(key, change.id);
      announce();
    } else {
      await chrome.storage.local.remove(key);
    }
  }

  /** @param {string} key */
  async #deliver(key) {
    const { id, json } = /** @type {Parcel} */ (await read(key));
    const answer = await connection.request(id, json);
    if (!answer) return;
    this.holdUp = answer.type === "error" && answer.code === "storage" ? answer.message : "";
    if (this.holdUp) {
      announce();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      return;
    }
    // Sending a refused change again would only hold up those behind it.
    if (answer.type === "error") {
      this.onRefused(id);
      reportProblem(`An action was not saved. ${answer.message}`);
    }
    await chrome.storage.local.remove(key);
    this.#ready.delete(key);
    announce();
  }
}

/** @param {string} key */
async function read(key) {
  return /** @type {string | Parcel | undefined} */ ((await chrome.storage.local.get(key))[key]);
}

/** @param {Record<string, chrome.storage.StorageChange>} changes */
export function hasNewEntry(changes) {
  return Object.entries(changes).some(([key, { newValue }]) => key.startsWith(PREFIX) && typeof newValue === "string");
}

export const outbox = new Outbox();
