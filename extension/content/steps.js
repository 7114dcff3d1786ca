// Turns an action into a step: the page as it was before, the target, and what had been suggested.

/**
 * The moment before an action.
 * @typedef {object} Moment
 * @property {number} at
 * @property {Capture} capture
 * @property {Element} target
 * @property {string} role
 * @property {string} name
 * @property {Offer | null} offer
 * @property {Hover[]} hovers that revealed the target
 */

class Steps {
  /** @type {Offer | null} The suggestions that stand, for the whole tab. */
  offer = null;
  /** @type {Capture | null} */
  latest = null;
  /** @type {Map<number, { element: Element, name: string }>} This frame's share of the offer, by its place. */
  #suggested = new Map();
  #lastAt = 0;

  /** @param {CaptureOptions} options */
  capture(options) {
    changes.catchUp();
    this.latest = new Capture({ typing: edits.field, ...options });
    for (const root of this.latest.shadowRoots) changes.watch(root);
    return this.latest;
  }

  /**
   * @param {Element} target
   * @param {Map<Element, string>} [earlierValues]
   * @returns {Moment}
   */
  momentBefore(target, earlierValues) {
    // Two steps in one millisecond must keep their order.
    this.#lastAt = Math.max(Date.now(), this.#lastAt + 1);
    const capture = this.capture({ anchor: target, earlierValues });
    return { at: this.#lastAt, capture, ...described(target), offer: this.offer, hovers: hovers.leadingTo(target) };
  }

  /**
   * @param {Moment} moment
   * @param {OriginalOp} op
   * @param {string} value already masked
   * @param {Draft["taken"]} taken the suggestion that this carries out
   * @returns {string[]} the ids of the step, and then of any hovers before it
   */
  record(moment, op, value = "", taken = null) {
    const ids = moment.hovers.flatMap(({ element, at, before, offer }) =>
      this.record({ at, capture: before, ...described(controlOf(element)), offer, hovers: [] }, "HOVER"),
    );
    const { at, capture, role, name, offer } = moment;
    const index = capture.elements.get(moment.target)?.index;
    if (index === undefined) throw new Error(`the <${moment.target.localName}> is not in the snapshot`);
    const id = randomId();
    link.post({ type: "draft", capture: capture.data, target: index, role, name, op, value, offer, taken }, id, at);
    hovers.forget();
    this.present(null);
    return [id, ...ids];
  }

  /** @param {string[]} ids */
  retract(ids) {
    for (const step of ids) link.post({ type: "retract", step });
  }

  /**
   * @param {EventKind} kind
   * @param {string} detail
   */
  note(kind, detail = "") {
    link.post({ type: "event", kind, detail });
  }

  /** @param {Offer | null} offer */
  present(offer) {
    this.offer = offer;
    this.#suggested.clear();
    /** @type {Mark[]} */
    const marks = [];
    offer?.suggestions.forEach((suggestion, index) => {
      if (!offer.shown || suggestion.token !== documentToken) return;
      const element = this.latest?.elements.keys().find((each) => elementKeys.get(each) === suggestion.key);
      if (!element) return;
      this.#suggested.set(index, { element, name: described(element).name });
      marks.push({ element, rank: index + 1, suggestion });
    });
    overlay.show(marks);
  }

  /**
   * The suggested element, if it and its page are still what they were.
   * @param {string} offer
   * @param {number} index
   */
  stillSuggested(offer, index) {
    const suggested = this.offer?.id === offer ? this.#suggested.get(index) : undefined;
    const stands = suggested && isDrawn(suggested.element) && described(suggested.element).name === suggested.name;
    if (!stands) return null;
    const content = this.offer?.suggestions[index].content ?? null;
    const now = this.capture({ anchor: suggested.element }).data;
    return content === null || now.truncated || now.content === content ? suggested.element : null;
  }
}

/** @param {Element} target */
function described(target) {
  const name = secrets.liesInHidden(target) ? MASK : secrets.mask(nameOf(target, secrets.liesInHidden));
  return { target, role: fit(roleOf(target)), name: name.slice(0, LONGEST_NAME).toWellFormed() };
}

const steps = new Steps();
