// Decides what two quick presses are: one double click, two clicks, or the selection of a word.
// Each press is recorded as it happens. Only the page's reaction shows whether it has a use for the double click.

import { changes } from "../capture/changes.js";
import { CONTROLS } from "../dom/controls.js";
import { fieldOf } from "../dom/fields.js";
import { matches } from "../dom/tree.js";
import { afterHandlers } from "./after-handlers.js";
import { edits } from "./edits.js";
import { steps } from "./steps.js";

/** @import { Moment } from "./steps.js" */

// People press these twice to act twice, so a late reaction is taken to be that of the second click.
const REPEATABLE = "a[href],button,input,label,summary,[role=button],[role=link],[role=checkbox],[role=switch]";
const LATE_REACTION = { milliseconds: 500, pollMs: 25 };

/**
 * @typedef {object} Click
 * @property {string[]} ids of the steps that it has made
 * @property {Moment} moment
 * @property {Element} target
 * @property {PressOptions} options
 */

class DoubleClicks {
  /** @type {Click[]} The clicks of the present run. */
  #run = [];
  /** How many changes the page had made when the last click began. */
  #changesBeforeClick = 0;

  /**
   * Adds a click to the run, and retracts the run if it has only selected text.
   * @param {Click} click
   * @param {MouseEvent} event
   */
  click(click, event) {
    if (event.detail <= 1) this.#run = [];
    const run = this.#run;
    run.push(click);
    changes.flush();
    this.#changesBeforeClick = changes.count;
    // A double click selects a word, whether or not the page has a use for it. Its handlers run after this one.
    if (event.detail <= 1 || !isSelectingText(click.target)) return;
    afterHandlers(() => {
      changes.flush();
      if (changes.lastAt < run[0].moment.at) retract(run);
    });
  }

  /** Joins the run's two clicks into one step if the page reacts to the `dblclick` event that is beginning. */
  dblclick() {
    const run = [...this.#run];
    if (run.length !== 2) return;
    changes.flush();
    const [startedAt, count, focused, lastId] = [Date.now(), changes.count, document.activeElement, steps.lastId];
    const mayReactLate = count === this.#changesBeforeClick && !matches(run[0].target, REPEATABLE);
    const watching = new AbortController();
    const { signal } = watching;

    /** @type {(hasReacted: boolean, isOver: boolean) => void} */
    const decide = (hasReacted, isOver) => {
      if (signal.aborted) return;
      if (hasReacted || isOver) watching.abort();
      if (hasReacted) join(run);
    };
    const checkHandlers = () => {
      changes.flush();
      decide(changes.count > count || document.activeElement !== focused, !mayReactLate);
    };
    // A clock also changes some time later, so then only new elements count.
    const checkLater = () => {
      const isOver = steps.lastId !== lastId || Date.now() - startedAt > LATE_REACTION.milliseconds;
      decide(!isOver && changes.elementsAddedAt >= startedAt, isOver);
      if (!signal.aborted) setTimeout(checkLater, LATE_REACTION.pollMs);
    };

    navigation.addEventListener("navigate", () => decide(true, true), { signal });
    addEventListener("dualvcr-dialog", () => decide(true, true), { capture: true, signal });
    // The event is back at the window before any timer of the second click has run, unless the page stops it.
    let hasBubbled = false;
    const onBubbled = () => {
      hasBubbled = true;
      checkHandlers();
    };
    addEventListener("dblclick", onBubbled, { signal });
    afterHandlers(() => {
      if (!hasBubbled) checkHandlers();
      checkLater();
    });
  }
}

/**
 * Takes back the steps of these clicks, once.
 * @param {Click[]} run
 */
function retract(run) {
  steps.retract(run.flatMap(({ ids }) => ids.splice(0)));
}

/**
 * Puts one step in the place of the clicks, on the page from before the first.
 * @param {Click[]} run
 */
function join(run) {
  retract(run);
  edits.close();
  steps.record(run[0].moment, "CLICK", "", null, { ...run[0].options, click_count: 2 });
}

/**
 * Tells whether a press on this element has selected plain text. Double-clicking a control selects its text too, but
 * there the clicks count.
 * @param {Element} pressed
 */
export function isSelectingText(pressed) {
  if (fieldOf(pressed) || pressed.matches(CONTROLS) || getComputedStyle(pressed).cursor === "pointer") return false;
  const selection = getSelection();
  return Boolean(selection?.toString().trim()) && getComputedStyle(pressed).userSelect !== "none";
}

export const doubleClicks = new DoubleClicks();
