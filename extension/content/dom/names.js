// Computes an element's accessible name: https://www.w3.org/TR/accname-1.2/

import { MASK } from "../../generated/constants.js";
import { fieldOf, fieldValue, labelsOf } from "./fields.js";
import { holdsValue } from "./roles.js";
import { collapseSpace } from "./text.js";
import { drawnChildren, matches, referencedBy, styleOf } from "./tree.js";

/** @type {Record<string, string>} */
const DEFAULT_LABELS = { submit: "Submit", reset: "Reset", image: "Submit", file: "Choose File" };
// What lies in these is no part of the name of a control around them.
const SELF_CONTAINED = ["article,aside,dialog,fieldset,form,iframe,main,nav,video"]
  .concat(
    "alertdialog dialog grid group menu menubar navigation tablist tabpanel toolbar tree"
      .split(" ")
      .map((role) => `[role=${role}]`),
  )
  .join();
const CSS_STRING = /"((?:[^"\\]|\\.)*)"/g;
export const MAX_NAME_LENGTH = 200;
export const MAX_VISITS = 500;

/**
 * Keeps secrets out of a name.
 * @typedef {object} Masking
 * @property {(element: Element) => boolean} liesInHidden whether the element's content must not be read
 * @property {(text: string) => string} mask
 * @property {(field: HTMLElement, value: string, unfinished: boolean) => string} maskValue
 */

/**
 * Returns the accessible name. An element that is no control has none by the standard, and is called by its words.
 * @param {Element} element
 * @param {Masking} masking
 */
export function accessibleName(element, masking) {
  return collapseSpace(new NameComputation(masking).alternative(element, { isPart: false }));
}

/**
 * @typedef {object} Traversal
 * @property {boolean} isPart whether the text goes into another element's name
 * @property {boolean} [followedReference] `aria-labelledby` is followed only once
 * @property {boolean} [includesHidden] as within a hidden element that a reference named
 */

class NameComputation {
  /** @type {Set<Element>} No element speaks twice, so a field is no part of its own label. */
  #visited = new Set();
  #masking;

  /**
   * Begins the computation of one name.
   * @param {Masking} masking
   */
  constructor(masking) {
    this.#masking = masking;
  }

  /**
   * Returns the element's text alternative, from the first source that has words.
   * @param {Element} element
   * @param {Traversal} traversal
   * @returns {string}
   */
  alternative(element, traversal) {
    if (this.#masking.liesInHidden(element)) return ` ${MASK} `;
    const referenced = traversal.followedReference ? "" : this.#fromReferences(element);
    this.#visited.add(element);
    if (referenced.trim()) return ` ${referenced} `;
    const value = traversal.isPart && holdsValue(element) && shownValue(element, this.#masking);
    if (value) return ` ${value} `;

    const own = element.getAttribute("aria-label")?.trim() || this.#fromHtml(element, traversal).trim();
    if (own) return ` ${own} `;
    const content = holdsValue(element) ? "" : this.#fromContent(element, traversal);
    return content.trim() ? content : hintOf(element, traversal) || content;
  }

  /**
   * Returns the text of the elements that `aria-labelledby` names.
   * @param {Element} element
   */
  #fromReferences(element) {
    /** @param {Element} label */
    const text = (label) =>
      this.alternative(label, { isPart: label !== element, followedReference: true, includesHidden: isHidden(label) });
    return referencedBy(element, "aria-labelledby").map(text).join(" ");
  }

  /**
   * Returns the text of the element's labels, or of what else HTML and SVG provide for naming.
   * @param {Element} element
   * @param {Traversal} traversal
   */
  #fromHtml(element, traversal) {
    const labels = [...labelsOf(element)].filter((label) => !this.#visited.has(label) && !isHidden(label));
    const labelled = labels.map((label) => this.alternative(label, { ...traversal, isPart: true })).join(" ");
    if (labelled.trim()) return labelled;
    if (element instanceof HTMLInputElement) return buttonLabel(element);
    if (element instanceof HTMLOptionElement) return element.label;
    if (element instanceof SVGElement) return element.querySelector(":scope > title")?.textContent ?? "";
    return matches(element, "img,area") && !isDecoration(element) ? (element.getAttribute("alt") ?? "") : "";
  }

  /**
   * Returns the text of the element's children and pseudo-elements.
   * @param {Element} element
   * @param {Traversal} traversal
   */
  #fromContent(element, traversal) {
    const children = drawnChildren(element);
    const { visibility, textTransform } = styleOf(element);
    const showsText = traversal.includesHidden || visibility === "visible";
    let text = generatedText(element, "::before");
    for (const child of Array.isArray(children) ? children : children.childNodes) {
      if (text.length > 2 * MAX_NAME_LENGTH || this.#visited.size > MAX_VISITS) break;
      if (child instanceof Text && showsText) text += asShown(this.#masking.mask(child.data), textTransform);
      else if (child instanceof Element) text += this.#fromChild(child, traversal);
    }
    return text + generatedText(element, "::after");
  }

  /**
   * Returns what a child element adds to its parent's name.
   * @param {Element} child
   * @param {Traversal} traversal
   */
  #fromChild(child, traversal) {
    if (this.#visited.has(child) || matches(child, "script,style,noscript,template,desc,defs")) return "";
    if (!traversal.includesHidden && isHidden(child)) return "";
    const isWalledOff = !traversal.followedReference && matches(child, SELF_CONTAINED);
    const text = isWalledOff
      ? (child.getAttribute("aria-label") ?? "")
      : this.alternative(child, { ...traversal, isPart: true });
    const runsOn =
      /^(inline|contents)$/.test(styleOf(child).display) && !matches(child, "br") && !traversal.includesHidden;
    return runsOn ? text : ` ${text} `;
  }
}

/**
 * Tells whether the element is hidden from assistive technology.
 * @param {Element} element
 */
function isHidden(element) {
  const { display, visibility } = styleOf(element);
  if (element.getAttribute("aria-hidden") === "true" || visibility !== "visible") return true;
  return display !== "contents" && !matches(element, "option,area") && !element.checkVisibility();
}

/**
 * Tells whether the element has a presentational role.
 * @param {Element} element
 */
function isDecoration(element) {
  return /^(presentation|none)$/.test(element.getAttribute("role") ?? "");
}

/**
 * Returns what a field gives to a label that it stands in, as in "Repeat [3] times".
 * @param {Element} element
 * @param {Masking} masking
 */
function shownValue(element, masking) {
  const field = fieldOf(element);
  if (field) return masking.maskValue(field, fieldValue(field), true);
  return element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow") ?? "";
}

/**
 * Returns the text on an `<input>` that is a button.
 * @param {HTMLInputElement} input
 */
function buttonLabel(input) {
  if (input.type !== "button" && !Object.hasOwn(DEFAULT_LABELS, input.type)) return "";
  const pictured = input.type === "image" && (input.alt || input.getAttribute("value") || input.title);
  const written = input.type === "file" ? null : input.getAttribute("value");
  return pictured || (written ?? DEFAULT_LABELS[input.type] ?? "");
}

/**
 * Returns the element's tooltip or placeholder, which name it as a last resort.
 * @param {Element} element
 * @param {Traversal} traversal
 */
function hintOf(element, { isPart }) {
  const isSilent = isPart && (isDecoration(element) || matches(element, ":is(div,span,i,b):not([role]),img[alt='']"));
  const hints = ["title", "placeholder", "aria-placeholder"].map((name) => element.getAttribute(name)?.trim());
  const hint = isSilent ? "" : hints.find(Boolean);
  return hint ? ` ${hint} ` : "";
}

/**
 * Returns the text that a style sheet puts before or after an element's content. Words after a slash stand in for it.
 * @param {Element} element
 * @param {"::before" | "::after"} pseudo
 */
function generatedText(element, pseudo) {
  const { content, display, visibility } = styleOf(element, pseudo);
  if (display === "none" || visibility !== "visible" || matches(element, "img,input,svg")) return "";
  const written =
    content
      .replace(/url\("(?:[^"\\]|\\.)*"\)/g, "")
      .split(/(?:^|\s)\/ (?=")/)
      .at(-1) ?? "";
  const text = [...written.matchAll(CSS_STRING)].map(([, string]) => unescapeCss(string)).join("");
  return display === "inline" || !text ? text : ` ${text} `;
}

/**
 * Returns a masked text in the case that people see. Masking comes first, as it would miss a secret in another case.
 * @param {string} text
 * @param {string} transform
 */
function asShown(text, transform) {
  const parts = text.replace(/\s+/g, " ").split(MASK);
  return parts.map((part) => transformed(part, transform)).join(MASK);
}

/**
 * Applies a CSS `text-transform`.
 * @param {string} text
 * @param {string} transform
 */
function transformed(text, transform) {
  if (transform === "capitalize") return text.replace(/(?<![\p{L}\p{N}'’])\p{L}/gu, (letter) => letter.toUpperCase());
  return transform === "uppercase" ? text.toUpperCase() : transform === "lowercase" ? text.toLowerCase() : text;
}

/**
 * Resolves the escapes in a CSS string.
 * @param {string} string
 */
function unescapeCss(string) {
  return string.replace(/\\([\da-f]{1,6}) ?|\\(.)/gi, (_, code, char) => char ?? String.fromCodePoint(+`0x${code}`));
}
