// Recognises the fields and pages that ask for a secret.

import { textBeside } from "../dom/captions.js";
import { labelsOf } from "../dom/fields.js";
import { isOnScreen } from "../dom/geometry.js";
import { referencedBy, selfAndAncestors, shadowRootOf } from "../dom/tree.js";
import { SECRET_WORDS, splitWords } from "./detection.js";

const SECRET_AUTOCOMPLETE = /\b(cc-(number|csc|exp)|one-time-code|(current|new)-password)/i;

const MAX_KEY_LENGTH = 6;
const MIN_KEYS = 3;
export const KEYS_OF_A_KEYPAD = 9;

/**
 * Tells whether a page shows a password field, or speaks of a secret.
 * @param {FrameCapture} capture
 */
export function asksForSecret({ nodes, viewport }) {
  return nodes.some(
    ({ box, text, attributes }) =>
      isOnScreen(box, viewport) && (attributes?.type === "password" || SECRET_WORDS.test(splitWords(text ?? ""))),
  );
}

/**
 * Tells whether the field's `type` or `autocomplete` marks it as secret.
 * @param {HTMLElement} field
 */
export function isDeclaredSecret(field) {
  // Pickers call themselves a new password, since the browser then offers nothing over their list.
  const onlyShunsAutofill = field.matches(
    "[role=combobox][autocomplete=new-password],[type=search][autocomplete=new-password]",
  );
  if (!onlyShunsAutofill && SECRET_AUTOCOMPLETE.test(field.getAttribute("autocomplete") ?? "")) return true;
  return field.getAttribute("type")?.toLowerCase() === "password";
}

/**
 * Tells whether the field's style, name or labels suggest a secret.
 * @param {HTMLElement} field
 */
export function seemsSecret(field) {
  if (field instanceof HTMLInputElement && isCodeBox(field)) return true;
  if (/disc|circle|square/.test(getComputedStyle(field).getPropertyValue("-webkit-text-security"))) return true;
  const host = /** @type {ShadowRoot} */ (field.getRootNode()).host;
  const named = host instanceof Element ? [field, host] : [field];
  const labels = [...labelsOf(field), ...referencedBy(field, "aria-labelledby")].map((label) => label.textContent);
  const clues = [
    ...named.flatMap((element) =>
      ["name", "id", "label", "placeholder", "aria-label"].map((name) => element.getAttribute(name)),
    ),
    ...(labels.length ? labels : [textBeside(field, () => false)]),
    field.closest("fieldset")?.querySelector("legend")?.textContent,
  ].map((text) => splitWords((text ?? "").trim().slice(0, 200)));
  const takesFewDigits = field.matches("[inputmode=numeric][maxlength],[type=tel][maxlength]");
  return clues.some(
    (clue) => SECRET_WORDS.test(clue) || (takesFewDigits && /^(enter |the |your )*code\W*$/.test(clue)),
  );
}

/**
 * Tells whether the field is one of a row of one-character boxes, the usual form of a one-time code.
 * @param {HTMLInputElement} input
 */
function isCodeBox(input) {
  if (input.maxLength !== 1) return false;
  const holders = [input.parentNode, ...selfAndAncestors(input).slice(2, 5)];
  return holders.some((holder) => (holder?.querySelectorAll("input[maxlength='1']").length ?? 0) >= 4);
}

/**
 * Tells whether the element's text is short enough for a key of a keypad.
 * @param {Element} element
 */
export function mayBeKey(element) {
  return element.textContent.trim().length <= MAX_KEY_LENGTH;
}

/**
 * Tells whether a hidden element may be a keypad. All but a plain line or two of content may be, since keys can be
 * pictures, or have long names.
 * @param {Element} element
 */
export function mayBeKeypad(element) {
  const parts = [...element.querySelectorAll("*")];
  if (parts.length >= KEYS_OF_A_KEYPAD || [element, ...parts].some((node) => shadowRootOf(node))) return true;
  return parts.filter(mayBeKey).length >= MIN_KEYS;
}
