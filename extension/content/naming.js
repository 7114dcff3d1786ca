// What an element is called in a step's history entry: `[role]  name`.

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
const LONGEST_NAME = 200;
const LONGEST_CAPTION = 50;
const ACTS = "a[href],button,input:not([type=hidden]),select,textarea,h1";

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
  return Object.hasOwn(ROLES_BY_TAG, element.localName) ? ROLES_BY_TAG[element.localName] : element.localName;
}

/**
 * The accessible name, roughly. It is not yet masked.
 * @param {Element} element
 * @param {(element: Element) => boolean} isPrivate whose content must not be read
 */
function nameOf(element, isPrivate) {
  /** @param {Iterable<Element>} elements */
  const textOf = (elements) => [...elements].map((each) => wordsIn(each, isPrivate)).join(" ");
  const isButtonInput = element instanceof HTMLInputElement && /^(button|submit|reset)$/.test(element.type);
  const sources = [
    () => textOf(referencedBy(element, "aria-labelledby")),
    () => element.getAttribute("aria-label"),
    () => textOf(labelsOf(element)),
    () => (isButtonInput ? element.value : textOf([element])),
    () => element.getAttribute("placeholder"),
    () => element.getAttribute("title"),
    () => (fieldOf(element) ? textBeside(element, isPrivate) : ""),
  ];
  for (const source of sources) {
    const name = collapseSpace(source() ?? "");
    if (name) return name;
  }
  return "";
}

/**
 * The few words that stand just before a field, in a cell or row that holds no other field.
 * @param {Element} field
 * @param {(element: Element) => boolean} isPrivate
 */
function textBeside(field, isPrivate) {
  for (const holder of lineage(field).slice(0, 4)) {
    if (holder !== field && holder.querySelectorAll("input:not([type=hidden]),select,textarea").length > 1) break;
    for (let node = holder.previousSibling; node; node = node.previousSibling) {
      if (node instanceof Element && (matches(node, ACTS) || node.querySelector(ACTS))) return "";
      const raw = node instanceof Element ? wordsIn(node, isPrivate) : node instanceof Text ? node.data : "";
      const words = collapseSpace(raw);
      if (words) return words.length <= LONGEST_CAPTION ? words : "";
    }
  }
  return "";
}

/**
 * @param {Element} element
 * @returns {Iterable<Element>}
 */
function labelsOf(element) {
  const labels = /** @type {HTMLInputElement} */ (element).labels;
  return labels instanceof NodeList ? labels : [];
}

/**
 * The first words drawn inside an element, leaving out what fields hold.
 * @param {Element} root
 * @param {(element: Element) => boolean} isPrivate
 */
function wordsIn(root, isPrivate) {
  let words = "";
  let visitsLeft = 500;
  /** @param {Node} node */
  const visit = (node) => {
    if (node instanceof Text) words += node.data.replace(/\s+/g, " ");
    if (!(node instanceof Element) || matches(node, "script,style") || fieldOf(node)) return;
    const display = getComputedStyle(node).display;
    if (node !== root && display === "none") return;
    if (isPrivate(node)) {
      words += ` ${MASK} `;
      return;
    }
    const gap = display === "inline" || display === "contents" ? "" : " ";
    const alt = node.getAttribute("alt");
    words += alt ? ` ${alt} ` : gap;
    const children = drawnChildren(node);
    for (const child of Array.isArray(children) ? children : children.childNodes) {
      if (words.length > LONGEST_NAME || visitsLeft-- < 0) break;
      visit(child);
    }
    words += gap;
  };
  visit(root);
  return words;
}
