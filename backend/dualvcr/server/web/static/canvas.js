// The drawing of a step's page. Its units are the page's own CSS pixels.

const SVG = "http://www.w3.org/2000/svg";
const LEAST_DRAG = 6;

const canvas = /** @type {SVGSVGElement | null} */ (document.querySelector("#canvas"));

/** @param {string} id */
export function shapeOf(id) {
  return /** @type {SVGRectElement | null | undefined} */ (canvas?.querySelector(`[data-id="${CSS.escape(id)}"]`));
}

/**
 * Scrolls the drawing, and not the page around it.
 * @param {string} id
 */
export function reveal(id) {
  const [frame, shape] = [canvas?.parentElement, shapeOf(id)?.getBoundingClientRect()];
  if (!frame || !shape) return;
  const { top, bottom, height } = frame.getBoundingClientRect();
  if (shape.bottom < top || shape.top > bottom - 20) frame.scrollTop += shape.top - top - height / 3;
}

/** @param {string[]} ids of the elements to number, best first */
export function rank(ids) {
  const labels = ids.flatMap((id, index) => {
    const box = shapeOf(id)?.getBBox();
    if (!box) return [];
    const label = document.createElementNS(SVG, "text");
    setAll(label, { x: box.x + box.width + 5, y: box.y + 14 });
    label.textContent = `${index + 1}`;
    return [label];
  });
  document.querySelector("#ranks")?.replaceChildren(...labels);
}

/**
 * @param {(id: string) => void} onClick
 * @param {(region: number[] | null) => void} onDrag gets null when the region is dropped
 */
export function onGesture(onClick, onDrag) {
  const outline = document.querySelector("#region");
  if (!canvas || !outline) return;
  /** @param {PointerEvent} event */
  const at = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(canvas.getScreenCTM()?.inverse());

  canvas.onpointerdown = (down) => {
    if (down.button !== 0) return;
    const start = at(down);
    /** @type {number[] | null} */
    let region = null;
    setAll(outline, { width: 0, height: 0 });
    canvas.setPointerCapture(down.pointerId);
    canvas.onpointermove = (move) => {
      if (!region && Math.hypot(move.clientX - down.clientX, move.clientY - down.clientY) < LEAST_DRAG) return;
      const end = at(move);
      const [x, y] = [Math.min(start.x, end.x), Math.min(start.y, end.y)];
      const [width, height] = [Math.abs(end.x - start.x), Math.abs(end.y - start.y)];
      region = [x, y, width, height];
      setAll(outline, { x, y, width, height });
    };
    canvas.onpointerup = () => {
      canvas.onpointermove = canvas.onpointerup = null;
      onDrag(region);
      if (!region) onClick(/** @type {SVGElement} */ (down.target).dataset.id ?? "");
    };
  };
}

/**
 * @param {Element} element
 * @param {Record<string, number>} attributes
 */
function setAll(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
}
