// Finds the on-screen keypad of a page that asks for a secret. Its keys are then hidden as by a selector.

import { MASK } from "../../generated/constants.js";
import { isOnScreen } from "../dom/geometry.js";
import { kindsIn, splitWords } from "./detection.js";
import { secrets } from "./secrets.js";

const KEY_LABEL = /^\s*(\d)\s*[A-Z]{0,4}\s*$/;
const ASKS_FOR_CODE = /\b(enter|your|access|door|unlock|entry) (the |your )?code\b|geheimzahl|code secret|暗証番号/;
const DEEPEST_KEY = 6;
const MAX_KEY_LABELS = 24;
const DISPLAY_REACH = 200;

/**
 * Finds the labels that may belong to a keypad.
 * @param {SnapshotNode[]} nodes
 * @returns {Map<number, string>} the drawn elements that are named by a digit, each with that digit
 */
export function digitLabels(nodes) {
  const labels = new Map();
  nodes.forEach(({ box, text, attributes, parent }, index) => {
    const buttonText = attributes?.type === "button" ? attributes.value : undefined;
    const words = text ?? buttonText ?? attributes?.["aria-label"] ?? attributes?.alt;
    const digit = box && words ? KEY_LABEL.exec(words)?.[1] : undefined;
    if (digit && !labels.has(parent) && !labels.has(nodes[parent]?.parent)) labels.set(text ? parent : index, digit);
  });
  return labels;
}

/**
 * Tells whether the page has a password field, or speaks of a secret. A link such as "Forgot password?" asks for none.
 * @param {FrameCapture} capture
 */
export function asksForCode({ nodes, title }) {
  /** @param {string} text */
  const asks = (text) => {
    const words = splitWords(text);
    return /\bpin ?pad\b/.test(words) || ASKS_FOR_CODE.test(words) || kindsIn(words).some((kind) => kind !== "card");
  };
  return (
    asks(title) ||
    nodes.some(({ box, text, parent, attributes: { type, id, placeholder, "aria-label": label } = {} }) => {
      if (!box || (nodes[parent]?.tag === "a" && !/\bPIN\b/.test(text ?? ""))) return false;
      return [text, type, id, placeholder, label].some((words) => words && asks(words));
    })
  );
}

/**
 * Finds each innermost element that holds all ten digits and few others, and the keys in it.
 * @param {{ data: FrameCapture, elements: Map<Element, { index: number }> }} capture
 * @param {Map<number, string>} labels
 * @returns {[Element, Element][]} each key with its keypad
 */
export function keypadKeysIn({ data: { nodes }, elements }, labels) {
  /** @type {Map<number, number[]>} */
  const labelsByHolder = new Map();
  for (const label of labels.keys()) {
    let holder = nodes[label].parent;
    for (let depth = 0; depth < DEEPEST_KEY && holder >= 0; depth++, holder = nodes[holder].parent) {
      if (!labelsByHolder.has(holder)) labelsByHolder.set(holder, []);
      labelsByHolder.get(holder)?.push(label);
    }
  }
  const elementAt = new Map([...elements].toReversed().map(([element, { index }]) => [index, element]));
  /** @type {[Element, Element][]} */
  const found = [];
  const taken = new Set();
  for (const [keypad, held] of [...labelsByHolder].sort((a, b) => b[0] - a[0])) {
    let keys = held.filter((label) => !taken.has(label));
    if (keys.length > MAX_KEY_LABELS || new Set(keys.map((key) => labels.get(key))).size < 10) continue;
    for (const label of keys) taken.add(label);
    // A key is all that surrounds one digit alone, such as its frame and its letters.
    while (new Set([keypad, ...keys.map((key) => nodes[key].parent)]).size > keys.length)
      keys = keys.map((key) => nodes[key].parent);
    const [holder, ...pressed] = [keypad, ...keys].map((index) => /** @type {Element} */ (elementAt.get(index)));
    for (const key of pressed) found.push([key, holder]);
  }
  return found;
}

/**
 * Masks the digits that stand beside a hidden keypad, where the page shows what has been pressed.
 * @param {FrameCapture} data
 * @param {Set<number>} secretNodes
 */
export function maskKeypadDisplays({ nodes, viewport }, secretNodes) {
  for (const keypad of new Set(secrets.keypadKeys.values())) {
    const { x, y, width, height } = keypad.getBoundingClientRect();
    /** @type {Rect} */
    const around = [viewport[0] + x, viewport[1] + y - DISPLAY_REACH, width, height + 2 * DISPLAY_REACH];
    nodes.forEach((node, index) => {
      const shown = node.text ?? node.value ?? "";
      if (!width || !/^[\s•●*_-]*\d[\d\s•●*_-]*$/.test(shown) || !isOnScreen(node.box, around)) return;
      node[node.text ? "text" : "value"] = MASK;
      if (node.attributes?.value) node.attributes.value = MASK;
      secretNodes.add(index);
    });
  }
}
