// Reads fields: text inputs, lists, pickers and editors.

import { isInSight } from "./geometry.js";
import { collapseSpace } from "./text.js";
import { matches, selfAndAncestors, styleOf } from "./tree.js";

export const BUTTON_TYPES = new Set(["button", "submit", "reset", "image", "checkbox", "radio", "file"]);
const PICKER_TYPES = new Set(["date", "datetime-local", "month", "week", "time", "range", "color"]);

/**
 * Returns the name, id or placeholder by which a field is recognised after the page has rendered it anew.
 * @param {Element} field
 */
export function fieldIdentity(field) {
  return field.getAttribute("name") || field.getAttribute("id") || field.getAttribute("placeholder") || "";
}

/**
 * Tells whether the element is the root of a `contenteditable` region.
 * @param {Element} element
 */
export function isEditingHost(element) {
  if (!(element instanceof HTMLElement) || !element.isContentEditable) return false;
  return element === document.body || !element.parentElement?.isContentEditable;
}

/**
 * Returns the field that holds a typed or chosen value, if the element is one or lies in one.
 * @param {Element | null} element
 * @returns {HTMLElement | null}
 */
export function fieldOf(element) {
  if (element instanceof HTMLInputElement) return BUTTON_TYPES.has(element.type) ? null : element;
  if (element instanceof HTMLTextAreaElement) return element;
  if (!(element instanceof HTMLElement)) return null;
  if (element.isContentEditable) return /** @type {HTMLElement} */ (selfAndAncestors(element).find(isEditingHost));
  return element.closest("select");
}

/**
 * Returns the field that the element is, labels or contains. A model may name the label or the frame around a field.
 * @param {Element} element
 */
export function fieldIn(element) {
  const labelled = element instanceof HTMLLabelElement ? element.control : null;
  return fieldOf(element) ?? fieldOf(labelled ?? element.querySelector("input:not([type=hidden]),textarea,select"));
}

/**
 * Tells whether pressing the field may change its value, with no key and no `beforeinput`.
 * @param {Element} field
 */
export function isPicker(field) {
  return field instanceof HTMLSelectElement || (field instanceof HTMLInputElement && PICKER_TYPES.has(field.type));
}

/**
 * Returns what the user sees in a field. For a list that is the label, not the option's value.
 * @param {HTMLElement} field
 */
export function fieldValue(field) {
  if (field instanceof HTMLSelectElement) return [...field.selectedOptions].map(optionLabel).join(", ");
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) return field.value;
  return linesIn(field).replaceAll("\u00a0", " ").replaceAll("\ufeff", "").trim();
}

/**
 * Returns the text of a rich editor. An editor makes a block of each line. `innerText` would put two breaks after a
 * paragraph, and after an empty line.
 * @param {HTMLElement} element
 * @returns {string}
 */
function linesIn(element) {
  const parts = [...element.childNodes].filter((node) => !(node instanceof Text) || node.data.trim());
  const blocks = parts.filter(
    (node) => node instanceof HTMLElement && /^(block|list-item)$/.test(styleOf(node).display),
  );
  if (blocks.length && blocks.length === parts.length)
    return /** @type {HTMLElement[]} */ (blocks).map(linesIn).join("\n");
  // biome-ignore lint/performance/useDomNodeTextContent: only innerText has the line breaks
  return element.innerText.replace(/\n$/, "");
}

/**
 * Returns the text that a list shows for the option.
 * @param {HTMLOptionElement} option
 */
export function optionLabel(option) {
  return collapseSpace(option.label);
}

/**
 * Returns the enabled option that has this label, in any case.
 * @param {HTMLSelectElement} list
 * @param {string} label
 */
export function optionNamed(list, label) {
  const wanted = collapseSpace(label).toLowerCase();
  return [...list.options].find((option) => !option.disabled && optionLabel(option).toLowerCase() === wanted);
}

/**
 * Tells whether the field can hold this value. Date and number fields silently discard what they cannot read.
 * @param {HTMLElement} field
 * @param {string} value
 */
export function acceptsValue(field, value) {
  if (!(field instanceof HTMLInputElement)) return true;
  return Object.assign(document.createElement("input"), { type: field.type, value }).value !== "" || value === "";
}

/**
 * Tells whether the field is the hidden text area of a code editor. Code editors take keys in a text area that is out
 * of sight, and draw the text themselves.
 * @param {Element} field
 */
export function isBehindEditor(field) {
  return field instanceof HTMLTextAreaElement && !isInSight(field);
}

/**
 * Tells whether an element says that it takes text, though it is no field.
 * @param {Element} element
 */
export function isDeclaredEditor(element) {
  const takesText = matches(element, "[role=textbox],[role=searchbox]") || Reflect.get(element, "editContext");
  return Boolean(takesText) && !fieldOf(element);
}

/**
 * Tells whether an element that takes the focus looks like a box to type into.
 * @param {Element} element
 */
export function mayBeEditor(element) {
  if (!(element instanceof HTMLElement) || element.tabIndex < 0) return false;
  return isDeclaredEditor(element) || styleOf(element).cursor === "text" || !element.textContent.trim();
}

/**
 * Returns the `<label>` elements of a control.
 * @param {Element} element
 * @returns {Iterable<Element>}
 */
export function labelsOf(element) {
  const labels = /** @type {HTMLInputElement} */ (element).labels;
  return labels instanceof NodeList ? labels : [];
}
