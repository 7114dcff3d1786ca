// Turns an action into a step: the page as it was before, the target, and what had been suggested.

import { announcements } from "../capture/announcements.js";
import { captures } from "../capture/captures.js";
import { controlOf } from "../dom/controls.js";
import { randomId } from "../dom/identity.js";
import { offers } from "../overlay/offers.js";
import { describeElement } from "../privacy/labels.js";
import { secrets } from "../privacy/secrets.js";
import { nextTimestamp } from "./clock.js";
import { controlState } from "./control-state.js";
import { hovers } from "./hovers.js";
import { workerLink } from "./worker-link.js";

/** @import { Capture } from "../capture/snapshot.js" */
/** @import { Hover } from "./hovers.js" */

// After one of these, the last click may still be taking effect, as when it has asked for a confirmation.
const LEAVE_CONTROLS_ALONE = ["ACCEPT", "DISMISS", "HOVER", "SCROLL"];

/**
 * Describes the page and the target just before an action.
 * @typedef {object} Moment
 * @property {number} at
 * @property {Capture} capture
 * @property {Element | null} target
 * @property {string} role
 * @property {string} name
 * @property {string} caption
 * @property {Point | null} [point] that was pressed
 * @property {number} [approachedAt] when the pointer set out for it
 * @property {Offer | null} offer
 * @property {Hover[]} hovers that revealed the target
 */

class Steps {
  /** When this frame last made a step. */
  recordedAt = 0;
  /** The id of that step. */
  lastId = "";
  /** Is called before the page is captured for a step, so that a scroll under way is recorded first. */
  onNewMoment = () => {};

  /**
   * Captures the page before an action on the target.
   * @param {Element | null} target
   * @param {Map<Element, string>} [earlierValues]
   */
  momentBefore(target, earlierValues) {
    this.onNewMoment();
    reportReactions();
    const at = nextTimestamp();
    return this.momentOf(captures.take({ anchor: target, earlierValues }), target, at);
  }

  /**
   * Describes the moment before an action, given its capture.
   * @param {Capture} capture
   * @param {Element | null} target
   * @returns {Moment}
   */
  momentOf(capture, target, at = nextTimestamp()) {
    return {
      at,
      capture,
      ...describeElement(target),
      offer: offers.current,
      hovers: target ? hovers.leadingTo(target) : [],
    };
  }

  /**
   * Posts a step, after the hovers that revealed its target.
   * @param {Moment} moment
   * @param {Op} op
   * @param {string} value already masked
   * @param {Draft["taken"]} taken the suggestion that this carries out
   * @param {StepDetails} details
   * @returns {string[]} the ids of the step, and then of any hovers before it
   */
  record(moment, op, value = "", taken = null, details = {}) {
    const hovered = moment.hovers.filter(({ element }) => !secrets.liesInHidden(element));
    const ids = hovered.flatMap(({ element, at, before, offer }) =>
      this.record({ at, capture: before, ...describeElement(controlOf(element)), offer, hovers: [] }, "HOVER"),
    );
    const { at, capture, name, caption, offer } = moment;
    const shown = moment.target && secrets.targetFor(moment.target);
    const target = shown && capture.elements.get(shown)?.index;
    if (target === undefined) throw new Error(`the <${moment.target?.localName}> is not in the snapshot`);
    // Where a press fell in a hidden element could tell what stood there.
    const point = moment.target && secrets.liesInHidden(moment.target) ? null : moment.point;
    const role = shown === moment.target ? moment.role : describeElement(shown).role;
    const id = randomId();
    const step = { target, role, name, caption, op, value, point, ...details };
    workerLink.post(
      { type: "draft", capture: capture.data, ...step, approachedAt: moment.approachedAt, offer, taken },
      id,
      at,
    );
    this.recordedAt = Date.now();
    this.lastId = id;
    if (!LEAVE_CONTROLS_ALONE.includes(op)) controlState.stop();
    if (op === "CLICK" && shown) controlState.watch(id, shown);
    if (op !== "SCROLL") hovers.forget();
    offers.present(null);
    return [id, ...ids];
  }

  /**
   * Takes steps back.
   * @param {string[]} ids
   */
  retract(ids) {
    for (const step of ids) workerLink.post({ type: "retract", step });
  }
}

/** Posts what the page has done in answer to the last step, and has not been reported yet. */
export function reportReactions() {
  announcements.flush();
  controlState.report();
}

export const steps = new Steps();
