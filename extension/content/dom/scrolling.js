// Scrolls the page or a box in it, for the extension and for Playwright alike.

import { fieldOf } from "./fields.js";
import { selfAndAncestors, styleOf } from "./tree.js";

const SCROLLED_SHARE = 0.8;

/** @type {Map<string, Point>} */
export const DIRECTIONS = new Map([
  ["up", [0, -1]],
  ["down", [0, 1]],
  ["left", [-1, 0]],
  ["right", [1, 0]],
]);

/**
 * Returns the element, or else the one in the middle of the window. Many apps fill the window, and scroll a box in the
 * middle of it.
 * @param {Element | null} element
 */
export function scrollTarget(element) {
  return element ?? document.elementFromPoint(innerWidth / 2, innerHeight / 2) ?? document.documentElement;
}

/**
 * Scrolls the first box that can move.
 * @param {Element | null} element in the box that is meant, or null for the page
 * @param {Point} direction one of `DIRECTIONS`
 * @param {number | null} distance in pixels, or null for most of the box's size
 * @returns {number} how far it went
 */
export function scrollAround(element, [across, down], distance) {
  const boxes = selfAndAncestors(scrollTarget(element)).filter((ancestor) =>
    /auto|scroll/.test(styleOf(ancestor).overflow),
  );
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

/**
 * Tells whether the press landed on the element's scrollbar.
 * @param {MouseEvent} event
 * @param {Element} element
 */
export function isOnScrollbar(event, element) {
  if (element === document.documentElement) {
    return event.clientX >= element.clientWidth || event.clientY >= element.clientHeight;
  }
  if (!/auto|scroll/.test(getComputedStyle(element).overflow) || fieldOf(element)) return false;
  const scrollsDown = element.scrollHeight > element.clientHeight;
  const scrollsAcross = element.scrollWidth > element.clientWidth;
  const besideContent = event.offsetX >= element.clientWidth || event.offsetX < 0;
  return (scrollsDown && besideContent) || (scrollsAcross && event.offsetY >= element.clientHeight);
}
