// Changes wait in `chrome.storage.local` until the server has committed them, and go one at a time, in order.
// Frames write entries as JSON strings. The worker completes each at once and stores it back ready to send.
// Only an acknowledgement or the user's own word removes one. A refused one is set aside, so that others can pass.

import { connection } from "./connection.js";
import { loaded, notifyStateChanged, reportProblem, save } from "./state.js";

const PREFIX = "outbox:";
const RETRY_MS = 2000;

/**
 * @typedef {object} Label
 * @property {string} id
 * @property {string} [about] the step that it revises or retracts
 * @property {string} [refusal] why it has been set aside
 */

/** @typedef {Label & { json: string }} StoredChange */

class Outbox {
  /** Why sending has to wait although the server is there. */
  holdUp = "";
  /** @type {(entry: Entry) => Promise<Change | null>} Gives the change to send, or null to drop the entry. */
  complete = async () => null;
  onEmpty = () => {};

  /** @type {Map<string, Label>} By their keys. */
  #labels = new Map();
  #intake = loaded;
  #intakesUnderWay = 0;
  #sending = false;
  #serial = 0;

  /** Tells whether the server has every change that the worker has heard of, but for refused ones. */
  get isEmpty() {
    return !this.#intakesUnderWay && !this.unsaved.length;
  }

  get unsaved() {
    return this.#keys(false).map((key) => this.#label(key).id);
  }

  get refused() {
    return this.#keys(true).map((key) => ({ id: this.#label(key).id, reason: this.#label(key).refusal ?? "" }));
  }

  /**
   * Adds a change of the worker's own.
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
    this.#intakesUnderWay++;
    this.#intake = this.#intake.then(async () => {
      try {
        const keys = (await chrome.storage.local.getKeys()).filter((key) => key.startsWith(PREFIX));
        for (const key of keys.sort()) if (!this.#labels.has(key)) await this.#admit(key);
      } catch (error) {
        reportProblem(`The browser could not store an action (${error}). Is its disk full?`);
        setTimeout(() => this.takeIn(), RETRY_MS);
      }
      this.#intakesUnderWay--;
      this.send();
    });
    return this.#intake;
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    try {
      while (this.unsaved.length && connection.isOpen) await this.#deliver(this.#keys(false)[0]);
    } finally {
      this.#sending = false;
    }
    if (this.isEmpty) this.onEmpty();
  }

  /** Puts the refused changes back in line, as when another server or member may take them. */
  async sendAgain() {
    await this.#intake;
    for (const key of this.#keys(true)) this.#label(key).refusal = undefined;
    notifyStateChanged();
    this.send();
  }

  /** Returns the refused changes as JSON Lines. */
  async refusedAsText() {
    const changes = await Promise.all(this.#keys(true).map(read));
    return changes.map((change) => `${/** @type {StoredChange} */ (change).json}\n`).join("");
  }

  /**
   * Removes the refused changes.
   * @returns {Promise<string[]>} their ids
   */
  async discardRefused() {
    const [keys, ids] = [this.#keys(true), this.refused.map(({ id }) => id)];
    await chrome.storage.local.remove(keys);
    for (const key of keys) this.#labels.delete(key);
    notifyStateChanged();
    return ids;
  }

  /**
   * Removes these steps and their revisions, if they are still waiting.
   * @param {string[]} steps
   */
  async discard(steps) {
    const keys = [...this.#labels].filter(([, { id, about }]) => steps.includes(about ?? id)).map(([key]) => key);
    await chrome.storage.local.remove(keys);
    for (const key of keys) this.#labels.delete(key);
  }

  /**
   * Returns the storage keys of the refused or of the waiting changes, in order.
   * @param {boolean} areRefused
   */
  #keys(areRefused) {
    return [...this.#labels.keys()].filter((key) => Boolean(this.#label(key).refusal) === areRefused).sort();
  }

  /**
   * Returns what is kept in memory about a change.
   * @param {string} key
   */
  #label(key) {
    return /** @type {Label} */ (this.#labels.get(key));
  }

  /**
   * Completes a new entry, and stores it back ready to send.
   * @param {string} key
   */
  async #admit(key) {
    const stored = await read(key);
    if (stored === undefined) return;
    if (typeof stored !== "string") {
      this.#labels.set(key, { id: stored.id, about: stored.about });
      return;
    }
    // One that cannot be completed goes as it is. The server refuses it, and so it is kept.
    const entry = JSON.parse(stored);
    const change = await this.complete(entry).catch((error) => {
      reportProblem(`An action could not be recorded (${error}).`);
      return /** @type {Change} */ (entry);
    });
    if (change) {
      const label = { id: change.id, about: "step" in change ? change.step : undefined };
      await save({ [key]: { ...label, json: JSON.stringify(change) } });
      this.#labels.set(key, label);
      notifyStateChanged();
    } else {
      await chrome.storage.local.remove(key);
    }
  }

  /**
   * Sends one change, and removes it or sets it aside when the server answers.
   * @param {string} key
   */
  async #deliver(key) {
    const label = this.#label(key);
    // The server would acknowledge a revision of a step that it lacks, and the step would later arrive without it.
    label.refusal = this.refused.find(({ id }) => id === label.about)?.reason;
    if (label.refusal) return notifyStateChanged();
    const change = /** @type {StoredChange | undefined} */ (await read(key));
    if (!change) return void this.#labels.delete(key); // It has just been discarded.
    const answer = await connection.request(label.id, change.json);
    if (!answer) return;
    this.holdUp = answer.type === "error" && answer.code === "storage" ? answer.message : "";
    if (this.holdUp) {
      notifyStateChanged();
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    } else if (answer.type === "error") {
      label.refusal = answer.message;
    } else {
      await chrome.storage.local.remove(key);
      this.#labels.delete(key);
    }
    notifyStateChanged();
  }
}

/**
 * Reads an entry from storage.
 * @param {string} key
 */
async function read(key) {
  return /** @type {string | StoredChange | undefined} */ ((await chrome.storage.local.get(key))[key]);
}

/**
 * Tells whether a change of storage added an entry that is yet to be completed.
 * @param {Record<string, chrome.storage.StorageChange>} changes
 */
export function hasNewEntry(changes) {
  return Object.entries(changes).some(([key, { newValue }]) => key.startsWith(PREFIX) && typeof newValue === "string");
}

export const outbox = new Outbox();
