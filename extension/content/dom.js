// Questions about the DOM, answered through shadow roots, open or closed.
// Content scripts are classic scripts that share one scope, because modules load too late for the first click.

const SHADOW_HOSTS = new Set(
  "article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span".split(" "),
);
const BUTTON_TYPES = new Set(["button", "submit", "reset", "image", "checkbox", "radio", "file"]);
const PICKER_TYPES = new Set(["date", "datetime-local", "month", "week", "time", "range", "color"]);
const CONTROL_ROLES =
  "button link checkbox radio switch tab option menuitem menuitemcheckbox menuitemradio treeitem combobox";
const CONTROLS = ["a[href],area[href],button,input,select,textarea,label,summary"]
  .concat(CONTROL_ROLES.split(" ").map((role) => `[role=${role}]`))
  .join();
const SMALLEST_ICON = 8;

// A property of the window takes many times longer to reach than a constant, and the walk needs these per node.
const { openOrClosedShadowRoot } = chrome.dom;
const { ELEMENT_NODE, TEXT_NODE } = Node;
const HtmlElement = HTMLElement;
const styleOf = getComputedStyle;

/**
 * @param {Element} element
 * @returns {ShadowRoot | null}
 */
function shadowRootOf(element, tag = tagOf(element)) {
  // Asking for a closed root is slow, and only these elements can have one.
  if (!SHADOW_HOSTS.has(tag) && !tag.includes("-")) return null;
  return element instanceof HtmlElement ? openOrClosedShadowRoot(element) : null;
}

/**
 * The children as they are drawn: a host's come from its shadow root, and a slot's from the host.
 * @param {Element} element
 * @returns {Node | Node[]} the node that holds them, or their list
 */
function drawnChildren(element, tag = tagOf(element)) {
  if (tag !== "slot" || !(element instanceof HTMLSlotElement)) return shadowRootOf(element, tag) ?? element;
  const assigned = element.assignedNodes();
  return assigned.length ? assigned : element;
}

/**
 * @param {Node} node
 * @returns {Element | null}
 */
function drawnParent(node) {
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  // `assignedSlot` is null for a slot in a closed root.
  const slots = [...(shadowRootOf(parent)?.querySelectorAll("slot") ?? [])];
  return slots.find((slot) => slot.assignedNodes().includes(node)) ?? parent;
}

/**
 * The element, then its ancestors.
 * @param {Element} element
 */
function lineage(element) {
  const line = [];
  for (let /** @type {Element | null} */ each = element; each; each = drawnParent(each)) line.push(each);
  return line;
}

/**
 * @param {Element} outer
 * @param {Element} inner
 */
function drawnContains(outer, inner) {
  return lineage(inner).includes(outer);
}

/**
 * The innermost element of an event. Seen from the window, an event in a closed root comes from the host.
 * @param {Event} event
 * @returns {Element | null}
 */
function innermostTarget(event) {
  const [first] = event.composedPath();
  if (!(first instanceof Element)) return null;
  let target = first;
  for (let root = shadowRootOf(target); root; root = shadowRootOf(target)) {
    const inner =
      event instanceof MouseEvent ? root.elementFromPoint(event.clientX, event.clientY) : root.activeElement;
    if (!inner || inner.getRootNode() !== root) break;
    target = inner;
  }
  return target;
}

/**
 * The control that a press on this element operates, or else the element itself.
 * @param {Element} element
 */
function controlOf(element) {
  const line = lineage(element);
  const control = line.find((each) => matches(each, CONTROLS) || isEditingHost(each));
  if (control) return control;
  // An icon is named, and made clickable, by what holds it.
  const icon = line.findIndex((each) => matches(each, "svg,img,i:empty,span:empty"));
  const holders = icon < 0 ? [] : line.slice(icon, icon + 3);
  const group = holders.findIndex((each, level) => level > 0 && holdsOtherParts(each, holders[level - 1]));
  const own = group < 0 ? holders : holders.slice(0, group);
  return own.findLast((each) => styleOf(each).cursor === "pointer") ?? line[icon] ?? element;
}

/**
 * Tells whether a holder has more to press than this child and its label, as a toolbar has. See sample/parts.py.
 * @param {Element} holder
 * @param {Element} child
 */
function holdsOtherParts(holder, child) {
  const source = drawnChildren(holder);
  const children = [...(Array.isArray(source) ? source : source.childNodes)].filter((each) => each instanceof Element);
  const drawn = children.filter((each) => {
    const { width, height } = each.getBoundingClientRect();
    return Math.min(width, height) >= SMALLEST_ICON;
  });
  const labels = drawn.filter((each) => each.textContent.trim() && !matches(each, "svg"));
  const isNamedApart = matches(child, "[title],[aria-label]") && holder.textContent.trim() !== child.textContent.trim();
  return labels.length > 1 || drawn.length - labels.length > 1 || isNamedApart;
}

/**
 * A form's own properties give way to fields of the same name.
 * @param {Element} element
 * @param {string} selector
 */
function matches(element, selector) {
  return Element.prototype.matches.call(element, selector);
}

/** @param {Element} element */
function tagOf(element) {
  const tag = element.localName;
  return typeof tag === "string" ? tag : "form";
}

/**
 * What a page that draws a field anew keeps of it.
 * @param {Element} field
 */
function identityOf(field) {
  return field.getAttribute("name") || field.getAttribute("id") || field.getAttribute("placeholder") || "";
}

/** @param {Element} element */
function isEditingHost(element) {
  if (!(element instanceof HTMLElement) || !element.isContentEditable) return false;
  return element === document.body || !element.parentElement?.isContentEditable;
}

/**
 * The field that holds a typed or chosen value, if the element is one or lies in one.
 * @param {Element | null} element
 * @returns {HTMLElement | null}
 */
function fieldOf(element) {
  if (element instanceof HTMLInputElement) return BUTTON_TYPES.has(element.type) ? null : element;
  if (element instanceof HTMLTextAreaElement) return element;
  if (!(element instanceof HTMLElement)) return null;
  if (element.isContentEditable) return /** @type {HTMLElement} */ (lineage(element).find(isEditingHost));
  return element.closest("select");
}

/**
 * Whether pressing the field may change its value, with no key and no `beforeinput`.
 * @param {Element} field
 */
function isPicker(field) {
  return field instanceof HTMLSelectElement || (field instanceof HTMLInputElement && PICKER_TYPES.has(field.type));
}

/**
 * What the user sees in a field. For a list that is the label, not the option's value.
 * @param {HTMLElement} field
 */
function fieldValue(field) {
  if (field instanceof HTMLSelectElement) return [...field.selectedOptions].map(optionLabel).join(", ");
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) return field.value;
  return linesIn(field).replaceAll("\u00a0", " ").replaceAll("\ufeff", "").trim();
}

/**
 * An editor makes a block of each line. `innerText` would put two breaks after a paragraph, and after an empty line.
 * @param {HTMLElement} element
 * @returns {string}
 */
function linesIn(element) {
  const parts = [...element.childNodes].filter((each) => !(each instanceof Text) || each.data.trim());
  const blocks = parts.filter(
    (each) => each instanceof HTMLElement && /^(block|list-item)$/.test(styleOf(each).display),
  );
  if (blocks.length && blocks.length === parts.length)
    return /** @type {HTMLElement[]} */ (blocks).map(linesIn).join("\n");
  // biome-ignore lint/performance/useDomNodeTextContent: only innerText has the line breaks
  return element.innerText.replace(/\n$/, "");
}

/** @param {HTMLOptionElement} option */
function optionLabel(option) {
  return collapseSpace(option.label);
}

/** @param {string} text */
function collapseSpace(text) {
  return text.replace(/\s+/g, " ").trim();
}

/** @param {Element} element */
function isDrawn(element) {
  return element.isConnected && element.checkVisibility({ visibilityProperty: true });
}

/**
 * Whether it has an area that nothing around it clips away, and is not parked outside the page.
 * @param {Element} element
 */
function isInSight(element) {
  const { width, height, right, bottom } = element.getBoundingClientRect();
  const isParked = bottom + scrollY <= 0 || (right + scrollX <= 0 && document.dir !== "rtl");
  const isClipped = lineage(element)
    .slice(1, -2)
    .some(
      (each) =>
        styleOf(each).overflow !== "visible" &&
        Math.min(each.clientWidth, each.clientHeight) < 2 &&
        !/^(inline|contents)$/.test(styleOf(each).display),
    );
  return width >= 1 && height >= 2 && !isParked && !isClipped;
}

/**
 * Code editors take keys in a text area that is out of sight, and draw the text themselves.
 * @param {Element} field
 */
function isBehindEditor(field) {
  return field instanceof HTMLTextAreaElement && !isInSight(field);
}

/**
 * Tells whether an element says that it takes text, though it is no field.
 * @param {Element} element
 */
function isDeclaredEditor(element) {
  const takesText = matches(element, "[role=textbox],[role=searchbox]") || Reflect.get(element, "editContext");
  return Boolean(takesText) && !fieldOf(element);
}

/**
 * Tells whether an element that takes the focus looks like a box to type into.
 * @param {Element} element
 */
function mayBeEditor(element) {
  if (!(element instanceof HTMLElement) || element.tabIndex < 0) return false;
  return isDeclaredEditor(element) || styleOf(element).cursor === "text" || !element.textContent.trim();
}

/**
 * The nearest element in sight around a field that is not.
 * @param {Element} field
 */
function frameAround(field) {
  return lineage(field).find((each) => isInSight(each) && !matches(each, "html,body"));
}

/**
 * @param {Element} element
 * @param {string} attribute that holds ids, such as `aria-labelledby`
 */
function referencedBy(element, attribute) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const ids = element.isConnected ? (element.getAttribute(attribute)?.split(/\s+/) ?? []) : [];
  return ids.flatMap((id) => root.getElementById(id) ?? []);
}

/** `crypto.randomUUID` is missing on pages that are not served securely. */
function randomId() {
  const hex = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0"));
  return hex.join("").replace(/(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-4$3-8$4-");
}

/**
 * Where an image map's area lies on the screen. It has no box of its own.
 * @param {HTMLAreaElement} area
 */
function areaRect(area) {
  const image = document.querySelector(`img[usemap="#${CSS.escape(area.closest("map")?.name ?? "")}"]`);
  if (!image || !isDrawn(image)) return null;
  const whole = image.getBoundingClientRect();
  const numbers = area.coords.match(/-?\d+(\.\d+)?/g)?.map(Number) ?? [];
  if (numbers.length < 3) return whole;
  const [x, y, radius] = numbers;
  const points = area.shape.startsWith("circ") ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const [xs, ys] = [0, 1].map((axis) => points.filter((_, index) => index % 2 === axis));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return new DOMRect(whole.x + left, whole.y + top, Math.max(...xs) - left, Math.max(...ys) - top);
}
