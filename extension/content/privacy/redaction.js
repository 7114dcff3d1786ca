// Redacts a finished capture: it masks secrets wherever the page repeats them.

import { MASK } from "../../generated/constants.js";
import { isOnScreen } from "../dom/geometry.js";
import { clampText } from "../dom/text.js";
import { replaceSpans, SECRET_PATTERNS, valueSpans } from "./detection.js";
import { maskKeypadDisplays } from "./keypads.js";
import { secrets } from "./secrets.js";

/** @import { Span } from "./detection.js" */

// These name the kind of element, so they survive even if the password is "password".
export const KIND_ATTRIBUTES = new Set(["type", "role", "autocomplete", "contenteditable"]);
const MIRROR_REACH = 60;

/**
 * Masks every string of a capture, and lists the boxes to paint over. It comes after the walk, because a secret may be
 * repeated earlier in the document than its field.
 * @param {FrameCapture} data
 * @param {Set<number>} secretNodes those that the walk found
 */
export function redactCapture(data, secretNodes) {
  data.url = clampText(secrets.mask(location.href));
  data.title = clampText(secrets.mask(document.title));
  maskKeypadDisplays(data, secretNodes);
  maskAcrossTexts(data.nodes, secretNodes);
  data.nodes.forEach((node, index) => {
    const shownWords = node.text ?? node.value ?? "";
    const buttonText = node.tag === "input" ? node.attributes?.value : undefined;
    maskNode(node);
    const words = node.text ?? node.value ?? "";
    if (words.includes(MASK) && words !== shownWords) secretNodes.add(drawnBy(data.nodes, index));
    if (buttonText && buttonText !== node.attributes?.value) secretNodes.add(index);
  });
  data.secretBoxes = [...secretNodes].flatMap((index) => {
    const box = data.nodes[index].box;
    return box && isOnScreen(box, data.viewport) ? [box] : [];
  });
}

/**
 * Masks a known secret that the page splits over several texts, and one whose label is the text before it.
 * @param {SnapshotNode[]} nodes
 * @param {Set<number>} secretNodes
 */
function maskAcrossTexts(nodes, secretNodes) {
  /** @type {{ index: number, start: number, text: string, spans: Span[] }[]} */
  const parts = [];
  let whole = "";
  nodes.forEach(({ text }, index) => {
    if (!text) return;
    const label = /^\s*\S*\d\S*\s*$/.test(text.slice(0, 200)) && `${parts.at(-1)?.text.slice(-40).trim()} `;
    const labelled = label ? valueSpans(SECRET_PATTERNS.LABELLED_SECRETS, label + text.trim()) : [];
    const isSecret = label && labelled.some(([start]) => start >= label.length);
    parts.push({ index, start: whole.length, text, spans: isSecret ? [[0, text.length]] : [] });
    whole += text;
  });
  for (const [start, end] of secrets.repeatsIn(whole)) {
    const reached = parts.filter((part) => part.start < end && start < part.start + part.text.length);
    for (const part of reached.length > 1 ? reached : [])
      part.spans.push([Math.max(start - part.start, 0), end - part.start]);
  }
  for (const { index, text, spans } of parts) {
    if (!spans.length) continue;
    nodes[index].text = replaceSpans(text, spans);
    secretNodes.add(drawnBy(nodes, index));
  }
}

/**
 * Masks a node's text, value and attributes.
 * @param {SnapshotNode} node
 */
function maskNode(node) {
  if (node.text) node.text = clampText(secrets.mask(node.text));
  if (node.value) node.value = clampText(secrets.mask(node.value));
  for (const name in node.attributes) {
    const value = node.attributes[name];
    node.attributes[name] = clampText(KIND_ATTRIBUTES.has(name) ? value : secrets.mask(value));
  }
}

/**
 * Masks a change that was made before this frame had heard of the secrets from earlier pages.
 * @param {{ capture?: FrameCapture | null, [key: string]: unknown }} change
 */
export function maskAgain(change) {
  for (const key of ["name", "caption", "value", "message"]) {
    if (typeof change[key] === "string") change[key] = clampText(secrets.mask(change[key]));
  }
  const { capture } = change;
  if (!capture) return;
  Object.assign(capture, { url: clampText(secrets.mask(capture.url)), title: clampText(secrets.mask(capture.title)) });
  capture.nodes.forEach(maskNode);
}

/**
 * Masks the texts near a secret field that spell its value. A field for a code may be transparent, with other elements
 * that draw one character each.
 * @param {SnapshotNode[]} nodes
 * @param {number} field
 * @param {string} value
 * @param {Set<number>} secretNodes
 */
export function maskMirroredValue(nodes, field, value, secretNodes) {
  const { box } = nodes[field] ?? {};
  if (!value || !box || !secretNodes.has(field)) return;
  const first = Math.max(field - MIRROR_REACH, 0);
  const near = nodes.slice(first, field + MIRROR_REACH).map((node, place) => ({ node, index: first + place }));
  // A text that has the whole secret is left to `redactCapture`.
  const texts = near.filter(
    ({ node: { text, box } }) => text && box && /[\p{L}\p{N}]/u.test(text) && secrets.mask(text) === text,
  );
  const letters = value.replace(/\s/g, "").toLowerCase();
  const spelt = texts.map(({ node }) => (node.text ?? "").replace(/\s/g, "").toLowerCase());
  // One or two characters may stand anywhere by chance, so they count only under the field itself.
  const run = spelt.flatMap((_, start) => {
    let [end, sofar] = [start, ""];
    while (end < spelt.length && sofar.length < letters.length && letters.startsWith(sofar + spelt[end]))
      sofar += spelt[end++];
    const found = sofar === letters ? texts.slice(start, end) : [];
    return found.filter(({ node }) => letters.length > 2 || isOnScreen(node.box, box));
  });
  for (const { node, index } of run) {
    node.text = MASK;
    secretNodes.add(index);
  }
}

/**
 * Returns the node whose box holds this node's pixels. An option's text has no box, and is drawn by its list.
 * @param {SnapshotNode[]} nodes
 * @param {number} index
 */
function drawnBy(nodes, index) {
  let node = nodes[index].parent;
  while (node >= 0 && /^opt(ion|group)$/.test(nodes[node].tag ?? "")) node = nodes[node].parent;
  return nodes[node]?.tag === "select" ? node : index;
}
