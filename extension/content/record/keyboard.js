// Reads what the user means by a key. It only listens: no event is stopped, delayed or sent again.

import { CONTROLS } from "../dom/controls.js";
import { fieldOf, isPicker } from "../dom/fields.js";
import { innermostTarget, matches } from "../dom/tree.js";
import { describeElement } from "../privacy/labels.js";
import { afterHandlers } from "./after-handlers.js";
import { choices } from "./choices.js";
import { keyInEditor } from "./editors.js";
import { edits, expectChange } from "./edits.js";
import { isShortcut, keyInField, keyOnPage, keysOf, recordKeys } from "./shortcuts.js";
import { steps } from "./steps.js";

/** @import { Moment } from "./steps.js" */

const PRESSED_BY_ENTER = "a[href],button,summary,input,[role],[tabindex],[onclick]";
const PRESSED_BY_SPACE = `:is(${CONTROLS},[role=listbox],[role=menu]):not(a[href]:not([role]),[role=link])`;

class KeyboardGestures {
  /** @type {Moment | null} Before an arrow key that may move the choice among radio buttons. */
  #beforeArrow = null;

  /**
   * Decides whether a key types, presses an element, chooses an entry or is a shortcut.
   * @param {KeyboardEvent} event
   */
  keydown(event) {
    const target = innermostTarget(event);
    this.#beforeArrow = null;
    // Chrome's autofill sends key events that have no key. 229 marks a key that an input method took.
    if (!target || !event.key || event.isComposing || event.keyCode === 229) return;
    const field = fieldOf(target);
    if (field) {
      this.#keyInField(event, field);
      return;
    }
    const mayTakeText = target instanceof HTMLElement && !matches(target, `html,body,${CONTROLS}`);
    if (mayTakeText && keyInEditor(event, target)) return;
    const activates = event.key === "Enter" ? PRESSED_BY_ENTER : event.key === " " ? PRESSED_BY_SPACE : null;
    if (activates && target.matches(activates) && !target.matches("html,body")) {
      if (event.repeat) return;
      const submitsForm = event.key === "Enter" && target.matches("input[type=checkbox],input[type=radio]");
      if (choices.current(target)) choices.retractBrowsing();
      recordNow(choices.highlighted(target) ?? target, submitsForm ? "ENTER" : "CLICK");
    } else if (event.key === "Tab" && choices.current(target)) {
      recordIfTaken(event, target);
    } else if (event.key.startsWith("Arrow") && target.matches("input[type=radio]")) {
      edits.close();
      this.#beforeArrow = steps.momentBefore(target);
    } else if (event.key.startsWith("Arrow") && target.matches("[role=tab],[role=radio]")) {
      recordIfChoiceMoves(target);
    } else {
      keyOnPage(event, target);
    }
  }

  /**
   * Records the click that the browser fires when an arrow key chooses another radio button.
   * @param {MouseEvent} event
   */
  click(event) {
    const target = innermostTarget(event);
    if (this.#beforeArrow && target instanceof HTMLInputElement && target.type === "radio") {
      steps.record({ ...this.#beforeArrow, ...describeElement(target) }, "CLICK");
      this.#beforeArrow = null;
    }
  }

  /**
   * Handles a key that is pressed in a field.
   * @param {KeyboardEvent} event
   * @param {HTMLElement} field
   */
  #keyInField(event, field) {
    const isPlainEnter = keysOf(event) === "Enter" && !(field instanceof HTMLSelectElement);
    if (/^Arrow(Up|Down)$/.test(event.key)) choices.arrowPressed(field);
    if (!isPicker(field) && keyInEditor(event, field)) return;
    const highlighted = event.key === "Tab" && field instanceof HTMLInputElement && choices.highlighted(field);
    if (isPlainEnter && field instanceof HTMLInputElement) {
      const option = choices.highlighted(field);
      if (!event.repeat) recordNow(option ?? edits.standInFor(field), option ? "CLICK" : "ENTER");
    } else if (isPlainEnter) {
      this.#enterInEditor(event, field);
    } else if (highlighted) {
      recordIfTaken(event, field);
    } else if (mayChangeValue(event, field)) {
      expectChange(field);
    } else {
      keyInField(event, field);
    }
  }

  /**
   * Records Enter in a field of several lines if the page takes it to mean "send", and adds no line.
   * @param {KeyboardEvent} event
   * @param {HTMLElement} field
   */
  #enterInEditor(event, field) {
    /** @returns {number} */
    const size = () => (field instanceof HTMLTextAreaElement ? field.value : field.innerHTML).length;
    const [moment, sizeBefore] = [steps.momentBefore(field), size()];
    afterHandlers(() => {
      if (!event.defaultPrevented || size() > sizeBefore) return;
      edits.close();
      steps.record(moment, "ENTER");
    });
  }
}

/**
 * Records a step on the element, with the page as it is now.
 * @param {Element} target
 * @param {Op} op
 */
function recordNow(target, op) {
  edits.close();
  steps.record(steps.momentBefore(target), op);
}

/**
 * Records an arrow key as a click if it chooses another tab or radio button. Scripted tabs and radio buttons follow the
 * arrow keys without any click.
 * @param {Element} current
 */
function recordIfChoiceMoves(current) {
  const moment = steps.momentBefore(current);
  afterHandlers(() => {
    const next = /** @type {Document} */ (current.getRootNode()).activeElement;
    const isChosen = next !== current && next?.matches("[aria-selected=true],[aria-checked=true]");
    if (!next || !isChosen || !moment.capture.elements.has(next)) return;
    edits.close();
    steps.record({ ...moment, ...describeElement(next) }, "CLICK");
  });
}

/**
 * Records Tab as a click if it chooses the list's current entry. In other lists it only leaves.
 * @param {KeyboardEvent} event
 * @param {Element} focused a field, a list, its button or the entry itself
 */
function recordIfTaken(event, focused) {
  const entry = /** @type {Element} */ (choices.current(focused));
  const moment = { ...steps.momentBefore(entry), hovers: [] };
  const wasChosen = choices.watch(entry, moment.capture);
  afterHandlers(() => {
    if (wasChosen()) {
      choices.retractBrowsing();
      edits.close();
      steps.record(moment, "CLICK");
    } else if (event.defaultPrevented && !fieldOf(focused)) {
      recordKeys({ ...moment, ...describeElement(focused) }, keysOf(event));
    }
  });
}

/**
 * Tells whether the key may change the field with no `beforeinput` event.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} field
 */
function mayChangeValue(event, field) {
  const { key } = event;
  return isPicker(field) ? !isShortcut(event) && !/^(Tab|Escape)$/.test(key) : /^(Backspace|Delete)$/.test(key);
}

export const keyboard = new KeyboardGestures();
