// Outlines the suggested elements. It takes no clicks and no room, and is out of the page when empty.

import { setOverlayHost } from "../capture/overlay-host.js";
import { isDrawn } from "../dom/geometry.js";

const OVERLAY_STYLE = `
  :host { all: initial !important; display: contents !important; }
  .layer {
    position: fixed; inset: 0; width: auto; height: auto; margin: 0; padding: 0; border: 0;
    background: none; overflow: hidden; pointer-events: none; direction: ltr;
  }
  .outline {
    --colour: #4f46e5;
    position: absolute; box-sizing: border-box; border: 2px solid var(--colour); border-radius: 6px;
    box-shadow: 0 0 0 1px #fff9;
  }
  .outline.rank-2 { --colour: #0f766e; }
  .outline.rank-3 { --colour: #b45309; }
  .rank-1 { z-index: 1; }
  .outline:not(.rank-1) { border-style: dashed; }
  .chip {
    position: absolute; display: flex; gap: 6px; align-items: center; height: 20px; padding: 0 7px 0 2px;
    border-radius: 10px; background: var(--colour); color: #fff; white-space: nowrap;
    font: 600 11px/20px system-ui, sans-serif;
  }
  .number { width: 16px; border-radius: 50%; background: #fff; color: var(--colour); line-height: 16px; text-align: center; }
  .value { max-width: 180px; overflow: hidden; text-overflow: ellipsis; font-weight: 400; }
  .value:empty { display: none; }
  .score { opacity: 0.85; font-weight: 400; }
`;
const OUTLINE_GAP = 3;

/** @typedef {{ element: Element, rank: number, label: string, value?: string, score?: number }} Mark */

class Overlay {
  /** @type {HTMLElement | null} */
  #host = null;
  /** @type {HTMLElement | null} */
  #layer = null;
  /** @type {{ element: Element, outline: HTMLElement, chip: HTMLElement }[]} */
  #drawn = [];
  #suspended = false;
  #mayBePainted = false;
  #animation = 0;

  /**
   * Outlines these elements, and no others.
   * @param {Mark[]} marks
   */
  show(marks) {
    this.#drawn = marks.map(({ element, rank, label, value = "", score }) => {
      const chip = createPart("chip", createPart("number", `${rank}`), label, createPart("value", value));
      if (score !== undefined) chip.append(createPart("score", `${Math.round(score * 100)}%`));
      return { element, chip, outline: createPart(`outline rank-${rank}`, chip) };
    });
    this.#render();
  }

  /** Resolves once the screen no longer shows the overlay. */
  async suspend() {
    this.#suspended = true;
    this.#render();
    if (!this.#mayBePainted || document.hidden) return;
    // The first callback comes before the frame without the overlay is painted, the second after it.
    await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    this.#mayBePainted = false;
  }

  resume() {
    this.#suspended = false;
    this.#render();
  }

  #render() {
    cancelAnimationFrame(this.#animation);
    if (this.#suspended || !this.#drawn.length) {
      this.#host?.remove();
      return;
    }
    const layer = this.#layer ?? this.#build();
    layer.replaceChildren(...this.#drawn.map(({ outline }) => outline));
    document.documentElement.append(/** @type {HTMLElement} */ (this.#host));
    layer.showPopover(); // The top layer lies above every z-index, and above open dialogs.
    this.#mayBePainted = true;
    this.#follow();
  }

  #build() {
    this.#host = htmlElement("dualvcr-overlay");
    setOverlayHost(this.#host);
    const root = this.#host.attachShadow({ mode: "closed" });
    const sheet = new CSSStyleSheet(); // A page's content security policy would block a <style>.
    sheet.replaceSync(OVERLAY_STYLE);
    root.adoptedStyleSheets = [sheet];
    this.#layer = root.appendChild(createPart("layer"));
    this.#layer.popover = "manual";
    this.#layer.ariaHidden = "true";
    return this.#layer;
  }

  /** Keeps each outline on its element, and each chip clear of the better ones. */
  #follow = () => {
    /** @type {DOMRect[]} */
    const taken = [];
    for (const { element, outline, chip } of this.#drawn) {
      const box = element.getBoundingClientRect();
      const [x, y] = [box.x - OUTLINE_GAP, box.y - OUTLINE_GAP];
      const [width, height] = [box.width + 2 * OUTLINE_GAP, box.height + 2 * OUTLINE_GAP];
      outline.style.cssText = `left:${x}px;top:${y}px;width:${width}px;height:${height}px`;
      outline.hidden = !isDrawn(element);
      const place = chipPlace(new DOMRect(x, y, width, height), chip.offsetWidth, taken);
      chip.style.cssText = `left:${place.x - x - 2}px;top:${place.y - y - 2}px`;
      taken.push(place);
    }
    this.#animation = requestAnimationFrame(this.#follow);
  };
}

/**
 * Returns where a suggestion's chip goes. Labels usually stand above the left end of a field, so a wide element has its
 * chip on the right.
 * @param {DOMRect} outline
 * @param {number} width
 * @param {DOMRect[]} taken
 */
function chipPlace(outline, width, taken) {
  const preferred = outline.width > width ? outline.right - width : outline.x;
  const x = Math.max(0, Math.min(preferred, document.documentElement.clientWidth - width));
  const places = [outline.y - 17, outline.bottom - 3, outline.bottom + 19].map((y) => new DOMRect(x, y, width, 20));
  /** @type {(a: DOMRect, b: DOMRect) => boolean} */
  const overlap = (a, b) => a.x < b.right && b.x < a.right && a.y < b.bottom && b.y < a.bottom;
  return places.find((place) => place.y >= 0 && !taken.some((other) => overlap(place, other))) ?? places[0];
}

/**
 * Creates an HTML element, even in an SVG or XML document.
 * @param {string} tag
 */
function htmlElement(tag) {
  return document.createElementNS("http://www.w3.org/1999/xhtml", tag);
}

/**
 * Creates a `<div>` with a class and children.
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function createPart(className, ...children) {
  const element = htmlElement("div");
  element.className = className;
  element.append(...children);
  return element;
}

export const overlay = new Overlay();
