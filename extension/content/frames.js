// Tells which frame element shows which document, so that the worker can join their captures.
// Chrome has no API for it: each document posts a token to its parent, which recognises the sender.

const documentToken = randomId();

/** @type {WeakMap<MessageEventSource, string>} */
const tokensByWindow = new WeakMap();

function introduceToParent() {
  if (window.parent !== window) window.parent.postMessage({ dualvcrFrame: documentToken }, "*");
}

/**
 * @param {MessageEvent} event
 * @returns {boolean} whether it introduced a document that was not known yet
 */
function hearIntroduction(event) {
  const token = event.data?.dualvcrFrame;
  if (typeof token !== "string" || !event.source) return false;
  event.stopImmediatePropagation(); // The page's own listeners do not expect it.
  const isNew = tokensByWindow.get(event.source) !== token;
  tokensByWindow.set(event.source, token);
  return isNew;
}

/**
 * @param {MessageEvent} event
 * @returns {Element | undefined} the frame in which a wheel has turned, if that is the message
 */
function frameWithWheel(event) {
  if (typeof event.data?.dualvcrWheel !== "number") return undefined;
  event.stopImmediatePropagation();
  return steps.latest?.elements
    .keys()
    .find((each) => each instanceof HTMLIFrameElement && each.contentWindow === event.source);
}

/**
 * @param {HTMLIFrameElement | HTMLFrameElement | HTMLObjectElement | HTMLEmbedElement} frame
 * @param {number} node its index in the capture
 * @param {Rect} box
 * @returns {Embedding}
 */
function embeddingOf(frame, node, box) {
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

/**
 * Gives secrets to every frame of the same origin at once, as a script of the page could.
 * @param {KnownSecrets} values
 * @param {Window} frame
 */
function shareSecrets(values, frame = window.top ?? window) {
  try {
    // Frames of one origin share the extension's world, and so can call each other's content scripts.
    /** @type {Window & typeof globalThis} */ (frame).adoptSecrets(values);
  } catch {
    // Another origin, or a frame with no content script.
  }
  for (let index = 0; index < frame.length; index++) shareSecrets(values, frame[index]);
}

/** @param {KnownSecrets} values */
function adoptSecrets(values) {
  secrets.adopt(values);
}
