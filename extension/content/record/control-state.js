// Follows the state of the control that was clicked last, such as whether a switch is now on.

import { clampText, collapseSpace } from "../dom/text.js";
import { matches } from "../dom/tree.js";
import { secrets } from "../privacy/secrets.js";
import { workerLink } from "./worker-link.js";

const STATE_ATTRIBUTES = ["class", "aria-checked", "aria-pressed", "aria-expanded", "aria-selected"];
// A script sets `checked` with no event and no mutation, so the control is polled.
const POLL_MS = 100;
const WATCH_MS = 5000;

class ControlState {
  /** @type {{ step: string, control: Element, since: number, before: string, posted: string } | null} */
  #watched = null;
  #timer = 0;

  /**
   * Starts to follow the target of a CLICK step.
   * @param {string} step
   * @param {Element} control
   */
  watch(step, control) {
    this.stop();
    // The class of a hidden element could tell which key of a keypad was pressed.
    if (secrets.liesInHidden(control)) return;
    this.#watched = { step, control, since: Date.now(), before: JSON.stringify(stateOf(control)), posted: "{}" };
    this.#timer = setInterval(() => this.report(), POLL_MS);
  }

  /** Stops following, since whatever changes next is the work of another step. */
  stop() {
    clearInterval(this.#timer);
    this.#watched = null;
  }

  /** Posts the control's state, if it differs from what was last posted. */
  report() {
    const watched = this.#watched;
    if (!watched) return;
    const { step, control, since, before } = watched;
    const last = stateOf(control);
    // A page that renders a new control in its place leaves the old one as it was, which says nothing.
    const state = !control.isConnected && JSON.stringify(last) === before ? {} : last;
    if (JSON.stringify(state) !== watched.posted) workerLink.post({ type: "state", step, state });
    watched.posted = JSON.stringify(state);
    if (Date.now() - since > WATCH_MS) this.stop();
  }
}

/**
 * Returns a control's class and ARIA states, and whether it, or the box that it labels, is checked.
 * @param {Element} control
 */
function stateOf(control) {
  /** @type {Record<string, string>} */
  const state = {};
  const box = control instanceof HTMLLabelElement ? control.control : control;
  if (box instanceof HTMLInputElement && matches(box, "[type=checkbox],[type=radio]")) state.checked = `${box.checked}`;
  for (const name of STATE_ATTRIBUTES) {
    const value = control.getAttribute(name);
    if (value !== null) state[name] = clampText(secrets.mask(collapseSpace(value)));
  }
  return state;
}

export const controlState = new ControlState();
