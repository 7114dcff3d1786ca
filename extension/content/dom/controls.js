// Finds the control that a press operates.

import { isEditingHost } from "./fields.js";
import { drawnChildren, matches, selfAndAncestors, styleOf } from "./tree.js";

const CONTROL_ROLES =
  "button link checkbox radio switch tab option menuitem menuitemcheckbox menuitemradio treeitem combobox";
export const CONTROLS = ["a[href],area[href],button,input,select,textarea,label,summary"]
  .concat(CONTROL_ROLES.split(" ").map((role) => `[role=${role}]`))
  .join();
export const TOGGLES = "[type=checkbox],[type=radio],[type=file]";
const SMALLEST_ICON = 8;

/**
 * Returns the control that a press on this element operates, or else the element itself.
 * @param {Element} element
 */
export function controlOf(element) {
  const ancestry = selfAndAncestors(element);
  const control = ancestry.find((node) => matches(node, CONTROLS) || isEditingHost(node));
  if (control) return control;
  // An icon is named, and made clickable, by what holds it.
  const icon = ancestry.findIndex((node) => matches(node, "svg,img,i:empty,span:empty"));
  const holders = icon < 0 ? [] : ancestry.slice(icon, icon + 3);
  const group = holders.findIndex((holder, level) => level > 0 && holdsOtherParts(holder, holders[level - 1]));
  const own = group < 0 ? holders : holders.slice(0, group);
  return own.findLast((holder) => styleOf(holder).cursor === "pointer") ?? ancestry[icon] ?? element;
}

/**
 * Tells whether a holder has more to press than this child and its label, as a toolbar has. See sample/parts.py.
 * @param {Element} holder
 * @param {Element} child
 */
export function holdsOtherParts(holder, child) {
  const source = drawnChildren(holder);
  const children = [...(Array.isArray(source) ? source : source.childNodes)].filter((node) => node instanceof Element);
  const drawn = children.filter((part) => {
    const { width, height } = part.getBoundingClientRect();
    return Math.min(width, height) >= SMALLEST_ICON;
  });
  const labels = drawn.filter((part) => part.textContent.trim() && !matches(part, "svg"));
  const isNamedApart = matches(child, "[title],[aria-label]") && holder.textContent.trim() !== child.textContent.trim();
  return labels.length > 1 || drawn.length - labels.length > 1 || isNamedApart;
}
