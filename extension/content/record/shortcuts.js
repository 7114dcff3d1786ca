// Keys that neither type nor press an element: shortcuts, Escape, and the keys that scroll.

import { MASK } from "../../generated/constants.js";
import { fieldOf } from "../dom/fields.js";
import { matches } from "../dom/tree.js";
import { describeElement } from "../privacy/labels.js";
import { asksForSecret } from "../privacy/secret-fields.js";
import { afterHandlers } from "./after-handlers.js";
import { choices } from "./choices.js";
import { edits } from "./edits.js";
import { scrolls } from "./scrolls.js";
import { steps } from "./steps.js";

/** @import { Moment } from "./steps.js" */

export const MODIFIER_KEYS = /^(Alt|AltGraph|CapsLock|Control|Dead|Fn|Meta|NumLock|OS|Shift|Unidentified)$/;
const SCROLL_KEYS = /^((Control|Meta|Shift)\+)?(Arrow\w+|Page\w+|Home|End|Space)$/;
const LIST_KEYS = /^(Arrow(Up|Down)|Page\w+|Home|End)$/;
const EDITING_KEYS =
  /^((Control|Meta)\+(Shift\+)?[acvxyz]|(\w+\+)*(Arrow(Left|Right)|Backspace|Delete|End|Home|Insert))$/i;
// The browser has a use of its own for these. They reload, go back, zoom or move the focus, unless the page objects.
export const BROWSER_KEYS =
  /^((\w+\+)*(F\d+|Tab)|(Control|Meta)\+(Shift\+)?[lr0=+[\]-]|Alt\+(Arrow(Left|Right)|Home))$/i;

/**
 * Handles a key that makes no text and presses nothing, outside any field.
 * @param {KeyboardEvent} event
 * @param {Element} target
 */
export function keyOnPage(event, target) {
  const keys = keysOf(event);
  if (MODIFIER_KEYS.test(event.key)) return;
  if (SCROLL_KEYS.test(keys) && scrolls.isUnderWay) {
    scrolls.expect(target);
  } else if (SCROLL_KEYS.test(keys)) {
    const moment = momentBeforeKey(target);
    scrolls.expectAfter(target, { ...moment, ...describeElement(null) });
    const [entry, previous] = [LIST_KEYS.test(keys) && choices.current(target), steps.lastId];
    ifPageTakes(event, () => {
      scrolls.cancel();
      recordKeys(moment, keys);
      if (entry && choices.hasMovedFrom(entry, target)) choices.browsed(previous, moment.capture);
    });
  } else if (!event.repeat) {
    recordShortcut(event, target, BROWSER_KEYS.test(keys));
  }
}

/**
 * Handles a key that does not change the field's text. Most of those only move the caret.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} field
 */
export function keyInField(event, field) {
  const keys = keysOf(event);
  if (event.repeat || MODIFIER_KEYS.test(event.key) || EDITING_KEYS.test(keys)) return;
  // A list of completions follows the arrow keys. In an editor they move between lines.
  const movesCaret = /(Arrow\w+|Page\w+|Shift\+Enter)$/.test(keys);
  if (movesCaret && !(field instanceof HTMLInputElement)) return;
  recordShortcut(event, field, movesCaret || BROWSER_KEYS.test(keys));
}

/**
 * Records a PRESS step for a shortcut.
 * @param {KeyboardEvent} event
 * @param {Element} target
 * @param {boolean} onlyIfTaken by the page
 */
function recordShortcut(event, target, onlyIfTaken) {
  const moment = momentBeforeKey(target);
  // Moving through a list that is open leaves no step. The choice will be one.
  const isBrowsing = () => {
    const entry = /^Arrow(Up|Down)$/.test(keysOf(event)) && fieldOf(target) && choices.highlighted(target);
    return entry && moment.capture.showed(entry);
  };
  if (onlyIfTaken) ifPageTakes(event, () => isBrowsing() || recordKeys(moment, keysOf(event)));
  else recordKeys(moment, keysOf(event));
}

/**
 * Records a PRESS step, masked if it may be part of a secret.
 * @param {Moment} moment
 * @param {string} keys
 * @param {Draft["taken"]} taken
 */
export function recordKeys(moment, keys, taken = null) {
  // Characters typed beside any field may be a PIN for a keypad, or a password that missed its field.
  const mayBeSecret = [...keys].length === 1 && (moment.name === MASK || asksForSecret(moment.capture.data));
  edits.close();
  steps.record(moment, "PRESS", mayBeSecret ? MASK : keys, taken);
}

/**
 * Captures the page before a key, with the focused element as its target unless that is the body.
 * @param {Element} target
 */
export function momentBeforeKey(target) {
  return { ...steps.momentBefore(matches(target, "html,body") ? null : target), hovers: [] };
}

/**
 * Calls a function if the page cancels the event.
 * @param {KeyboardEvent} event
 * @param {() => void} then is called once the page's own handlers have run
 */
function ifPageTakes(event, then) {
  afterHandlers(() => event.defaultPrevented && then());
}

/**
 * Returns the keys as Playwright spells them, such as `Control+k`. A character by itself already shows whether Shift
 * was held.
 * @param {KeyboardEvent} event
 */
export function keysOf(event) {
  const key = event.key === " " ? "Space" : event.key;
  const held = event.getModifierState("AltGraph")
    ? []
    : ["Control", "Alt", "Meta"].filter((name) => event.getModifierState(name));
  if (event.shiftKey && (held.length || [...key].length > 1)) held.push("Shift");
  return [...held, key].join("+").toWellFormed();
}

/**
 * Tells whether Control or Meta is held.
 * @param {KeyboardEvent} event
 */
export function isShortcut(event) {
  return (event.ctrlKey && !event.altKey) || event.metaKey; // Windows reports AltGr as Control and Alt.
}
