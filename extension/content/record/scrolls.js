// Scrolling is one step for each pause. Scripts scroll too, so it counts only if a wheel, key or finger asked for it.

import { captures } from "../capture/captures.js";
import { fieldOf } from "../dom/fields.js";
import { selfAndAncestors } from "../dom/tree.js";
import { describeElement } from "../privacy/labels.js";
import { nextTimestamp } from "./clock.js";
import { steps } from "./steps.js";

/** @import { Capture } from "../capture/snapshot.js" */
/** @import { Moment } from "./steps.js" */

const PAUSE_MS = 400;
const MAX_HOLD_MS = 30_000;

/** @typedef {[number, number]} Offset */

/**
 * @typedef {object} Scroll
 * @property {Moment} moment
 * @property {Map<Element, Offset>} from where each box that may move began
 * @property {boolean} isMoving a scrollbar may be held still for a while
 * @property {Draft["taken"]} taken
 */

/**
 * Describes a scroll that began with no sign that the user had asked for it.
 * @typedef {object} Unexplained
 * @property {Element} box
 * @property {Offset | undefined} from
 * @property {Capture | null} capture the last one before it
 * @property {number} at when it began
 * @property {number} movedAt
 */

class Scrolls {
  /** @type {Scroll | null} */
  #current = null;
  /** @type {WeakMap<Element, Offset>} Where each box last came to rest. */
  #rested = new WeakMap();
  /** @type {Unexplained | null} */
  #unexplained = null;
  #timer = 0;

  get isUnderWay() {
    return this.#current !== null;
  }

  /**
   * Prepares for the user to scroll this element, or something around it.
   * @param {Element} target
   * @param {Draft["taken"]} taken
   */
  expect(target, taken = null, turnedAt = Date.now()) {
    this.#expect(target, this.#current?.moment ?? steps.momentBefore(null), taken);
    passWheelToParent(turnedAt);
  }

  /**
   * Does what `expect` does when the page may have moved already: Chrome did not wait for us, or the wheel turned in a
   * frame, which passes on what it cannot use. The last capture and the last resting places tell how things stood.
   * @param {Element} target
   * @param {number} turnedAt when the wheel turned. A frame's word of it may come after the scroll has ended.
   */
  expectLate(target, turnedAt = Date.now()) {
    const begun = this.#unexplained && this.#unexplained.movedAt >= turnedAt ? this.#unexplained : null;
    this.#unexplained = null;
    /** @param {Element} box */
    const restOf = (box) => (box === begun?.box ? begun.from : this.#rested.get(box));
    const [capture, page] = [begun?.capture ?? captures.latest, document.scrollingElement];
    if (!this.#current && capture && page) {
      const [x, y] = capture.data.viewport;
      const [left, top] = restOf(page) ?? [x, y];
      const isFromBefore = x === left && y === top && (x !== scrollX || y !== scrollY);
      const moment = isFromBefore ? steps.momentOf(capture, null) : steps.momentBefore(null);
      const { from } = this.#expect(target, { ...moment, at: begun?.at ?? moment.at }, null);
      for (const [box, offset] of from) from.set(box, box === page ? [left, top] : (restOf(box) ?? offset));
    }
    this.expect(target, null, turnedAt);
  }

  /**
   * Does what `expect` does for a key, which is known to scroll only once the page has let it pass.
   * @param {Element} target
   * @param {Moment} moment
   */
  expectAfter(target, moment) {
    this.#expect(target, moment, null);
  }

  /**
   * Follows the movement of a box.
   * @param {Event} event `scroll` or `scrollend`
   */
  handleEvent({ target, type }) {
    const box = target instanceof Element ? target : document.scrollingElement;
    if (!box) return;
    // Keys scroll the box that was last pressed, which need not have the focus.
    if (this.#current && !this.#current.from.has(box)) this.#current.from.set(box, this.#rested.get(box) ?? [0, 0]);
    if (!this.#current) this.#noteUnexplained(box);
    if (type === "scrollend") this.#rested.set(box, offsetOf(box));
    if (!this.#current) return;
    this.#current.isMoving = type === "scroll";
    this.#awaitPause();
  }

  /** Forgets a scroll that the page has taken for something else. */
  cancel() {
    this.#current = null;
  }

  /** Records the scroll that is under way, if anything has moved. */
  finish() {
    const scroll = this.#current;
    this.#current = null;
    const moves = [...(scroll?.from ?? [])].map(([box, from]) => moveOf(box, from));
    const [longest] = moves.sort((a, b) => b.distance - a.distance);
    if (!scroll || !longest || longest.distance < 1) return;
    const { box, direction, distance } = longest;
    const isInner = box !== document.scrollingElement && scroll.moment.capture.elements.has(box);
    const moment = { ...scroll.moment, ...describeElement(isInner ? box : null) };
    steps.record(moment, "SCROLL", direction, scroll.taken, { distance });
  }

  /**
   * Begins or continues a scroll, and notes where each box that may move stands.
   * @param {Element} target
   * @param {Moment} moment
   * @param {Draft["taken"]} taken
   */
  #expect(target, moment, taken) {
    this.#current ??= { moment, from: new Map(), isMoving: false, taken };
    const { from } = this.#current;
    for (const box of [...selfAndAncestors(target), document.scrollingElement]) {
      if (box && !from.has(box) && !fieldOf(box)?.matches("input")) from.set(box, offsetOf(box));
    }
    this.#awaitPause();
    return this.#current;
  }

  /**
   * Remembers a movement that no gesture has announced, in case a late message explains it.
   * @param {Element} box
   */
  #noteUnexplained(box) {
    const [last, movedAt] = [this.#unexplained, Date.now()];
    this.#unexplained =
      last?.box === box && movedAt - last.movedAt < PAUSE_MS
        ? { ...last, movedAt }
        : { box, from: this.#rested.get(box), capture: captures.latest, at: nextTimestamp(), movedAt };
  }

  #awaitPause() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.finish(), this.#current?.isMoving ? MAX_HOLD_MS : PAUSE_MS);
  }
}

/**
 * Returns how far the box is scrolled.
 * @param {Element} box
 * @returns {Offset}
 */
function offsetOf(box) {
  return [box.scrollLeft, box.scrollTop];
}

/**
 * Returns the direction and distance of the box's movement.
 * @param {Element} box
 * @param {Offset} from
 */
function moveOf(box, [left, top]) {
  const [across, down] = box.isConnected ? [box.scrollLeft - left, box.scrollTop - top] : [0, 0];
  const isAcross = Math.abs(across) > Math.abs(down);
  const direction = isAcross ? (across > 0 ? "right" : "left") : down > 0 ? "down" : "up";
  return { box, direction, distance: Math.round(Math.abs(isAcross ? across : down)) };
}

/**
 * Tells the parent frame that the wheel has turned, since the parent may be what scrolls.
 * @param {number} turnedAt
 */
function passWheelToParent(turnedAt) {
  if (window.parent !== window) window.parent.postMessage({ dualvcrWheel: turnedAt }, "*");
}

/**
 * Reads a child frame's message about its wheel.
 * @param {MessageEvent} event
 * @returns {Element | undefined} the frame in which a wheel has turned, if that is the message
 */
export function frameWithWheel(event) {
  if (typeof event.data?.dualvcrWheel !== "number") return undefined;
  event.stopImmediatePropagation();
  return captures.latest?.elements
    .keys()
    .find((element) => element instanceof HTMLIFrameElement && element.contentWindow === event.source);
}

export const scrolls = new Scrolls();
