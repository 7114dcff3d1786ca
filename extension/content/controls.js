// What both ways of acting need to know of an element: the extension's, and Playwright's (browser/driver.js).

const SCROLLED_SHARE = 0.8;

/** @type {Map<string, Point>} */
const DIRECTIONS = new Map([
  ["up", [0, -1]],
  ["down", [0, 1]],
  ["left", [-1, 0]],
  ["right", [1, 0]],
]);

/**
 * What a step on the element calls it.
 * @param {Element | null} target
 */
function described(target) {
  if (!target) return { target, role: "", name: "", caption: "" };
  const name = secrets.liesInHidden(target) ? MASK : nameOf(target, secrets.liesInHidden);
  const caption = !name && holdsValue(target) ? textBeside(target, secrets.liesInHidden) : "";
  /** @param {string} words */
  const recorded = (words) => secrets.mask(words).slice(0, LONGEST_NAME).toWellFormed();
  return { target, role: fit(roleOf(target)), name: recorded(name), caption: recorded(caption) };
}

/**
 * A model may name the label or the frame around a field.
 * @param {Element} element
 */
function fieldIn(element) {
  const labelled = element instanceof HTMLLabelElement ? element.control : null;
  return fieldOf(element) ?? fieldOf(labelled ?? element.querySelector("input:not([type=hidden]),textarea,select"));
}

/**
 * @param {HTMLSelectElement} list
 * @param {string} label
 */
function optionNamed(list, label) {
  const wanted = collapseSpace(label).toLowerCase();
  return [...list.options].find((option) => !option.disabled && optionLabel(option).toLowerCase() === wanted);
}

/**
 * Date and number fields silently discard what they cannot read.
 * @param {HTMLElement} field
 * @param {string} value
 */
function accepts(field, value) {
  if (!(field instanceof HTMLInputElement)) return true;
  return Object.assign(document.createElement("input"), { type: field.type, value }).value !== "" || value === "";
}

/**
 * Many apps fill the window, and scroll a box in the middle of it.
 * @param {Element | null} element
 */
function scrollTarget(element) {
  return element ?? document.elementFromPoint(innerWidth / 2, innerHeight / 2) ?? document.documentElement;
}

/**
 * Scrolls the first box that can move.
 * @param {Element | null} element in the box that is meant, or null for the page
 * @param {Point} direction one of `DIRECTIONS`
 * @param {number | null} distance in pixels, or null for most of the box's size
 * @returns {number} how far it went
 */
function scrollAround(element, [across, down], distance) {
  const boxes = lineage(scrollTarget(element)).filter((each) => /auto|scroll/.test(styleOf(each).overflow));
  for (const box of element ? [...boxes, document.scrollingElement] : [document.scrollingElement, ...boxes]) {
    if (!box) continue;
    const { scrollLeft, scrollTop } = box;
    const length = distance ?? SCROLLED_SHARE * (across ? box.clientWidth : box.clientHeight);
    box.scrollBy({ left: across * length, top: down * length, behavior: "instant" });
    const moved = Math.round(Math.hypot(box.scrollLeft - scrollLeft, box.scrollTop - scrollTop));
    if (moved) return moved;
  }
  return 0;
}
