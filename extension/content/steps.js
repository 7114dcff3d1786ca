// Turns an action into a step: the page as it was before, the target, and what had been suggested.

/**
 * The moment before an action.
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
  /** @type {Offer | null} The suggestions that stand, for the whole tab. */
  offer = null;
  /** @type {Capture | null} */
  latest = null;
  /** @type {Map<number, { element: Element | null, name: string }>} This frame's share of the offer, by its place. */
  #suggested = new Map();
  /** When this frame last made a step. */
  recordedAt = 0;
  /** The id of that step. */
  lastId = "";
  #lastAt = 0;

  /** @param {CaptureOptions} options */
  capture(options) {
    changes.catchUp();
    this.latest = captureWithoutKeypads({ typing: edits.field, ...options });
    for (const root of this.latest.shadowRoots) changes.watch(root);
    return this.latest;
  }

  /** The time for a step. Two in one millisecond must keep their order. */
  nextTime() {
    this.#lastAt = Math.max(Date.now(), this.#lastAt + 1);
    return this.#lastAt;
  }

  /**
   * @param {Element | null} target
   * @param {Map<Element, string>} [earlierValues]
   */
  momentBefore(target, earlierValues) {
    scrolls.finish();
    const at = this.nextTime();
    return this.momentOf(this.capture({ anchor: target, earlierValues }), target, at);
  }

  /**
   * @param {Capture} capture
   * @param {Element | null} target
   * @returns {Moment}
   */
  momentOf(capture, target, at = this.nextTime()) {
    return { at, capture, ...described(target), offer: this.offer, hovers: target ? hovers.leadingTo(target) : [] };
  }

  /**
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
      this.record({ at, capture: before, ...described(controlOf(element)), offer, hovers: [] }, "HOVER"),
    );
    const { at, capture, name, caption, offer } = moment;
    const shown = moment.target && secrets.targetFor(moment.target);
    const target = shown && capture.elements.get(shown)?.index;
    if (target === undefined) throw new Error(`the <${moment.target?.localName}> is not in the snapshot`);
    // Where a press fell in a hidden element could tell what stood there.
    const point = moment.target && secrets.liesInHidden(moment.target) ? null : moment.point;
    const role = shown === moment.target ? moment.role : described(shown).role;
    const id = randomId();
    const step = { target, role, name, caption, op, value, point, ...details };
    link.post(
      { type: "draft", capture: capture.data, ...step, approachedAt: moment.approachedAt, offer, taken },
      id,
      at,
    );
    this.recordedAt = Date.now();
    this.lastId = id;
    if (op !== "SCROLL") hovers.forget();
    this.present(null);
    return [id, ...ids];
  }

  /** @param {string[]} ids */
  retract(ids) {
    for (const step of ids) link.post({ type: "retract", step });
  }

  /** @param {Offer | null} offer */
  present(offer) {
    this.offer = offer;
    this.#suggested.clear();
    offer?.suggestions.forEach((suggestion, index) => {
      if (!offer.shown || suggestion.token !== documentToken) return;
      const element = this.elementWith(suggestion.key);
      if (element || !suggestion.key) this.#suggested.set(index, { element, name: described(element).name });
    });
    overlay.show(this.#marks([]));
  }

  /**
   * Shows the user's values in the overlay. They stay out of the offer, which is stored with the step.
   * @param {string} offer
   * @param {(string | null)[]} values
   */
  showEdits(offer, values) {
    if (this.offer?.id === offer) overlay.show(this.#marks(values));
  }

  /**
   * @param {(string | null)[]} edited
   * @returns {Mark[]}
   */
  #marks(edited) {
    return [...this.#suggested].flatMap(([index, { element }]) => {
      const [suggestion, edit] = [this.offer?.suggestions[index], edited[index] ?? null];
      if (!element || !suggestion) return [];
      const field = edit ? fieldIn(element) : null;
      const value = field && isSecretField(field) ? MASK : (edit ?? suggestion.value);
      return [{ element, rank: index + 1, suggestion: { ...suggestion, value } }];
    });
  }

  /** @param {number} key */
  elementWith(key) {
    return this.latest?.elements.keys().find((each) => elementKeys.get(each) === key) ?? null;
  }

  /**
   * The suggested element, or null for the page itself, if both are still what they were.
   * @param {string} offer
   * @param {number} index
   * @returns {Element | null | undefined}
   */
  stillSuggested(offer, index) {
    const suggested = this.offer?.id === offer ? this.#suggested.get(index) : undefined;
    if (!suggested) return undefined;
    const { element, name } = suggested;
    if (element && !(isDrawn(element) && described(element).name === name)) return undefined;
    const content = this.offer?.suggestions[index].content ?? null;
    const now = this.capture({ anchor: element }).data;
    return content === null || now.truncated || now.content === content ? element : undefined;
  }
}

/**
 * @param {{ x: number, y: number }} place in the viewport
 * @returns {Point} on the frame's page
 */
function pagePoint({ x, y }) {
  return [hundredths(x + scrollX), hundredths(y + scrollY)];
}

const steps = new Steps();
