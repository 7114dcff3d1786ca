// Notices that the page may have changed, so that the worker can look at it again.

class Changes {
  /** @type {WeakMap<Node, number>} When a script last added each node, or changed its attributes. */
  touchedAt = new WeakMap();
  /** When a script last changed anything. */
  lastAt = 0;
  /** @type {(seen: boolean) => void} `seen` is false for a mere hint, such as a moving pointer. */
  onChange = () => {};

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
    if (root instanceof ShadowRoot) root.addEventListener("scroll", () => this.report(true), { capture: true });
  }

  stop() {
    this.#observer.disconnect();
    this.#watched = new WeakSet();
  }

  /** Takes in what the observer has not yet delivered. */
  catchUp() {
    this.#digest(this.#observer.takeRecords());
  }

  /** The worker has looked, so the next change is news again. */
  reset() {
    this.#reported = { hinted: false, seen: false };
  }

  /** @param {boolean} seen */
  report(seen) {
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
      if (type === "attributes") this.touchedAt.set(target, now);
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

const changes = new Changes();
