// Walks the flat tree: the DOM as it is drawn, through slots and shadow roots, open or closed.

const SHADOW_HOSTS = new Set(
  "article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span".split(" "),
);

// A property of the window takes many times longer to reach than a constant, and a capture needs these for every node.
const HtmlElement = HTMLElement;
export const styleOf = getComputedStyle;

/** @type {(host: HTMLElement) => ShadowRoot | null} */
let readShadowRoot = (host) => host.shadowRoot;

/**
 * Sets how shadow roots are read. The DOM itself shows only open ones.
 * @param {typeof readShadowRoot} reader
 */
export function setShadowRootReader(reader) {
  readShadowRoot = reader;
}

/**
 * Returns the element's shadow root, open or closed.
 * @param {Element} element
 * @returns {ShadowRoot | null}
 */
export function shadowRootOf(element, tag = tagOf(element)) {
  // Asking for a closed root is slow, and only these elements can have one.
  if (!SHADOW_HOSTS.has(tag) && !tag.includes("-")) return null;
  return element instanceof HtmlElement ? readShadowRoot(element) : null;
}

/**
 * Returns the children as they are drawn: a host's come from its shadow root, and a slot's from the host.
 * @param {Element} element
 * @returns {Node | Node[]} the node that holds them, or their list
 */
export function drawnChildren(element, tag = tagOf(element)) {
  if (tag !== "slot" || !(element instanceof HTMLSlotElement)) return shadowRootOf(element, tag) ?? element;
  const assigned = element.assignedNodes();
  return assigned.length ? assigned : element;
}

/**
 * Returns the parent in the flat tree, which may be a slot or a shadow host.
 * @param {Node} node
 * @returns {Element | null}
 */
export function drawnParent(node) {
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  // `assignedSlot` is null for a slot in a closed root.
  const slots = [...(shadowRootOf(parent)?.querySelectorAll("slot") ?? [])];
  return slots.find((slot) => slot.assignedNodes().includes(node)) ?? parent;
}

/**
 * Returns the element, and then its ancestors in the flat tree.
 * @param {Element} element
 */
export function selfAndAncestors(element) {
  const ancestry = [];
  for (let /** @type {Element | null} */ node = element; node; node = drawnParent(node)) ancestry.push(node);
  return ancestry;
}

/**
 * Tells whether `inner` is `outer` or lies inside it in the flat tree.
 * @param {Element} outer
 * @param {Element} inner
 */
export function drawnContains(outer, inner) {
  return selfAndAncestors(inner).includes(outer);
}

/**
 * Returns the innermost element of an event. Seen from the window, an event in a closed root comes from the host.
 * @param {Event} event
 * @returns {Element | null}
 */
export function innermostTarget(event) {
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
 * Tells whether the element matches a selector, even if it is a form with a field named "matches".
 * @param {Element} element
 * @param {string} selector
 */
export function matches(element, selector) {
  return Element.prototype.matches.call(element, selector);
}

/**
 * Returns the element's tag name, even if it is a form with a field named "localName".
 * @param {Element} element
 */
export function tagOf(element) {
  const tag = element.localName;
  return typeof tag === "string" ? tag : "form";
}

/**
 * Returns the elements whose ids an attribute lists.
 * @param {Element} element
 * @param {string} attribute that holds ids, such as `aria-labelledby`
 */
export function referencedBy(element, attribute) {
  const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
  const ids = element.isConnected ? (element.getAttribute(attribute)?.split(/\s+/) ?? []) : [];
  return ids.flatMap((id) => root.getElementById(id) ?? []);
}
