// Answers what Playwright asks of a frame, with the extension's own modules. `make generate` bundles it for driver.py.

import { announcements } from "../../../extension/content/capture/announcements.js";
import { captures } from "../../../extension/content/capture/captures.js";
import { changes, isAnimated } from "../../../extension/content/capture/changes.js";
import { CONTROLS, controlOf, TOGGLES } from "../../../extension/content/dom/controls.js";
import {
  acceptsValue,
  fieldIn,
  isPicker,
  labelsOf,
  optionLabel,
  optionNamed,
} from "../../../extension/content/dom/fields.js";
import { isDrawn } from "../../../extension/content/dom/geometry.js";
import { documentToken, elementKeys } from "../../../extension/content/dom/identity.js";
import { DIRECTIONS, scrollAround } from "../../../extension/content/dom/scrolling.js";
import { collapseSpace } from "../../../extension/content/dom/text.js";
import { matches, selfAndAncestors, setShadowRootReader, styleOf } from "../../../extension/content/dom/tree.js";
import { setSecretPatterns } from "../../../extension/content/privacy/detection.js";
import { describeElement } from "../../../extension/content/privacy/labels.js";
import { isDeclaredSecret, seemsSecret } from "../../../extension/content/privacy/secret-fields.js";
import { secrets } from "../../../extension/content/privacy/secrets.js";
import { MASK } from "../../../extension/generated/constants.js";

/** @typedef {{ token: string, key: number }} Handle An element, by its document and its key in that. */

// The middle first, then towards the edges, where a row or a backdrop is most likely to be bare.
const AIMS = [0.5, 0.25, 0.75, 0.03, 0.97].flatMap((x) => [0.5, 0.1, 0.9].map((y) => [x, y]));
const OPERATED = `${CONTROLS},[onclick]`;

const MAX_ANNOUNCEMENTS = 100;

const installedAt = Date.now();
/** @type {Protocol.Announcement[]} */
const untakenAnnouncements = [];

/**
 * Resolves at the document's next change, or after this long.
 * @param {number} milliseconds
 */
function nextChange(milliseconds) {
  return new Promise((resolve) => {
    changes.reset();
    changes.onChange = resolve;
    setTimeout(resolve, milliseconds);
  });
}

/** Returns for how many milliseconds the document has stood still. */
function quietTime() {
  changes.flush();
  return document.readyState !== "complete" || isAnimated() ? 0 : Date.now() - Math.max(changes.lastAt, installedAt);
}

/** Captures the frame, and adds how long it has been quiet. */
async function captureFrame() {
  while (!document.documentElement) await nextChange(20);
  const quiet = quietTime();
  const { data, at } = captures.take({ unhurried: true });
  return { ...data, at, quiet, readyState: document.readyState };
}

/**
 * Tells whether the document has changed or been replaced since a capture.
 * @param {string} token
 * @param {number} at the time of a capture
 */
function hasChangedSince(token, at) {
  changes.flush();
  return token !== documentToken || changes.lastAt >= at;
}

/**
 * Returns the index of a frame element in the last capture.
 * @param {Element} frame
 */
function nodeOfFrame(frame) {
  return captures.latest?.elements.get(frame)?.index ?? null;
}

/**
 * Returns the element of a handle, and throws if it has gone.
 * @param {Handle} handle
 */
function elementOf({ token, key }) {
  const element = captures.latest?.elements.keys().find((candidate) => elementKeys.get(candidate) === key);
  if (token !== documentToken || !element?.isConnected) throw new Error("the element has gone");
  return element;
}

/**
 * Returns the element on which a press is to land. A page that draws its own tick box hides the real one behind its
 * label.
 * @param {Handle} handle
 */
function pressedPart(handle) {
  const element = elementOf(handle);
  const label = matches(element, TOGGLES) ? [...labelsOf(element)].find(isDrawn) : undefined;
  if (!label) return element;
  reveal(element);
  return isDrawn(element) && elementAt(element, [0.5, 0.5]) === element ? element : label;
}

/**
 * Returns the field that the element is, labels or holds, or else the element.
 * @param {Handle} handle
 */
function fieldPart(handle) {
  const element = elementOf(handle);
  return fieldIn(element) ?? element;
}

/**
 * Returns the file field that the element is, labels or holds.
 * @param {Handle} handle
 */
function filePart(handle) {
  const element = elementOf(handle);
  const parts = [element, /** @type {HTMLLabelElement} */ (element).control, element.querySelector("[type=file]")];
  return parts.find((part) => part && matches(part, "input[type=file]")) ?? null;
}

/**
 * Tells whether the element is in sight and taller than the window. Scrolling to its middle would only move the page.
 * @param {Element} element
 */
function fillsTheScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom - top > innerHeight && top < innerHeight && bottom > 0;
}

/**
 * Scrolls the element into view.
 * @param {Element} element
 */
function reveal(element) {
  const { top, left, bottom, right } = element.getBoundingClientRect();
  if (fillsTheScreen(element)) return;
  const isInSight = top >= 0 && left >= 0 && bottom <= innerHeight && right <= innerWidth;
  element.scrollIntoView({ block: isInSight ? "nearest" : "center", inline: "nearest", behavior: "instant" });
}

/**
 * Returns the topmost element at a point of this element.
 * @param {Element} element
 * @param {number[]} shares of its width and height
 */
function elementAt(element, [across, down]) {
  const { x, y, width, height } = element.getBoundingClientRect();
  return /** @type {Document} */ (element.getRootNode()).elementFromPoint(x + across * width, y + down * height);
}

/**
 * Returns a point of the element at which a press operates nothing else in it, such as a row's Delete button.
 * @param {Handle} handle
 * @param {Point | null} wished in shares of its width and height
 * @returns {{ x: number, y: number } | null} from its corner, or null if any point will do
 */
function aim(handle, wished) {
  const element = pressedPart(handle);
  const own = [element, elementOf(handle)];
  const holdsControls = [...element.querySelectorAll(OPERATED)].some((control) => !own.includes(control));
  if (!wished && !holdsControls && !fillsTheScreen(element)) return null;
  reveal(element);
  const { top, width, height } = element.getBoundingClientRect();
  /** @param {number[]} shares */
  const isClear = (shares) => {
    const hit = elementAt(element, shares);
    const ancestry = hit ? selfAndAncestors(hit) : [element];
    const inner = ancestry.slice(0, ancestry.indexOf(element));
    return ancestry.includes(element) && !inner.some((node) => matches(node, OPERATED) && !own.includes(node));
  };
  const [first, last] = [Math.max(-top, 0), Math.min(innerHeight - top, height)];
  const inSight = AIMS.map(([x, y]) => [x, (first + y * (last - first)) / height]);
  const [across, down] = [...(wished ? [wished] : []), ...inSight].find(isClear) ?? wished ?? inSight[0];
  return { x: across * width - element.clientLeft, y: down * height - element.clientTop };
}

/**
 * Tells whether something else lies over the element's middle, which is in sight.
 * @param {Element} element
 */
function isCovered(element) {
  const hit = elementAt(element, [0.5, 0.5]);
  return Boolean(hit && !selfAndAncestors(hit).includes(element));
}

/**
 * Returns what a step needs to know of its element, just before it acts.
 * @param {Handle} handle
 * @param {boolean} isEdit
 * @param {string} value
 */
function facts(handle, isEdit, value) {
  const element = elementOf(handle);
  const field = isEdit ? fieldIn(element) : null;
  const { role, name, caption } = describeElement(field ?? controlOf(element));
  // A control may hand its keys to a field that is kept elsewhere, out of sight, or draw the text itself.
  const takesKeys = matches(element, `[tabindex]:not([tabindex^='-'],[role],${CONTROLS})`);
  const entry = takesKeys || /^(combobox|searchbox|textbox)$/.test(role) ? "press" : null;
  const common = { role, name, caption, isCovered: isCovered(element) };
  if (!field) return { ...common, shownValue: secrets.mask(value), entry, options: [] };
  const options = field instanceof HTMLSelectElement ? optionsFor(field, value) : [];
  const entered = options.length ? options.map(optionLabel).join(", ") : value;
  const isSecret = isDeclaredSecret(field) || (!options.length && seemsSecret(field));
  if (isSecret) secrets.markSecret(field);
  const shownValue = isSecret && value ? MASK : secrets.mask(entered);
  return { ...common, shownValue, entry: entryOf(field, value), options: options.map(({ index }) => index) };
}

/**
 * Returns how the field gets its value.
 * @param {HTMLElement} field
 * @param {string} value
 */
function entryOf(field, value) {
  if (field instanceof HTMLSelectElement) return "choose";
  if (!acceptsValue(field, value)) return "refuse";
  if (isPicker(field) || matches(field, "[type=number]")) return "set";
  return matches(field, "[readonly],[role=combobox],[aria-haspopup]") && !matches(field, ":focus") ? "open" : "type";
}

/**
 * Returns the option with this label, or the only one that has its words. For a list that takes several, it returns all
 * that the label names.
 * @param {HTMLSelectElement} list
 * @param {string} label
 * @returns {HTMLOptionElement[]}
 */
function optionsFor(list, label) {
  const exact = optionNamed(list, label);
  if (exact) return [exact];
  if (list.multiple && label.includes(", ")) {
    const named = label.split(", ").flatMap((part) => optionNamed(list, part) ?? []);
    return named.length === label.split(", ").length ? named : [];
  }
  const wanted = ` ${collapseSpace(label).toLowerCase()} `;
  const near = [...list.options].filter((option) => ` ${optionLabel(option).toLowerCase()} `.includes(wanted));
  return near.length === 1 ? near : [];
}

/**
 * Scrolls the page or the box around an element, and returns how far, or null for an unknown direction.
 * @param {Handle | null} handle
 * @param {string} direction
 * @param {number | null} distance
 */
function scrollFrom(handle, direction, distance) {
  const way = DIRECTIONS.get(direction);
  return way ? scrollAround(handle && elementOf(handle), way, distance) : null;
}

/**
 * Scrolls until an element stands at an edge of the view, so that what lies beyond it shows.
 * @param {Handle} handle
 * @param {"start" | "end"} edge
 */
function scrollToEdge(handle, edge) {
  elementOf(handle).scrollIntoView({ block: edge, behavior: "instant" });
}

/**
 * Returns a file field outside the document. Playwright can give it files by their paths, so they may be of any size.
 */
function fileCarrier() {
  return Object.assign(document.createElement("input"), { type: "file", multiple: true });
}

/**
 * Drops the carrier's files on an element.
 * @param {HTMLInputElement} carrier
 * @param {Handle} handle
 */
function dropFiles(carrier, handle) {
  const dataTransfer = new DataTransfer();
  for (const file of carrier.files ?? []) dataTransfer.items.add(file);
  for (const type of ["dragenter", "dragover", "drop"]) {
    elementOf(handle).dispatchEvent(
      new DragEvent(type, { bubbles: true, cancelable: true, composed: true, dataTransfer }),
    );
  }
}

/**
 * Brings a point of the page into sight.
 * @param {Point} point
 * @returns {Point | null} where it is on the screen, or null if a control lies there
 */
function bareSpot([x, y]) {
  if (x < scrollX || x >= scrollX + innerWidth || y < scrollY || y >= scrollY + innerHeight)
    scrollTo({ left: x - innerWidth / 2, top: y - innerHeight / 2, behavior: "instant" });
  const hit = document.elementFromPoint(x - scrollX, y - scrollY);
  const isControl = hit && (matches(controlOf(hit), CONTROLS) || styleOf(hit).cursor === "pointer");
  return isControl ? null : [x - scrollX, y - scrollY];
}

/** Returns the messages that live regions have shown since the last call. The first has those from before, too. */
function takeAnnouncements() {
  announcements.flush();
  return untakenAnnouncements.splice(0);
}

const driver = {
  aim,
  bareSpot,
  captureFrame,
  dropFiles,
  elementOf,
  facts,
  fieldPart,
  fileCarrier,
  filePart,
  hasChangedSince,
  /** @type {(text: string, question: string) => string} */
  masked: (text, question) => secrets.maskAnswer(question, text),
  nextChange,
  nodeOfFrame,
  pressedPart,
  quietTime,
  /** @param {Handle} handle */
  reveal: (handle) => reveal(elementOf(handle)),
  scrollFrom,
  scrollToEdge,
  takeAnnouncements,
};

/**
 * Starts to watch the document, and returns the function through which the driver is called.
 * @param {SecretPatterns} secretPatterns
 * @param {WeakMap<Element, ShadowRoot>} closedRoots by their hosts. More may be added later.
 * @returns {DriverCall}
 */
export function createDriver(secretPatterns, closedRoots = new WeakMap()) {
  setSecretPatterns(secretPatterns);
  setShadowRootReader((host) => host.shadowRoot ?? closedRoots.get(host) ?? null);
  changes.watch(document);
  announcements.watch((message) => {
    if (untakenAnnouncements.push(message) > MAX_ANNOUNCEMENTS) untakenAnnouncements.shift();
  });
  return async (name, json, node) => {
    const called = /** @type {Record<string, (...given: any[]) => unknown>} */ (driver)[name];
    const result = await called(...(node ? [node] : []), ...JSON.parse(json));
    return result instanceof Node ? result : JSON.stringify(result ?? null);
  };
}

/**
 * Creates a driver in an isolated world, and answers the calls that bridge.js sends from the page's world.
 * @param {SecretPatterns} secretPatterns
 */
export function serveDriver(secretPatterns) {
  // Another driver cancels this event. One whose listeners `document.open` has erased does not.
  if (!dispatchEvent(new Event("dualvcr:ping", { cancelable: true }))) return;
  const closedRoots = /** @type {WeakMap<Element, ShadowRoot>} */ (new WeakMap());
  const call = createDriver(secretPatterns, closedRoots);
  /** @type {Node | null} */
  let given = null;
  addEventListener("dualvcr:ping", (event) => event.preventDefault());
  addEventListener("dualvcr:node", (event) => {
    given = /** @type {Node | null} */ (/** @type {FocusEvent} */ (event).relatedTarget);
    if (given instanceof ShadowRoot) closedRoots.set(given.host, given);
  });
  addEventListener("dualvcr:call", async (event) => {
    const [reply, name, json] = /** @type {CustomEvent<string>} */ (event).detail.split("\n");
    const result = await call(name, json, given).catch((error) => `!${error.message}`);
    const isText = typeof result === "string";
    dispatchEvent(
      isText ? new CustomEvent(reply, { detail: result }) : new FocusEvent(reply, { relatedTarget: result }),
    );
  });
}
