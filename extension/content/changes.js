// Notices that the page may have changed, so that the worker can look at it again.

const QUIET_MS = 60;
const LONGEST_WAIT_MS = 600;
const MOST_RESTYLED = 50;

class Changes {
  /** @type {WeakMap<Node, number>} When a script last added each node, or changed its attributes. */
  touchedAt = new WeakMap();
  /** When a script last changed anything. */
  lastAt = 0;
  /** Counts the changes that only a picture shows. */
  repaints = 0;
  /** @type {(seen: boolean) => void} `seen` is false for a mere hint, such as a moving pointer. */
  onChange = () => {};

  #movedAt = 0;
  /** @type {Element[]} Those whose attributes were changed last. */
  #restyled = [];
  #observer = new MutationObserver((records) => this.#digest(records));
  /** @type {WeakSet<Node>} */
  #watched = new WeakSet();
  #reported = { hinted: false, seen: false };

  /** @param {Document | ShadowRoot} root Observers and scroll events do not cross a shadow root. */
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
    root.addEventListener("scroll", () => this.report(true), { capture: true });
    for (const type of ["scroll", "scrollend"]) root.addEventListener(type, onScroll, { capture: true });
  }

  stop() {
    this.#observer.disconnect();
    this.#watched = new WeakSet();
  }

  /** Takes in what the observer has not yet delivered. */
  catchUp() {
    this.#digest(this.#observer.takeRecords());
  }

  /** @param {number} time */
  touchedSince(time) {
    return new Set(this.#restyled.filter((each) => (this.touchedAt.get(each) ?? 0) >= time));
  }

  /** The worker has looked, so the next change is news again. */
  reset() {
    this.#reported = { hinted: false, seen: false };
  }

  /** Resolves once the page has come to rest, or after a while. Chrome allows too few pictures to spend one before. */
  async rest() {
    const deadline = Date.now() + LONGEST_WAIT_MS;
    const isBusy = () => document.readyState === "loading" || Date.now() - this.#movedAt < QUIET_MS || isAnimated();
    while (!document.hidden && Date.now() < deadline && isBusy())
      await new Promise((resolve) => setTimeout(resolve, 20));
  }

  /** @param {boolean} seen */
  report(seen) {
    if (seen) this.#movedAt = Date.now();
    if (seen ? this.#reported.seen : this.#reported.hinted) return;
    this.#reported = { hinted: true, seen };
    this.onChange(seen);
  }

  /** @param {MutationRecord[]} records */
  #digest(records) {
    const now = Date.now();
    let changed = false;
    for (const { target, type, attributeName, oldValue, addedNodes, removedNodes } of records) {
      if (target === overlay.host || (addedNodes[0] ?? removedNodes[0]) === overlay.host) continue;
      changed = true;
      if (type === "attributes") {
        this.touchedAt.set(target, now);
        if (this.#restyled.push(/** @type {Element} */ (target)) > MOST_RESTYLED) this.#restyled.shift();
      }
      for (const node of addedNodes) this.touchedAt.set(node, now);
      if (attributeName === "type" && oldValue?.toLowerCase() === "password") {
        secrets.markSecret(/** @type {Element} */ (target));
      }
    }
    if (!changed) return;
    this.lastAt = now;
    this.report(true);
  }
}

/** Whether a transition or animation that will end is moving or revealing something. */
function isAnimated() {
  return document.getAnimations().some((animation) => {
    const onlyTints =
      animation instanceof CSSTransition && /color|shadow|background/.test(animation.transitionProperty);
    return (
      animation.playState === "running" && !onlyTints && Number(animation.effect?.getComputedTiming().endTime) < 2000
    );
  });
}

const changes = new Changes();
