// A hover is a step only if it revealed what the user went on to press. That is known only at the press.

import { captures } from "../capture/captures.js";
import { changes, QUIET_MS } from "../capture/changes.js";
import { drawnContains, matches, selfAndAncestors } from "../dom/tree.js";
import { reportingErrors, workerLink } from "./worker-link.js";

/** @import { Capture } from "../capture/snapshot.js" */

const MAX_TRAIL_LENGTH = 60;
const SCRIPT_REACTION_MS = 80;
const ANNOUNCED_REACTION_MS = 1000;
const AIMING_MS = 700;

/** @typedef {{ element: Element, at: number, before: Capture, offer: Offer | null }} Hover */

class Hovers {
  /** @type {Hover[]} What the pointer has entered since the last step, newest first. */
  #trail = [];
  /** @type {Capture | null} */
  #latest = null;
  #turn = 0;

  /**
   * Keeps a capture as the page from before the next hover.
   * @param {Capture} capture
   */
  observed(capture) {
    this.#latest = capture;
  }

  /**
   * Notes that the pointer entered an element. `:hover` applies before any event fires, so the page before a hover has
   * to come from an earlier capture.
   * @param {Element} element
   * @param {Offer | null} offer
   */
  entered(element, offer) {
    if (!this.#latest) return;
    this.#trail.unshift({ element, at: Date.now(), before: this.#latest, offer });
    this.#trail.length = Math.min(this.#trail.length, MAX_TRAIL_LENGTH);
  }

  /** Returns when the pointer began its last approach, or the present time if it has been at rest. */
  approachedAt() {
    const now = Date.now();
    return this.#trail.findLast(({ at }) => now - at < AIMING_MS)?.at ?? now;
  }

  /**
   * Starts afresh after a step, and captures the page once it is quiet. The worker's next view has to wait for a
   * screenshot slot, and a quick hand does not.
   */
  async forget() {
    this.#trail = [];
    this.#latest = null;
    const turn = ++this.#turn;
    await new Promise((resolve) => setTimeout(resolve, QUIET_MS));
    await changes.waitUntilQuiet();
    const isDue = turn === this.#turn && !this.#latest && workerLink.assignment && !document.hidden;
    if (isDue && document.documentElement && !captures.latest?.data.truncated)
      reportingErrors(() => this.observed(captures.take({ notesFading: true })));
  }

  /**
   * Returns the hovers that revealed this element, in order.
   * @param {Element} target
   * @returns {Hover[]}
   */
  leadingTo(target, trail = this.#trail) {
    const index = trail.findIndex((hover) => revealed(hover, target));
    if (index < 0) return [];
    return [...this.leadingTo(trail[index].element, trail.slice(index + 1)), trail[index]];
  }
}

/**
 * Tells whether the hover made the target appear.
 * @param {Hover} hover
 * @param {Element} target
 */
function revealed({ element, at, before }, target) {
  if (before.data.truncated || before.showed(target) || !before.showed(element)) return false;
  const ancestry = selfAndAncestors(target);
  const firstShown = ancestry.findIndex((node) => before.showed(node));
  const [menu, holder] = [ancestry[firstShown - 1], ancestry[firstShown]];
  if (!holder || drawnContains(menu, element)) return false;

  const announces = selfAndAncestors(element).some((node) => matches(node, "[aria-haspopup],[aria-expanded]"));
  const touches = [menu, holder].map((node) => changes.touchedAt.get(node) ?? 0).filter((time) => time > before.at);
  if (touches.length) {
    // Content that merely finished loading while the pointer passed by does not count.
    const patience = announces ? ANNOUNCED_REACTION_MS : SCRIPT_REACTION_MS;
    return touches.some((time) => time >= at && time - at <= patience) && !element.matches("html,body");
  }
  // No script had a hand in it, so a style rule did, and those reach only from close by.
  const isNearby = ancestry
    .slice(firstShown, firstShown + 2)
    .some((node) => !matches(node, "html") && drawnContains(node, element));
  const isByFocus = matches(holder, ":focus-within") && !matches(holder, "body");
  return isNearby && !isByFocus && !matches(element, "html,body") && !wasTouched(ancestry.slice(firstShown), before.at);
}

/**
 * Tells whether a script has changed any of the elements since this time.
 * @param {Element[]} elements
 * @param {number} since
 */
function wasTouched(elements, since) {
  return elements.some((element) => (changes.touchedAt.get(element) ?? 0) > since);
}

export const hovers = new Hovers();
