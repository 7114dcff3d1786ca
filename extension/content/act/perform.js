// Carries out a suggestion that the user has accepted, and records it as their step.

import { MASK } from "../../generated/constants.js";
import { acceptsValue, fieldIn, fieldValue, isPicker, optionNamed } from "../dom/fields.js";
import { isDrawn, pagePoint } from "../dom/geometry.js";
import { DIRECTIONS, scrollAround, scrollTarget } from "../dom/scrolling.js";
import { offers } from "../overlay/offers.js";
import { describeElement } from "../privacy/labels.js";
import { isSecretField, secrets } from "../privacy/secrets.js";
import { afterHandlers } from "../record/after-handlers.js";
import { edits } from "../record/edits.js";
import { scrolls } from "../record/scrolls.js";
import { momentBeforeKey, recordKeys } from "../record/shortcuts.js";
import { steps } from "../record/steps.js";
import { hoverStyle } from "./hover-style.js";
import {
  aimAt,
  synthesizeClick,
  synthesizeDrag,
  synthesizeEnter,
  synthesizeHover,
  synthesizeKeys,
} from "./synthetic-events.js";

/** True while the extension acts, because some of the events that it causes count as trusted. */
export let isActing = false;

/**
 * Performs a suggestion of the current offer.
 * @param {string} offer
 * @param {number} index
 * @param {string | null} editedValue
 * @returns {string} why it could not be done, or nothing
 */
export function perform(offer, index, editedValue) {
  const element = offers.stillSuggested(offer, index);
  const suggestion = offers.current?.suggestions[index];
  if (element === undefined || !suggestion) return "The page has changed since that suggestion, so nothing was done.";
  if (element?.matches(":disabled")) return "That element is disabled, so nothing was done.";
  const value = editedValue ?? suggestion.value;
  const taken = { index, edited: value !== suggestion.value };
  isActing = true;
  try {
    if (suggestion.op === "SCROLL") return performScroll(element, value, taken);
    if (suggestion.op === "PRESS") return performKeys(element, value, taken);
    if (!element) return "That suggestion names no element, so nothing was done.";
    if (suggestion.op === "TYPE" || suggestion.op === "SELECT") return performEdit(element, value, taken);
    if (suggestion.op === "DRAG")
      return performDrag(element, offers.elementWith(suggestion.destinationKey), taken, suggestion.press);
    return performGesture(element, suggestion.op, taken, suggestion.press);
  } finally {
    isActing = false;
  }
}

/**
 * Records and performs a click, a hover or Enter. Returns why it could not, or an empty string.
 * @param {Element} element
 * @param {Op} op
 * @param {Draft["taken"]} taken
 * @param {PressOptions} press
 */
function performGesture(element, op, taken, press) {
  /** @type {Partial<Record<Op, (element: Element, press: PressOptions) => void>>} */
  const synthesizers = { CLICK: synthesizeClick, HOVER: synthesizeHover, ENTER: synthesizeEnter };
  const synthesize = synthesizers[op];
  if (!synthesize) return "Only you can do that, so nothing was done.";
  edits.close();
  const moment = { ...steps.momentBefore(element), point: op === "ENTER" ? null : pagePoint(aimAt(element)) };
  const ids = steps.record(moment, op, "", taken, press);
  // Typing replaces a plain click that only focused its field, but not a double click that opened the field.
  if (op === "CLICK" && !press.click_count && !press.button) edits.pressed(ids, moment);
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  synthesize(op === "ENTER" ? (fieldIn(element) ?? element) : element, press);
  if (op !== "HOVER") hoverStyle.remove();
  return "";
}

/**
 * Records and performs a scroll. Returns why it could not, or an empty string.
 * @param {Element | null} element in the box that is to scroll
 * @param {string} direction
 * @param {Draft["taken"]} taken
 */
function performScroll(element, direction, taken) {
  const way = DIRECTIONS.get(direction.trim().toLowerCase());
  if (!way) return "A scroll goes up, down, left or right, so nothing was done.";
  scrolls.finish();
  scrolls.expect(scrollTarget(element), taken);
  const hasMoved = scrollAround(element, way, null) > 0;
  scrolls.finish();
  return hasMoved ? "" : "It scrolls no further that way, so nothing was done.";
}

/**
 * Records and performs a key press. Returns why it could not, or an empty string.
 * @param {Element | null} element
 * @param {string} keys
 * @param {Draft["taken"]} taken
 */
function performKeys(element, keys, taken) {
  if (!keys.trim() || keys === MASK) return "Name the keys first.";
  const target = element ?? document.activeElement ?? document.documentElement;
  recordKeys(momentBeforeKey(target), keys.trim(), taken);
  /** @type {HTMLElement | null} */ (element)?.focus();
  synthesizeKeys(target, keys.trim());
  return "";
}

/**
 * Records and performs a drag. Returns why it could not, or an empty string.
 * @param {Element} source
 * @param {Element | null} destination
 * @param {Draft["taken"]} taken
 * @param {PressOptions} press
 */
function performDrag(source, destination, taken, press) {
  if (!destination || !isDrawn(destination)) return "There is nowhere to drag it to, so nothing was done.";
  edits.close();
  const moment = { ...steps.momentBefore(source), point: pagePoint(aimAt(source)) };
  const end = {
    destination: moment.capture.elements.get(destination)?.index,
    drop_point: pagePoint(aimAt(destination)),
  };
  steps.record(moment, "DRAG", "", taken, { ...end, ...press });
  synthesizeDrag(source, destination, press);
  return "";
}

/**
 * Records and enters a field's new value. Returns why it could not, or an empty string.
 * @param {Element} element
 * @param {string} suggested
 * @param {Draft["taken"]} taken
 */
function performEdit(element, suggested, taken) {
  const field = fieldIn(element);
  if (!field || field.matches("[readonly]")) return "That element takes no value, so nothing was done.";
  const value = (suggested === MASK && secrets.takeFor(field, describeElement(field))) || suggested;
  if (lacksValue(field, value)) {
    field.focus();
    return "This suggestion needs a value. Type it into the panel or into the field itself.";
  }
  const option = field instanceof HTMLSelectElement ? optionNamed(field, value) : null;
  if (field instanceof HTMLSelectElement && !option) return "The list has no such option, so nothing was done.";
  if (!option && !acceptsValue(field, value))
    return "The field does not take a value of that form, so nothing was done.";

  edits.restart(field);
  field.focus();
  const isSetDirectly = option || isPicker(field);
  if (option) option.selected = true;
  else if (isSetDirectly) /** @type {HTMLInputElement} */ (field).value = value;
  // The step goes first, because the page may navigate or empty the field as soon as it hears.
  edits.accept(option ? fieldValue(field) : value, taken);
  if (isSetDirectly) {
    field.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
    field.dispatchEvent(new Event("change", { bubbles: true }));
  } else {
    replaceText(field, value);
  }
  // The field may shorten or reformat what it was given, at once or when its framework has rendered.
  const readBack = () =>
    !field.isContentEditable && field.isConnected && fieldValue(field) && edits.update(field, false);
  readBack();
  afterHandlers(readBack);
  return "";
}

/**
 * Tells whether the value is only a placeholder. An empty one is meant if it clears a field that holds no secret.
 * @param {HTMLElement} field
 * @param {string} value
 */
function lacksValue(field, value) {
  return value ? value.includes(MASK) : !fieldValue(field) || isSecretField(field);
}

/**
 * Replaces all the text of a field. `execCommand` edits as the keyboard does, which frameworks such as React require.
 * @param {HTMLElement} field
 * @param {string} text
 */
function replaceText(field, text) {
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) field.select();
  else getSelection()?.selectAllChildren(field);
  const init = { inputType: "insertText", data: text, bubbles: true, cancelable: true, composed: true };
  // Rich editors cancel this event and make the edit themselves.
  if (field.dispatchEvent(new InputEvent("beforeinput", init))) document.execCommand("insertText", false, text);
}
