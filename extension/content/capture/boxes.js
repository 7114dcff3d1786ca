// Measures elements and texts in the coordinates of the page.

import { areaRect, isOnScreen, roundToHundredths } from "../dom/geometry.js";

export class PageBoxes {
  #viewport;
  #range = new Range();

  /** @param {Rect} viewport the part of the page that is on the screen */
  constructor(viewport) {
    this.#viewport = viewport;
  }

  /**
   * Returns an element's own box.
   * @param {Element} element
   */
  ofElement(element) {
    return this.#onPage(element.getBoundingClientRect());
  }

  /**
   * Returns the box of a text.
   * @param {Text} text
   */
  ofText(text) {
    this.#range.selectNodeContents(text);
    return this.#onPage(this.#range.getBoundingClientRect());
  }

  /**
   * Returns the box of an element's content, if that has an area. A link around floated or positioned content has none
   * of its own, and is pressed on that content.
   * @param {Element} element
   */
  ofContent(element) {
    this.#range.selectNodeContents(element);
    const rect = this.#range.getBoundingClientRect();
    return rect.width && rect.height ? this.#onPage(rect) : undefined;
  }

  /**
   * Returns the box of an image map's area, if its image is drawn.
   * @param {HTMLAreaElement} area
   */
  ofArea(area) {
    const rect = areaRect(area);
    return rect && this.#onPage(rect);
  }

  /**
   * Lists the boxes to paint over for an element, whose content may be drawn outside its own box.
   * @param {Element} element
   */
  covering(element) {
    return [element, ...element.querySelectorAll("*")].flatMap((part) => {
      const box = this.ofContent(part) ?? this.ofElement(part);
      return isOnScreen(box, this.#viewport) ? [box, this.ofElement(part)] : [];
    });
  }

  /**
   * Converts a rectangle in the viewport to the page's coordinates.
   * @param {DOMRect} rect
   * @returns {Rect}
   */
  #onPage(rect) {
    const { 0: left, 1: top } = this.#viewport;
    return [
      roundToHundredths(rect.x + left),
      roundToHundredths(rect.y + top),
      roundToHundredths(rect.width),
      roundToHundredths(rect.height),
    ];
  }
}
