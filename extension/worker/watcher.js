// Looks at a recorded tab whenever it changes, and keeps the last few views for the steps to come.

import { keepPage } from "./last-page.js";
import { waitForScreenshotSlot } from "./screenshots.js";
import { isRecorded, reportProblem, state } from "./state.js";
import { SuggestionController } from "./suggestion-controller.js";
import { takeView } from "./views.js";

/** @import { View } from "./views.js" */

const SETTLE_MS = 80;
const VIEWS_KEPT = 8;
const CHANGES_KEPT = 200;
// A page that never stops changing still gets most of the time to itself.
const REST_PER_COST = 6;
const TIMEOUT_MS = 3000;

export class Watcher {
  /** @type {View[]} Newest first. */
  views = [];
  /** @type {Promise<unknown>} The view being taken, if any. */
  pendingView = Promise.resolve();
  /** When the user last typed on in a step that had begun. A view from before lacks those characters. */
  typedAt = 0;

  #tab;
  /** @type {{ token: string, at: number }[]} */
  #changes = [];
  #due = false;
  #needsPicture = true;
  #running = false;

  /**
   * Creates the watcher of one tab.
   * @param {number} tab
   */
  constructor(tab) {
    this.#tab = tab;
    this.suggestionController = new SuggestionController(tab);
  }

  /** Tells whether the newest view is of the page as it stands, as far as anyone has said. */
  get isSettled() {
    return !this.#running && this.views.length > 0;
  }

  /** Drops its views, and the suggestions that came from them. */
  forget() {
    this.views = [];
    this.suggestionController.outdate();
  }

  /**
   * Notes that a frame has changed, and schedules a new view.
   * @param {Extract<FromFrame, { type: "changed" }>} change
   */
  handleChange(change) {
    if (change.seen) this.#changes = [...this.#changes.slice(-CHANGES_KEPT), change];
    this.scheduleView(!change.seen);
  }

  /**
   * Tells whether a frame changed after a view captured it, and before a given time.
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
    if (!this.views.length) this.scheduleView();
    while (this.#running && Date.now() - since < TIMEOUT_MS) await pause(20);
  }

  /**
   * Takes a new view shortly, and further ones for as long as the page keeps changing.
   * @param {boolean} isHint as from a moving pointer, which gets a new picture only if it has changed something
   */
  async scheduleView(isHint = false) {
    this.#due = true;
    this.#needsPicture ||= !isHint;
    if (this.#running) return;
    this.#running = true;
    let retries = 2;
    while (this.#due && isRecorded(this.#tab)) {
      await pause(SETTLE_MS);
      const inFront = (await chrome.tabs.get(this.#tab).catch(() => null))?.active ?? false;
      const earlier = this.#needsPicture || !this.views[0]?.image ? undefined : this.views[0];
      if (inFront && !earlier) await waitForScreenshotSlot();
      this.#due = false;
      this.#needsPicture &&= earlier !== undefined;
      const pendingView = this.#takeView(inFront, earlier);
      this.pendingView = pendingView;
      const view = await pendingView;
      const lacksPicture = inFront && !view?.image && !view?.top.truncated;
      if (lacksPicture && (earlier || retries-- > 0)) this.#due = this.#needsPicture = true;
      if (this.#due) await pause(Math.min((view?.cost ?? 0) * REST_PER_COST, 3000) + (inFront ? 0 : 1000));
    }
    this.#running = false;
  }

  /**
   * Takes a view, and keeps it if it is complete.
   * @param {boolean} inFront
   * @param {View} [earlier] whose picture may still serve
   */
  async #takeView(inFront, earlier) {
    const taking = takeView(this.#tab, false, earlier);
    const view = await taking.catch((error) => reportProblem(`The page could not be read (${error}).`));
    if (!view || !isRecorded(this.#tab)) return null;
    if (earlier && !view.image) return view; // The next one will have a picture.
    this.views = [view, ...this.views.slice(0, VIEWS_KEPT - 1)];
    if (inFront) this.suggestionController.handleView(view);
    if (inFront && !earlier && state.recording) keepPage(state.recording.id, view);
    return view;
  }
}

/** @type {Map<number, Watcher>} */
export const watchers = new Map();

/**
 * Returns a tab's watcher, which is created on first use.
 * @param {number} tab
 */
export function watcherOf(tab) {
  const watcher = watchers.get(tab) ?? new Watcher(tab);
  watchers.set(tab, watcher);
  return watcher;
}

/**
 * Resolves after this long.
 * @param {number} milliseconds
 */
function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
