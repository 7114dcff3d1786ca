// Notices that the page may have changed, so that the worker can look at it again.

import { secrets } from "../privacy/secrets.js";
import { isOverlayHost } from "./overlay-host.js";

export const QUIET_MS = 60;
const MAX_WAIT_MS = 600;
const MAX_RESTYLED = 50;

class Changes {
  /** @type {WeakMap<Node, number>} When a script last added each node, or changed its attributes. */
  touchedAt = new WeakMap();
  /** When a script last changed anything. */
  lastAt = 0;
  /** When a script last added an element. */
  elementsAddedAt = 0;
  /** Counts the batches of mutations. */
  count = 0;
  /** Counts the changes that only a picture shows. */
  repaints = 0;
  /** @type {(seen: boolean) => void} `seen` is false for a mere hint, such as a moving pointer. */
  onChange = () => {};
  /** @type {(event: Event) => void} Gets the scroll events in shadow roots, which do not reach the window. */
  onShadowScroll = () => {};
  /** Is called for every batch of mutations, and for every shadow root that is found. */
  onMutation = () => {};

  #movedAt = 0;
  /** @type {Element[]} Those whose attributes were changed last. */
  #restyled = [];
  #observer = new MutationObserver((records) => this.#processRecords(records));
  /** @type {WeakSet<Node>} */
  #watched = new WeakSet();
  #reported = { hinted: false, seen: false };

  /**
   * Starts to observe a document or a shadow root.
   * @param {Document | ShadowRoot} root Observers and scroll events do not cross a shadow root.
   */
  watch(root) {
    if (this.#watched.has(root)) return;
    this.#watched.add(root);
    this.#observer.observe(root, {
      subtree: true,
      childList: true,
      characterData: true,
      attributes: true,
      attributeOldValue: true,
    });
    if (!(root instanceof ShadowRoot)) return;
    this.onMutation();
    root.addEventListener("scroll", () => this.report(true), { capture: true });
    for (const type of ["scroll", "scrollend"]) root.addEventListener(type, this.onShadowScroll, { capture: true });
  }

  stop() {
    this.#observer.disconnect();
    this.#watched = new WeakSet();
  }

  /** Processes the mutations that the observer has not yet delivered. */
  flush() {
    this.#processRecords(this.#observer.takeRecords());
  }

  /**
   * Returns the elements whose attributes have changed since this time.
   * @param {number} time
   */
  touchedSince(time) {
    return new Set(this.#restyled.filter((element) => (this.touchedAt.get(element) ?? 0) >= time));
  }

  /** Lets the next change be reported again, now that the worker has captured the page. */
  reset() {
    this.#reported = { hinted: false, seen: false };
  }

  /** Resolves once the page has come to rest, or after a while. Chrome allows too few pictures to spend one before. */
  async waitUntilQuiet() {
    const deadline = Date.now() + MAX_WAIT_MS;
    const isBusy = () => document.readyState === "loading" || Date.now() - this.#movedAt < QUIET_MS || isAnimated();
    while (!document.hidden && Date.now() < deadline && isBusy())
      await new Promise((resolve) => setTimeout(resolve, 20));
  }

  /**
   * Calls `onChange`, unless such a change has been reported since the last reset.
   * @param {boolean} seen
   */
  report(seen) {
    if (seen) this.#movedAt = Date.now();
    if (seen ? this.#reported.seen : this.#reported.hinted) return;
    this.#reported = { hinted: true, seen };
    this.onChange(seen);
  }

  /**
   * Notes when each node was changed, and reports the change.
   * @param {MutationRecord[]} records
   */
  #processRecords(records) {
    const now = Date.now();
    let changed = false;
    for (const { target, type, attributeName, oldValue, addedNodes, removedNodes } of records) {
      if (isOverlayHost(target) || isOverlayHost(addedNodes[0] ?? removedNodes[0])) continue;
      changed = true;
      if (type === "attributes") {
        this.touchedAt.set(target, now);
        if (this.#restyled.push(/** @type {Element} */ (target)) > MAX_RESTYLED) this.#restyled.shift();
      }
      for (const node of addedNodes) {
        this.touchedAt.set(node, now);
        if (node instanceof Element) this.elementsAddedAt = now;
      }
      if (attributeName === "type" && oldValue?.toLowerCase() === "password") {
        secrets.markSecret(/** @type {Element} */ (target));
      }
    }
    if (!changed) return;
    this.lastAt = now;
    this.count++;
    this.onMutation();
    this.report(true);
  }
}

/** Tells whether a transition or animation that will end is moving or revealing something. */
export function isAnimated() {
  return document.getAnimations().some((animation) => {
    const onlyTints =
      animation instanceof CSSTransition && /color|shadow|background/.test(animation.transitionProperty);
    return (
      animation.playState === "running" && !onlyTints && Number(animation.effect?.getComputedTiming().endTime) < 2000
    );
  });
}

export const changes = new Changes();
