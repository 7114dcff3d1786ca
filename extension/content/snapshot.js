// Captures this frame's document in one synchronous walk. It reads the page and writes nothing into it.

const SKIPPED_TAGS = new Set(["head", "script", "style", "noscript", "template", "link", "meta"]);
const FRAME_TAGS = new Set(["iframe", "frame", "object", "embed"]);
const FIELD_TAGS = new Set(["input", "textarea", "select"]);
const CLICKABLE_TAGS = new Set([...FIELD_TAGS, "button", "summary", "canvas", "video"]);
const TOGGLES = "[type=checkbox],[type=radio],[type=file]";
const CLICKABLE_ATTRIBUTES = new Set(["onclick", "onmousedown", "onpointerdown", "contenteditable"]);
// Other attributes say little to a model, and `data-*` often holds tokens.
const KEPT_ATTRIBUTES = new Set(
  `alt autocomplete class contenteditable disabled for href id label lang name placeholder readonly required role
   tabindex title type value`.split(/\s+/),
);

const { min, round } = Math; // See dom.js on properties of the window.
const { isArray } = Array;

const BUDGET = { milliseconds: 110, elements: 45_000, characters: 6_000_000 };
// The clock starts to count only here, so that a busy computer does not cut an ordinary page short.
const ALWAYS_AFFORDED = 3000;
const SURROUNDINGS = 1200;

/** @type {WeakMap<Element, number>} */
const elementKeys = new WeakMap();
let lastKey = 0;

/** @param {Element} element */
function keyOf(element) {
  const key = elementKeys.get(element);
  if (key) return key;
  elementKeys.set(element, ++lastKey);
  return lastKey;
}

/**
 * @typedef {object} CaptureOptions
 * @property {Element | null} [anchor] stays in a capture that has to be cut short, with what surrounds it
 * @property {Element | null} [typing] the field that the user may still be typing in
 * @property {Map<Element, string>} [earlierValues] stand in for what these fields hold now
 * @property {boolean} [notesFading] so that `showed` can tell a menu that is there but transparent or folded away
 * @property {boolean} [unhurried] nobody is waiting for the page, so time does not count
 */

/**
 * What a node takes from its parent.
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

class Capture {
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
  #range = new Range();
  #characters = 0;
  /** @type {Set<number>} */
  #secretNodes = new Set();
  /** @type {Rect[]} */
  #coveredBoxes = [];
  /** @type {Set<Node>} */
  #texts = new Set();

  /** @param {CaptureOptions} options */
  constructor(options) {
    this.#options = options;
    this.data.truncated = !this.#walkWithinBudget();
    if (this.data.truncated) this.#addSurroundings();
    for (const [field, value] of this.values)
      maskMirror(this.data.nodes, this.elements.get(field)?.index ?? -1, value, this.#secretNodes);
    seal(this.data, this.#secretNodes);
    this.data.secretBoxes.push(...this.#coveredBoxes);
  }

  /**
   * Whether someone looking at the page could see the element.
   * @param {Element} element
   */
  showed(element) {
    const context = this.elements.get(element);
    return context ? context.visible && !context.faded : false;
  }

  /** @returns {boolean} whether it reached the end of the document */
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

  /** The walk stopped early, so whatever this adds comes later in the document and the order holds. */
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
   * @param {Text} text
   * @param {Context} parent
   */
  #addText(text, parent) {
    const words = text.data;
    if (!/\S/.test(words) || parent.bare) return;
    this.#texts.add(text);
    /** @type {SnapshotNode} */
    const node = { parent: parent.index, text: parent.hidden ? MASK : words };
    if (parent.visible) {
      this.#range.selectNodeContents(text);
      node.box = this.#onPage(this.#range.getBoundingClientRect());
    }
    if (parent.hidden) this.#secretNodes.add(this.data.nodes.length);
    this.#characters += min(words.length, LONGEST_STRING);
    this.data.nodes.push(node);
    this.data.keys.push(0);
  }

  /**
   * @param {Element} element
   * @param {Context} parent
   */
  #addElement(element, parent) {
    const tag = tagOf(element);
    if (SKIPPED_TAGS.has(tag) || element === overlay.host) return null;
    if (parent.bare && !FIELD_TAGS.has(tag) && !isEditingHost(element)) return FRAME_TAGS.has(tag) ? null : parent;
    const { laidOut, visible, faded, pointer, hidden, secretList, bare } = parent; // Spreading is slower.
    const context = { index: this.data.nodes.length, laidOut, visible, faded, pointer, hidden, secretList, bare };
    /** @type {SnapshotNode} */
    const node = { parent: parent.index, tag };
    if (parent.laidOut) this.#readLayout(element, node, context);
    const isHidden = secrets.isHidden(element);
    context.hidden ||= isHidden;
    context.bare ||= isHidden && (mayBeKey(element) || mayBeKeypad(element));
    this.#readAttributes(element, node, context);
    if (CLICKABLE_TAGS.has(tag) || (tag === "a" && node.attributes?.href !== undefined)) node.clickable = true;
    if (node.box && node.attributes?.tabindex && mayBeEditor(element)) node.clickable = true;
    if (tag === "label" && /** @type {HTMLLabelElement} */ (element).control?.matches(TOGGLES)) node.clickable = true;
    if (node.clickable && context.visible && !(node.box?.[2] && node.box[3]))
      node.box = this.#extentOf(element) ?? node.box;
    if (tag === "area" && parent.visible) Object.assign(node, this.#area(/** @type {HTMLAreaElement} */ (element)));
    if (FIELD_TAGS.has(tag) || tag === "option" || node.attributes?.contenteditable)
      this.#readState(element, node, context);
    if (context.hidden) this.#secretNodes.add(context.index);

    this.data.keys.push(keyOf(element));
    this.data.nodes.push(node);
    this.elements.set(element, context);
    if (tag === "textarea" && isDrawn(element) && isBehindEditor(element)) this.#markClickable(frameAround(element));
    if (context.bare) this.#standForContent(element, node, context);
    if (FRAME_TAGS.has(tag) && node.box && !context.hidden) {
      this.data.embeddings.push(embeddingOf(/** @type {HTMLIFrameElement} */ (element), context.index, node.box));
    }
    return tag === "textarea" || FRAME_TAGS.has(tag) ? null : context;
  }

  /** @param {Element | undefined} element */
  #markClickable(element) {
    const node = element && this.data.nodes[this.elements.get(element)?.index ?? -1];
    if (node) node.clickable = true;
  }

  /**
   * Of a hidden keypad, only the fields are kept. A class or a box of any other part could tell what was pressed.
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
    this.#coverContent(element);
    this.data.nodes.push({ parent: context.index, text: MASK, box: node.box });
    this.data.keys.push(0);
  }

  /**
   * Its content may be drawn outside its own box.
   * @param {Element} element
   */
  #coverContent(element) {
    for (const each of [element, ...element.querySelectorAll("*")]) {
      const box = this.#extentOf(each) ?? this.#onPage(each.getBoundingClientRect());
      if (isOnScreen(box, this.data.viewport)) this.#coveredBoxes.push(box, this.#onPage(each.getBoundingClientRect()));
    }
  }

  /**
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
    node.box = this.#onPage(element.getBoundingClientRect());
    if (this.#options.notesFading && !context.faded && isOnScreen(node.box, this.data.viewport))
      context.faded = style.opacity === "0" || (node.box[3] < 3 && style.overflowY !== "visible");
    // Listeners cannot be seen from here. The hand cursor is the best sign of one, and children inherit it.
    if (!context.pointer && style.cursor === "pointer") context.pointer = node.clickable = true;
  }

  /**
   * @param {Element} element
   * @param {SnapshotNode} node
   * @param {Context} context
   */
  #readAttributes(element, node, context) {
    const onScreen = isOnScreen(node.box, this.data.viewport);
    for (const name of element.getAttributeNames()) {
      const kept = KEPT_ATTRIBUTES.has(name) || name.startsWith("aria-");
      if (CLICKABLE_ATTRIBUTES.has(name)) node.clickable = true;
      if (!kept && !onScreen) continue;
      const value = element.getAttribute(name) ?? "";
      // Style sheets can key on any attribute.
      if (onScreen) this.data.look = hashText(hashText(this.data.look, name), value.slice(0, 300));
      if (!kept) continue;
      node.attributes ??= {};
      node.attributes[name] = context.hidden && value && !KIND_ATTRIBUTES.has(name) ? MASK : value;
      this.#characters += min(value.length, LONGEST_STRING);
    }
    if (node.attributes?.contenteditable === "") node.attributes.contenteditable = "true";
    if (node.attributes?.contenteditable === "false") node.clickable = undefined;
  }

  /**
   * What the user has entered, which attributes do not show.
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

  /**
   * A link around floated or positioned content has no area of its own, and is pressed on that content.
   * @param {Element} element
   */
  #extentOf(element) {
    this.#range.selectNodeContents(element);
    const rect = this.#range.getBoundingClientRect();
    return rect.width && rect.height ? this.#onPage(rect) : undefined;
  }

  /** @param {HTMLAreaElement} area */
  #area(area) {
    const rect = areaRect(area);
    return rect && { box: this.#onPage(rect), clickable: true };
  }

  /**
   * @param {DOMRect} rect
   * @returns {Rect}
   */
  #onPage(rect) {
    const { 0: left, 1: top } = this.data.viewport;
    return [hundredths(rect.x + left), hundredths(rect.y + top), hundredths(rect.width), hundredths(rect.height)];
  }
}

/** @param {number} number */
function hundredths(number) {
  return round(number * 100) / 100;
}
