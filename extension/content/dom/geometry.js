// Tells where things are, and whether they can be seen.

import { matches, selfAndAncestors, styleOf } from "./tree.js";

const { round } = Math; // See tree.js on properties of the window.

/**
 * Tells whether the element is in the document and is rendered.
 * @param {Element} element
 */
export function isDrawn(element) {
  return element.isConnected && element.checkVisibility({ visibilityProperty: true });
}

/**
 * Tells whether the element has an area that no ancestor clips away, and is not parked outside the page.
 * @param {Element} element
 */
export function isInSight(element) {
  const { width, height, right, bottom } = element.getBoundingClientRect();
  const isParked = bottom + scrollY <= 0 || (right + scrollX <= 0 && document.dir !== "rtl");
  const isClipped = selfAndAncestors(element)
    .slice(1, -2)
    .some(
      (ancestor) =>
        styleOf(ancestor).overflow !== "visible" &&
        Math.min(ancestor.clientWidth, ancestor.clientHeight) < 2 &&
        !/^(inline|contents)$/.test(styleOf(ancestor).display),
    );
  return width >= 1 && height >= 2 && !isParked && !isClipped;
}

/**
 * Returns the nearest element in sight around a field that is not.
 * @param {Element} field
 */
export function visibleAncestorOf(field) {
  return selfAndAncestors(field).find((ancestor) => isInSight(ancestor) && !matches(ancestor, "html,body"));
}

/**
 * Returns where an image map's area lies on the screen. It has no box of its own.
 * @param {HTMLAreaElement} area
 */
export function areaRect(area) {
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

/**
 * Tells whether the box overlaps the view.
 * @param {Rect | undefined} box
 * @param {Rect} view
 */
export function isOnScreen(box, view) {
  if (!box || box[1] >= view[1] + view[3] || box[1] + box[3] <= view[1]) return false;
  return box[0] < view[0] + view[2] && box[0] + box[2] > view[0];
}

/**
 * Tells whether the point lies in the box.
 * @param {{ x: number, y: number }} point
 * @param {DOMRect} box
 */
export function isWithin({ x, y }, { left, top, right, bottom }) {
  return left <= x && x <= right && top <= y && y <= bottom;
}

/**
 * Returns the distance between two points.
 * @param {{ x: number, y: number }} one
 * @param {{ x: number, y: number }} other
 */
export function distanceBetween(one, other) {
  return Math.hypot(one.x - other.x, one.y - other.y);
}

/**
 * Converts a point in the viewport to the page's coordinates.
 * @param {{ x: number, y: number }} place in the viewport
 * @returns {Point} on the frame's page
 */
export function pagePoint({ x, y }) {
  return [roundToHundredths(x + scrollX), roundToHundredths(y + scrollY)];
}

/**
 * Rounds to two decimal places.
 * @param {number} number
 */
export function roundToHundredths(number) {
  return round(number * 100) / 100;
}
