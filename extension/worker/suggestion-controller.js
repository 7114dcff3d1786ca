// Keeps one tab's suggestions in step with its page and the recording's history.

import { OPERATIONS } from "../generated/operations.js";
import { connection } from "./connection.js";
import { editOf } from "./edited-values.js";
import { askFrame, tellFrames } from "./frames.js";
import { NAVIGATIONS, performNavigation } from "./navigate.js";
import { outbox } from "./outbox.js";
import { currentRun, isRunActive } from "./run-state.js";
import { isRecorded, notifyStateChanged, reportProblem, state } from "./state.js";
import { subjectOf } from "./subject.js";
import { wholePage } from "./views.js";

/** @import { View } from "./views.js" */

// A clock or a ticker would outdate every suggestion before it arrived. After this many changes in quick
// succession, suggestions stand for as long as their own elements do, and are renewed at a slower pace.
const ALWAYS_CHANGING = { changes: 4, gapMs: 2500, renewalMs: 3000 };
const SHOWN = 3;
// Files and dialogs are out of an extension's reach.
const LEFT_TO_USER = ["UPLOAD", "ACCEPT", "DISMISS"];
const PERFORMED = Object.keys(OPERATIONS).filter((op) => !LEFT_TO_USER.includes(op));

export class SuggestionController {
  /** @type {Offer | null} */
  offer = null;

  #tab;
  /** @type {View | null} */
  #view = null;
  /** @type {{ id: string, view: View, at: number, pending: boolean } | null} */
  #asked = null;
  #historyChangedAt = 0;
  #churn = { count: 0, at: 0 };
  #renewal = 0;

  /**
   * Creates the controller of one tab.
   * @param {number} tab
   */
  constructor(tab) {
    this.#tab = tab;
  }

  get isThinking() {
    return connection.model?.state === "ready" && (this.#asked?.pending ?? true);
  }

  /** Lists the episodes that the suggestions follow. */
  get demonstrations() {
    return this.offer?.suggestions.flatMap(({ origin }) => origin?.episode ?? []) ?? [];
  }

  /** Has the overlay show the values that Accept would use. */
  showEdits() {
    const { offer } = this;
    if (!offer?.shown) return;
    const values = offer.suggestions.map((suggestion) => editOf(subjectOf(suggestion)));
    tellFrames(this.#tab, { type: "edits", offer: offer.id, values });
  }

  /**
   * Takes a new view of the tab, and renews the suggestions if its content has changed.
   * @param {View} view
   */
  handleView(view) {
    const previous = this.#view;
    this.#view = view;
    if (previous && contentOf(previous) !== contentOf(view)) {
      const samePage = previous.top.token === view.top.token && previous.top.url === view.top.url;
      const continues = samePage && view.at - this.#churn.at < ALWAYS_CHANGING.gapMs;
      this.#churn = { count: continues ? this.#churn.count + 1 : 1, at: view.at };
      if (!this.#isAlwaysChanging) this.withdraw();
    }
    this.refresh();
  }

  /** Withdraws the suggestions because a step was made, revised or undone, or the page is gone. */
  outdate() {
    this.#historyChangedAt = Date.now();
    this.#churn.count = 0;
    this.withdraw();
  }

  withdraw() {
    if (this.#asked) connection.withdraw(this.#asked.id);
    this.#asked = null;
    this.present(null);
  }

  /** Asks for suggestions if they are due. The server reads the history from its store, so that goes first. */
  refresh() {
    const [view, asked] = [this.#view, this.#asked];
    const isReady = isRecorded(this.#tab) && connection.model?.state === "ready" && outbox.isEmpty && !isRunActive();
    if (!isReady || !view || view.startedAt < this.#historyChangedAt || asked?.pending) return;
    if (asked && contentOf(asked.view) === contentOf(view)) return;
    clearTimeout(this.#renewal);
    const wait = asked ? asked.at + ALWAYS_CHANGING.renewalMs - Date.now() : 0;
    if (wait > 0) this.#renewal = setTimeout(() => this.refresh(), wait);
    else this.#ask(view, /** @type {Recording} */ (state.recording));
  }

  /**
   * Has the browser, or the frame that holds the element, carry out a suggestion.
   * @param {Extract<Command, { type: "accept" }>} command
   */
  async accept({ offer, index, value }) {
    const suggestion = this.offer?.id === offer && this.offer.shown ? this.offer.suggestions[index] : undefined;
    const frameId = this.#view?.frameIds.get(suggestion?.token ?? "");
    if (!suggestion || frameId === undefined) return "That suggestion is out of date, so nothing was done.";
    if (suggestion.op in NAVIGATIONS) {
      const taken = { index, edited: (value ?? suggestion.value) !== suggestion.value };
      const accepted = { op: suggestion.op, offer: this.offer, taken };
      const refusal = performNavigation(this.#tab, accepted, value ?? suggestion.value);
      this.present(null); // A second click must not go back twice.
      return refusal;
    }
    return (await askFrame(this.#tab, frameId, { type: "perform", offer, index, value })) ?? "";
  }

  get #isAlwaysChanging() {
    return this.#churn.count >= ALWAYS_CHANGING.changes;
  }

  /**
   * Requests suggestions for a view, and presents the answer.
   * @param {View} view
   * @param {Recording} recording
   */
  async #ask(view, recording) {
    const asked = { id: crypto.randomUUID(), view, at: Date.now(), pending: true };
    this.#asked = asked;
    notifyStateChanged();
    const { snapshot, picture, indices } = wholePage(view);
    const request = {
      type: "suggest",
      id: asked.id,
      session: recording.id,
      tab: this.#tab,
      snapshot,
      picture,
      operations: PERFORMED,
    };
    const answer = await connection.request(asked.id, JSON.stringify(request));
    if (this.#asked !== asked) return;
    asked.pending = false;
    if (answer?.type === "suggestions") {
      // A model sees only the page, which may look finished although the site has refused the write.
      const sound = answer.suggestions.filter(({ op }) => op !== "DONE" || currentRun()?.status !== "failed");
      const suggestions = placeSuggestions(sound.slice(0, SHOWN), view, indices, this.#isAlwaysChanging);
      const { model, sure, nothing_fits: nothingFits = false } = answer;
      this.present({ id: asked.id, model, sure, nothingFits, shown: !recording.blind, suggestions });
    } else if (answer?.type === "error") {
      // A server that refuses the steps has no history to go on, and the panel says so already.
      if (!outbox.refused.length) reportProblem(`No suggestions for this page. ${answer.message}`);
    } else {
      this.#asked = null;
    }
    if (answer) this.refresh();
  }

  /**
   * Sends an offer to the tab's frames and to the panel.
   * @param {Offer | null} offer
   */
  present(offer) {
    this.offer = offer;
    tellFrames(this.#tab, { type: "offer", offer });
    this.showEdits();
    notifyStateChanged();
  }
}

/**
 * Returns the server's suggestions with the frames and keys of their elements. One whose element is gone is dropped.
 * @param {Protocol.Suggestion[]} suggestions
 * @param {View} view
 * @param {Map<string, number[]>} indices of each frame's nodes in the snapshot that the server got
 * @param {boolean} isAlwaysChanging whether they are to stand although the rest of the page changes
 * @returns {Offer["suggestions"]}
 */
export function placeSuggestions(suggestions, view, indices, isAlwaysChanging) {
  /** @type {(frame: FrameCapture, node: string | null) => number} */
  const keyIn = ({ token, keys }, node) => (node === null ? 0 : (keys[indices.get(token)?.indexOf(+node) ?? -1] ?? 0));
  return suggestions.flatMap((suggestion) => {
    const { backend_node_id: node, destination, text, op, value, score, origin } = suggestion;
    const { modifiers, button, click_count } = suggestion;
    const press = /** @type {PressOptions} */ ({ modifiers, button, click_count });
    const frame = node === null ? view.top : [...view.frames.values()].find((candidate) => keyIn(candidate, node));
    if (!frame) return [];
    const element = { token: frame.token, key: keyIn(frame, node), destinationKey: keyIn(frame, destination ?? null) };
    return [{ text, op, value, score, origin, press, ...element, content: isAlwaysChanging ? null : frame.content }];
  });
}

/**
 * Returns a fingerprint of what a model would read in the view.
 * @param {View} view
 */
function contentOf(view) {
  const embedded = new Set([...view.frames.values()].flatMap((frame) => frame.embeddings.map(({ token }) => token)));
  const drawn = [...view.frames.values()].filter((frame) => frame.isTop || embedded.has(frame.token));
  return drawn
    .map((frame) => `${frame.token}:${frame.content}`)
    .sort()
    .join();
}
