// Many fields have no label, and people know them by the words that stand beside them.

import { MASK } from "../../generated/constants.js";
import { fieldOf } from "./fields.js";
import { MAX_NAME_LENGTH, MAX_VISITS } from "./names.js";
import { collapseSpace } from "./text.js";
import { drawnChildren, matches, selfAndAncestors } from "./tree.js";

const MAX_CAPTION_LENGTH = 50;
const ENDS_CAPTION = "a[href],button,input:not([type=hidden]),select,textarea,h1";

/**
 * Returns the few words that stand just before a field, in a cell or row that holds no other field.
 * @param {Element} field
 * @param {(element: Element) => boolean} isPrivate
 */
export function textBeside(field, isPrivate) {
  for (const holder of selfAndAncestors(field).slice(0, 4)) {
    if (holder !== field && holder.querySelectorAll("input:not([type=hidden]),select,textarea").length > 1) break;
    for (let node = holder.previousSibling; node; node = node.previousSibling) {
      if (node instanceof Element && (matches(node, ENDS_CAPTION) || node.querySelector(ENDS_CAPTION))) return "";
      const raw = node instanceof Element ? wordsIn(node, isPrivate) : node instanceof Text ? node.data : "";
      const words = collapseSpace(raw);
      if (words) return words.length <= MAX_CAPTION_LENGTH ? words : "";
    }
  }
  return "";
}

/**
 * Returns the first words drawn inside an element, leaving out what fields hold.
 * @param {Element} root
 * @param {(element: Element) => boolean} isPrivate
 */
function wordsIn(root, isPrivate) {
  let words = "";
  let visitsLeft = MAX_VISITS;
  /** @param {Node} node */
  const visit = (node) => {
    if (node instanceof Text) words += node.data.replace(/\s+/g, " ");
    if (!(node instanceof Element) || matches(node, "script,style") || fieldOf(node)) return;
    const display = getComputedStyle(node).display;
    if (node !== root && display === "none") return;
    if (isPrivate(node)) {
      words += ` ${MASK} `;
      return;
    }
    const gap = display === "inline" || display === "contents" ? "" : " ";
    const alt = node.getAttribute("alt");
    words += alt ? ` ${alt} ` : gap;
    const children = drawnChildren(node);
    for (const child of Array.isArray(children) ? children : children.childNodes) {
      if (words.length > MAX_NAME_LENGTH || visitsLeft-- < 0) break;
      visit(child);
    }
    words += gap;
  };
  visit(root);
  return words;
}
