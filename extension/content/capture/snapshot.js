// Captures this frame's document in one synchronous walk. It reads the page and writes nothing into it.

import { MASK } from "../../generated/constants.js";
import { TOGGLES } from "../dom/controls.js";
import { fieldOf, fieldValue, isBehindEditor, isEditingHost, mayBeEditor, optionLabel } from "../dom/fields.js";
import { isDrawn, isOnScreen, visibleAncestorOf } from "../dom/geometry.js";
import { documentToken, keyOf } from "../dom/identity.js";
import { MAX_STRING_LENGTH } from "../dom/text.js";
import { drawnChildren, styleOf, tagOf } from "../dom/tree.js";
import { KIND_ATTRIBUTES, maskMirroredValue, redactCapture } from "../privacy/redaction.js";
import { mayBeKey, mayBeKeypad } from "../privacy/secret-fields.js";
import { secrets } from "../privacy/secrets.js";
import { readAttributes } from "./attributes.js";
import { PageBoxes } from "./boxes.js";
import { addFingerprints } from "./fingerprints.js";
import { embeddingOf } from "./frames.js";
import { iconHash } from "./icons.js";
import { isOverlayHost } from "./overlay-host.js";
import { surroundingsOf } from "./surroundings.js";

const SKIPPED_TAGS = new Set(["head", "script", "style", "noscript", "template", "link", "meta"]);
const FRAME_TAGS = new Set(["iframe", "frame", "object", "embed"]);
const FIELD_TAGS = new Set(["input", "textarea", "select"]);
const CLICKABLE_TAGS = new Set([...FIELD_TAGS, "button", "summary", "canvas", "video"]);

const { min } = Math; // See dom/tree.js on properties of the window.
const { ELEMENT_NODE, TEXT_NODE } = Node;
const { isArray } = Array;

const BUDGET = { milliseconds: 110, elements: 45_000, characters: 6_000_000 };
// The clock starts to count only here, so that a busy computer does not cut an ordinary page short.
const ALWAYS_AFFORDED = 3000;
const SURROUNDINGS = 1200;

/**
 * @typedef {object} CaptureOptions
 * @property {Element | null} [anchor] stays in a capture that has to be cut short, with what surrounds it
 * @property {Element | null} [typing] the field that the user may still be typing in
 * @property {Map<Element, string>} [earlierValues] stand in for what these fields hold now
 * @property {boolean} [notesFading] so that `showed` can tell a menu that is there but transparent or folded away
 * @property {boolean} [unhurried] nobody is waiting for the page, so time does not count
 */

/**
 * Holds what a node inherits from its parent.
 * @typedef {object} Context
 * @property {number} index
 * @property {boolean} laidOut
 * @property {boolean} visible
 * @property {boolean} faded
 * @property {boolean} pointer
 * @property {boolean} hidden by the user's selectors, or as the content of a secret editor
 * @property {boolean} secretList
 * @property {boolean} bare within a keypad that the user's selectors hide
 */

/** @type {Context} */
const DOCUMENT_CONTEXT = {
  index: -1,
  laidOut: true,
  visible: true,
  faded: false,
  pointer: false,
  hidden: false,
  secretList: false,
  bare: false,
};

export class Capture {
  at = Date.now();
  /** @type {Map<Element, Context>} */
  elements = new Map();
  /** @type {ShadowRoot[]} */
  shadowRoots = [];
  /** @type {Map<Element, string>} What each text field held. Not masked, so it stays in this frame. */
  values = new Map();
  /** @type {FrameCapture} */
  data = {
    version: 1,
    url: "",
    title: "",
    viewport: [scrollX, scrollY, Math.max(innerWidth, 1), Math.max(innerHeight, 1)],
    nodes: [],
    truncated: false,
    token: documentToken,
    isTop: window === window.top,
    keys: [],
    embeddings: [],
    secretBoxes: [],
    look: 0,
    content: 0,
  };

  #options;
  #boxes = new PageBoxes(this.data.viewport);
  #characters = 0;
  /** @type {Set<number>} */
  #secretNodes = new Set();
  /** @type {Rect[]} */
  #coveredBoxes = [];
  /** @type {Set<Node>} */
  #texts = new Set();

  /**
   * Captures the document now.
   * @param {CaptureOptions} options
   */
  constructor(options) {
    this.#options = options;
    this.data.truncated = !this.#walkWithinBudget();
    if (this.data.truncated) this.#addSurroundings();
    for (const [field, value] of this.values)
      maskMirroredValue(this.data.nodes, this.elements.get(field)?.index ?? -1, value, this.#secretNodes);
    redactCapture(this.data, this.#secretNodes);
    addFingerprints(this.data);
    this.data.secretBoxes.push(...this.#coveredBoxes);
  }

  /**
   * Tells whether someone looking at the page could see the element.
   * @param {Element} element
   */
  showed(element) {
    const context = this.elements.get(element);
    return context ? context.visible && !context.faded : false;
  }

  /**
   * Adds the document's nodes in order, until the budget is spent.
   * @returns {boolean} whether it reached the end of the document
   */
  #walkWithinBudget() {
    const deadline = performance.now() + (this.#options.unhurried ? Infinity : BUDGET.milliseconds);
    /** @type {{ next: Node | null, rest: Node[] | null, parent: Context }[]} */
    const stack = [{ next: document.documentElement, rest: [], parent: DOCUMENT_CONTEXT }];
    for (let visits = 1; stack.length; visits++) {
      const level = stack[stack.length - 1];
      const node = level.next;
      if (!node) {
        stack.pop();
        continue;
      }
      if (this.elements.size >= BUDGET.elements || this.#characters > BUDGET.characters) return false;
      if (visits % 64 === 0 && this.elements.size > ALWAYS_AFFORDED && performance.now() > deadline) return false;
      level.next = level.rest ? (level.rest.pop() ?? null) : node.nextSibling;
      const parent = this.#add(node, level.parent);
      if (!parent) continue;
      const element = /** @type {Element} */ (node);
      // What a shadow root hides cannot be acted on while its host is not drawn.
      const children = parent.laidOut ? drawnChildren(element, this.data.nodes[parent.index].tag) : element;
      if (isArray(children)) {
        stack.push({ rest: children.reverse(), next: children.pop() ?? null, parent });
      } else {
        if (children !== element) this.shadowRoots.push(/** @type {ShadowRoot} */ (children));
        stack.push({ rest: null, next: children.firstChild, parent });
      }
    }
    return true;
  }

  /**
   * Adds the nodes around the anchor. The walk stopped early, so whatever this adds comes later in the document and the
   * order holds.
   */
  #addSurroundings() {
    const anchor = this.#options.anchor ?? document.elementFromPoint(innerWidth / 2, innerHeight / 2);
    if (!anchor) return;
    const children = surroundingsOf(anchor, SURROUNDINGS);
    /** @type {[Node, Context][]} */
    const stack = [[document.documentElement, DOCUMENT_CONTEXT]];
    for (let item = stack.pop(); item; item = stack.pop()) {
      const [node, parent] = item;
      if (this.#texts.has(node)) continue;
      const context = this.elements.get(/** @type {Element} */ (node)) ?? this.#add(node, parent);
      if (context) for (const child of children.get(node)?.toReversed() ?? []) stack.push([child, context]);
    }
  }

  /**
   * Adds an element or a text.
   * @param {Node} node
   * @param {Context} parent
   * @returns {Context | null} what its children inherit, if they are to be visited
   */
  #add(node, parent) {
    const type = node.nodeType;
    if (type === TEXT_NODE) this.#addText(/** @type {Text} */ (node), parent);
    return type === ELEMENT_NODE ? this.#addElement(/** @type {Element} */ (node), parent) : null;
  }

  /**
   * Adds a text node, unless it is blank.
   * @param {Text} text
   * @param {Context} parent
   */
  #addText(text, parent) {
    const words = text.data;
    if (!/\S/.test(words) || parent.bare) return;
    this.#texts.add(text);
    /** @type {SnapshotNode} */
    const node = { parent: parent.index, text: parent.hidden ? MASK : words };
    if (parent.visible) node.box = this.#boxes.ofText(text);
    if (parent.hidden) this.#secretNodes.add(this.data.nodes.length);
    this.#characters += min(words.length, MAX_STRING_LENGTH);
    this.data.nodes.push(node);
    this.data.keys.push(0);
  }

  /**
   * Adds an element, and returns what its children inherit, or null if they are left out.
   * @param {Element} element
   * @param {Context} parent
   */
  #addElement(element, parent) {
    const tag = tagOf(element);
    if (SKIPPED_TAGS.has(tag) || isOverlayHost(element)) return null;
    if (parent.bare && !FIELD_TAGS.has(tag) && !isEditingHost(element)) return FRAME_TAGS.has(tag) ? null : parent;
    const { laidOut, visible, faded, pointer, hidden, secretList, bare } = parent; // Spreading is slower.
    const context = { index: this.data.nodes.length, laidOut, visible, faded, pointer, hidden, secretList, bare };
    /** @type {SnapshotNode} */
    const node = { parent: parent.index, tag };
    if (parent.laidOut) this.#readLayout(element, node, context);
    const isHidden = secrets.isHidden(element);
    context.hidden ||= isHidden;
    context.bare ||= isHidden && (mayBeKey(element) || mayBeKeypad(element));
    this.#characters += readAttributes(element, node, this.data, context.hidden);
    const icon = tag === "svg" && node.box && !context.hidden && iconHash(element);
    if (icon) node.attributes = { ...node.attributes, "data-icon": icon };
    if (CLICKABLE_TAGS.has(tag) || (tag === "a" && node.attributes?.href !== undefined)) node.clickable = true;
    if (node.box && node.attributes?.tabindex && mayBeEditor(element)) node.clickable = true;
    if (tag === "label" && /** @type {HTMLLabelElement} */ (element).control?.matches(TOGGLES)) node.clickable = true;
    if (node.clickable && context.visible && !(node.box?.[2] && node.box[3]))
      node.box = this.#boxes.ofContent(element) ?? node.box;
    const area = tag === "area" && parent.visible && this.#boxes.ofArea(/** @type {HTMLAreaElement} */ (element));
    if (area) Object.assign(node, { box: area, clickable: true });
    if (FIELD_TAGS.has(tag) || tag === "option" || node.attributes?.contenteditable)
      this.#readState(element, node, context);
    if (context.hidden) this.#secretNodes.add(context.index);

    this.data.keys.push(keyOf(element));
    this.data.nodes.push(node);
    this.elements.set(element, context);
    if (tag === "textarea" && isDrawn(element) && isBehindEditor(element))
      this.#markClickable(visibleAncestorOf(element));
    if (context.bare) this.#standForContent(element, node, context);
    if (FRAME_TAGS.has(tag) && node.box && !context.hidden) {
      this.data.embeddings.push(embeddingOf(/** @type {HTMLIFrameElement} */ (element), context.index, node.box));
    }
    return tag === "textarea" || FRAME_TAGS.has(tag) ? null : context;
  }

  /**
   * Marks an element that has been added as clickable.
   * @param {Element | undefined} element
   */
  #markClickable(element) {
    const node = element && this.data.nodes[this.elements.get(element)?.index ?? -1];
    if (node) node.clickable = true;
  }

  /**
   * Puts one masked text in place of a hidden keypad's content. Only its fields are kept, since a class or a box of any
   * other part could tell what was pressed.
   * @param {Element} element
   * @param {SnapshotNode} node
   * @param {Context} context
   */
  #standForContent(element, node, context) {
    const kinds = Object.entries(node.attributes ?? {}).filter(
      ([name]) => KIND_ATTRIBUTES.has(name) || name === "href",
    );
    node.attributes = Object.fromEntries(kinds);
    if (FIELD_TAGS.has(node.tag ?? "")) return;
    this.#coveredBoxes.push(...this.#boxes.covering(element));
    this.data.nodes.push({ parent: context.index, text: MASK, box: node.box });
    this.data.keys.push(0);
  }

  /**
   * Reads the element's box, visibility and cursor.
   * @param {Element} element
   * @param {SnapshotNode} node
   * @param {Context} context
   */
  #readLayout(element, node, context) {
    const style = styleOf(element);
    const hasBox = element.checkVisibility();
    // Without a box of its own an element may still have children that are drawn.
    context.laidOut = hasBox || style.display === "contents";
    context.visible = context.laidOut && style.visibility === "visible";
    if (!hasBox || !context.visible) return;
    node.box = this.#boxes.ofElement(element);
    if (this.#options.notesFading && !context.faded && isOnScreen(node.box, this.data.viewport))
      context.faded = style.opacity === "0" || (node.box[3] < 3 && style.overflowY !== "visible");
    // Listeners cannot be seen from here. The hand cursor is the best sign of one, and children inherit it.
    if (!context.pointer && style.cursor === "pointer") context.pointer = node.clickable = true;
  }

  /**
   * Reads what the user has entered, which attributes do not show.
   * @param {Element} element
   * @param {SnapshotNode} node
   * @param {Context} context
   */
  #readState(element, node, context) {
    const earlier = this.#options.earlierValues;
    if (element instanceof HTMLOptionElement) {
      const chosen = earlier?.get(element.closest("select") ?? element);
      const selected = chosen === undefined ? element.selected : optionLabel(element) === chosen;
      if (selected && !context.secretList && !context.hidden) node.checked = true;
      return;
    }
    if (element instanceof HTMLInputElement && element.checked) node.checked = true;
    const field = fieldOf(element);
    if (field !== element) return;

    const isSecret = secrets.inspect(field);
    if (isSecret) this.#secretNodes.add(context.index);
    if (!FIELD_TAGS.has(field.localName)) {
      context.hidden ||= isSecret;
      return;
    }
    const value = earlier?.get(field) ?? fieldValue(field);
    this.values.set(field, value);
    if (field instanceof HTMLSelectElement) {
      context.secretList = isSecret;
      return;
    }
    node.value = secrets.maskValue(field, value, field === this.#options.typing);
    if (node.value !== value) this.#secretNodes.add(context.index);
    for (const name of ["value", "aria-valuenow", "aria-valuetext"]) {
      if (this.#secretNodes.has(context.index) && node.attributes?.[name]) node.attributes[name] = MASK;
    }
  }
}
