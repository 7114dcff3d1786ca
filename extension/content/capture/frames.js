// Tells which frame element shows which document, so that the worker can join their captures.
// Chrome has no API for it: each document posts a token to its parent, which recognises the sender.

import { documentToken } from "../dom/identity.js";

/** @type {WeakMap<MessageEventSource, string>} */
const tokensByWindow = new WeakMap();

export function introduceToParent() {
  if (window.parent !== window) window.parent.postMessage({ dualvcrFrame: documentToken }, "*");
}

/**
 * Remembers which window sent a document's token.
 * @param {MessageEvent} event
 * @returns {boolean} whether it introduced a document that was not known yet
 */
export function handleIntroduction(event) {
  const token = event.data?.dualvcrFrame;
  if (typeof token !== "string" || !event.source) return false;
  event.stopImmediatePropagation(); // The page's own listeners do not expect it.
  const isNew = tokensByWindow.get(event.source) !== token;
  tokensByWindow.set(event.source, token);
  return isNew;
}

/**
 * Returns where a frame element draws its document, and which document that is.
 * @param {HTMLIFrameElement | HTMLFrameElement | HTMLObjectElement | HTMLEmbedElement} frame
 * @param {number} node its index in the capture
 * @param {Rect} box
 * @returns {Embedding}
 */
export function embeddingOf(frame, node, box) {
  const style = getComputedStyle(frame);
  const scale = frame.offsetWidth ? box[2] / frame.offsetWidth : 1;
  /** @param {string} side */
  const inset = (side) =>
    Number.parseFloat(style.getPropertyValue(`border-${side}-width`)) +
    Number.parseFloat(style.getPropertyValue(`padding-${side}`));
  const inner = "contentWindow" in frame ? frame.contentWindow : null;
  const token = (inner && tokensByWindow.get(inner)) ?? null;
  return { node, token, origin: [box[0] + scale * inset("left"), box[1] + scale * inset("top")], scale };
}
