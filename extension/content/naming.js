// What an element is called: its role, and its name by the W3C's Accessible Name and Description Computation.

/** @type {Record<string, string>} */
const ROLES_BY_TAG = { button: "button", textarea: "textbox", select: "combobox", img: "img", option: "option" };
/** @type {Record<string, string>} */
const ROLES_BY_TYPE = {
  checkbox: "checkbox",
  radio: "radio",
  search: "searchbox",
  number: "spinbutton",
  range: "slider",
};
/** @type {Record<string, string>} */
const DEFAULT_LABELS = { submit: "Submit", reset: "Reset", image: "Submit", file: "Choose File" };
const ROLES_THAT_HOLD_A_VALUE = /^(combobox|listbox|searchbox|slider|spinbutton|textbox)$/;
// What lies in these is no part of the name of a control around them.
const SELF_CONTAINED = ["article,aside,dialog,fieldset,form,iframe,main,nav,video"]
  .concat(
    "alertdialog dialog grid group menu menubar navigation tablist tabpanel toolbar tree"
      .split(" ")
      .map((role) => `[role=${role}]`),
  )
  .join();
const CSS_STRING = /"((?:[^"\\]|\\.)*)"/g;
const LONGEST_NAME = 200;
const MOST_VISITS = 500;

/** @param {Element} element */
function roleOf(element) {
  const declared = element.getAttribute("role")?.trim().split(/\s+/)[0];
  // Browsers ignore these two on anything that can take focus.
  if (declared && declared !== "presentation" && declared !== "none") return declared;
  if (element instanceof HTMLInputElement) {
    return ROLES_BY_TYPE[element.type] ?? (BUTTON_TYPES.has(element.type) ? "button" : "textbox");
  }
  if (matches(element, "a[href],area[href]")) return "link";
  if (isEditingHost(element)) return "textbox";
  return Object.hasOwn(ROLES_BY_TAG, tagOf(element)) ? ROLES_BY_TAG[tagOf(element)] : tagOf(element);
}

/**
 * Whether what it shows is its value, and not its name.
 * @param {Element} element
 */
function holdsValue(element) {
  return fieldOf(element) === element || ROLES_THAT_HOLD_A_VALUE.test(roleOf(element));
}

/**
 * The accessible name. An element that is no control has none by the standard, and is called by its words.
 * @param {Element} element
 * @param {(element: Element) => boolean} isPrivate whose content must not be read
 */
function nameOf(element, isPrivate) {
  return collapseSpace(new NameComputation(isPrivate).alternative(element, { isPart: false }));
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
  #isPrivate;

  /** @param {(element: Element) => boolean} isPrivate */
  constructor(isPrivate) {
    this.#isPrivate = isPrivate;
  }

  /**
   * The first source that has words gives the element's text alternative.
   * @param {Element} element
   * @param {Traversal} traversal
   * @returns {string}
   */
  alternative(element, traversal) {
    if (this.#isPrivate(element)) return ` ${MASK} `;
    const referenced = traversal.followedReference ? "" : this.#fromReferences(element);
    this.#visited.add(element);
    if (referenced.trim()) return ` ${referenced} `;
    if (traversal.isPart && holdsValue(element) && shownValue(element)) return ` ${shownValue(element)} `;

    const own = element.getAttribute("aria-label")?.trim() || this.#fromHtml(element, traversal).trim();
    if (own) return ` ${own} `;
    const content = holdsValue(element) ? "" : this.#fromContent(element, traversal);
    return content.trim() ? content : hintOf(element, traversal) || content;
  }

  /** @param {Element} element */
  #fromReferences(element) {
    /** @param {Element} each */
    const text = (each) =>
      this.alternative(each, { isPart: each !== element, followedReference: true, includesHidden: isHidden(each) });
    return referencedBy(element, "aria-labelledby").map(text).join(" ");
  }

  /**
   * Labels, and what else HTML and SVG provide for naming.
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
   * @param {Element} element
   * @param {Traversal} traversal
   */
  #fromContent(element, traversal) {
    const children = drawnChildren(element);
    const { visibility, textTransform } = styleOf(element);
    const showsText = traversal.includesHidden || visibility === "visible";
    let text = generatedText(element, "::before");
    for (const child of Array.isArray(children) ? children : children.childNodes) {
      if (text.length > 2 * LONGEST_NAME || this.#visited.size > MOST_VISITS) break;
      if (child instanceof Text && showsText) text += asShown(child.data, textTransform);
      else if (child instanceof Element) text += this.#fromChild(child, traversal);
    }
    return text + generatedText(element, "::after");
  }

  /**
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

/** @param {Element} element */
function isHidden(element) {
  const { display, visibility } = styleOf(element);
  if (element.getAttribute("aria-hidden") === "true" || visibility !== "visible") return true;
  return display !== "contents" && !matches(element, "option,area") && !element.checkVisibility();
}

/** @param {Element} element */
function isDecoration(element) {
  return /^(presentation|none)$/.test(element.getAttribute("role") ?? "");
}

/**
 * What a field gives to a label that it stands in, as in "Repeat [3] times".
 * @param {Element} element
 */
function shownValue(element) {
  const field = fieldOf(element);
  if (field) return secrets.maskValue(field, fieldValue(field), true);
  return element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow") ?? "";
}

/** @param {HTMLInputElement} input */
function buttonLabel(input) {
  if (input.type !== "button" && !Object.hasOwn(DEFAULT_LABELS, input.type)) return "";
  const pictured = input.type === "image" && (input.alt || input.getAttribute("value") || input.title);
  const written = input.type === "file" ? null : input.getAttribute("value");
  return pictured || (written ?? DEFAULT_LABELS[input.type] ?? "");
}

/**
 * The last resort: a tooltip, or a field's placeholder.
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
 * The text that a style sheet puts before or after an element's content. Words after a slash stand in for it.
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
 * A name has the case that people see. Secrets are masked first, as they would not be recognised in another case.
 * @param {string} text
 * @param {string} transform
 */
function asShown(text, transform) {
  const parts = secrets.mask(text).replace(/\s+/g, " ").split(MASK);
  return parts.map((part) => transformed(part, transform)).join(MASK);
}

/**
 * @param {string} text
 * @param {string} transform
 */
function transformed(text, transform) {
  if (transform === "capitalize") return text.replace(/(?<![\p{L}\p{N}'’])\p{L}/gu, (letter) => letter.toUpperCase());
  return transform === "uppercase" ? text.toUpperCase() : transform === "lowercase" ? text.toLowerCase() : text;
}

/** @param {string} string */
function unescapeCss(string) {
  return string.replace(/\\([\da-f]{1,6}) ?|\\(.)/gi, (_, code, char) => char ?? String.fromCodePoint(+`0x${code}`));
}

/**
 * @param {Element} element
 * @returns {Iterable<Element>}
 */
function labelsOf(element) {
  const labels = /** @type {HTMLInputElement} */ (element).labels;
  return labels instanceof NodeList ? labels : [];
}
