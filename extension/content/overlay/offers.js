// Holds the suggestions that stand for the tab, and finds this frame's share of them in the page.

import { MASK } from "../../generated/constants.js";
import { captures } from "../capture/captures.js";
import { fieldIn } from "../dom/fields.js";
import { isDrawn } from "../dom/geometry.js";
import { documentToken, elementKeys } from "../dom/identity.js";
import { describeElement } from "../privacy/labels.js";
import { isSecretField } from "../privacy/secrets.js";
import { overlay } from "./overlay.js";
import { pointing } from "./pointing.js";

/** @import { Mark } from "./overlay.js" */

class Offers {
  /** @type {Offer | null} */
  current = null;
  /** @type {Map<number, { element: Element | null, name: string }>} This frame's suggestions, by their index. */
  #suggested = new Map();

  /**
   * Makes these the current suggestions, and outlines those of this frame.
   * @param {Offer | null} offer
   */
  present(offer) {
    this.current = offer;
    this.#suggested.clear();
    offer?.suggestions.forEach((suggestion, index) => {
      if (!offer.shown || suggestion.token !== documentToken) return;
      const element = this.elementWith(suggestion.key);
      if (element || !suggestion.key) this.#suggested.set(index, { element, name: describeElement(element).name });
    });
    if (!pointing.isOn) overlay.show(this.#marks([]));
  }

  /**
   * Shows the user's values in the overlay. They stay out of the offer, which is stored with the step.
   * @param {string} offer
   * @param {(string | null)[]} values
   */
  showEdits(offer, values) {
    if (this.current?.id === offer && !pointing.isOn) overlay.show(this.#marks(values));
  }

  /**
   * Returns what the overlay is to draw.
   * @param {(string | null)[]} edited
   * @returns {Mark[]}
   */
  #marks(edited) {
    return [...this.#suggested].flatMap(([index, { element }]) => {
      const [suggestion, edit] = [this.current?.suggestions[index], edited[index] ?? null];
      if (!element || !suggestion) return [];
      const field = edit ? fieldIn(element) : null;
      const value = field && isSecretField(field) ? MASK : (edit ?? suggestion.value);
      return [{ element, rank: index + 1, label: suggestion.op, value, score: suggestion.score }];
    });
  }

  /**
   * Returns the element of the latest capture that has this key.
   * @param {number} key
   */
  elementWith(key) {
    return captures.latest?.elements.keys().find((element) => elementKeys.get(element) === key) ?? null;
  }

  /**
   * Returns the suggested element, or null for the page itself, if both are still what they were.
   * @param {string} offer
   * @param {number} index
   * @returns {Element | null | undefined}
   */
  stillSuggested(offer, index) {
    const suggested = this.current?.id === offer ? this.#suggested.get(index) : undefined;
    if (!suggested) return undefined;
    const { element, name } = suggested;
    if (element && !(isDrawn(element) && describeElement(element).name === name)) return undefined;
    const content = this.current?.suggestions[index].content ?? null;
    const now = captures.take({ anchor: element }).data;
    return content === null || now.truncated || now.content === content ? element : undefined;
  }
}

export const offers = new Offers();
