// Tells an element's ARIA role.

import { BUTTON_TYPES, fieldOf, isEditingHost } from "./fields.js";
import { matches, tagOf } from "./tree.js";

/** @type {Record<string, string>} */
const ROLES_BY_TAG = { button: "button", textarea: "textbox", select: "combobox", img: "img", option: "option" };
/** @type {Record<string, string>} */
const ROLES_BY_TYPE = {
  checkbox: "checkbox",
  radio: "radio",
  search: "searchbox",
  number: "spinbutton",
  range: "slider",
};
const ROLES_THAT_HOLD_A_VALUE = /^(combobox|listbox|searchbox|slider|spinbutton|textbox)$/;

/**
 * Returns the element's ARIA role, or else its tag name.
 * @param {Element} element
 */
export function roleOf(element) {
  const declared = element.getAttribute("role")?.trim().split(/\s+/)[0];
  // Browsers ignore these two on anything that can take focus.
  if (declared && declared !== "presentation" && declared !== "none") return declared;
  if (element instanceof HTMLInputElement) {
    return ROLES_BY_TYPE[element.type] ?? (BUTTON_TYPES.has(element.type) ? "button" : "textbox");
  }
  if (matches(element, "a[href],area[href]")) return "link";
  if (isEditingHost(element)) return "textbox";
  return Object.hasOwn(ROLES_BY_TAG, tagOf(element)) ? ROLES_BY_TAG[tagOf(element)] : tagOf(element);
}

/**
 * Tells whether what the element shows is its value, and not its name.
 * @param {Element} element
 */
export function holdsValue(element) {
  return fieldOf(element) === element || ROLES_THAT_HOLD_A_VALUE.test(roleOf(element));
}
