// Lets the user point at an output. The page gets none of that click, and no step is recorded for it.

import { documentToken, keyOf } from "../dom/identity.js";
import { innermostTarget } from "../dom/tree.js";
import { overlay } from "./overlay.js";

export const POINTING_EVENTS = ["pointerover", "pointerdown", "mousedown", "pointerup", "mouseup", "click", "keydown"];

class Pointing {
  /** @type {string | null} The name of the output that the user is to point at. */
  #name = null;
  /** @type {(element: Address | null) => void} Is given null if the user has pressed Escape. */
  onPointed = () => {};

  get isOn() {
    return this.#name !== null;
  }

  /**
   * Begins or ends the pointing.
   * @param {string | null} name
   */
  set(name) {
    if (name !== this.#name) overlay.show([]);
    this.#name = name;
  }

  /**
   * Outlines the element under the pointer, and keeps presses from the page.
   * @param {Event} event
   */
  handleEvent(event) {
    const key = event instanceof KeyboardEvent ? event.key : null;
    const element = innermostTarget(event);
    if (this.#name === null || !event.isTrusted || !element || (key !== null && key !== "Escape")) return;
    if (event.type === "pointerover") return overlay.show([{ element, rank: 1, label: this.#name }]);
    event.preventDefault();
    event.stopImmediatePropagation();
    if (key === null && event.type !== "click") return;
    this.set(null);
    this.onPointed(key === null ? { token: documentToken, key: keyOf(element) } : null);
  }
}

export const pointing = new Pointing();
