// A hover is a step only if it revealed what the user went on to press. That is known only at the press.

const LONGEST_TRAIL = 60;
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

  /** @param {Capture} capture */
  observed(capture) {
    this.#latest = capture;
  }

  /**
   * `:hover` applies before any event fires, so the page before a hover has to come from an earlier capture.
   * @param {Element} element
   * @param {Offer | null} offer
   */
  entered(element, offer) {
    if (!this.#latest) return;
    this.#trail.unshift({ element, at: Date.now(), before: this.#latest, offer });
    this.#trail.length = Math.min(this.#trail.length, LONGEST_TRAIL);
  }

  /** When the pointer began its last approach, or now if it has been at rest. */
  approachedAt() {
    const now = Date.now();
    return this.#trail.findLast(({ at }) => now - at < AIMING_MS)?.at ?? now;
  }

  /** Starts afresh after a step. The worker's next look waits for its turn at the camera, and a quick hand does not. */
  async forget() {
    this.#trail = [];
    this.#latest = null;
    const turn = ++this.#turn;
    await new Promise((resolve) => setTimeout(resolve, QUIET_MS));
    await changes.rest();
    const isDue = turn === this.#turn && !this.#latest && link.assignment && !document.hidden;
    if (isDue && document.documentElement && !steps.latest?.data.truncated)
      capturing(() => this.observed(steps.capture({ notesFading: true })));
  }

  /**
   * The hovers that opened the way to this element, in order.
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
 * @param {Hover} hover
 * @param {Element} target
 */
function revealed({ element, at, before }, target) {
  if (before.data.truncated || before.showed(target) || !before.showed(element)) return false;
  const line = lineage(target);
  const firstShown = line.findIndex((each) => before.showed(each));
  const [menu, holder] = [line[firstShown - 1], line[firstShown]];
  if (!holder || drawnContains(menu, element)) return false;

  const announces = lineage(element).some((each) => matches(each, "[aria-haspopup],[aria-expanded]"));
  const touches = [menu, holder].map((each) => changes.touchedAt.get(each) ?? 0).filter((time) => time > before.at);
  if (touches.length) {
    // Content that merely finished loading while the pointer passed by does not count.
    const patience = announces ? ANNOUNCED_REACTION_MS : SCRIPT_REACTION_MS;
    return touches.some((time) => time >= at && time - at <= patience) && !element.matches("html,body");
  }
  // No script had a hand in it, so a style rule did, and those reach only from close by.
  const isNearby = line
    .slice(firstShown, firstShown + 2)
    .some((each) => !matches(each, "html") && drawnContains(each, element));
  const isByFocus = matches(holder, ":focus-within") && !matches(holder, "body");
  return isNearby && !isByFocus && !matches(element, "html,body") && !wasTouched(line.slice(firstShown), before.at);
}

/**
 * @param {Element[]} elements
 * @param {number} since
 */
function wasTouched(elements, since) {
  return elements.some((element) => (changes.touchedAt.get(element) ?? 0) > since);
}

const hovers = new Hovers();
