// Looks at a recorded tab whenever it changes, and keeps the last few views for the steps to come.

import { Adviser } from "./adviser.js";
import { turn } from "./camera.js";
import { isRecorded, reportProblem } from "./state.js";
import { takeView } from "./views.js";

/** @import { View } from "./views.js" */

const SETTLE_MS = 120;
const VIEWS_KEPT = 8;
const CHANGES_KEPT = 200;
// A page that never stops changing still gets most of the time to itself.
const REST_PER_COST = 6;

export class Watcher {
  /** @type {View[]} Newest first. */
  views = [];
  /** @type {Promise<unknown>} The view being taken, if any. */
  looking = Promise.resolve();

  #tab;
  /** @type {{ token: string, at: number }[]} */
  #changes = [];
  #due = false;
  #running = false;

  /** @param {number} tab */
  constructor(tab) {
    this.#tab = tab;
    this.adviser = new Adviser(tab);
  }

  /** Whether the newest view is of the page as it stands, as far as anyone has said. */
  get isSettled() {
    return !this.#running && this.views.length > 0;
  }

  /** @param {Extract<FromFrame, { type: "changed" }>} change */
  heard(change) {
    if (change.seen) this.#changes = [...this.#changes.slice(-CHANGES_KEPT), change];
    this.lookSoon();
  }

  /**
   * Whether a frame changed after a view of it was begun, and before a given time.
   * @param {string} token
   * @param {View} view
   * @param {number} time
   */
  changedBetween(token, view, time) {
    return this.#changes.some((change) => change.token === token && change.at >= view.startedAt && change.at <= time);
  }

  async lookSoon() {
    this.#due = true;
    if (this.#running) return;
    this.#running = true;
    let retries = 2;
    while (this.#due && isRecorded(this.#tab)) {
      await pause(SETTLE_MS);
      const tab = await chrome.tabs.get(this.#tab).catch(() => null);
      if (tab?.active) await turn();
      this.#due = false;
      const looking = this.#look(tab?.active ?? false);
      this.looking = looking;
      const view = await looking;
      if (tab?.active && !view?.image && !view?.top.truncated && retries-- > 0) this.#due = true;
      if (this.#due) await pause(Math.min((view?.cost ?? 0) * REST_PER_COST, 3000) + (tab?.active ? 0 : 1000));
    }
    this.#running = false;
  }

  /** @param {boolean} inFront */
  async #look(inFront) {
    const view = await takeView(this.#tab).catch((error) => reportProblem(`The page could not be read (${error}).`));
    if (!view || !isRecorded(this.#tab)) return null;
    this.views = [view, ...this.views.slice(0, VIEWS_KEPT - 1)];
    if (inFront) this.adviser.saw(view);
    return view;
  }
}

/** @type {Map<number, Watcher>} */
export const watchers = new Map();

/** @param {number} tab */
export function watcherOf(tab) {
  const watcher = watchers.get(tab) ?? new Watcher(tab);
  watchers.set(tab, watcher);
  return watcher;
}

/** @param {number} milliseconds */
function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
