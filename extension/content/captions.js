// Many fields have no label, and people know them by the words that stand beside them.

const LONGEST_CAPTION = 50;
const ACTS = "a[href],button,input:not([type=hidden]),select,textarea,h1";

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
 * The first words drawn inside an element, leaving out what fields hold.
 * @param {Element} root
 * @param {(element: Element) => boolean} isPrivate
 */
function wordsIn(root, isPrivate) {
  let words = "";
  let visitsLeft = MOST_VISITS;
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
