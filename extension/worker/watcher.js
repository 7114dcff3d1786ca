// Looks at a recorded tab whenever it changes, and keeps the last few views for the steps to come.

import { Adviser } from "./adviser.js";
import { turn } from "./camera.js";
import { keepPage } from "./last-page.js";
import { isRecorded, reportProblem, state } from "./state.js";
import { takeView } from "./views.js";

/** @import { View } from "./views.js" */

const SETTLE_MS = 80;
const VIEWS_KEPT = 8;
const CHANGES_KEPT = 200;
// A page that never stops changing still gets most of the time to itself.
const REST_PER_COST = 6;
const PATIENCE_MS = 3000;

export class Watcher {
  /** @type {View[]} Newest first. */
  views = [];
  /** @type {Promise<unknown>} The view being taken, if any. */
  looking = Promise.resolve();
  /** When the user last typed on in a step that had begun. A view from before lacks those characters. */
  typedAt = 0;

  #tab;
  /** @type {{ token: string, at: number }[]} */
  #changes = [];
  #due = false;
  #needsPicture = true;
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

  /** Drops its views, and the suggestions that came from them. */
  forget() {
    this.views = [];
    this.adviser.outdate();
  }

  /** @param {Extract<FromFrame, { type: "changed" }>} change */
  heard(change) {
    if (change.seen) this.#changes = [...this.#changes.slice(-CHANGES_KEPT), change];
    this.lookSoon(!change.seen);
  }

  /**
   * Whether a frame changed after a view captured it, and before a given time.
   * @param {string} token
   * @param {View} view
   * @param {number} time
   */
  changedBetween(token, view, time) {
    const since = view.frames.get(token)?.capturedAt ?? view.startedAt;
    return this.#changes.some((change) => change.token === token && change.at >= since && change.at <= time);
  }

  /** Resolves once the newest view is of the page as it stands, or after a while if the page never rests. */
  async upToDate() {
    const since = Date.now();
    if (!this.views.length) this.lookSoon();
    while (this.#running && Date.now() - since < PATIENCE_MS) await pause(20);
  }

  /** @param {boolean} isHint as from a moving pointer, which gets a new picture only if it has changed something */
  async lookSoon(isHint = false) {
    this.#due = true;
    this.#needsPicture ||= !isHint;
    if (this.#running) return;
    this.#running = true;
    let retries = 2;
    while (this.#due && isRecorded(this.#tab)) {
      await pause(SETTLE_MS);
      const inFront = (await chrome.tabs.get(this.#tab).catch(() => null))?.active ?? false;
      const earlier = this.#needsPicture || !this.views[0]?.image ? undefined : this.views[0];
      if (inFront && !earlier) await turn();
      this.#due = false;
      this.#needsPicture &&= earlier !== undefined;
      const looking = this.#look(inFront, earlier);
      this.looking = looking;
      const view = await looking;
      const lacksPicture = inFront && !view?.image && !view?.top.truncated;
      if (lacksPicture && (earlier || retries-- > 0)) this.#due = this.#needsPicture = true;
      if (this.#due) await pause(Math.min((view?.cost ?? 0) * REST_PER_COST, 3000) + (inFront ? 0 : 1000));
    }
    this.#running = false;
  }

  /**
   * @param {boolean} inFront
   * @param {View} [earlier] whose picture may still serve
   */
  async #look(inFront, earlier) {
    const taking = takeView(this.#tab, false, earlier);
    const view = await taking.catch((error) => reportProblem(`The page could not be read (${error}).`));
    if (!view || !isRecorded(this.#tab)) return null;
    if (earlier && !view.image) return view; // The next one will have a picture.
    this.views = [view, ...this.views.slice(0, VIEWS_KEPT - 1)];
    if (inFront) this.adviser.saw(view);
    if (inFront && !earlier && state.recording) keepPage(state.recording.id, view);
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
